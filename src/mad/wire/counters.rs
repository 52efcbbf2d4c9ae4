//! The counters in replies of PortCounters and PortCountersExtended.
//!
//! The layouts are from `fields.c`. Every counter in PortCountersExtended has 8 bytes.
//!
//! | Counter                      | Bytes of PortCounters | Offset in PortCountersExtended |
//! |------------------------------|-----------------------|--------------------------------|
//! | SymbolErrorCounter           | 4-5                   | 72                             |
//! | LinkErrorRecoveryCounter     | 6                     | 80                             |
//! | LinkDownedCounter            | 7                     | 88                             |
//! | PortRcvErrors                | 8-9                   | 96                             |
//! | PortRcvRemotePhysicalErrors  | 10-11                 | 104                            |
//! | PortRcvSwitchRelayErrors     | 12-13                 | 112                            |
//! | PortXmitDiscards             | 14-15                 | 120                            |
//! | PortXmitConstraintErrors     | 16                    | 128                            |
//! | PortRcvConstraintErrors      | 17                    | 136                            |
//! | LocalLinkIntegrityErrors     | 19, the upper 4 bits  | 144                            |
//! | ExcessiveBufferOverrunErrors | 19, the lower 4 bits  | 152                            |
//! | QP1Dropped                   | 20-21                 | 176                            |
//! | VL15Dropped                  | 22-23                 | 160                            |
//! | PortXmitData                 | 24-27                 | 8                              |
//! | PortRcvData                  | 28-31                 | 16                             |
//! | PortXmitPkts                 | 32-35                 | 24                             |
//! | PortRcvPkts                  | 36-39                 | 32                             |
//! | PortXmitWait                 | 40-43                 | 168                            |
//! | PortUnicastXmitPkts          |                       | 40                             |
//! | PortUnicastRcvPkts           |                       | 48                             |
//! | PortMulticastXmitPkts        |                       | 56                             |
//! | PortMulticastRcvPkts         |                       | 64                             |

use super::PmaCapabilities;
use crate::{
    mad::ffi::{Field64, Packet, fields::*},
    model::{Counter, CounterGroup},
};

/// The valid counters of a PortCounters reply, each with its value.
pub(crate) fn read_narrow(
    reply: &Packet,
    capabilities: PmaCapabilities,
) -> impl Iterator<Item = (Counter, u64)> {
    valid_counters(capabilities).filter_map(|counter| {
        let value = narrow_value(reply, counter)?;
        Some((counter, value.into()))
    })
}

/// The valid counters of a PortCountersExtended reply, each with its value.
pub(crate) fn read_extended(
    reply: &Packet,
    capabilities: PmaCapabilities,
) -> impl Iterator<Item = (Counter, u64)> {
    wide_counters(capabilities).map(|counter| (counter, reply.get64(extended_field(counter))))
}

/// The counters that the agent claims to have in PortCountersExtended.
pub(crate) fn wide_counters(capabilities: PmaCapabilities) -> impl Iterator<Item = Counter> {
    valid_counters(capabilities).filter(move |&counter| is_in_extended(counter, capabilities))
}

fn valid_counters(capabilities: PmaCapabilities) -> impl Iterator<Item = Counter> {
    Counter::ALL
        .iter()
        .copied()
        .filter(move |&counter| capabilities.has(counter))
}

fn is_in_extended(counter: Counter, capabilities: PmaCapabilities) -> bool {
    match counter.spec().group {
        CounterGroup::Traffic | CounterGroup::Cast => capabilities.has_extended(),
        CounterGroup::Errors | CounterGroup::Wait => capabilities.has_wide_errors(),
    }
}

/// `None` for a counter that PortCounters lacks.
fn narrow_value(reply: &Packet, counter: Counter) -> Option<u32> {
    let field = match counter {
        Counter::SymbolErrors => IB_PC_ERR_SYM_F,
        Counter::LinkErrorRecovery => IB_PC_LINK_RECOVERS_F,
        Counter::LinkDowned => IB_PC_LINK_DOWNED_F,
        Counter::RcvErrors => IB_PC_ERR_RCV_F,
        Counter::RcvRemotePhysicalErrors => IB_PC_ERR_PHYSRCV_F,
        Counter::RcvSwitchRelayErrors => IB_PC_ERR_SWITCH_REL_F,
        Counter::XmitDiscards => IB_PC_XMT_DISCARDS_F,
        Counter::XmitConstraintErrors => IB_PC_ERR_XMTCONSTR_F,
        Counter::RcvConstraintErrors => IB_PC_ERR_RCVCONSTR_F,
        Counter::LocalLinkIntegrityErrors => IB_PC_ERR_LOCALINTEG_F,
        Counter::ExcessiveBufferOverruns => IB_PC_ERR_EXCESS_OVR_F,
        Counter::Vl15Dropped => IB_PC_VL15_DROPPED_F,
        Counter::XmitData => IB_PC_XMT_BYTES_F,
        Counter::RcvData => IB_PC_RCV_BYTES_F,
        Counter::XmitPkts => IB_PC_XMT_PKTS_F,
        Counter::RcvPkts => IB_PC_RCV_PKTS_F,
        Counter::XmitWait => IB_PC_XMT_WAIT_F,
        Counter::Qp1Dropped => return Some(narrow_qp1_dropped(reply).into()),
        Counter::UnicastXmitPkts
        | Counter::UnicastRcvPkts
        | Counter::MulticastXmitPkts
        | Counter::MulticastRcvPkts => return None,
    };
    Some(reply.get(field))
}

/// libibmad's `IB_PC_QP1_DROP_F` points at VL15Dropped. This is the offset in `ib_types.h`.
fn narrow_qp1_dropped(reply: &Packet) -> u16 {
    const OFFSET: usize = 20;
    u16::from_be_bytes([reply.data()[OFFSET], reply.data()[OFFSET + 1]])
}

const fn extended_field(counter: Counter) -> Field64 {
    match counter {
        Counter::SymbolErrors => IB_PC_EXT_ERR_SYM_F,
        Counter::LinkErrorRecovery => IB_PC_EXT_LINK_RECOVERS_F,
        Counter::LinkDowned => IB_PC_EXT_LINK_DOWNED_F,
        Counter::RcvErrors => IB_PC_EXT_ERR_RCV_F,
        Counter::RcvRemotePhysicalErrors => IB_PC_EXT_ERR_PHYSRCV_F,
        Counter::RcvSwitchRelayErrors => IB_PC_EXT_ERR_SWITCH_REL_F,
        Counter::XmitDiscards => IB_PC_EXT_XMT_DISCARDS_F,
        Counter::XmitConstraintErrors => IB_PC_EXT_ERR_XMTCONSTR_F,
        Counter::RcvConstraintErrors => IB_PC_EXT_ERR_RCVCONSTR_F,
        Counter::LocalLinkIntegrityErrors => IB_PC_EXT_ERR_LOCALINTEG_F,
        Counter::ExcessiveBufferOverruns => IB_PC_EXT_ERR_EXCESS_OVR_F,
        Counter::Vl15Dropped => IB_PC_EXT_VL15_DROPPED_F,
        Counter::Qp1Dropped => IB_PC_EXT_QP1_DROP_F,
        Counter::XmitData => IB_PC_EXT_XMT_BYTES_F,
        Counter::RcvData => IB_PC_EXT_RCV_BYTES_F,
        Counter::XmitPkts => IB_PC_EXT_XMT_PKTS_F,
        Counter::RcvPkts => IB_PC_EXT_RCV_PKTS_F,
        Counter::UnicastXmitPkts => IB_PC_EXT_XMT_UPKTS_F,
        Counter::UnicastRcvPkts => IB_PC_EXT_RCV_UPKTS_F,
        Counter::MulticastXmitPkts => IB_PC_EXT_XMT_MPKTS_F,
        Counter::MulticastRcvPkts => IB_PC_EXT_RCV_MPKTS_F,
        Counter::XmitWait => IB_PC_EXT_XMT_WAIT_F,
    }
}
