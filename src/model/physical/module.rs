//! What is plugged into a port: a transceiver, or one end of a cable.

use compact_str::CompactString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use smallvec::SmallVec;

use crate::model::Time;

/// A daemon holds a module for every port, so these and its texts take no memory of their own.
pub(crate) type LanePowers = SmallVec<[f64; 4]>;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "module")]
pub(crate) struct Module {
    #[serde(rename = "type")]
    pub kind: Option<ModuleKind>,
    #[schemars(with = "Option<String>")]
    pub vendor: Option<CompactString>,
    #[schemars(with = "Option<String>")]
    pub part: Option<CompactString>,
    #[schemars(with = "Option<String>")]
    pub serial: Option<CompactString>,
    #[serde(default, serialize_with = "without_needless_fraction")]
    pub length_m: Option<f64>,
    pub temperature_c: Option<f64>,
    /// On this port's own lanes. No light at all reads as -40.
    #[schemars(with = "Option<Vec<f64>>")]
    pub rx_power_dbm: Option<LanePowers>,
    #[schemars(with = "Option<Vec<f64>>")]
    pub tx_power_dbm: Option<LanePowers>,
    /// The module's own alarm levels.
    pub limits: Option<ModuleLimits>,
    /// When ibmon saw it take the place of another. It needs state.
    pub replaced: Option<Time>,
    /// What the port has counted since then.
    pub since_replaced: Option<Box<super::BitCounts>>,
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

    pub fn serial(&self) -> Option<String> {
        self.serial.as_deref().map(str::to_owned)
    }

    pub fn lowest_rx_power_dbm(&self) -> Option<f64> {
        self.rx_power_dbm.iter().flatten().copied().reduce(f64::min)
    }

    /// What someone needs to find the cable and fetch another: `MT2100FT00001, 30 m`.
    pub fn label(&self) -> Option<String> {
        let serial = self.serial.as_ref()?;
        Some(match self.length_m {
            Some(length) => format!("{serial}, {length} m"),
            None => serial.to_string(),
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
