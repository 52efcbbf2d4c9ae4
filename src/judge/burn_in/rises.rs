//! What one port has counted between two readings that may be days apart.

use crate::model::{
    BurnInEnd, Counter, CounterGroup, CounterRise, Doubt, End, ErrorStage, Phy, Reading,
};

/// The first counts packets that an earlier link has spoilt. The others count management and
/// multicast packets that were dropped on purpose, and rise on any working fabric.
const NOT_OF_THE_CABLE: [Counter; 4] = [
    Counter::RcvRemotePhysicalErrors,
    Counter::RcvSwitchRelayErrors,
    Counter::Vl15Dropped,
    Counter::Qp1Dropped,
];

pub(super) fn compare(end: End, before: Option<&Reading>, now: Option<&Reading>) -> BurnInEnd {
    let (Some(before), Some(now)) = (before, now) else {
        let doubt = if now.is_none() {
            Doubt::Unread
        } else {
            Doubt::NotInBaseline
        };
        return BurnInEnd::new(end, Some(doubt));
    };

    let mut rises = Vec::new();
    let mut doubt = was_cleared_unseen(before, now).then_some(Doubt::Cleared);
    for counter in CounterGroup::Errors.counters() {
        if NOT_OF_THE_CABLE.contains(&counter) {
            continue;
        }
        if now.is_saturated(counter) {
            doubt = doubt.or(Some(Doubt::Saturated));
        }
        match rise_of(counter, before, now) {
            Some(0) | None => {}
            Some(by) => rises.push(CounterRise { counter, by }),
        }
    }
    BurnInEnd {
        rises,
        ..BurnInEnd::new(end, doubt)
    }
}

/// The effective bit error rate since `before`. If the device's counters were cleared meanwhile, or
/// the baseline has none, its own average is the nearest that is known.
pub(super) fn effective_ber(before: Option<&Phy>, now: &Phy) -> Option<f64> {
    const ERRORS_TO_TELL: u64 = 3;

    let Some(counts) = now.counts else {
        return now.effective_ber;
    };
    let rise = before.and_then(|before| counts.since(&before.counts?));
    let counts = rise.unwrap_or(counts);
    if counts.effective_errors < ERRORS_TO_TELL {
        return None;
    }
    counts.rate(ErrorStage::Effective)
}

/// Traffic counters give a clearing away even where the error counters were at zero. If ibmon kept
/// totals all along, nothing was lost by it.
fn was_cleared_unseen(before: &Reading, now: &Reading) -> bool {
    now.counters().iter().any(|(counter, value)| {
        let old = before.counters().get(counter);
        let has_fallen = old.is_some_and(|old| value < old) && !now.is_saturated(counter);
        has_fallen && rise_of_total(counter, before, now).is_none_or(|rise| rise <= value)
    })
}

/// A counter that fell has counted from zero since. One that is full and yet lower has only lost its
/// 64-bit form.
fn rise_of(counter: Counter, before: &Reading, now: &Reading) -> Option<u64> {
    let value = now.counters().get(counter)?;
    let old = before.counters().get(counter)?;
    let after_fall = if now.is_saturated(counter) { 0 } else { value };
    let at_least = value.checked_sub(old).unwrap_or(after_fall);
    Some(at_least.max(rise_of_total(counter, before, now).unwrap_or(0)))
}

fn rise_of_total(counter: Counter, before: &Reading, now: &Reading) -> Option<u64> {
    let total = now.totals()?.get(counter)?;
    total.checked_sub(before.totals()?.get(counter)?)
}
