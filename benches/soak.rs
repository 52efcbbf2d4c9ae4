//! Memory, descriptors and disk writes over many sweeps.

mod common;

use std::{fs, process};

use common::{mib, proc_value};
use ibmon::Workload;

fn main() {
    let (mut workload, pid) = (Workload::new(4, 4), process::id());
    println!("64 hosts in memory, each sweep with a discovery, traffic and stored totals");
    for sweep in 1..=10_000 {
        workload.add_traffic();
        workload.rediscover();
        assert!(workload.sweep().is_complete());
        if [1000, 5000, 10_000].contains(&sweep) {
            let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
            println!(
                "  after {sweep:5} sweeps: {:.1} MiB, {descriptors} descriptors",
                mib(pid, "VmRSS")
            );
        }
    }
    let before = proc_value(pid, "io", "wchar");
    (0..100).for_each(|_| drop(workload.sweep()));
    println!(
        "  100 sweeps in which no counter moved wrote {} bytes",
        proc_value(pid, "io", "wchar") - before
    );
}
