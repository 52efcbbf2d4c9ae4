//! A simulated switch, adapter or router.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::{firmware::Firmware, port::SimPort};
use crate::model::NodeKind;

const MELLANOX: u32 = 0x2C9;
const QUANTUM_DEVICE_ID: u16 = 0xD2F0;
const CONNECTX_6_DEVICE_ID: u16 = 0x101B;

/// A performance management agent: ClassPortInfo's two capability masks, and whether they are true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pma {
    pub mask: u16,
    pub mask2: u32,
    /// Its 64-bit symbol errors and falls stay at 0, and its 64-bit receive errors turn into
    /// nonsense when the narrow ones fill up, as on real ConnectX-7 adapters.
    pub has_false_wide_errors: bool,
}

impl Pma {
    /// 32-bit counters only, and no PortXmitWait.
    pub const LEGACY: Self = Self {
        mask: 0,
        mask2: 0,
        has_false_wide_errors: false,
    };
    /// 64-bit traffic counters and narrow error counters.
    pub const USUAL: Self = Self {
        mask: 0x1200,
        ..Self::LEGACY
    };
    /// Everything in 64 bits, with QP1Dropped.
    pub const MODERN: Self = Self {
        mask: 0xD300,
        mask2: 2,
        ..Self::LEGACY
    };
    /// It claims as much as `MODERN`.
    pub const CONNECTX_7: Self = Self {
        has_false_wide_errors: true,
        ..Self::MODERN
    };
}

/// What a simulated subnet manager answers to SMInfo.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SimSm {
    /// SMState: 2 is standby, and 3 is master.
    pub state: u8,
    pub priority: u8,
    pub activity: u32,
}

impl SimSm {
    pub const MASTER: u8 = 3;
}

/// A simulated node.
#[derive(Debug, Clone)]
pub(crate) struct Device {
    pub guid: u64,
    pub system_guid: u64,
    /// Whether its ports are the planes of one XDR port, and so share a port GUID.
    pub has_planes: bool,
    pub kind: NodeKind,
    /// Bytes, since a real one need not be UTF-8.
    pub description: Vec<u8>,
    pub vendor_id: u32,
    pub device_id: u16,
    /// What this host says of the device's ports, if it is one of its adapters.
    pub link_layer: &'static str,
    /// By number. Entry 0 is in use only on a switch.
    pub ports: Vec<SimPort>,
    pub pma: Pma,
    pub firmware: Firmware,
    /// It answers no SMP, though it still forwards them.
    pub is_sma_silent: bool,
    /// It answers no counter query.
    pub is_pma_silent: bool,
    /// The IDs of the attributes that it answers with "unsupported".
    pub refuses: Vec<u16>,
    /// Clearing a 32-bit counter clears the 64-bit one too.
    pub shares_counters: bool,
    /// The subnet manager that it runs.
    pub sm: Option<SimSm>,
    /// That manager does not answer, although the device does.
    pub is_sm_busy: bool,
    /// The port that a switch forwards each LID to.
    pub routes: FxHashMap<u16, u8>,
    /// The service levels that it routes adaptively, as a mask.
    pub adaptive_levels: u16,
    pub has_private_tables_on: bool,
}

impl Device {
    /// A healthy device, with neither cables nor LIDs.
    pub(super) fn new(guid: u64, kind: NodeKind, description: &str, port_count: u8) -> Self {
        Self {
            guid,
            system_guid: guid,
            has_planes: false,
            kind,
            description: description.into(),
            vendor_id: MELLANOX,
            device_id: match kind {
                NodeKind::Switch => QUANTUM_DEVICE_ID,
                NodeKind::Ca | NodeKind::Router => CONNECTX_6_DEVICE_ID,
            },
            link_layer: "InfiniBand",
            ports: vec![SimPort::default(); usize::from(port_count) + 1],
            pma: Pma::USUAL,
            firmware: Firmware::default(),
            is_sma_silent: false,
            is_pma_silent: false,
            refuses: Vec::new(),
            shares_counters: false,
            sm: None,
            is_sm_busy: false,
            routes: FxHashMap::default(),
            adaptive_levels: 0,
            has_private_tables_on: false,
        }
    }

    pub(super) fn is_switch(&self) -> bool {
        self.kind == NodeKind::Switch
    }

    /// Port 0 is not counted.
    pub(super) fn port_count(&self) -> u8 {
        (self.ports.len() - 1) as u8
    }

    /// The ports that have a LID: port 0 of a switch, and every port of any other device.
    pub(super) fn end_port_numbers(&self) -> RangeInclusive<u8> {
        if self.is_switch() {
            0..=0
        } else {
            1..=self.port_count()
        }
    }

    /// The port that holds the LID and the M_Key for that one. On a switch it is always port 0.
    pub(super) fn end_port(&self, port: u8) -> &SimPort {
        if self.is_switch() {
            &self.ports[0]
        } else {
            &self.ports[usize::from(port)]
        }
    }

    pub(super) fn end_port_mut(&mut self, port: u8) -> &mut SimPort {
        let number = if self.is_switch() { 0 } else { port };
        &mut self.ports[usize::from(number)]
    }

    /// A switch's ports all have the switch's GUID.
    pub fn port_guid(&self, port: u8) -> u64 {
        if self.is_switch() {
            self.guid
        } else if self.has_planes {
            self.guid + 1
        } else {
            self.guid + u64::from(port)
        }
    }
}
