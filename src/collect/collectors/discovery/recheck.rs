//! A discovery of only what is in doubt, whose cost follows the change and not the fabric's size.
//!
//! It starts at the local port like any discovery, but on a known switch it reads only the ports in
//! doubt and those on the way to others. So every route that it uses has just been proven, hop by
//! hop. A switch that is new is read whole, and the walk goes on from there. Whatever turns out to
//! have changed puts its other end in doubt. At the end, `merge` fills in the rest from what was
//! known.

use std::{sync::Arc, time::Duration};

use rustc_hash::FxHashSet;

use super::{
    Addresses, Discovery, Found, merge::merge, notes::Selection,
    probe_limit::MAX_UNANSWERED_PROBES, ways::Ways,
};
use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        doubts::Doubts,
        end_port::LOCAL_END_PORT,
    },
    mad::engine::{Completion, MadClass, Order, PortLost, Priority},
    model::{GapCause, Guid, LinkRef, Node, PortId, Topology},
};

pub(in crate::collect) struct Recheck<'a> {
    discovery: Discovery,
    known: &'a Arc<Topology>,
    addresses: &'a Addresses,
    /// Ports of known switches. Port 0 stands for a switch that must itself be reached.
    doubted: FxHashSet<PortId>,
}

pub(in crate::collect) struct Rechecked {
    /// The whole fabric.
    pub found: Found,
    /// The ports and end ports that were read anew.
    pub fresh: FxHashSet<PortId>,
}

impl<'a> Recheck<'a> {
    /// `discovery` is one that has not begun.
    pub fn new(
        mut discovery: Discovery,
        known: &'a Arc<Topology>,
        addresses: &'a Addresses,
        doubts: &Doubts,
    ) -> Self {
        discovery.notes.selection = Some(Selection {
            known: known.clone(),
            wanted: FxHashSet::default(),
            asked: FxHashSet::default(),
        });
        let mut recheck = Self {
            discovery,
            known,
            addresses,
            doubted: FxHashSet::default(),
        };
        for place in doubts.places() {
            recheck.doubt(place);
        }
        recheck
    }

    fn is_known_switch(&self, guid: Guid) -> bool {
        self.known.node(guid).is_some_and(Node::is_switch)
    }

    fn is_reached(&self, guid: Guid) -> bool {
        self.discovery.notes.node_index(guid).is_some()
    }

    fn was_asked(&self, id: PortId) -> bool {
        let selection = self.discovery.notes.selection.as_ref();
        selection.is_some_and(|selection| selection.asked.contains(&id))
    }

    /// An adapter is reached by probing the switch port that it hangs on.
    fn doubt(&mut self, place: PortId) {
        if self.is_known_switch(place.guid) {
            self.doubted.insert(place);
        }
        if place.port == 0 {
            // Several ways at once, so that a hung switch costs one timeout and not one for each.
            self.doubt_links_to(place.guid, MAX_UNANSWERED_PROBES);
        } else if let Some(link) = self.known.link_at(place)
            && link.far.node.is_switch()
        {
            self.doubted.insert(link.far.id());
        }
    }

    /// Doubts the ports of other switches that lead to that node.
    fn doubt_links_to(&mut self, guid: Guid, most: usize) {
        let links = self.known.links_of(guid);
        let from_switches = links.filter(|link| link.far.node.is_switch());
        self.doubted
            .extend(from_switches.take(most).map(|link| link.far.id()));
    }

    /// Adds what the answers so far have put in doubt.
    fn widen_doubts(&mut self) {
        let notes = &self.discovery.notes;
        let mut to_read = Vec::new();
        let mut lost_links = Vec::new();
        for end in notes.nodes.iter().flat_map(|found| found.node.port_refs()) {
            let is_linked = end.port.remote.is_some();
            if is_linked && end.node.is_switch() {
                to_read.push(end.id());
            }
            if (is_linked || !end.node.is_switch() || self.was_asked(end.id()))
                && let Some(old) = self.known.link_at(end.id())
                && end.port.remote != Some(old.far.id())
            {
                lost_links.push(old);
            }
        }

        for old in lost_links {
            self.on_link_lost(old);
        }
        self.doubted.extend(to_read);
        self.doubt_duplicates();
    }

    fn on_link_lost(&mut self, old: LinkRef) {
        let far = old.far.id();
        if !old.far.node.is_switch() {
            return;
        }
        let was_looked_for = !self.doubted.insert(far);
        let is_silent = self.discovery.notes.unlinked.contains_key(&old.near.id());
        // The switch itself may be dead or hung, which only all its links can tell.
        if (was_looked_for || is_silent) && !self.is_reached(far.guid) {
            self.doubt_links_to(far.guid, usize::MAX);
        }
    }

    /// Two devices with one GUID show as such only if both are read together.
    fn doubt_duplicates(&mut self) {
        for gap in &self.addresses.gaps {
            if let GapCause::DuplicateGuid(guid) = gap.cause
                && (self.is_reached(guid) || self.was_asked(gap.place()))
            {
                self.doubt(gap.place());
                self.doubt(PortId::whole_node(guid));
            }
        }
    }

    /// Wants the ports in doubt, and those on the ways to them from the switches in `starts`.
    fn plan(&mut self, starts: Vec<Guid>) {
        let switches = self.doubted.iter().map(|id| id.guid);
        let targets: FxHashSet<Guid> = switches.filter(|&guid| !self.is_reached(guid)).collect();
        let is_untried =
            |link: LinkRef| !self.was_asked(link.near.id()) && !self.is_reached(link.far.node.guid);
        let is_above_doubt = |link: LinkRef| {
            let switch = PortId::whole_node(link.near.node.guid);
            !self.doubted.contains(&link.near.id()) && !self.doubted.contains(&switch)
        };

        let mut ways = Ways::new(self.known, starts);
        ways.search(&targets, |link| is_untried(link) && is_above_doubt(link));
        ways.search(&targets, is_untried);
        let mut wanted = ways.exits_to(&targets);
        wanted.extend(&self.doubted);
        if let Some(selection) = &mut self.discovery.notes.selection {
            selection.wanted = wanted;
        }
    }

    /// The switch that this host was on, or is.
    fn first_switch(&self) -> Guid {
        let local = self.addresses.end_ports[LOCAL_END_PORT].id;
        match self.known.link_at(local) {
            Some(link) => link.far.node.guid,
            None => local.guid,
        }
    }
}

impl Collector for Recheck<'_> {
    const SPEC: Spec = Spec {
        name: "recheck",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    type Output = Result<Rechecked, PortLost>;

    fn start(&mut self, orders: &mut Vec<Order>) {
        self.plan(vec![self.first_switch()]);
        self.discovery.start(orders);
    }

    fn on_completion(&mut self, completion: Completion, now: Duration, orders: &mut Vec<Order>) {
        self.discovery.on_completion(completion, now, orders);
    }

    /// Plans again around whatever has failed. It is done when that gives nothing more to ask.
    fn on_idle(&mut self, orders: &mut Vec<Order>) {
        self.discovery.on_idle(orders);
        if !orders.is_empty() {
            return;
        }
        self.widen_doubts();

        let visits = &self.discovery.notes.visits;
        let is_open = |&index: &usize| {
            visits[index].end_port.is_switch() && visits[index].end_port.info.is_some()
        };
        let open: Vec<usize> = (0..visits.len()).filter(is_open).collect();
        let starts = open
            .iter()
            .map(|&index| visits[index].end_port.id.guid)
            .collect();
        self.plan(starts);
        for index in open {
            self.discovery.notes.ask_switch_ports(index, orders);
        }
    }

    fn still_wants(&self, order: &Order) -> bool {
        self.discovery.still_wants(order)
    }

    fn finish(mut self) -> Self::Output {
        let selection = self.discovery.notes.selection.take();
        let mut fresh = selection
            .map(|selection| selection.asked)
            .unwrap_or_default();
        let read = self.discovery.finish()?;
        let linked = read
            .topology
            .all_ports()
            .filter(|end| end.port.remote.is_some());
        fresh.extend(linked.map(|end| end.id()));
        fresh.extend(read.addresses.end_ports.iter().map(|end_port| end_port.id));
        Ok(Rechecked {
            found: merge(self.known, self.addresses, read, &fresh),
            fresh,
        })
    }
}
