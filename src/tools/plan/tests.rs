//! Sampling plans: how even and how stable they are, and how shards share the work.

use std::{collections::BTreeMap, sync::Arc};

use super::{Plan, PlanFile, Shard, find_samplers};
use crate::{
    app::{
        pipeline::{Context, EVERY_PORT, Mode},
        testing::{Rig, World},
    },
    model::{Counter, Fabric, Guid, NodeKind, Severity},
};

/// Plans the world for those samplers, and checks that the plan reads both ends of every link.
fn with_plan<T>(world: &World, samplers: &str, look: impl FnOnce(&Plan) -> T) -> T {
    let fabric = Rig::look(world);
    let samplers = find_samplers(samplers, &fabric.topology).unwrap();
    let plan = Plan::new(&fabric.plant().structure().graph, samplers);
    let ports: usize = loads(&plan).iter().sum();
    assert_eq!(ports, 2 * fabric.topology.all_links().count());
    look(&plan)
}

fn loads(plan: &Plan) -> Vec<usize> {
    (0..plan.samplers.len())
        .map(|sampler| plan.load(sampler))
        .collect()
}

/// `slack` gives how far from the mean a load may be.
#[track_caller]
fn assert_even(world: &World, hosts: usize, random: &mut fastrand::Rng, slack: fn(f64) -> f64) {
    for count in [1, 2, 3, 5, 9] {
        let chosen = random.choose_multiple(1..=hosts, count);
        let samplers: String = chosen.iter().map(|host| format!("node{host}\n")).collect();
        with_plan(world, &samplers, |plan| {
            let loads = loads(plan);
            let mean = loads.iter().sum::<usize>() as f64 / count as f64;
            for &load in &loads {
                assert!((load as f64 - mean).abs() <= slack(mean), "{loads:?}");
            }
            assert!(plan.mean_hops().plan <= plan.mean_hops().round_robin);
        });
    }
}

#[test]
fn loads_are_even_on_any_shape_wherever_the_samplers_are() {
    let random = &mut fastrand::Rng::with_seed(3);
    assert_even(&World::three_tiers(6, 6), 216, random, |mean| 0.05 * mean);
    assert_even(&World::torus(7), 98, random, |mean| 0.05 * mean);
    // A switch is not shared between samplers, and here one has 31 ports.
    assert_even(&World::tree(2, 30, 1), 60, random, |_| 31.0);
}

#[test]
fn with_a_sampler_in_each_pod_every_device_has_its_nearest() {
    let world = World::three_tiers(3, 6);
    let hops = with_plan(&world, "node1\nnode40 mlx5_0\nNODE80", |plan| {
        plan.mean_hops()
    });
    assert_eq!(hops.plan, hops.nearest);
    assert!(hops.plan < hops.round_robin - 0.5, "{hops:?}");
}

/// The name of each device's sampler.
fn owners(world: &World, samplers: &str) -> BTreeMap<Guid, String> {
    with_plan(world, samplers, |plan| {
        let mut owners = BTreeMap::new();
        for (device, &owner) in plan.devices.iter().zip(&plan.owners) {
            owners.insert(device.guid(), plan.samplers[owner].name.clone());
        }
        owners
    })
}

#[test]
fn little_moves_when_a_node_or_a_sampler_goes() {
    const ALL: &str = "node1\nnode2\nnode100\nnode150\nnode280";
    const ALL_REVERSED: &str = "node280\nnode150\nnode100\nnode2\nnode1";
    const WITHOUT_NODE150: &str = "node1\nnode2\nnode100\nnode280";
    let mut world = World::three_tiers(8, 6);
    let before = owners(&world, ALL);
    let moved = |mut after: BTreeMap<Guid, String>| {
        after.retain(|guid, owner| before[guid] != *owner && before[guid] != "node150");
        after.len()
    };
    assert_eq!(before, owners(&world, ALL_REVERSED));
    assert!(moved(owners(&world, WITHOUT_NODE150)) < before.len() / 6);
    world.unplug("node77", 1);
    assert!(moved(owners(&world, ALL)) < before.len() / 25);
}

#[test]
fn a_sampler_must_be_one_known_port() {
    let mut world = World::tree(1, 3, 0);
    world.device("node3").description = "node2 mlx5_1".into();
    let topology = Rig::look(&world).topology;
    let text = "# ours\r\nnode1\r\n\r\nnode2 mlx5_0\nnode2 mlx5_1";
    let samplers = find_samplers(text, &topology).unwrap();
    let labels: Vec<_> = samplers.iter().map(|sampler| &sampler.label).collect();
    assert_eq!(labels, ["node1", "node2_mlx5_0", "node2_mlx5_1"]);

    let refusal = |text| find_samplers(text, &topology).unwrap_err().message;
    assert!(refusal("node2").contains("several adapters"));
    assert!(refusal("nod1").contains("nearest names are \"node1\""));
    assert!(refusal("node1\nnode1 mlx5_0").contains("same port"));
    assert!(refusal("").contains("no sampler"));
}

#[test]
fn shards_read_reset_and_report_each_thing_once_even_what_the_plan_lacks() {
    let mut world = World::tree(3, 4, 2);
    let plan_text = with_plan(&world, "node1\nnode5\nnode9", |plan| {
        serde_json::to_string(&PlanFile::new("compute", plan)).unwrap()
    });
    for leaf in ["leaf1", "leaf2", "leaf3"] {
        let host = world.add(NodeKind::Ca, "new", 1);
        world.cable((host, 1), (world.index(leaf), 7));
    }
    world.on_link("leaf2", 5, |port| port.width_code = 1);
    world.device("node12").is_sma_silent = true;
    world.port("node7", 1).lid = 99;
    let rig = Rig::new(world).resetting_at(80);
    let mut shards = ["node1", "node5", "node9"].map(|name| {
        Rig::start(&Context {
            mode: Mode::OneShot,
            shard: Some(Arc::new(Shard::parse(&plan_text, name).unwrap())),
            ..rig.context(name)
        })
    });
    for shard in &mut shards {
        shard.sweep(EVERY_PORT).unwrap();
    }

    rig.lab.pass(10);
    rig.lab
        .world()
        .on_link("leaf3", 6, |port| port.count(Counter::LinkDowned, 250));
    rig.count("spine1", 1, Counter::SymbolErrors, 900);
    rig.lab.take_seen();
    let mut results = Vec::new();
    for shard in &mut shards {
        let recorded = shard.sweep(EVERY_PORT).unwrap();
        results.push(shard.judge(recorded.fabric));
        shard.reset(recorded.permit).unwrap();
    }

    let sum = |count: fn(&Fabric) -> usize| -> usize {
        results.iter().map(|judged| count(&judged.fabric)).sum()
    };
    assert_eq!(sum(|fabric| fabric.ports_read().count()), 41);
    assert_eq!(sum(|fabric| fabric.ports().count()), 41);
    assert_eq!(sum(|fabric| fabric.gaps.len()), 1);
    let seen = rig.lab.take_seen();
    assert_eq!(seen.iter().filter(|mad| mad.is_set).count(), 2);

    let mut checks = Vec::new();
    for finding in results.iter().flat_map(|judged| &judged.verdict.findings) {
        let check = finding.check.to_string();
        assert_eq!(finding.fabric, "compute");
        assert_eq!(finding.severity == Severity::Info, check == "sm_no_standby");
        checks.push(check);
    }
    checks.sort();
    let expected = [
        "link_degraded",
        "link_errors",
        "link_flapping",
        "node_silent",
        "sm_no_standby",
    ];
    assert_eq!(checks, expected);
}
