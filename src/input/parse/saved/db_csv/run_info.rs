//! The section RUN_INFO: when and how ibdiagnet was run.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use super::sections::{SectionName, Sections};

const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub(super) struct RunInfo {
    pub time: Option<SystemTime>,
    /// For how long it waited between its two readings of the counters.
    pub pause: Duration,
}

impl RunInfo {
    pub fn read(sections: &Sections) -> Self {
        let row = sections.rows(SectionName::RunInfo).next();
        let cell = |heading| row.as_ref()?.text(heading);
        Self {
            time: cell("Date").and_then(parse_date),
            pause: cell("Args").and_then(pause_in).unwrap_or(DEFAULT_PAUSE),
        }
    }
}

/// Such as `2025-03-31 23:43:18 UTC +0000`. The zone's name says less than its offset.
fn parse_date(text: &str) -> Option<SystemTime> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let [day, time, .., offset] = words[..] else {
        return None;
    };
    let timestamp = Timestamp::strptime("%F %T %z", format!("{day} {time} {offset}"));
    timestamp.ok()?.try_into().ok()
}

fn pause_in(arguments: &str) -> Option<Duration> {
    let mut words = arguments.split([' ', '=']).filter(|word| !word.is_empty());
    words.find(|word| word.trim_start_matches('-') == "pm_pause_time")?;
    let seconds: u32 = words.next()?.parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}
