//! A silence covers what it names, for as long as that lasts, and nothing else.

use jiff::Timestamp;

use super::watching::{HOUR, logged, only_alarm, sweep, tree, watched};
use crate::{
    app::testing::{Rig, World},
    model::{CheckKind, Counter, EventKind, PlannedWork, Status, Verdict},
    state::silences,
};

const WIDTH_1X: u8 = 1;
const FAR_OFF: &str = "9000-01-01T00:00:00Z";

/// As `ibmon silence add` does.
fn silence(rig: &Rig, what: &str, check: Option<CheckKind>) {
    let work = PlannedWork {
        by: None,
        fabric: None,
        id: 1,
        what: vec![what.to_owned()],
        check,
        reason: "work".to_owned(),
        until: FAR_OFF.parse::<Timestamp>().unwrap(),
    };
    let directory = rig.dir.path().join("state");
    silences::edit(&directory, |file| file.silences.push(work)).unwrap();
}

/// As a `[[check.silence]]` does, from the next start.
fn silence_by_id(rig: &mut Rig, id: &str) {
    let table = format!("id = '{id}'\nreason = 'work'\nuntil = {FAR_OFF}");
    rig.config
        .check
        .silence
        .push(toml::from_str(&table).unwrap());
    rig.stop();
}

/// What may be noise shows in the second sweep.
fn settled(rig: &mut Rig) -> Verdict {
    sweep(rig);
    sweep(rig)
}

fn silenced_checks(verdict: &Verdict) -> Vec<&str> {
    let findings = verdict.silenced.iter();
    findings.map(|finding| finding.check.as_ref()).collect()
}

#[test]
fn one_for_a_slow_link_does_not_hide_its_discards() {
    let mut rig = watched(tree());
    silence(&rig, "leaf2:5", Some(CheckKind::LinkDegraded));
    rig.lab
        .world()
        .on_link("leaf2", 5, |port| port.width_code = WIDTH_1X);
    rig.rediscover();
    assert_eq!(settled(&mut rig).status, Status::Ok);

    rig.count("leaf2", 5, Counter::XmitDiscards, 5000);
    let verdict = settled(&mut rig);
    only_alarm(&verdict, CheckKind::Congestion);
    assert_eq!(silenced_checks(&verdict), ["link_degraded"]);
}

#[test]
fn one_for_errors_does_not_hide_the_counter_that_they_filled() {
    let mut rig = watched(tree());
    silence(&rig, "leaf2:5", Some(CheckKind::LinkErrors));
    rig.count("leaf2", 5, Counter::SymbolErrors, 100_000);
    let verdict = settled(&mut rig);
    only_alarm(&verdict, CheckKind::CounterSaturated);
    assert_eq!(silenced_checks(&verdict), ["link_errors"]);
}

#[test]
fn one_holds_through_an_outage_elsewhere() {
    let mut rig = watched(tree());
    silence(&rig, "node7", None);
    rig.lab.world().device("node7").is_pma_silent = true;
    assert_eq!(settled(&mut rig).status, Status::Ok);

    for port in 1..=4 {
        rig.lab.world().unplug("spine2", port);
    }
    for _ in 0..5 {
        let verdict = sweep(&mut rig);
        only_alarm(&verdict, CheckKind::LinkLost);
        assert_eq!(silenced_checks(&verdict), ["node_silent"]);
    }
}

#[test]
fn however_many_silent_adapters_are_silenced_the_next_is_reported() {
    let mut rig = watched(World::tree(8, 16, 2));
    silence(&rig, "node[2-105]", None);
    for number in 2..=105 {
        let name = format!("node{number}");
        rig.lab.world().device(&name).is_pma_silent = true;
    }
    assert_eq!(settled(&mut rig).status, Status::Ok);

    rig.lab.world().device("node120").is_pma_silent = true;
    let verdict = settled(&mut rig);
    let finding = only_alarm(&verdict, CheckKind::NodeSilent);
    assert_eq!(*finding.hosts, ["node120"]);
}

#[test]
fn a_grouped_finding_stays_one_when_it_is_silenced_by_its_id() {
    let mut rig = watched(World::tree(4, 16, 2));
    for number in 17..=48 {
        let name = format!("node{number}");
        rig.lab.world().device(&name).is_pma_silent = true;
    }
    let id = only_alarm(&settled(&mut rig), CheckKind::NodeSilent)
        .id
        .clone();
    silence_by_id(&mut rig, &id);
    let verdict = settled(&mut rig);
    // Such a silence covers no gap.
    let unread = only_alarm(&verdict, CheckKind::NodeSilent);
    assert!(unread.id.ends_with("/unread"), "{}", unread.id);
    assert_eq!(verdict.silenced.len(), 1);
    assert_eq!(verdict.silenced[0].id, id);
}

#[test]
fn a_fault_that_is_repaired_under_one_closes_in_the_log() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("leaf2", 5);
    let id = only_alarm(&sweep(&mut rig), CheckKind::LinkLost).id.clone();
    silence(&rig, "leaf2:5", None);
    assert_eq!(settled(&mut rig).status, Status::Ok);
    assert_eq!(logged(&rig, EventKind::FindingClosed), [""; 0]);

    rig.lab.pass(HOUR);
    rig.lab.world().plug(("leaf2", 5), ("spine1", 2));
    settled(&mut rig);
    assert_eq!(logged(&rig, EventKind::FindingClosed), [id]);
}
