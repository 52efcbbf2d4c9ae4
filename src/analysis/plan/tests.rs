use std::{collections::BTreeMap, sync::Arc};

use super::{Plan, PlanFile, Shard, find_samplers};
use crate::{
    analysis::Graph,
    app::testing::{Rig, World},
    model::{Counter, Fabric, Guid, NodeKind, Severity},
};

fn with_plan<T>(world: &World, samplers: &str, look: impl FnOnce(&Plan) -> T) -> T {
    let fabric = Rig::look(world);
    let plan = Plan::new(
        &Graph::new(&fabric.topology),
        find_samplers(samplers, &fabric.topology).unwrap(),
    );
    assert_eq!(
        (0..plan.samplers.len())
            .map(|sampler| plan.load(sampler))
            .sum::<usize>(),
        2 * fabric.topology.links().count()
    );
    look(&plan)
}

#[test]
fn loads_are_even_on_any_shape_wherever_the_samplers_are() {
    let mut random = fastrand::Rng::with_seed(3);
    for (world, hosts, switch) in [
        (World::three_tiers(6, 6), 216, 12.0),
        (World::torus(7), 98, 6.0),
        (World::tree(2, 30, 1), 60, 31.0),
    ] {
        for count in [1, 2, 3, 5, 9] {
            let samplers: String = random
                .choose_multiple(1..=hosts, count)
                .iter()
                .map(|host| format!("node{host}\n"))
                .collect();
            with_plan(&world, &samplers, |plan| {
                let loads: Vec<_> = (0..count)
                    .map(|sampler| plan.load(sampler) as f64)
                    .collect();
                let mean = loads.iter().sum::<f64>() / count as f64;
                let slack = if hosts > 60 { 0.05 * mean } else { switch };
                assert!(
                    loads.iter().all(|load| (load - mean).abs() <= slack),
                    "{loads:?}"
                );
                assert!(plan.mean_hops().plan <= plan.mean_hops().round_robin);
            });
        }
    }
}

#[test]
fn with_a_sampler_in_each_pod_every_device_has_its_nearest() {
    let hops = with_plan(
        &World::three_tiers(3, 6),
        "node1\nnode40 mlx5_0\nNODE80",
        |plan| plan.mean_hops(),
    );
    assert!(
        hops.plan == hops.nearest && hops.plan < hops.round_robin - 0.5,
        "{hops:?}"
    );
}

#[test]
fn little_moves_when_a_node_or_a_sampler_goes() {
    let owners = |world: &World, samplers| -> BTreeMap<Guid, String> {
        with_plan(world, samplers, |plan| {
            plan.devices
                .iter()
                .zip(&plan.owners)
                .map(|(device, &owner)| (device.guid(), plan.samplers[owner].name.clone()))
                .collect()
        })
    };
    let mut world = World::three_tiers(8, 6);
    let before = owners(&world, "node1\nnode2\nnode100\nnode150\nnode280");
    let moved = |after: BTreeMap<_, _>| {
        after
            .iter()
            .filter(|(guid, owner)| before[guid] != **owner && before[guid] != "node150")
            .count()
    };
    assert_eq!(
        before,
        owners(&world, "node280\nnode150\nnode100\nnode2\nnode1")
    );
    assert!(moved(owners(&world, "node1\nnode2\nnode100\nnode280")) < before.len() / 6);
    world.unplug("node77", 1);
    assert!(moved(owners(&world, "node1\nnode2\nnode100\nnode150\nnode280")) < before.len() / 25);
}

#[test]
fn a_sampler_must_be_one_known_port() {
    let mut world = World::tree(1, 3, 0);
    world.device("node3").description = "node2 mlx5_1".into();
    let topology = Rig::look(&world).topology;
    let labels: Vec<_> = find_samplers(
        "# ours\r\nnode1\r\n\r\nnode2 mlx5_0\nnode2 mlx5_1",
        &topology,
    )
    .unwrap()
    .into_iter()
    .map(|sampler| sampler.label)
    .collect();
    assert_eq!(labels, ["node1", "node2_mlx5_0", "node2_mlx5_1"]);
    for (text, words) in [
        ("node2", "several adapters"),
        ("nod1", "nearest names are \"node1\""),
        ("node1\nnode1 mlx5_0", "same port"),
        ("", "no sampler"),
    ] {
        assert!(
            find_samplers(text, &topology)
                .unwrap_err()
                .message
                .contains(words),
            "{text}"
        );
    }
}

#[test]
fn shards_read_reset_and_report_each_thing_once_even_what_the_plan_lacks() {
    let mut world = World::tree(3, 4, 2);
    let text = with_plan(&world, "node1\nnode5\nnode9", |plan| {
        serde_json::to_string(&PlanFile::new("compute", plan)).unwrap()
    });
    for leaf in ["leaf1", "leaf2", "leaf3"] {
        let host = world.add(NodeKind::Ca, "new", 1);
        world.cable((host, 1), (world.index(leaf), 7));
    }
    world.on_link("leaf2", 5, |jack| jack.width_code = 1);
    world.device("node12").is_sma_silent = true;
    world.jack("node7", 1).lid = 99;
    let rig = Rig::new(world).resetting_at(80);
    let mut monitors = ["node1", "node5", "node9"].map(|name| {
        let shard = Some(Arc::new(Shard::parse(&text, name).unwrap()));
        let context = crate::app::pipeline::Context {
            shard,
            ..rig.context(name)
        };
        crate::app::pipeline::open_subnets(&context, |_| {})
            .unwrap()
            .monitors
            .remove(0)
    });
    monitors
        .iter_mut()
        .for_each(|monitor| drop(monitor.sweep(&|_, _| true)));
    rig.lab.pass(10);
    rig.lab
        .world()
        .on_link("leaf3", 6, |jack| jack.count(Counter::LinkDowned, 250));
    rig.count("spine1", 1, Counter::SymbolErrors, 900);
    rig.lab.take_seen();
    let fabrics = monitors.each_mut().map(|monitor| {
        let mut fabric = monitor.sweep(&|_, _| true).unwrap();
        monitor.check(&mut fabric);
        monitor.reset(&fabric).unwrap();
        fabric
    });
    let sum = |count: fn(&Fabric) -> usize| fabrics.iter().map(count).sum::<usize>();
    assert_eq!(
        [
            sum(|it| it.read_ports().count()),
            sum(|it| it.ports().count()),
            sum(|it| it.gaps.len())
        ],
        [41, 41, 1]
    );
    assert_eq!(
        rig.lab.take_seen().iter().filter(|mad| mad.is_set).count(),
        2
    );
    let mut checks: Vec<_> = fabrics
        .iter()
        .flat_map(|it| it.verdict().findings.clone())
        .map(|it| (it.check, it.severity > Severity::Info, it.fabric))
        .collect();
    checks.sort();
    let expected = [
        "link_degraded",
        "link_errors",
        "link_flapping",
        "node_silent",
        "sm_no_standby",
    ];
    assert_eq!(
        checks,
        expected.map(|check| (
            check.to_owned(),
            check != "sm_no_standby",
            "compute".to_owned()
        ))
    );
}
