//! Whether ibmon could sweep from each port, by the rules that a sweep goes by.

use super::{
    attribute,
    port::{HostPort, Obstacle, Technology},
    tree::Sysfs,
};
use crate::{
    mad::host::{
        Adapter, Device, DevicePort, FirmwareCall, Inventory, PortFilter, SkipReason, inventory,
    },
    model::Source,
};

impl Sysfs {
    /// Reads the ports that `shown` admits. `swept` is the filter that sweeps go by.
    pub fn ports(&self, shown: &PortFilter, swept: &PortFilter) -> Vec<HostPort> {
        let sources = self.sources(shown);
        let devices: Vec<&[Source]> = sources.chunk_by(|a, b| a.ca == b.ca).collect();
        let calls = devices.iter().map(|&sources| {
            let (sysfs, sources) = (self.clone(), sources.to_vec());
            let directory = self.device_directory(&sources[0].ca);
            FirmwareCall::after_probe(&directory, move || ReadDevice::read(&sysfs, sources))
        });
        let outcomes = FirmwareCall::run_all(calls.collect());

        let mut ports = Vec::new();
        let mut adapters = Vec::new();
        for (sources, outcome) in devices.into_iter().zip(outcomes) {
            let device = outcome.unwrap_or_else(|reason| ReadDevice::unread(sources, reason));
            ports.extend(device.ports);
            adapters.push(device.adapter);
        }
        let inventory = inventory(&adapters, swept);
        let has_module = self.has_umad_module();
        for port in ports.iter_mut().filter(|port| port.why_not.is_none()) {
            let obstacle = match obstacle_of(port, &inventory, swept) {
                None if !has_module => Some(Obstacle::NoUmadModule),
                of_port => of_port,
            };
            port.can_sweep = obstacle.is_none();
            port.why_not = obstacle;
            port.is_plane = inventory.planes.contains(&port.source);
        }
        ports
    }
}

/// One device, in the form that is shown and in the form that a sweep chooses by.
struct ReadDevice {
    ports: Vec<HostPort>,
    adapter: Adapter,
}

impl ReadDevice {
    fn read(sysfs: &Sysfs, sources: Vec<Source>) -> Self {
        let read_port = |source| HostPort::read(sysfs, source);
        let ports: Vec<HostPort> = sources.into_iter().map(read_port).collect();
        Self {
            adapter: adapter_of(sysfs, &ports),
            ports,
        }
    }

    fn unread(sources: &[Source], reason: SkipReason) -> Self {
        let unread_port = |source: &Source| HostPort {
            source: source.clone(),
            why_not: Some(Obstacle::Skipped(reason.clone())),
            ..HostPort::default()
        };
        Self {
            ports: sources.iter().map(unread_port).collect(),
            adapter: Adapter::unread(sources[0].ca.clone(), reason, Vec::new()),
        }
    }
}

/// The adapter with those ports, as far as choosing among ports needs it.
fn adapter_of(sysfs: &Sysfs, ports: &[HostPort]) -> Adapter {
    let name = ports[0].source.ca.clone();
    let device = Device {
        node_guid: 0,
        ports: ports.iter().map(|port| device_port(sysfs, port)).collect(),
    };
    Adapter {
        name,
        device: Ok(device),
        is_virtual: ports[0].is_virtual,
        is_nvlink_bridge: ports[0].nvlink_bridge,
    }
}

fn device_port(sysfs: &Sysfs, port: &HostPort) -> DevicePort {
    let capability_mask = sysfs.port_directory(&port.source).join("cap_mask");
    DevicePort {
        number: port.source.port,
        guid: port.guid.map_or(0, |guid| guid.get()),
        link_layer: port.link_layer.clone().unwrap_or_else(|| "IB".to_owned()),
        state: port.state_code.unwrap_or(0),
        phys_state: port.phys_state_code.unwrap_or(0),
        capabilities: attribute::c_number(&capability_mask).unwrap_or(0) as u32,
        pkeys: Vec::new(),
    }
}

fn obstacle_of(port: &HostPort, inventory: &Inventory, filter: &PortFilter) -> Option<Obstacle> {
    if let Some(other @ (Technology::Iwarp | Technology::OmniPath)) = port.technology {
        return Some(Obstacle::OtherTechnology(other));
    }
    if port.phys_state_code.is_none() && port.technology != Some(Technology::Roce) {
        return Some(Obstacle::StateUnread);
    }
    if let Some(reason) = inventory.why_skipped(&port.source) {
        return Some(Obstacle::Skipped(reason.clone()));
    }
    let mut usable = inventory.usable.iter();
    if usable.any(|usable| usable.source == port.source || usable.smi == port.source) {
        None
    } else if filter.admits(&[&port.source]) {
        Some(Obstacle::OtherPlane)
    } else {
        Some(Obstacle::LeftOut)
    }
}
