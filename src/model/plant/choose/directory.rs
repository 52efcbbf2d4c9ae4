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
//! 7. a glob over the names of hosts, switches and nodes

use std::{cell::OnceCell, collections::BTreeMap};

use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::{
    error::{Candidate, SelectError, nearest_names},
    guid_spelling::parse_guid,
    log_spelling::{adapter_with_interface, host_in_log, ipoib_number, parse_lid},
};
use crate::model::{
    CableIds, Fabric, Guid, Judged, KnownFabric, Lid, Measurements, MissingNode, Node, Panel,
    PortId, Topology, adapter_name, host_in, short_name_in, switch_name_in, without_domain,
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct NamedTopology<'a> {
    pub name: &'a str,
    pub topology: &'a Topology,
    /// The nodes that were on it earlier.
    pub missing: &'a [MissingNode],
    pub serials: Serials<'a>,
    pub cable_ids: Option<&'a CableIds>,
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
    entries: Vec<Entry<'a>>,
    /// Hosts that ibmon has never seen, and whose names are no mistake all the same.
    absent_hosts: Vec<&'a str>,
    // Each of these is built when it is first needed. Most words need only one or two.
    by_name: OnceCell<Index<String>>,
    by_host: OnceCell<Index<String>>,
    by_short_host: OnceCell<Index<String>>,
    by_other_name: OnceCell<Index<String>>,
    by_guid: OnceCell<Index<Guid>>,
    by_lid: OnceCell<Index<Lid>>,
    by_serial: OnceCell<Index<String>>,
}

/// Indexes of entries.
type Index<K> = FxHashMap<K, Vec<usize>>;

pub(super) struct Entry<'a> {
    pub fabric: usize,
    pub guid: Guid,
    pub label: &'a str,
    pub host: Option<&'a str>,
    source: Source<'a>,
}

enum Source<'a> {
    Present(&'a Node),
    Remembered(&'a MissingNode),
}

pub(super) struct Match<'a> {
    pub entry: &'a Entry<'a>,
    /// None if the whole node is meant.
    pub only_ports: Option<Vec<u8>>,
}

pub(super) fn is_glob(word: &str) -> bool {
    word.contains(['*', '?'])
}

impl<'a> Directory<'a> {
    pub fn of(fabrics: impl IntoIterator<Item = &'a Fabric>) -> Self {
        let named = fabrics.into_iter().map(|fabric| NamedTopology {
            name: fabric.name(),
            topology: &fabric.topology,
            missing: fabric.missing_nodes(),
            serials: Serials::Measured(&fabric.measurements),
            cable_ids: Some(&fabric.plan.ids),
        });
        Self::new(named.collect())
    }

    pub fn of_known(fabrics: impl IntoIterator<Item = &'a KnownFabric>) -> Self {
        static NOTHING_IN_SIGHT: std::sync::LazyLock<Topology> =
            std::sync::LazyLock::new(Topology::default);
        let named = fabrics.into_iter().map(|fabric| NamedTopology {
            name: &fabric.name,
            topology: &NOTHING_IN_SIGHT,
            missing: &fabric.nodes,
            serials: Serials::Stored(&fabric.serials),
            cable_ids: Some(&fabric.cable_ids),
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

    pub(super) fn absent_hosts_named(&self, item: &str) -> Vec<String> {
        let is_meant = |host: &&&str| {
            WildMatch::new_case_insensitive(without_domain(item)).matches(without_domain(host))
        };
        let meant = self.absent_hosts.iter().filter(is_meant);
        meant.map(|&host| host.to_owned()).collect()
    }

    pub fn new(fabrics: Vec<NamedTopology<'a>>) -> Self {
        let mut entries = Vec::new();
        for (fabric, named) in fabrics.iter().enumerate() {
            entries.extend(named.topology.nodes().iter().map(|node| Entry {
                fabric,
                guid: node.guid,
                label: node.label(),
                host: if node.is_host() {
                    host_in(node.label())
                } else {
                    None
                },
                source: Source::Present(node),
            }));
            let gone = named.missing.iter();
            let gone = gone.filter(|node| named.topology.node(node.guid).is_none());
            entries.extend(gone.map(|node| Entry {
                fabric,
                guid: node.guid,
                label: &node.name,
                host: if node.is_switch {
                    None
                } else {
                    host_in(&node.name)
                },
                source: Source::Remembered(node),
            }));
        }
        Self {
            fabrics,
            entries,
            absent_hosts: Vec::new(),
            by_name: OnceCell::new(),
            by_host: OnceCell::new(),
            by_short_host: OnceCell::new(),
            by_other_name: OnceCell::new(),
            by_guid: OnceCell::new(),
            by_lid: OnceCell::new(),
            by_serial: OnceCell::new(),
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
        let by_name = self.index(&self.by_name, |entry| vec![key_of(entry.name())]);
        let mut named = self.whole(by_name.get(&key));
        named.extend(self.with_lid(&key));
        let mut matches = self.one_node(word, named, |entry| entry.guid)?;
        if matches.is_empty() {
            matches = self.of_host(&key);
        }
        if matches.iter().all(|found| found.entry.host.is_some()) {
            let by_other_name = self.index(&self.by_other_name, Entry::other_names);
            let mut others = self.whole(by_other_name.get(&key));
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
        let by_serial = self.index(&self.by_serial, |entry| {
            entry
                .addresses()
                .flat_map(|it| marks_at(entry, it.port))
                .collect()
        });
        let candidates = self.whole(by_serial.get(key)).into_iter();
        let part_of = |found: Match<'s>| {
            let entry = found.entry;
            entry.part(|it| marks_at(entry, it.port).any(|mark| mark == key))
        };
        let mut matches: Vec<_> = candidates.filter_map(part_of).collect();
        // It means the cable, even if that is an adapter's only one.
        for found in &mut matches {
            found.only_ports = Some(found.ports());
        }
        matches
    }

    pub(super) fn no_such_node(&self, word: &str) -> SelectError {
        let names = self.entries.iter().map(Entry::usual_name).dedup();
        let nearest = nearest_names(word, names);
        SelectError::NoSuchNode {
            word: word.to_owned(),
            suggestion: nearest.first().map(|&name| name.to_owned()),
        }
    }

    fn index<'s, K: std::hash::Hash + Eq>(
        &'s self,
        cell: &'s OnceCell<Index<K>>,
        keys_of: impl Fn(&Entry<'a>) -> Vec<K>,
    ) -> &'s Index<K> {
        cell.get_or_init(|| {
            let mut index = Index::default();
            for (position, entry) in self.entries.iter().enumerate() {
                for key in keys_of(entry) {
                    let positions: &mut Vec<usize> = index.entry(key).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
            index
        })
    }

    fn whole(&self, positions: Option<&Vec<usize>>) -> Vec<Match<'_>> {
        let entries = positions.into_iter().flatten().map(|&at| &self.entries[at]);
        entries.map(Entry::whole).collect()
    }

    fn with_guid(&self, guid: Guid) -> Vec<Match<'_>> {
        let candidates = self.index(&self.by_guid, Entry::guids).get(&guid);
        let candidates = self.whole(candidates);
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
        let by_lid = self.index(&self.by_lid, Entry::lids);
        let bases = (lowest..=number).filter_map(Lid::new);
        let positions = bases.filter_map(|base| by_lid.get(&base)).flatten();
        let entries = positions.unique().map(|&position| &self.entries[position]);
        let owners = entries.filter_map(|entry| entry.part(|port| port.owns(lid)));
        let (present, gone): (Vec<_>, Vec<_>) = owners.partition(|it| it.entry.node().is_some());
        // The LID of a node that is gone may have been given to another.
        if present.is_empty() { gone } else { present }
    }

    pub(super) fn of_host(&self, key: &str) -> Vec<Match<'_>> {
        let by_host = self.index(&self.by_host, |entry| {
            entry.host.map(key_of).into_iter().collect()
        });
        if let Some(adapters) = by_host
            .get(key)
            .or_else(|| by_host.get(without_domain(key)))
        {
            return self.whole(Some(adapters));
        }
        let by_short_host = self.index(&self.by_short_host, |entry| {
            entry
                .host
                .map(without_domain)
                .map(key_of)
                .into_iter()
                .collect()
        });
        self.whole(by_short_host.get(key))
    }

    fn matching(&self, glob: &str) -> Vec<Match<'_>> {
        let glob = WildMatch::new_case_insensitive(glob.trim());
        let is_match = |entry: &&Entry| {
            let short_host = entry.host.map(without_domain);
            let names = [
                Some(entry.usual_name()),
                Some(entry.name().trim()),
                short_host,
            ];
            names.into_iter().flatten().any(|name| glob.matches(name))
        };
        self.entries
            .iter()
            .filter(is_match)
            .map(Entry::whole)
            .collect()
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
        if rivals.map(|found| identity(found.entry)).all_equal() {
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

fn key_of(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

impl<'a> Entry<'a> {
    fn node(&self) -> Option<&'a Node> {
        match self.source {
            Source::Present(node) => Some(node),
            Source::Remembered(_) => None,
        }
    }

    pub(super) fn panel(&self) -> Option<Panel> {
        match self.source {
            Source::Present(node) => node.panel(),
            Source::Remembered(node) => node.panel,
        }
    }

    fn name(&self) -> &'a str {
        self.node().map_or(self.label, |node| &node.name)
    }

    /// What people call it.
    fn usual_name(&self) -> &'a str {
        self.host
            .or(switch_name_in(self.name()))
            .unwrap_or(self.name())
    }

    fn other_names(&self) -> Vec<String> {
        let description = self.node().and_then(|node| node.description.as_deref());
        let short = short_name_in(self.name());
        let of_box = switch_name_in(self.name());
        let names = [description, of_box, Some(&short), Some(self.label)];
        let others = names
            .into_iter()
            .flatten()
            .filter(|&name| name != self.name());
        others.map(key_of).collect()
    }

    fn system_guid(&self) -> Guid {
        let system_guid = match self.source {
            Source::Present(node) => node.system_guid,
            Source::Remembered(node) => node.system_guid,
        };
        system_guid
            .filter(|guid| guid.get() != 0)
            .unwrap_or(self.guid)
    }

    fn addresses(&self) -> impl Iterator<Item = Address> + use<'a> {
        match self.source {
            Source::Present(node) => Either::Left(node.ports.iter().map(|port| Address {
                port: port.number,
                guid: port.guid,
                lid: port.lid,
                lmc: port.lmc,
            })),
            Source::Remembered(node) => Either::Right(node.links.iter().map(|link| Address {
                port: link.port,
                guid: link.port_guid,
                lid: link.lid.and_then(Lid::new),
                lmc: 0,
            })),
        }
    }

    fn guids(&self) -> Vec<Guid> {
        let of_ports = self.addresses().filter_map(|port| port.guid);
        of_ports
            .dedup()
            .chain([self.guid, self.system_guid()])
            .collect()
    }

    fn lids(&self) -> Vec<Lid> {
        self.addresses()
            .filter_map(|port| port.lid)
            .dedup()
            .collect()
    }

    fn whole(&self) -> Match<'_> {
        Match {
            entry: self,
            only_ports: None,
        }
    }

    /// None if no port is wanted.
    fn part(&self, is_wanted: impl Fn(&Address) -> bool) -> Option<Match<'_>> {
        let wanted = self.addresses().filter(is_wanted);
        let numbers: Vec<u8> = wanted.map(|it| it.port).collect();
        let is_whole = numbers.len() == self.addresses().count();
        (!numbers.is_empty()).then(|| Match {
            entry: self,
            only_ports: (!is_whole).then_some(numbers),
        })
    }
}

impl Match<'_> {
    pub fn ports(&self) -> Vec<u8> {
        let all = || self.entry.addresses().map(|it| it.port).collect();
        self.only_ports.clone().unwrap_or_else(all)
    }
}

/// What one port answers to, or last did.
struct Address {
    port: u8,
    guid: Option<Guid>,
    lid: Option<Lid>,
    lmc: u8,
}

impl Address {
    fn owns(&self, lid: Lid) -> bool {
        self.lid
            .is_some_and(|base| base.with_lmc_covers(self.lmc, lid))
    }
}
