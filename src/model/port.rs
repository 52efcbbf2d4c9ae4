//! One port of a node.

use std::time::SystemTime;

use super::{
    Guid, Lid, LinkModes, LinkRate, PhysState, PortId, PortLabel, PortState, Speed, Width,
};

/// One port. Whatever could not be read, or means nothing while the port is down, is `None`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Port {
    /// From 1. On a split switch it differs from the front panel's label.
    pub number: u8,
    /// The port GUID. A switch's ports all carry the switch's.
    pub guid: Option<Guid>,
    /// The base LID. A switch's ports all carry the switch's.
    pub lid: Option<Lid>,
    /// The logical state.
    pub state: Option<PortState>,
    /// The physical state.
    pub phys_state: Option<PhysState>,
    /// The active width.
    pub width: Option<Width>,
    /// The active speed.
    pub speed: Option<Speed>,
    /// The other end of a link that is up now.
    pub remote: Option<PortId>,
    /// The LID mask control: the port answers to 2^lmc LIDs, from its base LID up.
    pub(crate) lmc: u8,
    pub(crate) supported: Option<LinkModes>,
    pub(crate) enabled: Option<LinkModes>,
    /// Its peer when it last had a known one.
    pub(crate) last_remote: Option<Box<LastRemote>>,
    /// A higher rate that this link has had.
    pub(crate) best_rate: Option<LinkRate>,
}

impl Port {
    /// Bits of data per second, after line coding.
    pub fn data_rate_bps(&self) -> Option<u64> {
        Some(self.speed?.data_rate_bps(self.width?))
    }

    /// The peer that it used to have, if its link is down now.
    pub(crate) fn lost_peer(&self) -> Option<&LastRemote> {
        if self.is_up() {
            return None;
        }
        self.last_remote.as_deref()
    }

    /// Whether its link is one that a `Plant` remembers and has put back.
    pub(crate) fn is_restored(&self) -> bool {
        self.remote.is_some() && self.last_remote.is_some()
    }

    pub(crate) fn owns_lid(&self, lid: Lid) -> bool {
        self.lid
            .is_some_and(|base| base.with_lmc_covers(self.lmc, lid))
    }

    pub(crate) fn rate(&self) -> Option<LinkRate> {
        Some(LinkRate {
            width: self.width?,
            speed: self.speed?,
        })
    }

    /// Every LID that it answers to: more than one under an LMC.
    pub(crate) fn lids(&self) -> impl Iterator<Item = Lid> + use<> {
        const MAX_LMC: u8 = 7;

        let count = 1_u16 << self.lmc.min(MAX_LMC);
        let numbers = self
            .lid
            .into_iter()
            .flat_map(move |base| base.get()..base.get() + count);
        numbers.filter_map(Lid::new)
    }

    /// Whether it has a physical link. It carries traffic only if it is active too.
    pub(crate) fn is_up(&self) -> bool {
        self.phys_state == Some(PhysState::LinkUp) || self.remote.is_some()
    }

    /// A port whose state could not be read is neither up nor down.
    pub(crate) fn is_down(&self) -> bool {
        self.state.is_some() && !self.is_up()
    }

    pub(crate) fn is_active(&self) -> bool {
        self.state == Some(PortState::Active)
    }

    /// Such as `4X HDR`, with `?` for a part that is unknown.
    pub(crate) fn link_label(&self) -> Option<String> {
        if self.width.is_none() && self.speed.is_none() {
            return None;
        }
        let width = self.width.map_or("?", Width::as_str);
        let speed = self.speed.map_or("?", Speed::as_str);
        Some(format!("{width} {speed}"))
    }
}

/// The peer that a port had when its link was last up.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LastRemote {
    pub id: PortId,
    pub name: String,
    pub label: Option<PortLabel>,
    pub is_switch: bool,
    /// When the link was first seen down.
    pub since: Option<SystemTime>,
}
