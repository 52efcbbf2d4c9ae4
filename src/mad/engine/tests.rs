//! The engine's limits, and how it copes with a fabric that loses, delays and spoils replies.

use std::time::Duration;

use crate::{
    app::testing::{Fate, Rig, World},
    mad::{
        MAD_SIZE,
        in_memory::{Recipient, Seen},
    },
    model::{Counter, Failure, GapCause},
};

// The bytes of a reply that the tests spoil.
const STATUS_LOW_BYTE: usize = 5;
const ATTRIBUTE_LOW_BYTE: usize = 17;
const DATA: usize = 64;
const PORT_SELECT: usize = DATA + 1;

const STATUS_BUSY: u8 = 1;
const STATUS_REDIRECT: u8 = 2;

/// A tree of 32 hosts, with 80 linked ports.
fn small_rig() -> Rig {
    Rig::new(World::tree(4, 8, 2))
}

/// Every request of the first two sweeps of a tree that is big enough to fill the windows.
fn requests_on_a_big_tree() -> Vec<Seen> {
    let mut rig = Rig::new(World::tree(12, 16, 4));
    rig.lab.take_seen();
    assert!(rig.sweep().is_complete());
    assert!(rig.sweep().is_complete());
    rig.lab.take_seen()
}

/// Turns a reply into a redirect to queue pair 7 at that LID. It holds a ClassPortInfo.
fn redirect_to(lid: u16, reply: &mut [u8; MAD_SIZE]) {
    reply[STATUS_LOW_BYTE] = STATUS_REDIRECT;
    let data = &mut reply[DATA..];
    data.fill(0);
    data[28..30].copy_from_slice(&lid.to_be_bytes()); // RedirectLID
    data[30..32].copy_from_slice(&0xFFFF_u16.to_be_bytes()); // RedirectP_Key
    data[32..36].copy_from_slice(&7_u32.to_be_bytes()); // RedirectQP
    data[36..40].copy_from_slice(&0x8001_0000_u32.to_be_bytes()); // RedirectQ_Key
}

#[test]
fn stays_within_its_windows_and_fills_them() {
    let requests = requests_on_a_big_tree();
    let in_flight = |request: &Seen| request.load.unwrap().in_class;
    let smps = requests.iter().filter(|request| request.is_smp);
    let counter_queries = requests.iter().filter(|request| !request.is_smp);

    assert_eq!(smps.map(in_flight).max(), Some(8));
    assert_eq!(counter_queries.map(in_flight).max(), Some(128));
    assert!(requests.iter().all(|request| !request.is_set));
}

#[test]
fn gives_an_agent_two_requests_at_a_time() {
    let requests = requests_on_a_big_tree();
    let most_at_once = |is_of_kind: fn(Recipient) -> bool| {
        let loads = requests.iter().map(|request| request.load.unwrap());
        loads
            .filter(|load| is_of_kind(load.recipient))
            .map(|load| load.at_recipient)
            .max()
    };

    assert_eq!(most_at_once(|to| matches!(to, Recipient::Sma(_))), Some(2));
    assert_eq!(most_at_once(|to| matches!(to, Recipient::Pma(_))), Some(2));
    assert_eq!(most_at_once(|to| matches!(to, Recipient::Sm(_))), Some(1));
    // A probe's agent is unknown until it answers, so the limit is on the node that it leaves by.
    assert_eq!(
        most_at_once(|to| matches!(to, Recipient::Beyond(_))),
        Some(2)
    );
}

#[test]
fn survives_lost_vanished_late_and_repeated_replies() {
    let mut rig = small_rig();
    let clean = rig.sweep();
    rig.stop();
    let mut random = fastrand::Rng::with_seed(1);
    rig.lab.tamper(move |_, _| match random.u8(..40) {
        0 => Fate::Lost,
        1 => Fate::Vanishes,
        // After the kernel has sent it again.
        2 => Fate::Late(Duration::from_millis(450)),
        3..10 => Fate::Twice,
        // In time, but out of order.
        _ => Fate::Late(Duration::from_micros(random.u64(..5000))),
    });

    let rough = rig.sweep();
    assert_eq!(rough.gaps, []);
    assert_eq!(rough.topology, clean.topology);
    assert_eq!(rough.ports_read().count(), 80);
    assert!(rough.effort.timeouts > 10);
}

#[test]
fn waits_out_busy_but_not_for_ever() {
    let mut rig = small_rig();
    let always_busy = rig.lab.world().index("node2");
    let mut replies = 0;
    rig.lab.tamper(move |request, reply| {
        replies += 1;
        let is_briefly_busy = replies % 7 == 0;
        let is_always_busy = request.device == always_busy && !request.is_smp;
        if is_briefly_busy || is_always_busy {
            reply[STATUS_LOW_BYTE] = STATUS_BUSY;
        }
        Fate::Arrives
    });

    let fabric = rig.sweep();
    assert_eq!(Rig::gaps(&fabric), ["counters node2:1"]);
    assert_eq!(fabric.gaps[0].cause, GapCause::Request(Failure::Busy));
    assert_eq!(fabric.gaps[0].error, "the device stayed busy");
}

#[test]
fn follows_a_redirect_but_not_a_circle_of_them() {
    let mut rig = small_rig();
    rig.count("node2", 1, Counter::SymbolErrors, 9);
    let redirects_once = rig.lab.world().index("node2");
    let redirects_always = rig.lab.world().index("node3");
    let node2_lid = rig.lab.world().port("node2", 1).lid;
    let node3_lid = rig.lab.world().port("node3", 1).lid;
    rig.lab.tamper(move |request, reply| {
        if request.is_smp {
            return Fate::Arrives;
        }
        if request.device == redirects_once && !request.is_redirected {
            redirect_to(node2_lid, reply);
        } else if request.device == redirects_always {
            redirect_to(node3_lid, reply);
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
    let mut rig = small_rig();
    rig.config.mad.retries = "0".parse().unwrap();
    let leaf2 = rig.lab.world().index("leaf2");
    rig.lab.tamper(move |request, reply| {
        if request.device == leaf2 && !request.is_smp {
            match request.port {
                1 => reply[ATTRIBUTE_LOW_BYTE] ^= 1,
                2 => reply[PORT_SELECT] = 3,
                // This one is an answer all the same: the mlx5 driver does not echo PortSelect.
                3 => reply[PORT_SELECT] = 0,
                _ => {}
            }
        }
        Fate::Arrives
    });

    let fabric = rig.sweep();
    assert_eq!(Rig::gaps(&fabric), ["counters leaf2:1", "counters leaf2:2"]);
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
    const MAX_THAT_GET_THROUGH: usize = 40;
    let mut rig = Rig::new(World::tree(20, 30, 2));
    rig.sweep();
    rig.lab.take_seen();
    rig.lab.tamper(|request, _| {
        if request.load.unwrap().in_class > MAX_THAT_GET_THROUGH {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });

    let fabric = rig.sweep();
    let sent = rig.lab.take_seen().len() as u64;
    let lost = fabric.effort.timeouts;
    // Were the window to stay at 128, two of every three would be lost.
    assert!(lost < sent / 5, "{lost} of {sent}");
    assert!(fabric.is_complete());
}

#[test]
fn a_reply_counts_for_a_second_whatever_the_timeout_and_retries() {
    for retries in ["0", "3"] {
        let mut rig = small_rig();
        rig.config.mad.retries = retries.parse().unwrap();
        let slow = rig.lab.world().index("node2");
        let too_slow = rig.lab.world().index("node3");
        rig.lab.tamper(move |request, _| {
            if request.device == slow {
                Fate::Late(Duration::from_millis(990))
            } else if request.device == too_slow && !request.is_smp {
                Fate::Late(Duration::from_millis(1010))
            } else {
                Fate::Arrives
            }
        });

        assert_eq!(Rig::gaps(&rig.sweep()), ["counters node3:1"]);
    }
}

#[test]
fn details_that_do_not_echo_their_port_are_not_believed() {
    const PORT_RCV_ERROR_DETAILS: u16 = 0x15;
    let mut rig = small_rig();
    let echoes_nothing = rig.lab.world().index("node3");
    rig.lab.tamper(move |request, reply| {
        if request.device == echoes_nothing
            && !request.is_smp
            && request.attribute == PORT_RCV_ERROR_DETAILS
        {
            reply[PORT_SELECT] = 0;
        }
        Fate::Arrives
    });
    rig.sweep();

    rig.count("node2", 1, Counter::RcvErrors, 5);
    rig.count("node3", 1, Counter::RcvErrors, 5);
    let fabric = rig.sweep();

    let details_of = |name| {
        fabric
            .measurements
            .error_details(rig.lab.world().id(name, 1))
            .len()
    };
    assert_eq!(details_of("node2"), 1);
    assert_eq!(details_of("node3"), 0);
}
