//! The `[phy]` section: reading the physical layer and the hardware, and the limits for both.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use super::check::bit_error_rate;
use crate::{
    input::values::{Bounded, Interval},
    judge::PhyLimits,
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PhyConfig {
    pub enabled: bool,
    pub interval: Interval,
    pub vs_key_file: Option<PathBuf>,
    pub guid2vskey: Option<PathBuf>,
    #[serde(deserialize_with = "bit_error_rate")]
    pub effective_ber: f64,
    #[serde(deserialize_with = "bit_error_rate")]
    pub symbol_ber: f64,
    #[serde(deserialize_with = "some_bit_error_rate")]
    pub raw_ber: Option<f64>,
    pub module_temperature: Bounded<1, 150>,
    pub chip_temperature: Bounded<1, 150>,
    /// For a support bundle.
    #[serde(skip)]
    pub keeps_replies: bool,
}

impl Default for PhyConfig {
    fn default() -> Self {
        Self {
            enabled: false,
            interval: Interval(Duration::from_mins(5)),
            vs_key_file: None,
            guid2vskey: None,
            effective_ber: 1e-12,
            symbol_ber: 1e-14,
            raw_ber: None,
            module_temperature: Bounded(70),
            chip_temperature: Bounded(95),
            keeps_replies: false,
        }
    }
}

impl PhyConfig {
    pub fn limits(&self) -> PhyLimits {
        PhyLimits {
            effective_ber: self.effective_ber,
            symbol_ber: self.symbol_ber,
            raw_ber: self.raw_ber,
            module_temperature_c: self.module_temperature.get().into(),
            chip_temperature_c: self.chip_temperature.get().into(),
        }
    }
}

fn some_bit_error_rate<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<f64>, D::Error> {
    bit_error_rate(deserializer).map(Some)
}
