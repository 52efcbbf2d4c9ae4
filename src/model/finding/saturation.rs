//! Counters that are stuck at their maximum, and the command that clears just those.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::model::{CounterSet, End, Fabric, Guid, PortId, Source, counter_select, options_for};

/// What keeps counters from filling up again.
pub(super) const KEEP_CLEAR: &str = "`reset_threshold = 80` under [sweep] in the config keeps \
    counters clear, where no other tool relies on them";

/// A port with counters that are stuck at their maximum.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SaturatedPort {
    pub end: End,
    pub counters: CounterSet,
    /// A LID could be another device's by the time that the command is run. Without a GUID,
    /// perfquery goes to the local port itself.
    port_guid: Option<Guid>,
    number: u8,
    /// The local port that reaches it.
    source: Option<Source>,
}

impl SaturatedPort {
    /// `None` unless the port was read, and one of those counters is stuck.
    pub fn find(fabric: &Fabric, id: PortId, counters: CounterSet) -> Option<Self> {
        let counters = fabric.reading(id)?.saturated & counters;
        if counters.is_empty() {
            return None;
        }
        Self::at(fabric, id, counters)
    }

    /// As if those counters were stuck, for the command that clears them.
    pub fn at(fabric: &Fabric, id: PortId, counters: CounterSet) -> Option<Self> {
        let end = fabric.topology.find_port(id)?;
        Some(Self {
            end: End::at(end),
            counters,
            port_guid: Some(end.port.guid.unwrap_or(id.guid)),
            number: id.port,
            source: fabric.sources.first().cloned(),
        })
    }

    /// One of this host's own ports. `None` if none of its counters is stuck.
    pub fn local(source: &Source, port_guid: Option<Guid>, counters: CounterSet) -> Option<Self> {
        (!counters.is_empty()).then(|| Self {
            end: End::named(None, &source.ca).on_port(source.port, None),
            counters,
            port_guid,
            number: source.port,
            source: Some(source.clone()),
        })
    }

    pub fn command(&self) -> String {
        let through = options_for(self.source.as_ref());
        let mask = counter_select(self.counters);
        match self.port_guid {
            Some(guid) => format!(
                "`perfquery {through}-R -G {guid} {} {mask:#x}`",
                self.number
            ),
            None => format!("`perfquery {through}-R`"),
        }
    }
}

impl Display for SaturatedPort {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.counters.iter().format(" "), self.end)
    }
}

/// The advice to clear those ports' full counters, and no others.
pub(super) fn how_to_clear(ports: &[SaturatedPort]) -> String {
    let commands = ports.iter().map(SaturatedPort::command).join(" and ");
    format!("clear what is full with {commands}; {KEEP_CLEAR}")
}
