use crate::{
    app::testing::{Fate, Pma, Rig, World},
    model::Counter::{self, *},
};

fn rig() -> Rig {
    let rig = Rig::new(World::tree(1, 3, 0)).resetting_at(80);
    rig.lab.take_seen();
    rig
}

fn on_device(rig: &Rig, name: &str, port: u8, counter: Counter) -> u64 {
    rig.lab.world().jack(name, port).narrow[counter as usize]
}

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
    assert_eq!(
        rig.reading(&first, "leaf1", 2)
            .unwrap()
            .counters
            .get(LinkDowned),
        Some(250)
    );
    assert_eq!(
        [SymbolErrors, LinkDowned].map(|counter| on_device(&rig, "leaf1", 2, counter)),
        [7, 0]
    );
    assert_eq!(
        (on_device(&rig, "leaf1", 3, LinkDowned), sets(&rig)),
        (203, 1)
    );
    // It overtakes its old value before the next look.
    rig.count("leaf1", 2, LinkDowned, 251);
    let second = rig.sweep();
    assert_eq!(rig.total(&second, "leaf1", 2, LinkDowned), Some(501));
}

#[test]
fn every_narrow_counter_has_its_own_reset_bit() {
    let mut rig = rig().resetting_at(100);
    rig.lab.world().device("node2").pma = Pma(0x9000, 0);
    let narrow = || {
        Counter::ALL
            .iter()
            .copied()
            .filter(|counter| counter.spec().narrow.is_some())
    };
    for full in narrow() {
        narrow().for_each(|counter| rig.lab.world().jack("node2", 1).narrow[counter as usize] = 1);
        rig.count("node2", 1, full, u64::MAX);
        rig.sweep();
        let cleared: Vec<_> = narrow()
            .filter(|&counter| on_device(&rig, "node2", 1, counter) == 0)
            .collect();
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
    assert_eq!(
        (sets(&rig), rig.total(&fabric, "node3", 1, SymbolErrors)),
        (0, Some(70_000))
    );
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
    assert_eq!(
        (sets(&rig), rig.total(&fabric, "node2", 1, SymbolErrors)),
        (1, Some(60_003))
    );
}

#[test]
fn no_reset_goes_to_a_lid_that_has_moved_since_the_reading() {
    let mut rig = rig();
    rig.count("node2", 1, SymbolErrors, 60_000);
    let fabric = rig.read();
    let lid = std::mem::replace(&mut rig.lab.world().jack("node2", 1).lid, 99);
    rig.lab.world().jack("node3", 1).lid = lid;
    let failures = rig.monitor().reset(&fabric).unwrap();
    assert_eq!((sets(&rig), failures.len()), (0, 1));
}

#[test]
fn a_second_run_with_other_state_does_not_reset_and_says_who_does() {
    let mut rig = rig();
    rig.sweep();
    rig.count("node2", 1, SymbolErrors, 60_000);
    let (mut second, _context) = rig.start("other");
    let fabric = second.sweep(&|_, _| true).unwrap();
    second.reset(&fabric).unwrap();
    assert_eq!(sets(&rig), 0);
    assert!(
        fabric.faults[0].contains("held by ibmon daemon (pid"),
        "{:?}",
        fabric.faults
    );
}
