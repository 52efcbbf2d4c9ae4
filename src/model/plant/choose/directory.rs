//! Finding the nodes that one name means, among those on the fabrics and those remembered.
//!
//! The name is tried as each of these in turn, without regard to letter case, and the first that
//! matches anything decides:
//!
//! 1. a node GUID, a port GUID or a system image GUID
//! 2. a node's name, or a LID
//! 3. a host name, with or without its domain, which means all of that host's adapters
//! 4. a node's own description, or a switch's short name, which means all the chips of one box
//! 5. a cable's serial, or its ID in a cabling plan
//! 6. a host or an adapter as NCCL's log has it
//! 7. in a question about the past, a name that a host has given up
//! 8. a glob over the names of hosts, switches and nodes

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::Hash,
    sync::LazyLock,
};

use itertools::Itertools;
use jiff::Timestamp;
use wildmatch::WildMatch;

use super::{
    entry::{Address, Entry, Match, key_of},
    error::{Candidate, SelectError, nearest_names},
    guid_spelling::parse_guid,
    index::{By, NodeIndex},
    log_spelling::{adapter_with_interface, host_in_log, ipoib_number, parse_lid},
};
use crate::model::{
    Alterations, CableIds, Fabric, Guid, Judged, KnownFabric, KnownPlant, Lid, Measurements,
    MissingNode, Node, PortId, Topology, adapter_name, switch_name_in, without_domain,
};

#[derive(Clone, Copy)]
pub(crate) struct NamedTopology<'a> {
    pub name: &'a str,
    pub topology: &'a Topology,
    /// The nodes that were on it earlier.
    pub missing: &'a [MissingNode],
    pub serials: Serials<'a>,
    pub cable_ids: Option<&'a CableIds>,
    /// An index of the topology's nodes, if one is kept between questions.
    pub index: Option<&'a NodeIndex>,
    /// The same for `missing`.
    pub index_of_missing: Option<&'a NodeIndex>,
}

impl<'a> NamedTopology<'a> {
    /// With nothing else known of it.
    pub fn new(name: &'a str, topology: &'a Topology) -> Self {
        Self {
            name,
            topology,
            missing: &[],
            serials: Serials::Unknown,
            cable_ids: None,
            index: None,
            index_of_missing: None,
        }
    }

    fn of_known(fabric: &'a KnownFabric) -> Self {
        static NOTHING_IN_SIGHT: LazyLock<Topology> = LazyLock::new(Topology::default);
        Self {
            missing: &fabric.nodes,
            serials: Serials::Stored(&fabric.serials),
            cable_ids: Some(&fabric.cable_ids),
            ..Self::new(&fabric.name, &NOTHING_IN_SIGHT)
        }
    }
}

/// Where to find what is plugged into the ports.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Serials<'a> {
    Unknown,
    Measured(&'a Measurements),
    Stored(&'a BTreeMap<PortId, String>),
}

impl<'a> Serials<'a> {
    fn at(self, id: PortId) -> Option<&'a str> {
        match self {
            Self::Unknown => None,
            Self::Measured(measurements) => measurements.module(id)?.serial.as_deref(),
            Self::Stored(serials) => serials.get(&id).map(String::as_str),
        }
    }
}

/// Every name of every node of some fabrics.
pub(crate) struct Directory<'a> {
    fabrics: Vec<NamedTopology<'a>>,
    /// Two for each fabric.
    lists: Vec<NodeList<'a>>,
    /// Hosts that ibmon has never seen, and whose names are no mistake all the same.
    absent_hosts: Vec<&'a str>,
    /// Whether a description that looks like a list or an address counts for nothing.
    is_wary: bool,
    /// For a question about the past.
    former_names: Option<FormerNames<'a>>,
}

#[derive(Clone, Copy)]
struct FormerNames<'a> {
    alterations: &'a Alterations,
    time: Timestamp,
}

/// The nodes that are on one fabric, or those that it only remembers.
struct NodeList<'a> {
    fabric: usize,
    nodes: Nodes<'a>,
    lasting_index: Option<&'a NodeIndex>,
    /// For all else, and for the serials, which change while the nodes stay.
    own_index: NodeIndex,
}

enum Nodes<'a> {
    Present(&'a [Node]),
    Remembered(Vec<&'a MissingNode>),
}

impl<'a> NodeList<'a> {
    fn len(&self) -> usize {
        match &self.nodes {
            Nodes::Present(nodes) => nodes.len(),
            Nodes::Remembered(nodes) => nodes.len(),
        }
    }

    fn entry(&self, position: usize) -> Entry<'a> {
        match &self.nodes {
            Nodes::Present(nodes) => Entry::present(self.fabric, &nodes[position]),
            Nodes::Remembered(nodes) => Entry::remembered(self.fabric, nodes[position]),
        }
    }
}

/// Whether it is a list, a glob, a part of a node or an address, if it is no name.
fn has_other_meaning(word: &str) -> bool {
    word.contains(['[', ']', ',', ':'])
        || is_glob(word)
        || parse_guid(word).is_some()
        || parse_lid(word).is_some()
}

pub(super) fn is_glob(word: &str) -> bool {
    word.contains(['*', '?'])
}

impl<'a> Directory<'a> {
    pub fn of(fabrics: impl IntoIterator<Item = &'a Fabric>) -> Self {
        let named = fabrics.into_iter().map(|fabric| NamedTopology {
            missing: fabric.missing_nodes(),
            serials: Serials::Measured(&fabric.measurements),
            cable_ids: Some(&fabric.plan.ids),
            index: fabric
                .plant
                .get()
                .and_then(|it| it.index_of(&fabric.topology)),
            ..NamedTopology::new(fabric.name(), &fabric.topology)
        });
        Self::new(named.collect())
    }

    pub fn of_known(fabrics: &'a [KnownFabric]) -> Self {
        Self::new(fabrics.iter().map(NamedTopology::of_known).collect())
    }

    pub fn of_known_plants(plants: &[&'a KnownPlant]) -> Self {
        let named = plants.iter().map(|known| NamedTopology {
            index_of_missing: Some(&known.index),
            ..NamedTopology::of_known(&known.fabric)
        });
        Self::new(named.collect())
    }

    /// It also takes the hosts that only the findings know of, and selects them as `unknown`.
    pub fn of_judged(judged: &'a [Judged]) -> Self {
        let absent = judged
            .iter()
            .map(|it| it.verdict.absent_hosts(it.fabric.plant()));
        Self {
            absent_hosts: absent.flatten().collect(),
            ..Self::of(judged.iter().map(|it| &*it.fabric))
        }
    }

    /// For words that grant trust. A host that describes itself as `admin[1-2]`, or as another's
    /// GUID, is then not what that word means.
    pub fn wary_of_descriptions(self) -> Self {
        Self {
            is_wary: true,
            ..self
        }
    }

    /// A name that nothing has now then means the host that had it at that time.
    pub fn with_former_names(self, alterations: &'a Alterations, time: Timestamp) -> Self {
        Self {
            former_names: Some(FormerNames { alterations, time }),
            ..self
        }
    }

    pub(super) fn absent_hosts_named(&self, item: &str) -> Vec<String> {
        let is_meant = |host: &&&str| {
            WildMatch::new_case_insensitive(without_domain(item)).matches(without_domain(host))
        };
        let meant = self.absent_hosts.iter().filter(is_meant);
        meant.map(|&host| host.to_owned()).collect()
    }

    pub fn new(fabrics: Vec<NamedTopology<'a>>) -> Self {
        let mut lists = Vec::new();
        for (fabric, named) in fabrics.iter().enumerate() {
            let gone = named.missing.iter();
            let gone = gone.filter(|node| named.topology.node(node.guid).is_none());
            let list = |nodes, lasting_index| NodeList {
                fabric,
                nodes,
                lasting_index,
                own_index: NodeIndex::default(),
            };
            lists.push(list(Nodes::Present(named.topology.nodes()), named.index));
            lists.push(list(
                Nodes::Remembered(gone.collect()),
                named.index_of_missing,
            ));
        }
        Self {
            fabrics,
            lists,
            absent_hosts: Vec::new(),
            is_wary: false,
            former_names: None,
        }
    }

    pub(super) fn fabric_count(&self) -> usize {
        self.fabrics.len()
    }

    /// It is empty if nothing has that name.
    pub(super) fn find(&self, word: &str) -> Result<Vec<Match<'_>>, SelectError> {
        if let Some(guid) = parse_guid(word) {
            let matches = self.with_guid(guid);
            if !matches.is_empty() {
                return Ok(matches);
            }
        }
        let key = key_of(word);
        let mut named = self.named(By::Name, &key, |entry| vec![key_of(entry.name())]);
        named.extend(self.with_lid(&key));
        let mut matches = self.one_node(word, named, |entry| entry.guid)?;
        if matches.is_empty() {
            matches = self.of_host(&key);
        }
        if matches.iter().all(|found| found.entry.host.is_some()) {
            let mut others = self.named(By::OtherName, &key, Entry::other_names);
            // Any host can take a switch's name, and must not hide the switch by that.
            if !matches.is_empty() {
                others.retain(|found| switch_name_in(found.entry.name()).is_some());
            }
            matches.extend(self.one_node(word, others, Entry::system_guid)?);
        }
        if matches.is_empty() {
            matches = self.with_serial(&key);
        }
        if matches.is_empty() {
            matches = self.as_in_log(&key);
        }
        if matches.is_empty()
            && let Some(FormerNames { alterations, time }) = self.former_names
        {
            for host in alterations.hosts_now(word.trim(), time, &BTreeSet::new()) {
                matches.extend(self.of_host(&key_of(&host)));
            }
        }
        if matches.is_empty() && is_glob(word) {
            matches = self.matching(word);
        }
        Ok(matches)
    }

    /// It is the whole host wherever the adapter is in doubt, so that no fault is overlooked.
    fn as_in_log(&self, key: &str) -> Vec<Match<'_>> {
        let mut adapters = host_in_log(key).map_or_else(Vec::new, |host| self.of_host(host));
        let names = Vec::from_iter(adapters.iter().map(|it| adapter_name(it.entry.label)));
        let have_one_port = adapters.iter().all(|it| it.ports().len() == 1);
        let number = ipoib_number(key).filter(|_| have_one_port);
        match number.and_then(|number| adapter_with_interface(&names, number)) {
            Some(position) => vec![adapters.swap_remove(position)],
            None => adapters,
        }
    }

    fn with_serial<'s>(&'s self, key: &str) -> Vec<Match<'s>> {
        let marks_at = |entry: &Entry, port: u8| {
            let fabric = &self.fabrics[entry.fabric];
            let id = PortId {
                guid: entry.guid,
                port,
            };
            let planned = fabric.cable_ids.and_then(|ids| Some(&**ids.get(&id)?));
            fabric.serials.at(id).into_iter().chain(planned).map(key_of)
        };
        let marks_of = |entry: &Entry| {
            let ports = entry.addresses();
            ports.flat_map(|it| marks_at(entry, it.port)).collect()
        };
        let candidates = self.with(By::Serial, &key.to_owned(), marks_of).into_iter();
        let part_of = |found: Match<'s>| {
            let entry = found.entry;
            entry.part(|it| marks_at(&entry, it.port).any(|mark| mark == key))
        };
        let mut matches: Vec<_> = candidates.filter_map(part_of).collect();
        // It means the cable, even if that is an adapter's only one.
        for found in &mut matches {
            found.only_ports = Some(found.ports());
        }
        matches
    }

    pub(super) fn no_such_node(&self, word: &str) -> SelectError {
        let names = self.entries().map(|entry| entry.usual_name()).dedup();
        let nearest = nearest_names(word, names);
        SelectError::NoSuchNode {
            word: word.to_owned(),
            suggestion: nearest.first().map(|&name| name.to_owned()),
        }
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'a>> {
        let lists = self.lists.iter();
        lists.flat_map(|list| (0..list.len()).map(|position| list.entry(position)))
    }

    /// The whole nodes that have that key.
    fn with<K: Hash + Eq>(
        &self,
        by: By,
        key: &K,
        keys_of: impl Fn(&Entry<'a>) -> Vec<K>,
    ) -> Vec<Match<'a>> {
        let mut matches = Vec::new();
        for list in &self.lists {
            let lasting = list.lasting_index.filter(|_| !matches!(by, By::Serial));
            let index = lasting.unwrap_or(&list.own_index);
            let keys_at = |position| keys_of(&list.entry(position));
            let positions = index.positions(by, key, list.len(), keys_at);
            matches.extend(positions.into_iter().map(|it| list.entry(it).whole()));
        }
        matches
    }

    fn named(
        &self,
        by: By,
        key: &str,
        names_of: impl Fn(&Entry<'a>) -> Vec<String>,
    ) -> Vec<Match<'a>> {
        let mut matches = self.with(by, &key.to_owned(), names_of);
        if self.is_wary && has_other_meaning(key) {
            // A mapped host's description is among its other names.
            let is_from_map = |node: &Node| node.is_mapped && !matches!(by, By::OtherName);
            let is_vouched_for = |node: &Node| node.is_switch() || is_from_map(node);
            matches.retain(|found| found.entry.node().is_some_and(is_vouched_for));
        }
        matches
    }

    fn with_guid(&self, guid: Guid) -> Vec<Match<'_>> {
        let candidates = self.with(By::Guid, &guid, Entry::guids);
        let entries = || candidates.iter().map(|found| found.entry);
        let nodes = entries().filter(|entry| entry.guid == guid);
        let nodes: Vec<_> = nodes.map(Entry::whole).collect();
        if !nodes.is_empty() {
            return nodes;
        }
        let has_guid = |port: &Address| port.guid == Some(guid);
        let ports: Vec<_> = entries().filter_map(|entry| entry.part(has_guid)).collect();
        if ports.is_empty() { candidates } else { ports }
    }

    fn with_lid(&self, word: &str) -> Vec<Match<'_>> {
        const MAX_LMC: u8 = 7;

        let Some(lid) = parse_lid(word) else {
            return Vec::new();
        };
        let number = lid.get();
        // A port with an LMC answers to the LIDs that follow its own.
        let lowest = number.saturating_sub((1 << MAX_LMC) - 1);
        let bases = (lowest..=number).filter_map(Lid::new);
        let candidates = bases.flat_map(|base| self.with(By::Lid, &base, Entry::lids));
        let entries = candidates.map(|found| found.entry);
        let entries = entries.unique_by(|entry| (entry.fabric, entry.guid));
        let owners = entries.filter_map(|entry| entry.part(|port| port.owns(lid)));
        let (present, gone): (Vec<_>, Vec<_>) = owners.partition(|it| it.entry.node().is_some());
        // The LID of a node that is gone may have been given to another.
        if present.is_empty() { gone } else { present }
    }

    pub(super) fn of_host(&self, key: &str) -> Vec<Match<'_>> {
        let host_of = |entry: &Entry| Vec::from_iter(entry.host.map(key_of));
        // The first dot of a list is not the start of one domain.
        let short = (!has_other_meaning(key)).then(|| without_domain(key));
        for name in [key].into_iter().chain(short) {
            let adapters = self.named(By::Host, name, host_of);
            if !adapters.is_empty() {
                return adapters;
            }
        }
        self.named(By::ShortHost, key, |entry| {
            Vec::from_iter(entry.host.map(without_domain).map(key_of))
        })
    }

    fn matching(&self, glob: &str) -> Vec<Match<'_>> {
        let glob = WildMatch::new_case_insensitive(glob.trim());
        let is_match = |entry: &Entry| {
            let short_host = entry.host.map(without_domain);
            let names = [
                Some(entry.usual_name()),
                Some(entry.name().trim()),
                short_host,
            ];
            names.into_iter().flatten().any(|name| glob.matches(name))
        };
        self.entries().filter(is_match).map(Entry::whole).collect()
    }

    /// The matches, if they are all of one thing. A node may be on several of the fabrics.
    fn one_node<'s>(
        &self,
        word: &str,
        matches: Vec<Match<'s>>,
        identity: impl Fn(&Entry<'s>) -> Guid,
    ) -> Result<Vec<Match<'s>>, SelectError> {
        // An adapter that was replaced is remembered under the name of its successor.
        let is_any_present = matches.iter().any(|found| found.entry.node().is_some());
        let rivals = matches
            .iter()
            .filter(|it| it.entry.node().is_some() == is_any_present);
        if rivals.map(|found| identity(&found.entry)).all_equal() {
            return Ok(matches);
        }
        let candidates = matches.iter().map(|found| Candidate {
            guid: found.entry.guid,
            name: found.entry.name().to_owned(),
            fabric: self.fabrics[found.entry.fabric].name.to_owned(),
        });
        Err(SelectError::Ambiguous {
            word: word.to_owned(),
            candidates: candidates.collect(),
        })
    }
}
