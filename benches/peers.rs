//! ibmon beside the stock tools, on ibsim under the standard model. `BENCH_HOSTS` sets the size.

mod common;

use std::{env, process::Command};

use common::{
    STANDARD_MODEL,
    harness::{Run, Sim, fat_tree, port},
    time_command,
};
use serde_json::Value;

fn measure(sim: &Sim, title: &str, runs: usize, command: &mut Command, codes: &[i32]) -> f64 {
    sim.write("stats", "");
    let seconds = time_command(runs, command.envs(STANDARD_MODEL).env("MADTAP_STATS", "stats"), codes);
    let stats: Value = serde_json::from_str(sim.read("stats").lines().last().unwrap()).unwrap();
    let [smps, pmas, in_flight, per_agent] =
        ["smp", "pma", "max_in_flight", "max_per_agent"].map(|key| stats[key].as_u64().unwrap());
    println!(
        "{title:44} {seconds:7.2} s {smps:7} SMPs {pmas:7} PMAs {in_flight:4} in flight {per_agent:3} at one agent"
    );
    seconds
}

fn main() {
    let hosts = env::var("BENCH_HOSTS").unwrap_or_else(|_| "2000".into());
    let sim = Sim::start(&fat_tree(&hosts), true);
    println!("{hosts} hosts");

    let stock = measure(&sim, "ibnetdiscover", 1, &mut sim.tool("ibnetdiscover"), &[0]);
    let own = measure(&sim, "ibmon discover --json", 5, &mut sim.ibmon("discover --json"), &[0]);
    println!("  {:.1} times as fast", stock / own);

    let line = "ibqueryerrors --skip-sl --counters";
    let stock = measure(&sim, line, 1, &mut sim.tool(line), &[0, 1]);
    let own = measure(&sim, "ibmon counters --json", 5, &mut sim.ibmon("counters --json"), &[0]);
    println!("  {:.1} times as fast", stock / own);

    let lid = port(&sim.ibmon("discover --json").ok().json(), "leaf0002", 1)["lid"].to_string();
    let dead = measure(
        &sim,
        "  with one switch's PMA silent",
        3,
        sim.ibmon("counters --json").env("MADTAP_DEAD_LID", lid),
        &[3],
    );
    println!("  {:.2} s more", dead - own);
    measure(
        &sim,
        "  with 1% loss, and no gap",
        1,
        sim.ibmon("counters --json").env("MADTAP_LOSS_PERCENT", "1"),
        &[0],
    );
}
