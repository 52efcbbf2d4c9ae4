//! Typed management datagrams (MADs): requests to bytes, and replies to values. No I/O.
//!
//! The only Set that can be built is a reset of chosen counters on one port.

mod details;
mod pma;
mod port_info;
mod request;
mod route;
mod smp;

pub(crate) use details::{DetailQuery, is_reed_solomon};
pub(crate) use pma::{PmaCapabilities, PmaQuery, Redirect, ResetMask, read_extended, read_narrow};
pub(crate) use port_info::{Fdr10, PortInfo};
pub(crate) use request::{
    CLASS_DIRECTED_SMP, CLASS_PMA, Destination, Request, Status, transaction_id,
};
pub(crate) use route::Route;
pub(crate) use smp::{NodeInfo, SmInfo, SmpQuery, SwitchInfo, forwarding_port, node_description};

pub(crate) use crate::mad::ffi::{MAD_SIZE, Packet};

/// The key that a port's subnet management agent demands.
pub(crate) type MKey = crate::model::Secret<u64>;
