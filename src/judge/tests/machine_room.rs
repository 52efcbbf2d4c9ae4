//! Labels, capacity, and the work list.

use std::{collections::BTreeMap, slice};

use itertools::iproduct;

use super::watching::{alarms, judged, logged, only_alarm, sweep, watched};
use crate::{
    app::testing::{Rig, World, job},
    model::{
        Action, CheckKind, Counter, End, EventKind, Hazard, Instruction, Judged, NodeKind, PortId,
        RepairRecord, Severity, Status, TakeOut, WorkKind, inventory::Rows, plant::Directory,
    },
    query::inventory::{Listing, list, show},
};

/// The same fabric, of switches with two ports in each cage.
fn as_ndr(mut world: World) -> World {
    for switch in world
        .devices
        .iter_mut()
        .filter(|it| it.kind == NodeKind::Switch)
    {
        switch.device_id = 0xD2F2;
        switch.ports.resize(66, Default::default());
    }
    world
}

/// Four leaves of 20 hosts, whose uplinks are their ports 21 to 40.
fn wide_tree() -> World {
    World::tree(4, 20, 20)
}

fn unplug(world: &mut World, leaf: &str, ports: impl IntoIterator<Item = u8>) {
    ports.into_iter().for_each(|port| world.unplug(leaf, port));
}

fn repairs(judged: &Judged) -> Vec<RepairRecord> {
    match list(slice::from_ref(judged), Listing::Repairs, None).body {
        Rows::Repairs(repairs) => repairs,
        other => panic!("{other:?}"),
    }
}

pub(super) fn take_out(judged: &Judged, word: &str) -> TakeOut {
    let judged = slice::from_ref(judged);
    let selection = Directory::of_judged(judged)
        .select(&[word.to_owned()])
        .unwrap();
    *show(judged, &selection, None).body.cables[0]
        .take_out
        .clone()
        .unwrap()
}

fn with_plan(world: World, plan: &str) -> Rig {
    let mut rig = Rig::new(world);
    let path = rig.dir.path().join("plan.csv");
    std::fs::write(&path, plan).unwrap();
    rig.config.check.expect = Some(path);
    rig
}

/// That of `World::tree(2, 4, 2)` on NDR switches.
fn plan(has_trunks: bool) -> String {
    let mut plan = "Cable ID,Rack,U,Name,Port,Rack,U,Name,Port,Length\n".to_owned();
    for (leaf, port) in itertools::iproduct!(1..=2, 1..=6_u8) {
        let label = format!("{}/{}", port.div_ceil(2), 2 - port % 2);
        let host = 4 * (leaf - 1) + port;
        let far = match port {
            ..=4 => format!("C{leaf},{port},node{host},mlx5_0,3 m"),
            _ if has_trunks => format!("S,{port},spine{},{leaf},30 m", port - 4),
            _ => continue,
        };
        plan += &format!("CBL-{leaf}{port},L{leaf},U40,leaf{leaf},{label},{far}\n");
    }
    plan
}

#[test]
fn a_leaf_that_loses_most_uplinks_is_one_critical_finding_and_a_row_for_each() {
    let mut rig = watched(wide_tree());
    unplug(&mut rig.lab.world(), "leaf2", 21..=38);
    let now = judged(&mut rig);
    let finding = only_alarm(&now.verdict, CheckKind::LinkLost);
    assert_eq!(finding.severity, Severity::Critical);
    assert!(
        finding.summary().starts_with("2 of 20 uplinks left"),
        "{finding:?}"
    );
    assert_eq!(repairs(&now).len(), 18);

    let last_but_one = take_out(&now, "leaf2:39");
    assert_eq!(last_but_one.hazard, Some(Hazard::TooFewUplinks));
    assert_eq!(
        (last_but_one.uplinks_left, last_but_one.uplinks_by_design),
        (Some(1), Some(20))
    );
    assert!(take_out(&now, "leaf3:21").safe);

    rig.stop();
    only_alarm(&sweep(&mut rig), CheckKind::LinkLost);
    for spine in 1..=12 {
        rig.lab
            .world()
            .plug(("leaf2", 20 + spine), (&format!("spine{spine}"), 2));
    }
    sweep(&mut rig);
    let verdict = sweep(&mut rig);
    let finding = only_alarm(&verdict, CheckKind::LinkLost);
    assert_eq!(finding.severity, Severity::Warning);
    assert!(finding.summary().starts_with("14 of 20 uplinks left"));
    assert_eq!(logged(&rig, EventKind::FindingOpened).len(), 1);
}

#[test]
fn to_lack_more_uplinks_never_ranks_lower_even_with_no_memory() {
    let mut last = Status::Ok;
    for lacking in 0..20 {
        let mut world = wide_tree();
        unplug(&mut world, "leaf2", (21..).take(lacking));
        let mut rig = Rig::new(world);
        sweep(&mut rig);
        let now = judged(&mut rig);
        let expected = match lacking {
            0 => Status::Ok,
            1..=10 => Status::Warning,
            _ => Status::Critical,
        };
        assert_eq!(now.verdict.status, expected, "{lacking}");
        assert!(now.verdict.status >= last && alarms(&now.verdict).len() <= 1);
        assert_eq!(take_out(&now, "leaf2:40").uplinks_by_design, Some(20));
        last = now.verdict.status;
    }
}

#[test]
fn a_trunk_is_not_safe_to_take_out_if_it_parts_two_leaves_or_the_fabric() {
    let mut rig = watched(World::tree(4, 4, 2));
    rig.lab.world().unplug("leaf2", 5);
    let now = judged(&mut rig);
    assert_eq!(
        take_out(&now, "leaf3:6").hazard,
        Some(Hazard::NoCommonSpine)
    );
    assert!(take_out(&now, "leaf3:5").safe);

    let last = take_out(&now, "leaf2:6");
    assert_eq!(last.hazard, Some(Hazard::SplitsFabric));
    assert_eq!(last.takes_down, ["node5", "node6", "node7", "node8"]);
    let spine_lid = rig.lab.world().port("spine2", 0).lid;
    let command = format!("ibportstate -C mlx5_0 -P 1 {spine_lid} 2 enable");
    assert_eq!(last.enable.unwrap(), command);
}

#[test]
fn the_commands_go_to_the_end_that_this_host_still_reaches() {
    let mut rig = watched(World::tree(4, 4, 2));
    let now = judged(&mut rig);
    for (named, node, port) in [("spine1:1", "leaf1", 5), ("leaf2:5", "spine1", 2)] {
        let guid = rig.lab.world().id(node, port).guid;
        let command = format!("ibportstate -C mlx5_0 -P 1 -G {guid} {port} disable");
        assert_eq!(take_out(&now, named).disable.unwrap(), command);
    }
}

#[test]
fn a_row_names_the_cage_and_whom_else_its_module_serves() {
    let mut rig = watched(as_ndr(World::tree(2, 4, 2)));
    rig.run_jobs(&[job("7", "node7")]);
    for _ in 0..3 {
        rig.count("node8", 1, Counter::SymbolErrors, 900);
        sweep(&mut rig);
    }
    let now = judged(&mut rig);
    let place = only_alarm(&now.verdict, CheckKind::LinkErrors).place();
    assert_eq!(place, "leaf2 port 4 (cage 2/2) to node8 mlx5_0 port 1");

    let answer = list(slice::from_ref(&now), Listing::Repairs, None);
    let Rows::Repairs(rows) = answer
        .with_jobs(rig.jobs.book().table_of_running(None))
        .body
    else {
        panic!("no repairs");
    };
    let [row] = &rows[..] else {
        panic!("{rows:#?}")
    };
    assert_eq!(row.action, WorkKind::Reseat);
    assert_eq!(
        (&row.hosts[..], &row.also_takes_down[..]),
        (&["node8".to_owned()][..], &["node7".to_owned()][..])
    );
    assert_eq!(row.jobs.as_deref().unwrap(), ["7".into()]);

    // Both uplinks are in cage 3.
    let trunk = take_out(&now, "leaf2:3/1");
    assert_eq!((trunk.safe, trunk.safe_with_cage), (true, Some(false)));
}

#[test]
fn a_switch_that_is_gone_keeps_its_labels_across_a_restart() {
    let mut rig = watched(as_ndr(World::tree(2, 4, 2)));
    unplug(&mut rig.lab.world(), "leaf2", 5..=6);
    sweep(&mut rig);
    rig.stop();
    let now = [judged(&mut rig)];
    let selection = Directory::of_judged(&now)
        .select(&["leaf2:1/2/2".to_owned()])
        .unwrap();
    let name = &show(&now, &selection, None).body.cables[0].name;
    assert_eq!(name, "node8 mlx5_0 port 1 to leaf2 port 4 (cage 2/2)");
}

#[test]
fn a_plan_gives_the_cure_the_racks_and_the_cables() {
    let mut world = as_ndr(World::tree(2, 4, 2));
    unplug(&mut world, "leaf2", [1, 3, 4, 5]);
    world.plug(("leaf2", 1), ("node7", 1));
    world.plug(("leaf2", 3), ("node5", 1));
    world.plug(("leaf2", 9), ("node8", 1));
    let mut rig = with_plan(world, &plan(true));
    let now = judged(&mut rig);
    let rows = repairs(&now);
    let in_short = |row: &RepairRecord| {
        let cable = &row.cable;
        (
            row.action,
            cable.cable_id.as_deref().unwrap().to_owned(),
            cable.length_m.unwrap(),
        )
    };
    let mut found: Vec<_> = rows.iter().map(in_short).collect();
    found.sort_by_key(|(_, id, _)| id.clone());
    let expected = [
        (WorkKind::Swap, "CBL-23", 3.0),
        (WorkKind::Move, "CBL-24", 3.0),
        (WorkKind::Connect, "CBL-25", 30.0),
    ];
    assert_eq!(
        found,
        expected.map(|(kind, id, length)| (kind, id.to_owned(), length))
    );

    let moved = rows
        .iter()
        .find(|row| row.action == WorkKind::Move)
        .unwrap();
    assert_eq!(
        moved.to_do,
        "Move the cable in leaf2 port 9 (cage 5/1) to leaf2 port 4 (cage 2/2)."
    );
    let sites = moved.ends.iter().map(|it| it.end.site_in_words().unwrap());
    assert_eq!(
        sites.collect::<Vec<_>>(),
        ["rack L2 U40", "rack L2 U40", "rack C2 U4"]
    );
    let finding = now
        .verdict
        .findings
        .iter()
        .find(|it| it.id == moved.finding)
        .unwrap();
    assert!(
        finding
            .advice()
            .starts_with("move the cable in leaf2 port 9")
    );
    assert_eq!(*finding.cable_ids, ["CBL-24".into()]);

    rig.stop();
    let what = vec!["cbl-11".to_owned()];
    let instruction = Instruction {
        action: Action::Repaired { what, note: None },
        by: "ops".to_owned(),
        fabric: None,
    };
    let receipt = rig
        .state()
        .obey(&instruction, jiff::Timestamp::now())
        .unwrap();
    assert_eq!(receipt.events[0].hosts, ["node1"]);
}

#[test]
fn what_a_plan_leaves_out_is_judged_by_the_pattern() {
    let mut world = as_ndr(World::tree(6, 4, 4));
    let mut rig = with_plan(world.clone(), &plan(false));
    sweep(&mut rig);
    assert_eq!(sweep(&mut rig).status, Status::Ok);

    world.unplug("leaf2", 5);
    let mut rig = with_plan(world, &plan(false));
    sweep(&mut rig);
    let verdict = sweep(&mut rig);
    let advice = only_alarm(&verdict, CheckKind::UplinkImbalance).advice();
    assert_eq!(
        advice,
        "cable leaf2 port 5 (cage 3/1) to spine1 port 2 (cage 1/2)"
    );
}

#[test]
fn slow_hosts_are_a_design_only_in_a_pattern() {
    const WIDTH_1X: u8 = 1;
    const WIDTH_2X: u8 = 16;
    let status_with = |hosts: &mut dyn Iterator<Item = usize>, width| {
        let mut world = World::tree(10, 20, 2);
        for host in hosts {
            world.on_link(&format!("node{host}"), 1, |end| end.width_code = width);
        }
        let mut rig = Rig::new(world);
        sweep(&mut rig);
        sweep(&mut rig).status
    };
    for count in [15, 16, 40] {
        for width in [WIDTH_1X, WIDTH_2X] {
            let status = status_with(&mut (2..).step_by(5).take(count), width);
            assert_eq!(status, Status::Warning, "{count} at {width}");
        }
    }
    assert_eq!(status_with(&mut (161..=200), WIDTH_2X), Status::Ok);
    assert_eq!(status_with(&mut (161..=200), WIDTH_1X), Status::Warning);
}

/// Each port with a cable, and the port at its other end.
type Wiring = BTreeMap<PortId, PortId>;

fn wiring_of(judged: &Judged) -> Wiring {
    let links = judged.fabric.topology.all_links();
    let both_ways = links.flat_map(|link| [link, link.reversed()]);
    both_ways
        .map(|link| (link.near.id(), link.far.id()))
        .collect()
}

fn pull(wiring: &mut Wiring, port: PortId) -> PortId {
    let far = wiring.remove(&port).expect("a cable to pull");
    wiring.remove(&far);
    far
}

fn plug(wiring: &mut Wiring, ends: [PortId; 2]) {
    for [near, far] in [ends, [ends[1], ends[0]]] {
        assert_eq!(wiring.insert(near, far), None, "{near} is not free");
    }
}

#[test]
fn the_rows_done_in_order_to_the_letter_make_the_fabric_as_planned() {
    const LEAVES: u8 = 4;
    const HOSTS: u8 = 6;
    const SPARE_PORT: u8 = HOSTS + 4;
    let mut plan = "node,port,peer,peer port\n".to_owned();
    let good = judged(&mut watched(World::tree(LEAVES, HOSTS, 3)));
    for link in good.fabric.topology.all_links() {
        let [near, far] = link
            .ends()
            .map(|it| format!("{},{}", it.node.name, it.port.number));
        plan += &format!("{near},{far}\n");
    }
    let id_of = |end: &End| {
        let mut nodes = good.fabric.topology.nodes().iter();
        let guid = nodes.find(|node| node.name == end.name).unwrap().guid;
        PortId {
            guid,
            port: end.port.unwrap(),
        }
    };

    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::tree(LEAVES, HOSTS, 3);
        // The cables of two leaves are shuffled among their ports, and some are left out.
        for leaf in ["leaf2", "leaf3"] {
            let mut ports: Vec<u8> = (1..=SPARE_PORT).collect();
            random.shuffle(&mut ports);
            ports.truncate(random.usize(2..8));
            let mut peers = Vec::new();
            for &port in ports.iter().filter(|&&port| port != SPARE_PORT) {
                let link = good.fabric.topology.link_at(world.id(leaf, port)).unwrap();
                world.unplug(leaf, port);
                if port > HOSTS || random.u8(..5) > 0 {
                    peers.push((link.far.node.name.as_str(), link.far.port.number));
                }
            }
            random.shuffle(&mut ports);
            for (peer, port) in peers.into_iter().zip(ports) {
                world.plug((leaf, port), peer);
            }
        }
        let mut rig = with_plan(world, &plan);
        let now = judged(&mut rig);
        let mut wiring = wiring_of(&now);
        for row in repairs(&now) {
            let ends: Vec<PortId> = row.ends.iter().map(|it| id_of(&it.end)).collect();
            match (row.action, &ends[..]) {
                (WorkKind::Swap, &[first, second, of_first, of_second]) => {
                    assert_eq!(pull(&mut wiring, first), of_first, "seed {seed}");
                    assert_eq!(pull(&mut wiring, second), of_second, "seed {seed}");
                    plug(&mut wiring, [first, of_second]);
                    plug(&mut wiring, [second, of_first]);
                }
                (WorkKind::Move, &[from, to, far]) => {
                    assert_eq!(pull(&mut wiring, from), far, "seed {seed}");
                    plug(&mut wiring, [to, far]);
                }
                (WorkKind::Connect, &[near, far]) => plug(&mut wiring, [near, far]),
                _ => panic!("seed {seed}: {row:?}"),
            }
        }
        assert_eq!(wiring, wiring_of(&good), "seed {seed}");
    }
}

#[test]
fn the_spines_that_a_plan_has_and_the_fabric_lacks_count_as_uplinks_that_are_out() {
    let rows = iproduct!(1..=2, 1..=4)
        .map(|(leaf, spine)| format!("leaf{leaf},{},spine{spine},{leaf}\n", spine + 2));
    let spare = (2..=4).map(|spine| format!("leaf9,{spine},spine{spine},3\n"));
    let plan: String = rows.chain(spare).collect();
    let mut world = World::tree(2, 2, 4);
    for leaf in ["leaf1", "leaf2"] {
        unplug(&mut world, leaf, 5..=6);
    }
    let take_out = take_out(&judged(&mut with_plan(world, &plan)), "leaf2:3");
    assert_eq!(take_out.hazard, Some(Hazard::TooFewUplinks));
    assert_eq!(take_out.uplinks_by_design, Some(4));
}

#[test]
fn the_last_fast_uplink_is_not_safe_to_take_out() {
    const WIDTH_1X: u8 = 1;
    let mut world = World::tree(2, 2, 4);
    for port in 4..=6 {
        world.on_link("leaf2", port, |port| port.width_code = WIDTH_1X);
    }
    let now = judged(&mut Rig::new(world));
    assert_eq!(
        take_out(&now, "leaf2:3").hazard,
        Some(Hazard::TooLittleBandwidth)
    );
    assert_eq!(take_out(&now, "leaf2:4").hazard, None);
}

#[test]
fn a_switch_that_dies_under_a_plan_is_one_finding() {
    let plan: String = iproduct!(1..=3, 1..=2)
        .map(|(leaf, spine)| format!("leaf{leaf},{},spine{spine},{leaf}\n", spine + 2))
        .collect();
    let mut rig = with_plan(World::tree(3, 2, 2), &plan);
    sweep(&mut rig);
    for leaf in ["leaf1", "leaf2", "leaf3"] {
        rig.lab.world().unplug(leaf, 4);
    }
    sweep(&mut rig);
    only_alarm(&sweep(&mut rig), CheckKind::LinkLost);
}
