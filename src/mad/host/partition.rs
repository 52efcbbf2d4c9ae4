//! Which entry of a port's P_Key table counter queries leave by.

use super::LocalPort;

const FULL_MEMBER: u16 = 0x8000;
const DEFAULT_PARTITION: u16 = 0x7FFF;

/// How counter queries are addressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PmaAddressing {
    /// The default partition, if `None`.
    pub pkey: Option<u16>,
    pub sl: u8,
}

impl PmaAddressing {
    pub fn pkey_index(self, port: &LocalPort) -> Result<u16, String> {
        match self.pkey {
            Some(pkey) => pkey_index(&port.pkeys, pkey).ok_or_else(|| {
                format!(
                    "the port is no member of partition {pkey:#06x}; correct `pkey` in the config"
                )
            }),
            None => Ok(pkey_index(&port.pkeys, DEFAULT_PARTITION).unwrap_or(0)),
        }
    }
}

/// Full membership is preferred, since two limited members cannot talk.
pub(super) fn pkey_index(table: &[u16], pkey: u16) -> Option<u16> {
    let position = |wanted| table.iter().position(|&entry| entry == wanted);
    position(pkey | FULL_MEMBER)
        .or_else(|| position(pkey & !FULL_MEMBER))?
        .try_into()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefers_full_membership_of_the_partition() {
        assert_eq!(
            pkey_index(&[0x8001, 0x7FFF, 0xFFFF], DEFAULT_PARTITION),
            Some(2)
        );
        assert_eq!(pkey_index(&[0x8001, 0x7FFF], DEFAULT_PARTITION), Some(1));
        assert_eq!(pkey_index(&[0x8001], DEFAULT_PARTITION), None);
    }
}
