//! Judging one local port's error counters. Only what has risen since the last check can fail it:
//! counts since boot say nothing of whether a host is fit now.

use std::time::Duration;

use super::{expectations::Expectations, fault::Fault};
use crate::{
    analysis::bit_errors::{ERRORS_OF_TRAINING, PHYSICAL_ERRORS, RecentErrors, counts_bad_bits},
    input::sysfs::HostPort,
    model::{Counter, CounterSet, CounterValue, Counts, ExceededLimit, LocalFault, Severity},
    state::SinceLastCheck,
};

/// However close together two checks are, this many bit errors do not drain a node.
const HARMLESS_BIT_ERRORS: u64 = 10;
/// Bursts that get the better of the link are a fault from one in this long.
const BURST_PERIOD: Duration = Duration::from_hours(1);

/// `change` is `None` if no earlier check has left this port's counters.
pub(super) fn faults_of(
    port: &HostPort,
    change: Option<&SinceLastCheck>,
    expected: &Expectations,
) -> Vec<Fault> {
    let counters = port.error_counters();
    let mut faults = Vec::new();
    for (counter, value) in counters.iter() {
        if let Some(limit) = expected.limits.get(counter).filter(|&limit| value > limit) {
            let exceeded = ExceededLimit {
                counter,
                value,
                limit,
            };
            faults.push(Fault::warning(LocalFault::OverLimit(exceeded)));
        }
    }

    // A counter that has a limit is judged by that alone.
    let of_own_link = |counts: &Counts| -> Box<[CounterValue]> {
        let judged = PHYSICAL_ERRORS.into_iter().chain([Counter::LinkDowned]);
        let unlimited = judged.filter(|&counter| expected.limits.get(counter).is_none());
        let nonzero = |counter| {
            let value = counts.get(counter).filter(|&value| value > 0)?;
            Some(CounterValue { counter, value })
        };
        unlimited.filter_map(nonzero).collect()
    };
    let counts = of_own_link(&counters);
    if let Some(change) = change
        && let rises = of_own_link(&change.rises)
        && !rises.is_empty()
    {
        faults.extend(faults_of_rises(port, rises, change, expected));
    } else if !counts.is_empty() {
        let shown: CounterSet = counts.iter().map(|count| count.counter).collect();
        faults.push(Fault {
            severity: Severity::Info,
            cause: LocalFault::OldErrors {
                counts,
                saturated: port.saturated_counters() & shown,
                is_first_check: change.is_none(),
                last_rise: change.and_then(|change| change.earlier_rise),
            },
        });
    }
    faults
}

fn faults_of_rises(
    port: &HostPort,
    rises: Box<[CounterValue]>,
    change: &SinceLastCheck,
    expected: &Expectations,
) -> Vec<Fault> {
    let most_of = |is_chosen: fn(Counter) -> bool| {
        let chosen = rises.iter().filter(|rise| is_chosen(rise.counter));
        chosen.map(|rise| rise.value).max().unwrap_or(0)
    };
    let falls = most_of(|counter| counter == Counter::LinkDowned);
    let bursts = most_of(|counter| counter != Counter::LinkDowned && !counts_bad_bits(counter));
    // A link makes errors of every kind while it falls and trains, as when its switch restarts.
    let bit_errors =
        most_of(counts_bad_bits).saturating_sub(falls.saturating_mul(ERRORS_OF_TRAINING));
    let burst_periods = change.seconds / BURST_PERIOD.as_secs_f64();
    let errors = RecentErrors {
        bit_errors: if bit_errors > HARMLESS_BIT_ERRORS {
            bit_errors
        } else {
            0
        },
        has_failed: falls == 0 && bursts as f64 >= burst_periods.max(1.0),
        seconds: change.seconds,
        rate: port.link_rate(),
    };
    let severity = errors.assess(expected.bit_error_rate).severity;

    let mut faults = vec![Fault {
        severity: severity.min(Severity::Warning),
        cause: LocalFault::NewErrors {
            rises,
            seconds: change.seconds,
        },
    }];
    if falls > 0 && change.recent_falls >= expected.flaps_per_hour.into() {
        let falls = change.recent_falls;
        faults.push(Fault::warning(LocalFault::Flapping { falls }));
    }
    faults
}
