//! The tables that an audit reads, and NVIDIA's attributes for adaptive routing.
//!
//! The first are in `ib_types.h`. The others are from the headers of NVIDIA's ibutils2, and count
//! their bits from the lowest of a 32-bit word.
//!
//! | Attribute                  | Fields                                                             |
//! |----------------------------|--------------------------------------------------------------------|
//! | P_KeyTable                 | 32 P_Keys of 2 bytes                                               |
//! | SLtoVLMappingTable         | 16 lanes of 4 bits                                                 |
//! | GeneralInfo, modifier 4    | Word 0: private tables in bit 0, adaptive routing in bits 1 and 2  |
//! | AdaptiveRoutingInfo        | Word 0: on in bit 0, by service level in bit 28. Word 2: the levels in its top half |
//! | PrivateLFTInfo             | Byte 3: the mode, where 0 is off                                   |

use crate::{
    mad::ffi::Packet,
    model::audit::{PKey, Routing, SlToVl},
};

pub(crate) const PKEYS_PER_BLOCK: u16 = 32;

pub(crate) fn pkeys_in(reply: &Packet) -> impl Iterator<Item = PKey> {
    let (entries, _) = reply.data().as_chunks();
    let entries = entries.iter().take(PKEYS_PER_BLOCK.into());
    entries.map(|&bytes| PKey(u16::from_be_bytes(bytes)))
}

pub(crate) fn sl_to_vl_in(reply: &Packet) -> SlToVl {
    SlToVl(std::array::from_fn(|level| {
        let byte = reply.data()[level / 2];
        if level % 2 == 0 {
            byte >> 4
        } else {
            byte & 0x0F
        }
    }))
}

fn word(reply: &Packet, index: usize) -> u32 {
    let (words, _) = reply.data().as_chunks();
    u32::from_be_bytes(words[index])
}

/// What a switch is able to do.
pub(crate) struct RoutingCapabilities {
    pub has_private_tables: bool,
    pub has_adaptive_routing: bool,
}

impl RoutingCapabilities {
    pub fn decode(reply: &Packet) -> Self {
        let mask = word(reply, 0);
        Self {
            has_private_tables: mask & 0b001 != 0,
            // Each revision has a bit. A real Quantum-2 sets only the later one.
            has_adaptive_routing: mask & 0b110 != 0,
        }
    }
}

pub(crate) fn adaptive_levels_in(reply: &Packet) -> u16 {
    const IS_ON: u32 = 1;
    const IS_BY_LEVEL: u32 = 1 << 28;
    let flags = word(reply, 0);
    let levels = (word(reply, 2) >> 16) as u16;
    let only_levels = (flags & IS_BY_LEVEL != 0).then_some(levels);
    Routing::adaptive_levels_of(flags & IS_ON != 0, only_levels)
}

pub(crate) fn has_private_tables_on(reply: &Packet) -> bool {
    reply.data()[3] != 0
}
