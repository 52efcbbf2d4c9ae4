//! The places that a sign of change has put in doubt, and that a recheck is to read again.

use std::collections::BTreeSet;

use super::end_port::EndPort;
use crate::model::{Gap, GapCause, Node, PortId, PortRef, Topology};

/// A port stands for its link. Port 0 stands for a switch itself.
#[derive(Debug, Clone, Default)]
pub(super) struct Doubts {
    places: BTreeSet<PortId>,
}

impl Doubts {
    /// Where a discovery has contradicted itself. A link that changes meanwhile looks like two
    /// devices with one GUID, and only a second look tells them apart.
    pub fn of_contradictions(topology: &Topology, gaps: &[Gap]) -> Self {
        let mut doubts = Self::default();
        for gap in gaps {
            match gap.cause {
                GapCause::ChangedDuringDiscovery => doubts.add(gap.place()),
                GapCause::DuplicateGuid(guid) => {
                    doubts.add(gap.place());
                    let ends = topology.node(guid).into_iter().flat_map(Node::port_refs);
                    doubts.extend(ends.map(PortRef::id));
                }
                _ => {}
            }
        }
        doubts
    }

    pub fn add(&mut self, place: PortId) {
        self.places.insert(place);
    }

    /// For an end port that did not answer an SMP. Any link on the way to it may be to blame.
    pub fn add_route(&mut self, topology: &Topology, local: &EndPort, to: &EndPort) {
        self.add(to.id);
        let mut guid = local.id.guid;
        for &port in to.route.hops() {
            let exit = PortId { guid, port };
            self.add(exit);
            match topology.find_port(exit).and_then(|exit| exit.port.remote) {
                Some(entrance) => guid = entrance.guid,
                None => return,
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn places(&self) -> impl Iterator<Item = PortId> {
        self.places.iter().copied()
    }
}

impl Extend<PortId> for Doubts {
    fn extend<I: IntoIterator<Item = PortId>>(&mut self, places: I) {
        self.places.extend(places);
    }
}
