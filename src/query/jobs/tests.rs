//! Which jobs each kind of fault names, on the in-memory fabric.

use super::host_names::{HostNames, RenameRule};
use crate::{
    app::testing::{Pma, Rig, World, job},
    model::{Counter, EventKind, JobRecord, Judged, Status, plant::Directory},
    query::verdict_about,
    state::read_events,
};

/// Two pods of two leaves with two hosts each. A leaf's uplinks are its ports 3 and 4.
fn rig() -> Rig {
    let mut rig = Rig::new(World::three_tiers(2, 2));
    rig.run_jobs(&[
        job("leaf", "node[1-2]"),
        job("pod", "node[2-3]"),
        job("wide", "node[4-5]"),
        job("lone", "node6"),
        job("far", "node[7-8]"),
    ]);
    sweep(&mut rig);
    sweep(&mut rig);
    rig
}

fn sweep(rig: &mut Rig) -> Judged {
    if let Some(manager) = &mut rig.lab.world().device("node1").sm {
        manager.activity += 1;
    }
    let fabric = rig.sweep();
    rig.judge(fabric)
}

/// Lets the fault go on for three sweeps, and gives what the alarms say of jobs.
fn named(rig: &mut Rig, fault: impl Fn(&mut World)) -> Vec<String> {
    let mut lines = Vec::new();
    for _ in 0..3 {
        fault(&mut rig.lab.world());
        let verdict = sweep(rig).verdict;
        let alarms = verdict.findings.iter().filter(|finding| finding.is_alarm());
        lines = alarms.flat_map(|finding| finding.lines_on_jobs()).collect();
    }
    lines
}

fn errors_at(name: &'static str, port: u8) -> impl Fn(&mut World) {
    move |world| world.port(name, port).count(Counter::SymbolErrors, 5000)
}

fn record(rig: &Rig, id: &str) -> JobRecord {
    rig.jobs.book().report(id, None).unwrap().unwrap().job
}

#[test]
fn a_hosts_cable_hits_only_the_jobs_on_that_host() {
    assert_eq!(
        named(&mut rig(), errors_at("leaf1", 2)),
        ["jobs hit: leaf, pod"]
    );
    assert_eq!(named(&mut rig(), errors_at("node6", 1)), ["jobs hit: lone"]);
}

#[test]
fn a_trunk_names_only_the_jobs_with_a_shortest_path_over_it() {
    assert_eq!(
        named(&mut rig(), errors_at("leaf1", 3)),
        ["jobs that may cross it: pod"]
    );
    assert_eq!(
        named(&mut rig(), errors_at("leaf2", 3)),
        ["jobs that may cross it: pod, wide"]
    );
    assert_eq!(
        named(&mut rig(), errors_at("spine1", 3)),
        ["jobs that may cross it: wide"]
    );
    assert_eq!(named(&mut rig(), errors_at("leaf4", 3)), [""; 0]);
}

fn unplug_all(name: &'static str) -> impl Fn(&mut World) {
    move |world| {
        for port in 1..=4 {
            if world.port(name, port).peer.is_some() {
                world.unplug(name, port);
            }
        }
    }
}

#[test]
fn a_dead_leaf_hits_its_jobs_and_a_dead_spine_hits_none() {
    assert_eq!(
        named(&mut rig(), unplug_all("leaf3")),
        ["jobs hit: lone, wide"]
    );
    assert_eq!(
        named(&mut rig(), unplug_all("spine2")),
        ["jobs that may cross it: pod, wide"]
    );
}

#[test]
fn the_event_of_a_fall_names_its_jobs() {
    let mut rig = rig();
    rig.lab.world().unplug("leaf1", 4);
    sweep(&mut rig);
    let events = read_events(&rig.dir.path().join("state"), std::time::Duration::MAX, 100).unwrap();
    for kind in [EventKind::LinkDown, EventKind::FindingOpened] {
        let event = events.iter().find(|event| event.kind == kind).unwrap();
        assert!(
            event
                .summary_with_jobs()
                .ends_with("; jobs that may cross it: pod"),
            "{event:?}"
        );
    }
}

#[test]
fn congestion_names_the_job_at_its_source_and_those_behind_it() {
    const TICKS_FOR_HALF_THE_TIME: u64 = 10 * 200_000_000_000 / 64 / 2;
    let mut rig = Rig::new(World::tree(3, 2, 1));
    for device in &mut rig.lab.world().devices {
        device.pma = Pma::MODERN;
    }
    rig.run_jobs(&[
        job("hog", "node[1,3]"),
        job("victim", "node[2,4]"),
        job("apart", "node[5-6]"),
    ]);
    let lines = named(&mut rig, |world| {
        for (name, port) in [("leaf2", 1), ("spine1", 2), ("leaf1", 3)] {
            world
                .port(name, port)
                .count(Counter::XmitWait, TICKS_FOR_HALF_THE_TIME);
        }
    });
    assert_eq!(
        lines,
        [
            "jobs at the source: hog",
            "jobs that it may hold up: victim"
        ]
    );
    assert!((0.49..0.51).contains(&record(&rig, "hog").traffic.stalled.unwrap()));
    assert_eq!(record(&rig, "victim").status, Status::Warning);
    assert_eq!(record(&rig, "apart").status, Status::Ok);
}

#[test]
fn a_jobs_status_is_that_of_a_check_of_its_hosts() {
    for (name, port) in [
        ("leaf1", 1),
        ("leaf1", 3),
        ("leaf3", 4),
        ("spine3", 3),
        ("node8", 1),
    ] {
        let mut rig = rig();
        named(&mut rig, errors_at(name, port));
        assert_jobs_are_judged_like_their_hosts(&mut rig);
    }
    for name in ["leaf3", "spine1", "spine4", "core1"] {
        let mut rig = rig();
        named(&mut rig, |world| {
            let ports = world.device(name).ports.len();
            (1..ports).for_each(|port| world.unplug(name, port as u8));
        });
        assert_jobs_are_judged_like_their_hosts(&mut rig);
    }
}

#[track_caller]
fn assert_jobs_are_judged_like_their_hosts(rig: &mut Rig) {
    let judged = [sweep(rig)];
    for record in rig.jobs.book().table_of_running(None).unwrap().records {
        let selection = Directory::of([&*judged[0].fabric])
            .select(&record.job.hosts)
            .unwrap();
        let of_hosts = verdict_about(&judged, &selection, &record.job.hosts);
        assert_eq!(
            record.status, of_hosts.status,
            "{} with {:?}",
            record.job.id, judged[0].verdict.findings
        );
    }
}

#[test]
fn an_uplink_that_was_never_cabled_names_only_the_jobs_that_leave_its_leaf() {
    let mut world = World::tree(8, 2, 8);
    world.unplug("leaf2", 3);
    let mut rig = Rig::new(world);
    rig.run_jobs(&[
        job("within", "node[3-4]"),
        job("across", "node[4-5]"),
        job("elsewhere", "node[6-16]"),
    ]);
    assert_eq!(named(&mut rig, |_| {}), ["jobs that may cross it: across"]);
    assert_jobs_are_judged_like_their_hosts(&mut rig);
}

#[test]
fn a_job_has_its_hosts_traffic_and_knows_when_it_shares_them() {
    let mut rig = rig();
    rig.count("node1", 1, Counter::XmitData, 1000);
    rig.count("node2", 1, Counter::XmitData, 500);
    sweep(&mut rig);
    let leaf = record(&rig, "leaf");
    assert_eq!(
        leaf.traffic.transmit_bytes_per_second.unwrap().round(),
        600.0
    );
    assert_eq!(*leaf.shared_hosts, ["node2"]);
    assert!(record(&rig, "far").shared_hosts.is_empty());
}

#[test]
fn a_job_with_a_host_that_is_not_found_is_not_called_ok() {
    let mut rig = rig();
    rig.run_jobs(&[job("7", "NODE1.example.org,cpu[1-2]")]);
    sweep(&mut rig);
    let record = record(&rig, "7");
    assert_eq!(*record.fabric_hosts, ["node1"]);
    assert_eq!(*record.unmatched, ["cpu1", "cpu2"]);
    assert_eq!(record.status, Status::Unknown);
}

#[test]
fn names_match_across_case_domain_suffix_and_rule_unless_that_is_a_guess() {
    let on_fabric = [
        "gpu1.hpc.example.org",
        "GPU2-ib0",
        "gpu2-ib1",
        "gpu3",
        "gpu3-ib",
        "io.a",
        "io.b",
        "n01",
        "10.0.0.1",
    ];
    let rule: RenameRule = toml::from_str("from = 'nid0*(\\d+)'\nto = 'gpu${1}'").unwrap();
    let rules = [rule];
    let names = HostNames::new(on_fabric.into_iter(), &rules);
    for (wanted, expected) in [
        ("gpu1", &["gpu1.hpc.example.org"][..]),
        ("gpu1-eth.example.org", &["gpu1.hpc.example.org"]),
        ("gpu2", &["GPU2-ib0", "gpu2-ib1"]),
        ("gpu3", &["gpu3"]),
        ("nid0003", &["gpu3"]),
        ("io.b", &["io.b"]),
        ("io", &[]),
        ("n1", &[]),
        ("10.0.0.2", &[]),
    ] {
        assert_eq!(names.find(wanted), expected, "{wanted}");
    }
}

#[test]
fn a_job_is_named_for_the_trunks_of_its_detour() {
    let mut world = World::torus(3);
    for (name, port) in [("s0", 5), ("s0", 6), ("s1", 5), ("s1", 6)] {
        world.unplug(name, port);
    }
    let mut rig = Rig::new(world);
    rig.run_jobs(&[job("1", "node[1,3]")]);
    sweep(&mut rig);
    assert_eq!(named(&mut rig, errors_at("s1", 3)), [""; 0]);
    rig.lab.world().unplug("s0", 3);
    assert_eq!(
        named(&mut rig, errors_at("s1", 3)),
        ["jobs that may cross it: 1"; 2]
    );
}

#[test]
fn a_bad_trunk_hits_no_job_while_its_leaf_is_gone() {
    let mut rig = rig();
    named(&mut rig, errors_at("leaf3", 3));
    let lines = named(&mut rig, unplug_all("leaf3"));
    assert_eq!(
        lines.iter().filter(|line| line.contains("lone")).count(),
        1,
        "{lines:?}"
    );
}

#[test]
fn a_job_is_not_named_for_a_host_that_it_has_given_up() {
    let mut rig = rig();
    rig.run_jobs(&[job("far", "node7")]);
    assert_eq!(named(&mut rig, errors_at("node8", 1)), [""; 0]);
}
