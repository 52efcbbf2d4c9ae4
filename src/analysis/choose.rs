//! From the `NODE[:PORT]` that a user typed to ports.

use std::collections::BTreeSet;

use crate::model::{Guid, Lid, Node, Port, PortId, Topology, printable};

const CANDIDATES_SHOWN: usize = 10;

struct Match<'a> {
    fabric: usize,
    node: &'a Node,
    ports: Vec<&'a Port>,
}

/// The chosen ports of each topology. A host name means all of that host's adapters.
pub(crate) fn choose_ports(
    topologies: &[(&str, &Topology)],
    words: &[String],
) -> Result<Vec<BTreeSet<PortId>>, String> {
    let mut chosen = vec![BTreeSet::new(); topologies.len()];
    for word in words {
        for found in resolve(topologies, word).map_err(|error| printable(&error))? {
            chosen[found.fabric].extend(found.ports.iter().map(|port| found.node.port_id(port)));
        }
    }
    Ok(chosen)
}

fn resolve<'a>(topologies: &[(&str, &'a Topology)], word: &str) -> Result<Vec<Match<'a>>, String> {
    // A name can itself end in a colon and a number.
    let whole = find(topologies, word)?;
    if !whole.is_empty() {
        return Ok(whole);
    }
    let split = word
        .rsplit_once(':')
        .and_then(|(name, port)| Some((name, port.parse::<u32>().ok()?)));
    let Some((name, number)) = split else {
        return Err(not_found(topologies, word));
    };
    let mut matches = find(topologies, name)?;
    if matches.is_empty() {
        return Err(not_found(topologies, name));
    }
    matches
        .iter_mut()
        .for_each(|found| found.ports.retain(|port| u32::from(port.number) == number));
    matches.retain(|found| !found.ports.is_empty());
    if matches.is_empty() {
        Err(format!("{name} has no port {number} on this fabric"))
    } else {
        Ok(matches)
    }
}

fn find<'a>(topologies: &[(&str, &'a Topology)], word: &str) -> Result<Vec<Match<'a>>, String> {
    let search = |is_match: &dyn Fn(&Node, &Port) -> bool| {
        let nodes = topologies
            .iter()
            .enumerate()
            .flat_map(|(fabric, entry)| entry.1.nodes().iter().map(move |node| (fabric, node)));
        nodes
            .map(|(fabric, node)| Match {
                fabric,
                node,
                ports: node
                    .ports
                    .iter()
                    .filter(|port| is_match(node, port))
                    .collect(),
            })
            .filter(|found| !found.ports.is_empty())
            .collect::<Vec<_>>()
    };
    let is_word = |text: &str| text.trim().eq_ignore_ascii_case(word.trim());
    let guid = Guid::from_hex(word)
        .filter(|_| word.len() == 16 || word.to_ascii_lowercase().starts_with("0x"));
    let lid = word.parse().ok().and_then(Lid::new);
    let owns_lid = |port: &Port| lid.is_some_and(|lid| port.owns_lid(lid));

    let mut matches = search(&|node, _| Some(node.guid) == guid);
    if matches.is_empty() {
        matches = search(&|_, port| guid.is_some() && port.guid == guid);
    }
    if matches.is_empty() {
        matches = search(&|node, port| is_word(&node.name) || owns_lid(port));
    }
    if matches.is_empty() {
        let short = word.split('.').next().unwrap_or(word);
        let is_host = |host: &str| {
            is_word(host)
                || host.split('.').next().is_some_and(is_word)
                || host.eq_ignore_ascii_case(short)
        };
        let adapters = search(&|node, _| node.host_name().is_some_and(is_host));
        if !adapters.is_empty() {
            return Ok(adapters);
        }
        matches = search(&|node, _| {
            node.description.as_deref().is_some_and(is_word)
                || node.switch_name().is_some_and(is_word)
        });
    }
    if matches
        .iter()
        .all(|found| found.node.guid == matches[0].node.guid)
    {
        return Ok(matches);
    }
    let describe = |found: &Match| {
        format!(
            "{} \"{}\" on {}",
            found.node.guid, found.node.name, topologies[found.fabric].0
        )
    };
    let mut listed: Vec<_> = matches
        .iter()
        .take(CANDIDATES_SHOWN)
        .map(describe)
        .collect();
    if matches.len() > CANDIDATES_SHOWN {
        listed.push(format!("and {} more", matches.len() - CANDIDATES_SHOWN));
    }
    Err(format!(
        "\"{word}\" could be any of {} nodes; give a GUID: {}",
        matches.len(),
        listed.join(", ")
    ))
}

/// The likeliest first.
pub(crate) fn nearest_names<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let scored = names.map(|name| (strsim::normalized_damerau_levenshtein(word, name), name));
    let mut near: Vec<_> = scored.filter(|entry| entry.0 >= 0.5).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    near.into_iter().map(|entry| entry.1).collect()
}

fn not_found(topologies: &[(&str, &Topology)], word: &str) -> String {
    let names = topologies.iter().flat_map(|entry| entry.1.nodes());
    let names = names.map(|node| {
        node.host_name()
            .or(node.switch_name())
            .unwrap_or(&node.name)
    });
    match nearest_names(word, names).first() {
        Some(name) => format!("found no node \"{word}\"; did you mean \"{name}\"?"),
        None => format!("found no node \"{word}\"; `ibmon discover` lists them"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NodeKind;

    fn topology() -> Topology {
        let nodes = [
            (0x10, NodeKind::Switch, "MF0;leaf1:MQM8700/U1", 1),
            (0x20, NodeKind::Ca, "gpu1 mlx5_0", 2),
            (0x30, NodeKind::Ca, "gpu1 mlx5_1", 3),
            (0x40, NodeKind::Ca, "localhost HCA-1", 4),
            (0x50, NodeKind::Ca, "localhost HCA-1", 5),
        ];
        Topology::new(Vec::from(nodes.map(|(guid, kind, name, lid)| {
            Node {
                name: name.into(),
                ports: (1..=if kind == NodeKind::Switch { 2 } else { 1 })
                    .map(|number| Port {
                        number,
                        lid: Lid::new(lid),
                        guid: Some(Guid(guid + 1)),
                        ..Port::default()
                    })
                    .collect(),
                ..Node::new(Guid(guid), kind)
            }
        })))
    }

    fn choose(word: &str) -> Result<Vec<(u64, u8)>, String> {
        let chosen = choose_ports(&[("f", &topology())], &[word.to_owned()])?;
        Ok(chosen[0].iter().map(|id| (id.guid.0, id.port)).collect())
    }

    #[test]
    fn takes_hosts_names_guids_and_lids() {
        assert_eq!(choose("GPU1").unwrap(), [(0x20, 1), (0x30, 1)]);
        assert_eq!(choose("gpu1.example.org").unwrap(), [(0x20, 1), (0x30, 1)]);
        assert_eq!(choose("gpu1 mlx5_1").unwrap(), [(0x30, 1)]);
        assert_eq!(choose("leaf1:2").unwrap(), [(0x10, 2)]);
        assert_eq!(
            choose("MF0;leaf1:MQM8700/U1").unwrap(),
            [(0x10, 1), (0x10, 2)]
        );
        assert_eq!(choose("0x41").unwrap(), [(0x40, 1)]);
        assert_eq!(choose("5:1").unwrap(), [(0x50, 1)]);
    }

    #[test]
    fn says_what_else_to_try() {
        let ambiguous = choose("localhost HCA-1").unwrap_err();
        assert!(
            ambiguous.contains("0x0000000000000040") && ambiguous.contains("0x0000000000000050")
        );
        assert_eq!(
            choose("gpu2").unwrap_err(),
            "found no node \"gpu2\"; did you mean \"gpu1\"?"
        );
        assert_eq!(
            choose("leaf1:9").unwrap_err(),
            "leaf1 has no port 9 on this fabric"
        );
    }
}
