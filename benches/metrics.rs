//! A full, uncompressed scrape over loopback.

mod common;

use std::process;

use common::{drain, mib, time};
use ibmon::Workload;

fn main() {
    for pods in [5, 40] {
        let mut workload = Workload::new(pods, 20);
        workload.add_traffic();
        let ports = workload
            .sweep()
            .ports()
            .filter(|port| port.reading.is_some())
            .count();
        let (_runtime, address) = workload.serve().unwrap();
        std::fs::write("/proc/self/clear_refs", "5").unwrap();
        let (before, mut size) = (mib(process::id(), "VmRSS"), 0);
        let seconds = time(7, || size = drain(&address.to_string(), "/metrics"));
        let growth = mib(process::id(), "VmHWM") - before;
        println!(
            "{ports:6} ports: {:4.0} ms for {} MB, with {growth:.0} MiB more memory",
            seconds * 1e3,
            size / 1_000_000
        );
    }
}
