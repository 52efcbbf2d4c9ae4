//! The readings in which a fault shows, and so in which its end would show.

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Counter, CounterSet, End, Fabric, GapKind, Guid, Module, ModuleKind, PortId, SaturatedPort,
    },
    query::audit::Setup,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Basis {
    /// Any of the fault's ends, as discovery finds it.
    Topology,
    /// The link between the fault's ends, which shows if one of them is up or both are in reach.
    Link,
    /// `rising` are those whose rise shows the fault. It is empty if any reading would do.
    Counters {
        port: PortId,
        rising: Vec<Counter>,
    },
    /// The same, for congestion. A bad cable is still bad while its port is down, but nothing is
    /// congested there.
    Traffic {
        port: PortId,
        rising: Counter,
    },
    BitErrors {
        port: PortId,
        /// Whether it took two readings to see.
        over_interval: bool,
        /// That of the cable which had them.
        serial: Option<String>,
    },
    Light(PortId),
    ModuleTemperature(PortId),
    ChipTemperature(Guid),
    Fans(Guid),
    /// The settings of any of the fault's ends.
    Settings,
    /// Those of the switch port that faces any of them.
    FacingSettings,
    /// The tables that an audit reads, at any of the fault's ends.
    Tables,
    /// Any audit at all.
    Audit,
}

/// What a sweep has made of a basis, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    Read,
    /// Its place is down or out of reach, and may be gone for good.
    Absent,
    /// It is there, and gives no answer or can count no further.
    Blind,
}

impl Basis {
    pub fn counters(port: PortId, rising: impl IntoIterator<Item = Counter>) -> Self {
        let rising = rising.into_iter().collect();
        Self::Counters { port, rising }
    }

    /// `ends` are those of the fault.
    pub fn sight(&self, fabric: &Fabric, ends: &[End]) -> Sight {
        let hardware = |guid: Guid| fabric.measurements.hardware(guid);
        let setup = Setup::of(fabric);
        let mut places = ends.iter().filter_map(End::place);
        let is_read = match *self {
            Self::Counters { port, .. } | Self::Traffic { port, .. }
                if has_gap(fabric, port) || self.if_saturated(fabric).is_some() =>
            {
                return Sight::Blind;
            }
            Self::Counters { port, .. } => fabric.reading(port).is_some(),
            Self::Tables | Self::Audit if fabric.measurements.tables.is_none() => {
                return Sight::Blind;
            }
            Self::Traffic { .. } | Self::Audit => true,
            Self::Settings => places.any(|id| setup.settings(id).is_some()),
            Self::FacingSettings => places
                .filter_map(|id| fabric.topology.find_port(id)?.port.remote)
                .any(|id| setup.is_enforcing(id).is_some()),
            Self::Tables => places.any(|id| setup.tables(id).is_some_and(|it| it.error.is_none())),
            Self::Topology => !is_behind_outage(fabric, ends),
            Self::Link => {
                let ids = ends.iter().filter_map(End::port_id);
                let ports: Vec<_> = ids.map(|id| fabric.topology.find_port(id)).collect();
                let is_either_up = ports.iter().flatten().any(|end| end.port.is_up());
                let are_both_in_reach = ports.iter().all(Option::is_some);
                is_either_up || are_both_in_reach
            }
            Self::BitErrors {
                port,
                over_interval,
                ref serial,
            } => are_bit_errors_read(fabric, port, over_interval, serial.as_ref()),
            Self::Light(port) => is_module_read(fabric, port, |module| {
                module.rx_power_dbm.is_some() || module.tx_power_dbm.is_some()
            }),
            Self::ModuleTemperature(port) => {
                is_module_read(fabric, port, |module| module.temperature_c.is_some())
            }
            Self::ChipTemperature(guid) => {
                hardware(guid).is_some_and(|it| it.temperature_c.is_some())
            }
            Self::Fans(guid) => {
                hardware(guid).is_some_and(|it| it.fans.iter().any(|fan| fan.ok.is_some()))
            }
        };
        if is_read { Sight::Read } else { Sight::Absent }
    }

    /// The port, if a counter that showed the fault is now stuck at its maximum. The others cannot
    /// stand in for it: a real cable filled its symbol errors with only 311 receive errors.
    pub fn if_saturated(&self, fabric: &Fabric) -> Option<SaturatedPort> {
        let (port, counters): (PortId, CounterSet) = match self {
            Self::Counters { port, rising } => (*port, rising.iter().copied().collect()),
            Self::Traffic { port, rising } => (*port, (*rising).into()),
            _ => return None,
        };
        SaturatedPort::find(fabric, port, counters)
    }
}

/// Whether the port was asked for its counters, and gave none or only some.
fn has_gap(fabric: &Fabric, id: PortId) -> bool {
    let mut gaps = fabric.gaps_of(id.guid).iter();
    gaps.any(|gap| gap.what == GapKind::Counters && gap.port.is_none_or(|port| port == id.port))
}

fn is_behind_outage(fabric: &Fabric, ends: &[End]) -> bool {
    let plant = fabric.plant();
    let is_absent = |guid: Guid| fabric.topology.node(guid).is_none();
    let is_at_absent_switch = |guid: Guid| {
        let mut nodes = plant
            .cables_of(guid)
            .flat_map(|it| it.ends)
            .map(|end| end.guid);
        nodes.any(|guid| plant.is_switch(guid) && is_absent(guid))
    };
    let nodes = || ends.iter().filter_map(|end| end.guid);
    nodes().all(is_absent) && nodes().any(is_at_absent_switch)
}

fn is_linked(fabric: &Fabric, id: PortId) -> bool {
    fabric.topology.link_at(id).is_some()
}

/// A copper cable has no light and no temperature.
fn is_module_read(fabric: &Fabric, id: PortId, has_value: impl Fn(&Module) -> bool) -> bool {
    let module = fabric
        .measurements
        .module(id)
        .filter(|_| is_linked(fabric, id));
    module.is_some_and(|module| has_value(module) || module.kind == Some(ModuleKind::Copper))
}

fn are_bit_errors_read(
    fabric: &Fabric,
    id: PortId,
    over_interval: bool,
    old_serial: Option<&String>,
) -> bool {
    let serial = fabric
        .measurements
        .module(id)
        .and_then(|it| it.serial.as_ref());
    let is_new_cable = serial.zip(old_serial).is_some_and(|(new, old)| new != old);
    let needs_interval = over_interval && !is_new_cable;
    let phy = fabric
        .measurements
        .phy(id)
        .filter(|_| is_linked(fabric, id));
    phy.is_some_and(|phy| phy.raw_ber.is_some() && (phy.interval.is_some() || !needs_interval))
}
