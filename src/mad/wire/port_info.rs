//! PortInfo: a port's address, state, width and speed.

use super::Packet;
use crate::{
    mad::ffi::fields::*,
    model::{Lid, LinkModes, PhysState, Port, PortState, Speed, Width},
};

const WIDTHS: &[(u8, Width)] = &[
    (1, Width::X1),
    (2, Width::X4),
    (4, Width::X8),
    (8, Width::X12),
    (16, Width::X2),
];
const BASE_SPEEDS: &[(u8, Speed)] = &[(1, Speed::Sdr), (2, Speed::Ddr), (4, Speed::Qdr)];
const EXT_SPEEDS: &[(u8, Speed)] = &[
    (1, Speed::Fdr),
    (2, Speed::Edr),
    (4, Speed::Hdr),
    (8, Speed::Ndr),
];
const EXT2_SPEEDS: &[(u8, Speed)] = &[(1, Speed::Xdr)];

/// An end port's capability masks. A switch's are on port 0, and hold for all its ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PortCapabilities {
    mask: u32,
    mask2: u32,
}

impl PortCapabilities {
    pub fn runs_subnet_manager(self) -> bool {
        self.mask & 0x2 != 0
    }

    pub fn has_extended_speeds(self) -> bool {
        self.mask & 0x4000 != 0
    }

    pub fn has_port_info_extended(self) -> bool {
        self.mask & 0x8000 != 0 && self.mask2 & 0x0002 != 0
    }

    fn has_extended_speeds2(self) -> bool {
        self.mask & 0x8000 != 0 && self.mask2 & 0x0800 != 0
    }
}

/// The width field and the three speed fields, in one of their forms: active, supported or enabled.
#[derive(Debug, Clone, Copy)]
struct Codes {
    width: u8,
    base: u8,
    ext: u8,
    ext2: u8,
}

impl Codes {
    /// Without its capability bit a field is reserved, and may hold anything.
    fn valid_for(self, capabilities: PortCapabilities) -> Self {
        Self {
            ext: if capabilities.has_extended_speeds() {
                self.ext
            } else {
                0
            },
            ext2: if capabilities.has_extended_speeds2() {
                self.ext2
            } else {
                0
            },
            ..self
        }
    }

    /// The lower fields keep plausible values on a faster link, so the highest in use decides.
    fn speed(self) -> Option<Speed> {
        match self {
            Self { ext2: 1.., .. } => exactly(EXT2_SPEEDS, self.ext2),
            Self { ext: 1.., .. } => exactly(EXT_SPEEDS, self.ext),
            _ => exactly(BASE_SPEEDS, self.base),
        }
    }

    fn modes(self) -> LinkModes {
        let speeds = among(BASE_SPEEDS, self.base).chain(among(EXT_SPEEDS, self.ext));
        LinkModes::new(
            among(WIDTHS, self.width),
            speeds.chain(among(EXT2_SPEEDS, self.ext2)),
        )
    }

    /// Resolves the values of the enabled fields that are not masks.
    fn enabled_among(self, supported: Self) -> Self {
        Self {
            width: if self.width == 255 {
                supported.width
            } else {
                self.width
            },
            base: if self.base == 15 {
                supported.base
            } else {
                self.base
            },
            ext: match self.ext {
                31 => supported.ext,
                30 => 0,
                mask => mask,
            },
            ext2: self.ext2 & supported.ext2,
        }
    }
}

fn exactly<T: Copy>(table: &[(u8, T)], code: u8) -> Option<T> {
    table
        .iter()
        .find(|entry| entry.0 == code)
        .map(|entry| entry.1)
}

fn among<T: Copy>(table: &[(u8, T)], mask: u8) -> impl Iterator<Item = T> {
    table
        .iter()
        .filter(move |entry| entry.0 & mask != 0)
        .map(|entry| entry.1)
}

/// The reply can also hold the M_Key, which is left where it is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PortInfo {
    pub lid: Option<Lid>,
    pub lmc: u8,
    pub master_sm_lid: Option<Lid>,
    pub capabilities: PortCapabilities,
    pub state: Option<PortState>,
    pub phys_state: Option<PhysState>,
    active: Codes,
    supported: Codes,
    enabled: Codes,
}

impl PortInfo {
    pub fn decode(reply: &Packet) -> Self {
        let byte = |field| reply.get(field) as u8;
        // libibmad has the three LinkSpeedExt2 fields only from rdma-core 49 on.
        let ext2 = reply.data()[56];
        Self {
            lid: Lid::new(reply.get(IB_PORT_LID_F) as u16),
            lmc: byte(IB_PORT_LMC_F),
            master_sm_lid: Lid::new(reply.get(IB_PORT_SMLID_F) as u16),
            capabilities: PortCapabilities {
                mask: reply.get(IB_PORT_CAPMASK_F),
                mask2: reply.get(IB_PORT_CAPMASK2_F),
            },
            state: PortState::from_code(reply.get(IB_PORT_STATE_F)),
            phys_state: PhysState::from_code(reply.get(IB_PORT_PHYS_STATE_F)),
            active: Codes {
                width: byte(IB_PORT_LINK_WIDTH_ACTIVE_F),
                base: byte(IB_PORT_LINK_SPEED_ACTIVE_F),
                ext: byte(IB_PORT_LINK_SPEED_EXT_ACTIVE_F),
                ext2: ext2 >> 5 & 0b11,
            },
            supported: Codes {
                width: byte(IB_PORT_LINK_WIDTH_SUPPORTED_F),
                base: byte(IB_PORT_LINK_SPEED_SUPPORTED_F),
                ext: byte(IB_PORT_LINK_SPEED_EXT_SUPPORTED_F),
                ext2: ext2 >> 3 & 0b11,
            },
            enabled: Codes {
                width: byte(IB_PORT_LINK_WIDTH_ENABLED_F),
                base: byte(IB_PORT_LINK_SPEED_ENABLED_F),
                ext: byte(IB_PORT_LINK_SPEED_EXT_ENABLED_F),
                ext2: ext2 & 0b111,
            },
        }
    }

    pub fn is_link_up(&self) -> bool {
        self.phys_state == Some(PhysState::LinkUp)
    }

    /// Fills in the port's state and link.
    pub fn describe(&self, capabilities: PortCapabilities, port: &mut Port) {
        port.state = self.state;
        port.phys_state = self.phys_state;
        if self.is_link_up() {
            port.width = exactly(WIDTHS, self.active.width);
            port.speed = self.active.valid_for(capabilities).speed();
            port.supported = Some(self.supported.valid_for(capabilities).modes());
            port.enabled = Some(
                self.enabled
                    .enabled_among(self.supported)
                    .valid_for(capabilities)
                    .modes(),
            );
        }
    }
}

/// FDR10 reads as QDR in PortInfo. Only a vendor attribute tells them apart.
pub(crate) struct Fdr10;

impl Fdr10 {
    pub fn describe(reply: &Packet, port: &mut Port) {
        let is_set = |field| reply.get(field) & 1 == 1;
        if is_set(IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) {
            port.speed = Some(Speed::Fdr10);
        }
        if is_set(IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) {
            port.supported = port.supported.map(|modes| modes.with_speed(Speed::Fdr10));
        }
        if is_set(IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) {
            port.enabled = port.enabled.map(|modes| modes.with_speed(Speed::Fdr10));
        }
    }
}
