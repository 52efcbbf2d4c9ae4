//! Seeded faults, alone and together, in 288 hosts with harmless noise; and how findings change
//! from sweep to sweep in a small fabric.

use std::{collections::BTreeSet, sync::mpsc, time::Duration};

use crate::{
    app::testing::{Fate, Pma, Rig, SimSm, World},
    input::values::Retention,
    model::{CheckKind, Counter, EventKind, Finding, Severity, Speed, Status, Verdict},
    state::read_events,
};

// Codes in PortInfo and SMInfo.
const WIDTH_1X: u8 = 1;
const WIDTH_4X: u8 = 2;
const WIDTH_2X: u8 = 16;
const PORT_INIT: u8 = 2;
const SM_STANDBY: u8 = 2;
const SM_MASTER: u8 = 3;

/// The index of the device that is cabled to that port.
fn peer(world: &mut World, name: &str, port: u8) -> usize {
    world.port(name, port).peer.unwrap().device
}

fn run_sm(world: &mut World, name: &str, state: u8, priority: u8, activity: u32) {
    world.device(name).sm = Some(SimSm {
        state,
        priority,
        activity,
    });
}

fn raise_sm_activity(world: &mut World, name: &str) {
    if let Some(manager) = &mut world.device(name).sm {
        manager.activity += 1;
    }
}

fn sweep_and_judge(rig: &mut Rig) -> Verdict {
    let fabric = rig.sweep();
    Verdict::clone(&rig.judge(fabric).verdict)
}

/// The findings that are more than information.
fn warnings(verdict: &Verdict) -> Vec<&Finding> {
    let findings = verdict.findings.iter();
    findings
        .filter(|finding| finding.severity > Severity::Info)
        .collect()
}

fn checks_that_warn(verdict: &Verdict) -> Vec<CheckKind> {
    let warnings = warnings(verdict).into_iter();
    warnings.map(|finding| finding.check.clone()).collect()
}

/// Three tiers of 12-port switches, with noise that must raise no warning.
struct NoisyFabric {
    rig: Rig,
    random: fastrand::Rng,
}

impl NoisyFabric {
    /// With old errors, older adapters on four leaves, a standby, and a factory name.
    fn new(seed: u64) -> Self {
        let mut world = World::three_tiers(8, 6);
        let mut random = fastrand::Rng::with_seed(seed);
        for device in &mut world.devices {
            let is_switch = device.ports.len() > 2;
            device.pma = if is_switch {
                Pma::MODERN
            } else if random.bool() {
                Pma::CONNECTX_7
            } else {
                Pma::USUAL
            };
            let port = random.usize(1..device.ports.len());
            device.ports[port].count(Counter::SymbolErrors, random.u64(..500));
        }
        for leaf in 45..=48 {
            for port in 1..=6 {
                world.on_link(&format!("leaf{leaf}"), port, |port| {
                    port.speed = Speed::Edr;
                    port.top_speed = Some(Speed::Hdr);
                });
            }
        }
        run_sm(&mut world, "node2", SM_STANDBY, 1, 0);
        world.device("node3").description = "localhost HCA-1".into();
        let mut fabric = Self {
            rig: Rig::new(world),
            random,
        };
        fabric.sweep();
        fabric
    }

    /// Traffic, a stray error, a master at work, and a host that reboots.
    fn make_noise(&mut self) {
        let random = &mut self.random;
        let mut world = self.rig.lab.world();
        for device in &mut world.devices {
            for port in &mut device.ports {
                port.count(Counter::XmitData, random.u64(1..1 << 34));
                port.count(Counter::RcvPkts, random.u64(1..1 << 20));
                port.count(Counter::XmitWait, random.u64(1..1 << 24));
            }
        }

        let spine = format!("spine{}", random.u8(1..=48));
        let port = random.u8(1..=12);
        world.port(&spine, port).count(Counter::SymbolErrors, 1);

        raise_sm_activity(&mut world, "node1");

        let host = format!("node{}", random.u16(247..=288));
        world.on_link(&host, 1, |port| {
            port.count(Counter::LinkDowned, 1);
            port.count(Counter::SymbolErrors, 900);
            port.count(Counter::XmitDiscards, 70);
        });
        world.port(&host, 1).reboot();
    }

    fn sweep(&mut self) -> Verdict {
        self.make_noise();
        sweep_and_judge(&mut self.rig)
    }

    /// The verdict after enough sweeps for any finding to open. `change` comes before each.
    fn settle(&mut self, change: impl Fn(&mut World)) -> Verdict {
        let mut sweep = || {
            change(&mut self.rig.lab.world());
            self.rig.rediscover();
            self.sweep()
        };
        for _ in 0..3 {
            sweep();
        }
        sweep()
    }
}

/// A fault on one leaf, whose hosts are on ports 1 to 6 and whose uplinks are on 7 to 12.
struct Fault {
    /// The check that must find it.
    check: CheckKind,
    severity: Severity,
    /// The leaf's port that the finding must name, or `None` for the leaf itself.
    port: Option<u8>,
    /// What is done to the leaf of that name.
    harm: Harm,
}

enum Harm {
    Once(fn(&mut World, &str)),
    BeforeEachSweep(fn(&mut World, &str)),
}

/// Ten seconds of waiting for credit on 4X HDR, where a tick is the time for 8 bytes.
const TICKS_PER_SWEEP: u64 = 200_000_000_000 / 8 / 8 * 10;

const FAULTS: &[Fault] = &[
    Fault {
        check: CheckKind::LinkErrors,
        severity: Severity::Warning,
        port: Some(8),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            world.port(leaf, 8).count(Counter::SymbolErrors, 300);
            let downstream = peer(world, leaf, 1);
            world.devices[downstream].ports[1].count(Counter::RcvRemotePhysicalErrors, 40);
        }),
    },
    Fault {
        check: CheckKind::LinkErrors,
        severity: Severity::Critical,
        port: Some(2),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            let host = peer(world, leaf, 2);
            world.devices[host].ports[1].count(Counter::RcvErrors, 12_000);
        }),
    },
    Fault {
        check: CheckKind::LinkDegraded,
        severity: Severity::Warning,
        port: Some(3),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            world.on_link(leaf, 3, |port| port.width_code = WIDTH_2X);
        }),
    },
    Fault {
        check: CheckKind::LinkDegraded,
        severity: Severity::Warning,
        port: Some(9),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            world.on_link(leaf, 9, |port| port.speed = Speed::Qdr);
        }),
    },
    Fault {
        check: CheckKind::LinkFlapping,
        severity: Severity::Warning,
        port: Some(10),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            world.on_link(leaf, 10, |port| port.count(Counter::LinkDowned, 2));
        }),
    },
    Fault {
        check: CheckKind::LinkLost,
        severity: Severity::Warning,
        port: Some(11),
        harm: Harm::Once(|world, leaf| world.unplug(leaf, 11)),
    },
    Fault {
        check: CheckKind::LinkLost,
        severity: Severity::Critical,
        port: None,
        harm: Harm::Once(|world, leaf| {
            for uplink in 7..=12 {
                world.unplug(leaf, uplink);
            }
        }),
    },
    Fault {
        check: CheckKind::LinkNotActive,
        severity: Severity::Warning,
        port: Some(4),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            world.on_link(leaf, 4, |port| port.state = PORT_INIT);
        }),
    },
    Fault {
        check: CheckKind::NodeSilent,
        severity: Severity::Warning,
        port: Some(5),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            let host = peer(world, leaf, 5);
            world.devices[host].is_sma_silent = true;
            world.devices[host].is_pma_silent = true;
        }),
    },
    Fault {
        check: CheckKind::NodeSilent,
        severity: Severity::Critical,
        port: None,
        harm: Harm::BeforeEachSweep(|world, leaf| world.device(leaf).is_sma_silent = true),
    },
    Fault {
        check: CheckKind::NodeSilent,
        severity: Severity::Warning,
        port: None,
        harm: Harm::BeforeEachSweep(|world, leaf| world.device(leaf).is_pma_silent = true),
    },
    Fault {
        check: CheckKind::CounterSaturated,
        severity: Severity::Warning,
        port: Some(6),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            let port = world.port(leaf, 6);
            port.count(Counter::RcvRemotePhysicalErrors, u64::MAX);
        }),
    },
    Fault {
        check: CheckKind::Congestion,
        severity: Severity::Warning,
        port: Some(1),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            let to_host = world.port(leaf, 1);
            to_host.count(Counter::XmitWait, TICKS_PER_SWEEP / 2);
            // Three spines wait to send down to the leaf. The leaf does not wait for them.
            for uplink in 7..=9 {
                world.on_link(leaf, uplink, |port| {
                    port.count(Counter::XmitWait, TICKS_PER_SWEEP / 3);
                });
                world.port(leaf, uplink).wide[Counter::XmitWait as usize] = 0;
            }
        }),
    },
    Fault {
        check: CheckKind::Congestion,
        severity: Severity::Warning,
        port: Some(7),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            world.port(leaf, 7).count(Counter::XmitDiscards, 50);
        }),
    },
    Fault {
        check: CheckKind::DuplicateGuid,
        severity: Severity::Critical,
        port: Some(3),
        harm: Harm::BeforeEachSweep(|world, leaf| {
            let first = peer(world, leaf, 2);
            let second = peer(world, leaf, 3);
            world.devices[second].guid = world.devices[first].guid;
        }),
    },
];

impl Fault {
    fn is_named_by(&self, finding: &Finding, leaf: &str) -> bool {
        let mut ends = finding.ends.iter();
        finding.check == self.check && ends.any(|end| end.name == leaf && end.port == self.port)
    }
}

/// Puts each fault on a leaf of its own. Each must be found, and nothing else.
fn assert_found_together(seed: u64, faults: &[Fault]) {
    let mut fabric = NoisyFabric::new(seed);
    let mut leaves: Vec<_> = (2..=40).map(|number| format!("leaf{number}")).collect();
    fabric.random.shuffle(&mut leaves);
    for (fault, leaf) in faults.iter().zip(&leaves) {
        if let Harm::Once(harm) = fault.harm {
            harm(&mut fabric.rig.lab.world(), leaf);
        }
    }
    let verdict = fabric.settle(|world| {
        for (fault, leaf) in faults.iter().zip(&leaves) {
            if let Harm::BeforeEachSweep(harm) = fault.harm {
                harm(world, leaf);
            }
        }
    });

    let found = warnings(&verdict);
    for (fault, leaf) in faults.iter().zip(&leaves) {
        let finding = found
            .iter()
            .find(|finding| fault.is_named_by(finding, leaf));
        assert_eq!(
            finding.map(|finding| finding.severity),
            Some(fault.severity),
            "{} on {leaf} port {:?} in {found:?}",
            fault.check,
            fault.port
        );
    }
    assert_eq!(found.len(), faults.len(), "{found:?}");
}

#[test]
fn a_healthy_fabric_has_no_warning() {
    for seed in 0..3 {
        let verdict = NoisyFabric::new(seed).settle(|_| {});
        assert_eq!(verdict.status, Status::Ok, "{:?}", warnings(&verdict));
        assert_eq!(verdict.coverage.compared, 1728);
        let findings = verdict.findings.into_iter();
        let checks: BTreeSet<_> = findings.map(|finding| finding.check).collect();
        let of_the_noise = [
            CheckKind::GenericName,
            CheckKind::LinkDegraded,
            CheckKind::LinkErrors,
        ];
        assert_eq!(checks, of_the_noise.into());
    }
}

#[test]
fn a_first_look_is_unknown_rather_than_ok() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    assert_eq!(sweep_and_judge(&mut rig).status, Status::Unknown);
}

#[test]
fn each_fault_alone_is_one_finding_at_its_cable() {
    for (seed, fault) in (10..).zip(FAULTS) {
        assert_found_together(seed, std::slice::from_ref(fault));
    }
}

#[test]
fn several_faults_at_once_are_each_found() {
    for seed in 30..33 {
        assert_found_together(seed, FAULTS);
    }
}

/// The checks that warn after eight sweeps, which is longer than a master may be idle.
fn warnings_in_the_long_run(
    mut fabric: NoisyFabric,
    change: impl Fn(&mut World),
) -> Vec<CheckKind> {
    fabric.settle(&change);
    checks_that_warn(&fabric.settle(&change))
}

#[test]
fn a_missing_master_is_found() {
    let found = warnings_in_the_long_run(NoisyFabric::new(40), |world| {
        world.device("node1").sm = None;
    });
    assert_eq!(found, [CheckKind::SmMissing]);
}

#[test]
fn a_second_master_is_found() {
    let found = warnings_in_the_long_run(NoisyFabric::new(41), |world| {
        run_sm(world, "node2", SM_MASTER, 1, 0);
    });
    assert_eq!(found, [CheckKind::SmMultipleMasters]);
}

#[test]
fn a_master_whose_activity_stands_still_is_found() {
    let found = warnings_in_the_long_run(NoisyFabric::new(42), |world| {
        run_sm(world, "node1", SM_MASTER, 15, 7);
    });
    assert_eq!(found, [CheckKind::SmStalled]);
}

#[test]
fn a_duplicate_lid_is_found() {
    let found = warnings_in_the_long_run(NoisyFabric::new(43), |world| {
        world.port("node20", 1).lid = world.port("node90", 1).lid;
    });
    assert_eq!(found, [CheckKind::DuplicateLid]);
}

#[test]
fn lost_uplinks_are_not_reported_again_as_an_imbalance() {
    let fabric = NoisyFabric::new(44);
    for uplink in 7..=9 {
        fabric.rig.lab.world().unplug("leaf9", uplink);
    }
    let found = warnings_in_the_long_run(fabric, |_| {});
    assert_eq!(found, [CheckKind::LinkLost]);
}

/// Four leaves of four hosts under two spines, with no noise.
struct SmallFabric {
    rig: Rig,
    events_seen: usize,
}

/// What one sweep brought.
struct Step {
    verdict: Verdict,
    events: Vec<EventKind>,
}

impl SmallFabric {
    fn new() -> Self {
        let mut rig = Rig::new(World::tree(4, 4, 2)).resetting_at(80);
        // Nothing here raises the master's activity count.
        rig.config.check.sm_stalled_after = Retention(Duration::MAX);
        Self {
            rig,
            events_seen: 0,
        }
    }

    fn step(&mut self, change: impl FnOnce(&mut World)) -> Step {
        change(&mut self.rig.lab.world());
        self.rig.rediscover();
        let verdict = sweep_and_judge(&mut self.rig);
        let state_dir = self.rig.dir.path().join("state");
        let log = read_events(&state_dir, Duration::from_secs(600), 100).unwrap();
        let new_events = log[self.events_seen..].iter();
        let events = new_events.map(|event| event.kind.clone()).collect();
        self.events_seen = log.len();
        Step { verdict, events }
    }

    fn step_at_width(&mut self, code: u8) -> Step {
        self.step(|world| world.on_link("leaf2", 5, |port| port.width_code = code))
    }
}

#[test]
fn every_change_is_an_event() {
    let mut fabric = SmallFabric::new();
    assert_eq!(fabric.step(|_| {}).events, []);

    let narrow = fabric.step_at_width(WIDTH_1X);
    assert_eq!(narrow.verdict.status, Status::Warning);
    assert_eq!(
        narrow.events,
        [EventKind::LinkChanged, EventKind::FindingOpened]
    );
    let wide = fabric.step_at_width(WIDTH_4X);
    assert_eq!(wide.verdict.status, Status::Ok);
    assert_eq!(
        wide.events,
        [EventKind::LinkChanged, EventKind::FindingClosed]
    );

    let away = fabric.step(|world| world.unplug("node7", 1));
    assert_eq!(away.verdict.status, Status::Ok);
    assert_eq!(away.events, [EventKind::LinkDown, EventKind::NodeLost]);

    let back = fabric.step(|world| world.plug(("node7", 1), ("leaf2", 3)));
    assert_eq!(back.events, [EventKind::NodeBack, EventKind::LinkUp]);

    let moved = fabric.step(|world| world.device("node9").sm = world.device("node1").sm.take());
    assert_eq!(
        moved.events,
        [EventKind::SmFailover, EventKind::FindingOpened]
    );

    let full = fabric.step(|world| world.port("node2", 1).count(Counter::Vl15Dropped, 60_000));
    assert_eq!(full.events, [EventKind::CounterReset]);
}

#[test]
fn few_errors_in_a_short_time_are_not_judged_and_only_suspects_are_asked_for_details() {
    /// `IB_GSI_PORT_EXT_SPEEDS_COUNTERS` in libibmad's mad.h.
    const PORT_EXTENDED_SPEEDS_COUNTERS: u16 = 0x1F;
    /// Offsets in the reply, whose attribute starts at byte 64.
    const STATUS_LOW_BYTE: usize = 5;
    const UNCORRECTABLE_BLOCKS_LOW_BYTE: usize = 64 + 95;

    let mut fabric = SmallFabric::new();
    let (sender, ports_asked) = mpsc::channel();
    fabric.rig.lab.tamper(move |seen, reply| {
        if !seen.is_smp && seen.attribute == PORT_EXTENDED_SPEEDS_COUNTERS {
            reply[STATUS_LOW_BYTE] = 0;
            reply[UNCORRECTABLE_BLOCKS_LOW_BYTE] = 6;
            sender.send(seen.port).unwrap();
        }
        Fate::Arrives
    });
    fabric.step(|world| {
        world
            .devices
            .iter_mut()
            .flat_map(|device| &mut device.ports)
            .for_each(|port| port.speed = Speed::Edr)
    });
    fabric.step(|world| world.port("leaf2", 3).count(Counter::SymbolErrors, 1));
    let step = fabric.step(|world| world.port("leaf2", 3).count(Counter::SymbolErrors, 2));

    let mut findings = step.verdict.findings.iter();
    let finding = findings.find(|finding| finding.check == CheckKind::LinkErrors);
    let summary = finding.unwrap().summary();
    assert!(summary.contains("3 in 20 s, too few to tell"), "{summary}");
    assert!(
        summary.ends_with("6 blocks that FEC could not correct"),
        "{summary}"
    );
    assert_eq!(step.verdict.status, Status::Ok);
    assert_eq!(ports_asked.try_iter().collect::<Vec<_>>(), [3, 3]);
}

/// One run from cron, five minutes after the last. Returns the checks of links that warn.
fn run_from_cron(rig: &mut Rig) -> Vec<CheckKind> {
    rig.lab.pass(300);
    let mut checks = checks_that_warn(&sweep_and_judge(rig));
    rig.stop();
    // Nothing here raises the master's activity count.
    checks.retain(|check| *check != CheckKind::SmStalled);
    checks
}

#[test]
fn flaps_add_up_from_run_to_run_and_one_bounce_does_not_excuse_a_flood_of_errors() {
    let mut rig = Rig::new(World::tree(2, 2, 1));
    run_from_cron(&mut rig);
    for failures in [1, 1, 0, 1] {
        rig.count("leaf2", 3, Counter::LinkDowned, failures);
        assert_eq!(run_from_cron(&mut rig), []);
    }
    rig.count("leaf2", 3, Counter::LinkDowned, 1);
    assert_eq!(run_from_cron(&mut rig), [CheckKind::LinkFlapping]);
    assert_eq!(run_from_cron(&mut rig), [CheckKind::LinkFlapping]);
    rig.lab.pass(3600);
    assert_eq!(run_from_cron(&mut rig), []);

    rig.count("leaf2", 1, Counter::LinkDowned, 1);
    rig.count("leaf2", 1, Counter::SymbolErrors, 60_000);
    assert_eq!(run_from_cron(&mut rig), [CheckKind::LinkErrors]);
}

#[test]
fn a_host_that_stays_away_and_a_leaf_with_half_its_uplinks_are_warnings() {
    let mut fabric = SmallFabric::new();
    fabric.rig.config.check.host_grace = Retention(Duration::ZERO);
    fabric.step(|world| world.unplug("leaf3", 5));
    fabric.step(|world| world.unplug("node7", 1));
    let step = fabric.step(|_| {});
    assert_eq!(
        checks_that_warn(&step.verdict),
        [CheckKind::LinkLost, CheckKind::UplinkImbalance]
    );
}
