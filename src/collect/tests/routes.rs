//! Following forwarding tables.

use crate::{
    app::testing::{Rig, World},
    collect::{Ending, Path},
    model::Lid,
};

/// The path from node1 on leaf1 towards node4 on leaf2, if the spine sends it out of that port.
fn path_with_spine_exit(port: u8) -> Path {
    let mut world = World::tree(2, 2, 1);
    let start = world.id("node1", 1);
    let lid = world.port("node4", 1).lid;
    world.device("leaf1").routes.insert(lid, 3);
    world.device("spine1").routes.insert(lid, port);
    world.device("leaf2").routes.insert(lid, 2);
    let mut rig = Rig::new(world);
    let destination = Lid::new(lid).unwrap();
    rig.pipeline().follow_route(start, destination).unwrap()
}

#[test]
fn a_sound_route_arrives() {
    let path = path_with_spine_exit(2);
    assert_eq!(path.ending(), Ending::Arrived, "{path:?}");
    assert_eq!(path.exits.len(), 4);
}

#[test]
fn a_route_that_turns_back_is_a_loop() {
    let path = path_with_spine_exit(1);
    assert_eq!(path.ending(), Ending::Loop, "{path:?}");
    assert_eq!(path.exits.len(), 3);
}

#[test]
fn no_entry_or_a_port_that_is_not_there_is_a_dead_end() {
    const NO_ROUTE: u8 = 0xFF;
    for port in [NO_ROUTE, 9] {
        let path = path_with_spine_exit(port);
        assert_eq!(path.ending(), Ending::DeadEnd, "{path:?}");
        assert_eq!(path.exits.len(), 2);
    }
}
