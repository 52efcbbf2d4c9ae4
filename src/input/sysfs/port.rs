//! All that sysfs tells of one local port.

use std::{collections::BTreeMap, fs, path::Path};

use serde::Serialize;

use super::{
    attribute::{self, BYTES_PER_WORD},
    counter_files::{counter_in, is_saturated},
    pcie::{PcieLink, slow_hop_above},
    tree::Sysfs,
};
use crate::{
    mad::host::{NO_MODULE, SkipReason, is_nvlink_bridge},
    model::{
        Counter, CounterGroup, CounterSet, Counts, Guid, Lid, LinkRate, PhysState, PortState,
        SlowPcieHop, Source,
    },
};

/// The kind of RDMA network that a port is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(into = "&'static str")]
pub(crate) enum Technology {
    InfiniBand,
    #[strum(to_string = "RoCE")]
    Roce,
    #[strum(to_string = "iWARP")]
    Iwarp,
    #[strum(to_string = "Omni-Path")]
    OmniPath,
}

impl Technology {
    /// Omni-Path passes for InfiniBand in all but its driver, and so does iWARP on old kernels.
    fn of(device: &Path, link_layer: Option<&str>) -> Option<Self> {
        /// The `node_type` of an iWARP adapter.
        const RNIC: u32 = 4;
        const IWARP_DRIVERS: [&str; 3] = ["i40iw", "cxgb", "siw"];

        let driver = driver_of(device);
        if driver.starts_with("hfi1") {
            return Some(Self::OmniPath);
        }
        let is_iwarp = match attribute::code(&device.join("node_type")) {
            Some(node_type) => node_type == RNIC,
            None => IWARP_DRIVERS.iter().any(|name| driver.starts_with(name)),
        };
        if is_iwarp {
            return Some(Self::Iwarp);
        }
        match link_layer? {
            "InfiniBand" => Some(Self::InfiniBand),
            "Ethernet" => Some(Self::Roce),
            _ => None,
        }
    }
}

/// The name of a device's driver, or else its own name, which usually starts the same.
fn driver_of(device: &Path) -> String {
    let driver = fs::read_link(device.join("device/driver")).unwrap_or_else(|_| device.into());
    let name = driver.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// One port of this host, as `ibmon ports` shows it. The fields are the keys of its JSON.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct HostPort {
    #[serde(flatten)]
    pub source: Source,
    /// `InfiniBand` or `Ethernet`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link_layer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub technology: Option<Technology>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<PortState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phys_state: Option<PhysState>,
    /// In the kernel's words, such as `100 Gb/sec (4X EDR)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_bps: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lid: Option<Lid>,
    /// The LID of the master subnet manager.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sm_lid: Option<Lid>,
    /// The port GUID.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pcie: Option<PcieLink>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slow_pcie_hop: Option<SlowPcieHop>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nvlink_bridge: bool,
    #[serde(skip)]
    pub is_virtual: bool,
    /// Whether it is one plane of another port, on an SMI device.
    #[serde(skip)]
    pub is_plane: bool,
    pub can_sweep: bool,
    /// Why ibmon cannot sweep from it, for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_not: Option<Obstacle>,
    /// The standard counters, by file name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, u64>,
    /// The 64-bit forms of some of them, which only some kernels show apart.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters_ext: BTreeMap<String, u64>,
    /// The driver's own counters.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hw_counters: BTreeMap<String, u64>,
    /// The files among `counters` that stand at their limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub saturated: Vec<String>,
    /// How long the kernel caches `hw_counters`. Its file lies among them, but it is no counter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifespan_ms: Option<u64>,
    /// The kernel's number for `state`, even if ibmon does not know that state.
    #[serde(skip)]
    pub state_code: Option<u32>,
    /// The same for `phys_state`.
    #[serde(skip)]
    pub phys_state_code: Option<u32>,
}

/// Why a port cannot be swept from. In JSON it is its words.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("it is an {0} device")]
    OtherTechnology(Technology),
    #[error("its state cannot be read")]
    StateUnread,
    /// With the reason that a sweep would give.
    #[error("it {0}")]
    Skipped(SkipReason),
    #[error("-C, -P or the config's `include` leaves it out")]
    LeftOut,
    #[error("another plane of its adapter is used")]
    OtherPlane,
    #[error("{NO_MODULE}")]
    NoUmadModule,
}

impl Serialize for Obstacle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl HostPort {
    /// `can_sweep` and `why_not` depend on the other ports too, and are left for `Sysfs::ports`.
    pub(super) fn read(sysfs: &Sysfs, source: Source) -> Self {
        let device = sysfs.device_directory(&source.ca);
        let port = sysfs.port_directory(&source);
        let state_code = attribute::code(&port.join("state"));
        let phys_state_code = attribute::code(&port.join("phys_state"));
        let link_layer = attribute::text(&port.join("link_layer"));
        let rate = attribute::text(&port.join("rate"));
        let mut hw_counters = attribute::numbers_in(&port.join("hw_counters"));
        let lifespan_ms = hw_counters.remove("lifespan");
        let pci_directory = device.join("device");
        let counters = attribute::numbers_in(&port.join("counters"));
        let saturated = counters
            .iter()
            .filter(|&(file, &value)| is_saturated(file, value));
        Self {
            saturated: saturated.map(|(file, _)| file.clone()).collect(),
            pcie: PcieLink::read(&pci_directory),
            slow_pcie_hop: slow_hop_above(&pci_directory),
            nvlink_bridge: is_nvlink_bridge(&pci_directory),
            is_virtual: pci_directory.join("physfn").exists(),
            is_plane: false,
            source,
            technology: Technology::of(&device, link_layer.as_deref()),
            link_layer,
            state: state_code.and_then(PortState::from_code),
            phys_state: phys_state_code.and_then(PhysState::from_code),
            rate_bps: rate.as_deref().and_then(attribute::bits_per_second),
            rate,
            lid: attribute::lid(&port.join("lid")),
            sm_lid: attribute::lid(&port.join("sm_lid")),
            guid: attribute::guid(&port.join("gids/0")),
            node_guid: attribute::guid(&device.join("node_guid")),
            system_guid: attribute::guid(&device.join("sys_image_guid")),
            description: attribute::text(&device.join("node_desc")),
            firmware: attribute::text(&device.join("fw_ver")),
            hca_type: attribute::text(&device.join("hca_type")),
            board_id: attribute::text(&device.join("board_id")),
            can_sweep: false,
            why_not: None,
            counters,
            counters_ext: attribute::numbers_in(&port.join("counters_ext")),
            hw_counters,
            lifespan_ms,
            state_code,
            phys_state_code,
        }
    }

    /// Whether its adapter hangs, so that nothing but its name is known.
    pub fn is_unresponsive(&self) -> bool {
        matches!(
            self.why_not,
            Some(Obstacle::Skipped(SkipReason::Unresponsive))
        )
    }

    /// A data counter in bytes. `name` is `port_xmit_data` or `port_rcv_data`.
    pub fn bytes(&self, name: &str) -> Option<f64> {
        // Where there is a 64-bit form, the plain one has only 32 bits.
        let wide = self.counters_ext.get(&format!("{name}_64"));
        let words = *wide.or(self.counters.get(name))?;
        Some(f64::from(BYTES_PER_WORD) * words as f64)
    }

    /// Whether `bytes` is only what the counter held when it stopped.
    pub fn are_bytes_stuck(&self, name: &str) -> bool {
        let has_wide = self.counters_ext.contains_key(&format!("{name}_64"));
        !has_wide && self.saturated.iter().any(|file| file == name)
    }

    /// From the end of such a `rate` as `100 Gb/sec (4X EDR)`.
    pub fn link_rate(&self) -> Option<LinkRate> {
        let (_gigabits, mode) = self.rate.as_deref()?.split_once('(')?;
        LinkRate::from_spelling(mode.strip_suffix(')')?)
    }

    /// Without the values that no counter could have reached.
    pub fn error_counters(&self) -> Counts {
        let is_count_of_errors = |&(counter, value): &(Counter, u64)| {
            counter.spec().group == CounterGroup::Errors && counter.can_reach(value)
        };
        let files = self.counters.iter();
        let counts = files.filter_map(|(file, &value)| Some((counter_in(file)?, value)));
        counts.filter(is_count_of_errors).collect()
    }

    pub fn saturated_counters(&self) -> CounterSet {
        let files = self.saturated.iter();
        files.filter_map(|file| counter_in(file)).collect()
    }
}
