//! This host's ports: which can sweep a fabric, and opening them.

mod partition;
mod select;
mod umad;

pub(crate) use partition::PmaAddressing;
pub(crate) use select::{Inventory, LocalPort, NO_ADAPTER, PortFilter, PortPattern, inventory};
pub(crate) use umad::{NO_MODULE, UmadHost, uptime};

use crate::mad::engine::Transport;
pub(crate) use crate::mad::ffi::{Device, DevicePort};

#[derive(Debug, Clone)]
pub(crate) struct Adapter {
    pub name: String,
    /// Or why it cannot be used at all.
    pub device: Result<Device, String>,
    /// A virtual function usually may not send SMPs, which is no fault.
    pub is_virtual: bool,
}

pub(crate) trait Host: Send + Sync {
    /// A device that `is_excluded` names is not read.
    fn adapters(&self, is_excluded: &dyn Fn(&str) -> bool) -> Vec<Adapter>;

    /// The error says what to do about it.
    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String>;
}
