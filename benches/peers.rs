//! ibmon beside the stock tools, on ibsim under the standard model. `BENCH_HOSTS` lists the sizes.

mod common;

use std::{env, path::Path, process::Command, thread, time::Duration};

use common::{
    STANDARD_MODEL, drain,
    harness::{Background, Daemon, Run, Sim, eventually, fat_tree, project, wait_until},
    median, times_of_command,
};

/// ibmon's default number of discovery requests in flight.
const SMP_WINDOW: f64 = 8.0;
/// The time on the wire and at the agent, under the standard model.
const SECONDS_FOR_ONE_MAD: f64 = 270e-6;
/// A fabric with at least this many ports gets fewer runs and fewer cases.
const LARGE_FABRIC_PORTS: f64 = 30_000.0;
const DAEMON_SWEEPS: u64 = 30;

/// One simulated fabric, and how to measure on it.
struct Bench {
    sim: Sim,
    /// Those that have a link.
    ports: f64,
    stock_runs: usize,
    own_runs: usize,
    daemon_interval_s: u64,
}

impl Bench {
    fn new(hosts: &str) -> Self {
        let net = fat_tree(hosts);
        // Each linked port has a line that starts with its number in brackets.
        let ports = net.matches("\n[").count() as f64;
        let is_small = ports < LARGE_FABRIC_PORTS;
        Self {
            sim: Sim::new(&net),
            ports,
            stock_runs: if is_small { 3 } else { 1 },
            own_runs: if is_small { 15 } else { 3 },
            daemon_interval_s: if is_small { 1 } else { 6 },
        }
    }

    fn is_small(&self) -> bool {
        self.ports < LARGE_FABRIC_PORTS
    }

    fn micros_per_port(&self, seconds: f64) -> f64 {
        seconds * 1e6 / self.ports
    }

    /// Puts `command` under the standard model, and has its MADs counted afresh.
    fn apply_model(&self, command: &mut Command) {
        self.sim.write("stats", "");
        command.envs(STANDARD_MODEL).env("MADTAP_STATS", "stats");
    }

    /// A figure from the last run under the model.
    fn stat(&self, key: &str) -> f64 {
        self.sim.stats()[key].as_f64().unwrap()
    }

    /// Prints a row of the table, and returns the median of `times`.
    fn print_row(&self, title: &str, times: Vec<f64>) -> f64 {
        let best = times.iter().copied().fold(f64::MAX, f64::min);
        let seconds = median(times);
        let smps = self.stat("smp");
        let pmas = self.stat("pma");
        let in_flight = self.stat("max_in_flight");
        let per_agent = self.stat("max_per_agent");
        let peak_mib = self.stat("peak_kib") / 1024.0;
        println!(
            "{title:38} {seconds:7.2} {best:6.2} {smps:8} {pmas:8} \
             {in_flight:9} {per_agent:11} {peak_mib:5.0}"
        );
        seconds
    }

    /// Prints the row of a command that must exit with one of `codes`, and returns its median time.
    fn measure(&self, title: &str, runs: usize, mut command: Command, codes: &[i32]) -> f64 {
        self.apply_model(&mut command);
        self.print_row(title, times_of_command(runs, &mut command, codes))
    }

    fn measure_stock(&self, line: &str, codes: &[i32]) -> f64 {
        self.measure(line, self.stock_runs, self.sim.tool(line), codes)
    }

    fn measure_own(&self, line: &str) -> f64 {
        let title = format!("ibmon {line}");
        self.measure(&title, self.own_runs, self.sim.ibmon(line), &[0])
    }

    fn discovery(&self) {
        let stock = self.measure_stock("ibnetdiscover", &[0]);
        let own = self.measure_own("discover --json");
        // No discovery with that many requests, and that window, can take less.
        let bound = self.stat("smp") * SECONDS_FOR_ONE_MAD / SMP_WINDOW;
        println!(
            "  {:.1} times as fast, and {:.2} times the window's bound",
            stock / own,
            own / bound
        );
    }

    /// A discovery and one reading of every port.
    fn cold_counters(&self) {
        let stock = self.measure_stock("ibqueryerrors --skip-sl --counters", &[0, 1]);
        let own = self.measure_own("counters --json");
        println!(
            "  {:.1} times as fast, at {:.0} µs a port",
            stock / own,
            self.micros_per_port(own)
        );
    }

    /// The same on devices that claim 64-bit error counters, of which ibmon reads both forms.
    fn cold_counters_of_64_bits(&self) {
        let of_64_bits = |mut command: Command| {
            command.env("MADTAP_PMA", "connectx7");
            command
        };
        let stock = of_64_bits(self.sim.tool("ibqueryerrors --skip-sl --counters"));
        let stock = self.measure(
            "ibqueryerrors, on 64-bit devices",
            self.stock_runs,
            stock,
            &[0, 1],
        );
        let own = of_64_bits(self.sim.ibmon("counters --json"));
        let own = self.measure(
            "ibmon counters, on 64-bit devices",
            self.own_runs,
            own,
            &[0],
        );
        println!("  {:.1} times as fast", stock / own);
    }

    fn counters_with_faults(&self) {
        const EXIT_HAS_GAPS: i32 = 3;
        let mut silent_switch = self.sim.ibmon("counters --json");
        silent_switch.env("MADTAP_DEAD_LID", self.sim.lid("leaf0002"));
        self.measure(
            "  with one switch's PMA silent",
            3,
            silent_switch,
            &[EXIT_HAS_GAPS],
        );

        let mut lossy = self.sim.ibmon("counters --json");
        lossy.env("MADTAP_LOSS_PERCENT", "1");
        self.measure("  with 1% loss, and no gap", 1, lossy, &[0]);
    }

    /// The median seconds of the daemon's sweep: with totals, resets, checks, history, a snapshot
    /// file, a scrape and an open page.
    fn daemon(&self) -> f64 {
        let interval = self.daemon_interval_s;
        let discover_interval = interval * DAEMON_SWEEPS / 2;
        let mut command = self.sim.ibmon(&format!(
            "daemon --listen 127.0.0.1:0 --interval {interval}s \
             --discover-interval {discover_interval}s --reset-threshold 80 \
             --snapshot-dir snapshots --log-level debug"
        ));
        self.apply_model(&mut command);
        let mut daemon = self.sim.daemon_from(&mut command);

        let warm_up_sweeps = eventually("the first sweep", || match sweep_times(&daemon).len() {
            0 => None,
            count => Some(count),
        });
        let times = self.watch(&daemon).split_off(warm_up_sweeps);
        daemon.process.terminate();

        let sweeps = times.len();
        let seconds = self.print_row("ibmon daemon, one sweep", times);
        println!(
            "  {sweeps} sweeps in {DAEMON_SWEEPS} intervals of {interval} s, \
             at {:.0} µs a port; the counts are for them all",
            self.micros_per_port(seconds)
        );
        seconds
    }

    /// Acts as Prometheus and as a page for `DAEMON_SWEEPS` intervals and a half. Returns the times
    /// of all sweeps up to then.
    fn watch(&self, daemon: &Daemon) -> Vec<f64> {
        let interval = Duration::from_secs(self.daemon_interval_s);
        thread::scope(|scope| {
            // It has a thread of its own so that a slow request cannot lengthen the period.
            let timer = scope.spawn(|| {
                thread::sleep(interval * DAEMON_SWEEPS as u32 + interval / 2);
                sweep_times(daemon)
            });
            while !timer.is_finished() {
                for path in ["/metrics", "/ui/status", "/ui/map", "/ui/paint"] {
                    drain(&daemon.address, path);
                }
                thread::sleep(5 * interval);
            }
            timer.join().unwrap()
        })
    }

    /// The mean seconds of a sweep by OpenSM's performance manager. It takes the place of the
    /// simulator's subnet manager, so it must come last.
    fn perfmgr(&self) -> f64 {
        let sim = &self.sim;
        Command::new("kill").arg(&sim.sm_pid).ok();
        wait_until("its end", || !Path::new("/proc").join(&sim.sm_pid).exists());

        let config = "perfmgr TRUE\nperfmgr_sweep_time_s 3\nforce_log_flush TRUE\n";
        sim.write("opensm.conf", config);
        sim.write("opensm.log", "");
        let mut command = sim.tool("");
        command
            .arg(project("target/lab/bin/opensm"))
            .args(["-F", "opensm.conf", "-f", "opensm.log", "-s", "0"])
            .env("OSM_CACHE_DIR", ".")
            .env("OSM_TMP_DIR", ".");
        // It hangs if it is told to stop during a sweep, so it reports as it goes and is killed.
        command.env("MADTAP_STATS_EVERY_S", "0.1");
        self.apply_model(&mut command);

        let opensm = Background::start(&mut command, sim.root());
        wait_until("OpenSM", || sim.read("opensm.log").contains("SUBNET UP"));
        thread::sleep(Duration::from_secs(30));
        drop(opensm);

        // Like ibmon, it asks each port twice.
        let sweeps = self.stat("pma") / (2.0 * self.ports);
        let seconds = self.stat("pma_seconds") / sweeps;
        self.print_row("OpenSM PerfMgr, one sweep", vec![seconds])
    }
}

/// The seconds of each sweep so far, from the daemon's log.
fn sweep_times(daemon: &Daemon) -> Vec<f64> {
    let mut times = Vec::new();
    for line in daemon.process.log().lines() {
        if let Some((_before, duration)) = line.split_once("swept in ")
            && let Some(number) = duration.strip_suffix(" ms")
            && let Ok(millis) = number.parse::<f64>()
        {
            times.push(millis / 1e3);
        }
    }
    times
}

fn main() {
    let sizes = env::var("BENCH_HOSTS").unwrap_or_else(|_| "2000 16000".to_owned());
    for hosts in sizes.split_whitespace() {
        let bench = Bench::new(hosts);
        let title = format!("{hosts} hosts, {} ports", bench.ports);
        println!("\n{title:38} seconds   best     SMPs     PMAs in flight at an agent   MiB");

        bench.discovery();
        bench.cold_counters();
        bench.cold_counters_of_64_bits();
        if bench.is_small() {
            bench.counters_with_faults();
        }
        let own = bench.daemon();
        if bench.is_small() {
            let stock = bench.perfmgr();
            println!("  ibmon is {:.1} times as fast", stock / own);
        }
    }
}
