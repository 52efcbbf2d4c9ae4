//! Performance management attributes: capabilities, counters and resets.

use super::{DetailQuery, Packet};
use crate::{
    mad::ffi::{Field, Field64, fields::*},
    model::{Capability, Counter, CounterGroup, CounterSet, Lid},
};

/// As PortSelect it would reset every port of a switch.
const ALL_PORTS: u8 = 0xFF;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PmaQuery {
    ClassPortInfo,
    Narrow { port: u8 },
    Extended { port: u8 },
    Details { port: u8, query: DetailQuery },
    Reset(ResetMask),
}

impl PmaQuery {
    pub(super) fn attribute(self) -> u32 {
        match self {
            Self::ClassPortInfo => 0x01,
            Self::Narrow { .. } | Self::Reset(_) => 0x12,
            Self::Extended { .. } => 0x1D,
            Self::Details { query, .. } => query.attribute(),
        }
    }

    fn port(self) -> Option<u8> {
        match self {
            Self::ClassPortInfo => None,
            Self::Narrow { port }
            | Self::Extended { port }
            | Self::Details { port, .. }
            | Self::Reset(ResetMask { port, .. }) => Some(port),
        }
    }

    pub(super) fn encode(self, packet: &mut Packet) {
        if let Some(port) = self.port() {
            packet.set(IB_PC_PORT_SELECT_F, port.into());
        }
        if let Self::Reset(mask) = self {
            let narrow = mask
                .counters
                .iter()
                .filter_map(|counter| counter.spec().narrow);
            let bits = narrow.fold(0_u32, |bits, narrow| bits | 1 << narrow.reset_bit);
            packet.set(IB_PC_COUNTER_SELECT_F, bits & 0xFFFF);
            packet.set(IB_PC_COUNTER_SELECT2_F, bits >> 16);
        }
    }

    /// Where the mlx5 driver answers for the firmware, it leaves PortSelect at 0.
    pub(super) fn is_about_same_port(self, reply: &Packet) -> bool {
        self.port()
            .is_none_or(|port| [0, port.into()].contains(&reply.get(IB_PC_PORT_SELECT_F)))
    }
}

/// Some of one port's narrow counters. It is never empty and never names all ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ResetMask {
    port: u8,
    counters: CounterSet,
}

impl ResetMask {
    pub fn new(port: u8, counters: impl IntoIterator<Item = Counter>) -> Option<Self> {
        let counters: CounterSet = counters
            .into_iter()
            .filter(|counter| counter.spec().narrow.is_some())
            .collect();
        (port != ALL_PORTS && !counters.is_empty()).then_some(Self { port, counters })
    }

    pub fn port(self) -> u8 {
        self.port
    }

    pub fn counters(self) -> CounterSet {
        self.counters
    }
}

/// Where an agent wants its requests sent instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Redirect {
    pub lid: Lid,
    pub qp: u32,
    pub qkey: u32,
    pub sl: u8,
    pub pkey: u16,
}

impl Redirect {
    pub const WELL_KNOWN_QKEY: u32 = 0x8001_0000;

    /// Like OpenSM, this follows no redirect by GID, to QP0 or with a private Q_Key.
    pub(super) fn decode(reply: &Packet) -> Option<Self> {
        let redirect = Self {
            lid: Lid::new(reply.get(IB_CPI_REDIRECT_LID_F) as u16)?,
            qp: reply.get(IB_CPI_REDIRECT_QP_F),
            qkey: reply.get(IB_CPI_REDIRECT_QKEY_F),
            sl: reply.get(IB_CPI_REDIRECT_SL_F) as u8,
            pkey: reply.get(IB_CPI_REDIRECT_PKEY_F) as u16,
        };
        (redirect.qp != 0 && redirect.qkey == Self::WELL_KNOWN_QKEY).then_some(redirect)
    }
}

/// Which counters an agent has. The default is what every agent must have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PmaCapabilities {
    mask: u32,
    mask2: u32,
}

impl PmaCapabilities {
    const EXTENDED_WITH_CASTS: u32 = 1 << 9;
    const EXTENDED_WITHOUT_CASTS: u32 = 1 << 10;
    const EXTENDED: u32 = Self::EXTENDED_WITH_CASTS | Self::EXTENDED_WITHOUT_CASTS;

    pub fn decode(reply: &Packet) -> Self {
        Self {
            mask: reply.get(IB_CPI_CAPMASK_F),
            mask2: reply.get(IB_CPI_CAPMASK2_F),
        }
    }

    pub fn has_extended(self) -> bool {
        self.mask & Self::EXTENDED != 0
    }

    /// With 64-bit error counters, PortCountersExtended holds everything.
    pub fn has_wide_errors(self) -> bool {
        self.has_extended() && self.mask2 & 0b10 != 0
    }

    pub fn has_reed_solomon(self) -> bool {
        self.mask & 1 << 14 != 0
    }

    pub fn without_extended(self) -> Self {
        Self {
            mask: self.mask & !Self::EXTENDED,
            ..self
        }
    }

    fn has(self, counter: Counter) -> bool {
        match counter.spec().needs {
            Capability::Always => true,
            Capability::CastCounters => self.mask & Self::EXTENDED_WITH_CASTS != 0,
            Capability::XmitWait => self.mask & 1 << 12 != 0,
            Capability::Qp1Dropped => self.mask & 1 << 15 != 0,
        }
    }
}

/// A counter's field in PortCounters, and in PortCountersExtended.
const fn fields_of(counter: Counter) -> (Option<Field>, Field64) {
    match counter {
        Counter::SymbolErrors => (Some(IB_PC_ERR_SYM_F), IB_PC_EXT_ERR_SYM_F),
        Counter::LinkErrorRecovery => (Some(IB_PC_LINK_RECOVERS_F), IB_PC_EXT_LINK_RECOVERS_F),
        Counter::LinkDowned => (Some(IB_PC_LINK_DOWNED_F), IB_PC_EXT_LINK_DOWNED_F),
        Counter::RcvErrors => (Some(IB_PC_ERR_RCV_F), IB_PC_EXT_ERR_RCV_F),
        Counter::RcvRemotePhysicalErrors => (Some(IB_PC_ERR_PHYSRCV_F), IB_PC_EXT_ERR_PHYSRCV_F),
        Counter::RcvSwitchRelayErrors => (Some(IB_PC_ERR_SWITCH_REL_F), IB_PC_EXT_ERR_SWITCH_REL_F),
        Counter::XmitDiscards => (Some(IB_PC_XMT_DISCARDS_F), IB_PC_EXT_XMT_DISCARDS_F),
        Counter::XmitConstraintErrors => (Some(IB_PC_ERR_XMTCONSTR_F), IB_PC_EXT_ERR_XMTCONSTR_F),
        Counter::RcvConstraintErrors => (Some(IB_PC_ERR_RCVCONSTR_F), IB_PC_EXT_ERR_RCVCONSTR_F),
        Counter::LocalLinkIntegrityErrors => {
            (Some(IB_PC_ERR_LOCALINTEG_F), IB_PC_EXT_ERR_LOCALINTEG_F)
        }
        Counter::ExcessiveBufferOverruns => {
            (Some(IB_PC_ERR_EXCESS_OVR_F), IB_PC_EXT_ERR_EXCESS_OVR_F)
        }
        Counter::Vl15Dropped => (Some(IB_PC_VL15_DROPPED_F), IB_PC_EXT_VL15_DROPPED_F),
        Counter::Qp1Dropped => (None, IB_PC_EXT_QP1_DROP_F),
        Counter::XmitData => (Some(IB_PC_XMT_BYTES_F), IB_PC_EXT_XMT_BYTES_F),
        Counter::RcvData => (Some(IB_PC_RCV_BYTES_F), IB_PC_EXT_RCV_BYTES_F),
        Counter::XmitPkts => (Some(IB_PC_XMT_PKTS_F), IB_PC_EXT_XMT_PKTS_F),
        Counter::RcvPkts => (Some(IB_PC_RCV_PKTS_F), IB_PC_EXT_RCV_PKTS_F),
        Counter::UnicastXmitPkts => (None, IB_PC_EXT_XMT_UPKTS_F),
        Counter::UnicastRcvPkts => (None, IB_PC_EXT_RCV_UPKTS_F),
        Counter::MulticastXmitPkts => (None, IB_PC_EXT_XMT_MPKTS_F),
        Counter::MulticastRcvPkts => (None, IB_PC_EXT_RCV_MPKTS_F),
        Counter::XmitWait => (Some(IB_PC_XMT_WAIT_F), IB_PC_EXT_XMT_WAIT_F),
    }
}

fn valid_counters(capabilities: PmaCapabilities) -> impl Iterator<Item = Counter> {
    Counter::ALL
        .iter()
        .copied()
        .filter(move |&counter| capabilities.has(counter))
}

/// The valid counters of a PortCounters reply.
pub(crate) fn read_narrow(
    reply: &Packet,
    capabilities: PmaCapabilities,
) -> impl Iterator<Item = (Counter, u64)> {
    valid_counters(capabilities).filter_map(|counter| {
        let value = match counter {
            // libibmad's IB_PC_QP1_DROP_F points at VL15Dropped.
            Counter::Qp1Dropped => u16::from_be_bytes([reply.data()[20], reply.data()[21]]).into(),
            _ => reply.get(fields_of(counter).0?).into(),
        };
        Some((counter, value))
    })
}

/// The valid counters of a PortCountersExtended reply.
pub(crate) fn read_extended(
    reply: &Packet,
    capabilities: PmaCapabilities,
) -> impl Iterator<Item = (Counter, u64)> {
    valid_counters(capabilities)
        .filter(move |counter| {
            capabilities.has_wide_errors()
                || matches!(
                    counter.spec().group,
                    CounterGroup::Traffic | CounterGroup::Cast
                )
        })
        .map(|counter| (counter, reply.get64(fields_of(counter).1)))
}
