//! Which entry of a port's P_Key table counter queries leave by.
//!
//! A P_Key is a partition's 15-bit number, under a bit that tells full members from limited ones.

const FULL_MEMBER: u16 = 0x8000;
const DEFAULT_PARTITION: u16 = 0x7FFF;

/// How counter queries are addressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PmaAddressing {
    /// The default partition, if `None`.
    pub pkey: Option<u16>,
    /// The service level.
    pub sl: u8,
}

/// The local port is not in the partition that the config names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the port is no member of partition {pkey:#06x}; correct `pkey` in the config")]
pub(crate) struct NotAMember {
    pkey: u16,
}

impl PmaAddressing {
    /// With no partition configured, a port outside the default one uses its first entry.
    pub fn pkey_index(self, table: &[u16]) -> Result<u16, NotAMember> {
        match self.pkey {
            Some(pkey) => pkey_index(table, pkey).ok_or(NotAMember { pkey }),
            None => Ok(pkey_index(table, DEFAULT_PARTITION).unwrap_or(0)),
        }
    }

    /// Whether no other entry of a table could be better than this one.
    pub(super) fn is_best_entry(self, entry: u16) -> bool {
        entry == self.pkey.unwrap_or(DEFAULT_PARTITION) | FULL_MEMBER
    }
}

/// Where a partition is in a table. Full membership is preferred, since two limited members cannot
/// talk.
pub(super) fn pkey_index(table: &[u16], pkey: u16) -> Option<u16> {
    let position = |wanted| table.iter().position(|&entry| entry == wanted);
    let as_full_member = position(pkey | FULL_MEMBER);
    let as_limited_member = position(pkey & !FULL_MEMBER);
    as_full_member.or(as_limited_member)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefers_full_membership_of_the_partition() {
        let index_in = |table: &[u16]| pkey_index(table, DEFAULT_PARTITION);
        assert_eq!(index_in(&[0x8001, 0x7FFF, 0xFFFF]), Some(2));
        assert_eq!(index_in(&[0x8001, 0x7FFF]), Some(1));
        assert_eq!(index_in(&[0x8001]), None);
    }
}
