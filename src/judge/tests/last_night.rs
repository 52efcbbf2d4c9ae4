//! Falls under a job, and the verdict on a period.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use jiff::Timestamp;

use super::watching::{HOUR, alarms, bounce, logged, only_alarm, sweep, tree, watched};
use crate::{
    app::{
        pipeline::Jobs,
        testing::{Rig, job},
    },
    input::values::Retention,
    model::{CheckKind, Counter, EventKind, LoggedEvent, Period, Status, Verdict},
    query::AskedPeriod,
    state::CablingCache,
    ui::view::{Archive, LogQuery},
};

/// All questions share it, so that a stale copy would show.
static CABLING: LazyLock<CablingCache> = LazyLock::new(Default::default);

fn between(rig: &Rig, what: &str, since: Timestamp, until: Timestamp) -> Verdict {
    let archive = Archive {
        directory: &rig.dir.path().join("state"),
        fabric: None,
        now: until + jiff::SignedDuration::from_hours(6),
        cabling: &CABLING,
    };
    let words = Vec::from_iter(what.split_whitespace().map(str::to_owned));
    let until = Some(until);
    archive
        .verdict(&words, AskedPeriod { since, until })
        .unwrap()
}

/// When the last began.
fn sweeps(rig: &mut Rig, count: usize) -> Timestamp {
    for _ in 1..count {
        sweep(rig);
    }
    let fabric = rig.sweep();
    let began = crate::model::Time::new(fabric.time.unwrap()).timestamp();
    rig.judge(fabric);
    began
}

/// node6 is on port 2 of leaf2.
fn restart_node6(rig: &mut Rig) {
    rig.count("node6", 1, Counter::RcvPkts, 1_000_000);
    sweep(rig);
    rig.lab.world().unplug("leaf2", 2);
    rig.lab.world().port("node6", 1).reboot();
    sweeps(rig, 3);
    rig.lab.world().plug(("leaf2", 2), ("node6", 1));
}

#[test]
fn a_cable_that_goes_on_falling_under_a_job_is_one_alarm_at_once() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    sweeps(&mut rig, 3);
    bounce(&rig, "node9");
    assert_eq!(sweep(&mut rig).status, Status::Ok);

    bounce(&rig, "node6");
    assert_eq!(
        *only_alarm(&sweep(&mut rig), CheckKind::LinkBounced).hosts,
        ["node6"]
    );
    rig.run_jobs(&[]);
    for _ in 0..5 {
        sweeps(&mut rig, 20);
        bounce(&rig, "node6");
    }
    only_alarm(&sweep(&mut rig), CheckKind::LinkFlapping);
    for _ in 0..14 {
        rig.lab.pass(HOUR / 12);
        sweep(&mut rig);
    }
    assert_eq!(logged(&rig, EventKind::FindingOpened).len(), 1);
    assert_eq!(logged(&rig, EventKind::FindingClosed).len(), 1);
}

#[test]
fn one_fall_counts_against_its_own_host_in_its_own_period_alone() {
    let mut rig = watched(tree());
    let start = sweeps(&mut rig, 1);
    let before = sweeps(&mut rig, 3);
    sweep(&mut rig);
    bounce(&rig, "node6");
    let after = sweeps(&mut rig, 2);
    let end = sweeps(&mut rig, 3);

    only_alarm(&between(&rig, "node6", start, end), CheckKind::LinkBounced);
    assert_eq!(between(&rig, "node6", start, before).status, Status::Ok);
    assert_eq!(between(&rig, "node6", after, end).status, Status::Ok);
    assert_eq!(between(&rig, "node5", start, end).status, Status::Ok);
    assert_eq!(between(&rig, "", start, end).status, Status::Ok);
}

#[test]
fn a_hosts_restart_is_not_the_fabrics_fault() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    let start = sweeps(&mut rig, 1);
    restart_node6(&mut rig);
    let end = sweeps(&mut rig, 3);
    let verdict = between(&rig, "node6", start, end);
    assert_eq!((verdict.status, verdict.coverage.read), (Status::Ok, 2));
    assert!(logged(&rig, EventKind::FindingOpened).is_empty());
    let report = rig.jobs.book().report("7", None).unwrap().unwrap();
    assert_eq!(report.over_whole_run().verdict.status, Status::Ok);
}

#[test]
fn a_job_that_ended_before_its_host_was_back_is_not_blamed_on_the_fabric() {
    let mut rig = watched(tree());
    rig.stop();
    let directory = rig.dir.path().to_owned();
    rig.jobs = Arc::new(Jobs::new(Some(directory)));
    rig.run_jobs(&[job("7", "node6")]);
    sweeps(&mut rig, 2);
    restart_node6(&mut rig);
    rig.run_jobs(&[]);
    let book = rig.jobs.book().clone();
    book.save(Duration::MAX, Timestamp::now()).unwrap();
    let verdict = || book.report("7", None).unwrap().unwrap().verdict;
    only_alarm(&verdict(), CheckKind::LinkLost);
    sweeps(&mut rig, 3);
    assert_eq!(verdict().status, Status::Ok, "{:?}", verdict());
}

#[test]
fn a_later_restart_does_not_excuse_the_fall_that_ended_a_job() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    for host in ["node5", "node6"] {
        rig.count(host, 1, Counter::RcvPkts, 1_000_000);
    }
    sweeps(&mut rig, 2);
    rig.lab.world().unplug("leaf2", 1);
    sweeps(&mut rig, 2);
    rig.lab.world().unplug("leaf2", 2);
    sweeps(&mut rig, 2);
    rig.run_jobs(&[]);
    rig.lab.world().plug(("leaf2", 2), ("node6", 1));
    sweeps(&mut rig, 3);
    rig.lab.world().unplug("leaf2", 2);
    sweeps(&mut rig, 2);
    for (port, host) in [(1, "node5"), (2, "node6")] {
        rig.lab.world().port(host, 1).reboot();
        rig.lab.world().plug(("leaf2", port), (host, 1));
    }
    sweeps(&mut rig, 3);
    let report = rig.jobs.book().report("7", None).unwrap().unwrap();
    only_alarm(&report.verdict, CheckKind::LinkLost);
}

#[test]
fn a_switchs_restart_between_two_sweeps_counts_against_the_fabric() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    rig.count("leaf2", 2, Counter::RcvPkts, 1_000_000);
    let start = sweeps(&mut rig, 2);
    rig.lab.world().port("leaf2", 2).reboot();
    rig.count("node6", 1, Counter::LinkDowned, 1);
    let end = sweeps(&mut rig, 3);
    only_alarm(&between(&rig, "node6", start, end), CheckKind::LinkBounced);
    let report = rig.jobs.book().report("7", None).unwrap().unwrap();
    only_alarm(&report.verdict, CheckKind::LinkBounced);
}

#[test]
fn a_fault_that_is_over_has_its_times_and_an_outage_of_the_daemon_is_named() {
    let mut rig = watched(tree());
    let start = sweeps(&mut rig, 1);
    rig.lab.world().unplug("leaf2", 5);
    let during = sweeps(&mut rig, 3);
    rig.stop();
    sweeps(&mut rig, 2);
    rig.lab.world().plug(("leaf2", 5), ("spine1", 2));
    let stopped = sweeps(&mut rig, 3);
    rig.stop();
    rig.lab.pass(HOUR);
    let started = sweeps(&mut rig, 1);
    let end = sweeps(&mut rig, 2);

    let verdict = between(&rig, "node[5,9]", during, during);
    let lost = only_alarm(&verdict, CheckKind::LinkLost);
    assert!(lost.since < Some(during) && Some(during) < lost.until && lost.until < Some(stopped));
    assert_eq!(
        between(&rig, "node[9,13]", start, stopped).status,
        Status::Ok
    );
    assert_eq!(between(&rig, "", start, stopped).status, Status::Warning);

    let night = between(&rig, "", start, end);
    assert_eq!((night.status, alarms(&night).len()), (Status::Unknown, 1));
    let [unwatched] = night.period.unwrap().unwatched[..] else {
        panic!("not one break");
    };
    assert_eq!([unwatched.since, unwatched.until], [stopped, started]);
}

#[test]
fn a_time_whose_findings_are_erased_is_not_cleared() {
    let mut rig = Rig::new(tree());
    rig.config.check.sm_stalled_after = Retention(Duration::MAX);
    rig.config.state.keep_events = Retention(Duration::from_mins(10));
    let start = sweeps(&mut rig, 2);
    bounce(&rig, "node6");
    let end = sweeps(&mut rig, 3);
    sweeps(&mut rig, 370);
    let verdict = between(&rig, "node6", start, end);
    assert!(
        verdict
            .error
            .unwrap()
            .contains("nothing is kept from before")
    );
}

#[test]
fn a_lid_means_the_adapter_that_had_it_then_even_if_that_is_gone() {
    let mut rig = watched(tree());
    let start = sweeps(&mut rig, 1);
    bounce(&rig, "node6");
    let end = sweeps(&mut rig, 2);
    let old = std::mem::replace(&mut rig.lab.world().port("node6", 1).lid, 900);
    rig.lab.world().port("node9", 1).lid = old;
    rig.rediscover();
    sweep(&mut rig);
    rig.lab.world().unplug("node6", 1);
    let later = sweeps(&mut rig, 2);

    assert_eq!(
        between(&rig, &format!("{old:#x}"), start, end).status,
        Status::Warning
    );
    assert_eq!(
        between(&rig, &old.to_string(), later, later).status,
        Status::Ok
    );
    assert_eq!(between(&rig, "900", later, later).status, Status::Warning);
}

#[test]
fn a_fall_that_only_the_switch_has_counted_is_held_against_the_job_at_once() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    sweeps(&mut rig, 3);
    rig.count("leaf2", 2, Counter::LinkDowned, 1);
    assert_eq!(sweep(&mut rig).status, Status::Ok);
    let report = rig.jobs.book().report("7", None).unwrap().unwrap();
    only_alarm(&report.verdict, CheckKind::LinkBounced);
    only_alarm(&sweep(&mut rig), CheckKind::LinkBounced);
}

#[test]
fn a_fall_in_doubt_is_taken_back_when_the_host_turns_out_to_have_restarted() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    rig.count("node6", 1, Counter::RcvPkts, 1_000_000);
    let start = sweeps(&mut rig, 3);
    rig.count("leaf2", 2, Counter::LinkDowned, 1);
    sweep(&mut rig);
    rig.lab.world().port("node6", 1).reboot();
    let end = sweeps(&mut rig, 3);
    assert!(logged(&rig, EventKind::FindingOpened).is_empty());
    assert_eq!(between(&rig, "node6", start, end).status, Status::Ok);
    let report = rig.jobs.book().report("7", None).unwrap().unwrap();
    assert_eq!(report.over_whole_run().verdict.status, Status::Ok);
}

#[test]
fn the_stored_cabling_is_read_again_when_it_changes_and_not_when_a_link_falls() {
    let mut rig = watched(tree());
    let cache = CablingCache::default();
    let since = sweeps(&mut rig, 1);
    let cabling = |rig: &mut Rig| {
        rig.rediscover();
        let until = sweeps(rig, 2);
        let directory = rig.dir.path().join("state");
        cache.during(&directory, Period { since, until }).unwrap()
    };
    let first = cabling(&mut rig);
    rig.lab.world().unplug("node6", 1);
    assert!(Arc::ptr_eq(&first, &cabling(&mut rig)));

    rig.lab.world().device("node7").description = "gpu7 mlx5_0".into();
    assert!(
        cabling(&mut rig).plants[0]
            .plant
            .host_named("gpu7")
            .is_some()
    );

    rig.lab.world().unplug("node5", 1);
    rig.lab.world().plug(("leaf2", 2), ("node5", 1));
    let [adapter, switch] = [("node5", 1), ("leaf2", 2)].map(|it| rig.lab.world().id(it.0, it.1));
    let plant = &cabling(&mut rig).plants[0].plant;
    assert_eq!(plant.peer_of(adapter), Some(switch));
    // Its port has been taken, but its link fell in the period.
    assert!(plant.host_named("node6").is_some());
}

/// leaf2, with node5 to node8, is dead for a while.
fn night_of_a_dead_leaf() -> (Rig, Period) {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    let since = sweeps(&mut rig, 3);
    let uplinks = [5, 6].map(|port| (port, rig.lab.world().port("leaf2", port).peer.unwrap()));
    for (port, _) in uplinks {
        rig.lab.world().unplug("leaf2", port);
    }
    let until = sweeps(&mut rig, 3);
    for (port, far) in uplinks {
        let mut world = rig.lab.world();
        let leaf = world.index("leaf2");
        world.cable((leaf, port), (far.device, far.port));
    }
    rig.rediscover();
    sweeps(&mut rig, 3);
    (rig, Period { since, until })
}

fn events_of(rig: &Rig, what: &str, Period { since, until }: Period) -> Vec<LoggedEvent> {
    let query = LogQuery {
        period: AskedPeriod {
            since,
            until: Some(until),
        },
        what: vec![what.to_owned()],
        kinds: Vec::new(),
        job: None,
        fabric: None,
        limit: None,
    };
    let events = query.events(&rig.dir.path().join("state")).unwrap();
    events.map(Result::unwrap).collect()
}

#[test]
fn a_renamed_host_keeps_its_past_even_if_another_takes_its_name() {
    let (mut rig, night) = night_of_a_dead_leaf();
    let rename = |rig: &mut Rig, old: &str, new: &str| {
        rig.lab.world().device(old).description = format!("{new} mlx5_0").into();
        rig.rediscover();
        sweeps(rig, 2);
    };
    let status_of = |rig: &Rig, what| between(rig, what, night.since, night.until).status;
    rename(&mut rig, "node6", "gpu6");
    assert_eq!(status_of(&rig, "gpu6"), Status::Critical);
    assert_eq!(status_of(&rig, "node6"), Status::Critical);
    assert_eq!(status_of(&rig, "node[6,9]"), Status::Critical);
    assert_eq!(status_of(&rig, "node9.example.org,gpu6"), Status::Critical);
    assert!(!events_of(&rig, "node6", night).is_empty());

    rename(&mut rig, "node9", "node6");
    assert_eq!(status_of(&rig, "gpu6"), Status::Critical);
    assert_eq!(status_of(&rig, "node6"), Status::Ok);
    let hosts = &between(&rig, "", night.since, night.until).findings[0].hosts;
    assert_eq!(**hosts, ["gpu6", "node5", "node7", "node8"]);
    assert!(!events_of(&rig, "gpu6", night).is_empty());
    assert!(events_of(&rig, "node6", night).is_empty());

    let archive = Archive {
        directory: &rig.dir.path().join("state"),
        fabric: None,
        now: night.until,
        cabling: &CABLING,
    };
    let asked = AskedPeriod {
        since: night.since,
        until: Some(night.until),
    };
    let report = archive.job(rig.jobs.book(), "7", asked).unwrap();
    assert_eq!(report.verdict.status, Status::Critical);
}

#[test]
fn a_moved_host_takes_its_past_along_and_the_ports_keep_theirs() {
    let (mut rig, mut night) = night_of_a_dead_leaf();
    let mut world = rig.lab.world();
    world.unplug("node6", 1);
    world.unplug("node9", 1);
    drop(world);
    sweeps(&mut rig, 2);
    let mut world = rig.lab.world();
    world.plug(("leaf3", 1), ("node6", 1));
    world.plug(("leaf2", 2), ("node9", 1));
    drop(world);
    rig.rediscover();
    let later = sweeps(&mut rig, 3);

    for (what, status) in [
        ("node6", Status::Critical),
        ("leaf2:2", Status::Critical),
        ("node9", Status::Ok),
        ("leaf3:1", Status::Ok),
    ] {
        let verdict = between(&rig, what, night.since, night.until);
        assert_eq!(verdict.status, status, "{what}");
        let has_events = !events_of(&rig, what, night).is_empty();
        assert_eq!(has_events, status == Status::Critical, "{what}");
    }
    night.until = later;
    let events = events_of(&rig, "node9", night);
    let mut departures = events.iter().filter(|it| it.kind == EventKind::NodeLost);
    assert!(
        departures.all(|it| !it.summary.contains("node6")),
        "{events:#?}"
    );
}

#[test]
fn errors_that_go_on_within_a_wider_finding_are_not_over_for_a_job() {
    let mut rig = watched(tree());
    rig.run_jobs(&[job("7", "node6")]);
    sweeps(&mut rig, 2);
    rig.count("leaf2", 2, Counter::SymbolErrors, 30_000);
    only_alarm(&sweep(&mut rig), CheckKind::LinkErrors);
    for _ in 0..5 {
        sweep(&mut rig);
        bounce(&rig, "node6");
    }
    only_alarm(&sweep(&mut rig), CheckKind::LinkFlapping);
    let report = rig.jobs.book().report("7", None).unwrap().unwrap();
    let mut over = report.earlier.iter();
    assert!(over.all(|it| it.check != CheckKind::LinkErrors));
}

#[test]
fn an_adapter_that_goes_to_another_host_takes_only_its_own_faults_along() {
    let mut world = tree();
    world.device("node9").description = "node6 mlx5_1".into();
    let mut rig = Rig::new(world);
    let since = sweeps(&mut rig, 2);
    rig.count("leaf2", 2, Counter::SymbolErrors, 30_000);
    let until = sweeps(&mut rig, 40);
    rig.lab.world().device("node6 mlx5_1").description = "gpu1 mlx5_0".into();
    rig.rediscover();
    sweeps(&mut rig, 2);
    let has_errors = |what| {
        let findings = between(&rig, what, since, until).findings;
        findings.iter().any(|it| it.check == CheckKind::LinkErrors)
    };
    assert!(has_errors("node6"));
    assert!(!has_errors("gpu1"));
}
