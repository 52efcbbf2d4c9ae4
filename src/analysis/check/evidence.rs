//! What the rules look at, and the questions that several of them ask of it.

use super::{
    master::{Master, masters},
    recent::Recent,
    settings::Settings,
};
use crate::{
    analysis::Structure,
    model::{Counter, Fabric, GapKind, Guid, LinkRef, PortId, PortRef},
};

/// One sweep's result, with what is worked out from it and remembered from earlier sweeps.
pub(super) struct Evidence<'a> {
    pub fabric: &'a Fabric,
    pub settings: &'a Settings,
    pub structure: Structure<'a>,
    /// Every link that is a cable. That of a SHARP node is inside the chip.
    pub cables: Vec<LinkRef<'a>>,
    pub recent: &'a Recent,
    pub last_master: Option<Master>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        fabric: &'a Fabric,
        settings: &'a Settings,
        recent: &'a Recent,
        last_master: Option<Master>,
    ) -> Self {
        let links = fabric.topology.all_links();
        Self {
            fabric,
            settings,
            structure: Structure::new(&fabric.topology),
            cables: links.filter(|link| !link.far.node.is_sharp()).collect(),
            recent,
            last_master,
        }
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

    /// How much that counter rose within the error window.
    pub fn rise(&self, id: PortId, counter: Counter) -> u64 {
        self.recent.rise(id, counter, self.window_seconds())
    }

    /// The time that `rise` covers for that port.
    pub fn seconds_watched(&self, id: PortId) -> f64 {
        let reading = self.fabric.reading(id);
        self.recent.seconds_watched(reading, self.window_seconds())
    }

    fn window_seconds(&self) -> f64 {
        self.settings.error_window.as_secs_f64()
    }

    /// Whether the fabric was swept from a local port, rather than read from another tool's file.
    pub fn was_swept(&self) -> bool {
        !self.fabric.sources.is_empty()
    }

    /// Whether a master subnet manager was looked for and not found. Only a sweep looks.
    pub fn lacks_master(&self) -> bool {
        self.was_swept() && masters(self.fabric).next().is_none()
    }

    /// Whether a node is missing, or is left over from the last discovery with every way to it
    /// down.
    pub fn is_gone(&self, guid: Guid) -> bool {
        let Some(index) = self.fabric.topology.node_index(guid) else {
            return true;
        };
        let graph = &self.structure.graph;
        if !graph.adjacent_switches[index].is_empty() {
            return false;
        }
        let ports = &graph.nodes[index].ports;
        let has_lost_a_link = ports.iter().any(|port| port.lost_peer().is_some());
        let is_all_down = ports.iter().all(|port| !port.is_up());
        let gaps = self.fabric.gaps_of(guid);
        let has_unread_counters = gaps.iter().any(|gap| gap.what == GapKind::Counters);
        has_lost_a_link && (has_unread_counters || is_all_down)
    }
}
