//! Helpers for the tests that watch an in-memory fabric through many sweeps.

use std::{slice, time::Duration};

use crate::{
    app::testing::{Rig, World},
    input::values::Retention,
    model::{
        CheckKind, Counter, EventKind, Finding, Judged, LoggedEvent, Severity, Status, Verdict,
        plant::Directory,
    },
    query::verdict_about,
    state::read_events,
};

pub(super) const HOUR: u64 = 3600;

/// A sound fabric, which ibmon has read twice.
pub(super) fn watched(world: World) -> Rig {
    let mut rig = Rig::new(world);
    // Nothing here raises the master's activity count.
    rig.config.check.sm_stalled_after = Retention(Duration::MAX);
    sweep(&mut rig);
    let verdict = sweep(&mut rig);
    let summaries = alarms(&verdict)
        .into_iter()
        .map(|it| (it.place(), it.summary()));
    assert_eq!(
        verdict.status,
        Status::Ok,
        "{:?}",
        Vec::from_iter(summaries)
    );
    rig
}

/// Four leaves of four hosts under two spines.
pub(super) fn tree() -> World {
    World::tree(4, 4, 2)
}

pub(super) fn judged(rig: &mut Rig) -> Judged {
    let fabric = rig.sweep();
    rig.judge(fabric)
}

pub(super) fn sweep(rig: &mut Rig) -> Verdict {
    Verdict::clone(&judged(rig).verdict)
}

pub(super) fn alarms(verdict: &Verdict) -> Vec<&Finding> {
    verdict
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Info)
        .collect()
}

#[track_caller]
pub(super) fn only_alarm(verdict: &Verdict, check: CheckKind) -> &Finding {
    let [finding] = alarms(verdict)[..] else {
        panic!("not one alarm: {:#?}", alarms(verdict));
    };
    assert_eq!(finding.check, check);
    finding
}

/// What `ibmon check HOSTS` says.
pub(super) fn about(judged: &Judged, hosts: &str) -> Verdict {
    let words = [hosts.to_owned()];
    let judged = slice::from_ref(judged);
    let selection = Directory::of_judged(judged).select(&words).unwrap();
    verdict_about(judged, &selection, &words)
}

pub(super) fn events(rig: &Rig) -> Vec<LoggedEvent> {
    read_events(&rig.dir.path().join("state"), Duration::MAX, 10_000).unwrap()
}

/// The ids of the findings in the logged events of that kind.
pub(super) fn logged(rig: &Rig, kind: EventKind) -> Vec<String> {
    let of_kind = events(rig).into_iter().filter(|event| event.kind == kind);
    of_kind.filter_map(|event| event.finding).collect()
}

/// The adapter's link goes down and returns between two sweeps.
pub(super) fn bounce(rig: &Rig, adapter: &str) {
    let mut world = rig.lab.world();
    world.on_link(adapter, 1, |end| end.count(Counter::LinkDowned, 1));
}
