//! Files of M_Keys. No message quotes them, since any part of a line may be a key.

use rustc_hash::FxHashMap;

use super::{Problem, c_integer, uncommented_lines};
use crate::{mad::MKey, model::Guid};

pub(crate) fn parse_m_key(text: &str) -> Result<MKey, Problem> {
    const EXPECTED: &str = "expected one M_Key and nothing else, as 0x and up to 16 hex digits";
    let mut lines = uncommented_lines(text);
    let (number, line) = lines.next().ok_or_else(|| Problem::new(1, EXPECTED))?;
    // `0000000000000017` could be meant as hex, and a wrong key floods the SM with traps.
    let is_ambiguous =
        line.len() > 1 && line.starts_with('0') && !line[1..].starts_with(['x', 'X']);
    let key = c_integer(line)
        .filter(|_| !is_ambiguous)
        .ok_or_else(|| Problem::new(number, EXPECTED))?;
    lines.next().map_or(Ok(MKey::new(key)), |(number, _)| {
        Err(Problem::new(number, EXPECTED))
    })
}

fn parse_pairs<K: Eq + std::hash::Hash, V>(
    text: &str,
    form: &str,
    parse: impl Fn(&str, &str) -> Option<(K, V)>,
) -> (FxHashMap<K, V>, Vec<Problem>) {
    let (mut pairs, mut problems) = (FxHashMap::default(), Vec::new());
    for (number, line) in uncommented_lines(text) {
        match line
            .split_once(char::is_whitespace)
            .and_then(|(key, value)| parse(key, value.trim()))
        {
            Some((key, value)) => drop(pairs.insert(key, value)),
            None => problems.push(Problem::new(number, format!("skipped; expected {form}"))),
        }
    }
    (pairs, problems)
}

/// OpenSM's `guid2mkey`: the key of each port GUID.
pub(crate) fn parse_guid2mkey(text: &str) -> (FxHashMap<Guid, MKey>, Vec<Problem>) {
    parse_pairs(text, "0xGUID 0xKEY", |guid, key| {
        Some((Guid::from_hex(guid)?, MKey::new(c_integer(key)?)))
    })
}

/// OpenSM's `neighbors`: the port GUID beyond each port.
pub(crate) fn parse_neighbors(text: &str) -> (FxHashMap<(Guid, u8), Guid>, Vec<Problem>) {
    let end = |text: &str| {
        text.split_once(':')
            .and_then(|(guid, port)| Guid::from_hex(guid).zip(port.parse::<u8>().ok()))
    };
    parse_pairs(text, "0xGUID:PORT 0xGUID:PORT", |near, far| {
        Some((end(near)?, end(far)?.0))
    })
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
    fn reads_opensm_caches() {
        let (keys, problems) =
            parse_guid2mkey("0x0000000000000011 0x00000000000000ff\n\n0x12 0xsecret\n");
        assert_eq!(keys[&Guid(0x11)], MKey::new(0xFF));
        assert_eq!(
            problems,
            [Problem::new(3, "skipped; expected 0xGUID 0xKEY")]
        );
        let (neighbors, _) = parse_neighbors("0x0000000000000011:1 0x0000000000000020:17\n\n");
        assert_eq!(neighbors[&(Guid(0x11), 1)], Guid(0x20));
    }
}
