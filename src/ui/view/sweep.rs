//! What a view of one fabric is worked out from.

use std::sync::Arc;

use super::{
    drawing::{Arrangement, Drawing},
    measure::{Measure, measure_ports},
    query::Query,
    wiring::Wiring,
};
use crate::model::{Fabric, Judged, Verdict};

/// A fabric's latest sweep, with the verdict on it and the wiring of its topology.
pub(super) struct Sweep {
    pub fabric: Arc<Fabric>,
    pub verdict: Arc<Verdict>,
    pub wiring: Arc<Wiring>,
}

impl Sweep {
    /// By `Topology::port_index`, with both ends of a link alike.
    pub fn measures(&self) -> Vec<Measure> {
        measure_ports(&self.fabric, &self.verdict, &self.wiring.cables)
    }

    /// The map, with the chassis that `Query::toggle` names opened or closed.
    pub fn drawing(&self, query: &Query) -> Arc<Drawing> {
        self.wiring.drawing(&self.fabric, &Arrangement::of(query))
    }

    pub fn judged(&self) -> Judged {
        Judged {
            fabric: self.fabric.clone(),
            verdict: self.verdict.clone(),
        }
    }
}
