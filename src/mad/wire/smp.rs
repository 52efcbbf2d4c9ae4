//! Subnet management attributes, other than PortInfo. All are only ever read.

use super::Packet;
use crate::{
    mad::ffi::fields::*,
    model::{Guid, Lid, NodeKind, SmState, printable},
};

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
    /// Mellanox's ExtendedPortInfo. Its id means something else to other vendors.
    Fdr10 {
        port: u8,
    },
}

impl SmpQuery {
    pub const fn port_info(port: u8) -> Self {
        Self::PortInfo {
            port,
            extended_speeds: false,
        }
    }

    pub(super) fn attribute(self) -> u32 {
        match self {
            Self::NodeDescription => 0x10,
            Self::NodeInfo => 0x11,
            Self::SwitchInfo => 0x12,
            Self::PortInfo { .. } => 0x15,
            Self::Forwarding(_) => 0x19,
            Self::SmInfo => 0x20,
            Self::PortInfoExtended { .. } => 0x33,
            Self::Fdr10 { .. } => 0xFF90,
        }
    }

    pub(super) fn modifier(self) -> u32 {
        match self {
            Self::PortInfo {
                port,
                extended_speeds,
            } => u32::from(port) | u32::from(extended_speeds) << 31,
            Self::Fdr10 { port } | Self::PortInfoExtended { port } => port.into(),
            Self::Forwarding(lid) => (lid.get() / 64).into(),
            _ => 0,
        }
    }
}

/// The port that a switch forwards `lid` to, if it has a route. Port 0 is the switch itself.
pub(crate) fn forwarding_port(reply: &Packet, lid: Lid) -> Option<u8> {
    Some(reply.data()[usize::from(lid.get() % 64)]).filter(|&port| port != 0xFF)
}

pub(crate) fn node_description(reply: &Packet) -> String {
    let text = reply.data()[..64]
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    printable(&String::from_utf8_lossy(text))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct NodeInfo {
    pub guid: Guid,
    pub kind: NodeKind,
    pub port_count: u8,
    pub system_guid: Option<Guid>,
    pub port_guid: Option<Guid>,
    pub vendor_id: u32,
    pub device_id: u16,
    /// The port that the request came in by. It is 0 only on a switch that asks itself.
    pub arrival_port: u8,
}

impl NodeInfo {
    /// `None` if the reply describes no possible node.
    pub fn decode(reply: &Packet) -> Option<Self> {
        let kind = match reply.get(IB_NODE_TYPE_F) {
            1 => NodeKind::Ca,
            2 => NodeKind::Switch,
            3 => NodeKind::Router,
            _ => return None,
        };
        let port_count = reply.get(IB_NODE_NPORTS_F) as u8;
        let arrival_port = reply.get(IB_NODE_LOCAL_PORT_F) as u8;
        let lowest_port = u8::from(kind != NodeKind::Switch);
        if !(1..=254).contains(&port_count) || !(lowest_port..=port_count).contains(&arrival_port) {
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

    /// Whether the device is known to understand `SmpQuery::Fdr10`.
    pub fn knows_fdr10(&self) -> bool {
        const BULL: u32 = 0x119F;
        let id = self.device_id;
        matches!(id, 0xC738..=0xC73B | 0xC839 | 0xCB20 | 0xCF08 | 0xCF09 | 0xD2F0 | 0x1003..=0x101B | 0xA2D2)
            || self.vendor_id == BULL
                && (matches!(
                    id,
                    0x1B02 | 0x1B33 | 0x1B40 | 0x1B41 | 0x1B50 | 0x1B60 | 0x1B61 | 0x1B73 | 0x1B83
                ) || matches!(id, 0x1B93 | 0x1B94 | 0x1BA0 | 0x1BB4 | 0x1BB5 | 0x1BF0)
                    || matches!(id, 0x1BC4..=0x1BC6 | 0x1BD0..=0x1BD5))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct SwitchInfo {
    pub enhanced_port0: bool,
    /// Entries above it are not in force.
    pub top_lid: u16,
}

impl SwitchInfo {
    pub fn decode(reply: &Packet) -> Self {
        Self {
            enhanced_port0: reply.get(IB_SW_ENHANCED_PORT0_F) == 1,
            top_lid: reply.get(IB_SW_LINEAR_FDB_TOP_F) as u16,
        }
    }
}

/// The reply can also hold the SM_Key, which is left where it is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SmInfo {
    pub state: Option<SmState>,
    pub priority: u8,
    pub activity: u32,
}

impl SmInfo {
    pub fn decode(reply: &Packet) -> Self {
        Self {
            state: SmState::ALL
                .get(reply.get(IB_SMINFO_STATE_F) as usize)
                .copied(),
            priority: reply.get(IB_SMINFO_PRIO_F) as u8,
            activity: reply.get(IB_SMINFO_ACT_F),
        }
    }
}
