//! The tables that an audit needs: partitions, SL2VL, and with `--phy` each switch's way of routing.

mod reader;
mod repeated;

pub(in crate::collect) use reader::TableReader;
pub(crate) use reader::TableScope;
pub(crate) use repeated::AuditOptions;
pub(super) use repeated::schedule;
