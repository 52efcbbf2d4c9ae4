//! From the lines of a samplers file to ports on the fabric.

use super::device_guid;
use crate::{
    analysis::{choose_ports, nearest_names},
    input::parse::{Problem, uncommented_lines},
    model::{Guid, Node, Topology, printable},
};

const MOST_SAMPLERS: usize = 256;

#[derive(Debug, Clone)]
pub(crate) struct Sampler {
    /// As the file has it.
    pub name: String,
    /// For file names: its first word, or all of it where two share that.
    pub label: String,
    pub node: usize,
    pub port_guid: Guid,
}

fn find(topology: &Topology, name: &str) -> Result<(usize, Guid), String> {
    let adapters = || topology.nodes().iter().filter(|node| node.is_host());
    let mut same: Vec<_> = adapters()
        .filter(|node| node.name.split_whitespace().eq(name.split_whitespace()))
        .map(|node| node.guid)
        .collect();
    // A listing has each port of an adapter as a node.
    same.dedup_by(|second, first| {
        second.0 - first.0 == 1 && topology.node(*first).is_some_and(|node| node.guid_is_port)
    });
    if let [only] = same[..]
        && let Some((index, port)) = topology
            .node_index(only)
            .and_then(|index| Some((index, topology.nodes()[index].ports.first()?)))
    {
        return Ok((index, device_guid(&topology.nodes()[index], port)));
    }
    let ids = choose_ports(&[("the fabric", topology)], &[name.to_owned()]).map_err(|error| {
        let near = nearest_names(
            name,
            adapters().flat_map(|node| [node.name.trim(), node.host_name().unwrap_or_default()]),
        );
        match error.starts_with("found no") && !near.is_empty() {
            true => format!(
                "found no node \"{name}\"; the nearest names are \"{}\"",
                near[..near.len().min(3)].join("\", \"")
            ),
            false => error,
        }
    })?;
    let mut ends: Vec<_> = ids[0].iter().filter_map(|&id| topology.port(id)).collect();
    ends.dedup_by_key(|end| end.0.guid);
    match ends[..] {
        [(node, _)] if !node.is_host() => Err(format!("{name} is no host")),
        [(node, port)] => Ok((
            topology.node_index(node.guid).unwrap_or(0),
            device_guid(node, port),
        )),
        _ => {
            let describe = |node: &Node| format!("\"{}\" ({})", node.name.trim(), node.guid);
            Err(format!(
                "{name} has several adapters; give one of {}",
                ends.iter()
                    .map(|end| describe(end.0))
                    .collect::<Vec<_>>()
                    .join(", ")
            ))
        }
    }
}

fn file_safe(text: &str) -> String {
    text.chars()
        .take(100)
        .map(|c| {
            if c.is_ascii_alphanumeric() || "-_.".contains(c) {
                c
            } else {
                '_'
            }
        })
        .collect()
}

/// In the file's order.
pub(crate) fn find_samplers(text: &str, topology: &Topology) -> Result<Vec<Sampler>, Problem> {
    let mut samplers = Vec::<Sampler>::new();
    for (number, line) in uncommented_lines(text) {
        let name = printable(
            line.split(" #")
                .next()
                .unwrap_or(line)
                .trim()
                .trim_matches('"'),
        )
        .replace('\u{a0}', " ");
        let (node, port_guid) =
            find(topology, &name).map_err(|message| Problem::new(number, message))?;
        if let Some(twin) = samplers.iter().find(|other| other.port_guid == port_guid) {
            return Err(Problem::new(
                number,
                format!("this is the same port as \"{}\" above", twin.name),
            ));
        }
        if samplers.len() == MOST_SAMPLERS {
            return Err(Problem::new(
                number,
                format!("the limit is {MOST_SAMPLERS} samplers"),
            ));
        }
        samplers.push(Sampler {
            label: file_safe(name.split(' ').next().unwrap_or_default()),
            name,
            node,
            port_guid,
        });
    }
    let fuller: [fn(&Sampler) -> String; 2] = [
        |sampler| file_safe(&sampler.name),
        |sampler| format!("{}_{}", sampler.label, sampler.port_guid),
    ];
    for label in fuller {
        let labels: Vec<_> = samplers
            .iter()
            .map(|sampler| sampler.label.clone())
            .collect();
        let shared = samplers.iter_mut().filter(|sampler| {
            labels
                .iter()
                .filter(|label| **label == sampler.label)
                .count()
                > 1
        });
        shared.for_each(|sampler| sampler.label = label(sampler));
    }
    if samplers.is_empty() {
        Err(Problem::new(
            1,
            "it names no sampler; write one host or node description on each line",
        ))
    } else {
        Ok(samplers)
    }
}
