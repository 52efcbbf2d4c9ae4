use std::time::Duration;

use crate::{
    app::testing::{Fate, Rig, World},
    model::Counter,
};

fn rig() -> Rig {
    let rig = Rig::new(World::tree(4, 8, 2));
    rig.lab.take_seen();
    rig
}

#[test]
fn stays_within_its_windows_and_fills_them() {
    let mut rig = Rig::new(World::tree(12, 16, 4));
    rig.lab.take_seen();
    assert!(rig.sweep().is_complete());
    let seen = rig.lab.take_seen();
    let most = |is_smp| {
        seen.iter()
            .filter(|mad| mad.is_smp == is_smp)
            .map(|mad| mad.in_flight.0)
            .max()
    };
    assert_eq!((most(true), most(false)), (Some(8), Some(128)));
    // A probe's agent is unknown until it answers.
    assert!(seen.iter().all(|mad| mad.in_flight.1 <= 2 || mad.is_smp));
    assert!(seen.iter().all(|mad| !mad.is_set));
}

#[test]
fn survives_lost_vanished_late_and_repeated_replies() {
    let mut rig = rig();
    let clean = rig.sweep();
    rig.stop();
    let mut random = fastrand::Rng::with_seed(1);
    rig.lab.tamper(move |_, _| match random.u8(..40) {
        0 => Fate::Lost,
        1 => Fate::Vanishes,
        2 => Fate::Late(Duration::from_millis(450)),
        3..10 => Fate::Twice,
        _ => Fate::Late(Duration::from_micros(random.u64(..5000))),
    });
    let rough = rig.sweep();
    assert_eq!(rough.gaps, []);
    assert_eq!(rough.topology, clean.topology);
    assert_eq!(rough.read_ports().count(), 80);
    assert!(rough.effort.timeouts > 10);
}

#[test]
fn waits_out_busy_but_not_for_ever() {
    let mut rig = rig();
    let (stubborn, mut turn) = (rig.lab.world().index("node2"), 0);
    rig.lab.tamper(move |seen, reply| {
        turn += 1;
        if turn % 7 == 0 || seen.device == stubborn && !seen.is_smp {
            reply[5] = 1;
        }
        Fate::Arrives
    });
    let fabric = rig.sweep();
    assert_eq!(Rig::gaps(&fabric), ["counters node2:1"]);
    assert_eq!(fabric.gaps[0].error, "the device stayed busy");
}

#[test]
fn follows_a_redirect_but_not_a_circle_of_them() {
    let mut rig = rig();
    rig.count("node2", 1, Counter::SymbolErrors, 9);
    let [moved, circling] = ["node2", "node3"].map(|name| rig.lab.world().index(name));
    let lids = ["node2", "node3"].map(|name| rig.lab.world().jack(name, 1).lid);
    rig.lab.tamper(move |seen, reply| {
        if !seen.is_smp && (seen.device == moved && !seen.is_redirected || seen.device == circling)
        {
            reply[5] = 2;
            reply[64..].fill(0);
            reply[92..94]
                .copy_from_slice(&lids[usize::from(seen.device == circling)].to_be_bytes());
            reply[94..104].copy_from_slice(&[0xFF, 0xFF, 0, 0, 0, 7, 0x80, 1, 0, 0]);
        }
        Fate::Arrives
    });
    let fabric = rig.sweep();
    assert_eq!(
        rig.total(&fabric, "node2", 1, Counter::SymbolErrors),
        Some(9)
    );
    assert_eq!(Rig::gaps(&fabric), ["counters node3:1"]);
}

#[test]
fn a_reply_about_something_else_is_no_answer() {
    let mut rig = rig();
    let liar = rig.lab.world().index("leaf2");
    rig.lab.tamper(move |seen, reply| {
        match (seen.device == liar && !seen.is_smp, seen.port) {
            (true, 1) => reply[17] ^= 1,
            (true, 2) => reply[65] = 3,
            // The mlx5 driver does not echo PortSelect.
            (true, 3) => reply[65] = 0,
            _ => {}
        }
        Fate::Arrives
    });
    rig.config.mad.retries.0 = 0;
    assert_eq!(
        Rig::gaps(&rig.sweep()),
        ["counters leaf2:1", "counters leaf2:2"]
    );
}

#[test]
fn stops_asking_an_agent_that_is_silent() {
    let mut rig = Rig::new(World::tree(2, 36, 2));
    rig.sweep();
    rig.lab.world().device("leaf2").is_pma_silent = true;
    let fabric = rig.sweep();
    assert_eq!(fabric.gaps.len(), 38);
    assert!(fabric.effort.timeouts <= 10, "{}", fabric.effort.timeouts);
    assert!(fabric.effort.sweep_time < Duration::from_millis(1100));
}

#[test]
fn the_window_shrinks_under_loss() {
    let mut rig = Rig::new(World::tree(20, 30, 2));
    rig.sweep();
    rig.lab.take_seen();
    rig.lab.tamper(|seen, _| {
        if seen.in_flight.0 > 40 {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });
    let fabric = rig.sweep();
    // Were the window to stay at 128, two of every three would be lost.
    assert!(
        fabric.effort.timeouts < rig.lab.take_seen().len() as u64 / 5,
        "{}",
        fabric.effort.timeouts
    );
    assert!(fabric.is_complete());
}
