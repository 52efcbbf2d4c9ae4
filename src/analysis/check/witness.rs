//! The ports and counters in which a fault shows, and so in which its end would show.

use serde::{Deserialize, Serialize};

use crate::model::{Counter, CounterSet, Fabric, GapKind, Guid, PortId, SaturatedPort};

/// The memo holds it as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Witness {
    guid: Guid,
    port: u8,
    /// Those whose rise shows the fault. It is empty if any reading of the port would do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    counters: Vec<Counter>,
}

impl Witness {
    pub fn at(id: PortId) -> Self {
        Self::by_rise_of(id, [])
    }

    pub fn by_rise_of(id: PortId, counters: impl IntoIterator<Item = Counter>) -> Self {
        Self {
            guid: id.guid,
            port: id.port,
            counters: counters.into_iter().collect(),
        }
    }

    pub fn id(&self) -> PortId {
        PortId {
            guid: self.guid,
            port: self.port,
        }
    }

    /// Whether the port was asked for its counters, and gave none or only some.
    pub fn has_gap(&self, fabric: &Fabric) -> bool {
        fabric.gaps_of(self.guid).iter().any(|gap| {
            gap.what == GapKind::Counters && gap.port.is_none_or(|port| port == self.port)
        })
    }

    /// The port, if a counter that showed the fault is now stuck at its maximum. The others cannot
    /// stand in for it: a real cable filled its symbol errors with only 311 receive errors.
    pub fn if_saturated(&self, fabric: &Fabric) -> Option<SaturatedPort> {
        let counters: CounterSet = self.counters.iter().copied().collect();
        SaturatedPort::find(fabric, self.id(), counters)
    }
}
