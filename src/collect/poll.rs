//! Reading every chosen port's counters.

use std::{
    ops::Range,
    time::{Duration, SystemTime},
};

use rustc_hash::FxHashMap;

use super::{
    causes::{HAS_TWIN, NOT_ACTIVE, SHARED_LID},
    session::Job,
    survey::{LOCAL_SITE, Site},
};
use crate::{
    mad::{
        PmaCapabilities, PmaQuery, Request,
        engine::{Agent, Completion, Failure, Order, Tag},
        read_extended, read_narrow,
    },
    model::{CounterGroup, CounterSet, Gap, GapKind, Lid, Node, Port, PortId, Reading, Topology},
};

/// By site index.
pub(super) type KnownCapabilities = FxHashMap<usize, PmaCapabilities>;

pub(super) fn ask_pma(lid: Lid, index: usize, query: PmaQuery) -> Order {
    Order {
        agent: Agent::Pma(lid),
        request: Request::Pma { lid, query },
        tag: Tag {
            index,
            ..Tag::default()
        },
    }
}

/// A performance agent, and the ports to ask it about.
#[derive(Debug)]
pub(super) struct Target {
    pub site: usize,
    pub lid: Lid,
    /// Each with its index in the topology.
    pub ports: Vec<(PortId, usize)>,
    pub has_answered: bool,
    pub refused_extended: bool,
    pub was_read_early: bool,
}

impl Target {
    pub fn new(site: usize, lid: Lid, ports: Vec<(PortId, usize)>) -> Self {
        Self {
            site,
            lid,
            ports,
            has_answered: false,
            refused_extended: false,
            was_read_early: false,
        }
    }

    pub fn port_ids(&self) -> impl Iterator<Item = PortId> {
        self.ports.iter().map(|entry| entry.0)
    }
}

fn ports_of<'a>(site: &Site, node: &'a Node) -> impl Iterator<Item = &'a Port> + use<'a> {
    let number = site.id.port;
    node.ports
        .iter()
        .filter(move |port| node.is_switch() || port.number == number)
}

/// A reply carries no GUID, so only a LID that is routed and has one owner is worth asking.
pub(super) fn choose_targets(
    topology: &Topology,
    sites: &[Site],
    is_chosen: &dyn Fn(&Node, &Port) -> bool,
) -> (Vec<Target>, Vec<Gap>) {
    let sites_with_nodes = || {
        sites
            .iter()
            .enumerate()
            .filter_map(|(index, site)| Some((index, site, topology.node(site.id.guid)?)))
    };
    // A port that is not active can hold a stale LID, which harms nobody.
    let is_routed = |site, node| ports_of(site, node).any(Port::is_active);
    if !sites_with_nodes()
        .take(1)
        .all(|(_, site, node)| is_routed(site, node))
    {
        let error = format!("{NOT_ACTIVE}, so no counters can be read through it");
        return (
            Vec::new(),
            vec![Gap::at(sites[LOCAL_SITE].id, GapKind::Counters, error)],
        );
    }
    let mut owners = vec![0_u8; 1 << 16];
    for info in sites_with_nodes()
        .filter(|&(_, site, node)| is_routed(site, node))
        .filter_map(|entry| entry.1.info)
    {
        if let Some(lid) = info.lid {
            let lids = &mut owners[lid.get().into()..][..1 << info.lmc];
            lids.iter_mut()
                .for_each(|count| *count = count.saturating_add(1));
        }
    }

    let (mut targets, mut gaps) = (Vec::new(), Vec::new());
    for (index, site, node) in sites_with_nodes() {
        let ids = ports_of(site, node)
            .filter(|port| port.is_up() && is_chosen(node, port))
            .map(|port| node.port_id(port));
        let address = match site.lid() {
            _ if site.info.is_none() => Err("its LID could not be read".to_owned()),
            _ if site.has_twin => Err(HAS_TWIN.to_owned()),
            _ if !is_routed(site, node) => Err(NOT_ACTIVE.to_owned()),
            None => Err("it has no LID".to_owned()),
            Some(lid) if owners[usize::from(lid.get())] > 1 => Err(format!("{SHARED_LID}, {lid}")),
            Some(lid) => Ok(lid),
        };
        match address {
            Ok(lid) => {
                let ports = ids
                    .filter_map(|id| Some((id, topology.port_index(id)?)))
                    .collect();
                targets.push(Target::new(index, lid, ports));
            }
            Err(error) => gaps.extend(ids.map(|id| Gap::at(id, GapKind::Counters, error.clone()))),
        }
    }
    targets.retain(|target| !target.ports.is_empty());
    (targets, gaps)
}

pub(super) struct Poll {
    pub targets: Vec<Target>,
    pub readings: Vec<Option<Reading>>,
    pub gaps: Vec<Gap>,
    pub capabilities: KnownCapabilities,
    /// One moment on both clocks.
    pub start: (SystemTime, Duration),
    /// The targets whose turn has not come.
    unasked: Range<usize>,
}

impl Poll {
    pub fn new(
        targets: Vec<Target>,
        port_count: usize,
        capabilities: KnownCapabilities,
        start: (SystemTime, Duration),
    ) -> Self {
        Self {
            unasked: 0..targets.len(),
            targets,
            readings: vec![None; port_count],
            gaps: Vec::new(),
            capabilities,
            start,
        }
    }

    fn ask_counters(&self, index: usize, capabilities: PmaCapabilities, next: &mut Vec<Order>) {
        self.targets[index]
            .port_ids()
            .for_each(|id| self.ask_port(index, id.port, capabilities, next));
    }

    pub fn ask_port(
        &self,
        index: usize,
        port: u8,
        capabilities: PmaCapabilities,
        next: &mut Vec<Order>,
    ) {
        let lid = self.targets[index].lid;
        if !capabilities.has_wide_errors() {
            next.push(ask_pma(lid, index, PmaQuery::Narrow { port }));
        }
        if capabilities.has_extended() {
            next.push(ask_pma(lid, index, PmaQuery::Extended { port }));
        }
    }

    /// What the agent can really do. `self.capabilities` keeps what it claims until the poll ends.
    fn working_capabilities(&self, target: &Target) -> PmaCapabilities {
        let claimed = self
            .capabilities
            .get(&target.site)
            .copied()
            .unwrap_or_default();
        if target.refused_extended {
            claimed.without_extended()
        } else {
            claimed
        }
    }

    pub fn finish(&mut self) {
        let traffic = CounterGroup::Traffic.counters();
        for target in &self.targets {
            let capabilities = self.working_capabilities(target);
            // If the 64-bit traffic counters did not come, the 32-bit ones are no stand-in.
            for &(_, index) in target.ports.iter().filter(|_| capabilities.has_extended()) {
                if let Some(reading) = &mut self.readings[index] {
                    let wide = reading.wide;
                    traffic
                        .iter()
                        .filter(|&counter| !wide.contains(counter))
                        .for_each(|counter| reading.discard(counter));
                }
            }
            match self.capabilities.get_mut(&target.site) {
                Some(known) if target.has_answered => *known = capabilities,
                // It may come back with other firmware.
                _ => drop(self.capabilities.remove(&target.site)),
            }
        }
    }

    fn on_capabilities(
        &mut self,
        index: usize,
        answer: Result<PmaCapabilities, Failure>,
        next: &mut Vec<Order>,
    ) {
        let target = &self.targets[index];
        let capabilities = match answer {
            Ok(capabilities) => capabilities,
            Err(failure) if failure.is_unsupported() => PmaCapabilities::default(),
            Err(failure) => {
                self.gaps.extend(
                    target
                        .port_ids()
                        .map(|id| Gap::at(id, GapKind::Counters, failure.clone())),
                );
                return;
            }
        };
        self.capabilities.insert(target.site, capabilities);
        self.ask_counters(index, capabilities, next);
    }
}

impl Job for Poll {
    fn supply(&mut self, next: &mut Vec<Order>) {
        let Some(index) = self
            .unasked
            .find(|&index| !self.targets[index].was_read_early)
        else {
            return;
        };
        let target = &self.targets[index];
        match self.capabilities.get(&target.site) {
            Some(&capabilities) => self.ask_counters(index, capabilities, next),
            None => next.push(ask_pma(target.lid, index, PmaQuery::ClassPortInfo)),
        }
    }

    fn advance(
        &mut self,
        Completion { order, result }: Completion,
        now: Duration,
        next: &mut Vec<Order>,
    ) {
        let (Request::Pma { lid, query }, index) = (order.request, order.tag.index) else {
            return;
        };
        let target = &mut self.targets[index];
        target.has_answered |= !matches!(result, Err(Failure::TimedOut));
        let (port, is_extended) = match query {
            PmaQuery::Narrow { port } => (port, false),
            PmaQuery::Extended { port } => (port, true),
            _ => {
                return self.on_capabilities(
                    index,
                    result.map(|reply| PmaCapabilities::decode(&reply)),
                    next,
                );
            }
        };
        let capabilities = self
            .capabilities
            .get(&target.site)
            .copied()
            .unwrap_or_default();
        let Ok(position) = target
            .ports
            .binary_search_by_key(&port, |entry| entry.0.port)
        else {
            return;
        };
        let (id, slot) = target.ports[position];
        match result {
            Ok(reply) => {
                let time = self.start.0 + (now - self.start.1);
                let reading = self.readings[slot].get_or_insert_with(|| Reading::old(time, now));
                // Rates need the moment that the traffic counters were read.
                if is_extended {
                    (reading.time, reading.uptime) = (time, now);
                    read_extended(&reply, capabilities)
                        .for_each(|(counter, value)| reading.record(counter, value, true));
                } else {
                    let wide = reading.wide;
                    let values = read_narrow(&reply, capabilities)
                        .filter(|&(counter, _)| !wide.contains(counter));
                    values.for_each(|(counter, value)| reading.record(counter, value, false));
                }
            }
            Err(failure) if is_extended && failure.is_unsupported() => {
                target.refused_extended = true;
                if capabilities.has_wide_errors() {
                    next.push(ask_pma(lid, index, PmaQuery::Narrow { port }));
                }
            }
            Err(failure) => self.gaps.push(Gap::at(id, GapKind::Counters, failure)),
        }
    }
}
