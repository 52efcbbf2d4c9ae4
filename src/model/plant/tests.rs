//! Structure, names, slow links and differences, on fabrics from the in-memory `World`.

use crate::{
    app::testing::{Rig, World},
    input::parse::{NameMap, parse_cabling},
    judge::slow_link_groups,
    model::{Fabric, NodeKind, Speed},
    tools::{diff, diff_with_plan, lint_names, name_proposals},
};

const WIDTH_1X: u8 = 1;
const SHARP_DEVICE_ID: u16 = 0xCF09;

fn shape(world: &World) -> String {
    Rig::look(world).plant().structure().describe()
}

/// Gives the switch one more port, and cables a new host to it.
fn add_host(world: &mut World, name: &str, switch_name: &str) {
    let host = world.add(NodeKind::Ca, name, 1);
    let switch = world.index(switch_name);
    let new_port = world.devices[switch].ports.len() as u8;
    world.devices[switch].ports.push(Default::default());
    world.cable((host, 1), (switch, new_port));
}

#[test]
fn tiers_survive_hosts_on_a_spine_or_core_and_a_leaf_with_none() {
    let mut world = World::three_tiers(4, 4);
    add_host(&mut world, "a", "spine1");
    add_host(&mut world, "b", "spine1");
    add_host(&mut world, "c", "core3");
    for port in 1..=4 {
        world.unplug("leaf6", port);
    }
    assert_eq!(
        shape(&world),
        "63 hosts, 40 switches (16 leaf, 16 spine, 8 core), 4 pods"
    );
}

#[test]
fn a_torus_is_no_tree() {
    assert_eq!(shape(&World::torus(4)), "32 hosts, 16 switches (no tree)");
}

#[test]
fn adapters_share_a_host_and_a_sharp_node_is_none() {
    let mut world = World::tree(2, 4, 1);
    add_host(&mut world, "node1 mlx5_1", "leaf2");
    add_host(&mut world, "sharp", "spine1");
    world.device("sharp").device_id = SHARP_DEVICE_ID;
    assert_eq!(shape(&world), "8 hosts, 3 switches (2 leaf, 1 spine)");
}

/// The spines have the GUIDs 0x1000 to 0x3000, `node1` has 0x5000, and the third leaf has 0xa000.
fn poorly_named_fabric() -> Fabric {
    let mut world = World::tree(3, 2, 3);
    for (name, description) in [
        ("spine1", "QLogic 12800 GUID=0x00066a00e8000001 S201A"),
        ("spine2", "QLogic 12800 GUID=0x00066a00e8000001 S201B"),
        ("spine3", "Quantum Mellanox Technologies"),
        ("leaf2", "Quantum Mellanox Technologies"),
        ("leaf3", "Quantum Mellanox Technologies"),
        ("node2", "localhost HCA-1"),
    ] {
        world.device(name).description = description.into();
    }
    Rig::look(&world)
}

#[test]
fn blades_are_grouped_and_nameless_nodes_are_named_by_their_place() {
    let fabric = poorly_named_fabric();
    let map = NameMap::from_text("0xa000 mine").value;
    let proposals = name_proposals(fabric.plant().structure(), &map);
    let names: Vec<_> = proposals.iter().map(|proposal| &proposal.name).collect();
    assert_eq!(
        names,
        [
            "QLogic-12800-000001-S201A",
            "QLogic-12800-000001-S201B",
            "leaf-node3",
            "spine-003000"
        ]
    );
}

#[test]
fn each_flawed_line_of_a_name_map_is_reported() {
    let fabric = poorly_named_fabric();
    let map = "\
0x1000 a
0x2000,b
0x3000 a
0x5001 c
0x9 d
x
";
    let problems = lint_names(map, &[&fabric.topology]);
    let expected_words = [
        "discard",
        "line 1 gives",
        "use its node's",
        "not on the fabric",
        "skipped",
    ];
    assert_eq!(problems.len(), expected_words.len(), "{problems:?}");
    for (problem, words) in problems.iter().zip(expected_words) {
        assert!(problem.message.contains(words), "{problem:?}");
    }
}

#[test]
fn one_slow_link_is_odd_and_a_group_is_design() {
    let mut world = World::tree(4, 10, 2);
    world.on_link("leaf1", 3, |end| end.width_code = WIDTH_1X);
    for port in 1..=8 {
        world.on_link("leaf2", port, |end| {
            end.speed = Speed::Edr;
            end.top_speed = Some(Speed::Hdr);
        });
    }
    let fabric = Rig::look(&world);

    let groups = slow_link_groups(fabric.plant().structure());
    assert_eq!(groups.len(), 2);
    assert_eq!(groups[0].links.len(), 1);
    assert!(!groups[0].is_design);
    assert_eq!(groups[1].links.len(), 8);
    assert!(groups[1].is_design);
}

/// What `diff` says, as `kind: summary`, of a change to a tree with three hosts on each leaf.
fn changes_after(change: impl FnOnce(&mut World)) -> Vec<String> {
    let mut world = World::tree(3, 3, 2);
    let old = Rig::look(&world);
    change(&mut world);
    let new = Rig::look(&world);
    diff(&old, &new)
        .into_iter()
        .map(|change| format!("{}: {}", change.kind, change.summary))
        .collect()
}

#[test]
fn a_lost_node_is_one_line_that_names_its_port() {
    assert_eq!(
        changes_after(|world| world.unplug("node5", 1)),
        ["node_lost: node5 mlx5_0 is missing; it was on leaf2 port 2"]
    );
}

#[test]
fn an_added_node_is_one_line_that_names_its_port() {
    assert_eq!(
        changes_after(|world| add_host(world, "new", "leaf3")),
        ["node_added: new is new; it is on leaf3 port 7"]
    );
}

#[test]
fn a_renamed_node_is_one_line_that_names_its_port() {
    assert_eq!(
        changes_after(|world| world.device("node5").description = "login".into()),
        ["node_renamed: node5 mlx5_0 is now called \"login\"; it is on leaf2 port 2"]
    );
}

#[test]
fn a_replaced_switch_is_known_by_its_cables() {
    let changes = changes_after(|world| {
        let leaf = world.device("leaf2");
        leaf.guid = 0xABC000;
        leaf.description = "spare".into();
    });
    assert_eq!(changes.len(), 1, "{changes:?}");
    assert!(
        changes[0].starts_with("node_replaced: leaf2 (0x0000000000007000) was replaced by spare"),
        "{changes:?}"
    );
}

#[test]
fn a_lost_or_added_link_is_one_line_that_names_its_ports() {
    assert_eq!(
        changes_after(|world| world.unplug("leaf2", 4)),
        ["link_lost: the link between spine1 port 2 and leaf2 port 4 is missing"]
    );
    assert_eq!(
        changes_after(|world| world.plug(("leaf1", 6), ("leaf2", 6))),
        ["link_added: the link between leaf1 port 6 and leaf2 port 6 is new"]
    );
}

#[test]
fn a_slower_link_is_one_line_with_both_rates() {
    let expected = "link_changed: the link between leaf1 port 2 and node2 mlx5_0 port 1 \
                    runs at 1X HDR; it was 4X HDR";
    assert_eq!(
        changes_after(|world| world.on_link("node2", 1, |end| end.width_code = WIDTH_1X)),
        [expected]
    );
}

#[test]
fn a_moved_cable_is_one_line() {
    let changes = changes_after(|world| {
        world.unplug("node5", 1);
        world.plug(("node5", 1), ("leaf3", 6));
    });
    assert_eq!(
        changes,
        ["link_moved: node5 mlx5_0 port 1 is cabled to leaf3 port 6; it was on leaf2 port 2"]
    );
}

#[test]
fn two_swapped_cables_are_one_line() {
    let changes = changes_after(|world| {
        world.plug(("node5", 1), ("leaf2", 3));
        world.plug(("node6", 1), ("leaf2", 2));
    });
    assert_eq!(changes.len(), 1, "{changes:?}");
    assert!(
        changes[0].starts_with("links_swapped: the cables on leaf2 port 2 and leaf2 port 3"),
        "{changes:?}"
    );
}

#[test]
fn what_lies_behind_a_gap_is_not_lost() {
    let changes = changes_after(|world| world.device("leaf2").is_sma_silent = true);
    assert!(changes.is_empty(), "{changes:?}");
}

/// Two leaves with three hosts each. `node1`, on the first, has a second adapter on the other.
fn fabric_with_a_two_adapter_host() -> Fabric {
    let mut world = World::tree(2, 3, 1);
    add_host(&mut world, "node1 mlx5_1", "leaf2");
    Rig::look(&world)
}

#[test]
fn a_plan_by_name_finds_the_wrong_and_the_missing_cable() {
    let text = "\
LEAF2,1,node4,1,4X,NDR
leaf2,5,node5,1
leaf2,3,node6 mlx5_0,1
leaf2,4,spine1,2
leaf2,6,node1,1
leaf2,7,gpu9,1
";
    let plan = parse_cabling(text).unwrap().unwrap();
    let changes = diff_with_plan(&plan, &[&fabric_with_a_two_adapter_host()]).unwrap();

    let summaries: Vec<_> = changes.iter().map(|change| &change.summary).collect();
    let expected = [
        "gpu9 is missing; it should be on leaf2 port 7",
        "node5 mlx5_0 port 1 is cabled to leaf2 port 2; it should be on leaf2 port 5",
        "the link between leaf2 port 1 and node4 mlx5_0 port 1 runs at 4X HDR; it should be 4X NDR",
        "leaf1 is not in the plan; it is on spine1 port 1",
    ];
    assert_eq!(summaries, expected);
    let missing_host = &changes[0].before[0];
    assert_eq!(missing_host.guid, None);
}

#[test]
fn a_plan_may_not_put_two_cables_on_one_port() {
    let plan = parse_cabling("leaf2,1,node4,1\nleaf2,1,node5,1")
        .unwrap()
        .unwrap();
    let problem = diff_with_plan(&plan, &[&fabric_with_a_two_adapter_host()]).unwrap_err();
    assert_eq!(problem.line, 2);
}

#[test]
fn one_host_on_a_spine_leaves_a_nearly_empty_fabric_a_tree() {
    let mut world = World::tree(4, 1, 2);
    world.unplug("leaf3", 1);
    world.unplug("leaf4", 1);
    add_host(&mut world, "manager", "spine1");
    assert_eq!(shape(&world), "3 hosts, 6 switches (4 leaf, 2 spine)");
}

#[test]
fn a_leaf_without_hosts_on_the_line_cards_of_a_director_is_a_leaf() {
    let mut world = World::default();
    let blade = |name: &str| format!("MF0;big:MCS8500/{name}/U1");
    let top = world.add(NodeKind::Switch, &blade("S01"), 4);
    let cards = [1, 2, 3, 4].map(|number| {
        let card = world.add(NodeKind::Switch, &blade(&format!("L0{number}")), 4);
        world.cable((card, 4), (top, number));
        card
    });
    let mut add_leaf = |name: &str, port: u8, [first, second]: [usize; 2]| {
        let leaf = world.add(NodeKind::Switch, name, 2);
        world.cable((leaf, 1), (cards[first], port));
        world.cable((leaf, 2), (cards[second], port));
    };
    add_leaf("a", 1, [0, 1]);
    add_leaf("b", 1, [2, 3]);
    add_leaf("empty", 2, [1, 2]);
    add_host(&mut world, "node1", "a");
    add_host(&mut world, "node2", "b");
    assert!(shape(&world.manage_from("node1")).contains("(3 leaf, 4 spine, 1 core)"));
}
