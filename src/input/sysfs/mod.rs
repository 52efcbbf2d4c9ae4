//! This host's adapters, as the kernel shows them under `/sys/class/infiniband`.
//!
//! Drivers and kernels differ in what they show, so every file is optional.

mod attribute;
mod counter_files;
mod pcie;
mod port;
mod sweepable;
mod throughput;
mod tree;
pub(crate) mod zabbix;

pub(crate) use port::{HostPort, Obstacle, Technology};
pub(crate) use throughput::Throughput;
pub(crate) use tree::Sysfs;
