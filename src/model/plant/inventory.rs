//! The `Plant`: one fabric's hosts, switches and cables, present and remembered.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    NodeIndex,
    cable::{Cable, Presence},
    paths::{Passage, Paths},
    pattern::{Exception, Rails, find_exceptions},
    planes::Planes,
    restore::restore,
    structure::Structure,
    uplinks::Uplinks,
};
use crate::model::{
    End, Guid, Host, Hosts, MissingNode, Node, PortId, PortRef, Topology, without_domain,
};

/// Each part is worked out when it is first asked for, since most commands need only some.
pub(crate) struct Plant {
    /// What the last sweep found.
    seen: Arc<Topology>,
    missing: Arc<[MissingNode]>,
    /// Both together. A node's index is its place in here.
    whole: Arc<Topology>,
    hosts: OnceLock<Arc<Hosts>>,
    hosts_by_name: OnceLock<FxHashMap<String, usize>>,
    cables: OnceLock<Vec<Cable>>,
    structure: OnceLock<Structure>,
    rails: OnceLock<Rails>,
    exceptions: OnceLock<Vec<Exception>>,
    paths: OnceLock<Paths>,
    planes: OnceLock<Planes>,
    uplinks: OnceLock<Vec<Uplinks>>,
    /// Of the nodes of `seen`.
    index: NodeIndex,
}

impl fmt::Debug for Plant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plant").finish_non_exhaustive()
    }
}

impl Plant {
    /// `missing` is sorted by GUID.
    pub fn new(seen: Arc<Topology>, missing: Arc<[MissingNode]>) -> Self {
        Self::with_whole(restore(&seen, &missing), seen, missing)
    }

    /// A plant that remembers nothing.
    pub fn as_seen(seen: Arc<Topology>) -> Self {
        Self::with_whole(seen.clone(), seen, Arc::default())
    }

    fn with_whole(whole: Arc<Topology>, seen: Arc<Topology>, missing: Arc<[MissingNode]>) -> Self {
        Self {
            seen,
            missing,
            whole,
            hosts: OnceLock::new(),
            hosts_by_name: OnceLock::new(),
            cables: OnceLock::new(),
            structure: OnceLock::new(),
            rails: OnceLock::new(),
            exceptions: OnceLock::new(),
            paths: OnceLock::new(),
            planes: OnceLock::new(),
            uplinks: OnceLock::new(),
            index: NodeIndex::default(),
        }
    }

    pub fn is_of(&self, seen: &Arc<Topology>, missing: &Arc<[MissingNode]>) -> bool {
        Arc::ptr_eq(&self.seen, seen) && self.missing == *missing
    }

    /// `None` if it is the plant of another topology.
    pub(super) fn index_of(&self, seen: &Arc<Topology>) -> Option<&NodeIndex> {
        Arc::ptr_eq(&self.seen, seen).then_some(&self.index)
    }

    pub fn is_all_in_sight(&self) -> bool {
        Arc::ptr_eq(&self.seen, &self.whole)
    }

    /// The topology, with what is missing in its old place.
    pub fn whole(&self) -> &Arc<Topology> {
        &self.whole
    }

    /// By GUID.
    pub fn missing(&self) -> &Arc<[MissingNode]> {
        &self.missing
    }

    pub fn hosts(&self) -> &Arc<Hosts> {
        self.hosts.get_or_init(|| Hosts::of(&self.whole).into())
    }

    pub fn structure(&self) -> &Structure {
        let build = || Structure::new(&self.whole, self.hosts().clone(), self.planes());
        self.structure.get_or_init(build)
    }

    /// The same with each chip of an XDR switch by itself, for what is done to chips.
    pub fn structure_of_chips(&self) -> Structure {
        Structure::new(&self.whole, self.hosts().clone(), &Planes::default())
    }

    pub fn planes(&self) -> &Planes {
        self.planes.get_or_init(|| Planes::of(&self.whole))
    }

    /// The ports that this end of a cable has its lanes in. Unless it is XDR, that is the port alone.
    pub fn lanes_at(&self, id: PortId) -> Vec<PortId> {
        self.planes().lanes_at(&self.whole, id)
    }

    /// The first of those, which the cable goes by.
    pub fn lead_of(&self, id: PortId) -> PortId {
        self.planes().lead_of(&self.whole, id)
    }

    pub fn uplinks_of(&self, switch: Guid) -> Uplinks {
        let all = self.uplinks.get_or_init(|| Uplinks::all(self.structure()));
        let index = self.whole.node_index(self.planes().switch_of(switch));
        index.map(|index| all[index]).unwrap_or_default()
    }

    /// The far ends of those that are seen to be down.
    pub fn uplinks_down(&self, switch: Guid) -> Vec<PortId> {
        let links = self.structure().topology().links_of(switch);
        let lost = links.filter(|link| link.near.port.is_restored());
        let lost = lost.map(|link| link.ends().map(PortRef::id));
        let is_down = |ends: &[PortId; 2]| {
            let presence = self.cable_at(ends[0]).map(|cable| cable.presence);
            matches!(presence, Some(Presence::Down { .. }))
        };
        let uplinks = lost.filter(|&ends| self.lower_switch(ends) == Some(switch));
        uplinks.filter(is_down).map(|[_, far]| far).collect()
    }

    /// The switch that a cable between these ports is an uplink of.
    pub fn lower_switch(&self, ends: [PortId; 2]) -> Option<Guid> {
        let tier_at = |id: PortId| Some(self.structure().tiers[self.whole.node_index(id.guid)?]);
        let [near, far] = [tier_at(ends[0])?, tier_at(ends[1])?];
        let lower = ends[usize::from(far < near)].guid;
        (near != far && self.is_switch(lower)).then(|| self.planes().switch_of(lower))
    }

    pub fn rails(&self) -> &Rails {
        self.rails.get_or_init(|| Rails::of(self.structure()))
    }

    /// Where the cabling departs from its own pattern, if every port's far end could be read.
    pub fn exceptions(&self) -> &[Exception] {
        let find = || find_exceptions(self.structure(), &FxHashSet::default());
        self.exceptions.get_or_init(find)
    }

    pub fn paths(&self) -> &Paths {
        let build = || Paths::new(&self.whole, self.cables());
        self.paths.get_or_init(build)
    }

    /// Each cable once.
    pub fn cables(&self) -> &[Cable] {
        self.cables.get_or_init(|| {
            let links = self.whole.all_links();
            links
                .filter_map(|link| Cable::of(link, &self.seen))
                .collect()
        })
    }

    pub fn cable_at(&self, id: PortId) -> Option<Cable> {
        Cable::of(self.whole.link_at(id)?, &self.seen)
    }

    pub fn cables_of(&self, guid: Guid) -> impl Iterator<Item = Cable> {
        let links = self.whole.links_of(guid);
        links.filter_map(|link| Cable::of(link, &self.seen))
    }

    /// Each has the host's own end first.
    pub fn cables_of_host<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = Cable> + 'a {
        self.adapters_of(host).flat_map(|adapter| {
            self.cables_of(adapter.guid).map(|mut cable| {
                // Two adapters can be cabled back to back.
                if cable.ends[0].guid != adapter.guid {
                    cable.ends.reverse();
                }
                cable
            })
        })
    }

    /// The far end of the cable that is, or last was, in that port.
    pub fn peer_of(&self, id: PortId) -> Option<PortId> {
        self.whole.find_port(id)?.port.remote
    }

    /// `None` unless that port's cable joins two switches.
    pub fn trunk_at(&self, id: PortId) -> Option<Passage> {
        let link = self.whole.link_at(id)?;
        let is_trunk = link.ends().iter().all(|end| end.node.is_switch());
        is_trunk.then(|| Passage::trunk(link.near.node.guid, link.far.node.guid))
    }

    pub fn ports_of(&self, guid: Guid) -> Vec<PortId> {
        let ports = self.whole.node(guid).into_iter().flat_map(Node::port_refs);
        ports.map(PortRef::id).collect()
    }

    pub fn is_switch(&self, guid: Guid) -> bool {
        self.whole.node(guid).is_some_and(Node::is_switch)
    }

    /// The name of the host that this adapter is in.
    pub fn host_of(&self, guid: Guid) -> Option<&str> {
        let hosts = self.hosts();
        let index = hosts.index_of(self.whole.node_index(guid)?)?;
        Some(&hosts.all()[index].name)
    }

    pub fn host_named(&self, name: &str) -> Option<&Host> {
        let hosts = self.hosts().all();
        let by_name = self.hosts_by_name.get_or_init(|| {
            let names = hosts.iter().map(|host| host.name.clone());
            names.zip(0..).collect()
        });
        Some(&hosts[*by_name.get(name)?])
    }

    /// A plan may spell a host's name in other letter case, and with or without its domain.
    pub fn host_spelt(&self, name: &str) -> Option<&Host> {
        let short = without_domain(name);
        let is_alike = |host: &&Host| without_domain(&host.name).eq_ignore_ascii_case(short);
        let exact = self.host_named(name).or_else(|| self.host_named(short));
        exact.or_else(|| self.hosts().all().iter().find(is_alike))
    }

    pub fn adapters_of<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Node> + 'a {
        host.adapters.iter().map(|&node| &self.whole.nodes()[node])
    }

    /// The hosts all of whose adapters are among those nodes. One may come several times.
    pub fn whole_hosts_among<'a>(
        &'a self,
        nodes: &FxHashSet<Guid>,
    ) -> impl Iterator<Item = &'a str> {
        let hosts = self.hosts();
        let indexes = nodes
            .iter()
            .filter_map(|&guid| hosts.index_of(self.whole.node_index(guid)?));
        let touched = indexes.map(|index| &hosts.all()[index]);
        let whole =
            touched.filter(|host| self.adapters_of(host).all(|it| nodes.contains(&it.guid)));
        whole.map(|host| host.name.as_str())
    }

    /// The hosts that are cabled to that switch. One with several cables to it comes several times.
    pub fn hosts_on(&self, switch: Guid) -> impl Iterator<Item = &str> {
        let links = self.whole.links_of(switch);
        links.filter_map(|link| self.host_of(link.far.node.guid))
    }

    /// A port with the name that its node has, or last had. Port 0 stands for the whole node.
    pub fn end_at(&self, id: PortId) -> End {
        let mut end = self.whole.end_at(id);
        if let Some(node) = self.whole.node(id.guid) {
            node.label().trim().clone_into(&mut end.name);
        }
        end
    }
}
