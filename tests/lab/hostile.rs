//! A fabric whose hosts have names that are hard to print safely.

use crate::harness::{Sim, fat_tree};

/// Node descriptions that have hurt other monitors.
pub const HOSTILE_NAMES: [&str; 5] = [
    "a,b=c d\\ e",
    "=1+1 <b>&'x'",
    "two  spaces [1] lid 4 4xSDR",
    "ends\\",
    "\x1b[2Jred",
];

/// The fabric of `Sim::small`, with `node00002` and the hosts after it renamed to `HOSTILE_NAMES`.
pub fn hostile_sim() -> Sim {
    let mut net = fat_tree("12 --radix 8");
    for (number, name) in (2..).zip(HOSTILE_NAMES) {
        let header = format!("# \"node{number:05} mlx5_0\"\n");
        net = net.replace(&header, &format!("# \"{name}\"\n"));
    }
    Sim::new(&net)
}
