//! JSON output: the snapshot, and the results of `ibmon sm` and `ibmon trace`.
//!
//! `model::snapshot` defines the snapshot's keys. What is unknown is left out: it is never 0 and
//! never null.

use std::{
    borrow::Cow,
    io::{self, BufWriter, Write},
};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Snapshot, by_node};
use crate::{
    collect::{Ending, NamedPath},
    model::{
        End, Fabric, LinkRef, PortRef, Speed, Width,
        snapshot::{
            SCHEMA_VERSION, SavedCounts, SavedFabric, SavedManager, SavedNode, SavedSnapshot,
        },
    },
};

const BUFFER_SIZE: usize = 64 << 10;

/// Writes the snapshot on one line.
pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes a few bytes at a time, which is slow through a `dyn Write`.
    let mut out = BufWriter::with_capacity(BUFFER_SIZE, out);
    serde_json::to_writer(&mut out, &record_of(snapshot))?;
    writeln!(out)?;
    out.flush()
}

/// Writes the snapshot indented, for people.
pub(crate) fn write_pretty(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &record_of(snapshot))?;
    writeln!(out)
}

fn record_of<'a>(snapshot: &Snapshot<'a>) -> SavedSnapshot<'a, StreamedNodes<'a>> {
    let fabrics = snapshot.fabrics.iter();
    SavedSnapshot {
        schema: SCHEMA_VERSION,
        host: Cow::Borrowed(snapshot.host),
        fabrics: fabrics
            .map(|&fabric| SavedFabric::new(fabric, StreamedNodes { fabric }))
            .collect(),
    }
}

/// A fabric's list of nodes. Each node's record is made when its turn comes, and then dropped.
struct StreamedNodes<'a> {
    fabric: &'a Fabric,
}

impl Serialize for StreamedNodes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fabric = self.fabric;
        let nodes = by_node(fabric).map(|ports| SavedNode::new(fabric, ports[0].node, &ports));
        serializer.collect_seq(nodes)
    }
}

/// The result of `ibmon sm`: a snapshot's fabrics without their nodes.
pub(crate) fn managers(fabrics: &[Fabric]) -> Value {
    let fabrics: Vec<Value> = fabrics.iter().map(managers_of).collect();
    json!({"schema": SCHEMA_VERSION, "fabrics": fabrics})
}

fn managers_of(fabric: &Fabric) -> Value {
    json!({
        "name": fabric.name,
        "complete": fabric.is_complete(),
        "gaps": fabric.gaps,
        "subnet_managers": SavedManager::all_of(fabric),
    })
}

/// What routes were worked out from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RouteBasis {
    ForwardingTables,
    Cabling,
}

/// The result of `ibmon trace`.
pub(crate) fn trace(fabric: &Fabric, routes: &[NamedPath], basis: RouteBasis) -> Value {
    let routes: Vec<RouteRecord> = routes
        .iter()
        .map(|route| RouteRecord::new(fabric, route))
        .collect();
    json!({
        "schema": SCHEMA_VERSION,
        "fabric": fabric.name,
        "basis": basis,
        "gaps": fabric.gaps,
        "routes": routes,
    })
}

#[derive(Serialize)]
struct RouteRecord<'a> {
    from: &'a End,
    to: &'a End,
    ending: Ending,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    hops: Vec<HopRecord<'a>>,
}

impl<'a> RouteRecord<'a> {
    fn new(fabric: &'a Fabric, route: &NamedPath<'a>) -> Self {
        let links = route.path.links(&fabric.topology);
        Self {
            from: route.from,
            to: route.to,
            ending: route.path.ending(),
            error: route.path.failure.as_ref().map(ToString::to_string),
            hops: links.map(|link| HopRecord::new(fabric, link)).collect(),
        }
    }
}

/// One link of a route, from the port that sends to the one that receives.
#[derive(Serialize)]
struct HopRecord<'a> {
    from: End,
    to: End,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<Width>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<Speed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from_counters: Option<SavedCounts<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    to_counters: Option<SavedCounts<'a>>,
}

impl<'a> HopRecord<'a> {
    fn new(fabric: &'a Fabric, link: LinkRef) -> Self {
        Self {
            from: End::at(link.near),
            to: End::at(link.far),
            width: link.near.port.width,
            speed: link.near.port.speed,
            from_counters: counters_at(fabric, link.near),
            to_counters: counters_at(fabric, link.far),
        }
    }
}

fn counters_at<'a>(fabric: &'a Fabric, end: PortRef) -> Option<SavedCounts<'a>> {
    let reading = fabric.reading(end.id())?;
    Some(SavedCounts::new(reading.counters()))
}
