//! A performance management agent's ClassPortInfo: what it can do, and where it wants to be asked.
//!
//! The layout is from `fields.c`, and the capability bits are the `IB_PM_...` of `ib_types.h`.
//!
//! | Bytes | Field                               |
//! |-------|-------------------------------------|
//! | 2-3   | CapabilityMask                      |
//! | 4-7   | CapabilityMask2 (the upper 27 bits) |
//! | 25    | RedirectSL (the upper 4 bits)       |
//! | 28-29 | RedirectLID                         |
//! | 30-31 | RedirectP_Key                       |
//! | 33-35 | RedirectQP                          |
//! | 36-39 | RedirectQ_Key                       |

use crate::{
    mad::ffi::{Packet, fields::*},
    model::{Capability, Counter, Lid},
};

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
    /// The Q_Key of every port's queue pair 1.
    pub const WELL_KNOWN_QKEY: u32 = 0x8001_0000;

    /// Like OpenSM, this follows no redirect by GID, to QP0 or with a private Q_Key.
    pub(super) fn decode(reply: &Packet) -> Option<Self> {
        let redirect = Self {
            // A redirect by GID has LID 0.
            lid: Lid::new(reply.get(IB_CPI_REDIRECT_LID_F) as u16)?,
            qp: reply.get(IB_CPI_REDIRECT_QP_F),
            qkey: reply.get(IB_CPI_REDIRECT_QKEY_F),
            sl: reply.get(IB_CPI_REDIRECT_SL_F) as u8,
            pkey: reply.get(IB_CPI_REDIRECT_PKEY_F) as u16,
        };
        if redirect.qp == 0 || redirect.qkey != Self::WELL_KNOWN_QKEY {
            return None;
        }
        Some(redirect)
    }
}

/// Which counters an agent has. The default is what every agent must have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PmaCapabilities {
    mask: u32,
    mask2: u32,
}

impl PmaCapabilities {
    // The bits of CapabilityMask. The "casts" are the unicast and multicast packet counters.
    const EXTENDED_WITH_CASTS: u32 = 1 << 9;
    const EXTENDED_WITHOUT_CASTS: u32 = 1 << 10;
    const EXTENDED: u32 = Self::EXTENDED_WITH_CASTS | Self::EXTENDED_WITHOUT_CASTS;
    const XMIT_WAIT: u32 = 1 << 12;
    const REED_SOLOMON_COUNTERS: u32 = 1 << 14;
    const QP1_DROPPED: u32 = 1 << 15;

    // The bit of CapabilityMask2.
    const ADDITIONAL_EXTENDED_COUNTERS: u32 = 1 << 1;

    pub fn decode(reply: &Packet) -> Self {
        Self {
            mask: reply.get(IB_CPI_CAPMASK_F),
            mask2: reply.get(IB_CPI_CAPMASK2_F),
        }
    }

    /// Whether it has PortCountersExtended.
    pub fn has_extended(self) -> bool {
        self.mask & Self::EXTENDED != 0
    }

    /// Whether it claims 64-bit error counters. Some of those may never count.
    pub fn has_wide_errors(self) -> bool {
        self.has_extended() && self.mask2 & Self::ADDITIONAL_EXTENDED_COUNTERS != 0
    }

    /// Whether it has the counters of Reed-Solomon FEC.
    pub fn has_reed_solomon(self) -> bool {
        self.mask & Self::REED_SOLOMON_COUNTERS != 0
    }

    /// For an agent that advertises PortCountersExtended, and then refuses it.
    pub fn without_extended(self) -> Self {
        Self {
            mask: self.mask & !Self::EXTENDED,
            ..self
        }
    }

    /// Whether that counter's field means anything in the agent's replies.
    pub(super) fn has(self, counter: Counter) -> bool {
        match counter.spec().needs {
            Capability::Always => true,
            Capability::CastCounters => self.mask & Self::EXTENDED_WITH_CASTS != 0,
            Capability::XmitWait => self.mask & Self::XMIT_WAIT != 0,
            Capability::Qp1Dropped => self.mask & Self::QP1_DROPPED != 0,
        }
    }
}
