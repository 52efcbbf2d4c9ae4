//! What ibmon needs of the machine that it runs on: its adapters, and a way to open their ports.

use super::{LocalPort, OwnPort, PmaAddressing, PortFilter, SkipReason};
use crate::mad::{engine::Transport, ffi::Device};

/// One of this host's RDMA devices.
#[derive(Debug, Clone)]
pub(crate) struct Adapter {
    /// Such as `mlx5_0`.
    pub name: String,
    pub device: Result<Device, UnreadDevice>,
    /// A virtual function usually may not send SMPs, which is no fault.
    pub is_virtual: bool,
    pub is_nvlink_bridge: bool,
}

/// A device that cannot be used at all.
#[derive(Debug, Clone)]
pub(crate) struct UnreadDevice {
    pub reason: SkipReason,
    /// As far as they are known without asking it.
    pub ports: Vec<OwnPort>,
}

impl Adapter {
    pub fn unread(name: String, reason: SkipReason, ports: Vec<OwnPort>) -> Self {
        Self {
            name,
            device: Err(UnreadDevice { reason, ports }),
            is_virtual: false,
            is_nvlink_bridge: false,
        }
    }
}

/// A machine with adapters: the real one, or that of the in-memory fabric.
pub(crate) trait Host: Send + Sync {
    /// Every adapter. One that `filter` has no use for is listed, but not read.
    fn adapters(&self, filter: &PortFilter) -> Vec<Adapter>;

    /// The error is for the user, and says what to do about it.
    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String>;
}
