//! What the operator tells of the hardware: a cable has been repaired, or something is gone for good.

use std::collections::{BTreeMap, BTreeSet};

use super::{entry::Entry, memory::Memory};
use crate::model::{
    BadInstruction, Change, End, Event, Guid, LinkEnds, PortId, RepairNote, Time, first_few,
    host_in, plant::Chosen,
};

impl Memory {
    /// Starts the records of the chosen cables afresh.
    pub fn repair(&mut self, chosen: &Chosen, repair: &RepairNote) -> Event {
        let now = Time::from(repair.time);
        let cables = self.cables_at(&chosen.ports);
        for &port in cables.iter().flatten() {
            self.renew(port, now, Some(repair.clone()));
            // The device's own averages hold the old errors too.
            if let Some(module) = self.modules.get_mut(&port) {
                module.replaced = Some(now);
                module.first_counts = None;
                self.unsaved.modules.insert(port);
            }
        }
        let change = Change::Repaired {
            links: cables.iter().map(|&ends| self.link_ends(ends)).collect(),
            by: repair.by.clone(),
            note: repair.note.clone(),
        };
        self.event_on(&cables, change, now)
    }

    pub fn renew(&mut self, port: PortId, time: Time, repair: Option<RepairNote>) {
        self.past_mut(port).start_afresh(time);
        self.unsaved
            .entries
            .push(Entry::Renewed { port, time, repair });
    }

    /// Fails if any chosen cable is not known to be gone.
    pub fn ensure_gone(&self, chosen: &Chosen) -> Result<(), BadInstruction> {
        let out_of_reach = self.switches_behind_losses();
        let is_gone = |id: &PortId| {
            out_of_reach.contains(&id.guid) || self.links.get(id).is_some_and(|link| link.is_down)
        };
        let mut present = self.cables_at(&chosen.ports);
        present.retain(|ends| !ends.iter().any(is_gone));
        if present.is_empty() {
            return Ok(());
        }
        let links: Vec<LinkEnds> = present.into_iter().map(|it| self.link_ends(it)).collect();
        Err(BadInstruction(format!(
            "it is still there, with a link {}; unplug it first, or give only the cables that are gone",
            first_few(&links)
        )))
    }

    /// Those that have left, and those that they hide. A silent switch is still there.
    fn switches_behind_losses(&self) -> BTreeSet<Guid> {
        let is_lost = |guid: &Guid| self.nodes.get(guid).is_some_and(|node| node.is_lost);
        let outages = self.fabrics.values().flat_map(|fabric| &fabric.outages);
        let losses = outages.filter(|switches| switches.iter().any(is_lost));
        losses.flatten().copied().collect()
    }

    /// Drops the chosen nodes and cables, and any other node that this leaves with no cable.
    pub fn retire(&mut self, chosen: &Chosen, by: &str, now: Time) -> Event {
        let cables = self.cables_at(&chosen.ports);
        let is_of_node =
            |ends: &&[PortId; 2]| ends.iter().any(|it| chosen.whole_nodes.contains(&it.guid));
        let loose = cables.iter().filter(|ends| !is_of_node(ends));
        let nodes = chosen.whole_nodes.iter();
        let change = Change::Forgotten {
            nodes: nodes
                .map(|&guid| self.end_at(PortId::whole_node(guid)))
                .collect(),
            links: loose.map(|&ends| self.link_ends(ends)).collect(),
            by: by.to_owned(),
        };
        let event = self.event_on(&cables, change, now);

        let ports: BTreeSet<PortId> = cables.into_iter().flatten().collect();
        for &port in &ports {
            self.links.remove(&port);
            self.pasts.remove(&port);
            self.modules.remove(&port);
            let repair = None;
            self.unsaved.entries.push(Entry::Renewed {
                port,
                time: now,
                repair,
            });
        }
        self.unsaved.links.extend(&ports);
        self.unsaved.pasts.extend(&ports);
        self.unsaved.modules.extend(&ports);

        let cabled: BTreeSet<Guid> = self.links.keys().map(|id| id.guid).collect();
        let uncabled = ports
            .iter()
            .map(|id| id.guid)
            .filter(|guid| !cabled.contains(guid));
        self.drop_nodes(&uncabled.chain(chosen.whole_nodes.iter().copied()).collect());
        event
    }

    fn drop_nodes(&mut self, guids: &BTreeSet<Guid>) {
        self.nodes.retain(|guid, _| !guids.contains(guid));
        self.unsaved.nodes.extend(guids);
        let accounts = self.accounts.extract_if(|id, _| guids.contains(&id.guid));
        self.unsaved.accounts.extend(accounts.map(|(id, _)| id));
        for fabric in self.fabrics.values_mut() {
            fabric.managers.retain(|it| !guids.contains(&it.guid));
        }
        self.unsaved.has_fabrics = true;
    }

    /// Each once, with a switch's end first.
    fn cables_at(&self, ports: &BTreeSet<PortId>) -> Vec<[PortId; 2]> {
        let mut cables = BTreeMap::new();
        for &id in ports {
            if let Some(link) = self.links.get(&id) {
                let mut ends = [id, link.peer];
                ends.sort_by_key(|&id| (!self.is_switch(id.guid), id));
                cables.insert(ends[0], ends);
            }
        }
        cables.into_values().collect()
    }

    fn link_ends(&self, ends: [PortId; 2]) -> LinkEnds {
        let [near, far] = ends.map(|id| self.end_at(id));
        LinkEnds { near, far }
    }

    fn event_on(&self, cables: &[[PortId; 2]], change: Change, now: Time) -> Event {
        let adapters = cables
            .iter()
            .flatten()
            .filter(|id| !self.is_switch(id.guid));
        let ends: Vec<End> = adapters.map(|&id| self.end_at(id)).collect();
        let hosts: BTreeSet<&str> = ends.iter().filter_map(|end| host_in(&end.name)).collect();
        Event {
            hosts: hosts.into_iter().map(str::to_owned).collect(),
            ..Event::new(now, change)
        }
    }
}
