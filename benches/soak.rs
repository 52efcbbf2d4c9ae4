//! Memory, descriptors and disk writes over many sweeps.

mod common;

use std::{fs, process};

use common::{mib, proc_value};
use ibmon::Workload;

const SWEEPS: u32 = 10_000;
const REPORT_AFTER: [u32; 3] = [1000, 5000, SWEEPS];
const IDLE_SWEEPS: u32 = 100;

fn print_resources(sweeps: u32) {
    let descriptors = fs::read_dir("/proc/self/fd").unwrap().count();
    let memory = mib(process::id(), "VmRSS");
    println!("  after {sweeps:5} sweeps: {memory:.1} MiB, {descriptors} descriptors");
}

fn bytes_written_so_far() -> f64 {
    proc_value(process::id(), "io", "wchar")
}

fn main() {
    let mut workload = Workload::new(4, 4);
    println!("64 hosts in memory, each sweep with a discovery, traffic and stored totals");
    for sweep in 1..=SWEEPS {
        workload.add_traffic();
        workload.rediscover();
        assert!(workload.sweep().is_complete());
        if REPORT_AFTER.contains(&sweep) {
            print_resources(sweep);
        }
    }

    let before = bytes_written_so_far();
    for _ in 0..IDLE_SWEEPS {
        workload.sweep();
    }
    let written = bytes_written_so_far() - before;
    println!("  {IDLE_SWEEPS} sweeps in which no counter moved wrote {written} bytes");
}
