//! Memory, descriptors and disk writes over many sweeps.

mod common;

use std::{fs, process, thread, time::Duration};

use common::{
    STANDARD_MODEL,
    harness::{Sim, eventually, fat_tree},
    mib, proc_value,
};
use ibmon::Workload;

fn in_memory() {
    let (mut workload, pid) = (Workload::new(4, 4), process::id());
    println!("64 hosts in memory, each sweep with a discovery, traffic and stored totals");
    for sweep in 1..=10_000 {
        workload.add_traffic();
        workload.rediscover();
        assert!(workload.sweep().is_complete());
        if [1000, 5000, 10_000].contains(&sweep) {
            let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
            println!("  after {sweep:5} sweeps: {:.1} MiB, {descriptors} descriptors", mib(pid, "VmRSS"));
        }
    }
    let before = proc_value(pid, "io", "wchar");
    (0..100).for_each(|_| drop(workload.sweep()));
    println!(
        "  100 sweeps in which no counter moved wrote {} bytes",
        proc_value(pid, "io", "wchar") - before
    );
}

fn on_ibsim() {
    let sim = Sim::start(&fat_tree("2000"), true);
    let flags = "daemon --listen 127.0.0.1:0 --interval 1s --discover-interval 10s --reset-threshold 80 --log-level debug";
    let daemon = sim.daemon_from(sim.ibmon(flags).envs(STANDARD_MODEL));
    let (pid, sweeps) = (daemon.process.child.id(), || daemon.process.log().matches("swept in").count());
    eventually("sweeps", || (sweeps() >= 3).then_some(()));
    let (first, written) = (sweeps(), proc_value(pid, "io", "write_bytes"));
    for _ in 0..12 {
        thread::sleep(Duration::from_secs(5));
        daemon.get("/metrics");
    }
    let count = sweeps() - first;
    println!(
        "The daemon on 2,000 simulated hosts, scraped every 5 s: {count} sweeps, at most {:.1} MiB",
        mib(pid, "VmHWM")
    );
    println!(
        "  {:.0} KiB written for each sweep",
        (proc_value(pid, "io", "write_bytes") - written) / 1024.0 / count as f64
    );
    println!(
        "  the last sweep took {}",
        daemon.process.log().rsplit("swept in ").next().unwrap().lines().next().unwrap()
    );
}

fn main() {
    in_memory();
    on_ibsim();
}
