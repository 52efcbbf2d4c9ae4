//! Which faults and gaps the planned work on some hosts or switches covers.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::fault::{Extent, Fault};
use crate::model::{
    CheckKind, End, Fabric, Guid, PlannedWork, PortId, Silence, Subject,
    plant::{Chosen, Directory},
};

/// What one `ibmon silence add` names.
pub(super) struct WorkSite<'a> {
    work: &'a PlannedWork,
    nodes: FxHashSet<Guid>,
    hosts: FxHashSet<&'a str>,
    /// Both ends of their cables.
    ports: FxHashSet<PortId>,
}

impl<'a> WorkSite<'a> {
    pub fn all(fabric: &'a Fabric, planned: &'a [PlannedWork]) -> Vec<Self> {
        if planned.is_empty() {
            return Vec::new();
        }
        let directory = Directory::of([fabric]);
        let site_of = |work| Self::new(fabric, &directory, work);
        planned.iter().map(site_of).collect()
    }

    fn new(fabric: &'a Fabric, directory: &Directory, work: &'a PlannedWork) -> Self {
        let plant = fabric.plant();
        let site = Chosen::of_work(work, fabric, directory);
        let nodes: FxHashSet<Guid> = site.whole_nodes.into_iter().collect();
        let ports = site.ports.into_iter().collect();
        Self {
            work,
            hosts: plant.whole_hosts_among(&nodes).collect(),
            nodes,
            ports,
        }
    }

    /// `seen_at` is when the fault last showed.
    pub fn silence_of(
        &self,
        check: &CheckKind,
        fault: &Fault,
        seen_at: Timestamp,
    ) -> Option<Silence> {
        let is_covered = self.work.covers(check, seen_at)
            && !PlannedWork::NEVER_COVERED.contains(check)
            && self.holds(fault);
        is_covered.then(|| self.work.silence())
    }

    /// For a fault that is over, of which only the ports are known.
    pub fn covers_ports(&self, check: &CheckKind, ports: &[PortId], now: Timestamp) -> bool {
        self.work.covers(check, now) && ports.iter().any(|&port| self.has(port))
    }

    pub fn excuses_gap_at(&self, place: PortId, now: Timestamp) -> bool {
        self.work.covers(&CheckKind::NodeSilent, now) && self.has(place)
    }

    fn holds(&self, fault: &Fault) -> bool {
        let has = |place: PortId| self.has(place);
        match (&fault.extent, &fault.subject) {
            (Extent::Absent(hosts), _) if hosts.iter().all(|it| self.hosts.contains(&**it)) => true,
            // The other ends are its neighbours.
            (_, Subject::Node(guid)) => self.nodes.contains(guid),
            (_, Subject::Cable(_)) => fault.ends.iter().filter_map(End::port_id).all(has),
            (_, Subject::Named(_)) => fault.places().next().is_some() && fault.places().all(has),
        }
    }

    /// Port 0 is the node as a whole.
    fn has(&self, place: PortId) -> bool {
        self.nodes.contains(&place.guid) || self.ports.contains(&place)
    }
}
