//! The optional attributes that say more about a port's errors.

use super::Packet;
use crate::model::{ErrorDetail, ErrorDetailKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DetailQuery {
    ReceiveErrors,
    Discards,
    /// The attribute has another layout under Reed-Solomon FEC.
    Fec {
        is_reed_solomon: bool,
    },
}

/// From PortInfoExtended. `None` for a mode whose counters have no known layout.
pub(crate) fn is_reed_solomon(reply: &Packet) -> Option<bool> {
    match (
        reply.data()[3] & 1,
        u16::from_be_bytes([reply.data()[4], reply.data()[5]]),
    ) {
        (0, _) | (_, 0 | 1) => Some(false),
        (_, 2 | 4) => Some(true),
        _ => None,
    }
}

impl DetailQuery {
    pub(super) fn attribute(self) -> u32 {
        match self {
            Self::ReceiveErrors => 0x15,
            Self::Discards => 0x16,
            Self::Fec { .. } => 0x1F,
        }
    }

    /// The counts that are not 0.
    pub fn decode(self, reply: &Packet) -> impl Iterator<Item = ErrorDetail> {
        // Each field's offset, size and number of lanes.
        let fields: &[(usize, usize, usize, ErrorDetailKind)] = match self {
            Self::ReceiveErrors => &[
                (4, 2, 1, ErrorDetailKind::PhysicalErrors),
                (6, 2, 1, ErrorDetailKind::MalformedPackets),
                (8, 2, 1, ErrorDetailKind::BufferOverruns),
            ],
            Self::Discards => &[
                (4, 2, 1, ErrorDetailKind::InactiveDiscards),
                (6, 2, 1, ErrorDetailKind::NeighborMtuDiscards),
                (8, 2, 1, ErrorDetailKind::SwitchLifetimeDiscards),
                (10, 2, 1, ErrorDetailKind::HeadOfQueueDiscards),
            ],
            Self::Fec {
                is_reed_solomon: true,
            } => &[
                (144, 4, 1, ErrorDetailKind::FecUncorrectable),
                (140, 4, 1, ErrorDetailKind::FecCorrected),
            ],
            Self::Fec { .. } => &[
                (92, 4, 12, ErrorDetailKind::FecUncorrectable),
                (44, 4, 12, ErrorDetailKind::FecCorrected),
            ],
        };
        let details = fields.iter().map(move |&(offset, size, lanes, meaning)| {
            let values = reply.data()[offset..][..size * lanes]
                .chunks(size)
                .map(|bytes| {
                    bytes
                        .iter()
                        .fold(0, |value, &byte| value << 8 | u64::from(byte))
                });
            ErrorDetail {
                kind: meaning,
                count: values.sum(),
            }
        });
        details.filter(|detail| detail.count > 0)
    }
}
