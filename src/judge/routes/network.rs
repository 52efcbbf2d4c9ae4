//! A fabric as its routes see it: switches, the channels out of them, and the adapter ports.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{
    model::{
        End, Fabric, ForwardingTable, ForwardingTables, Guid, Node, PortId, PortRef, compare_names,
    },
    query::jobs::Placement,
};

/// A switch is an index into `switches`, and a terminal one into `terminals`.
pub(super) struct Network<'a> {
    pub fabric: &'a Fabric,
    pub switches: Vec<Switch<'a>>,
    /// A channel is one direction of a link: the way out of one port of a switch.
    pub channels: Vec<Channel>,
    pub terminals: Vec<Terminal<'a>>,
    /// The switches that have terminals.
    pub leaves: Vec<usize>,
    /// Adapter ports that have a link but no LID, and so no routes.
    pub unaddressed: Vec<PortRef<'a>>,
    /// For each job of the placement, the terminals of its hosts.
    pub job_terminals: Vec<Vec<usize>>,
}

pub(super) struct Switch<'a> {
    pub node: &'a Node,
    pub table: Option<&'a ForwardingTable>,
    /// That of port 0. The others follow by number.
    pub first_channel: usize,
    pub last_port: u8,
    pub terminals: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub switch: usize,
    pub port: u8,
    pub leads_to: Beyond,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Beyond {
    Switch(usize),
    Terminal(usize),
    /// The switch itself, a router, a SHARP node or an adapter with no LID.
    OtherDevice,
    Inactive,
    Unread,
}

/// An adapter port with a LID. Each plane of an XDR port is one.
pub(super) struct Terminal<'a> {
    pub end: PortRef<'a>,
    pub host: String,
    /// `None` if it is cabled straight to another adapter.
    pub leaf: Option<usize>,
    /// The terminals that are this port: itself, or all its planes.
    pub planes: Vec<usize>,
    /// Indexes into the placement's jobs.
    pub jobs: Vec<usize>,
}

impl<'a> Network<'a> {
    pub fn new(
        fabric: &'a Fabric,
        tables: &'a ForwardingTables,
        placement: Option<&Placement>,
    ) -> Self {
        let nodes = fabric.topology.nodes();
        let switch_nodes: Vec<&Node> = nodes.iter().filter(|node| node.is_switch()).collect();
        let switch_indexes = switch_nodes.iter().map(|node| node.guid).zip(0..).collect();
        let mut network = Self {
            fabric,
            switches: Vec::new(),
            channels: Vec::new(),
            terminals: Vec::new(),
            leaves: Vec::new(),
            unaddressed: Vec::new(),
            job_terminals: vec![Vec::new(); placement.map_or(0, |placement| placement.jobs.len())],
        };
        for node in nodes {
            network.add_terminals(node, &switch_indexes, placement);
        }
        let terminal_indexes = network
            .terminals
            .iter()
            .map(|each| each.end.id())
            .zip(0..)
            .collect();
        for node in switch_nodes {
            network.add_switch(
                node,
                tables.get(&node.guid),
                &switch_indexes,
                &terminal_indexes,
            );
        }
        for (index, terminal) in network.terminals.iter().enumerate() {
            if let Some(leaf) = terminal.leaf {
                network.switches[leaf].terminals.push(index);
            }
        }
        let has_terminals = |&switch: &usize| !network.switches[switch].terminals.is_empty();
        network.leaves = (0..network.switches.len()).filter(has_terminals).collect();
        network
    }

    fn add_terminals(
        &mut self,
        node: &'a Node,
        switches: &FxHashMap<Guid, usize>,
        placement: Option<&Placement>,
    ) {
        let Some(host) = self.fabric.plant().host_of(node.guid) else {
            return;
        };
        let first = self.terminals.len();
        for end in node.port_refs() {
            let Some(remote) = end.port.remote else {
                continue;
            };
            if end.port.lid.is_none() {
                self.unaddressed.push(end);
                continue;
            }
            let jobs = placement.map_or(&[][..], |placement| placement.jobs_on(host));
            for &job in jobs {
                self.job_terminals[job].push(self.terminals.len());
            }
            self.terminals.push(Terminal {
                end,
                host: host.to_owned(),
                leaf: switches.get(&remote.guid).copied(),
                planes: Vec::new(),
                jobs: jobs.to_vec(),
            });
        }
        let own = first..self.terminals.len();
        for index in own.clone() {
            let lid = self.terminals[index].end.port.lid;
            let is_same_port = |&other: &usize| self.terminals[other].end.port.lid == lid;
            self.terminals[index].planes = own.clone().filter(is_same_port).collect();
        }
    }

    fn add_switch(
        &mut self,
        node: &'a Node,
        table: Option<&'a ForwardingTable>,
        switches: &FxHashMap<Guid, usize>,
        terminals: &FxHashMap<PortId, usize>,
    ) {
        let switch = self.switches.len();
        let last_listed = node.ports.last().map_or(0, |port| port.number);
        let last_port = last_listed.max(node.port_count.unwrap_or(0));
        self.switches.push(Switch {
            node,
            table,
            first_channel: self.channels.len(),
            last_port,
            terminals: Vec::new(),
        });
        let beyond = |number: u8| {
            if number == 0 {
                return Beyond::OtherDevice;
            }
            let Some(port) = node.port(number).filter(|port| port.state.is_some()) else {
                return Beyond::Unread;
            };
            if !port.is_active() {
                return Beyond::Inactive;
            }
            let Some(remote) = port.remote else {
                return Beyond::Unread;
            };
            match (switches.get(&remote.guid), terminals.get(&remote)) {
                (Some(&switch), _) => Beyond::Switch(switch),
                (_, Some(&terminal)) => Beyond::Terminal(terminal),
                // Its LID may be the one that is looked for.
                _ if !self.fabric.gaps_of(remote.guid).is_empty() => Beyond::Unread,
                _ => Beyond::OtherDevice,
            }
        };
        let channels: Vec<_> = (0..=last_port)
            .map(|port| Channel {
                switch,
                port,
                leads_to: beyond(port),
            })
            .collect();
        self.channels.extend(channels);
    }

    /// One terminal for each adapter port, however many planes it has.
    pub fn destinations(&self) -> impl Iterator<Item = usize> {
        (0..self.terminals.len()).filter(|&index| self.terminals[index].planes[0] == index)
    }

    /// How many terminals of that leaf send to that destination.
    pub fn senders(&self, leaf: usize, destination: usize) -> u64 {
        let planes = self.terminals[destination].planes.iter();
        let own = planes.filter(|&&plane| self.terminals[plane].leaf == Some(leaf));
        (self.switches[leaf].terminals.len() - own.count()) as u64
    }

    /// The leaves from which a job sends to that destination. Its own host uses no network.
    pub fn leaves_of_job(&self, job: usize, destination: usize) -> impl Iterator<Item = usize> {
        let host = &self.terminals[destination].host;
        let terminals = self.job_terminals[job]
            .iter()
            .map(|&index| &self.terminals[index]);
        terminals
            .filter(move |terminal| terminal.host != *host)
            .filter_map(|terminal| terminal.leaf)
    }

    pub fn channel(&self, switch: usize, port: u8) -> Option<usize> {
        let switch = &self.switches[switch];
        (port <= switch.last_port).then(|| switch.first_channel + usize::from(port))
    }

    pub fn channels_of(&self, switch: usize) -> std::ops::RangeInclusive<usize> {
        let switch = &self.switches[switch];
        switch.first_channel..=switch.first_channel + usize::from(switch.last_port)
    }

    /// The switch at the far end of a trunk.
    pub fn next_switch(&self, channel: usize) -> Option<usize> {
        match self.channels[channel].leads_to {
            Beyond::Switch(switch) => Some(switch),
            _ => None,
        }
    }

    pub fn port_of(&self, channel: usize) -> PortId {
        let Channel { switch, port, .. } = self.channels[channel];
        PortId {
            guid: self.switches[switch].node.guid,
            port,
        }
    }

    pub fn end_of(&self, channel: usize) -> End {
        self.fabric.plant().end_at(self.port_of(channel))
    }

    /// The hosts of those terminals, once each and in natural order.
    pub fn hosts_of(&self, terminals: impl IntoIterator<Item = usize>) -> Vec<String> {
        let names: BTreeSet<&String> = terminals
            .into_iter()
            .map(|index| &self.terminals[index].host)
            .collect();
        let mut names: Vec<String> = names.into_iter().cloned().collect();
        names.sort_by(|a, b| compare_names(a, b));
        names
    }
}

impl Switch<'_> {
    /// Whether all of its table was read.
    pub fn is_read(&self) -> bool {
        self.table.is_some_and(|table| table.failure.is_none())
    }
}
