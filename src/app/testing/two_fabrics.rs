//! A host with two ports on one fabric and one on another, and what can go wrong with a port.

use std::time::Duration;

use super::{Rig, SimAdapter, World};
use crate::{
    model::{EventKind, NodeKind},
    state::read_events,
};

const STATE_INIT: u8 = 2;

/// `mlx5_0` and `mlx5_1` are node1 and node3, on two leaves. `mlx5_2` is `second`, on the other fabric.
pub(crate) fn world() -> World {
    let mut world = World::tree(2, 2, 1);
    let switch = world.add(NodeKind::Switch, "storage", 2);
    let second = world.add(NodeKind::Ca, "second", 1);
    let server = world.add(NodeKind::Ca, "server", 1);
    world.cable((switch, 1), (second, 1));
    world.cable((switch, 2), (server, 1));
    let on_first = world.index("node3");
    world.adapters.push(SimAdapter::new("mlx5_1", on_first));
    world.adapters.push(SimAdapter::new("mlx5_2", second));
    world
}

/// The ways in which a port is of no use.
#[derive(Debug, Clone, Copy)]
pub(crate) enum PortFault {
    Down,
    PassesNothing,
    NotActive,
    Hung,
    Removed,
}

impl PortFault {
    /// Those that leave nothing to sweep from.
    pub const FATAL: [Self; 3] = [Self::Down, Self::Hung, Self::Removed];
    pub const ALL: [Self; 5] = [
        Self::Down,
        Self::PassesNothing,
        Self::NotActive,
        Self::Hung,
        Self::Removed,
    ];

    /// `node` is one of this host's adapters.
    pub fn strike(self, world: &mut World, node: &str) {
        let device = world.index(node);
        let index = world.adapters.iter().position(|it| it.device == device);
        let index = index.expect("an adapter of this host");
        match self {
            Self::Down => world.unplug(node, 1),
            Self::PassesNothing => world.on_link(node, 1, |end| end.is_black_hole = true),
            Self::NotActive => world.on_link(node, 1, |end| end.state = STATE_INIT),
            Self::Hung => world.adapters[index].is_hung = true,
            Self::Removed => drop(world.adapters.remove(index)),
        }
    }

    /// How ibmon tells of it, after the port's name.
    pub fn words(self) -> &'static str {
        match self {
            Self::Down => "is down (polling)",
            Self::PassesNothing => "has a link that is up but passes nothing",
            Self::NotActive => "is no longer active",
            Self::Hung => "does not answer: its firmware hangs",
            Self::Removed => "is not in this host",
        }
    }
}

/// The summaries of the stored events about this host's ports, oldest first.
pub(crate) fn local_port_events(rig: &Rig) -> Vec<String> {
    let mut events = read_events(&rig.dir.path().join("state"), Duration::MAX, 100).unwrap();
    events.retain(|it| matches!(it.kind, EventKind::LocalPortLost | EventKind::LocalPortBack));
    events.into_iter().map(|event| event.summary).collect()
}
