//! InfluxDB's line protocol.

use std::{
    fmt::{self, Write as _},
    io::{self, Write},
};

use serde::Deserialize;

use super::{Snapshot, since_1970};
use crate::model::{Fabric, Rate};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum InfluxSchema {
    /// A point for each port.
    Native,
    /// A point for each counter of each switch port.
    Fabricmon,
}

impl InfluxSchema {
    /// The unit of its timestamps, if not the protocol's default of nanoseconds.
    pub fn precision(self) -> Option<&'static str> {
        (self == Self::Fabricmon).then_some("s")
    }
}

/// `,key=value`, or nothing for an empty value, which the protocol does not allow.
struct Tag<'a>(&'static str, &'a str);

impl fmt::Display for Tag<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.1.is_empty() {
            return Ok(());
        }
        write!(f, ",{}=", self.0)?;
        let mut chars = self.1.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                ',' | '=' | ' ' => write!(f, "\\{c}")?,
                // The protocol has no escape for a backslash, and here one would derail the parser.
                '\\' if matches!(chars.peek(), None | Some('=')) => f.write_char('\u{29f5}')?,
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    }
}

/// Integer fields are signed.
fn field(value: u64) -> u64 {
    value & (u64::MAX >> 1)
}

/// Hands `emit` each point as one line, without its newline.
pub(crate) fn each_point(
    schema: InfluxSchema,
    host: &str,
    fabric: &Fabric,
    emit: &mut dyn FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    match schema {
        InfluxSchema::Native => native_points(host, fabric, emit),
        InfluxSchema::Fabricmon => fabricmon_points(host, fabric, emit),
    }
}

pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    let mut emit = |line: &[u8]| out.write_all(line).and_then(|()| writeln!(out));
    snapshot
        .fabrics
        .iter()
        .try_for_each(|fabric| native_points(snapshot.host, fabric, &mut emit))
}

fn native_points(
    host: &str,
    fabric: &Fabric,
    emit: &mut dyn FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut line = Vec::new();
    for (node, port, reading) in fabric.read_ports() {
        line.clear();
        write!(
            line,
            "ibmon_port{},guid={}{}{}",
            Tag("fabric", &fabric.name),
            node.guid,
            Tag("host", host),
            Tag("node", node.label())
        )?;
        if let Some((peer, peer_port)) = port.remote.and_then(|id| fabric.topology.port(id)) {
            write!(
                line,
                ",peer_guid={}{},peer_port={}",
                peer.guid,
                Tag("peer_node", peer.label()),
                peer_port.number
            )?;
        }
        write!(
            line,
            ",port={},type={} saturated={}",
            port.number,
            node.kind,
            !reading.saturated.is_empty()
        )?;
        for (counter, value) in reading.totals_or_counters().iter() {
            write!(line, ",{counter}={}i", field(value))?;
        }
        if let Some(bps) = port.data_rate_bps() {
            write!(line, ",data_rate_bps={bps}i")?;
        }
        if let Some(rates) = &reading.rates {
            rates
                .iter()
                .try_for_each(|(rate, value)| write!(line, ",{rate}={value}"))?;
            write!(
                line,
                ",lower_bound={}",
                Rate::all().any(|rate| rates.is_lower_bound(rate))
            )?;
        }
        write!(line, " {}000000", since_1970(reading.time).as_millis())?;
        emit(&line)?;
    }
    Ok(())
}

fn fabricmon_points(
    host: &str,
    fabric: &Fabric,
    emit: &mut dyn FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let Some(source) = fabric.sources.first() else {
        return Ok(());
    };
    let (mut tags, mut line) = (Vec::new(), Vec::new());
    // FabricMon reads no adapters, so its dashboards would count their traffic twice.
    for (node, port, reading) in fabric.read_ports().filter(|(node, ..)| node.is_switch()) {
        tags.clear();
        write!(
            tags,
            ",guid={:016x}{}{}",
            node.guid.get(),
            Tag("hca", &source.ca),
            Tag("host", host)
        )?;
        write!(
            tags,
            "{},port={}",
            Tag("node_desc", node.label()),
            port.number
        )?;
        if let Some(peer) = port.remote.and_then(|id| fabric.topology.node(id.guid)) {
            write!(
                tags,
                ",remote_guid={:016x}{}",
                peer.guid.get(),
                Tag("remote_node_desc", peer.label())
            )?;
        }
        write!(tags, ",src_port={}", source.port)?;
        for (counter, value) in reading.totals_or_counters().iter() {
            line.clear();
            write!(line, "fabricmon_counters,counter={counter}")?;
            line.extend_from_slice(&tags);
            write!(
                line,
                " value={}i {}",
                field(value),
                since_1970(reading.time).as_secs()
            )?;
            emit(&line)?;
        }
    }
    Ok(())
}
