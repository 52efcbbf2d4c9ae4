//! The bit errors that one port receives.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::LastDown;
use crate::model::Time;

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "phy")]
pub(crate) struct Phy {
    pub time: Time,
    /// Before FEC. This and the next two are the device's own averages since its last clear.
    pub raw_ber: Option<f64>,
    /// What FEC leaves.
    pub effective_ber: Option<f64>,
    /// What FEC and retransmission leave, which loses packets.
    pub symbol_ber: Option<f64>,
    /// Since the device's last clear.
    pub counts: Option<BitCounts>,
    /// Between two of ibmon's own readings.
    pub interval: Option<BitCounts>,
    pub last_down: Option<Box<LastDown>>,
}

/// Bits and errors over some time.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "bit_counts")]
pub(crate) struct BitCounts {
    pub seconds: f64,
    pub bits: u64,
    pub raw_errors: u64,
    pub effective_errors: u64,
    /// Older chips do not count them.
    pub symbol_errors: Option<u64>,
}

/// Where errors are counted on their way through a port.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ErrorStage {
    Symbol,
    Effective,
    Raw,
}

impl Phy {
    pub fn at(time: Time) -> Self {
        Self {
            time,
            raw_ber: None,
            effective_ber: None,
            symbol_ber: None,
            counts: None,
            interval: None,
            last_down: None,
        }
    }

    pub fn average(&self, stage: ErrorStage) -> Option<f64> {
        match stage {
            ErrorStage::Raw => self.raw_ber,
            ErrorStage::Effective => self.effective_ber,
            ErrorStage::Symbol => self.symbol_ber,
        }
    }
}

impl BitCounts {
    pub fn errors(&self, stage: ErrorStage) -> Option<u64> {
        match stage {
            ErrorStage::Raw => Some(self.raw_errors),
            ErrorStage::Effective => Some(self.effective_errors),
            ErrorStage::Symbol => self.symbol_errors,
        }
    }

    pub fn rate(&self, stage: ErrorStage) -> Option<f64> {
        let errors = self.errors(stage)?;
        (self.bits > 0).then(|| errors as f64 / self.bits as f64)
    }

    /// None if the counters were cleared in between, or nothing was received.
    pub fn since(&self, earlier: &Self) -> Option<Self> {
        let symbol_errors = match self.symbol_errors.zip(earlier.symbol_errors) {
            Some((now, before)) => Some(now.checked_sub(before)?),
            None => None,
        };
        let rise = Self {
            seconds: self.seconds - earlier.seconds,
            bits: self.bits.checked_sub(earlier.bits)?,
            raw_errors: self.raw_errors.checked_sub(earlier.raw_errors)?,
            effective_errors: self
                .effective_errors
                .checked_sub(earlier.effective_errors)?,
            symbol_errors,
        };
        (rise.seconds > 0.0 && rise.bits > 0).then_some(rise)
    }
}
