//! Noticing where the fabric has changed, from what a sweep reads anyway and a few SMPs more.
//!
//! | Sign | It points at | File |
//! |---|---|---|
//! | LinkDownedCounter rose, or an agent fell silent | That link or device | `counters` |
//! | None can be expected: the link is down or inactive, or its counters are blind | A list of ports to ask in each sweep | `watch_list` |
//! | The subnet manager swept the fabric | The links that it did not cross, and the free ports | `heavy_sweeps`, `idle_links` |
//! | Something could not be read before | The same place again, a few in each sweep | `retries` |
//!
//! A sign only raises a doubt, which a recheck settles. A change that names no place brings the
//! next whole discovery forward, through a `ChangeHint`.

mod counters;
mod heavy_sweeps;
mod idle_links;
mod retries;
mod survey;
mod watch_list;

use std::time::Duration;

pub(super) use counters::{SilentAgents, Suspects};
use heavy_sweeps::HeavySweeps;
use idle_links::IdleLinks;
use retries::Retries;
pub(super) use survey::Survey;
use watch_list::WatchList;

use super::{
    collectors::{link_state::Questions, spare_ports::PacketCounts},
    doubts::Doubts,
};
use crate::model::PortId;

/// Why the topology may be out of date at a place that no sign names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum ChangeHint {
    #[strum(to_string = "the subnet manager has swept the fabric, and no change explains that")]
    UnexplainedHeavySweep,
    #[strum(to_string = "a LID has moved")]
    LidMoved,
}

/// Where to look in this sweep.
#[derive(Default)]
pub(super) struct Leads {
    pub questions: Questions,
    pub doubts: Doubts,
    /// Whether a port that never had a cable may have one now.
    pub may_have_new_links: bool,
}

#[derive(Default)]
pub(super) struct ChangeDetector {
    pub silent_agents: SilentAgents,
    pub spare_port_counts: PacketCounts,
    heavy_sweeps: HeavySweeps,
    idle_links: IdleLinks,
    watch_list: WatchList,
    retries: Retries,
    hint: Option<ChangeHint>,
    has_lid_moved: bool,
}

impl ChangeDetector {
    /// The newest hint since the last call.
    pub fn take_hint(&mut self) -> Option<ChangeHint> {
        self.hint.take()
    }

    pub fn on_lid_moved(&mut self) {
        self.hint = Some(ChangeHint::LidMoved);
        self.has_lid_moved = true;
    }

    /// Whether any LID has moved since the last whole discovery. If so, none can be trusted
    /// unconfirmed.
    pub fn has_lid_moved(&self) -> bool {
        self.has_lid_moved
    }

    pub fn on_discovery(&mut self) {
        self.has_lid_moved = false;
    }

    /// For a link that went down or came up, or did both between two sweeps.
    pub fn on_link_changed(&mut self, id: PortId, now: Duration) {
        self.heavy_sweeps.on_change(now);
        self.watch_list.on_change(id, now);
    }

    /// For the first sweep, which the later ones are compared with.
    pub fn begin(&mut self, survey: &Survey) {
        self.heavy_sweeps
            .follow(survey.managers, survey.comparison.topology, survey.now);
    }

    /// To be called once in each later sweep.
    pub fn leads(&mut self, survey: &Survey) -> Leads {
        let topology = survey.comparison.topology;
        self.heavy_sweeps
            .follow(survey.managers, topology, survey.now);
        if self.heavy_sweeps.is_ending_unexplained() {
            self.hint = self.hint.or(Some(ChangeHint::UnexplainedHeavySweep));
        }
        let episode = self.heavy_sweeps.episode();
        let is_sm_at_work = episode.is_some_and(|episode| episode.calm_sweeps <= 1);

        let mut states = self.watch_list.ports(survey, is_sm_at_work);
        states.extend(self.idle_links.suspects(survey.comparison, episode));
        states.retain(|id| !survey.fresh.contains(id));
        states.sort_unstable();
        states.dedup();

        let due = self.retries.due(survey, is_sm_at_work);
        Leads {
            questions: Questions {
                states,
                probes: due.probes,
                waiting_probes: due.waiting_probes,
            },
            doubts: due.doubts,
            may_have_new_links: is_sm_at_work,
        }
    }
}
