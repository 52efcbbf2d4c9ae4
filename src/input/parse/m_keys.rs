//! Files of M_Keys: a single key, and OpenSM's caches `guid2mkey` and `neighbors`.
//!
//! No message quotes them, since any part of a line may be a key.

use rustc_hash::FxHashMap;

use super::{
    problem::{Parsed, Problem},
    text::{c_integer, uncommented_lines},
};
use crate::{mad::MKey, model::Guid};

/// A port as OpenSM names it. Unlike in a `PortId`, the GUID is the port's and not its node's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct OpenSmPort {
    pub port_guid: Guid,
    pub number: u8,
}

impl OpenSmPort {
    /// `0xGUID:PORT`
    fn parse(text: &str) -> Option<Self> {
        let (guid, number) = text.split_once(':')?;
        Some(Self {
            port_guid: Guid::from_hex(guid)?,
            number: number.parse().ok()?,
        })
    }
}

/// A file that holds one key.
pub(crate) fn parse_m_key(text: &str) -> Result<MKey, Problem> {
    const EXPECTED: &str = "expected one M_Key and nothing else, as 0x and up to 16 hex digits";
    let mut lines = uncommented_lines(text);
    let Some((number, line)) = lines.next() else {
        return Err(Problem::new(1, EXPECTED));
    };
    // `0000000000000017` could be meant as hex, and a wrong key floods the SM with traps.
    if looks_octal(line) {
        return Err(Problem::new(number, EXPECTED));
    }
    let Some(key) = c_integer(line) else {
        return Err(Problem::new(number, EXPECTED));
    };
    if let Some((extra_number, _)) = lines.next() {
        return Err(Problem::new(extra_number, EXPECTED));
    }
    Ok(MKey::new(key))
}

fn looks_octal(text: &str) -> bool {
    text.strip_prefix('0')
        .is_some_and(|rest| !rest.is_empty() && !rest.starts_with(['x', 'X']))
}

/// OpenSM's `guid2mkey`: the key of each port GUID.
pub(crate) fn parse_port_keys(text: &str) -> Parsed<FxHashMap<Guid, MKey>> {
    let mut parsed = Parsed::<FxHashMap<_, _>>::default();
    for (number, line) in uncommented_lines(text) {
        if let Some((guid, key)) = line.split_once(char::is_whitespace)
            && let Some(guid) = Guid::from_hex(guid)
            && let Some(key) = c_integer(key.trim())
        {
            parsed.value.insert(guid, MKey::new(key));
        } else {
            parsed.skip(number, "expected 0xGUID 0xKEY");
        }
    }
    parsed
}

/// OpenSM's `neighbors`: the port GUID beyond each port.
pub(crate) fn parse_neighbor_guids(text: &str) -> Parsed<FxHashMap<OpenSmPort, Guid>> {
    let mut parsed = Parsed::<FxHashMap<_, _>>::default();
    for (number, line) in uncommented_lines(text) {
        if let Some((near, far)) = line.split_once(char::is_whitespace)
            && let Some(near) = OpenSmPort::parse(near)
            && let Some(far) = OpenSmPort::parse(far.trim())
        {
            parsed.value.insert(near, far.port_guid);
        } else {
            parsed.skip(number, "expected 0xGUID:PORT 0xGUID:PORT");
        }
    }
    parsed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_one_key_and_never_repeats_a_bad_one() {
        assert_eq!(parse_m_key("# key\r\n0xAbC\r\n\r\n"), Ok(MKey::new(0xABC)));
        assert_eq!(parse_m_key("17"), Ok(MKey::new(17)));
        for bad in ["", "0xsecret", "0000000000000017", "0x1\n0x2"] {
            assert!(!parse_m_key(bad).unwrap_err().message.contains("secret"));
        }
    }

    #[test]
    fn reads_the_keys_that_opensm_caches() {
        let keys = parse_port_keys("0x0000000000000011 0x00000000000000ff\n\n0x12 0xsecret\n");
        assert_eq!(keys.value[&Guid::from(0x11)], MKey::new(0xFF));
        assert_eq!(
            keys.problems,
            [Problem::new(3, "skipped; expected 0xGUID 0xKEY")]
        );
    }

    #[test]
    fn reads_the_neighbors_that_opensm_caches() {
        let neighbors = parse_neighbor_guids("0x0000000000000011:1 0x0000000000000020:17\n\n");
        let near = OpenSmPort {
            port_guid: Guid::from(0x11),
            number: 1,
        };
        assert_eq!(neighbors.value[&near], Guid::from(0x20));
    }
}
