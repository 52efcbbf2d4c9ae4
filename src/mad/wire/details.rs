//! The optional attributes that say more about a port's errors.
//!
//! The attribute IDs are from `mad.h`, and the offsets and field names are from `fields.c`.

use std::ops::Range;

use crate::{
    mad::ffi::Packet,
    model::{ErrorDetail, ErrorDetailKind},
};

const ATTRIBUTE_PORT_RCV_ERROR_DETAILS: u32 = 0x15;
const ATTRIBUTE_PORT_XMIT_DISCARD_DETAILS: u32 = 0x16;
const ATTRIBUTE_PORT_EXTENDED_SPEEDS_COUNTERS: u32 = 0x1F;

/// Where a count is in its attribute.
struct DetailField {
    kind: ErrorDetailKind,
    offset: usize,
    /// The bytes in one counter.
    size: usize,
    /// How many counters lie side by side, to be added up.
    lanes: usize,
}

impl DetailField {
    const fn of_16_bits(offset: usize, kind: ErrorDetailKind) -> Self {
        Self {
            kind,
            offset,
            size: 2,
            lanes: 1,
        }
    }

    const fn of_32_bits(offset: usize, kind: ErrorDetailKind) -> Self {
        Self {
            size: 4,
            ..Self::of_16_bits(offset, kind)
        }
    }

    /// The attribute has room for a 12X link.
    const fn for_each_lane(self) -> Self {
        Self { lanes: 12, ..self }
    }

    fn read(&self, reply: &Packet) -> ErrorDetail {
        let counters = &reply.data()[self.offset..][..self.size * self.lanes];
        ErrorDetail {
            kind: self.kind,
            count: counters.chunks(self.size).map(big_endian).sum(),
        }
    }
}

fn big_endian(bytes: &[u8]) -> u64 {
    let mut value = 0;
    for &byte in bytes {
        value = (value << 8) | u64::from(byte);
    }
    value
}

/// PortRcvErrorDetails.
const RECEIVE_ERROR_FIELDS: &[DetailField] = &[
    // PortLocalPhysicalErrors
    DetailField::of_16_bits(4, ErrorDetailKind::PhysicalErrors),
    // PortMalformedPktErrors
    DetailField::of_16_bits(6, ErrorDetailKind::MalformedPackets),
    // PortBufferOverrunErrors
    DetailField::of_16_bits(8, ErrorDetailKind::BufferOverruns),
];

/// PortXmitDiscardDetails.
const DISCARD_FIELDS: &[DetailField] = &[
    // PortInactiveDiscards
    DetailField::of_16_bits(4, ErrorDetailKind::InactiveDiscards),
    // PortNeighborMTUDiscards
    DetailField::of_16_bits(6, ErrorDetailKind::NeighborMtuDiscards),
    // PortSwLifetimeLimitDiscards
    DetailField::of_16_bits(8, ErrorDetailKind::SwitchLifetimeDiscards),
    // PortSwHOQLifetimeLimitDiscards
    DetailField::of_16_bits(10, ErrorDetailKind::HeadOfQueueDiscards),
];

/// PortExtendedSpeedsCounters under Reed-Solomon FEC.
const REED_SOLOMON_FEC_FIELDS: &[DetailField] = &[
    // PortFECUncorrectableBlockCtr
    DetailField::of_32_bits(144, ErrorDetailKind::FecUncorrectable),
    // PortFECCorrectableBlockCtr
    DetailField::of_32_bits(140, ErrorDetailKind::FecCorrected),
];

/// PortExtendedSpeedsCounters under Fire code FEC, or none.
const OTHER_FEC_FIELDS: &[DetailField] = &[
    // FECUncorrectableBlockCtrLane0 to 11
    DetailField::of_32_bits(92, ErrorDetailKind::FecUncorrectable).for_each_lane(),
    // FECCorrectableBlockCtrLane0 to 11
    DetailField::of_32_bits(44, ErrorDetailKind::FecCorrected).for_each_lane(),
];

/// Which of the optional attributes to get.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DetailQuery {
    ReceiveErrors,
    Discards,
    /// Forward error correction. The attribute has another layout under Reed-Solomon FEC.
    Fec {
        is_reed_solomon: bool,
    },
}

impl DetailQuery {
    pub(super) fn attribute(self) -> u32 {
        match self {
            Self::ReceiveErrors => ATTRIBUTE_PORT_RCV_ERROR_DETAILS,
            Self::Discards => ATTRIBUTE_PORT_XMIT_DISCARD_DETAILS,
            Self::Fec { .. } => ATTRIBUTE_PORT_EXTENDED_SPEEDS_COUNTERS,
        }
    }

    fn fields(self) -> &'static [DetailField] {
        match self {
            Self::ReceiveErrors => RECEIVE_ERROR_FIELDS,
            Self::Discards => DISCARD_FIELDS,
            Self::Fec { is_reed_solomon } if is_reed_solomon => REED_SOLOMON_FEC_FIELDS,
            Self::Fec { .. } => OTHER_FEC_FIELDS,
        }
    }

    /// Whether the reply names the port that was asked about. The mlx5 driver answers any attribute
    /// with the bytes of PortCounters, and that shows only in a PortSelect of 0.
    pub fn is_echoed(port: u8, reply: &Packet) -> bool {
        const PORT_SELECT: usize = 1;
        reply.data()[PORT_SELECT] == port
    }

    /// The counts that are not 0.
    pub fn decode(self, reply: &Packet) -> impl Iterator<Item = ErrorDetail> {
        self.fields()
            .iter()
            .map(move |field| field.read(reply))
            .filter(|detail| detail.count > 0)
    }
}

/// Reads the FEC mode in the SMP attribute PortInfoExtended. `None` for a mode whose counters have
/// no known layout. The modes' codes are the `IB_PORT_EXT_..._MODE_ACTIVE` of rdma-core.
pub(crate) fn is_reed_solomon(reply: &Packet) -> Option<bool> {
    const CAPABILITY_MASK: Range<usize> = 0..4;
    const FEC_MODE_ACTIVE: Range<usize> = 4..6;

    const IS_FEC_MODE_SUPPORTED: u64 = 0x1;

    const NO_FEC: u64 = 0;
    const FIRE_CODE: u64 = 1;
    const REED_SOLOMON: u64 = 2;
    const REED_SOLOMON_2: u64 = 4;

    let capabilities = big_endian(&reply.data()[CAPABILITY_MASK]);
    if capabilities & IS_FEC_MODE_SUPPORTED == 0 {
        return Some(false);
    }
    match big_endian(&reply.data()[FEC_MODE_ACTIVE]) {
        NO_FEC | FIRE_CODE => Some(false),
        REED_SOLOMON | REED_SOLOMON_2 => Some(true),
        _ => None,
    }
}
