//! Safe wrappers over libibumad and libibmad. No other module has `unsafe`.

#![allow(unsafe_code)]

mod devices;
mod field;
mod port;

pub(crate) use devices::{Device, DevicePort, device, device_names};
pub(crate) use field::{Field, Field64, MAD_SIZE, Packet, fields};
pub(crate) use port::{Arrival, Target, UmadPort, wait_for_either};

#[allow(non_camel_case_types, non_upper_case_globals, dead_code, clippy::all)]
mod sys {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
