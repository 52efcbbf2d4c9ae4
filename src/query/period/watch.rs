//! How much of a period the sweeps vouch for.

use jiff::Timestamp;

use super::asked::AskedPeriod;
use crate::model::{Chronicle, FabricChronicle, Period, Time, WatchedPeriod};

impl AskedPeriod {
    /// As `up_to`, but it ends with the last sweep if that stands for the present.
    pub(super) fn on(
        self,
        chronicle: &Chronicle,
        fabric: &FabricChronicle,
        now: Timestamp,
    ) -> Period {
        let period = self.up_to(now);
        let Some(last) = fabric.last_stretch else {
            return period;
        };
        let last_sweep = last.period.until;
        let is_in_time = Time::from(now).since(last_sweep.into()) <= last.watcher.longest_pause;
        let stands_for_present = if last.watcher.is_daemon {
            chronicle.is_being_written
        } else {
            self.until.is_none() && self.since <= last_sweep
        };
        if !(is_in_time && stands_for_present) {
            return period;
        }
        Period {
            since: period.since.min(last_sweep),
            until: period.until.min(last_sweep),
        }
    }
}

pub(super) fn unwatched(
    chronicle: &Chronicle,
    fabric: &FabricChronicle,
    period: Period,
) -> Vec<Period> {
    let kept = Period {
        since: chronicle.kept_since,
        until: Timestamp::MAX,
    };
    period.without(
        fabric
            .stretches
            .iter()
            .filter_map(|it| it.period.within(kept)),
    )
}

/// The fabrics that a question about all of them has to answer for.
pub(super) fn fabrics_of(chronicle: &Chronicle) -> impl Iterator<Item = &FabricChronicle> {
    let is_only_one = chronicle.fabrics.len() == 1;
    let fabrics = chronicle.fabrics.iter();
    fabrics.filter(move |it| is_only_one || it.is_current || !it.stretches.is_empty())
}

/// A time counts as watched only if every fabric was.
pub(crate) fn watched_part(
    chronicle: &Chronicle,
    asked: AskedPeriod,
    now: Timestamp,
) -> WatchedPeriod {
    let parts = fabrics_of(chronicle).map(|fabric| {
        let period = asked.on(chronicle, fabric, now);
        WatchedPeriod::new(period, unwatched(chronicle, fabric, period))
    });
    together(parts, asked.up_to(now))
}

/// With no parts, nothing of `asked` was watched.
pub(super) fn together(parts: impl Iterator<Item = WatchedPeriod>, asked: Period) -> WatchedPeriod {
    let both = |a: WatchedPeriod, b: WatchedPeriod| {
        let period = Period {
            since: a.period.since.min(b.period.since),
            until: a.period.until.min(b.period.until),
        };
        WatchedPeriod::new(period, [a.unwatched, b.unwatched].concat())
    };
    parts
        .reduce(both)
        .unwrap_or_else(|| WatchedPeriod::new(asked, [asked]))
}
