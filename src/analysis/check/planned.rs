//! Which findings and gaps the planned work on some hosts or switches covers.

use rustc_hash::FxHashSet;

use crate::{
    analysis::choose::Directory,
    model::{CheckKind, End, Fabric, Finding, Guid, PlannedWork, PortId, Silence},
};

pub(super) struct WorkSite<'a> {
    work: &'a PlannedWork,
    nodes: FxHashSet<Guid>,
    /// Both ends of their cables.
    ports: FxHashSet<PortId>,
}

/// What a finding is about.
pub(super) struct Whereabouts<'a> {
    pub id: &'a str,
    pub check: &'a CheckKind,
    pub ends: &'a [End],
    pub is_about_port: bool,
    /// The nodes that suffer, where the ends do not name them.
    pub nodes: &'a [Guid],
}

impl<'a> WorkSite<'a> {
    /// A word that means nothing on this fabric may be about another.
    pub fn all(fabric: &Fabric, planned: &'a [PlannedWork]) -> Vec<Self> {
        if planned.is_empty() {
            return Vec::new();
        }
        let directory = Directory::of([fabric]);
        let cables = fabric.cables();
        let site_of = |work: &'a PlannedWork| {
            let selections = work
                .what
                .chunks(1)
                .filter_map(|word| directory.select(word).ok());
            let mut nodes = FxHashSet::default();
            let mut own_ports = FxHashSet::default();
            for chosen in selections.flat_map(|selection| selection.of_fabric) {
                nodes.extend(chosen.whole_nodes);
                own_ports.extend(chosen.ports);
            }
            let touching = cables
                .iter()
                .filter(|cable| cable.ends.iter().any(|end| own_ports.contains(end)));
            let mut ports: FxHashSet<PortId> = touching.flat_map(|cable| cable.ends).collect();
            ports.extend(own_ports);
            Self { work, nodes, ports }
        };
        planned.iter().map(site_of).collect()
    }

    pub fn silence_of(&self, finding: &Whereabouts) -> Option<Silence> {
        let is_its_check = self
            .work
            .check
            .as_ref()
            .is_none_or(|check| check == finding.check);
        let is_covered = is_its_check
            && !PlannedWork::NEVER_COVERED.contains(finding.check)
            && self.holds(finding);
        is_covered.then(|| Silence {
            reason: self.work.reason.clone(),
            until: self.work.until,
        })
    }

    pub fn was_under_way_at(&self, time: jiff::Timestamp) -> bool {
        time < self.work.until
    }

    fn holds(&self, finding: &Whereabouts) -> bool {
        let has = |end: &End| end.place().is_some_and(|place| self.has(place));
        let is_about_node =
            !finding.is_about_port && Finding::whole_node_of(finding.id, finding.ends).is_some();
        match finding.ends {
            [] => false,
            [first, ..] if first.guid.is_none() => {
                !finding.nodes.is_empty()
                    && finding.nodes.iter().all(|guid| self.nodes.contains(guid))
            }
            // The other ends are its neighbours.
            [node, ..] if is_about_node => has(node),
            ends => ends.iter().filter(|end| end.port.is_some()).all(has),
        }
    }

    /// Port 0 is the node as a whole.
    fn has(&self, place: PortId) -> bool {
        self.nodes.contains(&place.guid) || self.ports.contains(&place)
    }

    pub fn excuses_gap_at(&self, place: PortId) -> bool {
        let covers_silence = self
            .work
            .check
            .as_ref()
            .is_none_or(|check| *check == CheckKind::NodeSilent);
        covers_silence && self.has(place)
    }
}
