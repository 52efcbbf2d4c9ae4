//! Verdicts on rail fabrics with one planted fault each, and on what is uneven by design.

use crate::{
    app::testing::{Rig, World},
    model::{CheckKind, Finding, NodeKind, Severity, Speed},
};

const WIDTH_2X: u8 = 16;

/// Four units of 8 hosts on 4 rails. The uplinks of a leaf are in ports 9 to 16.
fn cluster() -> World {
    World::rails(4, 8, 4, 8)
}

fn warnings_after(rig: &mut Rig, sweeps: usize) -> Vec<Finding> {
    let mut findings = Vec::new();
    for _ in 0..sweeps {
        let fabric = rig.sweep();
        findings.clone_from(&rig.judge(fabric).verdict.findings);
    }
    findings.retain(|finding| finding.severity > Severity::Info);
    findings
}

fn warnings(world: World) -> Vec<Finding> {
    warnings_after(&mut Rig::new(world), 2)
}

#[track_caller]
fn only_warning(world: World) -> Finding {
    let mut findings = warnings(world);
    assert_eq!(findings.len(), 1, "{findings:#?}");
    findings.remove(0)
}

fn cross(world: &mut World, first: (&str, u8), second: (&str, u8)) {
    let mut peer_of = |(name, port): (&str, u8)| {
        let peer = world.port(name, port).peer.unwrap();
        world.unplug(name, port);
        (peer.device, peer.port)
    };
    let first_peer = peer_of(first);
    let second_peer = peer_of(second);
    world.cable((world.index(first.0), first.1), second_peer);
    world.cable((world.index(second.0), second.1), first_peer);
}

#[test]
fn a_crossed_pair_is_one_finding_with_its_cure() {
    let mut world = cluster();
    cross(&mut world, ("leaf-u1-r2", 5), ("leaf-u1-r3", 5));
    let finding = only_warning(world);
    assert_eq!(finding.check, CheckKind::Miscabled);
    assert_eq!(*finding.hosts, ["gpu5"]);
    assert_eq!(
        finding.summary(),
        "gpu5 mlx5_2 is on leaf-u1-r3 instead of leaf-u1-r2, gpu5 mlx5_3 is on leaf-u1-r2 instead \
         of leaf-u1-r3; 7 of the 8 hosts on these leaves follow the pattern"
    );
    assert_eq!(
        finding.advice(),
        "swap the cables in leaf-u1-r2 port 5 and leaf-u1-r3 port 5"
    );
}

#[test]
fn cables_crossed_between_two_hosts_are_one_finding() {
    let mut world = cluster();
    cross(&mut world, ("leaf-u1-r2", 5), ("leaf-u2-r0", 3));
    let finding = only_warning(world);
    assert_eq!(*finding.hosts, ["gpu5", "gpu11"]);
    assert_eq!(
        finding.advice(),
        "swap the cables in leaf-u1-r2 port 5 and leaf-u2-r0 port 3"
    );
}

#[test]
fn three_cables_in_a_circle_each_take_the_port_of_the_next() {
    let mut world = cluster();
    cross(&mut world, ("leaf-u1-r1", 5), ("leaf-u1-r2", 5));
    cross(&mut world, ("leaf-u1-r2", 5), ("leaf-u1-r3", 5));
    let advice = only_warning(world).advice().into_owned();
    assert!(
        advice.contains("move the cable in leaf-u1-r3 port 5 to leaf-u1-r1 port 5"),
        "{advice}"
    );
    assert_eq!(advice.matches("move").count(), 3);
}

#[test]
fn a_missing_adapter_is_told_where_it_belongs() {
    let mut world = cluster();
    world.unplug("leaf-u1-r3", 7);
    let finding = only_warning(world);
    assert_eq!(*finding.hosts, ["gpu7"]);
    assert!(
        finding
            .advice()
            .starts_with("cable gpu7 mlx5_3 to leaf-u1-r3 port 7;")
    );
}

#[test]
fn a_missing_leaf_is_one_finding() {
    let mut world = cluster();
    for uplink in 9..=16 {
        world.unplug("leaf-u2-r1", uplink);
    }
    assert_eq!(
        only_warning(world).summary(),
        "a whole leaf is missing from rail 1: the 8 hosts gpu[9-16] have no link on mlx5_1; 24 of \
         the 32 hosts of this kind follow the pattern"
    );
}

#[test]
fn what_was_lost_while_watching_is_not_also_miscabled() {
    let mut rig = Rig::new(cluster());
    assert_eq!(warnings_after(&mut rig, 2), []);
    rig.lab.world().unplug("leaf-u1-r3", 7);
    rig.lab.world().unplug("leaf-u3-r0", 9);
    for uplink in 9..=16 {
        rig.lab.world().unplug("leaf-u2-r1", uplink);
    }
    let findings = warnings_after(&mut rig, 3);
    let checks: Vec<_> = findings
        .iter()
        .map(|finding| finding.check.clone())
        .collect();
    // The adapter is still within its grace.
    assert_eq!(checks, vec![CheckKind::LinkLost; 2]);
}

#[test]
fn an_uplink_in_the_wrong_spine_is_moved_back() {
    let mut world = cluster();
    world.unplug("leaf-u1-r1", 9);
    world.plug(("leaf-u1-r1", 9), ("spine2", 18));
    assert_eq!(
        only_warning(world).advice(),
        "move the cable in spine2 port 18 to spine1 port 2"
    );
}

#[test]
fn missing_uplinks_are_one_finding_for_their_leaf_or_their_spine() {
    let mut world = cluster();
    world.unplug("leaf-u1-r1", 9);
    world.unplug("leaf-u1-r1", 10);
    let finding = only_warning(world);
    assert_eq!(finding.check, CheckKind::UplinkImbalance);
    assert_eq!(
        finding.advice(),
        "cable leaf-u1-r1 port 9 to spine1 port 2; cable leaf-u1-r1 port 10 to spine2 port 2"
    );

    let mut world = cluster();
    for port in 5..=9 {
        world.unplug("spine3", port);
    }
    assert!(
        only_warning(world)
            .summary()
            .starts_with("spine3 lacks 5 cables")
    );
}

#[test]
fn a_cable_within_a_tier_is_one_finding_with_the_uplinks_it_displaced() {
    for far in [("leaf-u1-r2", 9), ("leaf-u1-r1", 10)] {
        let mut world = cluster();
        world.unplug("leaf-u1-r1", 9);
        world.unplug(far.0, far.1);
        world.plug(("leaf-u1-r1", 9), far);
        let advice = only_warning(world).advice().into_owned();
        assert!(advice.starts_with("take out the cable between"), "{advice}");
        assert!(advice.contains("cable leaf-u1-r1 port 9 to spine1 port 2"));
    }
}

#[test]
fn an_adapter_on_a_spine_is_moved_to_its_leaf() {
    let mut world = cluster();
    world.unplug("leaf-u1-r1", 4);
    world.plug(("gpu4 mlx5_1", 1), ("spine3", 18));
    assert_eq!(
        only_warning(world).advice(),
        "move the cable in spine3 port 18 to leaf-u1-r1 port 4"
    );
}

#[test]
fn slow_hosts_and_a_slow_leaf_are_one_finding_each() {
    let mut world = cluster();
    for (rail, port) in itertools::iproduct!(0..4, 1..=2) {
        world.on_link(&format!("leaf-u2-r{rail}"), port, |end| {
            end.width_code = WIDTH_2X
        });
    }
    let finding = only_warning(world);
    assert!(
        finding
            .summary()
            .starts_with("8 links of gpu[9-10] are slow")
    );

    let mut world = cluster();
    for uplink in 9..=16 {
        world.on_link("leaf-u2-r3", uplink, |end| end.speed = Speed::Edr);
    }
    let finding = only_warning(world);
    assert!(
        finding
            .summary()
            .starts_with("8 links of leaf-u2-r3 are slow")
    );
}

#[test]
fn storage_and_login_hosts_are_not_compared_with_gpu_hosts() {
    let mut world = cluster();
    let adapters = [
        ("oss1 mlx5_0", "leaf-u1-r2"),
        ("oss1 mlx5_1", "leaf-u1-r0"),
        ("oss2 mlx5_0", "leaf-u2-r0"),
        ("oss2 mlx5_1", "leaf-u3-r0"),
        ("login1 mlx5_0", "leaf-u4-r3"),
        ("ufm1 mlx5_0", "spine1"),
    ];
    for (name, switch) in adapters {
        world.add(NodeKind::Ca, name, 1);
        world.plug((name, 1), (switch, 18));
    }
    assert_eq!(warnings(world.manage_from("gpu1 mlx5_0")), []);
}

#[test]
fn a_half_filled_last_unit_with_half_the_uplinks_is_a_design() {
    let mut world = cluster();
    for (rail, port) in itertools::iproduct!(0..4, 5..=12) {
        world.unplug(&format!("leaf-u4-r{rail}"), port);
    }
    assert_eq!(warnings(world), []);
}

#[test]
fn a_switch_with_another_role_may_have_other_uplinks() {
    let mut world = cluster();
    world.add(NodeKind::Switch, "storage1", 8);
    for (port, spine) in (1..=4).zip(["spine1", "spine1", "spine2", "spine3"]) {
        world.plug(("storage1", port), (spine, 16 + port));
    }
    assert_eq!(warnings(world), []);
}

#[test]
fn a_unit_may_number_its_rails_in_its_own_way() {
    let mut world = cluster();
    for port in 1..=8 {
        cross(&mut world, ("leaf-u3-r0", port), ("leaf-u3-r3", port));
    }
    assert_eq!(warnings(world), []);
}

#[test]
fn fabrics_without_rails_are_quiet() {
    for world in [
        World::tree(4, 6, 2),
        World::three_tiers(4, 4),
        World::torus(4),
    ] {
        assert_eq!(warnings(world), []);
    }
}

#[test]
fn the_other_units_settle_a_bare_majority() {
    let mut world = cluster();
    for port in 1..=3 {
        cross(&mut world, ("leaf-u2-r2", port), ("leaf-u2-r3", port));
    }
    assert_eq!(warnings(world).len(), 3);
}

#[test]
fn two_hosts_with_half_their_cables_exchanged_are_one_finding() {
    let mut world = cluster();
    for rail in 0..2 {
        cross(
            &mut world,
            (&format!("leaf-u1-r{rail}"), 5),
            (&format!("leaf-u2-r{rail}"), 3),
        );
    }
    assert_eq!(only_warning(world).advice().matches("swap").count(), 2);
}

#[test]
fn storage_hosts_may_spill_over_to_other_leaves() {
    let mut world = cluster();
    for (number, port, first_rail) in [(1, 17, 0), (2, 18, 0), (3, 19, 0), (4, 20, 0), (5, 17, 2)] {
        for adapter in 0..2 {
            let name = format!("oss{number} mlx5_{adapter}");
            world.add(NodeKind::Ca, &name, 1);
            world.plug(
                (&name, 1),
                (&format!("leaf-u1-r{}", first_rail + adapter), port),
            );
        }
    }
    assert_eq!(warnings(world), []);
}
