use crate::{
    app::testing::{Rig, World},
    collect::Ending,
    model::Lid,
};

#[test]
fn a_route_arrives_loops_or_ends() {
    for (spine_exit, ending, hops) in [
        (2, Ending::Arrived, 4),
        (1, Ending::Loop, 3),
        (0xFF, Ending::DeadEnd, 2),
        (9, Ending::DeadEnd, 2),
    ] {
        let mut world = World::tree(2, 2, 1);
        let (start, lid) = (world.id("node1", 1), world.jack("node4", 1).lid);
        [("leaf1", 3), ("spine1", spine_exit), ("leaf2", 2)]
            .into_iter()
            .for_each(|(name, port)| _ = world.device(name).routes.insert(lid, port));
        let path = Rig::new(world)
            .monitor()
            .sweeper
            .follow_route(start, Lid::new(lid).unwrap())
            .unwrap();
        assert_eq!(
            (path.ending, path.exits.len()),
            (ending, hops),
            "{:?}",
            path.error
        );
    }
}
