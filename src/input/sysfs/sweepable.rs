//! Whether ibmon could sweep from each port, by the rules that a sweep goes by.

use super::{HostPort, Sysfs, port::Technology, text};
use crate::{
    input::parse::c_integer,
    mad::host::{Adapter, Device, DevicePort, NO_MODULE, PortFilter, inventory},
};

fn adapter(sysfs: &Sysfs, ports: &[HostPort]) -> Adapter {
    let name = ports[0].source.ca.clone();
    let port = |port: &HostPort| DevicePort {
        number: port.source.port,
        guid: port.guid.map_or(0, |guid| guid.0),
        link_layer: port.link_layer.clone().unwrap_or_else(|| "IB".to_owned()),
        phys_state: port.state_codes[1].unwrap_or(0),
        capabilities: text(&sysfs.port(&port.source).join("cap_mask"))
            .and_then(|mask| c_integer(&mask))
            .unwrap_or(0) as u32,
        pkeys: Vec::new(),
    };
    let device = Ok(Device {
        node_guid: 0,
        ports: ports.iter().map(port).collect(),
    });
    Adapter {
        is_virtual: sysfs.device(&name).join("device/physfn").exists(),
        name,
        device,
    }
}

pub(super) fn judge(sysfs: &Sysfs, ports: &mut [HostPort], filter: &PortFilter) {
    let adapters: Vec<_> = ports
        .chunk_by(|a, b| a.source.ca == b.source.ca)
        .map(|ports| adapter(sysfs, ports))
        .collect();
    let (inventory, has_module) = (
        inventory(&adapters, filter),
        sysfs.root.join("class/infiniband_mad").exists(),
    );
    for port in ports {
        let skipped = inventory
            .skipped
            .iter()
            .find(|(name, _)| *name == port.source.to_string());
        let is_usable = inventory
            .usable
            .iter()
            .any(|usable| usable.source == port.source || usable.smi == port.source);
        port.why_not = match (port.technology, skipped) {
            (Some(other @ (Technology::Iwarp | Technology::OmniPath)), _) => {
                Some(format!("it is an {other} device"))
            }
            _ if port.state_codes[1].is_none() && port.technology != Some(Technology::Roce) => {
                Some("its state cannot be read".to_owned())
            }
            (_, Some((_, reason))) => Some(format!("it {reason}")),
            _ if !filter.admits(&[&port.source]) && !is_usable => {
                Some("-C, -P or the config's `include` leaves it out".to_owned())
            }
            _ if !is_usable => Some("another plane of its adapter is used".to_owned()),
            _ => (!has_module).then(|| NO_MODULE.to_owned()),
        };
        port.can_sweep = port.why_not.is_none();
    }
}
