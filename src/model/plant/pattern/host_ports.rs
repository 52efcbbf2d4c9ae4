//! Each host's cabled ports, under names that can be compared from host to host.

use std::{cmp::Ordering, fmt};

use itertools::Itertools;

use super::{socket::Socket, vote::Vote};
use crate::model::{Host, adapter_name, plant::Structure};

/// More adapters than this under one name are many machines that were given the same name.
const MAX_ADAPTERS: usize = 64;

/// A port as its host knows it. On hosts of one kind, the same slot is the same PCIe position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot<'a> {
    pub adapter: &'a str,
    pub port: u8,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct HostPort<'a> {
    pub slot: Slot<'a>,
    pub adapter: Socket,
    pub switch: Socket,
}

/// A host whose adapters can be told apart by name.
pub(super) struct CabledHost<'a> {
    /// Its index among the topology's hosts.
    pub host: usize,
    /// The model of most of its adapters.
    pub device_id: Option<u16>,
    /// In the order of their slots.
    pub ports: Vec<HostPort<'a>>,
}

impl Slot<'_> {
    /// The order in which people count: `mlx5_2` before `mlx5_10`.
    pub fn natural_order(&self, other: &Self) -> Ordering {
        natord::compare(self.adapter, other.adapter).then(self.cmp(other))
    }
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.adapter, self.port) {
            ("", port) => write!(f, "port {port}"),
            (adapter, 1) => f.write_str(adapter),
            (adapter, port) => write!(f, "{adapter} port {port}"),
        }
    }
}

impl<'a> CabledHost<'a> {
    pub fn all(structure: &'a Structure) -> Vec<Self> {
        let hosts = structure.hosts.all().iter().enumerate();
        hosts
            .filter_map(|(index, host)| Self::new(structure, index, host))
            .collect()
    }

    fn new(structure: &'a Structure, index: usize, host: &Host) -> Option<Self> {
        if !host.is_named || host.adapters.len() > MAX_ADAPTERS {
            return None;
        }
        let nodes = structure.graph.nodes();
        let mut ports = Vec::new();
        for &adapter in &host.adapters {
            let edges = structure.graph.edges[adapter].iter();
            for edge in edges.filter(|edge| nodes[edge.peer].is_switch()) {
                ports.push(HostPort {
                    slot: Slot {
                        adapter: adapter_name(nodes[adapter].label()),
                        port: edge.port,
                    },
                    adapter: Socket {
                        node: adapter,
                        port: edge.port,
                    },
                    switch: Socket {
                        node: edge.peer,
                        port: edge.peer_port,
                    },
                });
            }
        }
        // An adapter that was replaced is remembered under the name of its successor.
        let is_restored = |port: &HostPort| port.adapter.is_restored(structure);
        ports.sort_by(|a, b| {
            let by_slot = a.slot.natural_order(&b.slot);
            by_slot.then_with(|| is_restored(a).cmp(&is_restored(b)))
        });
        ports.dedup_by(|later, first| later.slot == first.slot && is_restored(later));
        let repeats_a_slot = ports.iter().tuple_windows().any(|(a, b)| a.slot == b.slot);
        if ports.is_empty() || repeats_a_slot {
            return None;
        }
        let models = host
            .adapters
            .iter()
            .filter_map(|&node| nodes[node].device_id);
        Some(Self {
            host: index,
            device_id: Vote::among(models).map(|vote| vote.winner),
            ports,
        })
    }

    pub fn slots(&self) -> Vec<Slot<'a>> {
        self.ports.iter().map(|port| port.slot).collect()
    }

    pub fn port_in(&self, slot: Slot) -> Option<&HostPort<'a>> {
        self.ports.iter().find(|port| port.slot == slot)
    }

    /// The port number that most of its cables have at their leaves. On rails, installers give a
    /// host the same number on each.
    pub fn usual_leaf_port(&self) -> Option<u8> {
        let vote = Vote::among(self.ports.iter().map(|port| port.switch.port))?;
        let is_usual = vote.agreeing >= 2 && 2 * vote.agreeing > vote.voters;
        is_usual.then_some(vote.winner)
    }
}
