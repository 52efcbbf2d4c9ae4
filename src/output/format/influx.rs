//! InfluxDB's line protocol, in which a point is `measurement,tag=a,tag=b field=1i,field=2.5 time`.

use std::{
    fmt::{self, Write as _},
    io::{self, Write},
    time::SystemTime,
};

use serde::Deserialize;
use strum::IntoEnumIterator;

use super::{Snapshot, since_1970};
use crate::model::{ErrorStage, Fabric, ReadPort, Source, printable};

/// Which measurement, tags and fields the points have.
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
        match self {
            Self::Native => None,
            Self::Fabricmon => Some("s"),
        }
    }
}

/// Takes each point as one line, without its newline.
type Emit<'a> = dyn FnMut(&[u8]) -> io::Result<()> + 'a;

/// Writes the points of the native schema.
pub(crate) fn write(snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
    for fabric in &snapshot.fabrics {
        native_points(snapshot.host, fabric, &mut |line| {
            out.write_all(line)?;
            writeln!(out)
        })?;
    }
    Ok(())
}

/// Hands `emit` the points of every port whose counters were read.
pub(crate) fn each_point(
    schema: InfluxSchema,
    host: &str,
    fabric: &Fabric,
    emit: &mut Emit,
) -> io::Result<()> {
    match schema {
        InfluxSchema::Native => native_points(host, fabric, emit),
        InfluxSchema::Fabricmon => fabricmon_points(host, fabric, emit),
    }
}

fn native_points(host: &str, fabric: &Fabric, emit: &mut Emit) -> io::Result<()> {
    let mut line = Vec::new();
    for entry in fabric.ports_read() {
        line.clear();
        line.extend_from_slice(b"ibmon_port");
        write_native_tags(host, fabric, entry, &mut line)?;
        write_native_fields(fabric, entry, &mut line)?;
        // In nanoseconds, but exact only to the millisecond.
        let milliseconds = since_1970(entry.reading.time).as_millis();
        write!(line, " {milliseconds}000000")?;
        emit(&line)?;
        phy_point(host, fabric, entry, emit)?;
    }
    hardware_points(host, fabric, emit)
}

/// It has the time of its own reading, so until the next one each sweep writes the same point.
fn phy_point(host: &str, fabric: &Fabric, entry: ReadPort, emit: &mut Emit) -> io::Result<()> {
    let phy = fabric.measurements.phy(entry.id());
    let module = fabric.measurements.module(entry.id());
    let mut fields = Fields::default();
    for stage in ErrorStage::iter() {
        fields.number(
            &format!("{stage}_ber"),
            phy.and_then(|phy| phy.average(stage)),
        );
        fields.number(
            &format!("interval_{stage}_ber"),
            phy.and_then(|phy| phy.interval?.rate(stage)),
        );
    }
    if let Some(module) = module {
        fields.text("serial", module.serial.as_deref());
        fields.number("length_m", module.length_m);
        fields.number("temperature_c", module.temperature_c);
        for (direction, powers) in [("rx", &module.rx_power_dbm), ("tx", &module.tx_power_dbm)] {
            for (lane, &dbm) in powers.iter().flatten().enumerate() {
                fields.number(&format!("{direction}_power_dbm_{lane}"), Some(dbm));
            }
        }
    }
    if fields.written.is_empty() {
        return Ok(());
    }
    let mut line = b"ibmon_phy".to_vec();
    write_native_tags(host, fabric, entry, &mut line)?;
    let time = phy
        .and_then(|phy| phy.time.get())
        .unwrap_or(entry.reading.time);
    fields.finish(line, time, emit)
}

fn hardware_points(host: &str, fabric: &Fabric, emit: &mut Emit) -> io::Result<()> {
    for node in fabric.topology.nodes() {
        let (Some(hardware), Some(time)) = (fabric.measurements.hardware(node.guid), fabric.time)
        else {
            continue;
        };
        let mut fields = Fields::default();
        fields.text("firmware", hardware.firmware.as_deref());
        fields.text("psid", hardware.psid.as_deref());
        fields.text("serial", hardware.serial.as_deref());
        fields.number("temperature_c", hardware.temperature_c);
        for fan in &hardware.fans {
            fields.number(&format!("fan_rpm_{}", fan.index), fan.rpm.map(f64::from));
        }
        if !fields.written.is_empty() {
            let [fabric, host, name] = [
                ("fabric", &*fabric.name),
                ("host", host),
                ("node", node.label()),
            ]
            .map(|(key, value)| text_tag(key, value));
            let line = format!(
                "ibmon_hardware{fabric},guid={}{host}{name},type={}",
                node.guid, node.kind
            );
            fields.finish(line.into_bytes(), time, emit)?;
        }
    }
    Ok(())
}

/// The fields of a point of which any may be unknown.
#[derive(Default)]
struct Fields {
    written: Vec<String>,
}

impl Fields {
    fn number(&mut self, key: &str, value: Option<f64>) {
        self.written
            .extend(value.map(|value| format!("{key}={value:e}")));
    }

    fn text(&mut self, key: &str, value: Option<&str>) {
        let escaped = value.map(|text| printable(text).replace('\\', "\\\\").replace('"', "\\\""));
        self.written
            .extend(escaped.map(|text| format!("{key}=\"{text}\"")));
    }

    fn finish(self, mut line: Vec<u8>, time: SystemTime, emit: &mut Emit) -> io::Result<()> {
        let milliseconds = since_1970(time).as_millis();
        write!(line, " {} {milliseconds}000000", self.written.join(","))?;
        emit(&line)
    }
}

fn write_native_tags(
    host: &str,
    fabric: &Fabric,
    entry: ReadPort,
    line: &mut Vec<u8>,
) -> io::Result<()> {
    let ReadPort { node, port, .. } = entry;
    write!(
        line,
        "{},guid={}{}{}",
        text_tag("fabric", &fabric.name),
        node.guid,
        text_tag("host", host),
        text_tag("node", node.label())
    )?;
    if let Some(peer) = port.remote.and_then(|id| fabric.topology.find_port(id)) {
        write!(
            line,
            ",peer_guid={}{},peer_port={}",
            peer.node.guid,
            text_tag("peer_node", peer.node.label()),
            peer.port.number
        )?;
    }
    write!(line, ",port={},type={}", port.number, node.kind)
}

fn write_native_fields(fabric: &Fabric, entry: ReadPort, line: &mut Vec<u8>) -> io::Result<()> {
    let ReadPort { port, reading, .. } = entry;
    write!(line, " saturated={}", !reading.saturated.is_empty())?;
    if !fabric.are_totals_unknown() {
        for (counter, value) in reading.totals_or_counters().iter() {
            write!(line, ",{counter}={}i", low_63_bits(value))?;
        }
    }
    if let Some(bps) = port.data_rate_bps() {
        write!(line, ",data_rate_bps={bps}i")?;
    }
    if let Some(rates) = &reading.rates {
        for (rate, value) in rates.iter() {
            write!(line, ",{rate}={value}")?;
        }
        write!(line, ",lower_bound={}", !rates.lower_bounds().is_empty())?;
    }
    Ok(())
}

fn fabricmon_points(host: &str, fabric: &Fabric, emit: &mut Emit) -> io::Result<()> {
    let Some(source) = fabric.sources.first() else {
        return Ok(());
    };
    if fabric.are_totals_unknown() {
        return Ok(());
    }
    let mut port_tags = Vec::new();
    let mut line = Vec::new();
    for entry in fabric.ports_read() {
        // FabricMon reads no adapters, so its dashboards would count their traffic twice.
        if !entry.node.is_switch() {
            continue;
        }
        port_tags.clear();
        write_fabricmon_tags(host, source, fabric, entry, &mut port_tags)?;
        let seconds = since_1970(entry.reading.time).as_secs();
        for (counter, value) in entry.reading.totals_or_counters().iter() {
            line.clear();
            write!(line, "fabricmon_counters,counter={counter}")?;
            line.extend_from_slice(&port_tags);
            write!(line, " value={}i {seconds}", low_63_bits(value))?;
            emit(&line)?;
        }
    }
    Ok(())
}

/// The tags that all the points of one port share.
fn write_fabricmon_tags(
    host: &str,
    source: &Source,
    fabric: &Fabric,
    entry: ReadPort,
    tags: &mut Vec<u8>,
) -> io::Result<()> {
    let ReadPort { node, port, .. } = entry;
    write!(
        tags,
        ",guid={:016x}{}{}{},port={}",
        node.guid.get(),
        text_tag("hca", &source.ca),
        text_tag("host", host),
        text_tag("node_desc", node.label()),
        port.number
    )?;
    if let Some(peer) = port.remote.and_then(|id| fabric.topology.node(id.guid)) {
        write!(
            tags,
            ",remote_guid={:016x}{}",
            peer.guid.get(),
            text_tag("remote_node_desc", peer.label())
        )?;
    }
    write!(tags, ",src_port={}", source.port)
}

/// The protocol's integer fields are signed.
fn low_63_bits(value: u64) -> u64 {
    value & (u64::MAX >> 1)
}

/// Prints as `,key=value` with the value escaped, or as nothing if the value is empty, which the
/// protocol does not allow.
fn text_tag(key: &'static str, value: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        if value.is_empty() {
            return Ok(());
        }
        write!(f, ",{key}=")?;
        write_escaped(value, f)
    })
}

fn write_escaped(value: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    /// REVERSE SOLIDUS OPERATOR.
    const BACKSLASH_LOOKALIKE: char = '\u{29f5}';
    let mut chars = value.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            ',' | '=' | ' ' => write!(f, "\\{c}")?,
            // Here a backslash would escape what follows. InfluxDB 3 reads a doubled one as one, and
            // 1.x as two, so there is no way to write it that suits both.
            '\\' if matches!(chars.peek(), None | Some('=' | ',' | ' ' | '\\')) => {
                f.write_char(BACKSLASH_LOOKALIKE)?;
            }
            _ => f.write_char(c)?,
        }
    }
    Ok(())
}
