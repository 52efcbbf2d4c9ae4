//! 16,000 hosts over 16 samplers, from the file to the files.

mod common;

use common::{
    harness::{Desk, Run, fat_tree},
    time_command,
};

fn main() {
    let samplers: String = (0..16)
        .map(|index| format!("node{:05}\n", 1 + 1000 * index))
        .collect();
    let desk = Desk::with(&[("fabric", &fat_tree("16000")), ("samplers", &samplers)]);
    let line = "plan --from fabric --samplers samplers --out p";
    println!(
        "{}{:.2} s",
        desk.ibmon(line).ok().out,
        time_command(5, &mut desk.ibmon(line), &[0])
    );
}
