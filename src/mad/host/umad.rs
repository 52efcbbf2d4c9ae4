//! The real host, through libibumad and sysfs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    Adapter, Host, LocalPort, PmaAddressing, SkipReason, is_nvlink_bridge, transport::UmadTransport,
};
use crate::mad::{
    engine::Transport,
    ffi::{self, Device},
};

const OMNI_PATH_DRIVER: &str = "hfi1";

/// The machine that ibmon runs on.
pub(crate) struct UmadHost;

impl Host for UmadHost {
    fn adapters(&self, is_excluded: &dyn Fn(&str) -> bool) -> Vec<Adapter> {
        let mut adapters = Vec::new();
        for name in ffi::device_names() {
            if is_excluded(&name) {
                adapters.push(Adapter {
                    device: Err(SkipReason::Excluded),
                    is_virtual: false,
                    is_nvlink_bridge: false,
                    name,
                });
            } else {
                adapters.push(Adapter {
                    device: read_device(&name),
                    is_virtual: is_virtual_function(&name),
                    is_nvlink_bridge: is_nvlink_bridge(&pci_directory(&name)),
                    name,
                });
            }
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
    Path::new("/sys/class/infiniband").join(name).join("device")
}
