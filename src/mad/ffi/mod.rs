//! Safe wrappers over libibumad and libibmad. No other module has `unsafe`.

#![allow(unsafe_code)]

mod devices;
pub(crate) mod fields;
mod packet;
mod port;
mod sys;

pub(crate) use devices::{Device, DevicePort, device, device_names};
pub(crate) use fields::Field64;
pub(crate) use packet::{MAD_SIZE, Packet};
pub(crate) use port::{Address, Arrival, Ready, UmadPort, wait_for_either};
