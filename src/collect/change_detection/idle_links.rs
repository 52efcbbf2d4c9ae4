//! Finding the links that went down without counting it, from the packets that they do not carry.
//!
//! Many links of a healthy fabric are idle, so that alone means nothing. But a heavy sweep crosses
//! every link that is up, and a link that has been busy does not often stop.

use rustc_hash::FxHashMap;

use super::heavy_sweeps::Episode;
use crate::{collect::comparison::Comparison, model::PortId};

/// If more links than this are idle alike, the cause is in the traffic and not in them.
const MAX_SUSPECTS: usize = 128;
/// The same, for the last look at the end of a heavy sweep.
const MAX_SUSPECTS_AT_END: usize = 1024;
/// A link that carried packets in the three intervals before the latest, and none in that.
const STOPPED: u16 = 0b1110;
const LAST_FOUR: u16 = 0b1111;

#[derive(Default)]
pub(super) struct IdleLinks {
    /// For each link, by a switch port, a bit for each of the last intervals between sweeps. It is
    /// set if the link carried a packet then. Bit 0 is the latest.
    activity: FxHashMap<PortId, u16>,
}

impl IdleLinks {
    /// Takes in a sweep, and returns the ports whose links may be down.
    pub fn suspects(&mut self, comparison: Comparison, episode: Option<Episode>) -> Vec<PortId> {
        self.add(comparison);
        let mut suspects = self.matching(|bits| bits & LAST_FOUR == STOPPED);
        if suspects.len() > MAX_SUSPECTS {
            suspects.clear();
        }
        if let Some(episode) = episode {
            suspects.extend(self.left_out_of(episode));
        }
        suspects
    }

    fn add(&mut self, comparison: Comparison) {
        let mut activity =
            FxHashMap::with_capacity_and_hasher(self.activity.len(), Default::default());
        for port in comparison.ports().filter(|port| port.end.node.is_switch()) {
            let id = port.end.id();
            let Some(far) = port
                .end
                .port
                .remote
                .and_then(|far| comparison.topology.find_port(far))
            else {
                continue;
            };
            // An adapter's answer proves its link, and one end of a trunk is enough.
            let is_left_to_far_end = !far.node.is_switch() || far.id() < id;
            if is_left_to_far_end && comparison.sample(far.id()).is_some() {
                continue;
            }
            if let Some(has_carried) = port.has_carried_packets() {
                let earlier = self.activity.get(&id).copied().unwrap_or(0);
                activity.insert(id, (earlier << 1) | u16::from(has_carried));
            }
        }
        self.activity = activity;
    }

    /// A heavy sweep may span several intervals, and begin in the one before it is noticed. So this
    /// looks for the shortest time in which nearly every link carried a packet.
    fn left_out_of(&self, episode: Episode) -> Vec<PortId> {
        let mut idle = Vec::new();
        for intervals in 1..=(episode.age + 2).min(u16::BITS) {
            idle = self.matching(|bits| bits.trailing_zeros() >= intervals);
            if idle.len() <= MAX_SUSPECTS {
                return idle;
            }
        }
        if episode.calm_sweeps == 1 && idle.len() <= MAX_SUSPECTS_AT_END {
            return idle;
        }
        Vec::new()
    }

    fn matching(&self, is_match: impl Fn(u16) -> bool) -> Vec<PortId> {
        let matching = self.activity.iter().filter(|&(_, &bits)| is_match(bits));
        matching.map(|(&id, _)| id).collect()
    }
}
