//! Whether ibmon could sweep from each port, by the rules that a sweep goes by.

use super::{
    attribute,
    port::{HostPort, Obstacle, Technology},
    tree::Sysfs,
};
use crate::mad::host::{Adapter, Device, DevicePort, Inventory, PortFilter, inventory};

impl Sysfs {
    /// Reads the ports that `shown` admits. `swept` is the filter that sweeps go by.
    pub fn ports(&self, shown: &PortFilter, swept: &PortFilter) -> Vec<HostPort> {
        let mut ports: Vec<HostPort> = self
            .sources(shown)
            .into_iter()
            .map(|source| HostPort::read(self, source))
            .collect();
        let adapters: Vec<Adapter> = ports
            .chunk_by(|a, b| a.source.ca == b.source.ca)
            .map(|ports| adapter_of(self, ports))
            .collect();
        let inventory = inventory(&adapters, swept);
        let has_module = self.has_umad_module();
        for port in &mut ports {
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

/// The adapter with those ports, as far as choosing among ports needs it.
fn adapter_of(sysfs: &Sysfs, ports: &[HostPort]) -> Adapter {
    let name = ports[0].source.ca.clone();
    let device = Device {
        node_guid: 0,
        ports: ports.iter().map(|port| device_port(sysfs, port)).collect(),
    };
    // Only an SR-IOV virtual function links to a physical one.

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
    let own_name = port.source.to_string();
    if let Some(skipped) = inventory
        .skipped
        .iter()
        .find(|skipped| skipped.name == own_name)
    {
        return Some(Obstacle::Skipped(skipped.reason.clone()));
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
