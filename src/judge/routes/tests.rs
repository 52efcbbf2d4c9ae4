//! Planted faults in the tables of the in-memory fabric, and a pair-by-pair walk as the oracle.

use std::sync::Arc;

use super::{RouteOptions, crossing, judge_routes};
use crate::{
    app::{
        pipeline::{Look, Tables},
        testing::{Fate, Rig, World, job},
    },
    model::{CheckKind, Crossing, Exposure, Job, NodeKind, RoutesReport, RoutingMode, Status},
    query::jobs::Placement,
};

const FORWARDING_TABLE: u16 = 0x19;

fn routed(mut world: World) -> World {
    world.route_by_fewest_hops();
    world
}

/// Three leaves with hosts on ports 1 to 8, and uplinks on ports 9 and 10.
fn tree() -> World {
    routed(World::tree(3, 8, 2))
}

fn read(rig: &mut Rig, jobs: &[Arc<Job>]) -> Tables<RoutesReport> {
    let settings = rig.config.check_settings(&Default::default()).unwrap();
    let options = RouteOptions {
        has_virtual_lanes: false,
        settings: &settings,
    };
    let tables = rig.pipeline().read_routes(|fabric, tables| {
        let report = judge_routes(
            fabric,
            tables,
            Some(&Placement::new(fabric, jobs, &[])),
            options,
        );
        Look {
            is_suspect: !report.verdict.findings.is_empty(),
            value: report,
        }
    });
    tables.unwrap()
}

fn settled<T>(tables: Tables<T>) -> T {
    match tables {
        Tables::Settled(value) => value,
        Tables::Changing => panic!("the tables kept changing"),
    }
}

fn judge(world: World) -> RoutesReport {
    settled(read(&mut Rig::new(world), &[]))
}

fn checks(report: &RoutesReport) -> Vec<CheckKind> {
    report
        .verdict
        .findings
        .iter()
        .map(|finding| finding.check.clone())
        .collect()
}

fn through(world: World, name: &str, port: u8, jobs: &[Arc<Job>]) -> Crossing {
    let near = world.id(name, port);
    let tables = Rig::new(world).pipeline().read_routes(|fabric, tables| {
        let ends = fabric
            .topology
            .link_at(near)
            .unwrap()
            .ends()
            .map(|end| end.id());
        let value = crossing(
            fabric,
            tables,
            Some(&Placement::new(fabric, jobs, &[])),
            ends,
        );
        Look {
            value,
            is_suspect: false,
        }
    });
    settled(tables.unwrap())
}

#[test]
fn sound_routes_raise_nothing_and_are_read_once_with_gets_within_the_windows() {
    let mut rig = Rig::new(routed(World::three_tiers(4, 5)));
    rig.pipeline();
    rig.lab.take_seen();
    let report = settled(read(&mut rig, &[]));
    assert_eq!(
        report.verdict.status,
        Status::Ok,
        "{:?}",
        report.verdict.findings
    );
    assert_eq!((report.pairs.all, report.pairs.unreachable), (9900, 0));

    let seen = rig.lab.take_seen();
    assert_eq!(seen.len(), 50 * (1 + 3));
    assert!(seen.iter().all(|each| each.is_smp && !each.is_set));
    assert!(
        seen.iter()
            .filter_map(|each| each.load)
            .all(|load| load.at_recipient <= 1 && load.in_class <= 8)
    );
}

#[test]
fn a_hole_names_its_switch_and_only_the_jobs_with_a_pair_in_it() {
    let mut world = tree();
    let lid = world.port("node9", 1).lid;
    world.device("leaf1").routes.remove(&lid);
    let jobs = [
        job("1", "node[1,9]"),
        job("2", "node[2,10]"),
        job("3", "node[9,17]"),
    ];
    let report = settled(read(&mut Rig::new(world), &jobs));

    assert_eq!(report.pairs.unreachable, 8);
    let [hole] = &report.verdict.findings[..] else {
        panic!("{report:?}")
    };
    assert_eq!(hole.place(), "leaf1");
    assert_eq!(
        hole.summary(),
        format!("it has no route to LID {lid} (node9); that cuts 8 pairs")
    );
    assert_eq!(hole.lines_on_jobs(), ["jobs hit: 1"]);
}

#[test]
fn a_host_that_no_switch_routes_is_one_finding() {
    let mut world = tree();
    let lid = world.port("node24", 1).lid;
    for device in &mut world.devices {
        device.routes.remove(&lid);
    }
    let report = judge(world);
    assert_eq!(checks(&report), [CheckKind::RouteMissing]);
    assert_eq!(report.pairs.unreachable, 23);
}

#[test]
fn a_loop_is_no_credit_loop_too() {
    let mut world = tree();
    let lid = world.port("node9", 1).lid;
    world.device("leaf1").routes.insert(lid, 9);
    world.device("leaf3").routes.insert(lid, 10);
    world.device("spine1").routes.insert(lid, 1);
    let report = judge(world);
    assert_eq!(checks(&report), [CheckKind::RouteLoop]);
    assert_eq!(report.pairs.unreachable, 8);
    assert!(
        report.verdict.findings[0]
            .summary()
            .contains("spine1 port 1 -> leaf1 port 9")
    );
}

#[test]
fn a_torus_has_credit_loops_whose_links_join_up() {
    let world = routed(World::torus(5));
    let fabric = Rig::look(&world);
    let report = judge(world);
    assert_eq!(report.verdict.status, Status::Warning);
    let cycle = &report.verdict.findings[0];
    assert_eq!(cycle.check, CheckKind::CreditLoop);
    for (end, next) in cycle.ends.iter().zip(cycle.ends.iter().cycle().skip(1)) {
        let link = fabric.topology.link_at(end.port_id().unwrap()).unwrap();
        assert_eq!(Some(link.far.node.guid), next.guid);
    }
}

#[test]
fn a_trunk_with_all_of_a_leafs_routes_stands_out() {
    let mut world = tree();
    for exit in world
        .device("leaf2")
        .routes
        .values_mut()
        .filter(|exit| **exit == 10)
    {
        *exit = 9;
    }
    let report = judge(world);
    assert_eq!(checks(&report), [CheckKind::RouteImbalance]);
    assert_eq!(
        report.verdict.findings[0].place(),
        "leaf2 port 9 to spine1 port 2"
    );
    assert_eq!(report.verdict.findings[0].cause.evidence()["pairs"], 128);
}

#[test]
fn an_unread_table_is_a_gap_and_no_hole() {
    let mut world = tree();
    world.device("spine1").refuses.push(FORWARDING_TABLE);
    let report = judge(world);
    assert_eq!(checks(&report), []);
    assert_eq!(report.verdict.status, Status::Warning);
    assert_eq!(
        (report.pairs.unreachable, report.pairs.unknown),
        (0, 24 * 16 / 2)
    );
    assert_eq!((report.tables.read, report.tables.all), (4, 5));
    assert!(report.warnings[0].contains("table of spine1"));
}

#[test]
fn a_hole_that_a_reroute_fills_is_not_reported() {
    let mut world = tree();
    world.device("leaf1").routes.clear();
    let mut rig = Rig::new(world);
    rig.pipeline();
    rig.lab.after_requests(9, World::route_by_fewest_hops);
    assert_eq!(settled(read(&mut rig, &[])).verdict.status, Status::Ok);
}

#[test]
fn tables_that_never_settle_give_no_verdict() {
    let mut rig = Rig::new(tree());
    let mut count = 0;
    rig.lab.tamper(move |seen, reply| {
        if seen.attribute == FORWARDING_TABLE {
            count += 1;
            reply[64 + 5] = 100 + count;
        }
        Fate::Arrives
    });
    assert!(matches!(read(&mut rig, &[]), Tables::Changing));
}

#[test]
fn under_an_lmc_every_lid_is_followed_and_a_pair_counts_once() {
    let mut world = World::tree(2, 2, 1);
    let port = world.port("node4", 1);
    (port.lid, port.lmc) = (128, 2);
    let mut world = routed(world);
    world
        .device("spine1")
        .routes
        .retain(|&lid, _| lid != 129 && lid != 130);
    let report = judge(world);
    assert_eq!((report.pairs.all, report.pairs.unreachable), (12, 2));
    assert_eq!(report.verdict.findings[0].cause.evidence()["pairs"], 2);
}

#[test]
fn a_cable_is_the_only_way_only_if_no_other_joins_its_two_sides() {
    let jobs = [job("1", "node[1-2]"), job("2", "node[3,9-10]")];
    let trunk = through(tree(), "leaf1", 9, &jobs);
    assert!(!trunk.only_way);
    assert_eq!(trunk.jobs.unwrap().lines(), ["jobs that may cross it: 2"]);

    let host_cable = through(tree(), "leaf1", 2, &jobs);
    assert_eq!(
        (host_cable.pairs, host_cable.cut_off),
        (46, vec!["node2".to_owned()])
    );
    assert_eq!(host_cable.jobs.unwrap().lines(), ["jobs hit: 1"]);

    let only_trunk = through(routed(World::tree(3, 2, 1)), "spine1", 2, &jobs);
    assert_eq!(only_trunk.cut_off, ["node3", "node4"]);
    assert_eq!(
        only_trunk.jobs.unwrap().exposure_of("2"),
        Some(Exposure::Own)
    );

    let rail = through(routed(World::rails(1, 2, 2, 1)), "leaf-u1-r1", 2, &[]);
    assert_eq!(
        (rail.only_way_for, rail.cut_off),
        (vec!["gpu2".to_owned()], vec![])
    );
}

/// The devices and ports that a packet leaves by, and whether it arrives.
fn walk(world: &World, from: usize, to: usize) -> (Vec<(usize, u8)>, bool) {
    let lid = world.devices[to].ports[1].lid;
    let mut exits = vec![(from, 1)];
    while exits.len() < 64 {
        let &(device, port) = exits.last().unwrap();
        let Some(next) = world.devices[device]
            .ports
            .get(usize::from(port))
            .and_then(|port| port.peer)
        else {
            break;
        };
        match world.devices[next.device].routes.get(&lid) {
            Some(&exit) => exits.push((next.device, exit)),
            None => return (exits, next.device == to),
        }
    }
    (exits, false)
}

#[test]
fn the_counts_are_those_of_a_walk_of_every_pair_whatever_the_tables_hold() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = routed(World::three_tiers(2, 2));
        let is_host = |&index: &usize| world.devices[index].kind == NodeKind::Ca;
        let (hosts, switches): (Vec<_>, Vec<_>) = (0..world.devices.len()).partition(is_host);
        for _ in 0..seed {
            let lid = world.devices[*random.choice(&hosts).unwrap()].ports[1].lid;
            let switch = &mut world.devices[*random.choice(&switches).unwrap()];
            switch
                .routes
                .insert(lid, random.choice([0, 1, 2, 3, 4, 3, 4, 9, 255]).unwrap());
        }
        let pairs = itertools::iproduct!(&hosts, &hosts).filter(|(from, to)| from != to);
        let walks: Vec<_> = pairs.map(|(&from, &to)| walk(&world, from, to)).collect();
        let lost = walks.iter().filter(|(_, arrives)| !arrives).count();
        assert_eq!(
            judge(world.clone()).pairs.unreachable,
            lost as u64,
            "seed {seed}"
        );

        for port in [1, 3] {
            let far = world.port("leaf1", port).peer.unwrap();
            let ends = [(world.index("leaf1"), port), (far.device, far.port)];
            let crossing = walks
                .iter()
                .filter(|(exits, _)| exits.iter().any(|exit| ends.contains(exit)));
            assert_eq!(
                through(world.clone(), "leaf1", port, &[]).pairs,
                crossing.count() as u64,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_hole_is_unknown_where_the_switches_go_by_more_than_the_standard_table() {
    for (levels, has_private_tables, routing, status) in [
        (0, false, RoutingMode::Standard, Status::Critical),
        (0xFFFF, false, RoutingMode::Adaptive, Status::Unknown),
        (0, true, RoutingMode::PrivateTables, Status::Unknown),
    ] {
        let mut rig = Rig::new(tree());
        rig.config.phy.enabled = true;
        rig.lab.world().device("leaf2").adaptive_levels = levels;
        rig.lab.world().device("leaf2").has_private_tables_on = has_private_tables;
        assert_eq!(settled(read(&mut rig, &[])).verdict.status, Status::Ok);

        let lid = rig.lab.world().port("node1", 1).lid;
        rig.lab.world().device("leaf2").routes.remove(&lid);
        let report = settled(read(&mut rig, &[]));
        assert_eq!((report.routing, report.verdict.status), (routing, status));
        assert_eq!(report.pairs.unreachable > 0, status == Status::Critical);
    }
    assert_eq!(judge(tree()).routing, RoutingMode::Unknown);
}
