//! Choosing the local ports to sweep from.
//!
//! Most ports send both SMPs and counter queries. A multi-plane (XDR) adapter is two devices: an
//! aggregate one that cannot send SMPs, and an SMI device with a port for each plane. All their
//! ports share one port GUID. The aggregate port is paired with one plane that is up.

use super::{
    Adapter, LocalPort, OwnPort, PortFilter, PortPattern, SkipReason, Skipped, UnreadDevice,
};
use crate::{
    mad::ffi::DevicePort,
    model::{Guid, PhysState, PortId, PortState, Source},
};

pub(crate) const NO_ADAPTER: &str =
    "this host has no InfiniBand adapter; if one is fitted, load its driver (such as mlx5_ib)";

/// CapabilityMask's IsSMdisabled, which rdma-core takes to mean "cannot send SMPs".
const NO_SMI: u32 = 0x400;

/// This host's ports, sorted by whether they can be swept from. Those that the filter leaves out
/// are neither usable nor skipped.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inventory {
    /// In the order in which to try them: the active ones first.
    pub usable: Vec<LocalPort>,
    pub skipped: Vec<Skipped>,
    /// Every port that this host has, but for those of excluded devices.
    pub all_ports: Vec<OwnPort>,
    /// The names of the devices that are virtual functions.
    pub virtual_devices: Vec<String>,
    /// The ports of SMI devices, each of which is one plane of another port.
    pub planes: Vec<Source>,
    /// The name of every port, and of every device whose ports are unknown.
    all_names: Vec<String>,
}

impl Inventory {
    /// Records that a port or device is not swept from.
    pub fn skip(&mut self, name: String, reason: SkipReason) {
        self.skipped.push(Skipped { name, reason });
    }

    /// Records that a port which looked usable is not.
    pub fn reject(&mut self, source: &Source, reason: SkipReason) {
        self.usable.retain(|port| port.source != *source);
        self.skip(source.to_string(), reason);
    }

    pub fn usable_port(&self, source: &Source) -> Option<&LocalPort> {
        self.usable.iter().find(|port| port.source == *source)
    }

    /// Why that port, or its whole device, is skipped.
    pub fn why_skipped(&self, source: &Source) -> Option<&SkipReason> {
        let port_name = source.to_string();
        let is_it = |skipped: &&Skipped| skipped.name == port_name || skipped.name == source.ca;
        Some(&self.skipped.iter().find(is_it)?.reason)
    }

    /// Whether the filter names nothing that this host has.
    pub fn is_mismatch(&self) -> bool {
        self.usable.is_empty() && self.skipped.is_empty() && !self.all_names.is_empty()
    }

    /// A message for the user.
    pub fn why_nothing_is_usable(&self, filter: &PortFilter) -> String {
        if self.all_names.is_empty() {
            return NO_ADAPTER.into();
        }
        if self.is_mismatch() {
            let problem = describe_mismatch(filter);
            return format!("{problem}; choose among {}", self.all_names.join(", "));
        }
        let mut reasons = Vec::new();
        for Skipped { name, reason } in &self.skipped {
            reasons.push(format!("{name} {reason}"));
        }
        format!("no usable InfiniBand port: {}", reasons.join("; "))
    }
}

fn describe_mismatch(filter: &PortFilter) -> String {
    if !filter.exclude.is_empty() {
        return "the config's `include` and `exclude` leave no port".to_owned();
    }
    let wanted: Vec<_> = filter.include.iter().map(PortPattern::to_string).collect();
    format!("this host has no {}", wanted.join(" or "))
}

/// A port of a device that could be read.
struct Candidate<'a> {
    source: Source,
    adapter: &'a Adapter,
    node_guid: u64,
    port: &'a DevicePort,
}

impl Candidate<'_> {
    fn identity(&self) -> OwnPort {
        OwnPort {
            source: self.source.clone(),
            id: PortId {
                guid: Guid::from(self.node_guid),
                port: self.source.port,
            },
            guid: Guid::from(self.port.guid),
        }
    }

    fn has_smi(&self) -> bool {
        self.port.capabilities & NO_SMI == 0
    }

    fn is_plane_of(&self, aggregate: &Self) -> bool {
        self.has_smi()
            && !aggregate.has_smi()
            && self.port.guid != 0
            && self.port.guid == aggregate.port.guid
    }

    /// Succeeds if the port has an InfiniBand link that is up.
    fn check_link(&self) -> Result<(), SkipReason> {
        let link_layer = &self.port.link_layer;
        if link_layer != "InfiniBand" && link_layer != "IB" {
            return Err(SkipReason::NotInfiniBand {
                link_layer: link_layer.clone(),
            });
        }
        match PhysState::from_code(self.port.phys_state) {
            Some(PhysState::LinkUp) => Ok(()),
            Some(state) => Err(SkipReason::Down(state)),
            None => Err(SkipReason::UnknownState),
        }
    }

    /// The port that sends SMPs for this one: itself, or the first of its planes that is up.
    fn choose_smi(&self, planes: &[&Self]) -> Result<Source, SkipReason> {
        if self.has_smi() {
            Ok(self.source.clone())
        } else if let Some(plane) = planes.iter().find(|plane| plane.check_link().is_ok()) {
            Ok(plane.source.clone())
        } else if !planes.is_empty() {
            Err(SkipReason::NoPlaneUp)
        } else if self.adapter.is_virtual {
            Err(SkipReason::VirtualWithoutSmi)
        } else {
            Err(SkipReason::NoSmi {
                ca: self.source.ca.clone(),
            })
        }
    }

    fn to_local_port(&self, planes: &[&Self]) -> Result<LocalPort, SkipReason> {
        self.check_link()?;
        Ok(LocalPort {
            source: self.source.clone(),
            smi: self.choose_smi(planes)?,
            node_guid: Guid::from(self.node_guid),
            guid: Guid::from(self.port.guid),
            pkeys: self.port.pkeys.clone(),
            is_virtual: self.adapter.is_virtual,
            is_active: PortState::from_code(self.port.state) == Some(PortState::Active),
        })
    }
}

/// Sorts the ports of these adapters into usable and skipped ones.
pub(crate) fn inventory(adapters: &[Adapter], filter: &PortFilter) -> Inventory {
    let mut inventory = Inventory::default();
    let mut candidates = Vec::new();
    for adapter in in_name_order(adapters) {
        if adapter.is_virtual {
            inventory.virtual_devices.push(adapter.name.clone());
        }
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
            Err(UnreadDevice { reason, ports }) => {
                if ports.is_empty() {
                    inventory.all_names.push(adapter.name.clone());
                }
                let names = ports.iter().map(|port| port.source.to_string());
                inventory.all_names.extend(names);
                inventory.all_ports.extend_from_slice(ports);
                if filter.admits_device(&adapter.name) {
                    inventory.skip(adapter.name.clone(), reason.clone());
                }
            }
        }
    }
    for candidate in &candidates {
        inventory.all_names.push(candidate.source.to_string());
        inventory.all_ports.push(candidate.identity());

        // A plane is used only through its aggregate port.
        if candidates.iter().any(|other| candidate.is_plane_of(other)) {
            inventory.planes.push(candidate.source.clone());
            continue;
        }
        let planes = admitted_planes(candidate, &candidates, filter);
        if planes.is_empty() && !filter.admits(&[&candidate.source]) {
            continue;
        }
        if candidate.adapter.is_nvlink_bridge && !filter.names(&candidate.source.ca) {
            inventory.skip(candidate.source.to_string(), SkipReason::NvlinkBridge);
            continue;
        }
        match candidate.to_local_port(&planes) {
            Ok(port) => inventory.usable.push(port),
            Err(reason) => inventory.skip(candidate.source.to_string(), reason),
        }
    }
    inventory.usable.sort_by_key(|port| !port.is_active);
    inventory.all_names.sort_by(|a, b| natord::compare(a, b));
    inventory
}

/// With `mlx5_2` before `mlx5_10`.
fn in_name_order(adapters: &[Adapter]) -> Vec<&Adapter> {
    let mut adapters: Vec<_> = adapters.iter().collect();
    adapters.sort_by_key(|adapter| {
        let stem = adapter.name.trim_end_matches(char::is_numeric);
        (stem, adapter.name.len(), &adapter.name)
    });
    adapters
}

/// The planes of `aggregate` that the filter admits, under their own name or the aggregate's.
fn admitted_planes<'a>(
    aggregate: &Candidate<'a>,
    candidates: &'a [Candidate<'a>],
    filter: &PortFilter,
) -> Vec<&'a Candidate<'a>> {
    candidates
        .iter()
        .filter(|plane| plane.is_plane_of(aggregate))
        .filter(|plane| filter.admits(&[&aggregate.source, &plane.source]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mad::host::Device;

    const ACTIVE: u32 = 4;
    const POLLING: u32 = 2;
    const LINK_UP: u32 = 5;

    /// An InfiniBand port that is up, and can send SMPs.
    fn port(number: u8, guid: u64) -> DevicePort {
        DevicePort {
            number,
            guid,
            link_layer: "InfiniBand".into(),
            state: ACTIVE,
            phys_state: LINK_UP,
            capabilities: 0,
            pkeys: vec![0xFFFF],
        }
    }

    fn adapter(name: &str, ports: Vec<DevicePort>) -> Adapter {
        Adapter {
            is_nvlink_bridge: false,
            name: name.into(),
            device: Ok(Device {
                node_guid: 1,
                ports,
            }),
            is_virtual: false,
        }
    }

    fn including(pattern: &str) -> PortFilter {
        PortFilter {
            include: vec![pattern.parse().unwrap()],
            exclude: Vec::new(),
        }
    }

    fn excluding(pattern: &str) -> PortFilter {
        PortFilter {
            include: Vec::new(),
            exclude: vec![pattern.parse().unwrap()],
        }
    }

    /// Each usable port as `source/smi`.
    fn usable(adapters: &[Adapter], filter: &PortFilter) -> Vec<String> {
        inventory(adapters, filter)
            .usable
            .iter()
            .map(|port| format!("{}/{}", port.source, port.smi))
            .collect()
    }

    #[test]
    fn an_nvlink_bridge_is_swept_only_if_it_is_named() {
        let bridge = Adapter {
            is_nvlink_bridge: true,
            ..adapter("mlx5_1", vec![port(1, 2)])
        };
        let adapters = [adapter("mlx5_0", vec![port(1, 1)]), bridge];
        for unnamed in [PortFilter::default(), including(":1")] {
            assert_eq!(usable(&adapters, &unnamed), ["mlx5_0:1/mlx5_0:1"]);
        }
        assert_eq!(
            usable(&adapters, &including("mlx5_1")),
            ["mlx5_1:1/mlx5_1:1"]
        );
    }

    #[test]
    fn takes_every_infiniband_port_that_is_up() {
        let ethernet = DevicePort {
            link_layer: "Ethernet".into(),
            ..port(1, 0x1)
        };
        let down = DevicePort {
            phys_state: POLLING,
            ..port(2, 0x2)
        };
        let abbreviated = DevicePort {
            link_layer: "IB".into(),
            ..port(1, 0x3)
        };
        let unusable = adapter("mlx5_0", vec![ethernet, down]);
        let adapters = [
            adapter("mlx5_10", vec![port(1, 0x5)]),
            unusable.clone(),
            adapter("mlx5_2", vec![abbreviated]),
        ];
        let any = PortFilter::default();

        assert_eq!(
            usable(&adapters, &any),
            ["mlx5_2:1/mlx5_2:1", "mlx5_10:1/mlx5_10:1"]
        );
        assert_eq!(
            usable(&adapters, &excluding("mlx5_2")),
            ["mlx5_10:1/mlx5_10:1"]
        );
        assert_eq!(
            usable(&adapters, &including("mlx5_2:1")),
            ["mlx5_2:1/mlx5_2:1"]
        );
        assert_eq!(
            inventory(&[unusable], &any).why_nothing_is_usable(&any),
            "no usable InfiniBand port: mlx5_0:1 is in Ethernet mode; mlx5_0:2 is down (polling)"
        );
    }

    #[test]
    fn pairs_an_aggregate_device_with_a_plane_that_is_up() {
        const SHARED_GUID: u64 = 0x7;
        let without_smi = DevicePort {
            capabilities: NO_SMI,
            ..port(1, SHARED_GUID)
        };
        let down = DevicePort {
            phys_state: POLLING,
            ..port(1, SHARED_GUID)
        };
        let aggregate = adapter("mlx5_0", vec![without_smi]);
        let planes = adapter(
            "smi0",
            vec![down, port(2, SHARED_GUID), port(3, SHARED_GUID)],
        );
        let adapters = [aggregate.clone(), planes];
        let any = PortFilter::default();

        assert_eq!(usable(&adapters, &any), ["mlx5_0:1/smi0:2"]);
        assert_eq!(usable(&adapters, &including("mlx5_0")), ["mlx5_0:1/smi0:2"]);
        assert_eq!(usable(&adapters, &including("smi0:3")), ["mlx5_0:1/smi0:3"]);

        let advice = inventory(&[aggregate], &any).why_nothing_is_usable(&any);
        assert!(advice.contains("rdma dev add smi0 type SMI parent mlx5_0"));
    }
}
