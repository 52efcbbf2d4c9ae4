//! ibmon beside the stock tools, on ibsim under the standard model. `BENCH_HOSTS` lists the sizes.

mod common;

use std::{env, path::Path, process::Command, thread, time::Duration};

use common::{
    STANDARD_MODEL, drain,
    harness::{Background, Run, Sim, eventually, fat_tree, port, project},
    median, times_of_command,
};

const SMP_WINDOW: f64 = 8.0;
const SECONDS_FOR_ONE_MAD: f64 = 270e-6;

fn modelled<'a>(sim: &Sim, command: &'a mut Command) -> &'a mut Command {
    sim.write("stats", "");
    command.envs(STANDARD_MODEL).env("MADTAP_STATS", "stats")
}

/// From the last run under the model.
fn stat(sim: &Sim, key: &str) -> f64 {
    sim.stats()[key].as_f64().unwrap()
}

/// Returns the median.
fn report(sim: &Sim, title: &str, times: Vec<f64>) -> f64 {
    let (best, seconds) = (
        times.iter().copied().fold(f64::MAX, f64::min),
        median(times),
    );
    let [smps, pmas, in_flight, per_agent, peak] =
        ["smp", "pma", "max_in_flight", "max_per_agent", "peak_kib"].map(|key| stat(sim, key));
    println!(
        "{title:38} {seconds:7.2} {best:6.2} {smps:8} {pmas:8} {in_flight:9} {per_agent:11} {:5.0}",
        peak / 1024.0
    );
    seconds
}

fn measure(sim: &Sim, title: &str, runs: usize, command: &mut Command, codes: &[i32]) -> f64 {
    report(
        sim,
        title,
        times_of_command(runs, modelled(sim, command), codes),
    )
}

fn discovery(sim: &Sim, runs: usize) {
    let stock = measure(
        sim,
        "ibnetdiscover",
        runs.min(3),
        &mut sim.tool("ibnetdiscover"),
        &[0],
    );
    let own = measure(
        sim,
        "ibmon discover --json",
        runs + 2,
        &mut sim.ibmon("discover --json"),
        &[0],
    );
    let bound = stat(sim, "smp") * SECONDS_FOR_ONE_MAD / SMP_WINDOW;
    println!(
        "  {:.1} times as fast, and {:.2} times the window's bound",
        stock / own,
        own / bound
    );
}

fn cold_counters(sim: &Sim, runs: usize, ports: f64) {
    let line = "ibqueryerrors --skip-sl --counters";
    let stock = measure(sim, line, runs.min(3), &mut sim.tool(line), &[0, 1]);
    let own = measure(
        sim,
        "ibmon counters --json",
        runs + 2,
        &mut sim.ibmon("counters --json"),
        &[0],
    );
    println!(
        "  {:.1} times as fast, at {:.0} µs a port",
        stock / own,
        own * 1e6 / ports
    );
}

fn faults(sim: &Sim) {
    let lid = port(&sim.ibmon("discover --json").ok().json(), "leaf0002", 1)["lid"].to_string();
    let counters = || sim.ibmon("counters --json");
    measure(
        sim,
        "  with one switch's PMA silent",
        3,
        counters().env("MADTAP_DEAD_LID", lid),
        &[3],
    );
    measure(
        sim,
        "  with 1% loss, and no gap",
        1,
        counters().env("MADTAP_LOSS_PERCENT", "1"),
        &[0],
    );
}

/// With totals, resets, checks, history, a snapshot file, a scrape and an open page.
fn daemon(sim: &Sim, interval: u64, ports: f64) -> f64 {
    const SWEEPS: u64 = 30;
    let flags = format!(
        "daemon --listen 127.0.0.1:0 --interval {interval}s --discover-interval {}s --reset-threshold 80 \
         --snapshot-dir snapshots --log-level debug",
        interval * SWEEPS / 2
    );
    let mut daemon = sim.daemon_from(modelled(sim, &mut sim.ibmon(&flags)));
    let times = || -> Vec<f64> {
        let log = daemon.process.log();
        let millis = log.lines().filter_map(|line| {
            line.split_once("swept in ")?
                .1
                .strip_suffix(" ms")?
                .parse()
                .ok()
        });
        millis.map(|millis: f64| millis / 1e3).collect()
    };
    let first = eventually("the first sweep", || {
        Some(times().len()).filter(|&count| count > 0)
    });
    let watching = thread::scope(|scope| {
        let sleeper = scope.spawn(|| {
            (
                thread::sleep(Duration::from_millis(interval * (1000 * SWEEPS + 500))),
                times(),
            )
                .1
        });
        while !sleeper.is_finished() {
            for path in ["/metrics", "/ui/status", "/ui/map", "/ui/paint"] {
                drain(&daemon.address, path);
            }
            thread::sleep(Duration::from_secs(5 * interval));
        }
        sleeper.join().unwrap()
    });
    daemon.process.terminate();
    let own = report(sim, "ibmon daemon, one sweep", watching[first..].to_vec());
    println!(
        "  {} sweeps in {SWEEPS} intervals of {interval} s, at {:.0} µs a port; the counts are for them all",
        watching.len() - first,
        own * 1e6 / ports
    );
    own
}

/// It takes the place of the lab's subnet manager, so it must come last.
fn perfmgr(sim: &Sim, ports: f64) -> f64 {
    Command::new("kill").arg(&sim.sm_pid).ok();
    eventually("its end", || {
        (!Path::new("/proc").join(&sim.sm_pid).exists()).then_some(())
    });
    sim.write(
        "opensm.conf",
        "perfmgr TRUE\nperfmgr_sweep_time_s 3\nforce_log_flush TRUE\n",
    );
    let mut command = sim.tool("");
    command.arg(project("target/lab/bin/opensm")).args([
        "-F",
        "opensm.conf",
        "-f",
        "opensm.log",
        "-s",
        "0",
    ]);
    command.env("OSM_CACHE_DIR", ".").env("OSM_TMP_DIR", ".");
    // It hangs if it is told to stop during a sweep, so it reports as it goes and is killed.
    command.env("MADTAP_STATS_EVERY_S", "0.1");
    sim.write("opensm.log", "");
    let opensm = Background::start(modelled(sim, &mut command), &sim.path(""));
    eventually("OpenSM", || {
        sim.read("opensm.log").contains("SUBNET UP").then_some(())
    });
    thread::sleep(Duration::from_secs(30));
    drop(opensm);
    // Like ibmon, it asks each port twice.
    let sweeps = stat(sim, "pma") / (2.0 * ports);
    report(
        sim,
        "OpenSM PerfMgr, one sweep",
        vec![stat(sim, "pma_seconds") / sweeps],
    )
}

fn main() {
    for hosts in env::var("BENCH_HOSTS")
        .unwrap_or_else(|_| "2000 16000".into())
        .split_whitespace()
    {
        let net = fat_tree(hosts);
        let (sim, ports) = (Sim::start(&net, true), net.matches("\n[").count() as f64);
        let is_small = ports < 30_000.0;
        println!(
            "\n{:38} seconds   best     SMPs     PMAs in flight at an agent   MiB",
            format!("{hosts} hosts, {ports} ports")
        );
        let runs = if is_small { 13 } else { 1 };
        discovery(&sim, runs);
        cold_counters(&sim, runs, ports);
        if is_small {
            faults(&sim);
        }
        let own = daemon(&sim, if is_small { 1 } else { 6 }, ports);
        if is_small {
            println!("  ibmon is {:.1} times as fast", perfmgr(&sim, ports) / own);
        }
    }
}
