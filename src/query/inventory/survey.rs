//! What the records of one fabric are made from.

use std::borrow::Cow;

use compact_str::ToCompactString;
use itertools::Itertools;
use jiff::Timestamp;
use smallvec::{SmallVec, smallvec};

use crate::{
    model::{
        End, Fabric, Guid, Judged, PortId, PortState, Status, Time, Verdict,
        inventory::{Availability, LinkFacts},
        plant::{Cable, Chosen, Plant, Presence},
    },
    query::statuses::Statuses,
};

/// How far from what was chosen to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Chosen,
    Neighbours,
}

pub(super) struct Survey<'a> {
    pub fabric: &'a Fabric,
    pub plant: &'a Plant,
    pub verdict: &'a Verdict,
    pub statuses: Statuses<'a>,
    /// None if everything is wanted.
    pub chosen: Option<&'a Chosen>,
}

impl<'a> Survey<'a> {
    pub fn new(judged: &'a Judged, chosen: Option<&'a Chosen>) -> Self {
        let fabric = &*judged.fabric;
        Self {
            fabric,
            plant: fabric.plant(),
            verdict: &judged.verdict,
            statuses: Statuses::of(fabric, &judged.verdict),
            chosen,
        }
    }

    pub fn index_of(&self, guid: Guid) -> Option<usize> {
        self.plant.whole().node_index(guid)
    }

    /// The cables with a chosen end.
    pub fn chosen_cables(&self) -> Cow<'a, [Cable]> {
        let Some(chosen) = self.chosen else {
            return self.plant.cables().into();
        };
        let cables = chosen
            .ports
            .iter()
            .filter_map(|&id| self.plant.cable_at(id));
        cables.unique_by(|cable| cable.ends).collect()
    }

    /// The lanes of each cable that any of these is a lane of, those with a link first. Only an XDR
    /// cable has several. The links between the chips of an XDR switch are left out.
    pub fn by_cable(&self, lanes: &[Cable]) -> Vec<SmallVec<[Cable; 1]>> {
        let plant = self.plant;
        let planes = plant.planes();
        if planes.is_empty() {
            return lanes.iter().map(|&cable| smallvec![cable]).collect();
        }
        let outer = lanes
            .iter()
            .filter(|it| !planes.are_one_switch(it.ends[0].guid, it.ends[1].guid));
        let lanes_at = |lead: PortId| {
            let lanes = plant
                .lanes_at(lead)
                .into_iter()
                .filter_map(|id| plant.cable_at(id));
            lanes
                .sorted_by_key(|it| it.presence != Presence::Linked)
                .collect()
        };
        let leads = outer.map(|it| plant.lead_of(it.ends[0]).min(plant.lead_of(it.ends[1])));
        leads.unique().map(lanes_at).collect()
    }

    pub fn unit_of(&self, switch: Guid) -> Option<usize> {
        let lead = self.plant.planes().switch_of(switch);
        self.plant.rails().unit_of(self.index_of(lead)?)
    }

    pub fn rail_of(&self, switch: Guid) -> Option<usize> {
        let lead = self.plant.planes().switch_of(switch);
        self.plant.rails().rail_of(self.index_of(lead)?)
    }

    pub fn lid_at(&self, id: PortId) -> Option<u16> {
        Some(self.fabric.topology.find_port(id)?.port.lid?.get())
    }

    /// The numbers of all the planes of this port. It is empty for a port that has none.
    pub fn planes_at(&self, id: PortId) -> Vec<u8> {
        let Some(end) = self.fabric.topology.find_port(id) else {
            return Vec::new();
        };
        let planes: Vec<u8> = end
            .node
            .planes_of(end.port)
            .map(|port| port.number)
            .collect();
        if planes.len() > 1 { planes } else { Vec::new() }
    }

    pub fn end_at(&self, id: PortId) -> End {
        self.fabric.located(self.plant.end_at(id))
    }

    pub fn facts_of(&self, cable: &Cable) -> LinkFacts {
        let [near, far] = cable.ends;
        let link = match cable.presence {
            Presence::Linked => self.fabric.topology.link_at(near),
            Presence::Down { .. } | Presence::OutOfSight => None,
        };
        let rate = link.and_then(|link| link.rate());
        let mut states = link
            .iter()
            .flat_map(|link| link.ends())
            .filter_map(|end| end.port.state);
        let state = match cable.presence {
            Presence::Linked if states.any(|state| state != PortState::Active) => {
                Availability::Inactive
            }
            Presence::Linked => Availability::Up,
            Presence::Down { .. } => Availability::Down,
            Presence::OutOfSight => Availability::Unseen,
        };
        LinkFacts {
            state,
            down_since: down_since(cable),
            width: rate.map(|rate| rate.width.to_compact_string()),
            speed: rate.map(|rate| rate.speed.to_compact_string()),
            data_rate_bps: rate.map(|rate| rate.bps()),
            rail: self.rail_of(near.guid).or_else(|| self.rail_of(far.guid)),
        }
    }
}

pub(super) fn down_since(cable: &Cable) -> Option<Timestamp> {
    match cable.presence {
        Presence::Down { since } => since.map(|since| Time::new(since).timestamp()),
        Presence::Linked | Presence::OutOfSight => None,
    }
}

/// No cable or switch that is away is called ok, even while its absence raises no alarm.
pub(super) fn status_if(state: Availability, status: Option<Status>) -> Option<Status> {
    match status {
        Some(Status::Ok) if state != Availability::Up => None,
        other => other,
    }
}
