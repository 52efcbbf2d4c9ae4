//! Whether two findings are about the same fault.
//!
//! Faults are grouped by cause, so an id changes when an outage spreads or is partly mended. Their check
//! and their ports do not.

use std::collections::BTreeMap;

use crate::model::{CheckKind, End, Finding, PortId};

/// Findings, by the places that they are about.
pub(super) struct Places<'a> {
    findings: BTreeMap<(&'a CheckKind, PortId), Vec<&'a Finding>>,
}

impl<'a> Places<'a> {
    pub fn of(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for finding in findings {
            let ports = finding.ends.iter().filter_map(End::port_id);
            for place in ports.chain(finding.whole_node().map(PortId::whole_node)) {
                by_place
                    .entry((&finding.check, place))
                    .or_default()
                    .push(finding);
            }
        }
        Self { findings: by_place }
    }

    /// Those that are at least as severe, and at one of its ports or at the whole node of one.
    pub fn successors_of(&self, finding: &'a Finding) -> Vec<&'a Finding> {
        let ports = finding.ends.iter().filter_map(End::port_id);
        let places = ports.flat_map(|port| [port, PortId::whole_node(port.guid)]);
        places
            .flat_map(|place| self.as_severe_at(finding, place))
            .collect()
    }

    /// Whether each of its links is in one that is at least as severe.
    pub fn cover(&self, finding: &'a Finding) -> bool {
        let is_covered = |end: &End| {
            end.port_id()
                .is_some_and(|port| self.as_severe_at(finding, port).next().is_some())
        };
        // The ends of links come in pairs, and a group names only one of each pair.
        !finding.ends.is_empty()
            && finding.whole_node().is_none()
            && finding
                .ends
                .chunks(2)
                .all(|link| link.iter().any(is_covered))
    }

    fn as_severe_at(
        &self,
        finding: &'a Finding,
        place: PortId,
    ) -> impl Iterator<Item = &'a Finding> {
        let there = self
            .findings
            .get(&(&finding.check, place))
            .into_iter()
            .flatten();
        there
            .copied()
            .filter(|other| other.severity >= finding.severity)
    }
}
