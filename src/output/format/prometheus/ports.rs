//! What the two schemas share: a port with its fabric, and the metrics of its counters.

use std::io;

use super::{
    encoder::{Encoder, Timed},
    labels::Labelled,
    options::PrometheusOptions,
};
use crate::model::{
    Counter, Fabric, Gap, GapKind, Node, Port, PortId, PortReading, PortRef, Reading,
};

/// A port, with everything that its series are made from.
#[derive(Debug, Clone, Copy)]
pub(super) struct FabricPort<'a> {
    pub fabric: &'a Fabric,
    pub node: &'a Node,
    pub port: &'a Port,
    pub reading: Option<&'a Reading>,
    /// Whether it gets only the series that the shipped dashboard needs.
    pub is_lean: bool,
}

impl<'a> FabricPort<'a> {
    pub fn new(fabric: &'a Fabric, entry: PortReading<'a>) -> Self {
        Self {
            fabric,
            node: entry.node,
            port: entry.port,
            reading: entry.reading,
            is_lean: false,
        }
    }

    pub fn in_full(&self) -> Option<&Self> {
        (!self.is_lean).then_some(self)
    }

    /// What both ends of a link have alike is, in a lean scrape, given at its switch.
    pub fn for_its_link(&self) -> Option<&Self> {
        (!self.is_lean || self.node.is_switch()).then_some(self)
    }

    fn has_series(&self, counter: Counter, total: u128) -> bool {
        match counter {
            Counter::XmitData | Counter::XmitWait | Counter::SymbolErrors | Counter::RcvErrors => {
                true
            }
            Counter::RcvData | Counter::LinkDowned => self.for_its_link().is_some(),
            Counter::XmitDiscards => !self.is_lean || total > 0,
            _ => !self.is_lean,
        }
    }

    pub fn id(&self) -> PortId {
        self.node.port_id(self.port)
    }

    /// The other end of its link.
    pub fn peer(&self) -> Option<PortRef<'a>> {
        self.fabric.topology.find_port(self.port.remote?)
    }

    /// Why its counters could not be read, if they were asked for in vain.
    pub fn counters_gap(&self) -> Option<&'a Gap> {
        let id = self.id();
        let wanted = (id.guid, Some(id.port), GapKind::Counters);
        let gaps = &self.fabric.gaps;
        let found = gaps.binary_search_by_key(&wanted, |gap| (gap.guid, gap.port, gap.what));
        Some(&gaps[found.ok()?])
    }

    /// Whether it has fallen silent since discovery, so that what discovery said of it may no
    /// longer be true.
    pub fn is_stale(&self) -> bool {
        self.port.is_active() && self.reading.is_none() && self.counters_gap().is_some()
    }

    /// The counter's total, with data in bytes. That can take more than 64 bits.
    fn scaled_total(&self, counter: Counter) -> Option<u128> {
        if self.fabric.are_totals_unknown() {
            return None;
        }
        let count = self.reading?.totals_or_counters().get(counter)?;
        Some(u128::from(count) * u128::from(counter.scale()))
    }
}

/// Writes a metric for each counter, with a name that starts with `prefix`.
pub(super) fn write_counters(
    prefix: &str,
    ports: &[Labelled<FabricPort>],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    for counter in options.counters() {
        let spec = counter.spec();
        let name = format!("{prefix}_{}", spec.metric);
        let help = format!("{} ({})", spec.meaning, spec.name);
        encoder.counter(&name, &help, ports, |entry| {
            let value = entry
                .scaled_total(counter)
                .filter(|&total| entry.has_series(counter, total))?;
            let time = options.timestamps.then_some(entry.reading?.time);
            Some(Timed { value, time })
        })?;
    }
    Ok(())
}
