//! A period of the past, for the views that can show one in place of the present.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use serde::Serialize;

use super::{
    past::{Archive, read_past},
    query::Query,
    status::VerdictView,
};
use crate::{
    input::Moment,
    model::{Chronicle, Fabric, Finding, Period, Verdict, printable},
    query::{AskedPeriod, Scope, findings_of_period, verdict_on_period},
    state::{CablingCache, jobs::JobBook},
};

pub(super) struct Past {
    /// That of `check --since --until`, on all fabrics.
    pub verdict: Verdict,
    /// What other verdicts on the period are made from, if it was read.
    record: Option<Record>,
}

struct Record {
    chronicle: Chronicle,
    asked: AskedPeriod,
    now: Timestamp,
}

#[derive(Debug, Serialize)]
pub(super) struct PeriodView {
    verdict: VerdictView,
    /// What gives the same verdict in a shell.
    flags: Option<String>,
}

impl Query {
    /// `None` for the present.
    pub(super) fn period(&self) -> Option<Result<AskedPeriod>> {
        let text = self.at.as_ref()?;
        let asked = || {
            let moment: Moment = text.parse().map_err(anyhow::Error::msg)?;
            let asked = AskedPeriod::of_verdict(None, None, Some(moment), &ZonedDateTime::now())?;
            let since = asked.context("no time is given")?.since;
            let length = Duration::from_mins(self.minutes.unwrap_or(1).into());
            let until = since.checked_add(length).ok();
            Ok(AskedPeriod { since, until })
        };
        Some(asked())
    }

    /// What the events or the jobs must lie in. Nothing lies in a period that cannot be read.
    pub(super) fn bounds(&self) -> Period {
        let moment = |milliseconds: Option<i64>| Timestamp::from_millisecond(milliseconds?).ok();
        let until = moment(self.until).unwrap_or(Timestamp::MAX);
        match self.period() {
            None => Period {
                since: moment(self.since).unwrap_or(Timestamp::MIN),
                until,
            },
            Some(Ok(asked)) => Period {
                since: asked.since,
                until: asked.until.map_or(until, |it| it.min(until)),
            },
            Some(Err(_)) => Period {
                since: Timestamp::MAX,
                until: Timestamp::MIN,
            },
        }
    }
}

impl Past {
    /// `None` if the query is about the present.
    pub fn asked_by(query: &Query, directory: Option<&Path>) -> Option<Self> {
        let read = |asked: AskedPeriod| {
            let now = Timestamp::now();
            let directory = directory.context("no state is kept")?;
            let chronicle = read_past(directory, asked.up_to(now), None)?;
            Ok(Record {
                chronicle,
                asked,
                now,
            })
        };
        Some(match query.period()?.and_then(read) {
            Ok(record) => Self {
                verdict: verdict_on_period(&record.chronicle, None, record.asked, record.now),
                record: Some(record),
            },
            Err(error) => Self {
                verdict: Verdict::unknown(printable(&format!("{error:#}"))),
                record: None,
            },
        })
    }

    /// With the verdict of `check --job --since --until`.
    pub fn of_job(
        query: &Query,
        directory: Option<&Path>,
        cabling: &CablingCache,
        book: &JobBook,
        id: &str,
    ) -> Option<Self> {
        let asked = query.period()?.ok()?;
        let archive = Archive {
            directory: directory?,
            fabric: None,
            now: Timestamp::now(),
            cabling,
        };
        let verdict = match archive.job(book, id, asked) {
            Ok(report) => report.verdict,
            Err(error) => Verdict::unknown(printable(&format!("{error:#}"))),
        };
        Some(Self {
            verdict,
            record: None,
        })
    }

    pub fn findings_about(&self, fabric: &Fabric, scope: Scope) -> Vec<Finding> {
        let Some(Record {
            chronicle,
            asked,
            now,
        }) = &self.record
        else {
            return Vec::new();
        };
        findings_of_period(chronicle, &fabric.name, scope, *asked, *now)
    }

    pub fn view(&self) -> PeriodView {
        let flags = |Record { asked, now, .. }: &Record| {
            let Period { since, until } = asked.up_to(*now);
            // The shell may be in another zone than the daemon.
            let with_offset = |time: Timestamp| {
                let offset = TimeZone::system().to_offset(time);
                format!("{:.0}", time.display_with_offset(offset))
            };
            let [since, until] = [since, until].map(with_offset);
            format!("--since {since} --until {until}")
        };
        PeriodView {
            verdict: VerdictView::new(&self.verdict),
            flags: self.record.as_ref().map(flags),
        }
    }
}
