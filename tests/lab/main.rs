//! The built program against real parts: ibsim with OpenSM, the stock tools, and real servers.
//! `scripts/test` gets them.

mod check;
mod command_line;
mod daemon;
mod harness;
mod host;
mod http;
mod influxdb;
mod maps;
mod oracle;
mod packages;
mod page;
mod plan;
mod prometheus;
mod saved;
mod schemas;
mod stored;
mod top;
mod totals;
mod trace;

/// Node descriptions that have hurt other monitors, as `node00002` onwards of a small fabric get them.
const HOSTILE_NAMES: [&str; 5] = [
    "a,b=c d\\ e",
    "=1+1 <b>&'x'",
    "two  spaces [1] lid 4 4xSDR",
    "ends\\",
    "\x1b[2Jred",
];

fn hostile_sim() -> harness::Sim {
    let mut net = harness::fat_tree("12 --radix 8");
    for (number, name) in (2..).zip(HOSTILE_NAMES) {
        let header = format!("# \"node{number:05} mlx5_0\"\n");
        net = net.replace(&header, &format!("# \"{name}\"\n"));
    }
    harness::Sim::start(&net, true)
}
