//! Typed management datagrams (MADs): requests to bytes, and replies to values. No I/O.
//!
//! The only Set that can be built is a reset of chosen counters on one port. A `Request` has no way
//! to express a Set SMP, and code outside `mad` cannot write to a `Packet`.
//!
//! Each file opens with the layout of the fields that it uses. An attribute's offsets count from
//! the start of its data, which is byte 64 of the MAD. Numbers are big-endian. The sources are:
//!
//! - `fields.c`: libibmad's table of fields, in rdma-core. The `IB_..._F` constants index it.
//! - `umad_types.h`, `umad_sm.h` and `mad.h`: rdma-core's headers, for methods and attribute IDs.
//! - `ib_types.h`: OpenSM's header, for capability bits and codes.

mod class_port_info;
mod counters;
mod details;
mod pma;
mod port_info;
mod request;
mod route;
mod smp;
mod tables;
pub(crate) mod vendor;

pub(crate) use class_port_info::{PmaCapabilities, Redirect};
pub(crate) use counters::{read_extended, read_narrow, wide_counters};
pub(crate) use details::{DetailQuery, is_reed_solomon};
pub(crate) use pma::*;
pub(crate) use port_info::{Fdr10, PortInfo, settings_in};
pub(crate) use request::{
    CLASS_DIRECTED_SMP, CLASS_PMA, Destination, MKey, PERMISSIVE_LID, Request, Status,
    transaction_id,
};
pub(crate) use route::Route;
pub(crate) use smp::*;
pub(crate) use tables::*;

pub(crate) use crate::mad::ffi::{MAD_SIZE, Packet};
