//! The subnet management queries, and their replies other than PortInfo. All are only ever read.
//!
//! The attribute IDs are from `umad_sm.h`, and the layouts are from `fields.c`.

use crate::{
    mad::ffi::{Packet, fields::*},
    model::{Guid, LIDS_PER_BLOCK, Lid, NodeKind, SmState, printable},
};

const ATTRIBUTE_NODE_DESCRIPTION: u32 = 0x10;
const ATTRIBUTE_NODE_INFO: u32 = 0x11;
const ATTRIBUTE_SWITCH_INFO: u32 = 0x12;
const ATTRIBUTE_PORT_INFO: u32 = 0x15;
const ATTRIBUTE_PKEY_TABLE: u32 = 0x16;
const ATTRIBUTE_SL_TO_VL_TABLE: u32 = 0x17;
const ATTRIBUTE_LINEAR_FORWARDING_TABLE: u32 = 0x19;
const ATTRIBUTE_SM_INFO: u32 = 0x20;
const ATTRIBUTE_PORT_INFO_EXTENDED: u32 = 0x33;
const ATTRIBUTE_MELLANOX_PRIVATE_TABLES: u32 = 0xFF10;
const ATTRIBUTE_MELLANOX_GENERAL_INFO: u32 = 0xFF17;
const ATTRIBUTE_MELLANOX_ADAPTIVE_ROUTING: u32 = 0xFF20;
const ATTRIBUTE_MELLANOX_EXTENDED_PORT_INFO: u32 = 0xFF90;

/// The bit of PortInfo's modifier by which a sender says that it knows extended speeds.
const KNOWS_EXTENDED_SPEEDS: u32 = 1 << 31;

/// The part of GeneralInfo that lists what a device can do.
const CAPABILITIES_BLOCK: u32 = 4;

/// The exit port of a LID that has no route.
const NO_ROUTE: u8 = 0xFF;

const NODE_DESCRIPTION_SIZE: usize = 64;

const NODE_TYPE_CA: u32 = 1;
const NODE_TYPE_SWITCH: u32 = 2;
const NODE_TYPE_ROUTER: u32 = 3;

const MAX_PORTS: u8 = 254;

/// An attribute to get from a node's subnet management agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SmpQuery {
    NodeDescription,
    NodeInfo,
    SwitchInfo,
    /// A switch may withhold extended speeds from a sender that does not say it knows them.
    PortInfo {
        port: u8,
        extended_speeds: bool,
    },
    PortInfoExtended {
        port: u8,
    },
    SmInfo,
    /// The block of the linear forwarding table that holds this LID.
    Forwarding(Lid),
    /// Mellanox's ExtendedPortInfo. Its ID means something else to other vendors.
    Fdr10 {
        port: u8,
    },
    /// One block of a P_Key table. An adapter ignores the port.
    PKeys {
        port: u8,
        block: u16,
    },
    /// An adapter ignores both ports.
    SlToVl {
        input: u8,
        output: u8,
    },
    // These three are Mellanox's too.
    RoutingCapabilities,
    AdaptiveRouting,
    PrivateTables,
}

impl SmpQuery {
    /// PortInfo, without asking for extended speeds.
    pub const fn port_info(port: u8) -> Self {
        Self::PortInfo {
            port,
            extended_speeds: false,
        }
    }

    pub(super) fn attribute(self) -> u32 {
        match self {
            Self::NodeDescription => ATTRIBUTE_NODE_DESCRIPTION,
            Self::NodeInfo => ATTRIBUTE_NODE_INFO,
            Self::SwitchInfo => ATTRIBUTE_SWITCH_INFO,
            Self::PortInfo { .. } => ATTRIBUTE_PORT_INFO,
            Self::Forwarding(_) => ATTRIBUTE_LINEAR_FORWARDING_TABLE,
            Self::SmInfo => ATTRIBUTE_SM_INFO,
            Self::PortInfoExtended { .. } => ATTRIBUTE_PORT_INFO_EXTENDED,
            Self::Fdr10 { .. } => ATTRIBUTE_MELLANOX_EXTENDED_PORT_INFO,
            Self::PKeys { .. } => ATTRIBUTE_PKEY_TABLE,
            Self::SlToVl { .. } => ATTRIBUTE_SL_TO_VL_TABLE,
            Self::RoutingCapabilities => ATTRIBUTE_MELLANOX_GENERAL_INFO,
            Self::AdaptiveRouting => ATTRIBUTE_MELLANOX_ADAPTIVE_ROUTING,
            Self::PrivateTables => ATTRIBUTE_MELLANOX_PRIVATE_TABLES,
        }
    }

    /// The attribute modifier, which says which port or block is meant.
    pub(super) fn modifier(self) -> u32 {
        match self {
            Self::PortInfo {
                port,
                extended_speeds: true,
            } => u32::from(port) | KNOWS_EXTENDED_SPEEDS,
            Self::PortInfo { port, .. }
            | Self::PortInfoExtended { port }
            | Self::Fdr10 { port } => port.into(),
            Self::Forwarding(lid) => (lid.get() / LIDS_PER_BLOCK).into(),
            Self::PKeys { port, block } => u32::from(port) << 16 | u32::from(block),
            Self::SlToVl { input, output } => u32::from(input) << 8 | u32::from(output),
            Self::RoutingCapabilities => CAPABILITIES_BLOCK,
            Self::NodeDescription
            | Self::NodeInfo
            | Self::SwitchInfo
            | Self::SmInfo
            | Self::AdaptiveRouting
            | Self::PrivateTables => 0,
        }
    }
}

/// The port that a switch forwards `lid` to, if it has a route. Port 0 is the switch itself.
pub(crate) fn forwarding_port(reply: &Packet, lid: Lid) -> Option<u8> {
    match reply.data()[usize::from(lid.get() % LIDS_PER_BLOCK)] {
        NO_ROUTE => None,
        port => Some(port),
    }
}

/// The text of a NodeDescription, which ends at a zero byte unless it fills the attribute.
pub(crate) fn node_description(reply: &Packet) -> String {
    let bytes = &reply.data()[..NODE_DESCRIPTION_SIZE];
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    printable(&String::from_utf8_lossy(text))
}

/// Who a node is.
///
/// | Bytes | Field           |
/// |-------|-----------------|
/// | 2     | NodeType        |
/// | 3     | NumPorts        |
/// | 4-11  | SystemImageGUID |
/// | 12-19 | NodeGUID        |
/// | 20-27 | PortGUID        |
/// | 28-29 | PartitionCap    |
/// | 30-31 | DeviceID        |
/// | 36    | LocalPortNum    |
/// | 37-39 | VendorID        |
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeInfo {
    pub guid: Guid,
    pub kind: NodeKind,
    pub port_count: u8,
    pub system_guid: Option<Guid>,
    pub port_guid: Option<Guid>,
    pub vendor_id: u32,
    pub device_id: u16,
    /// The size of an end port's P_Key table.
    pub partition_entries: u16,
    /// The port that the request came in by. It is 0 only on a switch that asks itself.
    pub arrival_port: u8,
}

impl NodeInfo {
    /// `None` if the reply describes no possible node.
    pub fn decode(reply: &Packet) -> Option<Self> {
        let kind = match reply.get(IB_NODE_TYPE_F) {
            NODE_TYPE_CA => NodeKind::Ca,
            NODE_TYPE_SWITCH => NodeKind::Switch,
            NODE_TYPE_ROUTER => NodeKind::Router,
            _ => return None,
        };
        let port_count = reply.get(IB_NODE_NPORTS_F) as u8;
        if !(1..=MAX_PORTS).contains(&port_count) {
            return None;
        }
        let arrival_port = reply.get(IB_NODE_LOCAL_PORT_F) as u8;
        let lowest_port = if kind == NodeKind::Switch { 0 } else { 1 };
        if !(lowest_port..=port_count).contains(&arrival_port) {
            return None;
        }
        Some(Self {
            guid: Guid::non_zero(reply.get64(IB_NODE_GUID_F))?,
            kind,
            port_count,
            system_guid: Guid::non_zero(reply.get64(IB_NODE_SYSTEM_GUID_F)),
            port_guid: Guid::non_zero(reply.get64(IB_NODE_PORT_GUID_F)),
            vendor_id: reply.get(IB_NODE_VENDORID_F),
            device_id: reply.get(IB_NODE_DEVID_F) as u16,
            partition_entries: reply.get(IB_NODE_PARTITION_CAP_F) as u16,
            arrival_port,
        })
    }

    /// The port that holds the LID and the capabilities: a switch has them all on port 0.
    pub fn end_port(&self) -> u8 {
        if self.kind == NodeKind::Switch {
            0
        } else {
            self.arrival_port
        }
    }

    /// Whether the device is known to understand `SmpQuery::Fdr10`. The device IDs are those of
    /// `is_mlnx_ext_port_info_supported` in rdma-core's libibnetdisc.
    pub fn knows_fdr10(&self) -> bool {
        const BULL_VENDOR_ID: u32 = 0x119F;
        match self.device_id {
            // Mellanox's switch chips, and the SHARP node in them.
            0xC738..=0xC73B | 0xC839 | 0xCB20 | 0xCF08 | 0xCF09 | 0xD2F0 => true,
            // Mellanox's adapters.
            0x1003..=0x101B | 0xA2D2 => true,
            // Bull sells the same chips under IDs of its own.
            0x1B02
            | 0x1B33
            | 0x1B40..=0x1B41
            | 0x1B50
            | 0x1B60..=0x1B61
            | 0x1B73
            | 0x1B83
            | 0x1B93..=0x1B94
            | 0x1BA0
            | 0x1BB4..=0x1BB5
            | 0x1BC4..=0x1BC6
            | 0x1BD0..=0x1BD5
            | 0x1BF0 => self.vendor_id == BULL_VENDOR_ID,
            _ => false,
        }
    }
}

/// What holds for a switch as a whole.
///
/// | Bytes         | Field                                 |
/// |---------------|---------------------------------------|
/// | 6-7           | LinearFDBTop                          |
/// | 14-15         | PartitionEnforcementCap               |
/// | 16, bits 7, 6 | Inbound and outbound EnforcementCap   |
/// | 16, bit 3     | EnhancedPort0                         |
#[derive(Debug, Clone, Copy)]
pub(crate) struct SwitchInfo {
    pub enhanced_port0: bool,
    /// Entries of the forwarding table above this LID are not in force.
    pub top_lid: u16,
    /// The size of each external port's P_Key table.
    pub partition_entries: u16,
    /// Whether it can check partitions in both directions.
    pub can_enforce: bool,
}

impl SwitchInfo {
    pub fn decode(reply: &Packet) -> Self {
        let partition_entries = reply.get(IB_SW_PARTITION_ENFORCE_CAP_F) as u16;
        let directions = [IB_SW_PARTITION_ENF_INB_F, IB_SW_PARTITION_ENF_OUTB_F];
        Self {
            partition_entries,
            can_enforce: partition_entries > 0 && directions.iter().all(|&it| reply.get(it) == 1),
            enhanced_port0: reply.get(IB_SW_ENHANCED_PORT0_F) == 1,
            top_lid: reply.get(IB_SW_LINEAR_FDB_TOP_F) as u16,
        }
    }
}

/// What a subnet manager says of itself. The reply can also hold the SM_Key, which is never read.
///
/// | Bytes        | Field    |
/// |--------------|----------|
/// | 16-19        | ActCount |
/// | 20, bits 7-4 | Priority |
/// | 20, bits 3-0 | SMState  |
#[derive(Debug, Clone, Copy)]
pub(crate) struct SmInfo {
    pub state: Option<SmState>,
    pub priority: u8,
    /// A count that rises for as long as the subnet manager is working.
    pub activity: u32,
}

impl SmInfo {
    pub fn decode(reply: &Packet) -> Self {
        Self {
            state: SmState::from_code(reply.get(IB_SMINFO_STATE_F)),
            priority: reply.get(IB_SMINFO_PRIO_F) as u8,
            activity: reply.get(IB_SMINFO_ACT_F),
        }
    }
}
