//! The processor time for each MAD, on the in-memory fabric.

mod common;

use common::median;
use ibmon::Workload;

const RUNS: usize = 5;

fn main() {
    for (pods, half) in [(5, 20), (40, 20), (57, 28)] {
        let mut workload = Workload::new(pods, half);
        let (first, second) = (Workload::mads(&workload.sweep()), workload.sweep());
        assert!(second.is_complete());
        let (nodes, ports) = (second.topology().nodes().len(), second.ports().count());
        let (before, for_sweep) = (Workload::mads(&second), Workload::mads(&second) - first);
        drop(second);
        workload.rediscover();
        let for_discovery = Workload::mads(&workload.sweep()) - before - for_sweep;

        let whole = (0..RUNS).map(|_| {
            workload.add_traffic();
            workload.own_time(Workload::sweep)
        });
        let whole = median(whole.collect());
        let discovery = median(
            (0..RUNS)
                .map(|_| workload.own_time(Workload::rediscover))
                .collect(),
        );
        workload.drop_state();
        let reading = median(
            (0..RUNS)
                .map(|_| workload.own_time(Workload::read))
                .collect(),
        );

        println!("{nodes} LIDs, {ports} ports");
        for (title, seconds, mads) in [
            ("discovery", discovery, for_discovery),
            ("reading", reading, for_sweep),
            (
                "with totals on disk, resets, checks and history",
                whole,
                for_sweep,
            ),
        ] {
            println!(
                "  {title:48} {:6.0} ms {mads:7} MADs {:5.2} µs each",
                seconds * 1e3,
                seconds * 1e6 / mads as f64
            );
        }
    }
}
