//! The places that a sign of change has put in doubt, and that a recheck is to read again.

use std::collections::BTreeSet;

use super::end_port::EndPort;
use crate::model::{PortId, Topology};

/// A port stands for its link. Port 0 stands for a switch itself.
#[derive(Debug, Clone, Default)]
pub(super) struct Doubts {
    places: BTreeSet<PortId>,
}

impl Doubts {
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
