//! The common MAD header: building requests, and judging what comes back.

use super::{MKey, Packet, PmaQuery, Redirect, Route, SmpQuery};
use crate::{mad::ffi::fields::*, model::Lid};

pub(crate) const CLASS_DIRECTED_SMP: u8 = 0x81;
pub(crate) const CLASS_PMA: u8 = 0x04;
const METHOD_GET: u32 = 0x01;
const METHOD_SET: u32 = 0x02;
const PERMISSIVE_LID: u32 = 0xFFFF;
/// Entry 0 of the initial path, at byte 128, is unused.
const FIRST_HOP_OFFSET: usize = 129;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Request {
    Smp {
        route: Route,
        m_key: MKey,
        query: SmpQuery,
    },
    Pma {
        lid: Lid,
        query: PmaQuery,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    Directed,
    Pma(Lid),
    Redirected(Redirect),
}

/// What a reply says of its request. Only with `Done` is its payload the attribute asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    Busy,
    /// `None` if it leads somewhere that ibmon cannot follow.
    Redirect(Option<Redirect>),
    Refused(u16),
}

/// The kernel overwrites the upper half of a transaction ID.
pub(crate) fn transaction_id(packet: &Packet) -> u32 {
    packet.get64(IB_MAD_TRID_F) as u32
}

impl Request {
    pub fn is_smp(&self) -> bool {
        matches!(self, Self::Smp { .. })
    }

    pub fn is_set(&self) -> bool {
        matches!(
            self,
            Self::Pma {
                query: PmaQuery::Reset(_),
                ..
            }
        )
    }

    pub fn destination(&self) -> Destination {
        match self {
            Self::Smp { .. } => Destination::Directed,
            Self::Pma { lid, .. } => Destination::Pma(*lid),
        }
    }

    /// The class, attribute and attribute modifier.
    fn subject(&self) -> (u8, u32, u32) {
        match self {
            Self::Smp { query, .. } => (CLASS_DIRECTED_SMP, query.attribute(), query.modifier()),
            Self::Pma { query, .. } => (CLASS_PMA, query.attribute(), 0),
        }
    }

    pub fn encode(&self, transaction_id: u32) -> Packet {
        let (class, attribute, modifier) = self.subject();
        let mut packet = Packet::default();
        packet.set(IB_MAD_BASEVER_F, 1);
        packet.set(IB_MAD_MGMTCLASS_F, class.into());
        packet.set(IB_MAD_CLASSVER_F, 1);
        packet.set(
            IB_MAD_METHOD_F,
            if self.is_set() {
                METHOD_SET
            } else {
                METHOD_GET
            },
        );
        packet.set64(IB_MAD_TRID_F, transaction_id.into());
        packet.set(IB_MAD_ATTRID_F, attribute);
        packet.set(IB_MAD_ATTRMOD_F, modifier);
        match self {
            Self::Smp { route, m_key, .. } => {
                let hops = route.hops();
                packet.set64(IB_MAD_MKEY_F, *m_key.expose());
                packet.set(IB_DRSMP_HOPCNT_F, hops.len() as u32);
                packet.set(IB_DRSMP_DRSLID_F, PERMISSIVE_LID);
                packet.set(IB_DRSMP_DRDLID_F, PERMISSIVE_LID);
                packet.0[FIRST_HOP_OFFSET..][..hops.len()].copy_from_slice(hops);
            }
            Self::Pma { query, .. } => query.encode(&mut packet),
        }
        packet
    }

    /// `None` if `reply` is no answer to this request. The kernel matches on class and TID alone.
    pub fn status_of(&self, reply: &Packet) -> Option<Status> {
        const BUSY: u32 = 0x0001;
        const REDIRECT: u32 = 0x0002;
        const NOT_ALWAYS_ECHOED: u32 = 1 << 31;

        let (class, attribute, modifier) = self.subject();
        if reply.get(IB_MAD_MGMTCLASS_F) != u32::from(class)
            || reply.get(IB_MAD_RESPONSE_F) != 1
            || reply.get(IB_MAD_METHOD_F) != METHOD_GET
        {
            return None;
        }
        match reply.get(if self.is_smp() {
            IB_DRSMP_STATUS_F
        } else {
            IB_MAD_STATUS_F
        }) {
            0 => {
                let is_same_port = match self {
                    Self::Smp { .. } => true,
                    Self::Pma { query, .. } => query.is_about_same_port(reply),
                };
                (reply.get(IB_MAD_ATTRID_F) == attribute
                    && (reply.get(IB_MAD_ATTRMOD_F) ^ modifier) & !NOT_ALWAYS_ECHOED == 0
                    && is_same_port)
                    .then_some(Status::Done)
            }
            status if status & BUSY != 0 => Some(Status::Busy),
            REDIRECT if !self.is_smp() => Some(Status::Redirect(Redirect::decode(reply))),
            status => Some(Status::Refused(status as u16)),
        }
    }
}
