//! What changed on a port between its last two readings.

use enum_map::{Enum, EnumMap};
use enumset::{EnumSet, EnumSetType};
use serde::{Serialize, Serializer};

use super::{Counter, Counts};

/// A figure that is worked out from two readings. It prints as its key in JSON and CSV.
#[derive(
    Debug,
    PartialOrd,
    Ord,
    Hash,
    Enum,
    EnumSetType,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[strum(const_into_str)]
pub(crate) enum Rate {
    #[strum(serialize = "transmit_bytes_per_second")]
    TransmitBytes,
    #[strum(serialize = "receive_bytes_per_second")]
    ReceiveBytes,
    #[strum(serialize = "transmit_packets_per_second")]
    TransmitPackets,
    #[strum(serialize = "receive_packets_per_second")]
    ReceivePackets,
    /// All the error counters together.
    #[strum(serialize = "errors_per_second")]
    Errors,
    /// The share of the link's data rate that its busier direction uses.
    #[strum(serialize = "utilization")]
    Utilization,
    #[strum(serialize = "wait_ticks_per_second")]
    WaitTicks,
    /// The share of the time that the port had data to send and no credit.
    #[strum(serialize = "stalled")]
    Stalled,
}

impl Rate {
    /// Every rate, in the order of the output.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        EnumSet::<Self>::all().iter()
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.into_str())
    }
}

/// What changed between a port's last two readings.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rates {
    /// The time between the readings.
    pub seconds: f64,
    /// The error counters that rose, if any did.
    pub rises: Option<Box<Counts>>,
    /// Its traffic counters fell, as they do when the device restarts.
    pub was_cleared: bool,
    values: EnumMap<Rate, f64>,
    known: EnumSet<Rate>,
    lower_bounds: EnumSet<Rate>,
}

impl Rates {
    /// For two readings that far apart, with no rate known yet.
    pub fn over(seconds: f64) -> Self {
        Self {
            seconds,
            ..Self::default()
        }
    }

    pub fn get(&self, rate: Rate) -> Option<f64> {
        self.known.contains(rate).then(|| self.values[rate])
    }

    /// Every rate that is known.
    pub fn iter(&self) -> impl Iterator<Item = (Rate, f64)> + Clone {
        self.known.iter().map(|rate| (rate, self.values[rate]))
    }

    /// How much an error counter rose.
    pub fn rise(&self, counter: Counter) -> u64 {
        let rises = self.rises.as_ref();
        rises.and_then(|rises| rises.get(counter)).unwrap_or(0)
    }

    /// Whether the true rate may be higher, because a counter saturated or was cleared meanwhile.
    pub fn is_lower_bound(&self, rate: Rate) -> bool {
        self.lower_bounds.contains(rate)
    }

    /// The rates for which `is_lower_bound` holds.
    pub fn lower_bounds(&self) -> EnumSet<Rate> {
        self.lower_bounds
    }

    pub fn set(&mut self, rate: Rate, value: f64, is_lower_bound: bool) {
        self.values[rate] = value;
        self.known.insert(rate);
        if is_lower_bound {
            self.lower_bounds.insert(rate);
        } else {
            self.lower_bounds.remove(rate);
        }
    }
}

/// How many of that count, from that long, fall in one hour. It is all of them if the time is shorter.
pub(crate) fn per_hour(count: u64, seconds: f64) -> u64 {
    const SECONDS_PER_HOUR: f64 = 3600.0;
    (count as f64 / (seconds / SECONDS_PER_HOUR).max(1.0)) as u64
}
