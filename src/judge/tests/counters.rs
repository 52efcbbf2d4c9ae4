//! Verdicts on counters that are dead, full or older than ibmon's first look.

use crate::{
    app::testing::{Pma, Rig, World},
    model::{CheckKind, Counter::*, Finding, Severity, Speed, Verdict},
};

/// At 10 s each, more than the error window, and than the hour for which falls count.
const SWEEPS_TO_FORGET: usize = 400;

fn rig_with(pma: Pma) -> Rig {
    let mut world = World::tree(2, 3, 1);
    for device in &mut world.devices {
        device.pma = pma;
    }
    let mut rig = Rig::new(world);
    next_verdict(&mut rig);
    rig
}

fn next_verdict(rig: &mut Rig) -> Verdict {
    if let Some(manager) = &mut rig.lab.world().device("node1").sm {
        manager.activity += 1;
    }
    let fabric = rig.sweep();
    Verdict::clone(&rig.judge(fabric).verdict)
}

fn verdict_after(rig: &mut Rig, sweeps: usize) -> Verdict {
    let verdicts = (0..sweeps).map(|_| next_verdict(rig));
    verdicts.reduce(|_, later| later).unwrap()
}

fn alarm(verdict: &Verdict, check: CheckKind) -> Option<&Finding> {
    let mut findings = verdict.findings.iter();
    findings.find(|finding| finding.check == check && finding.is_alarm())
}

/// The finding must stay open, across a restart too, until the counters are cleared.
#[track_caller]
fn assert_open_until_cleared(rig: &mut Rig, check: CheckKind, mask: &str) {
    let before = verdict_after(rig, SWEEPS_TO_FORGET);
    let finding = alarm(&before, check.clone()).unwrap();
    assert!(finding.summary().contains("whether it goes on is unknown"));
    assert!(
        finding.advice().contains(&format!(" {mask}`")),
        "{}",
        finding.advice()
    );

    rig.stop();
    let after = verdict_after(rig, 3);
    let same = alarm(&after, check.clone()).unwrap();
    assert_eq!(same.summary(), finding.summary());

    for device in &mut rig.lab.world().devices {
        device.ports.iter_mut().for_each(|port| port.reboot());
    }
    assert_eq!(alarm(&verdict_after(rig, 3), check), None);
}

#[test]
fn symbol_errors_that_only_the_narrow_counter_shows_are_critical() {
    let mut rig = rig_with(Pma::CONNECTX_7);
    rig.count("node2", 1, SymbolErrors, 40_000);
    let verdict = next_verdict(&mut rig);
    let finding = alarm(&verdict, CheckKind::LinkErrors).unwrap();
    assert_eq!(finding.severity, Severity::Critical);
    assert!(finding.summary().contains("SymbolErrorCounter 40000"));
}

#[test]
fn congestion_does_not_end_when_the_wait_counter_fills_up() {
    /// Half of 10 s, in ticks of 8 bytes at 4X SDR.
    const HALF_OF_A_SWEEP: u64 = 625_000_000;
    let mut world = World::tree(2, 3, 1);
    for device in &mut world.devices {
        for port in &mut device.ports {
            port.speed = Speed::Sdr;
        }
    }
    let mut rig = Rig::new(world);
    next_verdict(&mut rig);
    for sweep in 0..10 {
        rig.count("leaf1", 2, XmitWait, HALF_OF_A_SWEEP);
        let verdict = next_verdict(&mut rig);
        let is_open = alarm(&verdict, CheckKind::Congestion).is_some();
        assert_eq!(is_open, sweep > 0, "in sweep {sweep}");
    }
    assert_open_until_cleared(&mut rig, CheckKind::Congestion, "0x10000");
}

#[test]
fn drops_do_not_end_when_their_counter_fills_up() {
    let mut rig = rig_with(Pma::USUAL);
    rig.count("leaf1", 2, XmitDiscards, 70_000);
    assert_open_until_cleared(&mut rig, CheckKind::Congestion, "0x40");
}

#[test]
fn errors_do_not_end_when_their_counter_fills_up() {
    let mut rig = rig_with(Pma::CONNECTX_7);
    rig.count("node2", 1, SymbolErrors, 70_000);
    assert_open_until_cleared(&mut rig, CheckKind::LinkErrors, "0x1");
}

#[test]
fn nor_do_they_end_because_a_lesser_counter_stands_still() {
    let mut rig = rig_with(Pma::CONNECTX_7);
    rig.count("node2", 1, SymbolErrors, 70_000);
    rig.count("node2", 1, RcvErrors, 311);
    assert_open_until_cleared(&mut rig, CheckKind::LinkErrors, "0x1");
}

#[test]
fn flapping_does_not_end_when_both_ends_have_counted_all_the_falls_that_they_can() {
    let mut rig = rig_with(Pma::USUAL);
    rig.lab
        .world()
        .on_link("leaf1", 2, |port| port.count(LinkDowned, 300));
    assert_open_until_cleared(&mut rig, CheckKind::LinkFlapping, "0x4");
}
