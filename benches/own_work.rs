//! The processor time for each MAD, on the in-memory fabric.

mod common;

use common::median;
use ibmon::Workload;

const RUNS: usize = 5;

/// The size of a fabric, and the MADs that it takes to read it.
struct Size {
    nodes: usize,
    ports: usize,
    sweep_mads: u64,
    discovery_mads: u64,
}

/// `Workload::mads` counts from the start, so each step's MADs are a difference.
fn measure_size(workload: &mut Workload) -> Size {
    let after_first_sweep = Workload::mads(&workload.sweep());

    let fabric = workload.sweep();
    assert!(fabric.is_complete());
    let nodes = fabric.topology().nodes().len();
    let ports = fabric.ports().count();
    let after_second_sweep = Workload::mads(&fabric);
    let sweep_mads = after_second_sweep - after_first_sweep;
    drop(fabric);

    workload.rediscover();
    let after_third_sweep = Workload::mads(&workload.sweep());
    Size {
        nodes,
        ports,
        sweep_mads,
        discovery_mads: after_third_sweep - after_second_sweep - sweep_mads,
    }
}

/// `run` returns the seconds that it took.
fn median_of_runs(mut run: impl FnMut() -> f64) -> f64 {
    median((0..RUNS).map(|_| run()).collect())
}

fn print_row(title: &str, seconds: f64, mads: u64) {
    let millis = seconds * 1e3;
    let micros_each = seconds * 1e6 / mads as f64;
    println!("  {title:48} {millis:6.0} ms {mads:7} MADs {micros_each:5.2} µs each");
}

fn main() {
    for (pods, hosts_per_leaf) in [(5, 20), (40, 20), (57, 28)] {
        let mut workload = Workload::new(pods, hosts_per_leaf);
        let size = measure_size(&mut workload);

        let whole_sweep = median_of_runs(|| {
            workload.add_traffic();
            workload.own_time(Workload::sweep)
        });
        let discovery = median_of_runs(|| workload.own_time(Workload::rediscover));
        workload.drop_state();
        let reading = median_of_runs(|| workload.own_time(Workload::read));

        println!("{} LIDs, {} ports", size.nodes, size.ports);
        print_row("discovery", discovery, size.discovery_mads);
        print_row("reading", reading, size.sweep_mads);
        print_row(
            "with totals on disk, resets, checks and history",
            whole_sweep,
            size.sweep_mads,
        );
    }
}
