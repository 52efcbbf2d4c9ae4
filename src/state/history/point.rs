//! One port's rates at one time: small for keeping, and spelt out for a chart.

use half::bf16;
use serde::{Deserialize, Serialize};

use crate::model::{PortId, Rate};

/// The rates that have charts. The archive stores them in this order.
pub(super) const CHARTED: [Rate; 4] = [
    Rate::TransmitBytes,
    Rate::ReceiveBytes,
    Rate::WaitTicks,
    Rate::Errors,
];

/// A value for each of the `CHARTED` rates, or NaN for one that was not read. A bfloat16 has two
/// digits, which are plenty for a chart.
pub(super) type PackedRates = [bf16; CHARTED.len()];

pub(super) const UNREAD: PackedRates = [bf16::NAN; CHARTED.len()];

/// One port's average rates over one step.
pub(super) struct PortAverage {
    pub id: PortId,
    pub rates: PackedRates,
}

/// A point of a port's chart. Each rate is per second, and `None` if it was not read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point {
    /// In milliseconds since 1970.
    pub time: i64,
    /// In bytes.
    pub sent: Option<f32>,
    /// In bytes.
    pub received: Option<f32>,
    /// In ticks of PortXmitWait.
    pub wait: Option<f32>,
    pub errors: Option<f32>,
}

impl Point {
    pub(super) fn new(time: i64, rates: PackedRates) -> Self {
        let [sent, received, wait, errors] = rates.map(unpack);
        Self {
            time,
            sent,
            received,
            wait,
            errors,
        }
    }
}

fn unpack(value: bf16) -> Option<f32> {
    /// Far more than any link has bits in a second. An archive may hold such a rate, made from a
    /// value that was no count.
    const IMPOSSIBLE: f32 = 1e14;

    Some(value.to_f32()).filter(|&rate| rate < IMPOSSIBLE)
}
