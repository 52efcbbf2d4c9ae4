use std::{fs, sync::Arc};

use crate::{
    app::{
        pipeline::open_subnets,
        testing::{Fate, Rig, World},
    },
    model::{Fabric, Lid, NodeKind, Port, PortState, SmState, Speed, Width},
};

fn census(fabric: &Fabric) -> (usize, usize) {
    (
        fabric.topology.nodes().len(),
        fabric.topology.links().count(),
    )
}

fn port(rig: &Rig, fabric: &Fabric, name: &str, number: u8) -> Port {
    fabric
        .topology
        .port(rig.lab.world().id(name, number))
        .unwrap()
        .1
        .clone()
}

#[test]
fn finds_the_same_from_an_adapter_and_from_a_switch() {
    let mut rig = Rig::new(World::tree(3, 4, 2));
    let from_host = rig.describe();
    assert_eq!(
        (census(&from_host), from_host.is_complete()),
        ((17, 18), true)
    );
    rig.stop();
    let spine = rig.lab.world().index("spine2");
    rig.lab.world().adapters = vec![("switch0".into(), spine)];
    let from_switch = rig.sweep();
    assert_eq!(from_switch.topology, from_host.topology);
    assert_eq!(
        (from_switch.read_ports().count(), from_switch.is_complete()),
        (36, true)
    );
}

#[test]
fn two_adapters_back_to_back_are_a_fabric() {
    let mut world = World::default();
    let ends = ["a", "b"].map(|name| (world.add(NodeKind::Ca, name, 2), 2));
    world.cable(ends[0], ends[1]);
    let fabric = Rig::new(world.manage_from("a")).sweep();
    assert_eq!(
        (
            census(&fabric),
            fabric.read_ports().count(),
            fabric.is_complete()
        ),
        ((2, 1), 2, true)
    );
}

#[test]
fn end_nodes_with_several_ports_are_never_walked_through() {
    let mut world = World::tree(2, 2, 1);
    world.add(NodeKind::Router, "router", 3);
    world.add(NodeKind::Switch, "elsewhere", 4);
    world.plug(("router", 1), ("leaf1", 4));
    world.plug(("router", 2), ("leaf2", 4));
    world.plug(("router", 3), ("elsewhere", 1));
    (world.jack("router", 2).lid, world.jack("router", 2).lmc) = (64, 2);
    let mut rig = Rig::new(world);
    let fabric = rig.sweep();
    assert_eq!((census(&fabric), fabric.is_complete()), ((8, 8), true));
    let second = port(&rig, &fabric, "router", 2);
    assert_eq!((second.lid, second.lmc), (Lid::new(64), 2));
    assert!(rig.reading(&fabric, "router", 2).is_some());
}

#[test]
fn a_cable_between_two_ports_of_one_switch_is_a_link() {
    let mut world = World::tree(1, 3, 0);
    world.unplug("leaf1", 3);
    world.plug(("leaf1", 3), ("leaf1", 4));
    let fabric = Rig::new(world).sweep();
    assert_eq!((census(&fabric), fabric.is_complete()), ((3, 3), true));
}

#[test]
fn reads_every_width_and_speed_though_only_port_0_claims_them() {
    let widths = [
        (1, Width::X1),
        (16, Width::X2),
        (2, Width::X4),
        (4, Width::X8),
        (8, Width::X12),
    ];
    let cases = || (1..).zip(Speed::ALL.iter().zip(widths.iter().cycle()));
    let mut world = World::tree(1, 9, 0);
    cases().for_each(|(n, (&speed, width))| {
        world.on_link("leaf1", n, |jack| {
            (jack.speed, jack.width_code) = (speed, width.0)
        })
    });
    let mut rig = Rig::new(world);
    let fabric = rig.describe();
    for (n, (&speed, width)) in cases() {
        for end in [
            port(&rig, &fabric, "leaf1", n),
            port(&rig, &fabric, &format!("node{n}"), 1),
        ] {
            assert_eq!((end.speed, end.width), (Some(speed), Some(width.1)));
            assert_eq!(end.enabled.unwrap().speeds().last(), Some(speed));
            assert_eq!(end.enabled.unwrap().widths().last(), Some(Width::X4));
        }
    }
    assert_eq!(
        port(&rig, &fabric, "leaf1", 10).width,
        None,
        "a down port has no width"
    );
}

#[test]
fn a_link_of_unknown_speed_stays_without_a_rate() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    rig.lab.tamper(|seen, reply| {
        if seen.is_smp && seen.attribute == 0x15 {
            reply[64 + 56] |= 0x60;
        }
        Fate::Arrives
    });
    let fabric = rig.describe();
    let end = port(&rig, &fabric, "leaf1", 2);
    assert_eq!(
        (end.remote.is_some(), end.speed, end.data_rate_bps()),
        (true, None, None)
    );
}

#[test]
fn a_vendor_attribute_goes_only_to_devices_known_to_have_it() {
    let mut world = World::tree(1, 2, 0);
    world.on_link("leaf1", 2, |jack| jack.speed = Speed::Qdr);
    world.device("node2").device_id = 0x7322;
    let mut rig = Rig::new(world);
    rig.lab.take_seen();
    rig.describe();
    let asked: Vec<_> = rig
        .lab
        .take_seen()
        .iter()
        .filter(|mad| mad.attribute == 0xFF90)
        .map(|mad| mad.device)
        .collect();
    assert_eq!(asked, [rig.lab.world().index("leaf1")]);
}

#[test]
fn without_a_subnet_manager_the_topology_is_whole_and_no_counter_is_asked_for() {
    let mut world = World::tree(2, 2, 1);
    world
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.jacks)
        .for_each(|jack| (jack.state, jack.lid) = (2, 0));
    world.device("node1").sm = None;
    let mut rig = Rig::new(world);
    let described = rig.describe();
    assert_eq!(
        (census(&described), described.is_complete()),
        ((7, 6), true)
    );
    assert_eq!(
        port(&rig, &described, "node3", 1).state,
        Some(PortState::Init)
    );
    let swept = rig.sweep();
    assert_eq!(
        (swept.effort.pmas, Rig::gaps(&swept)),
        (0, vec!["counters node1:1".to_owned()])
    );
}

#[test]
fn lists_every_subnet_manager_and_a_hung_one_is_a_gap() {
    let mut world = World::tree(2, 2, 1);
    world.device("spine1").sm = Some((2, 7, 5));
    world.device("node4").sm = Some((2, 1, 5));
    let hung = world.index("node4");
    let mut rig = Rig::new(world);
    rig.lab.tamper(move |seen, _| {
        if (seen.device, seen.attribute) == (hung, 0x20) {
            Fate::Vanishes
        } else {
            Fate::Arrives
        }
    });
    let fabric = rig.describe();
    let managers: Vec<_> = fabric
        .subnet_managers
        .iter()
        .map(|sm| (sm.state.unwrap(), sm.priority, sm.activity))
        .collect();
    assert_eq!(
        managers,
        [(SmState::Standby, 7, 5), (SmState::Master, 15, 100)]
    );
    assert_eq!(Rig::gaps(&fabric), ["subnet_manager node4:1"]);
}

#[test]
fn a_silent_host_is_a_gap_at_its_switch_port() {
    let mut world = World::tree(2, 2, 1);
    world.device("node4").is_sma_silent = true;
    let fabric = Rig::new(world).sweep();
    assert_eq!(
        (census(&fabric), Rig::gaps(&fabric)),
        ((6, 5), vec!["peer leaf2:2".to_owned()])
    );
}

#[test]
fn a_node_that_answers_only_node_info_is_kept_with_gaps() {
    let mut world = World::tree(2, 2, 1);
    world.device("node4").refuses = vec![0x15];
    assert_eq!(
        Rig::gaps(&Rig::new(world).sweep()),
        ["port node4:1", "counters node4:1"]
    );
}

#[test]
fn a_switch_behind_a_bad_path_is_reached_by_another() {
    let mut world = World::tree(3, 2, 2);
    world.jack("spine1", 2).is_black_hole = true;
    let fabric = Rig::new(world).describe();
    assert_eq!((census(&fabric), fabric.is_complete()), ((11, 12), true));
}

#[test]
fn a_switch_that_falls_silent_after_its_first_answer_is_asked_by_another_route() {
    let mut rig = Rig::new(World::tree(3, 2, 2));
    let (leaf, mut first_route) = (rig.lab.world().index("leaf2"), None);
    rig.lab.tamper(move |seen, reply| {
        let route = reply[129..133].to_vec();
        let is_spoilt = seen.device == leaf
            && first_route.get_or_insert(route.clone()) == &route
            && seen.attribute != 0x11;
        if is_spoilt { Fate::Lost } else { Fate::Arrives }
    });
    let fabric = rig.describe();
    assert_eq!((census(&fabric), Rig::gaps(&fabric)), ((11, 12), vec![]));
}

#[test]
fn twins_are_gaps_and_are_never_polled() {
    let mut world = World::tree(2, 2, 1);
    world.device("node4").guid = world.device("node2").guid;
    let fabric = Rig::new(world).sweep();
    assert_eq!(Rig::gaps(&fabric), ["counters node2:1", "peer leaf2:2"]);
    assert!(fabric.gaps[1].error.contains("duplicate GUID"));

    let mut world = World::tree(3, 2, 2);
    world.device("leaf3").guid = world.device("leaf2").guid;
    let fabric = Rig::new(world).sweep();
    assert!(
        fabric
            .gaps
            .iter()
            .any(|gap| gap.error.contains("duplicate GUID"))
    );
}

#[test]
fn a_route_ends_at_63_hops() {
    let mut world = World::tree(1, 1, 0);
    let mut last = world.index("leaf1");
    for n in 0..70 {
        let next = world.add(NodeKind::Switch, &format!("s{n}"), 2);
        world.cable((last, 2), (next, 1));
        last = next;
    }
    let fabric = Rig::new(world).describe();
    assert_eq!(
        (fabric.topology.nodes().len(), Rig::gaps(&fabric)),
        (64, vec!["peer s61:2".to_owned()])
    );
}

#[test]
fn uses_one_key_or_a_key_for_each_port() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    rig.lab
        .world()
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.jacks)
        .for_each(|jack| jack.m_key = 0x5EC2E7);
    let refusal = open_subnets(&rig.context("state"), |_| {})
        .err()
        .unwrap()
        .message;
    assert!(refusal.contains("--m-key-file"), "{refusal}");

    let file =
        |name, text| Some(rig.dir.path().join(name)).inspect(|path| fs::write(path, text).unwrap());
    let (key, keys) = (
        file("key", "0x5ec2e7\n"),
        file("keys", "0x0000000000003001 0x0000000000000077\n\n"),
    );
    let neighbors = file("neighbors", "0x0000000000001000:2 0x0000000000003001:1\n\n");
    rig.config.mad.m_key_file = key;
    assert!(rig.sweep().is_complete());
    rig.stop();
    rig.lab.world().jack("node2", 1).m_key = 0x77;
    assert_eq!(Rig::gaps(&rig.sweep()), ["peer leaf1:2"]);
    rig.stop();
    (rig.config.mad.guid2mkey, rig.config.mad.neighbors) = (keys, neighbors);
    let fabric = rig.sweep();
    assert!(fabric.is_complete());
    assert!(!format!("{fabric:?}{:?}", rig.config).contains(&0x5EC2E7.to_string()));
}

#[test]
fn each_subnet_is_swept_once_even_with_the_same_lids() {
    let mut world = World::tree(1, 3, 0);
    let (switch, adapter) = (
        world.add(NodeKind::Switch, "other", 2),
        world.add(NodeKind::Ca, "second", 1),
    );
    world.cable((switch, 1), (adapter, 1));
    (world.jack("other", 0).lid, world.jack("second", 1).lid) = (1, 2);
    world.adapters.extend([
        ("mlx5_1".into(), world.index("node2")),
        ("mlx5_2".into(), adapter),
    ]);
    let rig = Rig::new(world);
    let fabrics = open_subnets(&rig.context("state"), |_| {})
        .unwrap()
        .each(|_, monitor| monitor.sweep(&|_, _| true));
    let summary: Vec<_> = fabrics
        .iter()
        .map(|it| (it.name(), it.sources.len(), it.read_ports().count()))
        .collect();
    assert_eq!(summary, [("mlx5_0:1", 2, 6), ("mlx5_2:1", 1, 2)]);
}

#[test]
fn an_unplugged_host_leaves_its_name_on_the_port() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    let first = rig.sweep();
    rig.rediscover();
    assert!(Arc::ptr_eq(&first.topology, &rig.sweep().topology));
    rig.lab.world().unplug("leaf1", 2);
    rig.stop();
    let fabric = rig.sweep();
    let down = port(&rig, &fabric, "leaf1", 2);
    assert_eq!(
        (down.remote, down.last_remote.unwrap().name.as_str()),
        (None, "node2 mlx5_0")
    );
}

#[test]
fn no_corruption_of_replies_causes_a_panic_a_hang_or_a_one_sided_link() {
    let mut rig = Rig::new(World::tree(3, 3, 2));
    let mut context = rig.context("state");
    context.state = Arc::new(crate::state::State::unkept().into());
    rig.stop();
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let odds = random.u8(2..30);
        rig.lab.tamper(move |_, reply| {
            while random.u8(..odds) == 0 {
                let at = if random.u8(..4) == 0 {
                    random.usize(..24)
                } else {
                    random.usize(64..128)
                };
                reply[at] = if random.bool() {
                    random.u8(..)
                } else {
                    random.u8(..6)
                };
            }
            Fate::Arrives
        });
        context.will_read_every_port = seed % 2 == 0;
        let Ok(mut subnets) = open_subnets(&context, |_| {}) else {
            continue;
        };
        for fabric in subnets.each(|_, monitor| monitor.sweep(&|_, _| true)) {
            for (node, port) in fabric.topology.ports() {
                let back = port
                    .remote
                    .map(|id| fabric.topology.port(id).unwrap().1.remote.unwrap());
                assert!(
                    back.is_none_or(|id| id == node.port_id(port)),
                    "seed {seed}"
                );
            }
        }
    }
}
