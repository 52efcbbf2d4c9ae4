//! The common MAD header: building requests, and judging what comes back.
//!
//! The layout is from `fields.c`, and the methods and status codes are from `umad_types.h`.
//!
//! | Bytes   | Field                                                           |
//! |---------|-----------------------------------------------------------------|
//! | 0       | BaseVersion                                                     |
//! | 1       | MgmtClass                                                       |
//! | 2       | ClassVersion                                                    |
//! | 3       | Method. The top bit marks a response                            |
//! | 4-5     | Status. In a directed-route SMP the top bit is the direction    |
//! | 7       | HopCount (SMP)                                                  |
//! | 8-15    | TransactionID                                                   |
//! | 16-17   | AttributeID                                                     |
//! | 20-23   | AttributeModifier                                               |
//! | 24-31   | M_Key (SMP)                                                     |
//! | 32-35   | DrSLID and DrDLID (SMP)                                         |
//! | 64-     | The attribute: 64 bytes in an SMP, and 192 in a PMA's MAD       |
//! | 128-191 | InitialPath (SMP)                                               |

use super::{
    PmaQuery, Redirect, Route, SmpQuery,
    vendor::{CLASS_VENDOR, VendorQuery, VsKey},
};
use crate::{
    mad::ffi::{Packet, fields::*},
    model::{Lid, Secret},
};

pub(crate) const CLASS_DIRECTED_SMP: u8 = 0x81;
pub(crate) const CLASS_PMA: u8 = 0x04;

/// Every port accepts this LID. It makes a route directed from end to end.
pub(crate) const PERMISSIVE_LID: u16 = 0xFFFF;

const BASE_VERSION: u32 = 1;
const CLASS_VERSION: u32 = 1;

const METHOD_GET: u32 = 0x01;
const METHOD_SET: u32 = 0x02;

const STATUS_SUCCESS: u32 = 0x0000;
const STATUS_BUSY: u32 = 0x0001;
const STATUS_REDIRECT: u32 = 0x0002;

/// Entry 0 of the InitialPath, at byte 128, is unused.
const FIRST_HOP_OFFSET: usize = 129;

/// The top bit of the attribute modifier, which not every agent copies into its reply.
const NOT_ALWAYS_ECHOED: u32 = 1 << 31;

/// The key that a port's subnet management agent demands.
pub(crate) type MKey = Secret<u64>;

/// Everything that ibmon can ask of a fabric.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Request {
    /// Always a Get.
    Smp {
        route: Route,
        m_key: MKey,
        query: SmpQuery,
    },
    Pma {
        lid: Lid,
        query: PmaQuery,
    },
    /// Always a Get.
    Vendor {
        lid: Lid,
        key: VsKey,
        query: VendorQuery,
    },
}

/// Where a transport is to send a packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    /// Along the route that the packet itself holds.
    Directed,
    Pma(Lid),
    Redirected(Redirect),
    Vendor(Lid),
}

/// What a reply says of its request. Only with `Done` is its payload the attribute asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    Busy,
    /// `None` if it leads somewhere that ibmon cannot follow.
    Redirect(Option<Redirect>),
    /// With the reply's Status field.
    Refused(u16),
}

/// The lower half of the TransactionID. The kernel overwrites the upper half.
pub(crate) fn transaction_id(packet: &Packet) -> u32 {
    packet.get64(IB_MAD_TRID_F) as u32
}

impl Request {
    /// Whether it changes anything. Only a reset of counters does.
    pub fn is_set(&self) -> bool {
        match self {
            Self::Smp { .. } | Self::Vendor { .. } => false,
            Self::Pma { query, .. } => matches!(query, PmaQuery::Reset(_)),
        }
    }

    pub fn destination(&self) -> Destination {
        match self {
            Self::Smp { .. } => Destination::Directed,
            Self::Pma { lid, .. } => Destination::Pma(*lid),
            Self::Vendor { lid, .. } => Destination::Vendor(*lid),
        }
    }

    fn class(&self) -> u32 {
        match self {
            Self::Smp { .. } => CLASS_DIRECTED_SMP.into(),
            Self::Pma { .. } => CLASS_PMA.into(),
            Self::Vendor { .. } => CLASS_VENDOR.into(),
        }
    }

    fn method(&self) -> u32 {
        if self.is_set() {
            METHOD_SET
        } else {
            METHOD_GET
        }
    }

    fn attribute(&self) -> u32 {
        match self {
            Self::Smp { query, .. } => query.attribute(),
            Self::Pma { query, .. } => query.attribute(),
            Self::Vendor { query, .. } => query.attribute(),
        }
    }

    fn modifier(&self) -> u32 {
        match self {
            Self::Smp { query, .. } => query.modifier(),
            Self::Pma { .. } => 0,
            Self::Vendor { query, .. } => query.register_id(),
        }
    }

    /// The bytes to send.
    pub fn encode(&self, transaction_id: u32) -> Packet {
        let mut packet = Packet::default();
        packet.set(IB_MAD_BASEVER_F, BASE_VERSION);
        packet.set(IB_MAD_MGMTCLASS_F, self.class());
        packet.set(IB_MAD_CLASSVER_F, CLASS_VERSION);
        packet.set(IB_MAD_METHOD_F, self.method());
        packet.set64(IB_MAD_TRID_F, transaction_id.into());
        packet.set(IB_MAD_ATTRID_F, self.attribute());
        packet.set(IB_MAD_ATTRMOD_F, self.modifier());
        match self {
            Self::Smp { route, m_key, .. } => encode_smp_header(&mut packet, route, m_key),
            Self::Pma { query, .. } => query.encode(&mut packet),
            Self::Vendor { key, query, .. } => query.encode(key, &mut packet),
        }
        packet
    }

    /// `None` if `reply` is no answer to this request. The kernel matches on the class and the
    /// transaction ID alone.
    pub fn status_of(&self, reply: &Packet) -> Option<Status> {
        // A Set is answered with a GetResp too.
        let is_get_response =
            reply.get(IB_MAD_RESPONSE_F) == 1 && reply.get(IB_MAD_METHOD_F) == METHOD_GET;
        if !is_get_response || reply.get(IB_MAD_MGMTCLASS_F) != self.class() {
            return None;
        }
        let status = match self {
            Self::Smp { .. } => reply.get(IB_DRSMP_STATUS_F),
            Self::Pma { .. } | Self::Vendor { .. } => reply.get(IB_MAD_STATUS_F),
        };
        match status {
            STATUS_SUCCESS if self.has_same_subject(reply) => Some(Status::Done),
            STATUS_SUCCESS => None,
            _ if status & STATUS_BUSY != 0 => Some(Status::Busy),
            STATUS_REDIRECT if matches!(self, Self::Pma { .. }) => {
                Some(Status::Redirect(Redirect::decode(reply)))
            }
            _ => Some(Status::Refused(status as u16)),
        }
    }

    /// Whether the reply is about the attribute and the port that were asked for.
    fn has_same_subject(&self, reply: &Packet) -> bool {
        let changed_bits = reply.get(IB_MAD_ATTRMOD_F) ^ self.modifier();
        let is_same_modifier = changed_bits & !NOT_ALWAYS_ECHOED == 0;
        let is_same_port = match self {
            // An SMP has its port in the modifier.
            Self::Smp { .. } | Self::Vendor { .. } => true,
            Self::Pma { query, .. } => query.is_about_same_port(reply),
        };
        reply.get(IB_MAD_ATTRID_F) == self.attribute() && is_same_modifier && is_same_port
    }
}

fn encode_smp_header(packet: &mut Packet, route: &Route, m_key: &MKey) {
    let hops = route.hops();
    packet.set64(IB_MAD_MKEY_F, *m_key.expose());
    packet.set(IB_DRSMP_HOPCNT_F, hops.len() as u32);
    packet.set(IB_DRSMP_DRSLID_F, PERMISSIVE_LID.into());
    packet.set(IB_DRSMP_DRDLID_F, PERMISSIVE_LID.into());
    packet.bytes_mut()[FIRST_HOP_OFFSET..][..hops.len()].copy_from_slice(hops);
}
