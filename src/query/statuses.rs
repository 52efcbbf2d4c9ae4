//! The status of every host, switch and cable at once, from the impact of each finding.

use rustc_hash::FxHashMap;

use super::scope::{Scope, severity_for_own_host};
use crate::model::{Fabric, Guid, PortId, Severity, Status, Verdict};

/// A status is `None` where nothing was found, but the checks could not all be made.
pub(crate) struct Statuses<'a> {
    fabric: &'a Fabric,
    verdict: &'a Verdict,
    of_port: FxHashMap<PortId, Severity>,
    of_node: FxHashMap<Guid, Severity>,
    of_host: FxHashMap<&'a str, Severity>,
    of_every_host: Option<Severity>,
}

impl<'a> Statuses<'a> {
    pub fn of(fabric: &'a Fabric, verdict: &'a Verdict) -> Self {
        let mut statuses = Self {
            fabric,
            verdict,
            of_port: FxHashMap::default(),
            of_node: FxHashMap::default(),
            of_host: FxHashMap::default(),
            of_every_host: None,
        };
        for finding in verdict.findings.iter().chain(&verdict.census.unread) {
            let impact = &finding.impact;
            let severity = finding.severity;
            if impact.is_everywhere {
                statuses.of_every_host = statuses.of_every_host.max(Some(severity));
            }
            for host in &impact.hosts {
                worsen(&mut statuses.of_host, host, severity_for_own_host(finding));
            }
            for &port in &impact.ports {
                worsen(&mut statuses.of_port, port, severity);
                worsen(&mut statuses.of_node, port.guid, severity);
            }
            let on_passages = impact.passages.iter().flat_map(|it| it.switches());
            for &guid in impact.nodes.iter().chain(on_passages) {
                worsen(&mut statuses.of_node, guid, severity);
            }
        }
        statuses
    }

    pub fn of_cable(&self, ends: [PortId; 2]) -> Option<Status> {
        let of_ends = ends.iter().filter_map(|id| self.of_port.get(id));
        self.status(of_ends.max().copied())
    }

    pub fn of_node(&self, guid: Guid) -> Option<Status> {
        self.status(self.of_node.get(&guid).copied())
    }

    /// As a check of that host alone has it.
    pub fn of_host(&self, name: &str) -> Option<Status> {
        let status = self.status(self.of_host.get(name).copied().max(self.of_every_host));
        let plant = self.fabric.plant();
        let is_elsewhere = || {
            let scope = Scope::of_hosts(plant, plant.host_named(name));
            scope.why_unknown(self.fabric).is_some()
        };
        status.filter(|&it| it != Status::Ok || self.fabric.chosen.is_none() || !is_elsewhere())
    }

    fn status(&self, worst: Option<Severity>) -> Option<Status> {
        match worst {
            Some(Severity::Critical) => Some(Status::Critical),
            Some(Severity::Warning) => Some(Status::Warning),
            Some(Severity::Info) | None => self.verdict.error.is_none().then_some(Status::Ok),
        }
    }
}

fn worsen<K: std::hash::Hash + Eq>(worst: &mut FxHashMap<K, Severity>, key: K, severity: Severity) {
    let known = worst.entry(key).or_insert(severity);
    *known = severity.max(*known);
}
