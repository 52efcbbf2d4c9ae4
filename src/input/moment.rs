//! Times as people type them: `2h`, `03:00`, `yesterday 22:00`, `Jan 5 03:00` or RFC 3339.

use std::{str::FromStr, time::Duration};

use jiff::{
    SignedDuration, Timestamp, ZonedDateTime,
    civil::{Date, Time, Weekday},
    fmt::strtime,
    tz::{Offset, TimeZone},
};

const HOW_TO_WRITE: &str = "write it like 2h, 03:00, 'yesterday 22:00' or '2027-01-05 22:00'";
/// The 29th of February recurs within this many days.
const LONGEST_SEARCH_DAYS: usize = 8 * 366;

/// A time that may depend on the present.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Exact(Timestamp),
    Ago(Duration),
    Civil {
        day: Day,
        time: Time,
        /// `None` for this host's clock.
        offset: Option<Offset>,
        /// Whether it was typed without seconds.
        is_whole_minute: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Day {
    On(Date),
    DaysAgo(u8),
    // These three are the last such day on which the time has passed.
    Any,
    Weekday(Weekday),
    InMonth { month: i8, day: i8 },
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if let Some(time) = exact(text) {
            return Ok(Self::Exact(time));
        }
        let lower = text.to_ascii_lowercase();
        if lower == "now" {
            return Ok(Self::Ago(Duration::ZERO));
        }
        let age = lower
            .strip_suffix(" ago")
            .unwrap_or(text)
            .trim_start_matches('-');
        // A bare zero has no unit, and any other bare number is refused.
        if let Ok(age) = humantime::parse_duration(age) {
            return Ok(Self::Ago(age));
        }
        civil(&lower).ok_or(HOW_TO_WRITE)
    }
}

/// RFC 3339, the same with `UTC`, or seconds since 1970 as `@1799186400` or `1799186400.25`.
fn exact(text: &str) -> Option<Timestamp> {
    const EARLIEST_BARE_SECOND: f64 = 1e9;
    if let Ok(time) = text.replace(" UTC", "Z").parse() {
        return Some(time);
    }
    let seconds: f64 = text.trim_start_matches('@').parse().ok()?;
    let since_1970 = SignedDuration::try_from_secs_f64(seconds).ok()?;
    let is_meant = text.starts_with('@') || seconds >= EARLIEST_BARE_SECOND;
    Timestamp::from_duration(since_1970)
        .ok()
        .filter(|_| is_meant)
}

/// Rewrites the output of `date`, such as `Tue Jan  5 03:00:12 CET 2027`, as `2027-01-05 03:00:12 cet`.
fn from_date_command(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let [_weekday, month, day, time @ .., year] = &words[..] else {
        return None;
    };
    let date = Date::strptime("%b %d %Y", format!("{month} {day} {year}")).ok()?;
    Some(format!("{date} {}", time.join(" ")))
}

/// Of the names of zones it takes only this host's own, since `CST` is three different ones.
fn without_zone(text: &str) -> (&str, Option<Offset>) {
    let Some((rest, zone)) = text.rsplit_once(' ') else {
        return (text, None);
    };
    let numeric = ["%z", "%:z"]
        .iter()
        .find_map(|format| strtime::parse(format, zone).ok()?.offset());
    let local = TimeZone::system();
    let half_a_year = SignedDuration::from_hours(183 * 24);
    let seasons = [Timestamp::now(), Timestamp::now() - half_a_year];
    let own = seasons.map(|time| local.to_offset_info(time)).into_iter();
    let mut own = own.filter(|it| it.abbreviation().eq_ignore_ascii_case(zone));
    let offset = match zone {
        "utc" | "gmt" | "z" => Some(Offset::UTC),
        _ => numeric.or(own.next().map(|it| it.offset())),
    };
    (if offset.is_some() { rest } else { text }, offset)
}

fn civil(text: &str) -> Option<Moment> {
    let rewritten = from_date_command(text);
    let (text, offset) = without_zone(rewritten.as_deref().unwrap_or(text));
    let text = text
        .replace(" am", "am")
        .replace(" pm", "pm")
        .replace(" at ", " ");
    // Slurm joins the two with a T.
    let is_iso = text.starts_with(|it: char| it.is_ascii_digit()) && text.contains('-');
    let text = if is_iso { text.replace('t', " ") } else { text };
    let (day, last_word) = text.rsplit_once(' ').unwrap_or(("", &text));
    let (day, time, is_whole_minute) = match time_of_day(last_word) {
        Some(time) => (day, time, last_word.matches(':').count() < 2),
        None => (&*text, Time::midnight(), false),
    };
    Some(Moment::Civil {
        day: day_in(day.trim()).filter(|_| !text.is_empty())?,
        time,
        offset,
        is_whole_minute,
    })
}

fn time_of_day(word: &str) -> Option<Time> {
    const FORMATS: [&str; 5] = ["%H:%M", "%H:%M:%S%.f", "%I%P", "%I:%M%P", "%I:%M:%S%P"];
    match word {
        "midnight" => return Some(Time::midnight()),
        "noon" => return Time::new(12, 0, 0, 0).ok(),
        _ => {}
    }
    // Python's logging puts a comma before the milliseconds.
    let word = word.replace(',', ".");
    FORMATS
        .iter()
        .find_map(|format| Time::strptime(format, &word).ok())
}

fn day_in(words: &str) -> Option<Day> {
    const FORMATS: [&str; 8] = [
        "%Y-%m-%d", "%Y/%m/%d", "%A", "%a", "%b %d", "%B %d", "%d %b", "%d %B",
    ];
    match words {
        "" => return Some(Day::Any),
        "today" => return Some(Day::DaysAgo(0)),
        "yesterday" => return Some(Day::DaysAgo(1)),
        _ => {}
    }
    let words = words.strip_prefix("last ").unwrap_or(words);
    let parsed = FORMATS
        .iter()
        .find_map(|format| strtime::parse(format, words).ok())?;
    if parsed.year().is_some() {
        return parsed.to_date().ok().map(Day::On);
    }
    if let Some(weekday) = parsed.weekday() {
        return Some(Day::Weekday(weekday));
    }
    const LEAP_YEAR: i16 = 2000;
    let (month, day) = parsed.month().zip(parsed.day())?;
    Date::new(LEAP_YEAR, month, day).ok()?;
    Some(Day::InMonth { month, day })
}

impl Moment {
    pub fn at_present(self, now: &ZonedDateTime) -> Timestamp {
        self.before(now.timestamp(), now)
    }

    /// A time without a date is the last such time up to `latest`, so that `--since 22:00 --until
    /// 03:00` is one night.
    pub fn before(self, latest: Timestamp, now: &ZonedDateTime) -> Timestamp {
        let time = match self {
            Self::Exact(time) => Some(time),
            Self::Ago(age) => now.timestamp().checked_sub(age).ok(),
            Self::Civil {
                day, time, offset, ..
            } => {
                let zone = offset.map_or_else(|| now.time_zone().clone(), TimeZone::fixed);
                local_time(
                    day,
                    time,
                    latest,
                    &ZonedDateTime::new(now.timestamp(), zone),
                )
            }
        };
        time.unwrap_or_default().max(Timestamp::UNIX_EPOCH)
    }

    /// How long the moment lasts: `03:00` means all of that minute.
    pub fn length(self) -> Duration {
        match self {
            Self::Civil {
                is_whole_minute: true,
                ..
            } => Duration::from_millis(59_999),
            _ => Duration::ZERO,
        }
    }
}

fn local_time(day: Day, time: Time, latest: Timestamp, now: &ZonedDateTime) -> Option<Timestamp> {
    let zone = now.time_zone();
    let on = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();
    let is_meant = |date: &Date| match day {
        Day::Weekday(weekday) => date.weekday() == weekday,
        Day::InMonth { month, day } => date.month() == month && date.day() == day,
        _ => true,
    };
    let going_back = |from: Date| std::iter::successors(Some(from), |it| it.yesterday().ok());
    match day {
        Day::On(date) => on(date),
        Day::DaysAgo(days) => on(going_back(now.date()).nth(days.into())?),
        _ => {
            let dates = going_back(zone.to_datetime(latest).date()).take(LONGEST_SEARCH_DAYS);
            dates
                .filter(is_meant)
                .filter_map(on)
                .find(|&it| it <= latest)
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::{TimeZone, offset};

    use super::*;

    /// A Wednesday morning.
    fn now() -> ZonedDateTime {
        let time: Timestamp = "2027-01-06T09:00+01:00".parse().unwrap();
        ZonedDateTime::new(time, TimeZone::fixed(offset(1)))
    }

    fn local(time: Timestamp) -> String {
        now()
            .time_zone()
            .to_datetime(time)
            .strftime("%F %T")
            .to_string()
    }

    #[test]
    fn a_time_is_taken_as_people_and_logs_write_it() {
        for (text, expected) in [
            ("2h", "2027-01-06 07:00:00"),
            ("90 minutes ago", "2027-01-06 07:30:00"),
            ("now", "2027-01-06 09:00:00"),
            ("03:00", "2027-01-06 03:00:00"),
            ("3:05:07", "2027-01-06 03:05:07"),
            ("22:00", "2027-01-05 22:00:00"),
            ("midnight", "2027-01-06 00:00:00"),
            ("yesterday noon", "2027-01-05 12:00:00"),
            ("3am", "2027-01-06 03:00:00"),
            ("11:30 PM", "2027-01-05 23:30:00"),
            ("Yesterday 02:00", "2027-01-05 02:00:00"),
            ("yesterday at 22:00", "2027-01-05 22:00:00"),
            ("today", "2027-01-06 00:00:00"),
            ("monday 22:00", "2027-01-04 22:00:00"),
            ("Dec 31 23:59:01", "2026-12-31 23:59:01"),
            ("Jan  5 03:00:00", "2027-01-05 03:00:00"),
            ("2027-01-05", "2027-01-05 00:00:00"),
            ("2027-01-05 3:00", "2027-01-05 03:00:00"),
            ("2027-01-05T03:00:12", "2027-01-05 03:00:12"),
            ("2027-01-05 03:00:12,345", "2027-01-05 03:00:12"),
            ("2027-01-05T02:00:00Z", "2027-01-05 03:00:00"),
            ("2027-01-05 02:00:00 UTC", "2027-01-05 03:00:00"),
            ("07:35 UTC", "2027-01-06 08:35:00"),
            ("2027-01-05 07:35:00 +0300", "2027-01-05 05:35:00"),
            ("yesterday 22:00 -05:00", "2027-01-06 04:00:00"),
            ("Tue Jan  5 02:00:12 UTC 2027", "2027-01-05 03:00:12"),
            ("Tue Jan  5 02:00:12 PM UTC 2027", "2027-01-05 15:00:12"),
            ("Tue Jan 5 03:00:12 2027", "2027-01-05 03:00:12"),
            ("@1799114400", "2027-01-05 03:00:00"),
            ("1799114400.25", "2027-01-05 03:00:00"),
        ] {
            let moment: Moment = text.parse().unwrap_or_else(|_| panic!("{text}"));
            assert_eq!(local(moment.at_present(&now())), expected, "{text}");
        }
        for text in [
            "",
            "17",
            "25:00",
            "Feb 30",
            "soon",
            "03:00 XYZ",
            "2027-13-01",
            "NaN",
            "1e99",
        ] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_start_without_a_date_comes_before_its_end() {
        let [since, until] = ["08:00", "03:00"].map(|it| it.parse::<Moment>().unwrap());
        let until = until.at_present(&now());
        assert_eq!(local(since.before(until, &now())), "2027-01-05 08:00:00");
    }
}
