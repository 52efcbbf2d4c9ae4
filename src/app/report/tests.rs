use super::Report;
use crate::{
    app::testing::{Rig, World},
    model::{Counter, NodeKind},
};

#[test]
fn every_port_is_read_or_accounted_for_and_nothing_is_changed_or_disclosed() {
    let mut world = World::tree(1, 3, 0);
    let [second, ethernet, down, dead] =
        ["second", "ethernet", "down", "dead"].map(|name| world.add(NodeKind::Ca, name, 1));
    let switch = world.add(NodeKind::Switch, "other", 4);
    [(second, 1), (ethernet, 2), (dead, 3)]
        .into_iter()
        .for_each(|(host, port)| world.cable((host, 1), (switch, port)));
    (
        world.device("ethernet").link_layer,
        world.device("dead").is_sma_silent,
    ) = ("Ethernet", true);
    world
        .adapters
        .extend((1..).map(|n| format!("mlx5_{n}")).zip([
            dead,
            ethernet,
            down,
            second,
            world.index("node2"),
        ]));
    world
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.jacks)
        .for_each(|jack| jack.m_key = 0x5EC2E75EC2E7);
    let mut rig = Rig::new(world).resetting_at(25);
    rig.config.mad.m_key = crate::mad::MKey::new(0x5EC2E75EC2E7);
    rig.count("node3", 1, Counter::SymbolErrors, 65_000);
    rig.lab.take_seen();

    let report =
        Report::gather(&rig.context("state"), &[], &["echo hello", "no-such-tool"]).unwrap();
    let summary = report.summary();
    let expected = [
        "mlx5_0:1: read: 4 nodes, 6 ports, 0 gaps",
        "mlx5_1:1: failed: the local port does not answer",
        "mlx5_2:1: skipped: it is in Ethernet mode",
        "mlx5_3:1: skipped: it is down",
        "mlx5_4:1: partial: 3 nodes",
        "mlx5_5:1: read: 4 nodes",
        "no-such-tool: not installed",
    ];
    assert!(
        summary.lines().count() == 7
            && summary
                .lines()
                .zip(expected)
                .all(|(line, start)| line.starts_with(start)),
        "{summary}"
    );
    let file = |name: &str| {
        String::from_utf8(
            report
                .files
                .iter()
                .find(|file| file.0 == name)
                .unwrap()
                .1
                .clone(),
        )
        .unwrap()
    };
    assert_eq!(
        (
            file("snapshot.json").matches("\"sources\"").count(),
            file("tools/echo.txt").as_str()
        ),
        (2, "hello\n")
    );
    assert!(
        file("mlx5_5-1/counters.txt").contains("SymbolErrorCounter=65000")
            && file("mlx5_4-1/hosts.txt").contains("second")
    );
    assert!(!report.is_complete() && rig.lab.take_seen().iter().all(|mad| !mad.is_set));
    assert!(
        report
            .files
            .iter()
            .all(|(name, _)| !file(name).to_lowercase().contains("5ec2e7")
                && !file(name).contains(&0x5EC2E75EC2E7_u64.to_string()))
    );
}
