//! Judging the errors that one port has counted on what it receives.

use crate::{
    judge::{
        basis::Basis,
        bit_errors::{PHYSICAL_ERRORS, RecentErrors, counts_bad_bits},
        evidence::Evidence,
        fault::Rank,
        periods::Period,
    },
    model::{
        Counter, CounterValue, ERRORS_OF_TRAINING, End, ErrorPattern, ExceededLimit, PortErrors,
        PortRef, Reading, SaturatedPort, Severity, Tally, Trend, per_hour,
    },
};

pub(super) struct JudgedPort {
    pub rank: Rank,
    pub errors: PortErrors,
}

impl JudgedPort {
    pub fn basis(&self) -> Option<Basis> {
        let id = self.errors.end.port_id()?;
        Some(match &self.errors.pattern {
            ErrorPattern::Rising { rises, .. } | ErrorPattern::SinceBoot { counts: rises, .. } => {
                Basis::counters(id, rises.iter().map(|rise| rise.counter))
            }
            _ => Basis::counters(id, []),
        })
    }
}

/// `None` if the port was not read, or has no errors.
pub(super) fn judge_port(evidence: &Evidence, end: PortRef) -> Option<JudgedPort> {
    let port = Suspect {
        evidence,
        end,
        reading: evidence.fabric.reading(end.id())?,
    };
    let exceeded = port.exceeded_limits();
    let least_severity = if exceeded.is_empty() {
        Severity::Info
    } else {
        Severity::Warning
    };
    let periods = evidence.periods(end.id(), |tally| port.is_excused(tally));
    let rising = periods
        .iter()
        .filter_map(|period| port.judge_rising(period, least_severity));
    let dated = rising.chain(port.judge_since_boot());
    if let Some(worst) = dated.min_by(|a, b| a.rank.worst_first(b.rank)) {
        Some(worst)
    } else if !exceeded.is_empty() {
        let counters = exceeded.iter().map(|it| it.counter).collect();
        let clear = SaturatedPort::at(evidence.fabric, end.id(), counters)?.command();
        let pattern = ErrorPattern::OverThreshold {
            counters: exceeded,
            clear: clear.into(),
        };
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

    fn is_excused(&self, tally: &Tally) -> bool {
        let past = self.evidence.past.ports.get(&self.end.id());
        past.is_some_and(|past| past.excuses(tally))
    }

    /// `None` if none of the judged counters rose in that period.
    fn judge_rising(&self, period: &Period, least_severity: Severity) -> Option<JudgedPort> {
        let rises = self.nonzero(|counter| period.rise(counter));
        if rises.is_empty() {
            return None;
        }
        let id = self.end.id();
        let mut of_bursts = rises.iter().filter(|rise| !counts_bad_bits(rise.counter));
        let of_bad_bits = rises.iter().filter(|rise| counts_bad_bits(rise.counter));
        let recent = RecentErrors {
            // One bad bit can count as both a symbol error and a bad packet, so they are not added.
            bit_errors: of_bad_bits.map(|rise| rise.value).max().unwrap_or(0),
            has_failed: of_bursts.any(|rise| period.rise_per_window(rise.counter) > 0),
            seconds: period.seconds,
            rate: self.end.port.rate(),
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
        Some(self.judged(severity, assessment.estimate, pattern))
    }

    /// A count with the device's uptime is a count with its time. It only serves until ibmon has
    /// watched for itself, since it cannot show a repair. `None` unless it shows a fault.
    fn judge_since_boot(&self) -> Option<JudgedPort> {
        if !self.evidence.past.is_first_look {
            return None;
        }
        let hardware = self
            .evidence
            .fabric
            .measurements
            .hardware(self.end.node.guid)?;
        let uptime_seconds = f64::from(hardware.uptime_seconds?);
        let count_of = |counter| self.reading.counters.get(counter).unwrap_or(0);
        let mut counts = self.nonzero(count_of).into_vec();
        let of_bad_bits = counts.iter().filter(|count| counts_bad_bits(count.counter));
        let bit_errors = of_bad_bits.map(|count| count.value).max().unwrap_or(0);

        let flaps_per_hour = self.evidence.settings.flaps_per_hour.into();
        let is_frequent = |count| per_hour(count, uptime_seconds) >= flaps_per_hour;
        let falls = count_of(Counter::LinkDowned);
        // A host's reboots are falls at its switch. Its adapter counts afresh after each.
        if !self.end.node.is_switch() && is_frequent(falls) {
            counts.push(CounterValue {
                counter: Counter::LinkDowned,
                value: falls,
            });
        }
        let is_failure = |count: &CounterValue| match count.counter {
            Counter::LinkDowned => true,
            Counter::LinkErrorRecovery => is_frequent(count.value.saturating_sub(falls)),
            _ => false,
        };

        // The link trained when the device started, and again after each fall.
        let trainings = falls.saturating_add(1);
        let unexplained = RecentErrors {
            bit_errors: bit_errors.saturating_sub(trainings.saturating_mul(ERRORS_OF_TRAINING)),
            has_failed: counts.iter().any(is_failure),
            seconds: uptime_seconds,
            rate: self.end.port.rate(),
        };
        let assessment = unexplained.assess(self.evidence.settings.bit_error_rate);
        if assessment.severity == Severity::Info {
            return None;
        }
        let is_saturated = |count: &CounterValue| self.reading.is_saturated(count.counter);
        let pattern = ErrorPattern::SinceBoot {
            is_lower_bound: counts.iter().any(is_saturated),
            counts: counts.into(),
            uptime_seconds,
            bit_error_rate: assessment.comparison,
        };
        Some(self.judged(assessment.severity, assessment.estimate, pattern))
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
        // A rise is left out of the recent errors only if it is excused.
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
