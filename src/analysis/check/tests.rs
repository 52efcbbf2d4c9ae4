//! Seeded faults, alone and together, in 288 hosts with harmless noise.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    app::testing::{Fate, Pma, Rig, World},
    model::{Counter::*, Finding, Severity, Speed, Status, Verdict},
    state::read_events,
};

/// Done to the given leaf before every sweep, and whether for the first time. Its hosts are on
/// ports 1 to 6, and its uplinks on 7 to 12.
type Fault = fn(&mut World, &str, bool);

fn peer(world: &mut World, leaf: &str, port: u8) -> usize {
    world.jack(leaf, port).peer.unwrap().0
}

/// Ten seconds of waiting for credit on 4X HDR.
const TICKS: u64 = 200_000_000_000 / 8 / 8 * 10;

/// Each with the check that must find it, the leaf's port that it must name (0 for the leaf), and the severity.
const FAULTS: &[(&str, u8, Severity, Fault)] = &[
    ("link_errors", 8, Severity::Warning, |world, leaf, _| {
        world.jack(leaf, 8).count(SymbolErrors, 300);
        let victim = peer(world, leaf, 1);
        world.devices[victim].jacks[1].count(RcvRemotePhysicalErrors, 40);
    }),
    ("link_errors", 2, Severity::Critical, |world, leaf, _| {
        let host = peer(world, leaf, 2);
        world.devices[host].jacks[1].count(RcvErrors, 12_000);
    }),
    ("link_degraded", 3, Severity::Warning, |world, leaf, _| {
        world.on_link(leaf, 3, |jack| jack.width_code = 16)
    }),
    ("link_degraded", 9, Severity::Warning, |world, leaf, _| {
        world.on_link(leaf, 9, |jack| jack.speed = Speed::Qdr)
    }),
    ("link_flapping", 10, Severity::Warning, |world, leaf, _| {
        world.on_link(leaf, 10, |jack| jack.count(LinkDowned, 2))
    }),
    (
        "link_lost",
        11,
        Severity::Warning,
        |world, leaf, is_first| {
            if is_first {
                world.unplug(leaf, 11)
            }
        },
    ),
    (
        "link_lost",
        0,
        Severity::Critical,
        |world, leaf, is_first| {
            (7..=12)
                .filter(|_| is_first)
                .for_each(|port| world.unplug(leaf, port))
        },
    ),
    ("link_not_active", 4, Severity::Warning, |world, leaf, _| {
        world.on_link(leaf, 4, |jack| jack.state = 2)
    }),
    ("node_silent", 5, Severity::Warning, |world, leaf, _| {
        let host = peer(world, leaf, 5);
        (
            world.devices[host].is_sma_silent,
            world.devices[host].is_pma_silent,
        ) = (true, true);
    }),
    ("node_silent", 0, Severity::Critical, |world, leaf, _| {
        world.device(leaf).is_sma_silent = true
    }),
    ("node_silent", 0, Severity::Warning, |world, leaf, _| {
        world.device(leaf).is_pma_silent = true
    }),
    (
        "counter_saturated",
        6,
        Severity::Warning,
        |world, leaf, _| world.jack(leaf, 6).count(XmitConstraintErrors, u64::MAX),
    ),
    ("congestion", 1, Severity::Warning, |world, leaf, _| {
        world.jack(leaf, 1).count(XmitWait, TICKS / 2);
        (7..=9).for_each(|port| world.on_link(leaf, port, |jack| jack.count(XmitWait, TICKS / 3)));
        (7..=9).for_each(|port| world.jack(leaf, port).wide[XmitWait as usize] = 0);
    }),
    ("congestion", 7, Severity::Warning, |world, leaf, _| {
        world.jack(leaf, 7).count(XmitDiscards, 50)
    }),
    ("duplicate_guid", 3, Severity::Critical, |world, leaf, _| {
        let (first, twin) = (peer(world, leaf, 2), peer(world, leaf, 3));
        world.devices[twin].guid = world.devices[first].guid;
    }),
];

struct Scenario {
    rig: Rig,
    random: fastrand::Rng,
}

impl Scenario {
    /// With older adapters on four leaves, old errors, a factory name, and a standby.
    fn new(seed: u64) -> Self {
        let (mut world, mut random) = (World::three_tiers(8, 6), fastrand::Rng::with_seed(seed));
        for device in &mut world.devices {
            device.pma = if device.jacks.len() > 2 || random.bool() {
                Pma::MODERN
            } else {
                Pma::USUAL
            };
            let port = random.usize(1..device.jacks.len());
            device.jacks[port].count(SymbolErrors, random.u64(..500));
        }
        for (leaf, port) in (45..=48).flat_map(|leaf| (1..=6).map(move |port| (leaf, port))) {
            world.on_link(&format!("leaf{leaf}"), port, |jack| {
                (jack.speed, jack.top_speed) = (Speed::Edr, Some(Speed::Hdr))
            });
        }
        (world.device("node2").sm, world.device("node3").description) =
            (Some((2, 1, 0)), "localhost HCA-1".into());
        let mut scenario = Self {
            rig: Rig::new(world),
            random,
        };
        scenario.step();
        scenario
    }

    /// Traffic, a stray error, a host that reboots, and a sweep.
    fn step(&mut self) -> Verdict {
        let mut world = self.rig.lab.world();
        for jack in world
            .devices
            .iter_mut()
            .flat_map(|device| &mut device.jacks)
        {
            [(XmitData, 1 << 34), (RcvPkts, 1 << 20), (XmitWait, 1 << 24)]
                .into_iter()
                .for_each(|(counter, most)| jack.count(counter, self.random.u64(1..most)));
        }
        world
            .jack(
                &format!("spine{}", self.random.u8(1..=48)),
                self.random.u8(1..=12),
            )
            .count(SymbolErrors, 1);
        world
            .device("node1")
            .sm
            .iter_mut()
            .for_each(|manager| manager.2 += 1);
        let host = format!("node{}", self.random.u16(247..=288));
        world.on_link(&host, 1, |jack| {
            [(LinkDowned, 1), (SymbolErrors, 900), (XmitDiscards, 70)]
                .into_iter()
                .for_each(|(counter, count)| jack.count(counter, count))
        });
        world.jack(&host, 1).reboot();
        drop(world);
        let mut fabric = self.rig.sweep();
        fabric = crate::model::Fabric::clone(&self.rig.judge(fabric).fabric);
        Verdict::clone(&fabric.verdict())
    }

    fn run(&mut self, change: impl Fn(&mut World, bool)) -> Verdict {
        let sweep = |round| {
            change(&mut self.rig.lab.world(), round == 0);
            self.rig.rediscover();
            self.step()
        };
        (0..4).map(sweep).last().unwrap()
    }
}

fn warnings(verdict: &Verdict) -> Vec<&Finding> {
    verdict
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Info)
        .collect()
}

fn find_together(seed: u64, faults: &[(&str, u8, Severity, Fault)]) {
    let mut scenario = Scenario::new(seed);
    let mut leaves: Vec<_> = (2..=40).map(|number| format!("leaf{number}")).collect();
    scenario.random.shuffle(&mut leaves);
    let verdict = scenario.run(|world, is_first| {
        faults
            .iter()
            .zip(&leaves)
            .for_each(|(fault, leaf)| fault.3(world, leaf, is_first))
    });
    let found = warnings(&verdict);
    for (&(check, port, severity, _), leaf) in faults.iter().zip(&leaves) {
        let is_it = |finding: &&Finding| {
            finding.check == check
                && finding
                    .ends
                    .iter()
                    .any(|end| end.name == *leaf && end.port.unwrap_or(0) == port)
        };
        assert_eq!(
            found
                .iter()
                .copied()
                .find(is_it)
                .map(|finding| finding.severity),
            Some(severity),
            "{check} on {leaf}:{port} in {found:?}"
        );
    }
    assert_eq!(found.len(), faults.len(), "{found:?}");
}

#[test]
fn a_healthy_fabric_has_no_warning_and_its_first_look_is_no_ok() {
    for seed in 0..3 {
        let verdict = Scenario::new(seed).run(|_, _| {});
        assert_eq!(
            (verdict.status, verdict.coverage.compared),
            (Status::Ok, 1728),
            "{:?}",
            warnings(&verdict)
        );
        let checks: BTreeSet<_> = verdict
            .findings
            .iter()
            .map(|finding| finding.check.as_str())
            .collect();
        assert_eq!(
            checks,
            ["generic_name", "link_degraded", "link_errors"].into()
        );
    }
    let mut rig = Rig::new(World::tree(1, 2, 0));
    let mut fabric = rig.sweep();
    fabric = crate::model::Fabric::clone(&rig.judge(fabric).fabric);
    assert_eq!(fabric.verdict().status, Status::Unknown);
}

#[test]
fn each_fault_alone_is_one_finding_at_its_cable() {
    (10..)
        .zip(FAULTS.chunks(1))
        .for_each(|(seed, fault)| find_together(seed, fault));
}

#[test]
fn several_faults_at_once_are_each_found() {
    (30..33).for_each(|seed| find_together(seed, FAULTS));
}

type Change = fn(&mut World, bool);
type Step = (Verdict, Vec<String>);

#[test]
fn faults_of_the_whole_subnet_are_found() {
    let faults: [(&[&str], Change); 5] = [
        (&["sm_missing"], |world, _| world.device("node1").sm = None),
        (&["sm_multiple_masters"], |world, _| {
            world.device("node2").sm = Some((3, 1, 0))
        }),
        (&["sm_stalled"], |world, _| {
            world.device("node1").sm = Some((3, 15, 7))
        }),
        (&["duplicate_lid"], |world, _| {
            world.jack("node20", 1).lid = world.jack("node90", 1).lid
        }),
        (&["link_lost"; 3], |world, is_first| {
            (7..=9)
                .filter(|_| is_first)
                .for_each(|port| world.unplug("leaf9", port))
        }),
    ];
    for (seed, (expected, fault)) in (40..).zip(faults) {
        let mut scenario = Scenario::new(seed);
        scenario.run(fault);
        let verdict = scenario.run(|world, _| fault(world, false));
        assert_eq!(
            warnings(&verdict)
                .iter()
                .map(|finding| &finding.check)
                .collect::<Vec<_>>(),
            expected
        );
    }
}

fn small(change: impl FnOnce(&mut Rig)) -> impl FnMut(&dyn Fn(&mut World)) -> Step {
    let mut rig = Rig::new(World::tree(4, 4, 2)).resetting_at(80);
    rig.config.check.sm_stalled_after.0 = Duration::MAX;
    change(&mut rig);
    let mut seen = 0;
    move |change| {
        change(&mut rig.lab.world());
        rig.rediscover();
        let mut fabric = rig.sweep();
        fabric = crate::model::Fabric::clone(&rig.judge(fabric).fabric);
        let events =
            read_events(&rig.dir.path().join("state"), Duration::from_secs(600), 100).unwrap();
        let kinds = events[std::mem::replace(&mut seen, events.len())..]
            .iter()
            .map(|event| event.kind.to_string())
            .collect();
        (Verdict::clone(&fabric.verdict()), kinds)
    }
}

#[test]
fn a_finding_does_not_flicker_and_every_change_is_an_event() {
    let mut step = small(|_| {});
    let width =
        |code| move |world: &mut World| world.on_link("leaf2", 5, |jack| jack.width_code = code);
    assert_eq!(step(&|_| {}).1, [""; 0]);
    let statuses = [1, 2, 1, 1, 2, 1, 2, 2, 2].map(|code| step(&width(code)));
    assert_eq!(
        statuses
            .each_ref()
            .map(|step| step.0.status == Status::Warning),
        [false, false, false, true, true, true, true, true, false]
    );
    assert_eq!(
        [&statuses[0].1[..], &statuses[3].1, &statuses[8].1].concat(),
        ["link_changed", "finding_opened", "finding_closed"]
    );

    let (away, events) = step(&|world| world.unplug("node7", 1));
    assert_eq!(
        (away.status, events),
        (
            Status::Ok,
            vec!["link_down".to_owned(), "node_lost".to_owned()]
        )
    );
    assert_eq!(
        step(&|world| world.plug(("node7", 1), ("leaf2", 3))).1,
        ["node_back", "link_up"]
    );
    assert_eq!(
        step(&|world| world.device("node9").sm = world.device("node1").sm.take()).1,
        ["sm_failover"]
    );
    assert_eq!(
        step(&|world| world.jack("node2", 1).count(Vl15Dropped, 60_000)).1,
        ["counter_reset"]
    );
}

#[test]
fn few_errors_in_a_short_time_are_not_judged_and_only_suspects_are_asked_for_details() {
    let (sender, asked) = std::sync::mpsc::channel();
    let mut step = small(|rig| {
        rig.lab.tamper(move |seen, reply| {
            if !seen.is_smp && seen.attribute == 0x1F {
                (reply[5], reply[64 + 95]) = (0, 6);
                sender.send(seen.port).unwrap();
            }
            Fate::Arrives
        });
    });
    step(&|_| {});
    step(&|world| world.jack("leaf2", 3).count(SymbolErrors, 2));
    let verdict = step(&|world| world.jack("leaf2", 3).count(SymbolErrors, 3)).0;
    let summary = &verdict
        .findings
        .iter()
        .find(|finding| finding.check == "link_errors")
        .unwrap()
        .summary;
    assert!(
        summary.contains("5 in 20 s, too few to tell")
            && summary.ends_with("6 blocks that FEC could not correct"),
        "{summary}"
    );
    assert_eq!(
        (verdict.status, asked.try_iter().collect::<Vec<_>>()),
        (Status::Ok, vec![3, 3])
    );
}

#[test]
fn flaps_add_up_from_run_to_run_and_one_bounce_does_not_excuse_a_flood_of_errors() {
    let mut rig = Rig::new(World::tree(2, 2, 1));
    let mut run = |changes: &[(u8, crate::model::Counter, u64)]| {
        changes
            .iter()
            .for_each(|&(port, counter, count)| rig.count("leaf2", port, counter, count));
        rig.lab.pass(300);
        let mut fabric = rig.sweep();
        fabric = crate::model::Fabric::clone(&rig.judge(fabric).fabric);
        rig.stop();
        warnings(&fabric.verdict())
            .iter()
            .map(|finding| finding.check.clone())
            .filter(|check| check.starts_with("link"))
            .collect::<String>()
    };
    run(&[]);
    assert_eq!(
        [1, 1, 0, 1, 1, 0].map(|count| run(&[(3, LinkDowned, count)])),
        ["", "", "", "", "link_flapping", ""]
    );
    assert_eq!(
        run(&[(1, LinkDowned, 1), (1, SymbolErrors, 60_000)]),
        "link_errors"
    );
}

#[test]
fn a_host_that_stays_away_and_a_leaf_with_half_its_uplinks_are_warnings() {
    let mut step = small(|rig| {
        rig.config.check.host_grace.0 = Duration::ZERO;
        rig.lab.world().unplug("leaf3", 5);
    });
    step(&|_| {});
    step(&|world| world.unplug("node7", 1));
    assert_eq!(
        warnings(&step(&|_| {}).0)
            .iter()
            .map(|finding| &finding.check)
            .collect::<Vec<_>>(),
        ["link_lost", "uplink_imbalance"]
    );
}
