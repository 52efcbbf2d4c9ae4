//! ibmon's own JSON. Keys and values of later releases are passed over.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{Dialect, Saved};
use crate::{
    input::parse::Problem,
    model::{
        Counter, Counts, Fabric, Gap, GapKind, Guid, LastRemote, Lid, LinkModes, Node, NodeKind,
        PhysState, Port, PortId, PortState, Rate, Rates, Reading, SmState, Source, Speed,
        SubnetManager, Topology, Width, printable,
    },
};

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Word<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct File<'a> {
    schema: u32,
    #[serde(default)]
    host: String,
    #[serde(borrow)]
    fabrics: Vec<SavedFabric<'a>>,
}

#[derive(Deserialize)]
struct SavedFabric<'a> {
    name: String,
    #[serde(default)]
    sources: Vec<Source>,
    time: Option<Timestamp>,
    discovered: Option<Timestamp>,
    #[serde(default)]
    partial: bool,
    #[serde(default)]
    gaps: Vec<Gap>,
    #[serde(default)]
    faults: Vec<String>,
    #[serde(default)]
    subnet_managers: Vec<SavedManager>,
    #[serde(borrow)]
    nodes: Vec<SavedNode<'a>>,
}

#[derive(Deserialize)]
struct SavedManager {
    guid: Guid,
    port_guid: Option<Guid>,
    lid: Option<u16>,
    state: Option<SmState>,
    priority: u8,
    activity: u32,
}

#[derive(Deserialize)]
struct SavedNode<'a> {
    guid: Guid,
    #[serde(default)]
    guid_is_port: bool,
    r#type: NodeKind,
    name: Option<String>,
    description: Option<String>,
    system_guid: Option<Guid>,
    vendor_id: Option<u32>,
    device_id: Option<u16>,
    port_count: Option<u8>,
    enhanced_port0: Option<bool>,
    #[serde(borrow)]
    ports: Vec<SavedPort<'a>>,
}

#[derive(Deserialize)]
struct SavedPort<'a> {
    number: u8,
    guid: Option<Guid>,
    lid: Option<u16>,
    lmc: Option<u8>,
    state: Option<PortState>,
    phys_state: Option<PhysState>,
    #[serde(borrow)]
    width: Option<Word<'a>>,
    speed: Option<Word<'a>>,
    supported: Option<SavedModes<'a>>,
    enabled: Option<SavedModes<'a>>,
    remote: Option<SavedRemote>,
    last_remote: Option<SavedRemote>,
    time: Option<Timestamp>,
    counters: Option<BTreeMap<Word<'a>, u64>>,
    #[serde(default)]
    saturated: Vec<Word<'a>>,
    totals: Option<BTreeMap<Word<'a>, u64>>,
    rates: Option<BTreeMap<Word<'a>, Value>>,
}

#[derive(Deserialize)]
struct SavedModes<'a> {
    #[serde(borrow)]
    widths: Vec<Word<'a>>,
    speeds: Vec<Word<'a>>,
}

#[derive(Deserialize)]
struct SavedRemote {
    guid: Guid,
    port: u8,
    #[serde(default)]
    name: String,
    r#type: Option<NodeKind>,
    since: Option<Timestamp>,
}

/// The text up to the end of its last whole node, with its brackets closed.
fn mended(text: &str) -> Option<String> {
    const DEPTH_OF_NODES: i32 = 4;
    let (mut depth, mut is_quoted, mut is_escaped, mut end) = (0, false, false, None);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' if !is_quoted => depth += 1,
            b'}' | b']' if !is_quoted => {
                depth -= 1;
                end = if depth == DEPTH_OF_NODES {
                    Some(index)
                } else {
                    end
                };
            }
            _ => {}
        }
    }
    Some(format!("{}]}}]}}", &text[..=end?]))
}

pub(super) fn parse(text: &str, first_line: usize) -> Result<Saved, Problem> {
    let at = |error: &serde_json::Error, message| {
        Problem::new(first_line + error.line().saturating_sub(1), message)
    };
    // Whatever follows the snapshot, such as a shell's prompt, is left unread.
    let read = |text: &str| {
        File::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map(|file| (file.schema, convert(file)))
    };
    match read(text) {
        Ok((1, mut saved)) => {
            let second = text
                .match_indices("\"schema\":")
                .nth(1)
                .map(|(at, _)| first_line + text[..at].matches('\n').count());
            saved.problems.extend(
                second.map(|line| Problem::new(line, "skipped; a second snapshot starts here")),
            );
            Ok(saved)
        }
        Ok((schema, _)) => Err(Problem::new(
            first_line,
            format!("it has schema {schema}; upgrade ibmon to read it"),
        )),
        Err(error) if error.is_eof() => {
            let problem = at(&error, "the snapshot is cut off".to_owned());
            let (_, mut saved) = mended(text)
                .and_then(|text| read(&text).ok())
                .ok_or(problem.clone())?;
            saved.problems.push(problem);
            // In a whole fabric, the peers that are missing make the gaps.
            if let Some(fabric) = saved
                .fabrics
                .last_mut()
                .filter(|fabric| fabric.chosen.is_some())
                && let Some(last) = fabric.topology.nodes().last()
            {
                let cut = Gap::at(
                    PortId {
                        guid: last.guid,
                        port: 0,
                    },
                    GapKind::Node,
                    "the file is cut off here",
                );
                fabric.set_gaps([&fabric.gaps[..], &[cut]].concat());
            }
            Ok(saved)
        }
        Err(error) => Err(at(
            &error,
            printable(&format!("this is no ibmon snapshot: {error}")),
        )),
    }
}

fn convert(file: File) -> Saved {
    let fabrics = file.fabrics.into_iter().map(fabric).collect();
    Saved {
        dialect: Dialect::Snapshot,
        host: printable(&file.host),
        fabrics,
        order: Vec::new(),
        problems: Vec::new(),
    }
}

fn time(time: Timestamp) -> Option<SystemTime> {
    time.try_into().ok()
}

fn fabric(mut saved: SavedFabric) -> Fabric {
    let mut gaps: Vec<_> = saved
        .gaps
        .into_iter()
        .map(|gap| Gap {
            error: printable(&gap.error),
            ..gap
        })
        .collect();
    let whole = |guid| PortId { guid, port: 0 };
    saved.nodes.sort_by_key(|node| node.guid);
    saved.nodes.dedup_by(|second, first| {
        gaps.extend(
            (first.guid == second.guid)
                .then(|| Gap::at(whole(first.guid), GapKind::Node, "the file has it twice")),
        );
        first.guid == second.guid
    });
    let (names_if_partial, mut readings) =
        (saved.partial.then(|| peer_names(&saved.nodes)), Vec::new());
    let mut topology = Topology::new(
        saved
            .nodes
            .into_iter()
            .map(|saved| node(saved, &mut readings))
            .collect(),
    );
    let chosen = if let Some(names) = names_if_partial {
        topology.outside_names = names;
        Some(Arc::new(
            topology
                .ports()
                .map(|(node, port)| node.port_id(port))
                .collect(),
        ))
    } else {
        for (node, port) in topology
            .ports()
            .filter(|(_, port)| port.remote.is_some_and(|id| topology.port(id).is_none()))
        {
            gaps.push(Gap::at(
                node.port_id(port),
                GapKind::Peer,
                "the file has no record of it",
            ));
        }
        None
    };
    let manager = |SavedManager {
                       guid,
                       port_guid,
                       lid,
                       state,
                       priority,
                       activity,
                   }| SubnetManager {
        guid,
        port_guid,
        lid: lid.and_then(Lid::new),
        state,
        priority,
        activity,
    };
    let mut fabric = Fabric {
        sources: saved
            .sources
            .into_iter()
            .map(|source| Source {
                ca: printable(&source.ca),
                ..source
            })
            .collect(),
        time: saved.time.and_then(time),
        discovered: saved.discovered.and_then(time),
        subnet_managers: saved.subnet_managers.into_iter().map(manager).collect(),
        faults: saved.faults.iter().map(|fault| printable(fault)).collect(),
        readings: if readings.iter().any(Option::is_some) {
            readings
        } else {
            Vec::new()
        },
        chosen,
        is_leader: !saved.partial,
        ..Fabric::new(printable(&saved.name), Arc::new(topology))
    };
    fabric.set_gaps(gaps);
    fabric
}

fn peer_names(nodes: &[SavedNode]) -> BTreeMap<Guid, String> {
    let peers = nodes
        .iter()
        .flat_map(|node| &node.ports)
        .filter_map(|port| port.remote.as_ref());
    peers
        .filter(|peer| !peer.name.is_empty())
        .map(|peer| (peer.guid, printable(&peer.name)))
        .collect()
}

fn node(mut saved: SavedNode, readings: &mut Vec<Option<Reading>>) -> Node {
    saved.ports.sort_by_key(|port| port.number);
    saved.ports.dedup_by_key(|port| port.number);
    readings.extend(saved.ports.iter().map(reading));
    let SavedNode {
        guid_is_port,
        system_guid,
        vendor_id,
        device_id,
        port_count,
        enhanced_port0,
        ..
    } = saved;
    let mut node = Node {
        description: saved.description.as_deref().map(printable),
        ports: saved.ports.into_iter().map(port).collect(),
        guid_is_port,
        system_guid,
        vendor_id,
        device_id,
        port_count,
        enhanced_port0,
        ..Node::new(saved.guid, saved.r#type)
    };
    node.rename(saved.name.as_deref().map(printable).as_deref());
    node
}

fn port(saved: SavedPort) -> Port {
    let (width, speed) = (
        |word: Word| Width::from_spelling(&word.0),
        |word: Word| Speed::from_spelling(&word.0),
    );
    let modes = |modes: SavedModes| {
        LinkModes::new(
            modes.widths.into_iter().filter_map(width),
            modes.speeds.into_iter().filter_map(speed),
        )
    };
    let id = |remote: &SavedRemote| PortId {
        guid: remote.guid,
        port: remote.port,
    };
    Port {
        number: saved.number,
        guid: saved.guid,
        lid: saved.lid.and_then(Lid::new),
        state: saved.state,
        phys_state: saved.phys_state,
        width: saved.width.and_then(width),
        speed: saved.speed.and_then(speed),
        remote: saved.remote.as_ref().map(id),
        lmc: saved.lmc.filter(|&lmc| lmc < 8).unwrap_or(0),
        supported: saved.supported.map(modes),
        enabled: saved.enabled.map(modes),
        best_rate: None,
        last_remote: saved.last_remote.map(|last| {
            Box::new(LastRemote {
                id: id(&last),
                name: printable(&last.name),
                is_switch: last.r#type == Some(NodeKind::Switch),
                since: last.since.and_then(time),
            })
        }),
    }
}

fn reading(saved: &SavedPort) -> Option<Reading> {
    let counter = |word: &Word| {
        Counter::ALL
            .iter()
            .copied()
            .find(|counter| counter.name() == word.0)
    };
    let counts = |map: &BTreeMap<Word, u64>| {
        map.iter()
            .filter_map(|(name, &value)| Some((counter(name)?, value)))
            .collect::<Counts>()
    };
    let rates = |map: &BTreeMap<Word, Value>| {
        let get = |key: &str| {
            map.iter()
                .find(|entry| entry.0.0 == key)
                .map(|entry| entry.1)
        };
        let (mut rates, bounds) = (
            Rates::over(get("seconds")?.as_f64()?),
            get("lower_bounds").and_then(Value::as_array),
        );
        for (rate, value) in
            Rate::all().filter_map(|rate| Some((rate, get(rate.into_str())?.as_f64()?)))
        {
            rates.set(
                rate,
                value,
                bounds.is_some_and(|bounds| bounds.iter().any(|bound| bound == rate.into_str())),
            );
        }
        let rise = |(name, count): (&String, &Value)| {
            Some((counter(&Word(name.into()))?, count.as_u64()?))
        };
        rates.rises = get("new_errors")
            .and_then(Value::as_object)
            .map(|rises| Box::new(rises.iter().filter_map(rise).collect()));
        Some(Box::new(rates))
    };
    let mut sample = crate::model::Sample::new(saved.time.and_then(time)?, Duration::ZERO);
    sample.counters = counts(saved.counters.as_ref()?);
    sample.saturated = saved.saturated.iter().filter_map(counter).collect();
    Some(Reading::new(
        sample,
        saved.totals.as_ref().map(counts),
        saved.rates.as_ref().and_then(rates).map(|it| *it),
    ))
}
