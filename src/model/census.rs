//! Which ports a sweep should have read and did not, so that no verdict claims more than was seen.

use std::ops::AddAssign;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Fabric, Finding, GapKind, PortId, PortRef};

/// How much of a fabric the checks have seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Coverage {
    /// The linked ports that should have been read: those that were asked for, and those that are
    /// remembered and were not found.
    pub expected: usize,
    /// Remembered ports that are not expected, since their absence is silenced or is no fault.
    pub excused: usize,
    /// The ports whose links are up.
    pub ports: usize,
    /// Those of them whose counters were read.
    pub read: usize,
    /// Those that were read twice, so that it is known whether their errors rise.
    pub compared: usize,
    pub gaps: usize,
}

impl Coverage {
    /// What `read` is measured against.
    pub fn to_read(self) -> usize {
        self.expected.max(self.ports)
    }

    /// Whether anything is unread that should not be. A fabric without counters claims none.
    pub(super) fn falls_short(self) -> bool {
        self.gaps > 0 || (self.read > 0 && self.read < self.expected)
    }
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.expected += other.expected;
        self.excused += other.excused;
        self.ports += other.ports;
        self.read += other.read;
        self.compared += other.compared;
        self.gaps += other.gaps;
    }
}

/// What the coverage of any part of one fabric is counted from.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Census {
    /// The places of the gaps that no silence explains, in order.
    pub gaps: Vec<PortId>,
    /// The remembered ports that are down or were not found, with no excuse.
    pub absent: FxHashSet<PortId>,
    /// Those, and the unread ones, whose absence is silenced or is no fault.
    pub excused: FxHashSet<PortId>,
    /// A file may have no counters, and a local port that is not active has one gap for them all.
    pub is_none_read: bool,
    /// A warning of the gaps and the absent ports, for a verdict in which no other explains them.
    pub unread: Option<Finding>,
}

impl Census {
    /// The part of one port in a coverage, without its gaps.
    pub fn count(&self, fabric: &Fabric, id: PortId) -> Coverage {
        let end = fabric.topology.find_port(id).filter(|end| end.port.is_up());
        let reading = fabric.reading(id);
        if self.excused.contains(&id) {
            return Coverage {
                excused: 1,
                ..Coverage::default()
            };
        }
        match end {
            None => Coverage {
                expected: self.absent.contains(&id).into(),
                ..Coverage::default()
            },
            Some(PortRef { node, port }) if node.is_further_plane(port) => Coverage::default(),
            Some(_) => Coverage {
                ports: 1,
                expected: (reading.is_some() || self.is_none_read || was_asked_for(fabric, id))
                    .into(),
                read: reading.is_some().into(),
                compared: reading.is_some_and(|it| it.rates.is_some()).into(),
                ..Coverage::default()
            },
        }
    }
}

/// Of a port that was not read. The config may leave out the counters of adapters.
fn was_asked_for(fabric: &Fabric, id: PortId) -> bool {
    let mut gaps = fabric.gaps_of(id.guid).iter();
    gaps.any(|gap| gap.what == GapKind::Counters && gap.port.is_none_or(|port| port == id.port))
}
