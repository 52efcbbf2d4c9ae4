use super::{Structure, diff, diff_with_plan, lint_names, propose_names, slow_links};
use crate::{
    app::testing::{Rig, World},
    input::parse::{NameMap, parse_cabling},
    model::{NodeKind, Speed},
};

fn shape(world: &World) -> String {
    Structure::new(&Rig::look(world).topology).describe()
}

fn add_host(world: &mut World, name: &str, switch: &str) {
    let (host, switch) = (world.add(NodeKind::Ca, name, 1), world.index(switch));
    world.devices[switch].jacks.push(Default::default());
    world.cable(
        (host, 1),
        (switch, world.devices[switch].jacks.len() as u8 - 1),
    );
}

#[test]
fn tiers_survive_hosts_on_a_spine_or_core_and_a_leaf_with_none() {
    let mut world = World::three_tiers(4, 4);
    [("a", "spine1"), ("b", "spine1"), ("c", "core3")]
        .into_iter()
        .for_each(|(name, switch)| add_host(&mut world, name, switch));
    (1..=4).for_each(|port| world.unplug("leaf6", port));
    assert_eq!(
        shape(&world),
        "63 hosts, 40 switches (16 leaf, 16 spine, 8 core), 4 pods"
    );
    assert_eq!(shape(&World::torus(4)), "32 hosts, 16 switches (no tree)");
}

#[test]
fn adapters_share_a_host_and_a_sharp_node_is_none() {
    let mut world = World::tree(2, 4, 1);
    add_host(&mut world, "node1 mlx5_1", "leaf2");
    add_host(&mut world, "sharp", "spine1");
    world.device("sharp").device_id = 0xCF09;
    assert_eq!(shape(&world), "8 hosts, 3 switches (2 leaf, 1 spine)");
}

#[test]
fn blades_are_grouped_and_nameless_nodes_are_named_by_their_place() {
    let mut world = World::tree(3, 2, 3);
    for (node, name) in [
        ("spine1", "QLogic 12800 GUID=0x00066a00e8000001 S201A"),
        ("spine2", "QLogic 12800 GUID=0x00066a00e8000001 S201B"),
        ("spine3", "Quantum Mellanox Technologies"),
        ("leaf2", "Quantum Mellanox Technologies"),
        ("leaf3", "Quantum Mellanox Technologies"),
        ("node2", "localhost HCA-1"),
    ] {
        world.device(node).description = name.into();
    }
    let (fabric, map) = (Rig::look(&world), NameMap::parse("0xa000 mine").0);
    let names: Vec<_> = propose_names(&Structure::new(&fabric.topology), &map)
        .into_iter()
        .map(|entry| entry.1)
        .collect();
    assert_eq!(
        names,
        [
            "QLogic-12800-000001-S201A",
            "QLogic-12800-000001-S201B",
            "leaf-node3",
            "spine-003000"
        ]
    );

    let problems = lint_names(
        "0x1000 a\n0x2000,b\n0x3000 a\n0x5001 c\n0x9 d\nx\n",
        &[&fabric.topology],
    );
    let words = [
        "discard",
        "line 1 gives",
        "use its node's",
        "not on the fabric",
        "skipped",
    ];
    assert!(
        problems.len() == 5
            && problems
                .iter()
                .zip(words)
                .all(|(problem, words)| problem.message.contains(words)),
        "{problems:?}"
    );
}

#[test]
fn one_slow_link_is_odd_and_a_group_is_design() {
    let mut world = World::tree(4, 10, 2);
    world.on_link("leaf1", 3, |jack| jack.width_code = 1);
    (1..=8).for_each(|port| {
        world.on_link("leaf2", port, |jack| {
            (jack.speed, jack.top_speed) = (Speed::Edr, Some(Speed::Hdr))
        })
    });
    let fabric = Rig::look(&world);
    let groups: Vec<_> = slow_links(&Structure::new(&fabric.topology))
        .iter()
        .map(|group| (group.links.len(), group.is_design))
        .collect();
    assert_eq!(groups, [(1, false), (8, true)]);
}

fn changes(change: impl FnOnce(&mut World)) -> Vec<String> {
    let mut world = World::tree(3, 3, 2);
    let old = Rig::look(&world);
    change(&mut world);
    diff(&old, &Rig::look(&world))
        .into_iter()
        .map(|change| format!("{}: {}", change.kind, change.summary))
        .collect()
}

#[test]
fn each_change_is_one_line_that_names_its_ports() {
    assert_eq!(
        changes(|world| world.unplug("node5", 1)),
        ["node_lost: node5 mlx5_0 is missing; it was on leaf2 port 2"]
    );
    assert_eq!(
        changes(|world| world.unplug("leaf2", 4)),
        ["link_lost: the link between spine1 port 2 and leaf2 port 4 is missing"]
    );
    assert_eq!(
        changes(|world| world.plug(("leaf1", 6), ("leaf2", 6))),
        ["link_added: the link between leaf1 port 6 and leaf2 port 6 is new"]
    );
    assert_eq!(
        changes(|world| add_host(world, "new", "leaf3")),
        ["node_added: new is new; it is on leaf3 port 7"]
    );
    assert_eq!(
        changes(|world| world.on_link("node2", 1, |jack| jack.width_code = 1)),
        [
            "link_changed: the link between leaf1 port 2 and node2 mlx5_0 port 1 runs at 1X HDR; it was 4X HDR"
        ]
    );
    assert_eq!(
        changes(|world| {
            world.unplug("node5", 1);
            world.plug(("node5", 1), ("leaf3", 6));
        }),
        ["link_moved: node5 mlx5_0 port 1 is cabled to leaf3 port 6; it was on leaf2 port 2"]
    );
    let swapped = changes(|world| {
        [("node5", 3), ("node6", 2)]
            .into_iter()
            .for_each(|(host, port)| world.plug((host, 1), ("leaf2", port)))
    });
    assert!(
        swapped.len() == 1
            && swapped[0].starts_with("links_swapped: the cables on leaf2 port 2 and leaf2 port 3"),
        "{swapped:?}"
    );
    let renamed = changes(|world| world.device("node5").description = "login".into());
    assert_eq!(
        renamed,
        ["node_renamed: node5 mlx5_0 is now called \"login\"; it is on leaf2 port 2"]
    );
    let replaced = changes(|world| {
        (
            world.device("leaf2").guid,
            world.device("leaf2").description,
        ) = (0xABC000, "spare".into())
    });
    assert!(
        replaced.len() == 1
            && replaced[0]
                .starts_with("node_replaced: leaf2 (0x0000000000007000) was replaced by spare"),
        "{replaced:?}"
    );
}

#[test]
fn what_lies_behind_a_gap_is_not_lost() {
    assert_eq!(
        changes(|world| world.device("leaf2").is_sma_silent = true),
        [""; 0]
    );
}

#[test]
fn a_plan_by_name_finds_the_wrong_and_the_missing_cable() {
    let mut world = World::tree(2, 3, 1);
    add_host(&mut world, "node1 mlx5_1", "leaf2");
    let fabric = Rig::look(&world);
    let compare = |text| diff_with_plan(&parse_cabling(text).unwrap().unwrap(), &[&fabric]);
    let plan = "LEAF2,1,node4,1,4X,NDR\nleaf2,5,node5,1\nleaf2,3,node6 mlx5_0,1\nleaf2,4,spine1,2\nleaf2,6,node1,1\nleaf2,7,gpu9,1\n";
    let changes = compare(plan).unwrap();
    let expected = [
        "gpu9 is missing; it should be on leaf2 port 7",
        "node5 mlx5_0 port 1 is cabled to leaf2 port 2; it should be on leaf2 port 5",
        "the link between leaf2 port 1 and node4 mlx5_0 port 1 runs at 4X HDR; it should be 4X NDR",
        "leaf1 is not in the plan; it is on spine1 port 1",
    ];
    assert_eq!(
        changes
            .iter()
            .map(|change| &change.summary)
            .collect::<Vec<_>>(),
        expected
    );
    assert_eq!(changes[0].before[0].guid, None);
    assert_eq!(
        compare("leaf2,1,node4,1\nleaf2,1,node5,1")
            .unwrap_err()
            .line,
        2
    );
}
