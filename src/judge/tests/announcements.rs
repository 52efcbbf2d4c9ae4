//! Each fault is told once when it begins and once when it ends, whatever the clock does.

use super::watching::{HOUR, events, judged, logged, only_alarm, sweep, tree, watched};
use crate::{
    app::testing::{Rig, World},
    model::{CheckKind, EventKind, Severity, Status},
    state::outbox::{Message, Outbox},
};

/// Waits out every grace, and returns what a notification target is then sent.
fn next_message(rig: &mut Rig, outbox: &mut Outbox) -> Message {
    for _ in 0..2 {
        let judged = judged(rig);
        outbox.follow(&judged.fabric.name, &judged.verdict, Severity::Warning);
        rig.lab.pass(HOUR);
    }
    let message = outbox.next_message().clone();
    outbox.delivered();
    message
}

#[test]
fn a_hosts_second_lost_link_is_sent() {
    let mut rig = watched(World::rails(2, 4, 4, 2));
    let mut outbox = Outbox::default();
    for (leaf, links) in [("leaf-u2-r1", 1), ("leaf-u2-r2", 2)] {
        rig.lab.world().unplug(leaf, 3);
        let message = next_message(&mut rig, &mut outbox);
        assert_eq!(message.opened.len(), 1);
        assert_eq!(message.opened[0].members.len(), links);
        assert_eq!(message.closed, []);
    }
}

#[test]
fn hosts_that_stay_away_are_not_sent_again_when_others_return() {
    let mut rig = watched(World::tree(4, 8, 2));
    let mut outbox = Outbox::default();
    for port in 1..=6 {
        rig.lab.world().unplug("leaf2", port);
    }
    let lost = next_message(&mut rig, &mut outbox).opened;
    assert_eq!(lost.len(), 1);

    let bring_back = |rig: &Rig, port: u8| {
        let host = format!("node{}", 8 + port);
        rig.lab.world().plug(("leaf2", port), (&host, 1));
    };
    (1..=4).for_each(|port| bring_back(&rig, port));
    let message = next_message(&mut rig, &mut outbox);
    assert_eq!(message.opened, []);
    assert_eq!(message.closed, []);

    (5..=6).for_each(|port| bring_back(&rig, port));
    let closed = next_message(&mut rig, &mut outbox).closed;
    assert_eq!(closed.len(), 1);
    assert_eq!(closed[0].id, lost[0].id);
}

#[test]
fn a_step_back_of_the_clock_closes_nothing() {
    let mut rig = watched(tree());
    rig.lab.world().unplug("leaf3", 1);
    sweep(&mut rig);
    rig.lab.pass(HOUR / 2);
    only_alarm(&sweep(&mut rig), CheckKind::LinkLost);

    rig.lab.step_clock(-(HOUR as i64));
    for _ in 0..3 {
        only_alarm(&sweep(&mut rig), CheckKind::LinkLost);
        rig.stop();
    }
    assert_eq!(logged(&rig, EventKind::FindingClosed), [""; 0]);
}

#[test]
fn a_clock_that_is_a_year_ahead_for_a_while_erases_nothing() {
    const YEAR: i64 = 365 * 24 * HOUR as i64;

    let mut rig = watched(tree());
    for port in 1..=4 {
        rig.lab.world().unplug("spine2", port);
    }
    let id = only_alarm(&sweep(&mut rig), CheckKind::LinkLost).id.clone();
    let before = events(&rig);
    for step in [YEAR, -YEAR] {
        rig.lab.step_clock(step);
        for _ in 0..3 {
            let verdict = sweep(&mut rig);
            assert_eq!(verdict.status, Status::Critical);
            assert_eq!(only_alarm(&verdict, CheckKind::LinkLost).id, id);
        }
        rig.stop();
    }
    assert_eq!(events(&rig), before);
}
