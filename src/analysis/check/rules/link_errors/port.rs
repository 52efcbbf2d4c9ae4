//! Judging the errors that one port has counted on what it receives.

use super::bit_errors::RecentErrors;
use crate::{
    analysis::check::{draft::Rank, evidence::Evidence},
    model::{
        Counter, CounterValue, End, ErrorPattern, ExceededLimit, PortErrors, PortRef, Reading,
        Severity, Trend,
    },
};

/// The first two count bad bits. Each of the others means that a burst of errors got the better of
/// the link.
pub(super) const PHYSICAL_ERRORS: [Counter; 5] = [
    Counter::SymbolErrors,
    Counter::RcvErrors,
    Counter::LinkErrorRecovery,
    Counter::LocalLinkIntegrityErrors,
    Counter::ExcessiveBufferOverruns,
];

fn counts_bad_bits(counter: Counter) -> bool {
    matches!(counter, Counter::SymbolErrors | Counter::RcvErrors)
}

pub(super) struct JudgedPort {
    pub rank: Rank,
    pub errors: PortErrors,
}

/// `None` if the port was not read, or has no errors.
pub(super) fn judge_port(evidence: &Evidence, end: PortRef) -> Option<JudgedPort> {
    let port = Suspect {
        evidence,
        end,
        reading: evidence.fabric.reading(end.id())?,
    };
    let rises = port.nonzero(|counter| evidence.rise(end.id(), counter));
    let exceeded = port.exceeded_limits();
    if !rises.is_empty() {
        let least_severity = if exceeded.is_empty() {
            Severity::Info
        } else {
            Severity::Warning
        };
        Some(port.judge_rising(rises, least_severity))
    } else if !exceeded.is_empty() {
        let pattern = ErrorPattern::OverThreshold { counters: exceeded };
        Some(port.judged(Severity::Warning, 0.0, pattern))
    } else {
        port.judge_old()
    }
}

/// A port that has been read, and may have errors.
struct Suspect<'a> {
    evidence: &'a Evidence<'a>,
    end: PortRef<'a>,
    reading: &'a Reading,
}

impl Suspect<'_> {
    /// The physical error counters, without those that are within a limit in the threshold file.
    fn judged_counters(&self) -> impl Iterator<Item = Counter> {
        PHYSICAL_ERRORS.into_iter().filter(|&counter| {
            let count = self.reading.counters.get(counter);
            let limit = self.evidence.settings.thresholds.get(counter);
            match (count, limit) {
                (Some(count), Some(limit)) => count > limit,
                _ => true,
            }
        })
    }

    /// Each of the judged counters for which `value_of` is not zero.
    fn nonzero(&self, value_of: impl Fn(Counter) -> u64) -> Box<[CounterValue]> {
        let mut values = Vec::new();
        for counter in self.judged_counters() {
            let value = value_of(counter);
            if value > 0 {
                values.push(CounterValue { counter, value });
            }
        }
        values.into()
    }

    /// The threshold file may set a limit for any counter.
    fn exceeded_limits(&self) -> Box<[ExceededLimit]> {
        let mut exceeded = Vec::new();
        for (counter, limit) in self.evidence.settings.thresholds.iter() {
            if let Some(value) = self.reading.counters.get(counter)
                && value > limit
            {
                exceeded.push(ExceededLimit {
                    counter,
                    value,
                    limit,
                });
            }
        }
        exceeded.into()
    }

    fn judge_rising(&self, rises: Box<[CounterValue]>, least_severity: Severity) -> JudgedPort {
        let id = self.end.id();
        let of_bad_bits = rises.iter().filter(|rise| counts_bad_bits(rise.counter));
        let recent = RecentErrors {
            // One bad bit can count as both a symbol error and a bad packet, so they are not added.
            bit_errors: of_bad_bits.map(|rise| rise.value).max().unwrap_or(0),
            has_failed: rises.iter().any(|rise| !counts_bad_bits(rise.counter)),
            seconds: self.evidence.seconds_watched(id),
            data_rate_bps: self.end.port.data_rate_bps(),
        };
        let assessment = recent.assess(self.evidence.settings.bit_error_rate);

        let is_saturated = |rise: &CounterValue| self.reading.is_saturated(rise.counter);
        let details = self.evidence.fabric.measurements.error_details(id);
        let about_errors = details.iter().filter(|detail| !detail.kind.is_discard());
        let pattern = ErrorPattern::Rising {
            is_lower_bound: rises.iter().any(is_saturated),
            rises,
            seconds: recent.seconds,
            bit_error_rate: assessment.comparison,
            details: about_errors.copied().collect(),
        };
        let severity = assessment.severity.max(least_severity);
        self.judged(severity, assessment.estimate, pattern)
    }

    /// `None` if the counters hold no errors at all.
    fn judge_old(&self) -> Option<JudgedPort> {
        let counts = self.nonzero(|counter| self.reading.counters.get(counter).unwrap_or(0));
        let highest = counts.iter().map(|count| count.value).max()?;
        // It grows with the count but stays below zero, so old errors rank after all rising ones.
        let weight = -1.0 / highest as f64;
        let trend = self.trend();
        Some(self.judged(Severity::Info, weight, ErrorPattern::Old { counts, trend }))
    }

    fn trend(&self) -> Trend {
        let Some(rates) = &self.reading.rates else {
            return Trend::Unknown;
        };
        let has_risen = |counter| rates.rise(counter) > 0;
        let is_saturated = |counter| self.reading.is_saturated(counter);
        // The recent errors leave out only those rises that they put down to a reboot.
        if self.judged_counters().any(has_risen) {
            Trend::RoseWithReboot
        } else if self.judged_counters().any(is_saturated) {
            Trend::Unknown
        } else {
            Trend::Steady
        }
    }

    fn judged(&self, severity: Severity, weight: f64, pattern: ErrorPattern) -> JudgedPort {
        JudgedPort {
            rank: Rank { severity, weight },
            errors: PortErrors {
                end: End::at(self.end),
                pattern,
            },
        }
    }
}
