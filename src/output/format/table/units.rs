//! Numbers as people read them.

/// Three digits and an SI prefix, such as `12.3 GB`.
pub(crate) fn scaled(value: f64, unit: &str) -> String {
    let mut value = value;
    let mut prefixes = ["k", "M", "G", "T", "P", "E"].into_iter();
    let mut prefix = "";
    while value >= 999.5
        && let Some(next) = prefixes.next()
    {
        (value, prefix) = (value / 1000.0, next);
    }
    let decimals = match value {
        _ if prefix.is_empty() && value.fract() == 0.0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    let space = if unit.is_empty() { "" } else { " " };
    format!("{value:.decimals$}{space}{prefix}{unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_three_digits() {
        let shown =
            [0.0, 28.8, 999.0, 999.6, 12_340_000_000.0, 7.4e19].map(|value| scaled(value, "B"));
        assert_eq!(
            shown,
            ["0 B", "28.8 B", "999 B", "1.00 kB", "12.3 GB", "74.0 EB"]
        );
    }
}
