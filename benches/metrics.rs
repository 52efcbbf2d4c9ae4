//! The time and memory for a full, uncompressed scrape over loopback.

mod common;

use std::{fs, process};

use common::{drain, mib, ports_read, time};
use ibmon::Workload;

const RUNS: usize = 7;
const HOSTS_PER_LEAF: u8 = 20;

/// Makes the kernel's `VmHWM` start again from the memory that is resident now.
fn reset_peak_memory() {
    fs::write("/proc/self/clear_refs", "5").unwrap();
}

fn main() {
    for pods in [5, 40] {
        let mut workload = Workload::new(pods, HOSTS_PER_LEAF);
        workload.add_traffic();
        let ports = ports_read(&workload.sweep());
        let (_runtime, address) = workload.serve().unwrap();

        reset_peak_memory();
        let before = mib(process::id(), "VmRSS");
        let mut bytes = 0;
        let seconds = time(RUNS, || bytes = drain(&address.to_string(), "/metrics"));
        let growth = mib(process::id(), "VmHWM") - before;
        println!(
            "{ports:6} ports: {:4.0} ms for {} MB, with {growth:.0} MiB more memory",
            seconds * 1e3,
            bytes / 1_000_000
        );
    }
}
