//! The worst finding on each port, node and host.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    analysis::bystanders::are_hosts_bystanders,
    model::{CheckKind, End, Guid, Judged, PortId, Severity, Status},
};

pub(super) struct Statuses<'a> {
    of_port: FxHashMap<PortId, Status>,
    of_node: FxHashMap<Guid, Status>,
    of_host: FxHashMap<&'a str, Status>,
    /// The ends of the links that are down, even where that is no alarm for the fabric.
    lost_ports: FxHashSet<PortId>,
    /// That of what has no finding. It is None if the checks could not all be made.
    otherwise: Option<Status>,
}

impl<'a> Statuses<'a> {
    pub fn of(judged: &'a Judged) -> Self {
        let verdict = &*judged.verdict;
        let mut statuses = Self {
            of_port: FxHashMap::default(),
            of_node: FxHashMap::default(),
            of_host: FxHashMap::default(),
            lost_ports: FxHashSet::default(),
            otherwise: verdict.error.is_none().then_some(Status::Ok),
        };
        // The findings come worst first, so the first on each thing stays.
        for finding in &verdict.findings {
            if finding.check == CheckKind::LinkLost {
                let ports = finding.ends.iter().filter_map(End::port_id);
                statuses.lost_ports.extend(ports);
            }
            let status = match finding.severity {
                Severity::Critical => Status::Critical,
                Severity::Warning => Status::Warning,
                Severity::Info => continue,
            };
            for end in &finding.ends {
                if let Some(id) = end.port_id() {
                    statuses.of_port.entry(id).or_insert(status);
                }
                if let Some(guid) = end.guid {
                    statuses.of_node.entry(guid).or_insert(status);
                }
            }
            // A trunk's finding names hosts whose own links may be sound. That of a host's own
            // cable reaches the host through its adapter, in `of_node`.
            if finding.is_about_port || are_hosts_bystanders(&judged.fabric, finding) {
                continue;
            }
            for host in &finding.hosts {
                statuses.of_host.entry(host).or_insert(status);
            }
        }
        statuses
    }

    pub fn of_cable(&self, ends: [PortId; 2]) -> Option<Status> {
        let of_ends = ends.iter().filter_map(|id| self.of_port.get(id));
        of_ends.max().copied().or(self.otherwise)
    }

    pub fn of_node(&self, guid: Guid) -> Option<Status> {
        self.of_node.get(&guid).copied().or(self.otherwise)
    }

    /// As in a check of that host, a link that is down is a warning at once.
    pub fn of_host_link(&self, mut ends: impl Iterator<Item = PortId>) -> Option<Status> {
        if ends.any(|end| self.lost_ports.contains(&end)) {
            return Some(Status::Warning);
        }
        self.otherwise
    }

    pub fn of_host(&self, name: &str) -> Option<Status> {
        self.of_host.get(name).copied().or(self.otherwise)
    }
}
