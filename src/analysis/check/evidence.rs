//! What the rules look at, and the questions that several of them ask of it.

use std::time::Duration;

use super::{
    outage::Outage,
    periods::{Period, periods},
    planned::{Whereabouts, WorkSite},
    settings::Settings,
};
use crate::{
    analysis::Structure,
    analysis::pattern::{Absences, Exception, find_exceptions},
    model::{
        Cause, CheckKind, End, Fabric, GapKind, Guid, LastRemote, LinkRef, Past, PortId, PortRef,
        Silence, Tally, Time, Unreadable,
    },
};

/// One sweep's result, with what is worked out from it and remembered from earlier sweeps.
pub(super) struct Evidence<'a> {
    pub fabric: &'a Fabric,
    pub settings: &'a Settings,
    pub structure: Structure<'a>,
    /// Every link that is a cable. That of a SHARP node is inside the chip.
    pub cables: Vec<LinkRef<'a>>,
    pub past: &'a Past,
    pub outages: Vec<Outage<'a>>,
    /// Where the cabling departs from its own pattern. A plan, if there is one, knows better.
    pub exceptions: Vec<Exception>,
    work_sites: Vec<WorkSite<'a>>,
}

impl<'a> Evidence<'a> {
    pub fn new(fabric: &'a Fabric, past: &'a Past, settings: &'a Settings) -> Self {
        let links = fabric.topology.all_links();
        let mut evidence = Self {
            fabric,
            settings,
            structure: Structure::new(&fabric.topology),
            cables: links.filter(|link| !link.far.node.is_sharp()).collect(),
            past,
            outages: Outage::all(&fabric.topology, past),
            exceptions: Vec::new(),
            work_sites: WorkSite::all(fabric, &past.planned_work),
        };
        if settings.expected.is_none() {
            evidence.exceptions = find_exceptions(&evidence.structure, &evidence.absences());
        }
        evidence
    }

    /// By the config, or by `ibmon silence`.
    pub fn silence_of(&self, finding: &Whereabouts) -> Option<Silence> {
        let last_seen = self.settings.now(self.last_seen(finding));
        let of_work = || {
            self.work_sites
                .iter()
                .filter(|site| site.was_under_way_at(last_seen))
                .find_map(|site| site.silence_of(finding))
        };
        self.settings
            .silence_of(finding.id, self.past.time)
            .or_else(of_work)
    }

    /// Flapping is remembered for a while, but the reboots of planned work end with that work.
    fn last_seen(&self, finding: &Whereabouts) -> Time {
        if *finding.check != CheckKind::LinkFlapping {
            return self.past.time;
        }
        let ports = finding.ends.iter().filter_map(End::port_id);
        let falls = ports.flat_map(|id| self.past.falls_at(id));
        let seen_down = falls.map(|fall| fall.returned.unwrap_or(self.past.time));
        seen_down.max().unwrap_or(self.past.time)
    }

    /// Whether planned work explains that this port, or node, cannot be read.
    pub fn is_gap_excused(&self, place: PortId) -> bool {
        let now = self.settings.now(self.past.time);
        self.work_sites
            .iter()
            .any(|site| site.was_under_way_at(now) && site.excuses_gap_at(place))
    }

    fn absences(&self) -> Absences {
        let mut absences = Absences::default();
        for end in self.fabric.topology.all_ports() {
            if let Some(peer) = self.lost_peer(end) {
                absences.lost_links.insert(end.id(), peer.id);
            }
        }
        for node in self.past.missing.iter() {
            if node.is_switch {
                absences.is_switch_lost = true;
            } else {
                absences.lost_adapters.insert(node.name.trim().to_owned());
            }
        }
        for gap in &self.fabric.gaps {
            if matches!(gap.what, GapKind::Peer | GapKind::Node | GapKind::Port) {
                absences.partly_read.insert(gap.guid);
            }
        }
        absences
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

    /// The host that this adapter is in, whether it is on the fabric or missing.
    pub fn host_of(&self, guid: Guid) -> Option<String> {
        match self.fabric.topology.node(guid) {
            Some(node) => node.host(),
            None => self.past.missing_node(guid)?.host(),
        }
    }

    /// The peer that this port has lost, unless that has since been plugged in elsewhere.
    pub fn lost_peer(&self, near: PortRef<'a>) -> Option<&'a LastRemote> {
        let peer = near.port.lost_peer()?;
        let is_still_its_peer = match self.fabric.topology.find_port(peer.id) {
            Some(far) => {
                far.port.remote.is_none()
                    && far
                        .port
                        .last_remote
                        .as_ref()
                        .is_none_or(|last| last.id == near.id())
            }
            None => {
                let mut links = self.past.missing_node(peer.id.guid)?.links.iter();
                links.any(|link| link.peer() == near.id())
            }
        };
        is_still_its_peer.then_some(peer)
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

    /// Whether a master subnet manager was looked for and not found.
    pub fn lacks_master(&self) -> bool {
        self.fabric.knows_its_managers() && self.fabric.masters().next().is_none()
    }
}
