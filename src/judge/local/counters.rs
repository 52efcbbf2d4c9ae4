//! Judging one local port's error counters. Only what has risen since the last check can fail it:
//! counts since boot say nothing of whether a host is fit now.

use super::{expectations::Expectations, fault::Fault};
use crate::{
    input::sysfs::HostPort,
    judge::bit_errors::{PHYSICAL_ERRORS, RecentErrors, counts_bad_bits},
    model::{
        Counter, CounterSet, CounterValue, Counts, ERRORS_OF_TRAINING, ExceededLimit, LocalFault,
        SaturatedPort, Severity, per_hour,
    },
    state::{Interval, SinceLastCheck},
};

/// However close together two checks are, this many bit errors do not drain a node.
const HARMLESS_BIT_ERRORS: u64 = 10;
/// A working host has been seen with this many overruns on each port, and no fall since its start.
const BURSTS_OF_TRAINING: u64 = 15;

/// `change` is `None` if no earlier check has left this port's counters.
pub(super) fn faults_of(
    port: &HostPort,
    change: Option<&SinceLastCheck>,
    expected: &Expectations,
) -> Vec<Fault> {
    let judge = PortJudge { port, expected };
    let mut faults = judge.over_limits();
    let of_rises = change
        .map(|change| judge.of_rises(change))
        .unwrap_or_default();
    if of_rises.is_empty() {
        faults.extend(judge.of_old_counts(change));
    }
    faults.extend(of_rises);
    faults
}

struct PortJudge<'a> {
    port: &'a HostPort,
    expected: &'a Expectations,
}

impl PortJudge<'_> {
    fn over_limits(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (counter, value) in self.port.error_counters().iter() {
            if let Some(limit) = self
                .expected
                .limits
                .get(counter)
                .filter(|&limit| value > limit)
            {
                let exceeded = ExceededLimit {
                    counter,
                    value,
                    limit,
                };
                faults.push(Fault::warning(LocalFault::OverLimit(exceeded)));
            }
        }
        faults
    }

    /// Those that blame the port's own link. A counter that has a limit is judged by that alone.
    fn judged_among(&self, counts: &Counts) -> Box<[CounterValue]> {
        let of_own_link = PHYSICAL_ERRORS.into_iter().chain([Counter::LinkDowned]);
        let unlimited = of_own_link.filter(|&counter| self.expected.limits.get(counter).is_none());
        let nonzero = |counter| {
            let value = counts.get(counter).filter(|&value| value > 0)?;
            Some(CounterValue { counter, value })
        };
        unlimited.filter_map(nonzero).collect()
    }

    /// `None` if none of them is stuck at its maximum.
    fn saturated_among(&self, counts: &[CounterValue]) -> Option<SaturatedPort> {
        let counters: CounterSet = counts.iter().map(|count| count.counter).collect();
        let saturated = self.port.saturated_counters() & counters;
        SaturatedPort::local(&self.port.source, self.port.guid, saturated)
    }

    fn of_old_counts(&self, change: Option<&SinceLastCheck>) -> Option<Fault> {
        let counts = self.judged_among(&self.port.error_counters());
        if counts.is_empty() {
            return None;
        }
        let cause = LocalFault::OldErrors {
            saturated: self.saturated_among(&counts),
            counts,
            is_first_check: change.is_none(),
            last_rise: change.and_then(|change| change.earlier_rise),
        };
        Some(Fault {
            severity: Severity::Info,
            cause,
        })
    }

    fn of_rises(&self, change: &SinceLastCheck) -> Vec<Fault> {
        let mut faults = Vec::new();
        let rises = self.judged_among(&change.interval.rises);
        let has_fallen = rises.iter().any(|rise| rise.counter == Counter::LinkDowned);
        if !rises.is_empty() {
            faults.push(Fault {
                severity: self.severity_of(&change.interval),
                cause: LocalFault::NewErrors {
                    rises,
                    seconds: change.interval.seconds,
                },
            });
        }
        if has_fallen && change.falls_in_hour >= self.expected.flaps_per_hour.into() {
            let falls = change.falls_in_hour;
            faults.push(Fault::warning(LocalFault::Flapping { falls }));
        }
        // A counter that cannot rise has seen nothing end.
        let filled_by_fault = |interval: &Interval| {
            let rises = self.judged_among(&interval.rises);
            let is_fault = self.severity_of(interval) > Severity::Info;
            self.saturated_among(&rises).filter(|_| is_fault)
        };
        let filled = change.earlier_fills.iter().find_map(filled_by_fault);
        faults.extend(filled.map(LocalFault::FilledUp).map(Fault::warning));
        faults
    }

    fn severity_of(&self, interval: &Interval) -> Severity {
        let rises = self.judged_among(&interval.rises);
        // A link makes errors of every kind while it falls and trains, as when its switch restarts.
        let beyond_training = |is_chosen: fn(Counter) -> bool, of_one_training: u64| {
            let chosen = rises.iter().filter(|rise| is_chosen(rise.counter));
            let most = chosen.map(|rise| rise.value).max().unwrap_or(0);
            most.saturating_sub(interval.trainings.saturating_mul(of_one_training))
        };
        let is_burst = |counter| counter != Counter::LinkDowned && !counts_bad_bits(counter);
        let bursts = beyond_training(is_burst, BURSTS_OF_TRAINING);
        let bit_errors = beyond_training(counts_bad_bits, ERRORS_OF_TRAINING);
        let errors = RecentErrors {
            bit_errors: if bit_errors > HARMLESS_BIT_ERRORS {
                bit_errors
            } else {
                0
            },
            has_failed: per_hour(bursts, interval.seconds) >= self.expected.flaps_per_hour.into(),
            seconds: interval.seconds,
            rate: self.port.link_rate(),
        };
        let severity = errors.assess(self.expected.bit_error_rate).severity;
        severity.min(Severity::Warning)
    }
}
