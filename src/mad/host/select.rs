//! Choosing the local ports to sweep from.

use std::{fmt, str::FromStr};

use super::{Adapter, DevicePort};
use crate::model::{Guid, PhysState, PortId, Source};

pub(crate) const NO_ADAPTER: &str =
    "this host has no InfiniBand adapter; if one is fitted, load its driver (such as mlx5_ib)";

/// CapabilityMask's IsSMdisabled, which rdma-core takes to mean "cannot send SMPs".
const NO_SMI: u32 = 0x400;

/// `mlx5_0`, `mlx5_0:1`, or `:1` for that port of every device.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PortPattern {
    pub ca: Option<String>,
    pub port: Option<u8>,
}

impl PortPattern {
    pub fn matches(&self, source: &Source) -> bool {
        self.matches_device(&source.ca) && self.port.is_none_or(|port| port == source.port)
    }

    fn matches_device(&self, name: &str) -> bool {
        self.ca.as_ref().is_none_or(|ca| ca == name)
    }
}

impl FromStr for PortPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || {
            format!("{text:?} is no local port; write DEVICE or DEVICE:PORT, such as \"mlx5_0:1\"")
        };
        let (ca, port) = match text.trim().split_once(':') {
            Some((ca, port)) => (ca, Some(port.parse().map_err(|_| wrong())?)),
            None => (text.trim(), None),
        };
        let pattern = Self {
            ca: (!ca.is_empty()).then(|| ca.to_owned()),
            port,
        };
        if pattern == Self::default() {
            Err(wrong())
        } else {
            Ok(pattern)
        }
    }
}

impl fmt::Display for PortPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.ca, self.port) {
            (Some(ca), Some(port)) => write!(f, "port {port} of {ca}"),
            (Some(ca), None) => write!(f, "device {ca}"),
            (None, Some(port)) => write!(f, "port {port}"),
            (None, None) => f.write_str("port"),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PortFilter {
    /// Every port, if empty.
    pub include: Vec<PortPattern>,
    pub exclude: Vec<PortPattern>,
}

impl PortFilter {
    /// A port of a multi-plane adapter goes by two names.
    pub fn admits(&self, names: &[&Source]) -> bool {
        let is_named = |pattern: &PortPattern| names.iter().any(|name| pattern.matches(name));
        (self.include.is_empty() || self.include.iter().any(is_named))
            && !self.exclude.iter().any(is_named)
    }

    pub fn admits_device(&self, name: &str) -> bool {
        (self.include.is_empty()
            || self
                .include
                .iter()
                .any(|pattern| pattern.matches_device(name)))
            && !self
                .exclude
                .iter()
                .any(|pattern| pattern.port.is_none() && pattern.matches_device(name))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LocalPort {
    /// Where counter queries leave from, and the name that users know the port by.
    pub source: Source,
    /// Where SMPs leave from. It differs only on a multi-plane (XDR) adapter.
    pub smi: Source,
    pub node_guid: Guid,
    pub guid: Guid,
    pub pkeys: Vec<u16>,
    pub is_virtual: bool,
}

impl LocalPort {
    pub fn id(&self) -> PortId {
        PortId {
            guid: self.node_guid,
            port: self.source.port,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Inventory {
    pub usable: Vec<LocalPort>,
    /// Each name with its reason.
    pub skipped: Vec<(String, String)>,
    /// The GUID of every port that this host has, whatever the filter says.
    pub all_guids: Vec<Guid>,
    all_names: Vec<String>,
}

impl Inventory {
    /// Whether the filter names nothing that this host has.
    pub fn is_mismatch(&self) -> bool {
        self.usable.is_empty() && self.skipped.is_empty() && !self.all_names.is_empty()
    }

    pub fn why_nothing_is_usable(&self, filter: &PortFilter) -> String {
        if self.all_names.is_empty() {
            return NO_ADAPTER.into();
        }
        if !self.is_mismatch() {
            let reasons: Vec<_> = self
                .skipped
                .iter()
                .map(|(name, reason)| format!("{name} {reason}"))
                .collect();
            return format!("no usable InfiniBand port: {}", reasons.join("; "));
        }
        let wanted: Vec<_> = filter.include.iter().map(PortPattern::to_string).collect();
        let problem = match filter.exclude.is_empty() {
            true => format!("this host has no {}", wanted.join(" or ")),
            false => "the config's `include` and `exclude` leave no port".to_owned(),
        };
        format!("{problem}; choose among {}", self.all_names.join(", "))
    }
}

struct Candidate<'a> {
    source: Source,
    adapter: &'a Adapter,
    node_guid: u64,
    port: &'a DevicePort,
}

impl Candidate<'_> {
    fn has_smi(&self) -> bool {
        self.port.capabilities & NO_SMI == 0
    }

    /// A multi-plane adapter is an ordinary device without SMI, and an SMI device with a port for
    /// each plane. They share the port GUID.
    fn is_plane_of(&self, aggregate: &Self) -> bool {
        self.has_smi()
            && !aggregate.has_smi()
            && self.port.guid != 0
            && self.port.guid == aggregate.port.guid
    }

    fn obstacle(&self) -> Option<String> {
        match (
            self.port.link_layer.as_str(),
            PhysState::from_code(self.port.phys_state),
        ) {
            ("InfiniBand" | "IB", Some(PhysState::LinkUp)) => None,
            ("InfiniBand" | "IB", Some(state)) => Some(format!("is down ({state})")),
            ("InfiniBand" | "IB", None) => Some("is down".to_owned()),
            (other, _) => Some(format!("is in {other} mode")),
        }
    }
}

pub(crate) fn inventory(adapters: &[Adapter], filter: &PortFilter) -> Inventory {
    let mut inventory = Inventory::default();
    let mut adapters: Vec<_> = adapters.iter().collect();
    // So that mlx5_2 comes before mlx5_10.
    adapters.sort_by_key(|adapter| {
        (
            adapter.name.trim_end_matches(char::is_numeric),
            adapter.name.len(),
            &adapter.name,
        )
    });
    let mut candidates = Vec::new();
    for adapter in adapters {
        match &adapter.device {
            Ok(device) => candidates.extend(device.ports.iter().map(|port| Candidate {
                source: Source {
                    ca: adapter.name.clone(),
                    port: port.number,
                },
                adapter,
                node_guid: device.node_guid,
                port,
            })),
            Err(reason) => {
                inventory.all_names.push(adapter.name.clone());
                if filter.admits_device(&adapter.name) {
                    inventory
                        .skipped
                        .push((adapter.name.clone(), reason.clone()));
                }
            }
        }
    }
    for candidate in &candidates {
        inventory.all_names.push(candidate.source.to_string());
        inventory.all_guids.push(Guid(candidate.port.guid));
        if candidates
            .iter()
            .any(|aggregate| candidate.is_plane_of(aggregate))
        {
            continue;
        }
        let planes: Vec<_> = candidates
            .iter()
            .filter(|plane| {
                plane.is_plane_of(candidate) && filter.admits(&[&candidate.source, &plane.source])
            })
            .collect();
        if planes.is_empty() && !filter.admits(&[&candidate.source]) {
            continue;
        }
        match usable_port(candidate, &planes) {
            Ok(port) => inventory.usable.push(port),
            Err(reason) => inventory
                .skipped
                .push((candidate.source.to_string(), reason)),
        }
    }
    inventory
}

fn usable_port(candidate: &Candidate, planes: &[&Candidate]) -> Result<LocalPort, String> {
    if let Some(obstacle) = candidate.obstacle() {
        return Err(obstacle);
    }
    let smi = match planes.iter().find(|plane| plane.obstacle().is_none()) {
        _ if candidate.has_smi() => candidate,
        Some(plane) => plane,
        None if !planes.is_empty() => return Err("has no plane that is up".to_owned()),
        None if candidate.adapter.is_virtual => {
            return Err("is a virtual function without SMI".to_owned());
        }
        None => {
            let ca = &candidate.source.ca;
            return Err(format!(
                "cannot send SMPs (on an XDR adapter, run `rdma dev add smi0 type SMI parent {ca}`)"
            ));
        }
    };
    Ok(LocalPort {
        source: candidate.source.clone(),
        smi: smi.source.clone(),
        node_guid: Guid(candidate.node_guid),
        guid: Guid(candidate.port.guid),
        pkeys: candidate.port.pkeys.clone(),
        is_virtual: candidate.adapter.is_virtual,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mad::host::Device;

    fn adapter(name: &str, ports: &[(u64, &str, u32, u32)]) -> Adapter {
        let ports =
            ports
                .iter()
                .zip(1..)
                .map(
                    |(&(guid, layer, phys_state, capabilities), number)| DevicePort {
                        number,
                        guid,
                        link_layer: layer.into(),
                        phys_state,
                        capabilities,
                        pkeys: vec![0xFFFF],
                    },
                );
        Adapter {
            name: name.into(),
            device: Ok(Device {
                node_guid: 1,
                ports: ports.collect(),
            }),
            is_virtual: false,
        }
    }

    fn chosen(adapters: &[Adapter], include: &[&str], exclude: &[&str]) -> Vec<String> {
        let patterns = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect();
        let filter = PortFilter {
            include: patterns(include),
            exclude: patterns(exclude),
        };
        inventory(adapters, &filter)
            .usable
            .iter()
            .map(|port| format!("{}/{}", port.source, port.smi))
            .collect()
    }

    #[test]
    fn takes_every_infiniband_port_that_is_up() {
        let adapters = [
            adapter("mlx5_10", &[(5, "InfiniBand", 5, 0)]),
            adapter("mlx5_0", &[(1, "Ethernet", 5, 0), (2, "InfiniBand", 2, 0)]),
            adapter("mlx5_2", &[(3, "IB", 5, 0)]),
        ];
        assert_eq!(
            chosen(&adapters, &[], &[]),
            ["mlx5_2:1/mlx5_2:1", "mlx5_10:1/mlx5_10:1"]
        );
        assert_eq!(chosen(&adapters, &[], &["mlx5_2"]), ["mlx5_10:1/mlx5_10:1"]);
        assert_eq!(chosen(&adapters, &["mlx5_2:1"], &[]), ["mlx5_2:1/mlx5_2:1"]);
        let filter = PortFilter::default();
        assert_eq!(
            inventory(&adapters[1..2], &filter).why_nothing_is_usable(&filter),
            "no usable InfiniBand port: mlx5_0:1 is in Ethernet mode; mlx5_0:2 is down (polling)"
        );
    }

    #[test]
    fn pairs_an_aggregate_device_with_a_plane_that_is_up() {
        let adapters = [
            adapter("mlx5_0", &[(7, "InfiniBand", 5, NO_SMI)]),
            adapter(
                "smi0",
                &[
                    (7, "InfiniBand", 2, 0),
                    (7, "InfiniBand", 5, 0),
                    (7, "InfiniBand", 5, 0),
                ],
            ),
        ];
        assert_eq!(chosen(&adapters, &[], &[]), ["mlx5_0:1/smi0:2"]);
        assert_eq!(chosen(&adapters, &["mlx5_0"], &[]), ["mlx5_0:1/smi0:2"]);
        assert_eq!(chosen(&adapters, &["smi0:3"], &[]), ["mlx5_0:1/smi0:3"]);
        let alone = inventory(&adapters[..1], &PortFilter::default());
        assert!(
            alone.skipped[0]
                .1
                .contains("rdma dev add smi0 type SMI parent mlx5_0")
        );
    }
}
