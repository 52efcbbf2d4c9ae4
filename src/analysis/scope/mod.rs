//! Narrowing a verdict to what touches some hosts or switches: is the fabric to blame for these?

mod paths;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Chosen, Selection, bystanders::are_hosts_bystanders};
use crate::model::{
    Cable, CheckKind, Coverage, Fabric, Finding, Guid, Judged, PortId, Severity, Verdict,
    fold_host_list,
};

/// `selection` is what `words` mean on the fabrics of `judged`.
pub(crate) fn verdict_about(judged: &[Judged], selection: &Selection, words: &[String]) -> Verdict {
    let mut parts = Vec::new();
    for (judged, chosen) in judged.iter().zip(&selection.of_fabric) {
        if judged.fabric.is_unreachable() {
            // The hosts may well have adapters there.
            parts.push(Verdict::clone(&judged.verdict));
        } else if !chosen.nodes().is_empty() {
            parts.push(Scope::new(&judged.fabric, chosen).narrow(&judged.verdict));
        }
    }
    let unknown = selection.unknown.iter().map(String::as_str);
    let error = (!selection.unknown.is_empty())
        .then(|| format!("found no {} on the fabric", fold_host_list(unknown)));
    Verdict {
        about: words.to_vec(),
        ..Verdict::merge(parts.iter(), error)
    }
}

/// Both ends of every cable that touches what was chosen.
pub(crate) fn ports_in_scope(fabric: &Fabric, chosen: &Chosen) -> FxHashSet<PortId> {
    Scope::new(fabric, chosen).ports
}

struct Scope<'a> {
    fabric: &'a Fabric,
    chosen: &'a Chosen,
    hosts: BTreeSet<String>,
    /// Both ends of the chosen hosts' cables.
    host_ports: FxHashSet<PortId>,
    /// Those, the ends of the chosen switches' cables, and those of the trunks between them all.
    ports: FxHashSet<PortId>,
    nodes: FxHashSet<Guid>,
    /// Whether traffic between what was chosen passes any trunk.
    has_trunks: bool,
}

impl<'a> Scope<'a> {
    fn new(fabric: &'a Fabric, chosen: &'a Chosen) -> Self {
        let cables = fabric.cables();
        let mut scope = Self {
            fabric,
            chosen,
            hosts: BTreeSet::new(),
            host_ports: FxHashSet::default(),
            ports: FxHashSet::default(),
            nodes: FxHashSet::default(),
            has_trunks: false,
        };
        let mut switches = BTreeSet::new();
        for guid in chosen.nodes() {
            match fabric.host_of(guid) {
                Some(host) => scope.hosts.insert(host),
                None => switches.insert(guid),
            };
        }
        let terminals = scope.hosts.len() + switches.len();

        let is_chosen = |cable: &&Cable| cable.ends.iter().any(|end| chosen.ports.contains(end));
        for cable in cables.iter().filter(is_chosen) {
            let [near, far] = cable.ends;
            scope.ports.extend(cable.ends);
            if chosen.ports.contains(&near) && fabric.host_of(near.guid).is_some() {
                scope.host_ports.extend(cable.ends);
                switches.insert(far.guid);
            }
        }
        if terminals > 1 {
            let trunks = paths::trunks_between(fabric, &cables, &switches);
            scope.has_trunks = !trunks.is_empty();
            scope.ports.extend(trunks);
        }
        scope.nodes = scope.ports.iter().map(|id| id.guid).collect();
        scope.nodes.extend(&chosen.whole_nodes);
        scope
    }

    fn narrow(&self, verdict: &Verdict) -> Verdict {
        let all = verdict.findings.iter().chain(&verdict.silenced);
        let mut findings: Vec<_> = all.filter(|finding| self.has(finding)).cloned().collect();
        for finding in &mut findings {
            // A host that restarts is no fault of the fabric, but it cannot be cleared either.
            if finding.check == CheckKind::LinkLost && has_port_in(finding, &self.host_ports) {
                finding.severity = finding.severity.max(Severity::Warning);
            }
        }
        let coverage = self.coverage(&findings);
        let error = verdict.error.clone().or_else(|| self.port_without_cable());
        Verdict::new(coverage, findings, error)
    }

    /// A port that was asked about by its number cannot be called fine if it has no cable.
    fn port_without_cable(&self) -> Option<String> {
        let chosen = self.chosen.ports.iter();
        let mut by_number = chosen.filter(|id| !self.chosen.whole_nodes.contains(&id.guid));
        let &id = by_number.find(|id| !self.ports.contains(id))?;
        Some(format!("{} has no link", self.fabric.end_at(id)))
    }

    fn has(&self, finding: &Finding) -> bool {
        if finding.is_about_whole_fabric() {
            return finding.counts_for_every_host();
        }
        let guids = || finding.ends.iter().filter_map(|end| end.guid);
        let is_on_chosen_node = guids().any(|guid| self.chosen.whole_nodes.contains(&guid));
        if is_on_chosen_node || has_port_in(finding, &self.ports) {
            return true;
        }
        if finding.is_about_port {
            return false;
        }
        if finding.hosts.is_empty() {
            let mut whole_nodes = finding.ends.iter().filter(|end| end.port.is_none());
            return whole_nodes.any(|end| end.guid.is_some_and(|guid| self.nodes.contains(&guid)));
        }
        if !finding.hosts.iter().any(|host| self.hosts.contains(host)) {
            return false;
        }
        // Uplinks that were never there have no ports to be found by.
        if finding.check == CheckKind::UplinkImbalance {
            return self.has_trunks;
        }
        !are_hosts_bystanders(self.fabric, finding)
    }

    fn coverage(&self, findings: &[Finding]) -> Coverage {
        let is_in_scope = |guid: Guid, port: Option<u8>| match port {
            Some(port) => self.ports.contains(&PortId { guid, port }),
            None => self.nodes.contains(&guid),
        };
        let gaps = self.fabric.own_gaps();
        let mut coverage = Coverage {
            gaps: gaps.filter(|gap| is_in_scope(gap.guid, gap.port)).count(),
            ..Coverage::default()
        };
        let alarms = findings.iter().filter(|finding| finding.is_alarm());
        let alarm_ends = alarms.flat_map(|finding| &finding.ends);
        let blamed: FxHashSet<PortId> = alarm_ends.filter_map(|end| end.port_id()).collect();

        for &id in &self.ports {
            let end = self.fabric.topology.find_port(id);
            if end.is_some_and(|end| end.node.is_further_plane(end.port)) {
                continue;
            }
            let is_up = end.is_some_and(|end| end.port.is_up());
            let is_needed = is_up || self.host_ports.contains(&id) || blamed.contains(&id);
            let reading = self.fabric.reading(id);
            coverage.ports += usize::from(is_up);
            coverage.expected += usize::from(is_needed);
            coverage.excused += usize::from(!is_needed);
            if let Some(reading) = reading
                && is_up
            {
                coverage.read += 1;
                coverage.compared += usize::from(reading.rates.is_some());
            }
        }
        coverage
    }
}

fn has_port_in(finding: &Finding, ports: &FxHashSet<PortId>) -> bool {
    let mut ids = finding.ends.iter().filter_map(|end| end.port_id());
    ids.any(|id| ports.contains(&id))
}
