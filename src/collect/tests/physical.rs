//! The physical layer in a daemon, on devices that are sound, failing and ill-mannered.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    app::{
        pipeline::{Context, Mode},
        testing::{Firmware, Hole, Manner, Rig, World},
    },
    input::values::Interval,
    model::{CheckKind, Counter, EventKind, Finding, Judged, PortId, Severity, Status},
    state::read_events,
};

/// The default interval, in sweeps, and a little more.
const SWEEPS_TO_NEXT_READING: usize = 32;

fn rig_on(world: World) -> Rig {
    let mut rig = Rig::new(world);
    rig.config.phy.enabled = true;
    rig.lab.pass(3600);
    rig
}

fn rig() -> Rig {
    rig_on(World::tree(2, 3, 2))
}

fn run(rig: &mut Rig, sweeps: usize) -> Judged {
    let sweep = |_| {
        if let Some(manager) = &mut rig.lab.world().device("node1").sm {
            manager.activity += 1;
        }
        let fabric = rig.read();
        let judged = rig.judge(fabric);
        rig.idle(1);
        judged
    };
    (0..sweeps).map(sweep).reduce(|_, last| last).unwrap()
}

fn alarms(judged: &Judged) -> Vec<&Finding> {
    judged
        .verdict
        .findings
        .iter()
        .filter(|finding| finding.is_alarm())
        .collect()
}

fn set_ber(rig: &Rig, name: &str, port: u8, rate: f64) {
    let now = rig.lab.now();
    rig.lab
        .world()
        .port(name, port)
        .signal
        .set_effective_ber(rate, now);
}

fn events(rig: &mut Rig, kind: EventKind) -> Vec<String> {
    let events = read_events(&rig.dir.path().join("state"), Duration::MAX, usize::MAX).unwrap();
    events
        .into_iter()
        .filter(|event| event.kind == kind)
        .map(|event| event.summary)
        .collect()
}

#[test]
fn nothing_is_sent_unless_it_is_asked_for() {
    let mut rig = Rig::new(World::tree(2, 3, 2));
    run(&mut rig, 3);
    assert_eq!(rig.lab.take_vendor_requests(), 0);
}

#[test]
fn a_sound_fabric_is_read_once_in_an_interval_and_raises_nothing() {
    let mut rig = rig();
    let judged = run(&mut rig, 2);
    assert_eq!(judged.verdict.status, Status::Ok);
    assert_eq!(judged.fabric.measurements.phy_gaps, []);
    assert_eq!(judged.fabric.measurements.ports.len(), 20);
    rig.lab.take_vendor_requests();

    run(&mut rig, 20);
    assert_eq!(rig.lab.take_vendor_requests(), 0);
    run(&mut rig, 12);
    // A module and a signal for each port, a temperature and an uptime for each device, and a
    // switch's fan and fan alarm.
    assert_eq!(rig.lab.take_vendor_requests(), 2 * 20 + 2 * 10 + 2 * 4);
}

#[test]
fn a_marginal_cable_is_found_survives_a_restart_and_clears_when_it_is_cleaned() {
    let mut rig = rig();
    run(&mut rig, 2);
    set_ber(&rig, "leaf1", 2, 5e-11);
    let judged = run(&mut rig, SWEEPS_TO_NEXT_READING);
    let [finding] = alarms(&judged)[..] else {
        panic!("{:?}", judged.verdict);
    };
    assert_eq!(finding.check, CheckKind::LinkSignal);
    assert_eq!(*finding.hosts, ["node2"]);
    assert!(
        finding
            .summary()
            .contains("at leaf1 port 2 is 5e-11 in the last"),
        "{}",
        finding.summary()
    );
    assert!(finding.summary().ends_with("cable CABLE0, 30 m"));

    rig.stop();
    for _ in 0..4 {
        assert_eq!(run(&mut rig, 1).verdict.status, Status::Warning);
    }
    set_ber(&rig, "leaf1", 2, 0.0);
    let judged = run(&mut rig, 2 * SWEEPS_TO_NEXT_READING);
    assert_eq!(judged.verdict.status, Status::Ok, "{:?}", judged.verdict);
    assert_eq!(events(&mut rig, EventKind::FindingOpened).len(), 1);
}

#[test]
fn a_suspect_port_is_read_at_once_and_has_one_finding() {
    let mut rig = rig();
    run(&mut rig, 2);
    rig.lab.world().port("node2", 1).signal.is_dim = true;
    rig.count("leaf1", 2, Counter::RcvErrors, 50);
    let judged = run(&mut rig, 2);
    let [finding] = alarms(&judged)[..] else {
        panic!("{:?}", judged.verdict);
    };
    assert_eq!(finding.check, CheckKind::LinkErrors);
    assert!(
        finding
            .summary()
            .contains("receives -16.99 dBm on lane 3, below the module's limit of -10 dBm")
    );
}

#[test]
fn a_swap_is_one_event_and_starts_the_record_afresh() {
    let mut rig = rig();
    set_ber(&rig, "leaf1", 4, 1e-9);
    run(&mut rig, 2);
    rig.count("leaf1", 4, Counter::RcvErrors, 50);
    assert_eq!(alarms(&run(&mut rig, 2)).len(), 1);

    rig.lab.world().port("leaf1", 4).signal.down_reason = 23;
    rig.lab.world().unplug("leaf1", 4);
    let judged = run(&mut rig, 3);
    let lost = alarms(&judged)
        .into_iter()
        .find(|finding| finding.check == CheckKind::LinkLost);
    assert!(
        lost.unwrap()
            .summary()
            .contains("gives as the reason: cable unplugged; cable CABLE0")
    );

    set_ber(&rig, "leaf1", 4, 0.0);
    rig.lab.world().port("leaf1", 4).signal.cable = 7;
    rig.lab.world().port("spine1", 1).signal.cable = 7;
    rig.lab.world().plug(("leaf1", 4), ("spine1", 1));
    let judged = run(&mut rig, 5);
    assert_eq!(judged.verdict.status, Status::Ok, "{:?}", judged.verdict);
    let swaps = events(&mut rig, EventKind::CableReplaced);
    assert_eq!(swaps.len(), 1);
    assert!(swaps[0].ends_with("is now CABLE7, in place of CABLE0"));
}

#[test]
fn a_slow_fan_is_a_warning_on_its_switch() {
    let mut rig = rig();
    rig.lab.world().device("spine2").firmware.has_slow_fan = true;
    let judged = run(&mut rig, 2);
    assert_eq!(
        alarms(&judged)[0].summary(),
        "fan 1 is too slow, at 900 rpm"
    );
}

#[test]
fn an_ill_mannered_device_costs_only_its_own_values_and_is_left_alone() {
    for (manner, cause) in [
        (Manner::Silent, "timed_out"),
        (Manner::Busy, "busy"),
        (Manner::Garbled, "malformed"),
        (Manner::Refusing, "refused"),
    ] {
        let mut rig = rig();
        rig.lab.world().device("leaf2").firmware.manner = manner;
        let judged = run(&mut rig, 2);
        let fabric = &judged.fabric;
        let guid = rig.lab.world().device("leaf2").guid.into();
        assert_eq!(judged.verdict.status, Status::Ok, "{manner:?}");
        assert_eq!(fabric.gaps, []);
        assert_eq!(fabric.measurements.ports.len(), 15, "{manner:?}");
        assert!(fabric.reading(PortId { guid, port: 1 }).is_some());
        let gaps = &fabric.measurements.phy_gaps;
        assert!(gaps.iter().all(|gap| gap.guid == guid));
        assert_eq!(gaps[0].cause_word.as_deref(), Some(cause));

        rig.lab.take_vendor_requests();
        run(&mut rig, SWEEPS_TO_NEXT_READING);
        let of_the_others = 2 * 15 + 2 * 9 + 2 * 3;
        assert_eq!(rig.lab.take_vendor_requests(), of_the_others, "{manner:?}");
    }
}

/// The signal and the module of each of leaf2's ports must be that port's own.
#[track_caller]
fn assert_ports_are_read(change: impl Fn(&mut Firmware)) -> Judged {
    let mut rig = rig();
    change(&mut rig.lab.world().device("leaf2").firmware);
    for port in 1..=5 {
        rig.lab.world().port("leaf2", port).signal.cable = port.into();
    }
    set_ber(&rig, "leaf2", 2, 1e-9);
    let judged = run(&mut rig, 2 * SWEEPS_TO_NEXT_READING);
    let measurements = &judged.fabric.measurements;
    for port in 1..=5 {
        let id = rig.lab.world().id("leaf2", port);
        let serial = measurements.module(id).unwrap().serial.clone();
        assert_eq!(serial, Some(format!("CABLE{port}").into()));
        let errors = measurements
            .phy(id)
            .unwrap()
            .counts
            .unwrap()
            .effective_errors;
        assert_eq!(errors > 0, port == 2);
    }
    let guid = rig.lab.world().id("leaf2", 1).guid;
    assert_eq!(
        measurements.hardware(guid).unwrap().temperature_c,
        Some(45.0)
    );
    judged
}

#[test]
fn a_small_register_that_is_refused_or_unlisted_costs_only_its_own_values() {
    const PLIB: u16 = 0x500A;
    const PCAM: u16 = 0x507F;
    const MCAM: u16 = 0x907F;
    for refused in [vec![PLIB], vec![PCAM], vec![MCAM], vec![PLIB, PCAM, MCAM]] {
        assert_ports_are_read(|firmware| firmware.refuses.clone_from(&refused));
    }
    assert_ports_are_read(|firmware| firmware.does_not_list = vec![PLIB]);
}

#[test]
fn the_search_for_port_numbers_goes_on_past_any_error() {
    for status in [0x001C, 0x041C, 0x0014, 0x0100] {
        let hole = Some(Hole {
            chip_port: 2,
            status,
        });
        let judged = assert_ports_are_read(|firmware| firmware.hole = hole);
        let ports = judged.fabric.measurements.ports.values();
        let modules = ports.filter_map(|port| port.module.as_ref());
        let without_light = modules.filter(|module| module.rx_power_dbm.is_none());
        assert_eq!(without_light.count(), 1, "{status:#x}");
    }
}

#[test]
fn only_devices_with_nvidias_chips_are_asked() {
    const BULL: u32 = 0x119F;
    const QLOGIC: u32 = 0x1175;
    let mut world = World::tree(2, 3, 2);
    world.device("leaf1").vendor_id = BULL;
    world.device("leaf2").vendor_id = QLOGIC;
    let mut rig = rig_on(world);
    let judged = run(&mut rig, 2);
    let is_read = |name| {
        let guid = rig.lab.world().id(name, 1).guid;
        judged.fabric.measurements.hardware(guid).is_some()
    };
    assert!(is_read("leaf1"));
    assert!(!is_read("leaf2"));
}

#[test]
fn errors_since_boot_are_judged_until_ibmon_has_watched_for_itself() {
    let mut rig = rig();
    for name in ["node2", "node3", "leaf1"] {
        rig.lab.world().device(name).firmware.head_start = Duration::from_hours(5 * 24);
    }
    rig.count("node2", 1, Counter::RcvErrors, 30_000);
    rig.count("node3", 1, Counter::RcvErrors, 300);
    // What 40 reboots of its host leave at a switch.
    rig.count("leaf1", 1, Counter::LinkDowned, 40);
    rig.count("leaf1", 1, Counter::SymbolErrors, 30_000);
    rig.count("leaf1", 1, Counter::XmitDiscards, 30_000);

    let check = |rig: &Rig| {
        let context = Context {
            mode: Mode::OneShot,
            ..rig.context("of-checks")
        };
        Rig::start(&context).check().unwrap().judged
    };
    let first = check(&rig);
    let summaries: Vec<_> = alarms(&first).iter().map(|it| it.summary()).collect();
    assert_eq!(summaries.len(), 1, "{summaries:?}");
    let words = "node2 mlx5_0 port 1 counted PortRcvErrors 30000 in the 5 days since it started";
    assert!(summaries[0].contains(words), "{summaries:?}");

    rig.lab.pass(600);
    let has_errors = |judged: &Judged| {
        let mut alarms = alarms(judged).into_iter();
        alarms.any(|alarm| alarm.check == CheckKind::LinkErrors)
    };
    assert!(!has_errors(&check(&rig)));
    assert!(!has_errors(&run(&mut rig, 3)), "in a daemon");
}

#[test]
fn a_wrong_key_costs_each_device_one_request_and_is_a_warning() {
    let mut world = World::tree(2, 3, 2);
    for device in &mut world.devices {
        device.firmware.vs_key = 0x5EC2E7;
    }
    let mut rig = rig_on(world.clone());
    let judged = run(&mut rig, SWEEPS_TO_NEXT_READING);
    assert_eq!(rig.lab.take_vendor_requests(), 10);
    assert_eq!(alarms(&judged)[0].check, CheckKind::PhyUnread);
    assert_eq!(alarms(&judged)[0].severity, Severity::Warning);

    let key_file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&key_file, "0x5ec2e7\n").unwrap();
    let mut rig = rig_on(world);
    rig.config.phy.vs_key_file = Some(key_file.path().into());
    assert_eq!(run(&mut rig, 2).fabric.measurements.phy_gaps, []);
}

/// A fault that only the physical layer shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Errors { leaf: u8, port: u8 },
    Dim { leaf: u8, port: u8 },
    Fan { leaf: u8 },
}

impl Fault {
    fn set(self, rig: &Rig, is_there: bool) {
        let name = |leaf: u8| format!("leaf{leaf}");
        match self {
            Self::Errors { leaf, port } => {
                set_ber(rig, &name(leaf), port, if is_there { 1e-10 } else { 0.0 })
            }
            Self::Dim { leaf, port } => {
                rig.lab.world().port(&name(leaf), port).signal.is_dim = is_there
            }
            Self::Fan { leaf } => {
                rig.lab.world().device(&name(leaf)).firmware.has_slow_fan = is_there
            }
        }
    }

    fn place(self) -> String {
        match self {
            Self::Errors { leaf, port } | Self::Dim { leaf, port } => {
                format!("leaf{leaf} port {port}")
            }
            Self::Fan { leaf } => format!("leaf{leaf}"),
        }
    }
}

fn places_of_alarms(judged: &Judged) -> BTreeSet<String> {
    let ends = alarms(judged)
        .into_iter()
        .filter_map(|finding| finding.ends.iter().find(|end| end.name.starts_with("leaf")));
    ends.map(ToString::to_string).collect()
}

/// Faults come and go at random, among restarts and silences. After each chapter the alarms are
/// those of the faults, one for a cable, and in between no alarm of a lasting fault is missing.
#[test]
fn stories_of_failing_cables_and_fans_are_told_truly() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut rig = rig();
        rig.config.phy.interval = Interval(Duration::from_secs(30));
        let mut faults = BTreeSet::new();
        run(&mut rig, 2);
        for chapter in 0..8 {
            let (leaf, port) = (random.u8(1..=2), random.u8(1..=5));
            let fault = [
                Fault::Errors { leaf, port },
                Fault::Dim { leaf, port },
                Fault::Fan { leaf },
            ][random.usize(..3)];
            let fault = if random.bool() {
                fault
            } else {
                faults.first().copied().unwrap_or(fault)
            };
            let is_new = !faults.remove(&fault);
            let lasting: BTreeSet<_> = faults.iter().map(|fault: &Fault| fault.place()).collect();
            faults.extend(is_new.then_some(fault));
            fault.set(&rig, is_new);

            let mut sweeps = 12;
            match random.u8(..6) {
                0 | 1 => rig.stop(),
                2 => {
                    rig.lab.world().device("leaf1").firmware.manner = Manner::Silent;
                    assert!(places_of_alarms(&run(&mut rig, 5)).is_superset(&lasting));
                    rig.lab.world().device("leaf1").firmware.manner = Manner::Sound;
                    rig.lab.pass(3600);
                    sweeps += 2;
                }
                _ => {}
            }
            for _ in 0..sweeps {
                let told = places_of_alarms(&run(&mut rig, 1));
                assert!(
                    told.is_superset(&lasting),
                    "seed {seed}, chapter {chapter}: {told:?}"
                );
            }
            let judged = run(&mut rig, 1);
            let truth: BTreeSet<_> = faults.iter().map(|fault| fault.place()).collect();
            assert_eq!(
                places_of_alarms(&judged),
                truth,
                "seed {seed}, chapter {chapter}"
            );
            assert_eq!(alarms(&judged).len(), truth.len());
        }
    }
}

#[test]
fn a_large_fabric_is_read_again_in_parts() {
    let mut rig = rig_on(World::three_tiers(14, 10));
    rig.config.phy.interval = toml::Value::from("1m").try_into().unwrap();
    let mut first_read_by = None;
    let mut read_again = BTreeSet::new();
    for sweep in 0..10 {
        let fabric = rig.read();
        rig.idle(2);
        let measured = fabric.measurements.ports.values();
        let times = measured.map(|it| it.phy.as_ref().unwrap().time);
        if sweep == 1 {
            first_read_by = times.clone().max();
        }
        read_again.insert(times.filter(|&time| Some(time) > first_read_by).count());
    }
    let counts = Vec::from_iter(read_again);
    assert!(matches!(counts[..], [0, 8192..8400, 8400]), "{counts:?}");
}
