//! Resetting counters: only the full ones, only once, and only on the right device.

use crate::{
    app::{
        pipeline::EVERY_PORT,
        testing::{Fate, Pma, Rig, World},
    },
    model::Counter::{self, *},
};

fn rig() -> Rig {
    let rig = Rig::new(World::tree(1, 3, 0)).resetting_at(80);
    rig.lab.take_seen();
    rig
}

fn on_device(rig: &Rig, name: &str, port: u8, counter: Counter) -> u64 {
    rig.lab.world().port(name, port).narrow[counter as usize]
}

/// How many Sets were sent since the last call.
fn sets(rig: &Rig) -> usize {
    rig.lab.take_seen().iter().filter(|mad| mad.is_set).count()
}

#[test]
fn resets_only_the_full_counter_and_only_after_reporting_it() {
    let mut rig = rig();
    rig.count("leaf1", 2, SymbolErrors, 7);
    rig.count("leaf1", 2, LinkDowned, 250);
    rig.count("leaf1", 3, LinkDowned, 203);
    let first = rig.sweep();
    let reading = rig.reading(&first, "leaf1", 2).unwrap();
    assert_eq!(reading.counters.get(LinkDowned), Some(250));
    assert_eq!(on_device(&rig, "leaf1", 2, SymbolErrors), 7);
    assert_eq!(on_device(&rig, "leaf1", 2, LinkDowned), 0);
    assert_eq!(on_device(&rig, "leaf1", 3, LinkDowned), 203);
    assert_eq!(sets(&rig), 1);

    // It overtakes its old value before the next look.
    rig.count("leaf1", 2, LinkDowned, 251);
    let second = rig.sweep();
    assert_eq!(rig.total(&second, "leaf1", 2, LinkDowned), Some(501));
}

#[test]
fn every_narrow_counter_has_its_own_reset_bit() {
    let mut rig = rig().resetting_at(100);
    // It has XmitWait and QP1Dropped, and no 64-bit counters.
    rig.lab.world().device("node2").pma = Pma {
        mask: 0x9000,
        ..Pma::USUAL
    };
    let mut narrow = Counter::ALL.to_vec();
    narrow.retain(|counter| counter.spec().narrow.is_some());
    for &full in &narrow {
        for &counter in &narrow {
            rig.lab.world().port("node2", 1).narrow[counter as usize] = 1;
        }
        rig.count("node2", 1, full, u64::MAX);
        rig.sweep();
        let mut cleared = narrow.clone();
        cleared.retain(|&counter| on_device(&rig, "node2", 1, counter) == 0);
        assert_eq!(cleared, [full]);
    }
}

#[test]
fn counters_that_have_a_wide_form_are_left_alone() {
    let mut rig = rig();
    rig.lab.world().device("node2").shares_counters = true;
    rig.lab.world().device("node3").pma = Pma::MODERN;
    rig.count("node2", 1, XmitData, 1 << 40);
    rig.count("node3", 1, SymbolErrors, 70_000);
    let fabric = rig.sweep();
    assert_eq!(sets(&rig), 0);
    assert_eq!(rig.total(&fabric, "node3", 1, SymbolErrors), Some(70_000));
}

#[test]
fn a_counter_whose_wide_form_is_dead_is_reset_and_goes_on_counting() {
    let mut rig = rig();
    rig.lab.world().device("node2").pma = Pma::CONNECTX_7;
    let mut total = None;
    for _ in 0..3 {
        rig.count("node2", 1, SymbolErrors, 60_000);
        let fabric = rig.sweep();
        total = rig.total(&fabric, "node2", 1, SymbolErrors);
    }
    assert_eq!(sets(&rig), 3);
    assert_eq!(total, Some(180_000));
}

#[test]
fn a_reset_whose_reply_is_lost_is_not_sent_again() {
    let mut rig = rig();
    rig.lab.tamper(|seen, _| {
        if seen.is_set {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });
    rig.count("node2", 1, SymbolErrors, 60_000);
    rig.sweep();
    rig.count("node2", 1, SymbolErrors, 3);
    let fabric = rig.sweep();
    assert_eq!(sets(&rig), 1);
    assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), Some(60_003));
}

#[test]
fn no_reset_goes_to_a_lid_that_has_moved_since_the_reading() {
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    let permit = rig.record().permit;
    let lid = std::mem::replace(&mut rig.lab.world().port("node2", 1).lid, 99);
    rig.lab.world().port("node3", 1).lid = lid;
    let failures = rig.pipeline().reset(permit).unwrap();
    assert_eq!(sets(&rig), 0);
    assert_eq!(failures.len(), 1);
}

#[test]
fn a_permit_that_has_waited_too_long_resets_nothing() {
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    let permit = rig.record().permit;
    assert!(permit.is_some());
    rig.lab.pass(4);
    rig.pipeline().reset(permit).unwrap();
    assert_eq!(sets(&rig), 0);
}

#[test]
fn a_second_run_with_other_state_does_not_reset_and_says_who_does() {
    let mut rig = rig();
    rig.sweep();
    rig.count("node2", 1, SymbolErrors, 60_000);
    let mut second = Rig::start(&rig.context("other"));
    let recorded = second.sweep(EVERY_PORT).unwrap();
    assert!(recorded.permit.is_none());
    second.reset(recorded.permit).unwrap();
    assert_eq!(sets(&rig), 0);
    let faults = recorded.fabric.faults;
    assert!(
        faults[0].contains("held by ibmon daemon (pid"),
        "{faults:?}"
    );
}

#[test]
fn what_is_counted_during_a_slow_sweep_is_not_lost_to_its_reset() {
    let mut rig = rig();
    rig.sweep();
    let slow = rig.lab.world().index("leaf1");
    rig.lab
        .tamper(move |seen, _| match seen.device == slow && !seen.is_smp {
            true => Fate::Late(std::time::Duration::from_millis(900)),
            false => Fate::Arrives,
        });
    rig.count("node2", 1, SymbolErrors, 60_000);
    // By then node2 has been read, and the switch has yet to answer for most of its ports.
    rig.lab
        .after_requests(11, |world| world.port("node2", 1).count(SymbolErrors, 500));
    rig.sweep();
    assert_eq!(on_device(&rig, "node2", 1, SymbolErrors), 0);
    let fabric = rig.sweep();
    assert_eq!(rig.total(&fabric, "node2", 1, SymbolErrors), Some(60_500));
}
