//! One port of a simulated device.

use super::firmware::Signal;
use crate::model::{Counter, Speed};

// The codes of PortInfo's PortState.
pub(super) const STATE_DOWN: u8 = 1;
pub(super) const STATE_ACTIVE: u8 = 4;

// The codes of PortInfo's PortPhysicalState.
const PHYS_STATE_POLLING: u8 = 2;
const PHYS_STATE_LINK_UP: u8 = 5;

// The bits of PortInfo's width fields.
const WIDTH_1X: u8 = 1;
const WIDTH_4X: u8 = 2;
const WIDTH_2X: u8 = 16;

/// Names one port in a `World`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Endpoint {
    /// An index into `World::devices`.
    pub device: usize,
    pub port: u8,
}

/// A simulated port. Port 0 of a switch holds its LID.
#[derive(Debug, Clone)]
pub(crate) struct SimPort {
    /// The other end of its cable.
    pub peer: Option<Endpoint>,
    pub lid: u16,
    pub lmc: u8,
    /// PortState while the link is up: 2 init, 3 armed, 4 active.
    pub state: u8,
    /// LinkWidthActive: 1 for 1X, 2 for 4X, 4 for 8X, 8 for 12X, 16 for 2X.
    pub width_code: u8,
    /// LinkWidthEnabled: a mask of the same codes.
    pub enabled_widths: u8,
    pub speed: Speed,
    /// The fastest that is supported and enabled, if that is not `speed`.
    pub top_speed: Option<Speed>,
    /// Unless it is 0, SMPs without this key are ignored from `protection_level` 2 on.
    pub m_key: u64,
    pub protection_level: u8,
    /// Of M_Keys, P_Keys and Q_Keys.
    pub violations: [u16; 3],
    pub pkeys: Vec<u16>,
    pub enforces_partitions: bool,
    /// NeighborMTU: 4 for 2048 bytes, and 5 for 4096.
    pub mtu_code: u8,
    pub mtu_cap_code: u8,
    /// OperationalVLs: 3 for 4 lanes.
    pub lanes_code: u8,
    pub hoq_life: u8,
    pub sl_to_vl: u64,
    pub signal: Signal,
    /// The link is up, and loses every MAD that leaves by it.
    pub is_black_hole: bool,
    /// The values of PortCounters, by `Counter`.
    pub narrow: [u64; Counter::COUNT],
    /// The values of PortCountersExtended, by `Counter`.
    pub wide: [u64; Counter::COUNT],
}

/// A healthy 4X HDR port, as yet without a cable.
impl Default for SimPort {
    fn default() -> Self {
        Self {
            peer: None,
            lid: 0,
            lmc: 0,
            state: STATE_ACTIVE,
            width_code: WIDTH_4X,
            enabled_widths: WIDTH_1X | WIDTH_2X | WIDTH_4X,
            speed: Speed::Hdr,
            top_speed: None,
            m_key: 0,
            protection_level: 2,
            violations: [0; 3],
            pkeys: vec![0xFFFF],
            enforces_partitions: true,
            mtu_code: 5,
            mtu_cap_code: 5,
            lanes_code: 3,
            hoq_life: 18,
            sl_to_vl: 0x0123_0123_0123_0123,
            signal: Signal::default(),
            is_black_hole: false,
            narrow: [0; Counter::COUNT],
            wide: [0; Counter::COUNT],
        }
    }
}

impl SimPort {
    /// Adds to a counter in both its forms. The narrow one sticks at its maximum.
    pub fn count(&mut self, counter: Counter, events: u64) {
        let index = counter as usize;
        let narrow_max = counter.spec().narrow.map_or(0, |narrow| narrow.max());
        self.narrow[index] = self.narrow[index].saturating_add(events).min(narrow_max);
        self.wide[index] = self.wide[index].saturating_add(events);
    }

    /// Whether it is a limited member of the default partition, and no full one.
    pub(super) fn is_limited(&self) -> bool {
        self.pkeys.contains(&0x7FFF) && !self.pkeys.contains(&0xFFFF)
    }

    /// Clears every counter.
    pub fn reboot(&mut self) {
        self.narrow.fill(0);
        self.wide.fill(0);
    }

    /// Whether it is up, given its number. Port 0 is inside its switch, and needs no cable.
    pub(super) fn is_up(&self, number: u8) -> bool {
        number == 0 || self.peer.is_some()
    }

    /// Its PortPhysicalState, given its number.
    pub(super) fn phys_state(&self, number: u8) -> u8 {
        if self.is_up(number) {
            PHYS_STATE_LINK_UP
        } else {
            PHYS_STATE_POLLING
        }
    }
}
