//! Asking again for what could not be read, a little in each sweep.
//!
//! A silent peer costs a timeout, so the peers take turns. With a wrong M_Key each probe also sends
//! the subnet manager a trap. Such a port is told by sending packets while it ignores us, and is
//! then probed only once a minute.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::Survey;
use crate::{
    collect::doubts::Doubts,
    model::{Gap, GapCause, GapKind, PortId, PortRef},
};

/// Of each kind. It is the default window, so that they time out together.
const MAX_PER_SWEEP: usize = 8;
/// A passing fault during a discovery leaves many gaps, which a first try nearly always fills.
const MAX_FIRST_TRIES: usize = 64;
/// After this many tries that were surely in vain, the next ones are `LONG_PAUSE` apart.
const QUICK_TRIES: u32 = 3;
const LONG_PAUSE: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct Due {
    /// The ports whose silent peers are to be probed.
    pub probes: Vec<PortId>,
    /// Those whose turn has not come.
    pub waiting_probes: VecDeque<PortId>,
    pub doubts: Doubts,
}

#[derive(Clone, Copy, Default)]
struct Tries {
    count: usize,
    in_vain: u32,
    last_at: Option<Duration>,
    was_sending: bool,
}

impl Tries {
    fn is_due(&self, now: Duration) -> bool {
        self.in_vain < QUICK_TRIES || self.last_at.is_none_or(|at| now >= at + LONG_PAUSE)
    }

    fn note(&mut self, now: Duration) {
        self.count += 1;
        self.last_at = Some(now);
    }
}

#[derive(Default)]
pub(super) struct Retries {
    /// By the port that leads to the peer, or for a known switch by its own port 0.
    peers: BTreeMap<PortId, Tries>,
    places: BTreeMap<PortId, Tries>,
}

impl Retries {
    /// What the subnet manager has just done may have mended anything, so it ends every pause.
    pub fn due(&mut self, survey: &Survey, is_sm_at_work: bool) -> Due {
        Due {
            doubts: self.due_places(survey, is_sm_at_work),
            ..self.due_probes(survey, is_sm_at_work)
        }
    }

    fn due_probes(&mut self, survey: &Survey, is_sm_at_work: bool) -> Due {
        let links_by_peer = links_to_silent_peers(survey);
        self.peers
            .retain(|peer, _| links_by_peer.contains_key(peer));

        let mut awakened = Vec::new();
        let mut waiting = Vec::new();
        for (&peer, links) in &links_by_peer {
            let tries = self.peers.entry(peer).or_default();
            let has_received = |&id: &PortId| {
                survey
                    .comparison
                    .port(id)
                    .and_then(|port| port.has_received())
            };
            let is_sending = links.iter().any(|id| has_received(id) == Some(true));
            let has_begun_to_send = is_sending && !tries.was_sending;
            // A hung switch goes on forwarding, and hides too much to be left for a minute.
            if is_sending && tries.last_at.is_some() && peer.port != 0 {
                tries.in_vain = tries.in_vain.saturating_add(1);
            }
            tries.was_sending = is_sending;

            if links.iter().any(|id| survey.fresh.contains(id))
                || !(is_sm_at_work || tries.is_due(survey.now))
            {
                continue;
            }
            if has_begun_to_send && tries.last_at.is_some() {
                awakened.push(peer);
            } else {
                waiting.push(peer);
            }
        }
        waiting.sort_by_key(|peer| (peer.port != 0, self.peers[peer].last_at));
        let later = waiting.split_off(MAX_PER_SWEEP.min(waiting.len()));

        let mut probes = Vec::new();
        for peer in awakened.into_iter().chain(waiting) {
            let links = &links_by_peer[&peer];
            let tries = self.peers.entry(peer).or_default();
            probes.push(links[tries.count % links.len()]);
            tries.note(survey.now);
        }
        Due {
            probes,
            waiting_probes: later.iter().map(|peer| links_by_peer[peer][0]).collect(),
            doubts: Doubts::default(),
        }
    }

    fn due_places(&mut self, survey: &Survey, is_sm_at_work: bool) -> Doubts {
        let mut current = BTreeMap::new();
        for place in unsettled_places(survey) {
            current.insert(place, self.places.get(&place).copied().unwrap_or_default());
        }
        self.places = current;

        let mut due: Vec<_> = self.places.iter_mut().collect();
        // The switch that this host is cabled to hides everything, and so is never left for long.
        let hides_everything = survey.comparison.topology.nodes().len() == 1;
        due.retain(|(place, tries)| {
            !survey.fresh.contains(place)
                && (is_sm_at_work || hides_everything || tries.is_due(survey.now))
        });
        due.sort_by_key(|(_, tries)| tries.last_at);
        let untried = due.iter().filter(|(_, tries)| tries.count == 0).count();
        let mut doubts = Doubts::default();
        for (&place, tries) in due
            .into_iter()
            .take(untried.clamp(MAX_PER_SWEEP, MAX_FIRST_TRIES))
        {
            doubts.add(place);
            tries.note(survey.now);
            tries.in_vain = tries.in_vain.saturating_add(1);
        }
        doubts
    }
}

fn is_silent_peer(gap: &Gap) -> bool {
    gap.what == GapKind::Peer && gap.cause.is_timeout()
}

fn links_to_silent_peers(survey: &Survey) -> BTreeMap<PortId, Vec<PortId>> {
    let mut links = BTreeMap::<PortId, Vec<PortId>>::new();
    for gap in survey.gaps.iter().filter(|gap| is_silent_peer(gap)) {
        let Some(near) = survey.comparison.topology.find_port(gap.place()) else {
            continue;
        };
        if near.node.is_switch() && (survey.is_chosen)(near) {
            let peer = match &near.port.last_remote {
                Some(last) if last.is_switch => PortId::whole_node(last.id.guid),
                _ => near.id(),
            };
            links.entry(peer).or_default().push(near.id());
        }
    }
    links
}

/// The places that only a recheck can settle: other gaps, and hosts that have lost their names in a
/// reboot and should soon have them back.
fn unsettled_places(survey: &Survey) -> Vec<PortId> {
    let topology = survey.comparison.topology;
    let is_on_switch = |gap: &Gap| topology.node(gap.guid).is_some_and(|node| node.is_switch());
    let mut places = Vec::new();
    for gap in survey.gaps {
        let is_watched_otherwise = match gap.cause {
            GapCause::NotActive | GapCause::LocalPortNotActive => true,
            GapCause::DuplicateGuid(_) | GapCause::SharedGuid => true,
            _ => is_silent_peer(gap) && is_on_switch(gap),
        };
        let is_for_good = matches!(gap.cause, GapCause::TooManyHops | GapCause::TooManyNodes);
        if is_watched_otherwise || is_for_good {
            continue;
        }
        if gap.what == GapKind::Counters && is_on_switch(gap) {
            places.push(PortId::whole_node(gap.guid));
        } else {
            places.push(gap.place());
        }
    }
    let nameless = topology
        .nodes()
        .iter()
        .filter(|node| node.earlier_name.is_some());
    places.extend(nameless.flat_map(|node| node.port_refs()).map(PortRef::id));
    places
}
