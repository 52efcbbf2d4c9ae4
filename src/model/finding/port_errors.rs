//! What the `link_errors` check has found at one end of a link.

use crate::model::{Counter, End, ErrorDetail};

/// The errors that one port has counted on what it receives.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PortErrors {
    pub end: End,
    pub pattern: ErrorPattern,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum ErrorPattern {
    /// Physical errors were counted within the error window.
    Rising {
        rises: Box<[CounterValue]>,
        /// One of those counters is stuck at its maximum.
        is_lower_bound: bool,
        /// The time in which they were counted.
        seconds: f64,
        /// `None` where it is unknown, or is not what makes the errors a fault.
        bit_error_rate: Option<BitErrorRate>,
        details: Box<[ErrorDetail]>,
    },
    /// The counters hold too many for the time since the device started.
    SinceBoot {
        counts: Box<[CounterValue]>,
        /// One of those counters is stuck at its maximum.
        is_lower_bound: bool,
        uptime_seconds: f64,
        bit_error_rate: Option<BitErrorRate>,
    },
    /// Counters are above the limits in the threshold file.
    OverThreshold {
        counters: Box<[ExceededLimit]>,
        /// The command that clears them.
        clear: Box<str>,
    },
    /// The counters hold physical errors, and none of those counts as recent.
    Old {
        counts: Box<[CounterValue]>,
        trend: Trend,
    },
}

/// A counter with its count, or with its rise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CounterValue {
    pub counter: Counter,
    pub value: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ExceededLimit {
    pub counter: Counter,
    pub value: u64,
    pub limit: u64,
}

/// How the estimated bit error rate compares with the configured limit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum BitErrorRate {
    FarOverLimit {
        estimate: f64,
    },
    OverLimit {
        estimate: f64,
        limit: f64,
    },
    /// The estimate is over the limit, but so few errors may be chance.
    TooFewToTell,
    WithinLimit {
        limit: f64,
    },
}

/// What is known of errors that do not count as recent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Trend {
    /// They rose, but were put down to a host's reboot.
    RoseWithReboot,
    Steady,
    /// The port was read only once, or a counter is stuck at its maximum.
    Unknown,
}
