//! Comparing each setting among the ports that should have it alike.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use itertools::Itertools;

use super::Setup;
use crate::model::{
    LinkRef, Node, PortId,
    audit::{PortSettings, SlToVl},
    count_of, ranges,
};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Setting {
    Mtu,
    DataLanes,
    HoqLife,
    Sl2vl,
    AdaptiveRouting,
    PrivateTables,
}

impl Setting {
    /// Otherwise it is in PortInfo.
    pub fn is_in_tables(self) -> bool {
        !matches!(self, Self::Mtu | Self::DataLanes | Self::HoqLife)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Mtu => "MTU",
            Self::DataLanes => "Data lanes",
            Self::HoqLife => "HOQ life",
            Self::Sl2vl => "SL2VL",
            Self::AdaptiveRouting => "Adaptive routing",
            Self::PrivateTables => "Private tables",
        }
    }
}

/// A subnet manager sets each of these apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Role {
    /// Both ends.
    HostLinks,
    Adapters,
    TowardsHosts,
    Trunks,
    Leaves,
    Spines,
}

impl Role {
    /// Such as `12 trunk ports`.
    pub fn counted(self, count: usize) -> String {
        match self {
            Self::HostLinks => format!("{} of host links", count_of(count, "port")),
            Self::Adapters => count_of(count, "adapter port"),
            Self::TowardsHosts => format!("{} towards hosts", count_of(count, "switch port")),
            Self::Trunks => count_of(count, "trunk port"),
            Self::Leaves => count_of(count, "leaf switch"),
            Self::Spines => count_of(count, "spine switch"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Class {
    pub setting: Setting,
    pub role: Role,
    /// What the setting must follow: the most that both ends can do, the lanes in use, or the chip.
    pub bound: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    Number(u16),
    Lanes(SlToVl),
    ServiceLevels(u16),
    IsOn(bool),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(number) => number.fmt(f),
            Self::Lanes(lanes) => lanes.fmt(f),
            Self::IsOn(false) | Self::ServiceLevels(0) => f.write_str("disabled"),
            Self::IsOn(true) | Self::ServiceLevels(u16::MAX) => f.write_str("enabled"),
            Self::ServiceLevels(mask) => {
                let levels: Vec<u8> = (0..16).filter(|level| mask >> level & 1 == 1).collect();
                write!(f, "enabled for SL {}", ranges(&levels))
            }
        }
    }
}

pub(crate) struct Comparison {
    pub class: Class,
    /// The most common is first.
    pub variants: Vec<Variant>,
}

pub(crate) struct Variant {
    pub value: Value,
    pub ports: Vec<PortId>,
}

#[derive(Default)]
struct Values(BTreeMap<Class, BTreeMap<Value, Vec<PortId>>>);

pub(crate) fn comparisons(setup: Setup) -> Vec<Comparison> {
    let (topology, planes) = (&setup.fabric.topology, setup.fabric.plant().planes());
    let mut values = Values::default();
    for link in topology.all_links() {
        // The others are inside a switch, and are set by its firmware.
        let is_cable = !link.far.node.is_sharp()
            && !planes.are_one_switch(link.near.node.guid, link.far.node.guid);
        if is_cable && link.near.port.is_active() {
            values.add_link(setup, link);
        }
    }
    for switch in topology.nodes().iter().filter(|it| it.is_switch()) {
        values.add_switch(setup, switch);
    }
    let comparison_of = |(class, by_value): (Class, BTreeMap<Value, Vec<PortId>>)| {
        let variants = by_value
            .into_iter()
            .map(|(value, ports)| Variant { value, ports });
        let variants = variants
            .sorted_by_key(|it| Reverse(it.ports.len()))
            .collect();
        Comparison { class, variants }
    };
    values.0.into_iter().map(comparison_of).collect()
}

impl Values {
    fn add(&mut self, class: Class, port: PortId, value: Option<Value>) {
        if let Some(value) = value {
            let ports = self.0.entry(class).or_default().entry(value).or_default();
            ports.push(port);
        }
    }

    fn add_link(&mut self, setup: Setup, link: LinkRef) {
        let [Some(near), Some(far)] = link.ends().map(|end| setup.settings(end.id())) else {
            return;
        };
        let is_trunk = link.ends().iter().all(|end| end.node.is_switch());
        let of_link = |setting, limit: fn(&PortSettings) -> Option<u16>| Class {
            setting,
            role: if is_trunk {
                Role::Trunks
            } else {
                Role::HostLinks
            },
            bound: limit(near).min(limit(far)),
        };
        let mtu = of_link(Setting::Mtu, |it| it.max_mtu);
        let data_lanes = of_link(Setting::DataLanes, |it| it.max_data_lanes.map(u16::from));
        for (end, settings) in [(link.near, near), (link.far, far)] {
            let role = match end.node.is_switch() {
                _ if is_trunk => Role::Trunks,
                true => Role::TowardsHosts,
                false => Role::Adapters,
            };
            let of_port = |setting, bound| Class {
                setting,
                role,
                bound,
            };
            let id = end.id();
            let lanes = settings.data_lanes.map(u16::from);
            let hoq_life = settings.hoq_life.map(u16::from);
            let sl_to_vl = setup.tables(id).and_then(|it| it.sl_to_vl);
            self.add(mtu, id, settings.mtu.map(Value::Number));
            self.add(data_lanes, id, lanes.map(Value::Number));
            self.add(
                of_port(Setting::HoqLife, None),
                id,
                hoq_life.map(Value::Number),
            );
            self.add(
                of_port(Setting::Sl2vl, lanes),
                id,
                sl_to_vl.map(Value::Lanes),
            );
        }
    }

    fn add_switch(&mut self, setup: Setup, switch: &Node) {
        let id = PortId::whole_node(switch.guid);
        let Some(routing) = setup.tables(id).map(|it| it.routing) else {
            return;
        };
        let has_hosts = setup.fabric.plant().hosts_on(switch.guid).next().is_some();
        let class = |setting| Class {
            setting,
            role: if has_hosts {
                Role::Leaves
            } else {
                Role::Spines
            },
            bound: switch.device_id,
        };
        let adaptive = routing.adaptive_levels.map(Value::ServiceLevels);
        self.add(class(Setting::AdaptiveRouting), id, adaptive);
        self.add(
            class(Setting::PrivateTables),
            id,
            routing.private_tables.map(Value::IsOn),
        );
    }
}
