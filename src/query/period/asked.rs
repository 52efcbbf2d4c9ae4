//! The period that `since`, `until` and `at` mean together, as flags or in a URL.

use jiff::{Timestamp, ZonedDateTime};

use crate::{input::Moment, model::Period};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct AskedPeriod {
    pub since: Timestamp,
    /// `None` for the present.
    pub until: Option<Timestamp>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum BadPeriod {
    #[error("--until is before --since; swap them, or go further back with --since")]
    Reversed,
    #[error("that time is yet to come; give one that has passed")]
    InFuture,
    #[error("give either --at, or --since and --until")]
    Both,
}

impl AskedPeriod {
    /// Without a start it goes back as far as can be.
    pub fn between(
        since: Option<Moment>,
        until: Option<Moment>,
        now: &ZonedDateTime,
    ) -> Result<Self, BadPeriod> {
        let until = until.map(|it| it.at_present(now));
        let latest = until.unwrap_or(Timestamp::MAX).min(now.timestamp());
        let since = since.map(|it| it.before(latest, now)).unwrap_or_default();
        if until.is_some_and(|until| until < since) {
            return Err(BadPeriod::Reversed);
        }
        Ok(Self { since, until })
    }

    /// `None` if no time is given. Nothing can give a verdict on the future.
    pub fn of_verdict(
        since: Option<Moment>,
        until: Option<Moment>,
        at: Option<Moment>,
        now: &ZonedDateTime,
    ) -> Result<Option<Self>, BadPeriod> {
        /// The clocks of a client and a daemon may be this far apart.
        const SLACK_SECONDS: i64 = 5;
        let asked = match (since, until, at) {
            (None, None, None) => return Ok(None),
            (None, None, Some(moment)) => {
                let since = moment.at_present(now);
                let until = since.checked_add(moment.length()).ok();
                Self { since, until }
            }
            (.., Some(_)) => return Err(BadPeriod::Both),
            (.., None) => Self::between(since, until, now)?,
        };
        if asked.since.duration_since(now.timestamp()).as_secs() > SLACK_SECONDS {
            return Err(BadPeriod::InFuture);
        }
        Ok(Some(asked))
    }

    /// The part of it that is also in that period.
    pub fn within(self, other: Period) -> Option<Self> {
        let whole = Period {
            since: self.since,
            until: self.until.unwrap_or(Timestamp::MAX),
        };
        let Period { since, until } = whole.within(other)?;
        let until = (until < Timestamp::MAX).then_some(until);
        Some(Self { since, until })
    }

    pub fn up_to(self, now: Timestamp) -> Period {
        Period {
            since: self.since.min(now),
            until: self.until.map_or(now, |until| until.min(now)),
        }
    }
}
