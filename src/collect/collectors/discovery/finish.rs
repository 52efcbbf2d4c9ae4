//! From a discovery's notes to a topology and its gaps.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::notes::{FailedQuery, Notes};
use crate::{
    collect::end_port::EndPort,
    mad::SmpQuery,
    model::{
        Gap, GapCause, GapKind, PhysState, PortId, PortRef, Topology, audit::PortSettings,
        sorted_gaps,
    },
};

/// What a discovery gives.
pub(in crate::collect) struct Found {
    pub topology: Topology,
    pub addresses: Addresses,
    /// Of the ports that were read, which in a recheck are few.
    pub settings: FxHashMap<PortId, PortSettings>,
}

/// How to reach what a discovery found, and what it could not reach.
#[derive(Clone, Default)]
pub(in crate::collect) struct Addresses {
    /// The local one comes first.
    pub end_ports: Arc<[EndPort]>,
    /// As `sorted_gaps` leaves them.
    pub gaps: Vec<Gap>,
}

pub(super) fn conclude(mut notes: Notes) -> Found {
    drop_links_to_down_ports(&mut notes);
    let mut gaps = failed_queries(&notes);
    gaps.extend(unknown_peers(&notes));

    for visit in notes.visits.iter().filter(|it| it.end_port.is_switch()) {
        if let Some(settings) = notes.settings.get_mut(&visit.end_port.id) {
            settings.can_enforce = visit.can_enforce;
        }
    }

    let end_ports = notes.visits.into_iter().map(|visit| EndPort {
        has_duplicate_guid: notes.nodes[visit.node].has_duplicate_guid,
        ..visit.end_port
    });
    let end_ports = end_ports.collect();

    let mut nodes: Vec<_> = notes.nodes.into_iter().map(|found| found.node).collect();
    for node in &mut nodes {
        node.rename(None);
    }
    Found {
        topology: Topology::new(nodes),
        settings: notes.settings,
        addresses: Addresses {
            end_ports,
            gaps: sorted_gaps(gaps),
        },
    }
}

fn all_ports(notes: &Notes) -> impl Iterator<Item = PortRef<'_>> {
    notes.nodes.iter().flat_map(|found| found.node.port_refs())
}

/// A probe can name a port whose own PortInfo says that it is down. The two are answered at
/// different moments, or by different devices with one GUID.
fn drop_links_to_down_ports(notes: &mut Notes) {
    struct Contradiction {
        down: PortId,
        peer: PortId,
    }
    let mut contradictions = Vec::new();
    for end in all_ports(notes) {
        if let Some(peer) = end.port.remote
            && let Some(state) = end.port.phys_state
            && state != PhysState::LinkUp
        {
            let down = end.id();
            contradictions.push(Contradiction { down, peer });
        }
    }
    for Contradiction { down, peer } in contradictions {
        notes.set_remote(down, None);
        notes.set_remote(peer, None);
        let cause = GapCause::DuplicateGuid(down.guid);
        notes.unlinked.insert(peer, cause);
    }
}

fn failed_queries(notes: &Notes) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for visit in &notes.visits {
        let guid = visit.end_port.id.guid;
        for FailedQuery { query, failure } in &visit.failed {
            gaps.push(match *query {
                SmpQuery::PortInfo { port, .. } => {
                    Gap::at(PortId { guid, port }, GapKind::Port, failure.clone())
                }
                _ => Gap::at(PortId::whole_node(guid), GapKind::Node, failure.clone()),
            });
        }
    }
    gaps
}

/// A gap for each port that is up and has no known peer.
fn unknown_peers(notes: &Notes) -> impl Iterator<Item = Gap> {
    all_ports(notes)
        .filter(|end| end.port.is_up() && end.port.remote.is_none())
        .map(|end| {
            let noted = notes.unlinked.get(&end.id()).cloned();
            let cause = noted.unwrap_or(GapCause::ChangedDuringDiscovery);
            Gap::at(end.id(), GapKind::Peer, cause)
        })
}
