//! Errors, with the time in which they were counted.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Counter, Reading, Time};

/// What one port counted between two of its readings.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "tally")]
pub(crate) struct Tally {
    pub from: Time,
    pub until: Time,
    pub counts: ErrorCounts,
}

impl Tally {
    /// `None` if none of the counters that the checks judge has risen.
    pub fn of(reading: &Reading) -> Option<Self> {
        let rates = reading.rates.as_ref()?;
        rates.rises.as_ref()?;
        let counts = ErrorCounts::from_fn(|counter| rates.rise(counter));
        if counts == ErrorCounts::default() {
            return None;
        }
        Some(Self {
            from: reading.compared_with()?,
            until: Time::new(reading.time),
            counts,
        })
    }

    pub fn span(&self) -> Duration {
        self.until.since(self.from)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.from = self.from.min(other.from);
        self.until = self.until.max(other.until);
        self.counts = self.counts.plus(other.counts);
    }
}

pub(super) fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// The rise of each counter that the checks judge. One that did not rise is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "error_counts")]
pub(crate) struct ErrorCounts {
    #[serde(rename = "SymbolErrorCounter", skip_serializing_if = "is_zero")]
    symbol_errors: u32,
    #[serde(rename = "PortRcvErrors", skip_serializing_if = "is_zero")]
    receive_errors: u32,
    #[serde(rename = "LinkErrorRecoveryCounter", skip_serializing_if = "is_zero")]
    recoveries: u32,
    #[serde(rename = "LocalLinkIntegrityErrors", skip_serializing_if = "is_zero")]
    integrity_errors: u32,
    #[serde(
        rename = "ExcessiveBufferOverrunErrors",
        skip_serializing_if = "is_zero"
    )]
    overruns: u32,
    #[serde(
        rename = "PortRcvRemotePhysicalErrors",
        skip_serializing_if = "is_zero"
    )]
    remote_errors: u32,
    #[serde(rename = "PortXmitDiscards", skip_serializing_if = "is_zero")]
    discards: u32,
    #[serde(rename = "PortRcvConstraintErrors", skip_serializing_if = "is_zero")]
    inbound_drops: u32,
    #[serde(rename = "PortXmitConstraintErrors", skip_serializing_if = "is_zero")]
    outbound_drops: u32,
}

impl ErrorCounts {
    pub fn from_fn(count_of: impl Fn(Counter) -> u64) -> Self {
        let count = |counter| u32::try_from(count_of(counter)).unwrap_or(u32::MAX);
        Self {
            symbol_errors: count(Counter::SymbolErrors),
            receive_errors: count(Counter::RcvErrors),
            recoveries: count(Counter::LinkErrorRecovery),
            integrity_errors: count(Counter::LocalLinkIntegrityErrors),
            overruns: count(Counter::ExcessiveBufferOverruns),
            remote_errors: count(Counter::RcvRemotePhysicalErrors),
            discards: count(Counter::XmitDiscards),
            inbound_drops: count(Counter::RcvConstraintErrors),
            outbound_drops: count(Counter::XmitConstraintErrors),
        }
    }

    pub fn get(self, counter: Counter) -> u64 {
        u64::from(match counter {
            Counter::SymbolErrors => self.symbol_errors,
            Counter::RcvErrors => self.receive_errors,
            Counter::LinkErrorRecovery => self.recoveries,
            Counter::LocalLinkIntegrityErrors => self.integrity_errors,
            Counter::ExcessiveBufferOverruns => self.overruns,
            Counter::RcvRemotePhysicalErrors => self.remote_errors,
            Counter::XmitDiscards => self.discards,
            Counter::RcvConstraintErrors => self.inbound_drops,
            Counter::XmitConstraintErrors => self.outbound_drops,
            _ => 0,
        })
    }

    pub fn plus(self, other: Self) -> Self {
        Self::from_fn(|counter| self.get(counter) + other.get(counter))
    }
}
