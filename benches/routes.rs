//! `ibmon routes` beside `dump_fts`, on ibsim under the standard model. BENCH_HOSTS sets the sizes.

mod common;

use std::env;

use common::{
    STANDARD_MODEL,
    harness::{Sim, fat_tree},
    time_command,
};

const LARGEST_FOR_STOCK_TOOL: usize = 2000;

fn main() {
    let sizes = env::var("BENCH_HOSTS").unwrap_or_else(|_| "2000 16000".to_owned());
    for hosts in sizes.split_whitespace() {
        let sim = Sim::new(&fat_tree(hosts));
        let is_small = hosts.parse::<usize>().unwrap() <= LARGEST_FOR_STOCK_TOOL;
        let measure = |title: &str, runs: usize, mut command: std::process::Command| {
            command.envs(STANDARD_MODEL).env("MADTAP_STATS", "stats");
            let seconds = time_command(runs, &mut command, &[0]);
            let stats = sim.stats();
            let mib = stats["peak_kib"].as_f64().unwrap() / 1024.0;
            println!(
                "{hosts:>5} hosts, {title:13} {seconds:6.2} s, {} SMPs, at most {} in flight, {mib:.0} MiB",
                stats["smp"], stats["max_in_flight"]
            );
            seconds
        };
        let own = measure(
            "ibmon routes",
            if is_small { 7 } else { 1 },
            sim.ibmon("routes --json"),
        );
        if is_small {
            let stock = measure("dump_fts", 3, sim.tool("dump_fts"));
            let bare = measure("dump_fts -n", 3, sim.tool("dump_fts -n"));
            println!("  {:.1} and {:.1} times as fast", stock / own, bare / own);
        }
    }
}
