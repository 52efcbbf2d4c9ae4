//! A GUID in each of the ways that the stock tools print one.

use crate::model::Guid;

const HEX_DIGITS: usize = 16;

/// Takes `0x0c42a10300002a31` with or without its `0x`, sysfs's `0c42:a103:0000:2a31`, the bytes of
/// `ip link`, ibnetdiscover's `H-0c42a10300002a31`, and a GID of any subnet.
pub(super) fn parse_guid(word: &str) -> Option<Guid> {
    const PREFIXES: [&str; 3] = ["h-", "s-", "r-"];

    let word = word.trim().to_ascii_lowercase();
    if word.starts_with("0x") {
        return Guid::from_hex(&word);
    }
    // The eight bytes of `ip link` would pass for an address too.
    if let Ok(gid) = word.parse::<std::net::Ipv6Addr>()
        && word.split(':').any(|group| group.len() != 2)
    {
        return Some(Guid::from(gid.to_bits() as u64));
    }
    let mut without_prefixes = PREFIXES
        .iter()
        .filter_map(|prefix| word.strip_prefix(prefix));
    let groups: Vec<_> = without_prefixes
        .next()
        .unwrap_or(&word)
        .split(':')
        .collect();
    let digits = match groups.len() {
        4 => groups.iter().map(|group| format!("{group:0>4}")).collect(),
        1 | 8 => groups.concat(),
        _ => return None,
    };
    (digits.len() == HEX_DIGITS).then(|| Guid::from_hex(&digits))?
}
