//! From the lines of a samplers file to ports on the fabric.

use super::device::device_guid;
use crate::{
    input::parse::{Problem, uncommented_lines},
    model::{
        Guid, Node, PortRef, Topology,
        plant::{Directory, NamedTopology, SelectError, nearest_names},
        printable,
    },
};

const MAX_SAMPLERS: usize = 256;
const MAX_LABEL_LENGTH: usize = 100;
const NAMES_SUGGESTED: usize = 3;

/// A host's port from which a part of the fabric is to be read.
#[derive(Debug, Clone)]
pub(crate) struct Sampler {
    /// As the file has it.
    pub name: String,
    /// For file names: its first word, or all of it where two share that.
    pub label: String,
    /// Its adapter's index in `Topology::nodes`.
    pub node: usize,
    pub port_guid: Guid,
}

/// What is wrong with a samplers file.
#[derive(Debug, thiserror::Error)]
enum SamplerError {
    #[error(transparent)]
    Unselectable(SelectError),
    #[error("found no node \"{name}\"; the nearest names are \"{}\"", .nearest.join("\", \""))]
    Misspelt { name: String, nearest: Vec<String> },
    #[error("{name} is no host")]
    NoHost { name: String },
    #[error("{name} has several adapters; give one of {}", .adapters.join(", "))]
    SeveralAdapters { name: String, adapters: Vec<String> },
    #[error("this is the same port as \"{earlier_name}\" above")]
    Repeated { earlier_name: String },
    #[error("the limit is {MAX_SAMPLERS} samplers")]
    TooMany,
    #[error("it names no sampler; write one host or node description on each line")]
    Empty,
}

impl SamplerError {
    fn on_line(self, number: usize) -> Problem {
        Problem::new(number, self.to_string())
    }
}

/// The samplers that a file names, one on each line, in the file's order.
pub(crate) fn find_samplers(text: &str, topology: &Topology) -> Result<Vec<Sampler>, Problem> {
    let mut samplers = Vec::new();
    for (number, line) in uncommented_lines(text) {
        let sampler = next_sampler(topology, name_on(line), &samplers)
            .map_err(|error| error.on_line(number))?;
        samplers.push(sampler);
    }
    if samplers.is_empty() {
        return Err(SamplerError::Empty.on_line(1));
    }
    replace_shared_labels(&mut samplers, |sampler| file_safe(&sampler.name));
    replace_shared_labels(&mut samplers, |sampler| {
        format!("{}_{}", sampler.label, sampler.port_guid)
    });
    Ok(samplers)
}

/// A line without its comment and its quotes.
fn name_on(line: &str) -> String {
    const NO_BREAK_SPACE: char = '\u{a0}';
    let before_comment = line.split(" #").next().unwrap_or(line);
    let unquoted = before_comment.trim().trim_matches('"');
    printable(unquoted).replace(NO_BREAK_SPACE, " ")
}

fn next_sampler(
    topology: &Topology,
    name: String,
    earlier: &[Sampler],
) -> Result<Sampler, SamplerError> {
    let end = match port_by_adapter_name(topology, &name) {
        Some(end) => end,
        None => port_by_any_name(topology, &name)?,
    };
    let port_guid = device_guid(end.node, end.port);
    if let Some(same) = earlier.iter().find(|other| other.port_guid == port_guid) {
        return Err(SamplerError::Repeated {
            earlier_name: same.name.clone(),
        });
    }
    if earlier.len() == MAX_SAMPLERS {
        return Err(SamplerError::TooMany);
    }
    let first_word = name.split(' ').next().unwrap_or_default();
    Ok(Sampler {
        label: file_safe(first_word),
        node: topology.node_index(end.node.guid).unwrap_or(0),
        port_guid,
        name,
    })
}

fn adapters(topology: &Topology) -> impl Iterator<Item = &Node> {
    topology.nodes().iter().filter(|node| node.is_host())
}

/// The first port of the only adapter that has exactly this name, however its words are spaced.
fn port_by_adapter_name<'a>(topology: &'a Topology, name: &str) -> Option<PortRef<'a>> {
    let mut named: Vec<_> = adapters(topology)
        .filter(|node| node.name.split_whitespace().eq(name.split_whitespace()))
        .collect();
    // A listing has each port of an adapter as a node, and their GUIDs are consecutive.
    named.dedup_by(|second, first| first.guid_is_port && second.guid.get() - first.guid.get() == 1);
    match named[..] {
        [only] => only.port_refs().next(),
        _ => None,
    }
}

/// The first port that `name` selects, as it would on the command line. It must mean one adapter.
fn port_by_any_name<'a>(topology: &'a Topology, name: &str) -> Result<PortRef<'a>, SamplerError> {
    let fabric = NamedTopology::new("the fabric", topology);
    let selected = Directory::new(vec![fabric])
        .select(&[name.to_owned()])
        .map_err(|error| suggest_adapters(error, topology, name))?;
    let mut first_ports: Vec<_> = selected.of_fabric[0]
        .ports
        .iter()
        .filter_map(|&id| topology.find_port(id))
        .collect();
    first_ports.dedup_by_key(|end| end.node.guid);

    let describe = |end: &PortRef| format!("\"{}\" ({})", end.node.name.trim(), end.node.guid);
    match first_ports[..] {
        [only] if only.node.is_host() => Ok(only),
        [_] => Err(SamplerError::NoHost {
            name: name.to_owned(),
        }),
        _ => Err(SamplerError::SeveralAdapters {
            name: name.to_owned(),
            adapters: first_ports.iter().map(describe).collect(),
        }),
    }
}

/// A sampler must be a host, so for an unknown name the hosts' names are the better suggestions.
fn suggest_adapters(error: SelectError, topology: &Topology, name: &str) -> SamplerError {
    if !matches!(error, SelectError::NoSuchNode { .. }) {
        return SamplerError::Unselectable(error);
    }
    let known_names = adapters(topology)
        .flat_map(|node| [node.name.trim(), node.host_name().unwrap_or_default()]);
    let mut nearest = nearest_names(name, known_names);
    if nearest.is_empty() {
        return SamplerError::Unselectable(error);
    }
    nearest.truncate(NAMES_SUGGESTED);
    SamplerError::Misspelt {
        name: name.to_owned(),
        nearest: nearest.into_iter().map(str::to_owned).collect(),
    }
}

/// Gives a fuller label to each sampler that shares its present one with another.
fn replace_shared_labels(samplers: &mut [Sampler], fuller_label: impl Fn(&Sampler) -> String) {
    let labels: Vec<_> = samplers
        .iter()
        .map(|sampler| sampler.label.clone())
        .collect();
    for sampler in samplers {
        let uses = labels
            .iter()
            .filter(|&label| *label == sampler.label)
            .count();
        if uses > 1 {
            sampler.label = fuller_label(sampler);
        }
    }
}

/// Text that is fit to be part of a file's name.
fn file_safe(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    text.chars()
        .take(MAX_LABEL_LENGTH)
        .map(|c| if is_safe(c) { c } else { '_' })
        .collect()
}
