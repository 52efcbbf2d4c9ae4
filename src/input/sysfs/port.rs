//! One local port.

use std::{collections::BTreeMap, fs, path::Path, time::Duration};

use serde::Serialize;

use super::{Sysfs, bits_per_second, code, number, numbers_in, text};
use crate::{
    input::parse::c_integer,
    mad::host::uptime,
    model::{Guid, Lid, PhysState, PortState, Source, spelt_enum},
};

spelt_enum! {
    pub(crate) enum Technology { InfiniBand = "InfiniBand", Roce = "RoCE", Iwarp = "iWARP", OmniPath = "Omni-Path" }
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct HostPort {
    #[serde(flatten)]
    pub source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link_layer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub technology: Option<Technology>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<PortState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phys_state: Option<PhysState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_bps: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lid: Option<Lid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sm_lid: Option<Lid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guid: Option<Guid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_guid: Option<Guid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_guid: Option<Guid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub firmware: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hca_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board_id: Option<String>,
    pub can_sweep: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_not: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters_ext: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hw_counters: BTreeMap<String, u64>,
    /// It lies among the `hw_counters`, and is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifespan_ms: Option<u64>,
    #[serde(skip)]
    pub state_codes: [Option<u32>; 2],
}

/// The last four groups of a GUID or a GID.
fn guid(path: &Path) -> Option<Guid> {
    let digits = text(path)?.replace(':', "");
    Guid::non_zero(Guid::from_hex(digits.get(digits.len().checked_sub(16)?..)?)?.0)
}

/// Omni-Path passes for InfiniBand in everything but its driver, and so does iWARP on old kernels.
fn technology(device: &Path, link_layer: Option<&str>) -> Option<Technology> {
    const RNIC: u32 = 4;
    let driver = fs::read_link(device.join("device/driver")).unwrap_or_else(|_| device.into());
    let is_driver = |names: &[&str]| {
        driver.file_name().is_some_and(|driver| {
            names
                .iter()
                .any(|name| driver.to_string_lossy().starts_with(name))
        })
    };
    match (code(&device.join("node_type")), link_layer) {
        _ if is_driver(&["hfi1"]) => Some(Technology::OmniPath),
        (Some(RNIC), _) => Some(Technology::Iwarp),
        (None, _) if is_driver(&["i40iw", "cxgb", "siw"]) => Some(Technology::Iwarp),
        (_, Some("InfiniBand")) => Some(Technology::InfiniBand),
        (_, Some("Ethernet")) => Some(Technology::Roce),
        _ => None,
    }
}

impl HostPort {
    pub(super) fn read(sysfs: &Sysfs, source: Source) -> Self {
        let (device, port) = (sysfs.device(&source.ca), sysfs.port(&source));
        let lid = |file| {
            c_integer(&text(&port.join(file))?)?
                .try_into()
                .ok()
                .and_then(Lid::new)
        };
        let state_codes = ["state", "phys_state"].map(|file| code(&port.join(file)));
        let (link_layer, mut hw_counters) = (
            text(&port.join("link_layer")),
            numbers_in(&port.join("hw_counters")),
        );
        let rate = text(&port.join("rate"));
        Self {
            source,
            technology: technology(&device, link_layer.as_deref()),
            link_layer,
            state: state_codes[0].and_then(PortState::from_code),
            phys_state: state_codes[1].and_then(PhysState::from_code),
            rate_bps: rate.as_deref().and_then(bits_per_second),
            rate,
            lid: lid("lid"),
            sm_lid: lid("sm_lid"),
            guid: guid(&port.join("gids/0")),
            node_guid: guid(&device.join("node_guid")),
            system_guid: guid(&device.join("sys_image_guid")),
            description: text(&device.join("node_desc")),
            firmware: text(&device.join("fw_ver")),
            hca_type: text(&device.join("hca_type")),
            board_id: text(&device.join("board_id")),
            can_sweep: false,
            why_not: None,
            counters: numbers_in(&port.join("counters")),
            counters_ext: numbers_in(&port.join("counters_ext")),
            lifespan_ms: hw_counters.remove("lifespan"),
            hw_counters,
            state_codes,
        }
    }

    /// `name` is `port_xmit_data` or `port_rcv_data`. Where there is a 64-bit form, the other is narrow.
    pub fn bytes(&self, name: &str) -> Option<f64> {
        self.counters_ext
            .get(&format!("{name}_64"))
            .or(self.counters.get(name))
            .map(|&words| 4.0 * words as f64)
    }
}

/// A port's data counters at one moment: sent, and received.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Throughput {
    words: [Option<u64>; 2],
    at: Duration,
}

impl Throughput {
    pub fn read(sysfs: &Sysfs, source: &Source) -> Self {
        let port = sysfs.port(source);
        let read = |name| {
            number(&port.join(format!("counters_ext/{name}_64")))
                .or_else(|| number(&port.join(format!("counters/{name}"))))
        };
        Self {
            words: ["port_xmit_data", "port_rcv_data"].map(read),
            at: uptime(),
        }
    }

    /// Unknown for a counter that was cleared, or is stuck at its 32-bit maximum.
    pub fn bytes_per_second_since(self, earlier: Self) -> [Option<f64>; 2] {
        [0, 1].map(|side| {
            let now = self.words[side].filter(|&words| words != u64::from(u32::MAX))?;
            Some(
                4.0 * now.checked_sub(earlier.words[side]?)? as f64
                    / (self.at - earlier.at).as_secs_f64(),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn throughput_is_in_bytes_and_unknown_across_a_clear_or_saturation() {
        let at = |seconds, sent, received| Throughput {
            words: [Some(sent), Some(received)],
            at: Duration::from_secs(seconds),
        };
        assert_eq!(
            at(3, 1500, 7).bytes_per_second_since(at(1, 500, 9)),
            [Some(2000.0), None]
        );
        assert_eq!(
            at(3, u32::MAX.into(), 9).bytes_per_second_since(at(1, u32::MAX.into(), 9)),
            [None, Some(0.0)]
        );
    }
}
