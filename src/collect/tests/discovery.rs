//! Discovery: every shape of fabric, and every way in which a device can fail to answer.

use std::{fs, path::PathBuf, sync::Arc};

use crate::{
    app::{
        pipeline::{Context, open_subnets},
        testing::{Fate, Rig, SimAdapter, SimSm, World},
    },
    model::{Fabric, Gap, GapCause, Lid, NodeKind, Port, PortState, SmState, Speed, Width},
    state::State,
};

// Attribute IDs.
const NODE_INFO: u16 = 0x11;
const PORT_INFO: u16 = 0x15;
const SM_INFO: u16 = 0x20;
const VENDOR_PORT_INFO: u16 = 0xFF90;

/// Where the attribute starts in a MAD.
const DATA: usize = 64;

#[derive(Debug, PartialEq)]
struct Size {
    nodes: usize,
    links: usize,
}

fn size(fabric: &Fabric) -> Size {
    Size {
        nodes: fabric.topology.nodes().len(),
        links: fabric.topology.all_links().count(),
    }
}

fn port(rig: &Rig, fabric: &Fabric, name: &str, number: u8) -> Port {
    let id = rig.lab.world().id(name, number);
    fabric.topology.find_port(id).unwrap().port.clone()
}

#[test]
fn finds_the_same_from_an_adapter_and_from_a_switch() {
    let mut rig = Rig::new(World::tree(3, 4, 2));
    let from_host = rig.describe();
    assert_eq!(
        size(&from_host),
        Size {
            nodes: 17,
            links: 18
        }
    );
    assert!(from_host.is_complete());
    rig.stop();

    let spine = rig.lab.world().index("spine2");
    rig.lab.world().adapters = vec![SimAdapter::new("switch0", spine)];
    let from_switch = rig.sweep();
    assert_eq!(from_switch.topology, from_host.topology);
    assert_eq!(from_switch.ports_read().count(), 36);
    assert!(from_switch.is_complete());
}

#[test]
fn two_adapters_back_to_back_are_a_fabric() {
    let mut world = World::default();
    let a = world.add(NodeKind::Ca, "a", 2);
    let b = world.add(NodeKind::Ca, "b", 2);
    world.cable((a, 2), (b, 2));
    let fabric = Rig::new(world.manage_from("a")).sweep();
    assert_eq!(size(&fabric), Size { nodes: 2, links: 1 });
    assert_eq!(fabric.ports_read().count(), 2);
    assert!(fabric.is_complete());
}

#[test]
fn end_nodes_with_several_ports_are_never_walked_through() {
    let mut world = World::tree(2, 2, 1);
    world.add(NodeKind::Router, "router", 3);
    world.add(NodeKind::Switch, "elsewhere", 4);
    world.plug(("router", 1), ("leaf1", 4));
    world.plug(("router", 2), ("leaf2", 4));
    world.plug(("router", 3), ("elsewhere", 1));
    world.port("router", 2).lid = 64;
    world.port("router", 2).lmc = 2;
    let mut rig = Rig::new(world);
    let fabric = rig.sweep();
    assert_eq!(size(&fabric), Size { nodes: 8, links: 8 });
    assert!(fabric.is_complete());
    let second = port(&rig, &fabric, "router", 2);
    assert_eq!(second.lid, Lid::new(64));
    assert_eq!(second.lmc, 2);
    assert!(rig.reading(&fabric, "router", 2).is_some());
}

#[test]
fn a_cable_between_two_ports_of_one_switch_is_a_link() {
    let mut world = World::tree(1, 3, 0);
    world.unplug("leaf1", 3);
    world.plug(("leaf1", 3), ("leaf1", 4));
    let fabric = Rig::new(world).sweep();
    assert_eq!(size(&fabric), Size { nodes: 3, links: 3 });
    assert!(fabric.is_complete());
}

/// The code of LinkWidthActive.
fn width_code(width: Width) -> u8 {
    match width {
        Width::X1 => 1,
        Width::X4 => 2,
        Width::X8 => 4,
        Width::X12 => 8,
        Width::X2 => 16,
    }
}

#[test]
fn reads_every_width_and_speed_though_only_port_0_claims_them() {
    struct Case {
        number: u8,
        speed: Speed,
        width: Width,
    }
    let mut cases = Vec::new();
    for (index, &speed) in Speed::ALL.iter().enumerate() {
        cases.push(Case {
            number: index as u8 + 1,
            speed,
            width: Width::ALL[index % Width::ALL.len()],
        });
    }
    let mut world = World::tree(1, 9, 0);
    for case in &cases {
        world.on_link("leaf1", case.number, |port| {
            port.speed = case.speed;
            port.width_code = width_code(case.width);
        });
    }

    let mut rig = Rig::new(world);
    let fabric = rig.describe();
    for Case {
        number,
        speed,
        width,
    } in cases
    {
        let on_switch = port(&rig, &fabric, "leaf1", number);
        let on_host = port(&rig, &fabric, &format!("node{number}"), 1);
        for end in [on_switch, on_host] {
            assert_eq!(end.speed, Some(speed));
            assert_eq!(end.width, Some(width));
            assert_eq!(end.enabled.unwrap().speeds().last(), Some(speed));
            assert_eq!(end.enabled.unwrap().widths().last(), Some(Width::X4));
        }
    }
    let down = port(&rig, &fabric, "leaf1", 10);
    assert_eq!(down.width, None, "a down port has no width");
}

#[test]
fn a_link_of_unknown_speed_stays_without_a_rate() {
    let mut rig = Rig::new(World::tree(1, 2, 0));
    rig.lab.tamper(|seen, reply| {
        if seen.is_smp && seen.attribute == PORT_INFO {
            // A value of LinkSpeedExtActive2 that has no meaning yet.
            reply[DATA + 56] |= 0x60;
        }
        Fate::Arrives
    });
    let fabric = rig.describe();
    let end = port(&rig, &fabric, "leaf1", 2);
    assert!(end.remote.is_some());
    assert_eq!(end.speed, None);
    assert_eq!(end.data_rate_bps(), None);
}

#[test]
fn a_vendor_attribute_goes_only_to_devices_known_to_have_it() {
    let mut world = World::tree(1, 2, 0);
    world.on_link("leaf1", 2, |port| port.speed = Speed::Qdr);
    world.device("node2").device_id = 0x7322;
    let mut rig = Rig::new(world);
    rig.lab.take_seen();
    rig.describe();
    let mut seen = rig.lab.take_seen();
    seen.retain(|mad| mad.attribute == VENDOR_PORT_INFO);
    assert_eq!(seen.len(), 1);
    assert_eq!(seen[0].device, rig.lab.world().index("leaf1"));
}

#[test]
fn without_a_subnet_manager_the_topology_is_whole_and_no_counter_is_asked_for() {
    const STATE_INIT: u8 = 2;
    let mut world = World::tree(2, 2, 1);
    for port in world
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.ports)
    {
        port.state = STATE_INIT;
        port.lid = 0;
    }
    world.device("node1").sm = None;
    let mut rig = Rig::new(world);

    let described = rig.describe();
    assert_eq!(size(&described), Size { nodes: 7, links: 6 });
    assert!(described.is_complete());
    assert_eq!(
        port(&rig, &described, "node3", 1).state,
        Some(PortState::Init)
    );

    let swept = rig.sweep();
    assert_eq!(swept.effort.pmas, 0);
    assert_eq!(Rig::gaps(&swept), ["counters node1:1"]);
}

#[test]
fn lists_every_subnet_manager_and_a_hung_one_is_a_gap() {
    const STANDBY: u8 = 2;
    let mut world = World::tree(2, 2, 1);
    world.device("spine1").sm = Some(SimSm {
        state: STANDBY,
        priority: 7,
        activity: 5,
    });
    world.device("node4").sm = Some(SimSm {
        state: STANDBY,
        priority: 1,
        activity: 5,
    });
    let hung = world.index("node4");
    let mut rig = Rig::new(world);
    rig.lab.tamper(move |seen, _| {
        if seen.device == hung && seen.attribute == SM_INFO {
            Fate::Vanishes
        } else {
            Fate::Arrives
        }
    });
    let fabric = rig.describe();
    let [standby, master] = &fabric.subnet_managers[..] else {
        panic!("{:?}", fabric.subnet_managers);
    };
    assert_eq!(standby.state, Some(SmState::Standby));
    assert_eq!(standby.priority, 7);
    assert_eq!(standby.activity, 5);
    assert_eq!(master.state, Some(SmState::Master));
    assert_eq!(master.priority, 15);
    assert_eq!(master.activity, 100);
    assert_eq!(Rig::gaps(&fabric), ["subnet_manager node4:1"]);
}

#[test]
fn a_silent_host_is_a_gap_at_its_switch_port() {
    let mut world = World::tree(2, 2, 1);
    world.device("node4").is_sma_silent = true;
    let fabric = Rig::new(world).sweep();
    assert_eq!(size(&fabric), Size { nodes: 6, links: 5 });
    assert_eq!(Rig::gaps(&fabric), ["peer leaf2:2"]);
}

#[test]
fn a_node_that_answers_only_node_info_is_kept_with_gaps() {
    let mut world = World::tree(2, 2, 1);
    world.device("node4").refuses = vec![PORT_INFO];
    let fabric = Rig::new(world).sweep();
    assert_eq!(Rig::gaps(&fabric), ["port node4:1", "counters node4:1"]);
}

#[test]
fn a_switch_behind_a_bad_path_is_reached_by_another() {
    let mut world = World::tree(3, 2, 2);
    world.port("spine1", 2).is_black_hole = true;
    let fabric = Rig::new(world).describe();
    assert_eq!(
        size(&fabric),
        Size {
            nodes: 11,
            links: 12
        }
    );
    assert!(fabric.is_complete());
}

#[test]
fn a_switch_that_falls_silent_after_its_first_answer_is_asked_by_another_route() {
    let mut rig = Rig::new(World::tree(3, 2, 2));
    let leaf = rig.lab.world().index("leaf2");
    let mut first_route = None;
    rig.lab.tamper(move |seen, reply| {
        if seen.device != leaf {
            return Fate::Arrives;
        }
        // The first four hops of the directed route.
        let route = reply[129..133].to_vec();
        let is_first_route = *first_route.get_or_insert(route.clone()) == route;
        if is_first_route && seen.attribute != NODE_INFO {
            Fate::Lost
        } else {
            Fate::Arrives
        }
    });
    let fabric = rig.describe();
    assert_eq!(
        size(&fabric),
        Size {
            nodes: 11,
            links: 12
        }
    );
    assert_eq!(fabric.gaps, []);
}

fn is_about_duplicate_guid(gap: &Gap) -> bool {
    matches!(gap.cause, GapCause::DuplicateGuid(_)) && gap.error.contains("duplicate GUID")
}

#[test]
fn hosts_with_one_guid_are_gaps_and_are_never_polled() {
    let mut world = World::tree(2, 2, 1);
    world.device("node4").guid = world.device("node2").guid;
    let fabric = Rig::new(world).sweep();
    assert_eq!(Rig::gaps(&fabric), ["counters node2:1", "peer leaf2:2"]);
    assert!(is_about_duplicate_guid(&fabric.gaps[1]));
}

#[test]
fn switches_with_one_guid_are_a_gap() {
    let mut world = World::tree(3, 2, 2);
    world.device("leaf3").guid = world.device("leaf2").guid;
    let fabric = Rig::new(world).sweep();
    assert!(fabric.gaps.iter().any(is_about_duplicate_guid));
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
    assert_eq!(fabric.topology.nodes().len(), 64);
    assert_eq!(Rig::gaps(&fabric), ["peer s61:2"]);
}

fn write_file(rig: &Rig, name: &str, text: &str) -> PathBuf {
    let path = rig.dir.path().join(name);
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn uses_one_key_or_a_key_for_each_port() {
    const KEY: u64 = 0x5EC2E7;
    let mut world = World::tree(1, 2, 0);
    for port in world
        .devices
        .iter_mut()
        .flat_map(|device| &mut device.ports)
    {
        port.m_key = KEY;
    }
    let mut rig = Rig::new(world);
    let refusal = open_subnets(&rig.context("state"), |_| {}).err().unwrap();
    assert!(refusal.message.contains("--m-key-file"), "{refusal}");

    rig.config.mad.m_key_file = Some(write_file(&rig, "key", "0x5ec2e7\n"));
    assert!(rig.sweep().is_complete());
    rig.stop();

    rig.lab.world().port("node2", 1).m_key = 0x77;
    assert_eq!(Rig::gaps(&rig.sweep()), ["peer leaf1:2"]);
    rig.stop();

    let keys = "0x0000000000003001 0x0000000000000077\n\n";
    let neighbors = "0x0000000000001000:2 0x0000000000003001:1\n\n";
    rig.config.mad.guid2mkey = Some(write_file(&rig, "keys", keys));
    rig.config.mad.neighbors = Some(write_file(&rig, "neighbors", neighbors));
    let fabric = rig.sweep();
    assert!(fabric.is_complete());
    assert!(!format!("{fabric:?}{:?}", rig.config).contains(&KEY.to_string()));
}

#[test]
fn each_subnet_is_swept_once_even_with_the_same_lids() {
    let mut world = World::tree(1, 3, 0);
    let switch = world.add(NodeKind::Switch, "other", 2);
    let adapter = world.add(NodeKind::Ca, "second", 1);
    world.cable((switch, 1), (adapter, 1));
    world.port("other", 0).lid = 1;
    world.port("second", 1).lid = 2;
    world
        .adapters
        .push(SimAdapter::new("mlx5_1", world.index("node2")));
    world.adapters.push(SimAdapter::new("mlx5_2", adapter));

    let rig = Rig::new(world);
    let mut subnets = open_subnets(&rig.context("state"), |_| {}).unwrap();
    let fabrics = subnets.sweep(|_, _| true).fabrics;
    assert_eq!(fabrics.len(), 2);
    assert_eq!(fabrics[0].name(), "mlx5_0:1");
    assert_eq!(fabrics[0].sources.len(), 2);
    assert_eq!(fabrics[0].ports_read().count(), 6);
    assert_eq!(fabrics[1].name(), "mlx5_2:1");
    assert_eq!(fabrics[1].sources.len(), 1);
    assert_eq!(fabrics[1].ports_read().count(), 2);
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
    assert_eq!(down.remote, None);
    assert_eq!(down.last_remote.unwrap().name, "node2 mlx5_0");
}

/// Overwrites a byte of the header or the attribute, again and again with a chance of 1 in `odds`.
fn corrupt(reply: &mut [u8], odds: u8, random: &mut fastrand::Rng) {
    while random.u8(..odds) == 0 {
        let offset = if random.u8(..4) == 0 {
            random.usize(..24)
        } else {
            random.usize(DATA..DATA + 64)
        };
        // Small values are likelier to mean something.
        reply[offset] = if random.bool() {
            random.u8(..)
        } else {
            random.u8(..6)
        };
    }
}

#[test]
fn no_corruption_of_replies_causes_a_panic_a_hang_or_a_one_sided_link() {
    let rig = Rig::new(World::tree(3, 3, 2));
    let mut context = Context {
        state: Arc::new(State::unkept().into()),
        ..rig.context("state")
    };
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let odds = random.u8(2..30);
        rig.lab.tamper(move |_, reply| {
            corrupt(reply, odds, &mut random);
            Fate::Arrives
        });
        context.will_read_every_port = seed % 2 == 0;
        let Ok(mut subnets) = open_subnets(&context, |_| {}) else {
            continue;
        };
        for fabric in subnets.sweep(|_, _| true).fabrics {
            for end in fabric.topology.all_ports() {
                if let Some(peer) = end.port.remote {
                    let far = fabric.topology.find_port(peer).unwrap();
                    assert_eq!(far.port.remote, Some(end.id()), "seed {seed}");
                }
            }
        }
    }
}
