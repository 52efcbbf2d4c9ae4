//! Hosts that lack a link which the others of their kind have, and leaves that are missing whole.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    host_ports::{CabledHost, Slot},
    rails::{Cohort, HostCabling},
    socket::{Exception, Socket, free_place},
};
use crate::model::{
    Agreement, Deviation, End, Guid, HOSTS_OF_ONE_CAUSE, Miscabling, Peers, Repair, fold_host_list,
    plant::Structure,
};

pub(super) fn find(
    structure: &Structure,
    cabling: &HostCabling,
    partly_read: &FxHashSet<Guid>,
) -> Vec<Exception> {
    let mut exceptions = Vec::new();
    for cohort in &cabling.cohorts {
        let search = Search {
            structure,
            cabling,
            partly_read,
            cohort,
        };
        exceptions.extend(search.exceptions());
    }
    exceptions
}

struct Search<'a> {
    structure: &'a Structure,
    cabling: &'a HostCabling<'a>,
    partly_read: &'a FxHashSet<Guid>,
    cohort: &'a Cohort,
}

/// One slot of one host that has no link.
#[derive(Clone, Copy)]
struct Lack<'a> {
    host: &'a CabledHost<'a>,
    /// An index of its kind's slots.
    slot: usize,
}

impl<'a> Search<'a> {
    fn exceptions(&self) -> Vec<Exception> {
        let mut exceptions = Vec::new();
        let mut by_host = BTreeMap::<usize, Vec<Lack>>::new();
        for slot in 0..self.cohort.votes.len() {
            let lacks = self.lacks_in(slot);
            if self.is_leaf_missing(slot) && lacks.len() >= HOSTS_OF_ONE_CAUSE {
                exceptions.push(self.on_missing_leaf(slot, &lacks));
            } else if lacks.len() >= HOSTS_OF_ONE_CAUSE {
                exceptions.push(self.on_missing_adapters(&lacks));
            } else {
                for lack in lacks {
                    by_host.entry(lack.host.host).or_default().push(lack);
                }
            }
        }
        let of_single_hosts = by_host.values();
        exceptions.extend(of_single_hosts.map(|lacks| self.on_missing_adapters(lacks)));
        exceptions
    }

    fn slot(&self, index: usize) -> Slot<'a> {
        self.cabling.kind_of(self.cohort).slots[index]
    }

    fn host_name(&self, host: &CabledHost) -> &'a str {
        &self.structure.hosts.all()[host.host].name
    }

    fn lacks_in(&self, slot: usize) -> Vec<Lack<'a>> {
        let hosts = self
            .cohort
            .hosts
            .iter()
            .map(|&host| &self.cabling.hosts[host]);
        hosts
            .filter(|host| host.port_in(self.slot(slot)).is_none())
            .map(|host| Lack { host, slot })
            .filter(|&lack| !self.is_explained(lack))
            .collect()
    }

    /// Whether the link may well be there unseen.
    fn is_explained(&self, lack: Lack) -> bool {
        let nodes = self.structure.graph.nodes();
        let is_partly_read = |node: usize| self.partly_read.contains(&nodes[node].guid);
        match self.cohort.leaf_for(lack.slot) {
            Some(leaf) => is_partly_read(leaf) || self.may_be_nameless_on(leaf, lack.host),
            None => !self.partly_read.is_empty(),
        }
    }

    /// An adapter has its factory name until its host has set another, which a host may fail to do.
    fn may_be_nameless_on(&self, leaf: usize, host: &CabledHost) -> bool {
        let hosts = &self.structure.hosts;
        let is_nameless = |node: usize| {
            let host = hosts.index_of(node);
            host.is_some_and(|host| !hosts.all()[host].is_named)
        };
        match host.usual_leaf_port() {
            Some(port) => {
                let peer = Socket { node: leaf, port }.peer(self.structure);
                peer.is_some_and(|peer| is_nameless(peer.node))
            }
            None => {
                let mut edges = self.structure.graph.host_edges(leaf);
                edges.any(|edge| is_nameless(edge.peer))
            }
        }
    }

    /// Whether no host has a link in this slot, in a unit whose other slots each have their leaf.
    fn is_leaf_missing(&self, slot: usize) -> bool {
        let slots = 0..self.cohort.votes.len();
        let leaves: Vec<_> = slots
            .filter_map(|slot| self.cohort.leaf_for(slot))
            .collect();
        let has_rails = leaves.len() > 1 && leaves.iter().all_unique();
        has_rails && self.cohort.votes[slot].is_none()
    }

    fn on_missing_leaf(&self, slot: usize, lacks: &[Lack]) -> Exception {
        let deviation = Deviation::LeafMissing {
            hosts: self.host_list(lacks),
            count: lacks.len(),
            adapter: self.slot(slot).to_string(),
            rail: self.cabling.rail_of_slot(self.cohort.kind, slot),
        };
        self.exception(lacks, deviation, Vec::new())
    }

    fn on_missing_adapters(&self, lacks: &[Lack]) -> Exception {
        let slots = lacks.iter().map(|lack| lack.slot).unique();
        let deviation = Deviation::AdaptersMissing {
            hosts: self.host_list(lacks),
            count: lacks.iter().unique_by(|lack| lack.host.host).count(),
            adapters: slots.map(|slot| self.slot(slot).to_string()).collect(),
        };
        let repairs = lacks.iter().filter_map(|&lack| self.repair(lack));
        self.exception(lacks, deviation, repairs.collect())
    }

    fn repair(&self, lack: Lack) -> Option<Repair> {
        let leaf = self.cohort.leaf_for(lack.slot)?;
        Some(Repair::Connect {
            from: End::named(None, self.adapter_label(lack)),
            to: free_place(self.structure, leaf, lack.host.usual_leaf_port()),
        })
    }

    fn adapter_label(&self, lack: Lack) -> String {
        format!("{} {}", self.host_name(lack.host), self.slot(lack.slot))
    }

    fn host_list(&self, lacks: &[Lack]) -> String {
        fold_host_list(lacks.iter().map(|lack| self.host_name(lack.host)))
    }

    fn exception(&self, lacks: &[Lack], deviation: Deviation, repairs: Vec<Repair>) -> Exception {
        let kind = self.cabling.kind_of(self.cohort);
        let ends = lacks
            .iter()
            .map(|&lack| End::named(None, self.adapter_label(lack)));
        let hosts = lacks.iter().map(|lack| lack.host);
        let several = lacks.chunks(1).filter(|_| lacks.len() > 1);
        Exception {
            parts: several.map(|one| self.on_missing_adapters(one)).collect(),
            ends: ends.collect(),
            nodes: hosts.map(|host| host.ports[0].adapter.node).collect(),
            miscabling: Miscabling {
                deviation,
                agreement: Agreement {
                    agreeing: kind.complete,
                    compared: kind.members,
                    among: Peers::HostsOfKind,
                },
                repairs,
            },
        }
    }
}
