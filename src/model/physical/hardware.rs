//! A switch or an adapter as a piece of hardware.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "hardware")]
pub(crate) struct Hardware {
    pub firmware: Option<String>,
    /// NVIDIA's name for a board with its firmware settings.
    pub psid: Option<String>,
    pub serial: Option<String>,
    pub part: Option<String>,
    /// At its last reading.
    pub uptime_seconds: Option<u32>,
    /// The chip's.
    pub temperature_c: Option<f64>,
    /// The chip's own alarm level.
    pub temperature_high_c: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fans: Vec<Fan>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "fan")]
pub(crate) struct Fan {
    pub index: u8,
    pub rpm: Option<u16>,
    /// False if the switch itself finds it too slow.
    pub ok: Option<bool>,
}

impl Hardware {
    pub fn slow_fans(&self) -> impl Iterator<Item = &Fan> {
        self.fans.iter().filter(|fan| fan.ok == Some(false))
    }
}

/// As NVIDIA's tools write it, from its three numbers. `None` if a device has left those at zero.
pub(crate) fn firmware_version(numbers: [u32; 3]) -> Option<String> {
    let [major, minor, patch] = numbers;
    (numbers != [0; 3]).then(|| format!("{major}.{minor}.{patch:04}"))
}
