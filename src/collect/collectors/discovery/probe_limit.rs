//! Keeping a hung switch from costing a timeout for each of its links.
//!
//! An earlier topology tells which switch a probe should reach. Until that switch has answered,
//! only a few probes go towards it, and the others wait for their outcome.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Guid, PortId, Topology};

/// Enough that a bad cable or two cannot make a switch look hung, and half the default window.
pub(super) const MAX_UNANSWERED_PROBES: usize = 4;

#[derive(Default)]
pub(super) struct ProbeLimit {
    earlier: Arc<Topology>,
    by_switch: FxHashMap<Guid, Probes>,
}

/// The probes towards one switch.
#[derive(Default)]
struct Probes {
    /// In flight, or timed out.
    unanswered: Vec<PortId>,
    held: Vec<HeldProbe>,
}

pub(super) struct HeldProbe {
    pub visit: usize,
    pub port: u8,
}

impl ProbeLimit {
    pub fn new(earlier: Arc<Topology>) -> Self {
        Self {
            earlier,
            by_switch: FxHashMap::default(),
        }
    }

    /// The switch that the port led to, or still leads to although it was silent.
    pub fn switch_beyond(&self, near: PortId) -> Option<Guid> {
        let port = self.earlier.find_port(near)?.port;
        match (port.remote, &port.last_remote) {
            (Some(far), _) => self.earlier.node(far.guid)?.is_switch().then_some(far.guid),
            (None, Some(last)) => last.is_switch.then_some(last.id.guid),
            (None, None) => None,
        }
    }

    /// Whether a probe towards that switch may go now. If not, it is held.
    pub fn admit(&mut self, switch: Guid, visit: usize, near: PortId) -> bool {
        let probes = self.by_switch.entry(switch).or_default();
        if probes.unanswered.len() >= MAX_UNANSWERED_PROBES {
            probes.held.push(HeldProbe {
                visit,
                port: near.port,
            });
            return false;
        }
        probes.unanswered.push(near);
        true
    }

    /// For a probe that did not time out. Returns those that waited, to be offered again.
    pub fn on_answered(&mut self, near: PortId) -> Vec<HeldProbe> {
        let Some(switch) = self.switch_beyond(near) else {
            return Vec::new();
        };
        let Some(probes) = self.by_switch.get_mut(&switch) else {
            return Vec::new();
        };
        probes.unanswered.retain(|&port| port != near);
        std::mem::take(&mut probes.held)
    }
}
