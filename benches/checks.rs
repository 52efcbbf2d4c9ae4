//! The time to run every check on one sweep's result.

mod common;

use common::{ports_read, time};
use ibmon::Workload;

const RUNS: usize = 7;
const HOSTS_PER_LEAF: u8 = 20;

fn main() {
    let workloads: [fn() -> Workload; 3] = [
        || Workload::new(5, HOSTS_PER_LEAF),
        || Workload::new(40, HOSTS_PER_LEAF),
        || Workload::with_rails(31, 64),
    ];
    for make in workloads {
        let mut workload = make();
        // The checks need rates, and so a second sweep.
        workload.sweep();
        workload.add_traffic();
        let fabric = workload.sweep();

        let ports = ports_read(&fabric);
        let mut findings = 0;
        let seconds = time(RUNS, || findings = workload.check(&fabric));
        println!(
            "{ports:6} ports: {:.0} ms for {findings} findings",
            seconds * 1e3
        );
    }
}
