//! A port in the snapshot: its link, its peer and its counters.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{
    counts::SavedCounts,
    rates::SavedRates,
    words::{Word, WordSet},
};
use crate::model::{
    Counter, Fabric, Guid, LastRemote, Lid, LinkModes, LinkRate, NodeKind, PhysState, Port, PortId,
    PortLabel, PortMeasurements, PortReading, PortState, Reading, Speed, Time, Topology, Width,
    printable, value_schemas,
};

/// The LMC field of PortInfo has three bits.
const MAX_LMC: u8 = 7;

/// One port of a node.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "port")]
pub(crate) struct SavedPort<'a> {
    #[schemars(schema_with = "value_schemas::port_number")]
    pub number: u8,
    /// What is written at a switch's port, such as `12/2`, where its model's mapping is known.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    label: Option<PortLabel>,
    /// The port GUID. A switch's ports all carry the switch's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::guid")]
    guid: Option<Guid>,
    /// The base LID. A switch's ports all carry the switch's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::lid")]
    lid: Option<u16>,
    /// The LID mask control, unless it is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::whole_number")]
    lmc: Option<u8>,
    /// The logical state.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::state")]
    state: Option<PortState>,
    /// The physical state.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::phys_state")]
    phys_state: Option<PhysState>,
    /// The active width.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::width")]
    width: Option<Word<Width>>,
    /// The active speed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "value_schemas::speed")]
    speed: Option<Word<Speed>>,
    /// Bits of data per second, after line coding: 4X QDR is 32 Gb/s.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    data_rate_bps: Option<u64>,
    /// A higher rate that this link has had within the last week.
    #[serde(skip_serializing_if = "Option::is_none")]
    best_rate: Option<SavedRate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    supported: Option<SavedModes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    enabled: Option<SavedModes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<SavedRemote<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_remote: Option<SavedLastRemote<'a>>,
    /// When the device gave the counters.
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Time>,
    /// What the device said, named as in `perfquery -x`.
    #[serde(skip_serializing_if = "Option::is_none")]
    counters: Option<SavedCounts<'a>>,
    /// The counters that are stuck at their maximum, whose totals are lower bounds.
    #[serde(default, skip_serializing_if = "WordSet::is_empty")]
    #[schemars(with = "Vec<String>")]
    saturated: WordSet<Counter>,
    /// Counts that never fall, whatever resets the device. They exist where state is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    totals: Option<SavedCounts<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rates: Option<SavedRates<'a>>,
    #[serde(flatten)]
    pub measurements: Cow<'a, PortMeasurements>,
}

impl<'a> SavedPort<'a> {
    pub(super) fn new(fabric: &'a Fabric, entry: PortReading<'a>) -> Self {
        let PortReading {
            node,
            port,
            reading,
        } = entry;
        let saturated = reading.map(|reading| reading.saturated);
        let rates = reading.and_then(|reading| reading.rates.as_deref());
        let measurements = fabric.measurements.ports.get(&node.port_id(port));
        Self {
            number: port.number,
            label: node.labelled_port(port.number).label,
            guid: port.guid,
            lid: port.lid.map(Lid::get),
            lmc: (port.lmc != 0).then_some(port.lmc),
            state: port.state,
            phys_state: port.phys_state,
            width: port.width.map(Word::Known),
            speed: port.speed.map(Word::Known),
            data_rate_bps: port.data_rate_bps(),
            best_rate: port.best_rate.map(SavedRate::new),
            supported: port.supported.map(SavedModes::new),
            enabled: port.enabled.map(SavedModes::new),
            remote: port.remote.map(|id| SavedRemote::new(&fabric.topology, id)),
            last_remote: port.last_remote.as_deref().map(SavedLastRemote::new),
            time: reading.map(Reading::time).map(Time::new),
            counters: reading.map(Reading::counters).map(SavedCounts::new),
            saturated: WordSet::new(saturated.unwrap_or_default()),
            totals: reading.and_then(Reading::totals).map(SavedCounts::new),
            rates: rates.map(SavedRates::new),
            measurements: measurements.map(Cow::Borrowed).unwrap_or_default(),
        }
    }

    pub(super) fn to_port(&self) -> Port {
        let last_remote = self.last_remote.as_ref();
        Port {
            number: self.number,
            guid: self.guid,
            lid: self.lid.and_then(Lid::new),
            lmc: self.lmc.filter(|&lmc| lmc <= MAX_LMC).unwrap_or(0),
            state: self.state,
            phys_state: self.phys_state,
            width: self.width.and_then(Word::known),
            speed: self.speed.and_then(Word::known),
            supported: self.supported.map(SavedModes::to_modes),
            enabled: self.enabled.map(SavedModes::to_modes),
            remote: self.remote.as_ref().map(SavedRemote::id),
            last_remote: last_remote.map(|last| Box::new(last.to_last_remote())),
            best_rate: self.best_rate.and_then(SavedRate::to_rate),
        }
    }

    /// `None` unless the record has both counters and their time.
    pub fn to_reading(&self) -> Option<Reading> {
        let counters = self.counters.as_ref()?.to_counts();
        let saturated = self.saturated.get() & counters.present();
        let totals = self.totals.as_ref().map(SavedCounts::to_counts);
        let rates = self.rates.as_ref().and_then(SavedRates::to_rates);
        Some(Reading::new(self.time?.get()?, counters, saturated).with_past(totals, rates))
    }
}

/// A width and a speed.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "link_rate")]
struct SavedRate {
    #[schemars(schema_with = "value_schemas::width")]
    width: Word<Width>,
    #[schemars(schema_with = "value_schemas::speed")]
    speed: Word<Speed>,
}

impl SavedRate {
    fn new(rate: LinkRate) -> Self {
        Self {
            width: Word::Known(rate.width),
            speed: Word::Known(rate.speed),
        }
    }

    fn to_rate(self) -> Option<LinkRate> {
        Some(LinkRate {
            width: self.width.known()?,
            speed: self.speed.known()?,
        })
    }
}

/// The widths and speeds that a port supports, or has enabled.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "modes")]
struct SavedModes {
    #[schemars(schema_with = "value_schemas::widths")]
    widths: WordSet<Width>,
    #[schemars(schema_with = "value_schemas::speeds")]
    speeds: WordSet<Speed>,
}

impl SavedModes {
    fn new(modes: LinkModes) -> Self {
        Self {
            widths: WordSet::new(modes.widths().collect()),
            speeds: WordSet::new(modes.speeds().collect()),
        }
    }

    fn to_modes(self) -> LinkModes {
        LinkModes::new(self.widths.get(), self.speeds.get())
    }
}

/// The other end of a link that is up.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "remote")]
pub(crate) struct SavedRemote<'a> {
    /// The node GUID.
    #[schemars(schema_with = "value_schemas::guid")]
    pub guid: Guid,
    #[schemars(schema_with = "value_schemas::port_number")]
    port: u8,
    #[serde(default, deserialize_with = "text_that_is_not_null")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Cow<'a, str>>,
}

fn text_that_is_not_null<'de, 'a, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Cow<'a, str>>, D::Error> {
    Cow::deserialize(deserializer).map(Some)
}

impl<'a> SavedRemote<'a> {
    fn new(topology: &'a Topology, id: PortId) -> Self {
        Self {
            guid: id.guid,
            port: id.port,
            name: topology.known_name_of(id.guid).map(Cow::Borrowed),
        }
    }

    fn id(&self) -> PortId {
        PortId {
            guid: self.guid,
            port: self.port,
        }
    }
}

/// The peer that a port had before its link went down, or before that peer fell silent.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "struct SavedRemote")]
#[schemars(rename = "last_remote")]
struct SavedLastRemote<'a> {
    /// The node GUID.
    #[schemars(schema_with = "value_schemas::guid")]
    guid: Guid,
    #[schemars(schema_with = "value_schemas::port_number")]
    port: u8,
    #[serde(default)]
    name: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    label: Option<PortLabel>,
    /// Present only if the peer was a switch.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String", extend("const" = NodeKind::Switch))]
    kind: Option<NodeKind>,
    /// When the link was first seen down.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Time>,
}

impl<'a> SavedLastRemote<'a> {
    fn new(last: &'a LastRemote) -> Self {
        Self {
            guid: last.id.guid,
            port: last.id.port,
            name: Cow::Borrowed(&last.name),
            label: last.label,
            kind: last.is_switch.then_some(NodeKind::Switch),
            since: last.since.map(Time::new),
        }
    }

    fn to_last_remote(&self) -> LastRemote {
        LastRemote {
            id: PortId {
                guid: self.guid,
                port: self.port,
            },
            name: printable(&self.name),
            label: self.label,
            is_switch: self.kind == Some(NodeKind::Switch),
            since: self.since.and_then(Time::get),
        }
    }
}
