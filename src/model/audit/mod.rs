//! How a fabric is set up: its partitions, keys and settings, and what the operator demands of them.

mod by_port;
mod partition;
mod policy;
mod port_settings;
mod port_tables;
mod report;

pub(crate) use by_port::ByPort;
pub(crate) use partition::{Membership, PKey, Partition, PartitionTable};
pub(crate) use policy::Policy;
pub(crate) use port_settings::{KeyKind, KeyProtection, PortSettings, Violations};
pub(crate) use port_tables::{PortTables, Routing, SlToVl};
pub(crate) use report::{AuditReport, Fact, PartitionMembers, Reach};
