//! From the `WHAT` that a user typed to nodes and ports.
//!
//! A word is first taken as it stands, since a node's name may hold any character. Failing that it
//! is a host list such as `gpu[01-64],io1`, whose items may be globs. Each may end in `:ADAPTER`,
//! `:PORT` or both, where a port is a number or a label. `directory` says how one name is looked up.

mod directory;
mod entry;
mod error;
mod guid_spelling;
mod index;
mod log_spelling;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use directory::is_glob;
pub(crate) use directory::{Directory, NamedTopology};
use entry::Match;
pub(crate) use error::{SelectError, nearest_names, only_fabric};
pub(crate) use index::NodeIndex;
use itertools::Itertools;

use super::Plant;
use crate::model::{
    Fabric, Guid, HostListError, Panel, PlannedWork, PortId, PortLabel, adapter_name,
    compare_names, expand_host_list,
};

/// Each glob is tried on every name.
const MAX_GLOBS: usize = 256;

/// What some words mean.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    /// In the order of the directory's fabrics.
    pub of_fabric: Vec<Chosen>,
    /// The members of host lists that are neither on a fabric nor remembered.
    pub unknown: Vec<String>,
}

impl Selection {
    fn add(&mut self, matches: Vec<Match>) {
        for found in matches {
            let chosen = &mut self.of_fabric[found.entry.fabric];
            let guid = found.entry.guid;
            let ports = found.ports().into_iter();
            chosen.ports.extend(ports.map(|port| PortId { guid, port }));
            if found.only_ports.is_none() {
                chosen.whole_nodes.insert(guid);
            }
        }
    }
}

/// What was chosen on one fabric, whether it is there now or only remembered.
#[derive(Debug, Default, Clone)]
pub(crate) struct Chosen {
    pub ports: BTreeSet<PortId>,
    /// The nodes that were named without a port.
    pub whole_nodes: BTreeSet<Guid>,
}

impl Chosen {
    /// Those of the hosts that the plant has, by their exact names.
    pub fn of_hosts(plant: &Plant, names: &[String]) -> Self {
        let hosts = names.iter().filter_map(|name| plant.host_named(name));
        let adapters = hosts.flat_map(|host| plant.adapters_of(host));
        let whole_nodes: BTreeSet<Guid> = adapters.map(|node| node.guid).collect();
        Self {
            ports: whole_nodes
                .iter()
                .flat_map(|&guid| plant.ports_of(guid))
                .collect(),
            whole_nodes,
        }
    }

    /// What the work names on that fabric, with both ends of each cable. `directory` is of that fabric alone.
    pub fn of_work(work: &PlannedWork, fabric: &Fabric, directory: &Directory) -> Self {
        let mut site = Self::default();
        if work
            .fabric
            .as_ref()
            .is_some_and(|name| *name != fabric.name)
        {
            return site;
        }
        // A word that means nothing on this fabric may be about another.
        let selections = work.what.chunks(1).flat_map(|word| directory.select(word));
        for chosen in selections.flat_map(|selection| selection.of_fabric) {
            let peers = chosen
                .ports
                .iter()
                .filter_map(|&id| fabric.plant().peer_of(id));
            site.ports.extend(peers);
            site.ports.extend(chosen.ports);
            site.whole_nodes.extend(chosen.whole_nodes);
        }
        site
    }

    /// The chosen ports, with each that is gone replaced by the port that it was cabled to.
    pub fn ports_in_reach(&self, fabric: &Fabric) -> BTreeSet<PortId> {
        let is_present = |id: PortId| fabric.topology.find_port(id).is_some();
        let in_reach = |&id: &PortId| {
            if is_present(id) {
                return Some(id);
            }
            fabric.plant().peer_of(id).filter(|&peer| is_present(peer))
        };
        self.ports.iter().filter_map(in_reach).collect()
    }

    /// The nodes that were chosen, whole or in part.
    pub fn nodes(&self) -> BTreeSet<Guid> {
        let of_ports = self.ports.iter().map(|id| id.guid);
        of_ports.chain(self.whole_nodes.iter().copied()).collect()
    }
}

/// Refuses a word that stands for too many names, which needs no fabric to tell.
pub(crate) fn refuse_huge_list(word: &str) -> Result<String, HostListError> {
    match expand_host_list(word) {
        Err(HostListError::TooLarge) => Err(HostListError::TooLarge),
        _ => Ok(word.to_owned()),
    }
}

/// Whether it names nodes or their ports by nothing but GUIDs.
pub(crate) fn is_by_guids(word: &str) -> bool {
    let is_guid = |text: &str| guid_spelling::parse_guid(text).is_some();
    let is_port = |(node, port): (&str, &str)| is_guid(node) && TypedPort::of(port).is_some();
    let is_by_guid = |item: &String| is_guid(item) || item.rsplit_once(':').is_some_and(is_port);
    expand_host_list(word).is_ok_and(|items| items.iter().all(is_by_guid))
}

impl Directory<'_> {
    /// It is an error if any word means nothing at all.
    pub fn select(&self, words: &[String]) -> Result<Selection, SelectError> {
        let mut selection = Selection {
            of_fabric: vec![Chosen::default(); self.fabric_count()],
            unknown: Vec::new(),
        };
        for word in words {
            let matches = self.match_word(word, &mut selection.unknown)?;
            selection.add(matches);
        }
        Ok(selection)
    }

    /// For names that no user has typed, which are neither lists nor globs, and may be unknown.
    pub fn select_hosts(&self, names: &[String]) -> Selection {
        let mut selection = Selection {
            of_fabric: vec![Chosen::default(); self.fabric_count()],
            unknown: Vec::new(),
        };
        for name in names {
            let matches = self.of_host(&name.to_ascii_lowercase());
            if matches.is_empty() {
                selection.unknown.push(name.clone());
            }
            selection.add(matches);
        }
        selection
    }

    fn match_word(
        &self,
        word: &str,
        unknown: &mut Vec<String>,
    ) -> Result<Vec<Match<'_>>, SelectError> {
        if !word.contains(['[', ']', ',']) {
            let absent = self.absent_hosts_named(word);
            if absent.is_empty() {
                return self.match_item(word);
            }
            unknown.extend(absent);
            return self.find_with_suffixes(word);
        }
        let as_it_stands = self.find(word)?;
        if !as_it_stands.is_empty() {
            return Ok(as_it_stands);
        }
        let items = expand_host_list(word).map_err(|cause| SelectError::BadList {
            word: word.to_owned(),
            cause,
        })?;
        if items.iter().filter(|item| is_glob(item)).count() > MAX_GLOBS {
            let word = word.to_owned();
            return Err(SelectError::TooManyGlobs { word });
        }

        let mut matches = Vec::new();
        let mut has_absent = false;
        for item in &items {
            let found = self.find_with_suffixes(item)?;
            let absent = self.absent_hosts_named(item);
            if found.is_empty() && absent.is_empty() {
                unknown.push(item.clone());
            }
            has_absent |= !absent.is_empty();
            unknown.extend(absent);
            matches.extend(found);
        }
        if matches.is_empty() && !has_absent {
            return Err(self.no_such_node(items.first().map_or(word, String::as_str)));
        }
        Ok(matches)
    }

    fn match_item(&self, item: &str) -> Result<Vec<Match<'_>>, SelectError> {
        let matches = self.find_with_suffixes(item)?;
        if !matches.is_empty() {
            return Ok(matches);
        }
        match item.rsplit_once(':') {
            Some((node, port)) if TypedPort::of(port).is_some() => Err(self.no_such_node(node)),
            _ => Err(self.no_such_node(item)),
        }
    }

    /// `NODE`, `NODE:PORT`, `HOST:ADAPTER` or `HOST:ADAPTER:PORT`. It is empty if there is no such
    /// node, and an error if the node has no such part.
    fn find_with_suffixes(&self, item: &str) -> Result<Vec<Match<'_>>, SelectError> {
        let matches = self.find(item)?;
        let Some((node, suffix)) = item.rsplit_once(':') else {
            return Ok(matches);
        };
        match TypedPort::of(suffix) {
            _ if !matches.is_empty() => Ok(matches),
            Some(port) => keep_port(self.find_with_adapter(node)?, node, port),
            None => self.find_with_adapter(item),
        }
    }

    fn find_with_adapter(&self, item: &str) -> Result<Vec<Match<'_>>, SelectError> {
        let matches = self.find(item)?;
        match item.rsplit_once(':') {
            Some((host, adapter)) if matches.is_empty() => {
                keep_adapter(self.find(host)?, host, adapter)
            }
            _ => Ok(matches),
        }
    }
}

/// What follows a node's name.
#[derive(Clone, Copy)]
enum TypedPort<'a> {
    Number(u32),
    Label(&'a str),
}

impl<'a> TypedPort<'a> {
    fn of(text: &'a str) -> Option<Self> {
        if let Ok(number) = text.parse() {
            return Some(Self::Number(number));
        }
        let without_module = text.strip_prefix("1/").unwrap_or(text);
        let is_label = without_module.parse::<PortLabel>().is_ok();
        is_label.then_some(Self::Label(text))
    }

    fn number_on(self, panel: Option<Panel>) -> Option<u32> {
        match self {
            Self::Number(number) => Some(number),
            Self::Label(text) => Some(panel?.port_labelled(text)?.into()),
        }
    }
}

fn keep_port<'a>(
    matches: Vec<Match<'a>>,
    node: &str,
    typed: TypedPort,
) -> Result<Vec<Match<'a>>, SelectError> {
    if matches.is_empty() {
        return Ok(matches);
    }
    let has_labels = matches.iter().any(|found| found.entry.panel().is_some());
    let mut kept = Vec::new();
    for found in matches {
        let number = typed.number_on(found.entry.panel());
        let mut ports = found.ports().into_iter();
        if let Some(port) = ports.find(|&port| Some(port.into()) == number) {
            kept.push(Match {
                only_ports: Some(vec![port]),
                ..found
            });
        }
    }
    if kept.is_empty() {
        let node = node.to_owned();
        let port = match typed {
            TypedPort::Number(number) => number.to_string(),
            TypedPort::Label(text) if has_labels => text.to_owned(),
            TypedPort::Label(_) => return Err(SelectError::UnknownLabels { node }),
        };
        return Err(SelectError::NoSuchPort { node, port });
    }
    Ok(kept)
}

fn keep_adapter<'a>(
    mut matches: Vec<Match<'a>>,
    host: &str,
    adapter: &str,
) -> Result<Vec<Match<'a>>, SelectError> {
    const NAMES_SHOWN: usize = 16;

    matches.retain(|found| found.entry.host.is_some());
    let name_of = |found: &Match<'a>| adapter_name(found.entry.label);
    let is_named = |found: &Match<'a>| name_of(found).eq_ignore_ascii_case(adapter);
    if matches.is_empty() || matches.iter().any(is_named) {
        matches.retain(is_named);
        return Ok(matches);
    }
    let names = matches.iter().map(name_of).unique();
    let names = names.sorted_by(|a, b| compare_names(a, b));
    Err(SelectError::NoSuchAdapter {
        host: host.to_owned(),
        adapter: adapter.to_owned(),
        has: names.take(NAMES_SHOWN).join(", "),
    })
}
