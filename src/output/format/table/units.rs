//! Numbers as people read them.

const BITS_PER_BYTE: f64 = 8.0;
const SI_PREFIXES: [&str; 6] = ["k", "M", "G", "T", "P", "E"];

/// Three digits and an SI prefix, such as `12.3 GB`.
pub(crate) fn scaled(mut value: f64, unit: &str) -> String {
    // Each limit below is where rounding would bring a fourth digit.
    let mut prefix = "";
    for larger_prefix in SI_PREFIXES {
        if value >= 999.5 {
            value /= 1000.0;
            prefix = larger_prefix;
        }
    }
    let is_exact = prefix.is_empty() && value.fract() == 0.0;
    let decimals = match value {
        _ if is_exact => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    let space = if unit.is_empty() { "" } else { " " };
    format!("{value:.decimals$}{space}{prefix}{unit}")
}

pub(crate) fn bit_rate(bytes_per_second: f64) -> String {
    scaled((BITS_PER_BYTE * bytes_per_second).round(), "b/s")
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_three_digits() {
        assert_eq!(scaled(0.0, "B"), "0 B");
        assert_eq!(scaled(28.8, "B"), "28.8 B");
        assert_eq!(scaled(999.0, "B"), "999 B");
        assert_eq!(scaled(999.6, "B"), "1.00 kB");
        assert_eq!(scaled(12_340_000_000.0, "B"), "12.3 GB");
        assert_eq!(scaled(7.4e19, "B"), "74.0 EB");
    }
}
