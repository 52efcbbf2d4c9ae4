//! Memory on a bad day. BENCH_ONLY picks one of `events`, `jobs`, `cables` and `flapping`.

mod common;

use std::{env, fmt::Write, process, thread, time::Duration};

use common::{
    drain,
    harness::{Daemon, Desk, Run, Sim, fat_tree},
    mib, time,
};
use ibmon::Workload;

fn main() {
    common::allocator::give_back_soon();
    let only = env::var("BENCH_ONLY").ok();
    // This process's own memory is measured first.
    let cases: [(&str, fn()); 4] = [
        ("flapping", flapping),
        ("events", events),
        ("jobs", jobs),
        ("cables", cables),
    ];
    for (name, run) in cases {
        if only.as_ref().is_none_or(|only| only == name) {
            run();
        }
    }
}

fn daemon_on(sim: &Sim, flags: &str) -> Daemon {
    let line = format!("daemon --listen 127.0.0.1:0 --interval 1s --state-dir state {flags}");
    let daemon = sim.daemon_from(&mut sim.ibmon(&line));
    daemon.wait_for_sweeps(3);
    daemon
}

/// The log is filled with copies of the events of a leaf's death.
fn events() {
    let sim = Sim::new(&fat_tree("512"));
    let mut daemon = daemon_on(&sim, "");
    sim.console(&format!("Unlink {}", sim.id("leaf0002")));
    daemon.json_until("/api/v1/events", |log| log["events"][2].is_object());
    daemon.process.terminate();
    let fill = "INSERT INTO events (time, event) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
                SELECT time, event FROM n CROSS JOIN events LIMIT 100000";
    rusqlite::Connection::open(sim.path("state/state.db"))
        .unwrap()
        .execute(fill, [])
        .unwrap();

    let daemon = daemon_on(&sim, "");
    let pid = daemon.process.child.id();
    let before = mib(pid, "VmRSS");
    for query in ["", "?match=node00500", "?limit=100"] {
        let mut bytes = 0;
        let seconds = time(1, || {
            bytes = drain(&daemon.address, &format!("/api/v1/events{query}"))
        });
        println!(
            "100,000 events{query}: {seconds:.2} s for {:.1} MB",
            bytes as f64 / 1e6
        );
    }
    println!(
        "  the daemon had {before:.0} MiB, {:.0} at its peak, and {:.0} afterwards",
        mib(pid, "VmHWM"),
        mib(pid, "VmRSS")
    );
}

fn jobs() {
    let sim = Sim::new(&fat_tree("512"));
    for count in [50_000, 200_000] {
        let mut list = "id,user,name,start,hosts\n".to_owned();
        for id in 1..=count {
            writeln!(list, "{id},user{},array,,node{:05}", id % 97, id % 512 + 1).unwrap();
        }
        sim.write("jobs.csv", list);
        sim.write("ibmon.toml", "[jobs]\ninterval = '5s'");
        std::fs::remove_dir_all(sim.path("state")).ok();
        let mut daemon = daemon_on(&sim, "--jobs jobs.csv --config ibmon.toml");
        sim.set("leaf0002", 1, "SymbolErrorCounter", count / 10);
        thread::sleep(Duration::from_secs(20));
        sim.ibmon("check --job 777 --state-dir state").run();
        drain(&daemon.address, "/metrics");
        println!(
            "{count} jobs on 512 hosts: {:.0} MiB at the daemon's peak",
            mib(daemon.process.child.id(), "VmHWM")
        );
        daemon.process.terminate();
    }
}

fn cables() {
    let desk = Desk::with(&[("saved", &fat_tree("40000 --radix 64"))]);
    for format in ["table", "csv", "json"] {
        let mut command = desk.ibmon(&format!("list cables --from saved --format {format}"));
        let (seconds, mib) = common::time_and_peak_of(&mut command);
        println!("list cables of 40,000 hosts as {format}: {seconds:.2} s, {mib:.0} MiB");
    }
}

/// An hour on the in-memory fabric's clock, with a sweep every 20 s.
fn flapping() {
    let mut workload = Workload::new(40, 20);
    workload.read_physical_layer();
    let of_fabric = mib(process::id(), "VmRSS");
    workload.sweep();
    workload.have_bad_day(1000);
    print!("16,000 hosts with --phy, jobs and 1,000 flapping links; MiB every 10 min:");
    for sweep in 1..=180 {
        workload.flap(1000);
        if sweep % 15 == 0 {
            workload.rediscover();
        }
        workload.sweep();
        if sweep % 30 == 0 {
            print!(" {:.0}", mib(process::id(), "VmRSS") - of_fabric);
        }
    }
    println!(
        "; {:.0} at the peak",
        mib(process::id(), "VmHWM") - of_fabric
    );
}
