//! The time to plan 16,000 hosts over 16 samplers, from reading the fabric to writing the files.

mod common;

use common::{
    harness::{Desk, Run, fat_tree},
    time_command,
};

const RUNS: usize = 5;
const HOSTS: usize = 16_000;
const SAMPLERS: usize = 16;

fn main() {
    let samplers: String = (1..=HOSTS)
        .step_by(HOSTS / SAMPLERS)
        .map(|number| format!("node{number:05}\n"))
        .collect();
    let fabric = fat_tree(&HOSTS.to_string());
    let desk = Desk::with(&[("fabric", &fabric), ("samplers", &samplers)]);

    let line = "plan --from fabric --samplers samplers --out p";
    let summary = desk.ibmon(line).ok().out;
    let seconds = time_command(RUNS, &mut desk.ibmon(line), &[0]);
    println!("{summary}{seconds:.2} s");
}
