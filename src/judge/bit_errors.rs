//! Judging errors by the bit error rate that they suggest.
//!
//! The rate is an estimate: errors over the bits that the link could have carried. Errors are taken
//! to be a Poisson process, and a warning needs 95% confidence that the rate is over its limit.

use crate::model::{BitErrorRate, Counter, LinkRate, Severity, Speed};

/// The first two count bad bits. Each of the others means that a burst of errors got the better of
/// the link.
pub(crate) const PHYSICAL_ERRORS: [Counter; 5] = [
    Counter::SymbolErrors,
    Counter::RcvErrors,
    Counter::LinkErrorRecovery,
    Counter::LocalLinkIntegrityErrors,
    Counter::ExcessiveBufferOverruns,
];

pub(crate) fn counts_bad_bits(counter: Counter) -> bool {
    matches!(counter, Counter::SymbolErrors | Counter::RcvErrors)
}

/// At this many times the configured limit, the rate is critical at any speed.
const CRITICAL_FACTOR: f64 = 1000.0;

/// From HDR on, FEC corrects ordinary noise before any counter sees it, so each error that is
/// counted is a lost packet. The limit is then this many times lower.
const STRICTNESS_WITH_FEC: f64 = 100.0;

/// What one port has counted within one period.
pub(crate) struct RecentErrors {
    pub bit_errors: u64,
    /// Whether a burst of errors has got the better of the link.
    pub has_failed: bool,
    pub seconds: f64,
    pub rate: Option<LinkRate>,
}

pub(crate) struct Assessment {
    pub severity: Severity,
    /// The bit error rate, or zero if there is no telling.
    pub estimate: f64,
    pub comparison: Option<BitErrorRate>,
}

impl RecentErrors {
    /// `limit` is the highest bit error rate that is no fault on a link slower than HDR.
    pub fn assess(&self, limit: f64) -> Assessment {
        let bits = self.rate.map_or(0, LinkRate::bps) as f64 * self.seconds;
        if bits > 0.0 && self.bit_errors > 0 {
            self.assess_by_rate(bits, limit)
        } else {
            self.assess_without_rate()
        }
    }

    fn assess_by_rate(&self, bits: f64, general_limit: f64) -> Assessment {
        let has_fec = self.rate.is_some_and(|rate| rate.speed >= Speed::Hdr);
        let limit = if has_fec {
            general_limit / STRICTNESS_WITH_FEC
        } else {
            general_limit
        };
        let estimate = self.bit_errors as f64 / bits;
        let at_least = lower_confidence_bound(self.bit_errors) / bits;
        let assessment = |severity, comparison| Assessment {
            severity,
            estimate,
            comparison,
        };
        if at_least > general_limit * CRITICAL_FACTOR {
            let comparison = BitErrorRate::FarOverLimit { estimate };
            assessment(Severity::Critical, Some(comparison))
        } else if at_least > limit && self.bit_errors > 1 {
            let comparison = BitErrorRate::OverLimit { estimate, limit };
            assessment(Severity::Warning, Some(comparison))
        } else if self.has_failed {
            assessment(Severity::Warning, None)
        } else if estimate > limit {
            assessment(Severity::Info, Some(BitErrorRate::TooFewToTell))
        } else {
            assessment(Severity::Info, Some(BitErrorRate::WithinLimit { limit }))
        }
    }

    fn assess_without_rate(&self) -> Assessment {
        let is_over_one_a_second = self.bit_errors as f64 > self.seconds;
        let severity = if self.has_failed || is_over_one_a_second {
            Severity::Warning
        } else {
            Severity::Info
        };
        Assessment {
            severity,
            estimate: 0.0,
            comparison: None,
        }
    }
}

/// The lowest mean that gives this many events one time in twenty, by Wilson and Hilferty's
/// approximation.
fn lower_confidence_bound(events: u64) -> f64 {
    /// The 95th percentile of the standard normal distribution.
    const Z_95: f64 = 1.645;
    let n = events as f64;
    n * (1.0 - 1.0 / (9.0 * n) - Z_95 / (3.0 * n.sqrt())).powi(3)
}
