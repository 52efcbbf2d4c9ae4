//! A period of the past, for the views that can show one in place of the present.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result};
use jiff::{Timestamp, ZonedDateTime};
use serde::Serialize;

use super::{past::read_past, query::Query, status::VerdictView};
use crate::{
    input::Moment,
    model::{Chronicle, Fabric, Finding, Period, Verdict, local_time, printable},
    query::{AskedPeriod, Scope, findings_of_period, verdict_on_period},
};

pub(super) struct Past {
    /// That of `check --since --until`, on all fabrics.
    pub verdict: Verdict,
    /// `None` if the verdict says why there is none.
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

    pub fn findings_about(&self, fabric: &Fabric, scope: &Scope) -> Vec<Finding> {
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
            let [since, until] = [since, until].map(local_time);
            format!("--since '{since}' --until '{until}'")
        };
        PeriodView {
            verdict: VerdictView::new(&self.verdict),
            flags: self.record.as_ref().map(flags),
        }
    }
}
