//! What is plugged into a port: a transceiver, or one end of a cable.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::Time;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "module")]
pub(crate) struct Module {
    #[serde(rename = "type")]
    pub kind: Option<ModuleKind>,
    pub vendor: Option<String>,
    pub part: Option<String>,
    pub serial: Option<String>,
    #[serde(default, serialize_with = "without_needless_fraction")]
    pub length_m: Option<f64>,
    pub temperature_c: Option<f64>,
    /// On this port's own lanes. No light at all reads as -40.
    pub rx_power_dbm: Option<Vec<f64>>,
    pub tx_power_dbm: Option<Vec<f64>>,
    /// The module's own alarm levels.
    pub limits: Option<ModuleLimits>,
    /// When ibmon saw it take the place of another. It needs state.
    pub replaced: Option<Time>,
    /// What the port has counted since then.
    pub since_replaced: Option<super::BitCounts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(crate) enum ModuleKind {
    ActiveCable,
    Transceiver,
    Copper,
    // Optics that are built into the switch. A doc comment would split the schema's list of words.
    CoPackaged,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "module_limits")]
pub(crate) struct ModuleLimits {
    pub temperature_high_c: Option<f64>,
    pub rx_power_low_dbm: Option<f64>,
    pub tx_power_low_dbm: Option<f64>,
}

impl Module {
    /// What does not change while it stays plugged in.
    pub fn without_sensors(self) -> Self {
        Self {
            temperature_c: None,
            rx_power_dbm: None,
            tx_power_dbm: None,
            limits: None,
            ..self
        }
    }

    pub fn lowest_rx_power_dbm(&self) -> Option<f64> {
        self.rx_power_dbm.iter().flatten().copied().reduce(f64::min)
    }

    /// What someone needs to find the cable and fetch another: `MT2100FT00001, 30 m`.
    pub fn label(&self) -> Option<String> {
        let serial = self.serial.as_ref()?;
        Some(match self.length_m {
            Some(length) => format!("{serial}, {length} m"),
            None => serial.clone(),
        })
    }
}

/// Writes 30 m as `30`, and 1.5 m as `1.5`.
fn without_needless_fraction<S: serde::Serializer>(
    length: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match *length {
        Some(length) if length.fract() == 0.0 => serializer.serialize_u64(length as u64),
        other => other.serialize(serializer),
    }
}
