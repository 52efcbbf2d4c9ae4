//! Lines and numbers, as all the text formats have them.

/// Enumerates the lines that are not blank, trimmed and numbered from 1.
///
/// A lone carriage return ends a line too, but only line feeds are counted.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.split('\n'))
        .flat_map(|(number, line)| line.split('\r').map(move |part| (number, part.trim())))
        .filter(|(_, line)| !line.is_empty())
}

/// As `lines`, without those that start with `#`.
pub(crate) fn uncommented_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).filter(|(_, line)| !line.starts_with('#'))
}

/// The text up to the first of those characters, or all of it if it has none.
pub(super) fn before<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split_once(ends).map_or(text, |(start, _)| start)
}

/// A number as C's `strtoull` reads it, which is how the stock tools read theirs: hex after `0x`,
/// octal after `0`, and else decimal.
pub(crate) fn c_integer(text: &str) -> Option<u64> {
    match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'0', ..] => u64::from_str_radix(text, 8).ok(),
        _ => text.parse().ok(),
    }
}
