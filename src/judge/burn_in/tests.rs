//! A burn-in on the in-memory fabric.

use super::*;
use crate::{
    app::{
        config::Config,
        testing::{Rig, World},
    },
    judge::Input,
    model::{Counter, Finding, Module, ModuleLimits, Severity, Status, Time},
};

const WIDTH_2X: u8 = 16;

/// Each reading is by a new process with no state, as from a shell.
fn burn(before: impl FnOnce(&mut World), during: impl FnOnce(&mut World)) -> BurnIn {
    let mut world = World::rails(2, 4, 2, 2);
    before(&mut world);
    let baseline = Rig::new(world.clone()).sweep();
    during(&mut world);
    compare(baseline, Rig::new(world).sweep())
}

fn compare(baseline: Fabric, now: Fabric) -> BurnIn {
    let settings = Config::default()
        .check_settings(&Default::default())
        .unwrap();
    let settings = Settings {
        input: Input::File {
            read_at: Time::default(),
        },
        ..settings
    };
    burn_in(&[baseline], &[now], None, |_| &settings)
}

fn set(world: &mut World, name: &str, port: u8, counter: Counter, value: u64) {
    let port = world.port(name, port);
    port.reboot();
    port.count(counter, value);
}

fn summaries(burn_in: &BurnIn) -> Vec<String> {
    burn_in.verdicts[0]
        .findings
        .iter()
        .filter(|finding| finding.is_alarm())
        .map(Finding::summary)
        .collect()
}

#[test]
fn old_errors_and_dropped_management_packets_pass() {
    let result = burn(
        |world| set(world, "leaf-u1-r0", 2, Counter::SymbolErrors, 900),
        |world| set(world, "leaf-u1-r0", 3, Counter::Vl15Dropped, 5),
    );
    assert_eq!(result.verdicts[0].status, Status::Ok);
    assert_eq!(result.cables, []);
    assert_eq!(result.compared, 48);
}

#[test]
fn one_new_error_fall_or_discard_fails_a_cable() {
    let result = burn(
        |world| set(world, "leaf-u1-r0", 2, Counter::SymbolErrors, 900),
        |world| {
            set(world, "leaf-u1-r0", 2, Counter::SymbolErrors, 901);
            set(world, "leaf-u1-r1", 3, Counter::LinkDowned, 1);
            set(world, "gpu3 mlx5_1", 1, Counter::LinkDowned, 1);
            set(world, "spine1", 4, Counter::XmitDiscards, 7);
        },
    );
    let counts = |cable: &BurnInCable| [cable.falls(), cable.errors(), cable.discards()];
    let counts: Vec<_> = result.cables.iter().map(counts).collect();
    assert_eq!(counts, [[1, 0, 0], [0, 1, 0], [0, 0, 7]]);
    assert_eq!(
        summaries(&result)[1],
        "since the baseline, leaf-u1-r0 port 2 raised SymbolErrorCounter by 1"
    );
}

#[test]
fn a_cable_that_is_gone_or_slower_fails() {
    let result = burn(
        |_| {},
        |world| {
            world.unplug("leaf-u2-r0", 1);
            world.on_link("leaf-u2-r1", 2, |end| end.width_code = WIDTH_2X);
        },
    );
    assert_eq!(result.cables.len(), 2);
    assert_eq!(result.cables[0].link, LinkChange::Gone);
    assert!(matches!(result.cables[1].link, LinkChange::Slower { .. }));
}

#[test]
fn cleared_or_stuck_counters_are_said_to_be_so() {
    let result = burn(
        |world| {
            set(world, "leaf-u1-r0", 1, Counter::SymbolErrors, 900);
            set(world, "leaf-u1-r0", 2, Counter::SymbolErrors, 900);
            set(world, "leaf-u1-r0", 3, Counter::LinkDowned, 255);
        },
        |world| {
            set(world, "leaf-u1-r0", 1, Counter::SymbolErrors, 4);
            set(world, "leaf-u1-r0", 2, Counter::SymbolErrors, 0);
        },
    );
    assert_eq!(
        summaries(&result),
        [
            "since the baseline, leaf-u1-r0 port 1 raised SymbolErrorCounter by at least 4; the \
             counters of leaf-u1-r0 port 1 were cleared, or their device restarted",
            "1 cable cannot be passed: counters were cleared, or their device restarted",
            "1 cable cannot be passed: counters stand at their limit",
        ]
    );
}

#[test]
fn a_dead_leaf_is_one_finding_and_a_row_for_each_cable() {
    let result = burn(
        |_| {},
        |world| {
            world.unplug("leaf-u2-r0", 5);
            world.unplug("leaf-u2-r0", 6);
        },
    );
    assert_eq!(result.cables.len(), 6);
    assert_eq!(
        summaries(&result),
        [
            "since the baseline, 2 links to leaf-u2-r0 are gone",
            "4 cables cannot be passed: counters could not be read"
        ]
    );
}

#[test]
fn a_module_over_its_alarm_stays_critical_when_its_cable_also_has_errors() {
    let mut world = World::rails(2, 4, 2, 2);
    let baseline = Rig::new(world.clone()).sweep();
    set(&mut world, "leaf-u1-r0", 2, Counter::SymbolErrors, 1);
    let port = world.id("leaf-u1-r0", 2);
    let mut now = Rig::new(world).sweep();
    let module = Module {
        temperature_c: Some(95.0),
        limits: Some(ModuleLimits {
            temperature_high_c: Some(80.0),
            ..ModuleLimits::default()
        }),
        ..Module::default()
    };
    let ports = &mut std::sync::Arc::make_mut(&mut now.measurements).ports;
    ports.entry(port).or_default().module = Some(module.into());

    let result = compare(baseline, now);
    let worst = &result.verdicts[0].findings[0];
    assert_eq!(worst.severity, Severity::Critical);
    assert!(worst.summary().contains("95"), "{}", worst.summary());
    assert_eq!(result.cables.len(), 1);
}

#[test]
fn packets_that_an_earlier_link_has_spoilt_fail_no_cable() {
    let result = burn(
        |_| {},
        |world| {
            set(world, "leaf-u1-r0", 2, Counter::RcvErrors, 40);
            set(world, "spine1", 1, Counter::RcvRemotePhysicalErrors, 40);
            set(world, "leaf-u2-r0", 5, Counter::RcvRemotePhysicalErrors, 40);
        },
    );
    assert_eq!(result.cables.len(), 1);
    assert_eq!(result.cables[0].hosts, ["gpu2"]);
}

#[test]
fn a_dim_module_has_a_row_although_its_counters_pass() {
    let mut world = World::rails(2, 4, 2, 2);
    world.port("leaf-u1-r0", 2).signal.is_dim = true;
    let read = || {
        let mut rig = Rig::new(world.clone());
        rig.config.phy.enabled = true;
        rig.sweep();
        rig.idle(300);
        rig.sweep()
    };
    let result = compare(read(), read());
    let [cable] = &result.cables[..] else {
        panic!("{:#?}", result.cables);
    };
    assert!(
        cable.has_failed() && cable.to_string().contains("dBm"),
        "{cable}"
    );
}
