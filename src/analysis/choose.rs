//! From the `NODE[:PORT]` that a user typed to ports.
//!
//! `NODE` is tried as each of these in turn, and the first that matches anything decides:
//!
//! 1. a node GUID
//! 2. a port GUID
//! 3. a node's name, or a LID
//! 4. a host name, with or without its domain, which means all of that host's adapters
//! 5. a node's description, or a managed switch's host name

use std::collections::BTreeSet;

use crate::model::{Guid, Lid, Node, Port, PortId, Topology, printable};

const CANDIDATES_SHOWN: usize = 10;

/// How alike a name must be to be suggested, from 0 to 1.
const MIN_SIMILARITY: f64 = 0.5;

/// A topology, with what its fabric is called in messages.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NamedTopology<'a> {
    pub name: &'a str,
    pub topology: &'a Topology,
}

/// Why a user's word selects no ports. The word may hold anything, so messages are made printable.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SelectError {
    #[error("{}", printable(&no_such_node_message(.word, .suggestion.as_deref())))]
    NoSuchNode {
        word: String,
        /// The name that is most like it.
        suggestion: Option<String>,
    },
    #[error("{}", printable(&format!("{} has no port {} on this fabric", .node, .port)))]
    NoSuchPort { node: String, port: u32 },
    #[error("{}", printable(&ambiguous_message(.word, .candidates)))]
    Ambiguous {
        word: String,
        candidates: Vec<Candidate>,
    },
}

/// One of several nodes that a word could mean.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Candidate {
    guid: Guid,
    name: String,
    fabric: String,
}

fn no_such_node_message(word: &str, suggestion: Option<&str>) -> String {
    match suggestion {
        Some(name) => format!("found no node \"{word}\"; did you mean \"{name}\"?"),
        None => format!("found no node \"{word}\"; `ibmon discover` lists them"),
    }
}

fn ambiguous_message(word: &str, candidates: &[Candidate]) -> String {
    let count = candidates.len();
    let mut listed = Vec::new();
    for Candidate { guid, name, fabric } in candidates.iter().take(CANDIDATES_SHOWN) {
        listed.push(format!("{guid} \"{name}\" on {fabric}"));
    }
    if count > CANDIDATES_SHOWN {
        listed.push(format!("and {} more", count - CANDIDATES_SHOWN));
    }
    let listed = listed.join(", ");
    format!("\"{word}\" could be any of {count} nodes; give a GUID: {listed}")
}

/// The ports of one node that a word means.
struct Match<'a> {
    /// An index into the fabrics that were searched.
    fabric: usize,
    node: &'a Node,
    ports: Vec<&'a Port>,
}

/// For each fabric, the ports that any of the words means.
pub(crate) fn select_ports(
    fabrics: &[NamedTopology],
    words: &[String],
) -> Result<Vec<BTreeSet<PortId>>, SelectError> {
    let mut selected = vec![BTreeSet::new(); fabrics.len()];
    for word in words {
        for found in match_node_and_port(fabrics, word)? {
            let ids = found.ports.iter().map(|port| found.node.port_id(port));
            selected[found.fabric].extend(ids);
        }
    }
    Ok(selected)
}

/// What a whole `NODE[:PORT]` means. It is never nothing.
fn match_node_and_port<'a>(
    fabrics: &[NamedTopology<'a>],
    word: &str,
) -> Result<Vec<Match<'a>>, SelectError> {
    // A name can itself end in a colon and a number.
    let matches = match_node(fabrics, word)?;
    if !matches.is_empty() {
        return Ok(matches);
    }
    let Some((node, port)) = word.rsplit_once(':') else {
        return Err(no_such_node(fabrics, word));
    };
    let Ok(number) = port.parse::<u32>() else {
        return Err(no_such_node(fabrics, word));
    };
    let mut matches = match_node(fabrics, node)?;
    if matches.is_empty() {
        return Err(no_such_node(fabrics, node));
    }
    for found in &mut matches {
        found.ports.retain(|port| u32::from(port.number) == number);
    }
    matches.retain(|found| !found.ports.is_empty());
    if matches.is_empty() {
        return Err(SelectError::NoSuchPort {
            node: node.to_owned(),
            port: number,
        });
    }
    Ok(matches)
}

/// What a `NODE` means, which may be nothing.
fn match_node<'a>(
    fabrics: &[NamedTopology<'a>],
    word: &str,
) -> Result<Vec<Match<'a>>, SelectError> {
    let mut matches = Vec::new();
    if let Some(guid) = parse_guid(word) {
        matches = search(fabrics, |node, _| node.guid == guid);
        if matches.is_empty() {
            matches = search(fabrics, |_, port| port.guid == Some(guid));
        }
    }
    if matches.is_empty() {
        let lid = word.parse().ok().and_then(Lid::new);
        matches = search(fabrics, |node, port| {
            is_same_name(&node.name, word) || lid.is_some_and(|lid| port.owns_lid(lid))
        });
    }
    if matches.is_empty() {
        let adapters = search(fabrics, |node, _| {
            node.host_name()
                .is_some_and(|host| is_same_host(host, word))
        });
        // Several nodes are no ambiguity here.
        if !adapters.is_empty() {
            return Ok(adapters);
        }
        matches = search(fabrics, |node, _| {
            let other_names = [node.description.as_deref(), node.switch_name()];
            other_names
                .into_iter()
                .flatten()
                .any(|name| is_same_name(name, word))
        });
    }
    // One node can be on several fabrics.
    let is_one_node = matches
        .iter()
        .all(|found| found.node.guid == matches[0].node.guid);
    if !is_one_node {
        return Err(ambiguous(fabrics, word, &matches));
    }
    Ok(matches)
}

/// Every node with a port that `is_match` accepts.
fn search<'a>(
    fabrics: &[NamedTopology<'a>],
    is_match: impl Fn(&Node, &Port) -> bool,
) -> Vec<Match<'a>> {
    let mut matches = Vec::new();
    for (fabric, named) in fabrics.iter().enumerate() {
        for node in named.topology.nodes() {
            let ports: Vec<_> = node
                .ports
                .iter()
                .filter(|port| is_match(node, port))
                .collect();
            if !ports.is_empty() {
                matches.push(Match {
                    fabric,
                    node,
                    ports,
                });
            }
        }
    }
    matches
}

/// A GUID needs its `0x` or all 16 digits, or else a LID or a name like `a1` would pass for one.
fn parse_guid(word: &str) -> Option<Guid> {
    if word.len() == 16 || word.to_ascii_lowercase().starts_with("0x") {
        Guid::from_hex(word)
    } else {
        None
    }
}

fn is_same_name(name: &str, word: &str) -> bool {
    name.trim().eq_ignore_ascii_case(word.trim())
}

/// Either of the two may have a domain that the other lacks.
fn is_same_host(host: &str, word: &str) -> bool {
    is_same_name(host, word)
        || is_same_name(without_domain(host), word)
        || host.eq_ignore_ascii_case(without_domain(word))
}

fn without_domain(host: &str) -> &str {
    host.split('.').next().unwrap_or(host)
}

fn ambiguous(fabrics: &[NamedTopology], word: &str, matches: &[Match]) -> SelectError {
    let candidates = matches.iter().map(|found| Candidate {
        guid: found.node.guid,
        name: found.node.name.clone(),
        fabric: fabrics[found.fabric].name.to_owned(),
    });
    SelectError::Ambiguous {
        word: word.to_owned(),
        candidates: candidates.collect(),
    }
}

fn no_such_node(fabrics: &[NamedTopology], word: &str) -> SelectError {
    let names = fabrics
        .iter()
        .flat_map(|named| named.topology.nodes())
        .map(|node| {
            node.host_name()
                .or(node.switch_name())
                .unwrap_or(&node.name)
        });
    let nearest = nearest_names(word, names);
    SelectError::NoSuchNode {
        word: word.to_owned(),
        suggestion: nearest.first().map(|&name| name.to_owned()),
    }
}

/// The names that `word` may be a misspelling of, by Damerau-Levenshtein distance. The likeliest
/// comes first.
pub(crate) fn nearest_names<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    struct Scored<'a> {
        name: &'a str,
        similarity: f64,
    }
    let mut near = Vec::new();
    for name in names {
        let similarity = strsim::normalized_damerau_levenshtein(word, name);
        if similarity >= MIN_SIMILARITY {
            near.push(Scored { name, similarity });
        }
    }
    near.sort_by(|a, b| {
        b.similarity
            .total_cmp(&a.similarity)
            .then(a.name.cmp(b.name))
    });
    near.dedup_by_key(|scored| scored.name);
    near.into_iter().map(|scored| scored.name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NodeKind;

    /// Its port GUID is one above its node GUID. A switch has two ports, and an adapter one.
    fn node(guid: u64, kind: NodeKind, name: &str, lid: u16) -> Node {
        let port_count = if kind == NodeKind::Switch { 2 } else { 1 };
        let ports = (1..=port_count).map(|number| Port {
            number,
            lid: Lid::new(lid),
            guid: Some(Guid::from(guid + 1)),
            ..Port::default()
        });
        Node {
            name: name.into(),
            ports: ports.collect(),
            ..Node::new(Guid::from(guid), kind)
        }
    }

    /// Each selected port as `node GUID:port`.
    fn select(word: &str) -> Result<Vec<String>, SelectError> {
        let topology = Topology::new(vec![
            node(0x10, NodeKind::Switch, "MF0;leaf1:MQM8700/U1", 1),
            node(0x20, NodeKind::Ca, "gpu1 mlx5_0", 2),
            node(0x30, NodeKind::Ca, "gpu1 mlx5_1", 3),
            node(0x40, NodeKind::Ca, "localhost HCA-1", 4),
            node(0x50, NodeKind::Ca, "localhost HCA-1", 5),
        ]);
        let fabric = NamedTopology {
            name: "compute",
            topology: &topology,
        };
        let selected = select_ports(&[fabric], &[word.to_owned()])?;
        let describe = |id: &PortId| format!("{:#x}:{}", id.guid.get(), id.port);
        Ok(selected[0].iter().map(describe).collect())
    }

    #[test]
    fn takes_hosts_names_guids_and_lids() {
        assert_eq!(select("GPU1").unwrap(), ["0x20:1", "0x30:1"]);
        assert_eq!(select("gpu1.example.org").unwrap(), ["0x20:1", "0x30:1"]);
        assert_eq!(select("gpu1 mlx5_1").unwrap(), ["0x30:1"]);
        assert_eq!(select("leaf1:2").unwrap(), ["0x10:2"]);
        assert_eq!(
            select("MF0;leaf1:MQM8700/U1").unwrap(),
            ["0x10:1", "0x10:2"]
        );
        assert_eq!(select("0x41").unwrap(), ["0x40:1"]);
        assert_eq!(select("5:1").unwrap(), ["0x50:1"]);
    }

    #[test]
    fn says_what_else_to_try() {
        let message = |word| select(word).unwrap_err().to_string();
        let ambiguous = message("localhost HCA-1");
        assert!(ambiguous.contains("0x0000000000000040"));
        assert!(ambiguous.contains("0x0000000000000050"));
        assert_eq!(
            message("gpu2"),
            "found no node \"gpu2\"; did you mean \"gpu1\"?"
        );
        assert_eq!(message("leaf1:9"), "leaf1 has no port 9 on this fabric");
    }
}
