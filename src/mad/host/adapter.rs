//! What ibmon needs of the machine that it runs on: its adapters, and a way to open their ports.

use super::{LocalPort, PmaAddressing, SkipReason};
use crate::mad::{engine::Transport, ffi::Device};

/// One of this host's RDMA devices.
#[derive(Debug, Clone)]
pub(crate) struct Adapter {
    /// Such as `mlx5_0`.
    pub name: String,
    /// Its ports, or why it cannot be used at all.
    pub device: Result<Device, SkipReason>,
    /// A virtual function usually may not send SMPs, which is no fault.
    pub is_virtual: bool,
    pub is_nvlink_bridge: bool,
}

/// A machine with adapters: the real one, or that of the in-memory fabric.
pub(crate) trait Host: Send + Sync {
    /// Every adapter. One whose name `is_excluded` accepts is listed, but not read.
    fn adapters(&self, is_excluded: &dyn Fn(&str) -> bool) -> Vec<Adapter>;

    /// The error is for the user, and says what to do about it.
    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String>;
}
