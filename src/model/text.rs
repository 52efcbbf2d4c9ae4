//! Small pieces of text for people.

use std::fmt::Display;

use itertools::Itertools;

/// Makes text from outside safe to show. Whatever could move a cursor, start a line or reverse the
/// text around it becomes a space. At the end it is dropped instead, since `echo name >node_desc`
/// leaves a newline there.
pub(crate) fn printable(text: &str) -> String {
    text.trim_end_matches(is_unsafe).replace(is_unsafe, " ")
}

fn is_unsafe(c: char) -> bool {
    let breaks_or_turns_text = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_not_allowed_in_xml = matches!(c, '\u{fffe}' | '\u{ffff}');
    c.is_control() || breaks_or_turns_text || is_not_allowed_in_xml
}

/// Such as `1 switch` or `3 switches`.
pub(crate) fn count_of(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// Such as `a, b, c and 5 more`.
pub(crate) fn first_few(items: &[impl Display]) -> String {
    const MAX_NAMED: usize = 3;
    let named = items.iter().take(MAX_NAMED).join(", ");
    match items.len().saturating_sub(MAX_NAMED) {
        0 => named,
        left_out => format!("{named} and {left_out} more"),
    }
}

/// Such as `1-4, 7`, from numbers in rising order.
pub(crate) fn ranges(numbers: &[u8]) -> String {
    let runs = numbers
        .chunk_by(|a, b| a.checked_add(1) == Some(*b))
        .map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
    runs.collect::<Vec<_>>().join(", ")
}

/// Such as `40 s` or `3 h`, in the largest unit of which there are at least two.
pub(crate) fn time_span(seconds: f64) -> String {
    const MINUTE: f64 = 60.0;
    const HOUR: f64 = 60.0 * MINUTE;
    const DAY: f64 = 24.0 * HOUR;
    if seconds >= 2.0 * DAY {
        format!("{:.0} days", seconds / DAY)
    } else if seconds >= 2.0 * HOUR {
        format!("{:.0} h", seconds / HOUR)
    } else if seconds >= 2.0 * MINUTE {
        format!("{:.0} min", seconds / MINUTE)
    } else if seconds >= 1.0 {
        format!("{seconds:.0} s")
    } else {
        format!("{seconds:.1} s")
    }
}

/// As the administrator's clock shows it.
pub(crate) fn local_time(time: jiff::Timestamp) -> String {
    let zone = jiff::tz::TimeZone::system();
    zone.to_datetime(time).strftime("%F %T").to_string()
}

/// The same with its zone, for a sentence that a daemon may send to a shell in another.
pub(crate) fn zoned_time(time: jiff::Timestamp) -> String {
    format!("{} {}", local_time(time), zone_at(time))
}

/// Such as `CET`.
pub(crate) fn zone_at(time: jiff::Timestamp) -> String {
    let zone = jiff::tz::TimeZone::system();
    zone.to_offset_info(time).abbreviation().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_runs_of_numbers() {
        assert_eq!(ranges(&[1, 2, 3, 4, 7, 9, 10]), "1-4, 7, 9-10");
    }

    #[test]
    fn keeps_text_and_defuses_controls() {
        assert_eq!(printable("a \"b\"  #c, [é] \\"), "a \"b\"  #c, [é] \\");
        assert_eq!(printable("a\x1b[2J\nb\u{202e}c\u{9b}d\r\n"), "a [2J b c d");
    }
}
