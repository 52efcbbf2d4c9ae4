//! The optional attributes that say more about a port's errors.

use super::Packet;
use crate::model::Detail;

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
    pub fn decode(self, reply: &Packet) -> impl Iterator<Item = Detail> {
        // Each field's offset, size and number of lanes.
        let fields: &[(usize, usize, usize, &str)] = match self {
            Self::ReceiveErrors => &[
                (4, 2, 1, "packets with physical errors"),
                (6, 2, 1, "malformed packets"),
                (8, 2, 1, "buffer overruns"),
            ],
            Self::Discards => &[
                (4, 2, 1, "discards while inactive"),
                (6, 2, 1, "packets too big for the neighbour"),
                (8, 2, 1, "switch lifetime timeouts"),
                (10, 2, 1, "head-of-queue timeouts"),
            ],
            Self::Fec {
                is_reed_solomon: true,
            } => &[
                (144, 4, 1, "blocks that FEC could not correct"),
                (140, 4, 1, "blocks that FEC corrected"),
            ],
            Self::Fec { .. } => &[
                (92, 4, 12, "blocks that FEC could not correct"),
                (44, 4, 12, "blocks that FEC corrected"),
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
            Detail {
                meaning,
                count: values.sum(),
                is_discard: self == Self::Discards,
            }
        });
        details.filter(|detail| detail.count > 0)
    }
}
