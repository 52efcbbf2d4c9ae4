//! The signs of change in a poll of the counters.

use rustc_hash::FxHashSet;

use crate::{
    collect::{
        collectors::counters::Target, comparison::NotablePort, doubts::Doubts, end_port::EndPort,
    },
    model::{PortId, Topology},
};

/// One broken route silences many agents. Rechecking this many switches, and as many adapters,
/// shows the cause. Those that are still there afterwards get a cheaper look.
const SILENT_AGENTS_TO_RECHECK: usize = 4;

/// What a counter poll has put in doubt.
#[derive(Default)]
pub(in crate::collect) struct Suspects {
    pub doubts: Doubts,
    /// The end ports that may be gone, or whose LID may now lead to another device.
    pub lids: FxHashSet<PortId>,
}

/// The end ports whose performance agents did not answer when they were last asked.
#[derive(Default)]
pub(in crate::collect) struct SilentAgents {
    ids: FxHashSet<PortId>,
}

impl SilentAgents {
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn forget_all_but(&mut self, topology: &Topology) {
        self.ids.retain(|id| topology.node(id.guid).is_some());
    }

    /// Suspects each agent that has fallen silent or answers again.
    pub fn follow(&mut self, end_ports: &[EndPort], targets: &[Target], suspects: &mut Suspects) {
        let mut newly_silent = Vec::new();
        for target in targets {
            let end_port = &end_ports[target.end_port];
            if target.is_silent() && self.ids.insert(end_port.id) {
                suspects.lids.insert(end_port.id);
                newly_silent.push(end_port);
            } else if target.has_answered && self.ids.remove(&end_port.id) {
                suspects.lids.insert(end_port.id);
            }
        }

        // The nearest are the likeliest to be the cause.
        newly_silent.sort_by_key(|end_port| end_port.route.hops().len());
        for is_switch in [true, false] {
            let of_kind = newly_silent
                .iter()
                .filter(|end_port| end_port.is_switch() == is_switch);
            let ids = of_kind.map(|end_port| end_port.id);
            suspects.doubts.extend(ids.take(SILENT_AGENTS_TO_RECHECK));
        }
    }
}

impl Suspects {
    pub fn among(topology: &Topology, notable_ports: &[NotablePort]) -> Self {
        let mut suspects = Self::default();
        for port in notable_ports {
            if port.has_link_failed {
                suspects.doubts.add(port.id);
            }
            if port.is_unlike_last
                && let Some(end) = topology.find_port(port.id)
            {
                suspects.lids.insert(EndPort::id_serving(end));
            }
        }
        suspects
    }
}
