//! This host's ports: which can sweep a fabric, and opening them.
//!
//! A `Host` lists its adapters. `inventory` sorts their ports into usable and skipped ones, under
//! the user's `PortFilter`. The `Host` then opens a usable port as a transport for the engine.

mod adapter;
mod filter;
mod firmware_call;
mod inventory;
mod local_port;
mod nvlink;
mod partition;
mod skipped;
mod sysfs;
mod transport;
mod umad;

pub(crate) use adapter::{Adapter, Host, UnreadDevice};
pub(crate) use filter::{PortFilter, PortPattern};
pub(crate) use firmware_call::FirmwareCall;
pub(crate) use inventory::{Inventory, NO_ADAPTER, inventory};
pub(crate) use local_port::{LocalPort, OwnPort};
pub(crate) use nvlink::is_nvlink_bridge;
pub(crate) use partition::PmaAddressing;
pub(crate) use skipped::{SkipReason, Skipped};
pub(crate) use sysfs::guid_in_file;
pub(crate) use transport::{NO_MODULE, uptime};
pub(crate) use umad::UmadHost;

pub(crate) use crate::mad::ffi::{Device, DevicePort};
