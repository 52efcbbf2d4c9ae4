//! PortInfo: a port's address, state, width and speed.
//!
//! The layout is from `fields.c`. The codes and capability bits up to HDR are in `ib_types.h`.
//!
//! | Bytes | Fields, from the highest bits to the lowest                                |
//! |-------|----------------------------------------------------------------------------|
//! | 0-7   | M_Key                                                                      |
//! | 16-17 | LID                                                                        |
//! | 18-19 | MasterSMLID                                                                |
//! | 20-23 | CapabilityMask                                                             |
//! | 29    | LinkWidthEnabled                                                           |
//! | 30    | LinkWidthSupported                                                         |
//! | 31    | LinkWidthActive                                                            |
//! | 32    | LinkSpeedSupported (4 bits), PortState (4)                                 |
//! | 33    | PortPhysicalState (the upper 4 bits)                                       |
//! | 34    | M_KeyProtectBits (2 bits), reserved (3), LMC (3)                           |
//! | 35    | LinkSpeedActive (4 bits), LinkSpeedEnabled (4)                             |
//! | 36-37 | NeighborMTU and VLCap (the upper 4 bits of each)                           |
//! | 41-42 | MTUCap (the lower 4 bits), and HOQLife (the lower 5)                       |
//! | 43    | OperationalVLs (4 bits), PartitionEnforcementInbound (1) and Outbound (1)  |
//! | 44-49 | M_KeyViolations, P_KeyViolations and Q_KeyViolations                       |
//! | 56    | Reserved (1 bit), LinkSpeedExt2: Active (2), Supported (2) and Enabled (3) |
//! | 60-61 | CapabilityMask2                                                            |
//! | 62    | LinkSpeedExtActive (4 bits), LinkSpeedExtSupported (4)                     |
//! | 63    | LinkSpeedExtEnabled (the lower 5 bits)                                     |

use crate::{
    mad::ffi::{Packet, fields::*},
    model::{
        Lid, LinkModes, PhysState, Port, PortState, Speed, Width,
        audit::{KeyProtection, PortSettings, Violations},
    },
};

/// What each bit of a width or speed field stands for, from bit 0 up.
struct BitMeanings<T: 'static>(&'static [T]);

const WIDTHS: BitMeanings<Width> =
    BitMeanings(&[Width::X1, Width::X4, Width::X8, Width::X12, Width::X2]);
const BASE_SPEEDS: BitMeanings<Speed> = BitMeanings(&[Speed::Sdr, Speed::Ddr, Speed::Qdr]);
const EXT_SPEEDS: BitMeanings<Speed> =
    BitMeanings(&[Speed::Fdr, Speed::Edr, Speed::Hdr, Speed::Ndr]);
const EXT2_SPEEDS: BitMeanings<Speed> = BitMeanings(&[Speed::Xdr]);

impl<T: Copy> BitMeanings<T> {
    /// The meaning of an Active field. `None` unless just one bit is set, and that bit is known.
    fn one(&self, code: u8) -> Option<T> {
        if !code.is_power_of_two() {
            return None;
        }
        self.0.get(code.trailing_zeros() as usize).copied()
    }

    /// The meanings of the known bits that are set in a Supported or Enabled field.
    fn all(&self, mask: u8) -> impl Iterator<Item = T> {
        let meanings = self.0.iter().enumerate();
        meanings
            .filter(move |(bit, _)| mask & (1 << bit) != 0)
            .map(|(_, &meaning)| meaning)
    }
}

/// The byte with the three LinkSpeedExt2 fields. libibmad has them only from rdma-core 49 on.
const LINK_SPEED_EXT2_OFFSET: usize = 56;

// The values of the Enabled fields that are not masks.
const ALL_SUPPORTED_WIDTHS: u8 = 255;
const ALL_SUPPORTED_BASE_SPEEDS: u8 = 15;
const ALL_SUPPORTED_EXT_SPEEDS: u8 = 31;
const NO_EXT_SPEEDS: u8 = 30;

/// An end port's capability masks. A switch's are on port 0, and hold for all its ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PortCapabilities {
    mask: u32,
    mask2: u32,
}

impl PortCapabilities {
    // The bits of CapabilityMask.
    const IS_SM: u32 = 0x0002;
    const MAPS_SERVICE_LEVELS: u32 = 0x0040;
    const HAS_EXTENDED_SPEEDS: u32 = 0x4000;
    const HAS_MASK2: u32 = 0x8000;

    // The bits of CapabilityMask2.
    const HAS_PORT_INFO_EXTENDED: u32 = 0x0002;
    const HAS_EXTENDED_SPEEDS2: u32 = 0x0800;

    pub fn runs_subnet_manager(self) -> bool {
        self.mask & Self::IS_SM != 0
    }

    pub fn maps_service_levels(self) -> bool {
        self.mask & Self::MAPS_SERVICE_LEVELS != 0
    }

    pub fn has_extended_speeds(self) -> bool {
        self.mask & Self::HAS_EXTENDED_SPEEDS != 0
    }

    pub fn has_port_info_extended(self) -> bool {
        self.has_in_mask2(Self::HAS_PORT_INFO_EXTENDED)
    }

    fn has_extended_speeds2(self) -> bool {
        self.has_in_mask2(Self::HAS_EXTENDED_SPEEDS2)
    }

    fn has_in_mask2(self, bit: u32) -> bool {
        self.mask & Self::HAS_MASK2 != 0 && self.mask2 & bit != 0
    }
}

/// The width field and the three speed fields, in one of their forms: active, supported or enabled.
#[derive(Debug, Clone, Copy)]
struct LinkCodes {
    width: u8,
    base_speed: u8,
    ext_speed: u8,
    ext2_speed: u8,
}

impl LinkCodes {
    /// Clears each field whose capability bit is not set. It is reserved, and may hold anything.
    fn valid_for(mut self, capabilities: PortCapabilities) -> Self {
        if !capabilities.has_extended_speeds() {
            self.ext_speed = 0;
        }
        if !capabilities.has_extended_speeds2() {
            self.ext2_speed = 0;
        }
        self
    }

    /// The lower fields keep plausible values on a faster link, so the highest in use decides.
    fn speed(self) -> Option<Speed> {
        if self.ext2_speed != 0 {
            EXT2_SPEEDS.one(self.ext2_speed)
        } else if self.ext_speed != 0 {
            EXT_SPEEDS.one(self.ext_speed)
        } else {
            BASE_SPEEDS.one(self.base_speed)
        }
    }

    fn modes(self) -> LinkModes {
        let speeds = BASE_SPEEDS
            .all(self.base_speed)
            .chain(EXT_SPEEDS.all(self.ext_speed))
            .chain(EXT2_SPEEDS.all(self.ext2_speed));
        LinkModes::new(WIDTHS.all(self.width), speeds)
    }

    /// Turns the Enabled fields into plain masks.
    fn enabled_among(self, supported: Self) -> Self {
        Self {
            width: match self.width {
                ALL_SUPPORTED_WIDTHS => supported.width,
                mask => mask,
            },
            base_speed: match self.base_speed {
                ALL_SUPPORTED_BASE_SPEEDS => supported.base_speed,
                mask => mask,
            },
            ext_speed: match self.ext_speed {
                ALL_SUPPORTED_EXT_SPEEDS => supported.ext_speed,
                NO_EXT_SPEEDS => 0,
                mask => mask,
            },
            ext2_speed: self.ext2_speed & supported.ext2_speed,
        }
    }
}

/// What a port says of itself. The reply can also hold the M_Key, which is not kept.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PortInfo {
    pub lid: Option<Lid>,
    pub lmc: u8,
    pub master_sm_lid: Option<Lid>,
    pub capabilities: PortCapabilities,
    pub state: Option<PortState>,
    pub phys_state: Option<PhysState>,
    active: LinkCodes,
    supported: LinkCodes,
    enabled: LinkCodes,
}

impl PortInfo {
    pub fn decode(reply: &Packet) -> Self {
        let byte = |field| reply.get(field) as u8;
        let ext2_speeds = reply.data()[LINK_SPEED_EXT2_OFFSET];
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
            active: LinkCodes {
                width: byte(IB_PORT_LINK_WIDTH_ACTIVE_F),
                base_speed: byte(IB_PORT_LINK_SPEED_ACTIVE_F),
                ext_speed: byte(IB_PORT_LINK_SPEED_EXT_ACTIVE_F),
                ext2_speed: (ext2_speeds >> 5) & 0b11,
            },
            supported: LinkCodes {
                width: byte(IB_PORT_LINK_WIDTH_SUPPORTED_F),
                base_speed: byte(IB_PORT_LINK_SPEED_SUPPORTED_F),
                ext_speed: byte(IB_PORT_LINK_SPEED_EXT_SUPPORTED_F),
                ext2_speed: (ext2_speeds >> 3) & 0b11,
            },
            enabled: LinkCodes {
                width: byte(IB_PORT_LINK_WIDTH_ENABLED_F),
                base_speed: byte(IB_PORT_LINK_SPEED_ENABLED_F),
                ext_speed: byte(IB_PORT_LINK_SPEED_EXT_ENABLED_F),
                ext2_speed: ext2_speeds & 0b111,
            },
        }
    }

    pub fn is_link_up(&self) -> bool {
        self.phys_state == Some(PhysState::LinkUp)
    }

    /// Fills in the port's state and link. `capabilities` are those of the node's end port.
    pub fn describe(&self, capabilities: PortCapabilities, port: &mut Port) {
        port.state = self.state;
        port.phys_state = self.phys_state;
        if !self.is_link_up() {
            return;
        }
        let enabled = self.enabled.enabled_among(self.supported);
        port.width = WIDTHS.one(self.active.width);
        port.speed = self.active.valid_for(capabilities).speed();
        port.supported = Some(self.supported.valid_for(capabilities).modes());
        port.enabled = Some(enabled.valid_for(capabilities).modes());
    }
}

/// Every such field of a PortInfo, whichever the kind of port.
pub(crate) fn settings_in(reply: &Packet) -> PortSettings {
    let shows_key = reply.get64(IB_PORT_MKEY_F) != 0;
    let level = reply.get(IB_PORT_MKEY_PROT_BITS_F) as u8;
    PortSettings {
        mtu: PortSettings::mtu_of(reply.get(IB_PORT_NEIGHBOR_MTU_F)),
        max_mtu: PortSettings::mtu_of(reply.get(IB_PORT_MTU_CAP_F)),
        data_lanes: PortSettings::data_lanes_of(reply.get(IB_PORT_OPER_VLS_F)),
        max_data_lanes: PortSettings::data_lanes_of(reply.get(IB_PORT_VL_CAP_F)),
        hoq_life: Some(reply.get(IB_PORT_HOQ_LIFE_F) as u8),
        enforces_inbound: Some(reply.get(IB_PORT_PART_EN_INB_F) == 1),
        enforces_outbound: Some(reply.get(IB_PORT_PART_EN_OUTB_F) == 1),
        can_enforce: None,
        m_key: Some(KeyProtection::of(level, shows_key)),
        violations: Violations {
            m_key: reply.get(IB_PORT_MKEY_VIOL_F) as u16,
            p_key: reply.get(IB_PORT_PKEY_VIOL_F) as u16,
            q_key: reply.get(IB_PORT_QKEY_VIOL_F) as u16,
        },
    }
}

/// Mellanox's ExtendedPortInfo. FDR10 reads as QDR in PortInfo, and only this tells them apart.
///
/// | Byte | Field, whose bit 0 stands for FDR10 |
/// |------|-------------------------------------|
/// | 7    | LinkSpeedSupported                  |
/// | 11   | LinkSpeedEnabled                    |
/// | 15   | LinkSpeedActive                     |
pub(crate) struct Fdr10;

impl Fdr10 {
    const BIT: u32 = 0x01;

    /// Adds FDR10 to a port that `PortInfo::describe` has filled in.
    pub fn describe(reply: &Packet, port: &mut Port) {
        let has_fdr10 = |field| reply.get(field) & Self::BIT != 0;
        if has_fdr10(IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) {
            port.speed = Some(Speed::Fdr10);
        }
        if has_fdr10(IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) {
            port.supported = port.supported.map(|modes| modes.with_speed(Speed::Fdr10));
        }
        if has_fdr10(IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) {
            port.enabled = port.enabled.map(|modes| modes.with_speed(Speed::Fdr10));
        }
    }
}
