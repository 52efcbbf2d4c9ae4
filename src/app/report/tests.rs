//! A report from a host that has a port in every kind of condition.

use super::Report;
use crate::{
    app::testing::{Rig, SimAdapter, World},
    mad::MKey,
    model::{Counter, NodeKind},
};

const M_KEY: u64 = 0x5EC2_E75E_C2E7;

/// Two subnets, whose every port is guarded by `M_KEY`. This host has six adapters.
fn world() -> World {
    let mut world = World::tree(1, 3, 0);
    let second = world.add(NodeKind::Ca, "second", 1);
    let ethernet = world.add(NodeKind::Ca, "ethernet", 1);
    let down = world.add(NodeKind::Ca, "down", 1);
    let dead = world.add(NodeKind::Ca, "dead", 1);
    let switch = world.add(NodeKind::Switch, "other", 4);
    world.cable((second, 1), (switch, 1));
    world.cable((ethernet, 1), (switch, 2));
    world.cable((dead, 1), (switch, 3));
    world.device("ethernet").link_layer = "Ethernet";
    world.device("dead").is_sma_silent = true;

    let on_first_subnet = world.index("node2");
    for (number, device) in (1..).zip([dead, ethernet, down, second, on_first_subnet]) {
        world
            .adapters
            .push(SimAdapter::new(format!("mlx5_{number}"), device));
    }
    for device in &mut world.devices {
        for port in &mut device.ports {
            port.m_key = M_KEY;
        }
    }
    world
}

fn text_of<'a>(report: &'a Report, name: &str) -> &'a str {
    let files = &report.archive.files;
    let file = files.iter().find(|file| file.name == name).unwrap();
    str::from_utf8(&file.contents).unwrap()
}

#[test]
fn every_port_is_read_or_accounted_for_and_nothing_is_changed_or_disclosed() {
    let mut rig = Rig::new(world()).resetting_at(25);
    rig.config.mad.m_key = MKey::new(M_KEY);
    rig.count("node3", 1, Counter::SymbolErrors, 65_000);
    rig.lab.take_seen();

    let tools = ["echo hello", "no-such-tool"];
    let report = Report::gather(&rig.context("state"), &[], &tools).unwrap();

    let summary = report.summary();
    let expected_starts = [
        "mlx5_0:1: read: 4 nodes, 6 ports, 0 gaps",
        "mlx5_1:1: failed: the local port does not answer",
        "mlx5_2:1: skipped: it is in Ethernet mode",
        "mlx5_3:1: skipped: it is down",
        "mlx5_4:1: partial: 3 nodes",
        "mlx5_5:1: read: 4 nodes",
        "no-such-tool: not installed",
    ];
    assert_eq!(summary.lines().count(), expected_starts.len(), "{summary}");
    for (line, start) in summary.lines().zip(expected_starts) {
        assert!(line.starts_with(start), "{summary}");
    }
    assert!(!report.is_complete());

    let subnets = text_of(&report, "snapshot.json").matches("\"sources\"");
    assert_eq!(subnets.count(), 2);
    assert_eq!(text_of(&report, "tools/echo.txt"), "hello\n");
    assert!(text_of(&report, "mlx5_5-1/counters.txt").contains("SymbolErrorCounter=65000"));
    assert!(text_of(&report, "mlx5_4-1/hosts.txt").contains("second"));

    // The counter is over the threshold, and yet it was not reset.
    assert!(rig.lab.take_seen().iter().all(|mad| !mad.is_set));
    for file in &report.archive.files {
        let text = text_of(&report, &file.name);
        assert!(!text.to_lowercase().contains("5ec2e7"), "{}", file.name);
        assert!(!text.contains(&M_KEY.to_string()), "{}", file.name);
    }
}
