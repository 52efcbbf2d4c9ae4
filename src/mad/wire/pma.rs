//! The performance management requests: reading counters, and resetting them.
//!
//! The attribute IDs are from `mad.h`, and the layout is from `fields.c`. A request fills in only
//! these fields of its attribute. In a reset the counters' own fields stay 0, their new value.
//!
//! | Bytes | Field                                               |
//! |-------|-----------------------------------------------------|
//! | 1     | PortSelect                                          |
//! | 2-3   | CounterSelect: a bit for each counter to be reset   |
//! | 18    | CounterSelect2: the same, for the counters after 16 |

use super::DetailQuery;
use crate::{
    mad::ffi::{Packet, fields::*},
    model::{Counter, CounterSet, counter_select},
};

const ATTRIBUTE_CLASS_PORT_INFO: u32 = 0x01;
const ATTRIBUTE_PORT_COUNTERS: u32 = 0x12;
const ATTRIBUTE_PORT_COUNTERS_EXTENDED: u32 = 0x1D;

/// As PortSelect it would reset every port of a switch.
const ALL_PORTS: u8 = 0xFF;

/// A request to a node's performance management agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PmaQuery {
    /// Which counters the agent has.
    ClassPortInfo,
    /// PortCounters, whose counters have 4 to 32 bits.
    Narrow {
        port: u8,
    },
    /// PortCountersExtended, whose counters have 64 bits.
    Extended {
        port: u8,
    },
    Details {
        port: u8,
        query: DetailQuery,
    },
    /// A Set of PortCounters.
    Reset(ResetMask),
}

impl PmaQuery {
    pub(super) fn attribute(self) -> u32 {
        match self {
            Self::ClassPortInfo => ATTRIBUTE_CLASS_PORT_INFO,
            Self::Narrow { .. } | Self::Reset(_) => ATTRIBUTE_PORT_COUNTERS,
            Self::Extended { .. } => ATTRIBUTE_PORT_COUNTERS_EXTENDED,
            Self::Details { query, .. } => query.attribute(),
        }
    }

    fn port(self) -> Option<u8> {
        match self {
            Self::ClassPortInfo => None,
            Self::Narrow { port } | Self::Extended { port } | Self::Details { port, .. } => {
                Some(port)
            }
            Self::Reset(mask) => Some(mask.port),
        }
    }

    /// Fills in the attribute.
    pub(super) fn encode(self, packet: &mut Packet) {
        if let Some(port) = self.port() {
            packet.set(IB_PC_PORT_SELECT_F, port.into());
        }
        if let Self::Reset(mask) = self {
            let bits = counter_select(mask.counters);
            packet.set(IB_PC_COUNTER_SELECT_F, bits & 0xFFFF);
            packet.set(IB_PC_COUNTER_SELECT2_F, bits >> 16);
        }
    }

    pub(super) fn is_about_same_port(self, reply: &Packet) -> bool {
        let Some(port) = self.port() else {
            return true;
        };
        let port_select = reply.get(IB_PC_PORT_SELECT_F);
        // Where the mlx5 driver answers for the firmware, it leaves PortSelect at 0.
        port_select == u32::from(port) || port_select == 0
    }
}

/// Some of one port's narrow counters. It is never empty and never names all ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ResetMask {
    port: u8,
    counters: CounterSet,
}

impl ResetMask {
    /// Leaves out the counters that PortCounters lacks. `None` if no valid mask remains.
    pub fn new(port: u8, counters: impl IntoIterator<Item = Counter>) -> Option<Self> {
        let counters: CounterSet = counters
            .into_iter()
            .filter(|counter| counter.spec().narrow.is_some())
            .collect();
        if port == ALL_PORTS || counters.is_empty() {
            return None;
        }
        Some(Self { port, counters })
    }

    pub fn port(self) -> u8 {
        self.port
    }
}
