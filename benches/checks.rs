//! Every check, on one sweep's result.

mod common;

use ibmon::Workload;

fn main() {
    for pods in [5, 40] {
        let mut workload = Workload::new(pods, 20);
        workload.sweep();
        workload.add_traffic();
        let (fabric, mut findings) = (workload.sweep(), 0);
        let (ports, seconds) = (
            fabric.ports().filter(|port| port.reading.is_some()).count(),
            common::time(7, || findings = workload.check(&fabric)),
        );
        println!(
            "{ports:6} ports: {:.0} ms for {findings} findings",
            seconds * 1e3
        );
    }
}
