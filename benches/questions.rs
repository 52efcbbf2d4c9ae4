//! The time of `show`, `list` and `check WHAT` through a daemon, and of `check --local`. Each is
//! that of the whole command, from start to exit.

mod common;

use common::{
    STANDARD_MODEL, drain,
    harness::{Desk, Sim, fat_tree},
    time_command,
};
use ibmon::Workload;

const RUNS: usize = 11;

fn main() {
    common::allocator::give_back_soon();
    println!("16,000 hosts with one adapter each");
    ask(Workload::new(40, 20), "node", 16_000);
    println!("1,984 hosts with eight adapters each");
    ask(Workload::with_rails(31, 64), "gpu", 1984);
    beside_a_daemon();
    local();
}

/// A plain `check`, which finds the daemon's socket by itself.
fn beside_a_daemon() {
    let sim = Sim::new(&fat_tree("2000"));
    let mut stock = sim.tool("ibqueryerrors --skip-sl --counters");
    let stock = time_command(1, stock.envs(STANDARD_MODEL), &[0, 1]);
    sim.write(
        "jobs.csv",
        "id,user,name,start,hosts\n4711,u,n,0,node[00001-00512]",
    );
    let daemon = sim.daemon_from(&mut sim.ibmon("daemon --listen 127.0.0.1:0 --jobs jobs.csv"));
    daemon.wait_for_sweeps(2);
    println!("2,000 simulated hosts, where ibqueryerrors takes {stock:.1} s");
    for question in [
        "check",
        "check --job 4711",
        "check --job 4711 --since 1d",
        "list repairs",
        "audit",
    ] {
        let seconds = time_command(RUNS, &mut sim.ibmon(question), &[0, 1, 2, 3]);
        println!("{:6.0} ms  {question}", seconds * 1e3);
    }
}

fn ask(mut workload: Workload, prefix: &str, hosts: usize) {
    workload.sweep();
    workload.add_traffic();
    workload.sweep();
    let (_runtime, address) = workload.serve().unwrap();
    let desk = Desk::with(&[]);
    let time = |question: &str| {
        let mut command = desk.ibmon(&format!("{question} --url {address}"));
        let seconds = time_command(RUNS, &mut command, &[0, 1, 2, 3]);
        println!("{:6.0} ms  {question}", seconds * 1e3);
    };
    for question in [
        "check".to_owned(),
        format!("show {prefix}777"),
        format!("check {prefix}777"),
        format!("check {prefix}[1-512]"),
        format!("check {prefix}[1-{hosts}]"),
        "list hosts --format csv".to_owned(),
    ] {
        time(&question);
    }

    println!("  after a night in which 1,000 cables made errors and fell 20 times each");
    workload.have_bad_night(1000, 20);
    for question in [
        "check --since 8h".to_owned(),
        format!("check {prefix}769 --since 8h"),
        format!("check {prefix}[1-512] --since 8h"),
        "check --job 17".to_owned(),
        "check --job 17 --since 1d".to_owned(),
        "list hosts --unfit".to_owned(),
        "list repairs".to_owned(),
        format!("events {prefix}769"),
        "events --summary".to_owned(),
    ] {
        time(&question);
    }

    println!("  and the views of the page");
    let night = "at=8h&minutes=480";
    for view in [
        format!("period?{night}"),
        format!("findings?{night}"),
        format!("paint?{night}&aspect=1.6"),
        format!("affected_hosts?{night}"),
        format!("affected_cables?{night}"),
        format!("host?host={prefix}769"),
        "repairs".to_owned(),
        "audit".to_owned(),
    ] {
        let mut bytes = 0;
        let seconds = common::time(RUNS, || {
            bytes = drain(&address.to_string(), &format!("/ui/{view}"));
        });
        println!("{:6.0} ms  /ui/{view}, {bytes} bytes", seconds * 1e3);
    }
}

/// With as many files as a ConnectX-7 has, but on disk, where no read waits for firmware.
fn local() {
    const COUNTER_FILES: usize = 25;

    let desk = Desk::with(&[]);
    for adapter in 0..8 {
        let port = format!("sys/class/infiniband/mlx5_{adapter}/ports/1");
        desk.write(&format!("{port}/link_layer"), "InfiniBand");
        desk.write(&format!("{port}/state"), "4: ACTIVE");
        desk.write(&format!("{port}/rate"), "400 Gb/sec (4X NDR)");
        for file in 0..COUNTER_FILES {
            desk.write(&format!("{port}/counters/counter{file}"), "0");
            desk.write(&format!("{port}/hw_counters/counter{file}"), "0");
        }
    }
    let line = "check --local --sysfs-root sys --expect-ports 8 --expect-rate 400";
    let seconds = time_command(RUNS, &mut desk.ibmon(line), &[0]);
    println!("{:6.0} ms  check --local, 8 adapters", seconds * 1e3);
}
