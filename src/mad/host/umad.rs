//! The real host, through libibumad and sysfs.

use std::{fs, path::PathBuf};

use super::{
    Adapter, FirmwareCall, Host, LocalPort, OwnPort, PmaAddressing, PortFilter, SkipReason,
    UnreadDevice, is_nvlink_bridge,
    sysfs::{device_directory, ports_of},
    transport::UmadTransport,
};
use crate::mad::{
    engine::Transport,
    ffi::{self, Device},
};

const OMNI_PATH_DRIVER: &str = "hfi1";

/// The machine that ibmon runs on.
pub(crate) struct UmadHost;

impl Host for UmadHost {
    fn adapters(&self, filter: &PortFilter) -> Vec<Adapter> {
        let listed = list_devices(filter);
        let (needed, left_out): (Vec<_>, Vec<_>) = listed
            .iter()
            .partition(|device| is_needed(device, &listed, filter));

        let calls = needed.iter().map(|&device| {
            let device = device.clone();
            FirmwareCall::after_probe(&device_directory(&device.name), || read_adapter(device))
        });
        let outcomes = FirmwareCall::run_all(calls.collect());

        let mut adapters = Vec::new();
        for (device, outcome) in needed.into_iter().zip(outcomes) {
            adapters.push(outcome.unwrap_or_else(|reason| device.unread(reason)));
        }
        for device in left_out {
            adapters.push(device.unread(SkipReason::Excluded));
        }
        adapters
    }

    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String> {
        match UmadTransport::open(port, addressing) {
            Ok(transport) => Ok(Box::new(transport)),
            Err(error) => Err(error.to_string()),
        }
    }
}

/// A device, as far as it is known without a word to its firmware.
#[derive(Clone)]
struct ListedDevice {
    name: String,
    /// Empty if it is excluded, since nothing of such a device is opened.
    ports: Vec<OwnPort>,
}

impl ListedDevice {
    fn unread(&self, reason: SkipReason) -> Adapter {
        Adapter::unread(self.name.clone(), reason, self.ports.clone())
    }

    fn shares_a_guid_with(&self, other: &Self) -> bool {
        let mut guids = self.ports.iter().map(|port| port.guid);
        guids.any(|guid| guid.get() != 0 && other.ports.iter().any(|port| port.guid == guid))
    }
}

fn list_devices(filter: &PortFilter) -> Vec<ListedDevice> {
    let list = |name: String| ListedDevice {
        ports: if filter.excludes_device(&name) {
            Vec::new()
        } else {
            ports_of(&name)
        },
        name,
    };
    ffi::device_names().into_iter().map(list).collect()
}

/// The two devices of a multi-plane adapter share a GUID, and either is of use only with the other.
fn is_needed(device: &ListedDevice, all: &[ListedDevice], filter: &PortFilter) -> bool {
    let mut admitted = all.iter().filter(|other| filter.admits_device(&other.name));
    admitted.any(|other| other.name == device.name || other.shares_a_guid_with(device))
}

fn read_adapter(ListedDevice { name, ports }: ListedDevice) -> Adapter {
    Adapter {
        device: read_device(&name).map_err(|reason| UnreadDevice { reason, ports }),
        is_virtual: is_virtual_function(&name),
        is_nvlink_bridge: is_nvlink_bridge(&pci_directory(&name)),
        name,
    }
}

fn read_device(name: &str) -> Result<Device, SkipReason> {
    // Omni-Path passes for InfiniBand in everything but its driver.
    let driver = fs::read_link(pci_directory(name).join("driver"));
    if driver.is_ok_and(|driver| driver.ends_with(OMNI_PATH_DRIVER)) {
        return Err(SkipReason::OmniPath);
    }
    ffi::device(name).map_err(|error| SkipReason::Unreadable(error.to_string()))
}

/// A virtual function has a link to its physical function.
fn is_virtual_function(name: &str) -> bool {
    fs::read_link(pci_directory(name).join("physfn")).is_ok()
}

fn pci_directory(name: &str) -> PathBuf {
    device_directory(name).join("device")
}
