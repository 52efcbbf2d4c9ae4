//! What the rules look at, and the questions that several of them ask of it.

use std::{borrow::Cow, time::Duration};

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    outage::Outage,
    periods::{Period, periods},
    settings::Settings,
    work_site::WorkSite,
};
use crate::{
    model::{
        Cause, End, Fabric, GapKind, Guid, LinkRef, Past, PortId, PortRef, Subject, Tally, Time,
        Unreadable,
        plant::{Exception, Plant, find_exceptions},
    },
    tools::Baseline,
};

/// One sweep's result, with what is worked out from it and remembered from earlier sweeps.
pub(super) struct Evidence<'a> {
    pub fabric: &'a Fabric,
    pub settings: &'a Settings,
    pub plant: &'a Plant,
    /// Every link that is up and is a cable. That of a SHARP node is inside the chip.
    pub cables: Vec<LinkRef<'a>>,
    pub past: &'a Past,
    pub outages: Vec<Outage<'a>>,
    /// Where the cabling departs from its own pattern. What a plan covers is left to that.
    pub exceptions: Cow<'a, [Exception]>,
    pub work_sites: Vec<WorkSite<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(fabric: &'a Fabric, past: &'a Past, settings: &'a Settings) -> Self {
        let links = fabric.topology.all_links();
        Self {
            fabric,
            settings,
            plant: fabric.plant(),
            cables: links.filter(|link| !link.far.node.is_sharp()).collect(),
            past,
            outages: Outage::all(fabric, past),
            exceptions: match settings.expected {
                Some(Baseline::Fabrics(_)) => Cow::default(),
                Some(Baseline::Plan(_)) => beyond_plan(fabric, &exceptions_of(fabric)).into(),
                None => exceptions_of(fabric),
            },
            work_sites: WorkSite::all(fabric, &past.planned_work),
        }
    }

    /// The time at which the fabric is judged.
    pub fn now(&self) -> Timestamp {
        self.settings.now(self.past.time)
    }

    /// The subject of a fault of the whole fabric. The name is empty for a check's only one.
    pub fn topic(&self, name: &str) -> Subject {
        Subject::of_fabric(&self.fabric.name, name)
    }

    /// The outage in which a port in reach leads to that switch.
    pub fn outage_at(&self, switch: Guid) -> Option<&Outage<'a>> {
        self.outages.iter().find(|it| it.has_entrance_to(switch))
    }

    /// The link of that port, turned the same way whichever end is given: a switch is the near
    /// end, or else the lower id. But where another shard reads one end, this shard can speak only
    /// for its own, which is then the near one.
    pub fn link_of(&self, id: PortId) -> Option<LinkRef<'a>> {
        let link = self.fabric.topology.link_at(id)?;
        let sort_key = |end: PortRef| {
            let is_ours = self.fabric.owns(Some(end.id()));
            (!is_ours, !end.node.is_switch(), end.id())
        };
        if sort_key(link.near) <= sort_key(link.far) {
            Some(link)
        } else {
            Some(link.reversed())
        }
    }

    /// The links of those ports, each once, in the order of their near ends.
    pub fn links_of(&self, ids: impl Iterator<Item = PortId>) -> Vec<LinkRef<'a>> {
        let mut links: Vec<_> = ids.filter_map(|id| self.link_of(id)).collect();
        links.sort_by_key(|link| link.near.id());
        links.dedup_by_key(|link| link.near.id());
        links
    }

    /// What that port has lately counted, without the tallies for which `is_excused` holds.
    pub fn periods(&self, id: PortId, is_excused: impl Fn(&Tally) -> bool) -> Vec<Period> {
        let tallies = self
            .past
            .errors_at(id)
            .iter()
            .filter(|tally| !is_excused(tally));
        periods(tallies, self.past, self.settings.error_window)
    }

    /// The ports that have lately counted errors or discards.
    pub fn ports_with_errors(&self) -> impl Iterator<Item = PortId> {
        let with_errors = self
            .past
            .ports
            .iter()
            .filter(|(_, past)| !past.errors.is_empty());
        with_errors.map(|(&id, _)| id)
    }

    /// How long ago that was, when the sweep ended.
    pub fn age_of(&self, time: Time) -> Duration {
        self.past.time.since(time)
    }

    pub fn is_missing_switch(&self, guid: Guid) -> bool {
        self.past
            .missing_node(guid)
            .is_some_and(|node| node.is_switch)
    }

    /// Whether the fabric was swept from a local port, rather than read from another tool's file.
    pub fn was_swept(&self) -> bool {
        !self.fabric.sources.is_empty()
    }

    /// The cause of a finding that this could not be read.
    pub fn unreadable(&self, what: Unreadable) -> Cause {
        Cause::Unreadable {
            what,
            is_in_file: !self.was_swept(),
        }
    }

    /// This host's own port, if its link is up and nothing at all answers beyond it.
    pub fn unanswered_own_port(&self) -> Option<PortRef<'a>> {
        let [adapter] = self.fabric.topology.nodes() else {
            return None;
        };
        let is_own = self.was_swept() && !adapter.is_switch();
        let is_unanswered = |end: &PortRef| end.port.is_up() && end.port.remote.is_none();
        adapter.port_refs().filter(|_| is_own).find(is_unanswered)
    }

    /// Whether a master subnet manager was looked for and not found.
    pub fn lacks_master(&self) -> bool {
        let has_looked = self.fabric.knows_its_managers() && self.unanswered_own_port().is_none();
        has_looked && self.fabric.masters().next().is_none()
    }
}

/// A port whose far end could not be read, and is not remembered, must not be taken for empty.
fn exceptions_of(fabric: &Fabric) -> Cow<'_, [Exception]> {
    let plant = fabric.plant();
    let partly_read: FxHashSet<Guid> = fabric
        .gaps
        .iter()
        .filter(|gap| matches!(gap.what, GapKind::Peer | GapKind::Node | GapKind::Port))
        .filter(|gap| plant.peer_of(gap.place()).is_none())
        .map(|gap| gap.guid)
        .collect();
    if partly_read.is_empty() {
        plant.exceptions().into()
    } else {
        find_exceptions(plant.structure(), &partly_read).into()
    }
}

fn beyond_plan(fabric: &Fabric, exceptions: &[Exception]) -> Vec<Exception> {
    let plan = &fabric.plan;
    let is_planned = |id: PortId| plan.cables.contains_key(&id);
    let has_planned_cables = |&index: &usize| {
        let node = &fabric.plant().whole().nodes()[index];
        if node.is_switch() {
            plan.uplinks.contains_key(&node.guid)
        } else {
            node.port_refs().map(PortRef::id).any(is_planned)
        }
    };
    let is_covered = |it: &&Exception| {
        it.ends.iter().filter_map(End::port_id).any(is_planned)
            || it.nodes.iter().any(has_planned_cables)
    };
    exceptions
        .iter()
        .filter(|it| !is_covered(it))
        .cloned()
        .collect()
}
