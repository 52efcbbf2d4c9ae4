//! What is remembered of a fabric beyond its last sweep.
//!
//! The checks are functions of a `Fabric`, and its `Past` holds all else that they need. The state
//! directory keeps it and the snapshot carries it, so neither a restart nor a saved file changes a
//! verdict. `state::timeline` brings it up to date.

mod fall;
mod manager;
mod missing;
mod port;
mod tally;
mod violations;

use std::{collections::BTreeMap, sync::Arc};

pub(crate) use fall::{FLAP_WINDOW, Fall, SilentEnd};
use jiff::SignedDuration;
pub(crate) use manager::ManagerPast;
pub(crate) use missing::{MissingLink, MissingNode, implied_missing, outages};
pub(crate) use port::{ERRORS_OF_TRAINING, PortPast};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use tally::{ErrorCounts, Tally};
pub(crate) use violations::{ViolationPast, ViolationRise};

use super::{Guid, PlannedWork, PortId, Time};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Past {
    /// The present: when the sweep ended.
    pub time: Time,
    /// The sum of all the steps that the wall clock has been seen to take.
    pub clock_steps: SignedDuration,
    /// What is older than this by its retention may be erased. It does not follow a step forward.
    pub horizon: Time,
    /// Since when there has been no long pause between sweeps.
    pub watched_since: Time,
    /// When ibmon last looked before this sweep, if it has not been watching since. A snapshot does not have it.
    pub unwatched_since: Option<Time>,
    /// The checks have known the fabric for less than an error window. What its devices counted
    /// before that is then the best evidence that there is.
    pub is_first_look: bool,
    /// Only the ports that have lately counted errors or lost their links.
    pub ports: BTreeMap<PortId, Arc<PortPast>>,
    /// By GUID.
    pub missing: Arc<[MissingNode]>,
    pub managers: Vec<ManagerPast>,
    pub violations: Vec<ViolationPast>,
    pub trouble: Option<StateTrouble>,
    /// The silences of the state directory. A snapshot does not have them.
    pub planned_work: Arc<Vec<PlannedWork>>,
}

impl Past {
    /// The present, on a clock that takes no steps.
    pub fn steady_time(&self) -> Time {
        self.time.shifted(-self.clock_steps)
    }

    pub fn errors_at(&self, id: PortId) -> &[Tally] {
        self.ports.get(&id).map_or(&[], |port| &port.errors)
    }

    pub fn missing_node(&self, guid: Guid) -> Option<&MissingNode> {
        let index = self
            .missing
            .binary_search_by_key(&guid, |node| node.guid)
            .ok()?;
        Some(&self.missing[index])
    }

    /// When the cable at that port was last repaired or replaced.
    pub fn renewal_at(&self, id: PortId) -> Option<Time> {
        self.ports.get(&id)?.renewed
    }

    /// The first of the falls that the port's counters have not been read since.
    pub fn fall_awaiting_reading(&self, id: PortId) -> Option<&Fall> {
        let past = self.ports.get(&id)?;
        let mut unread = past.uncounted_falls;
        let is_unread = |fall: &&Fall| {
            let is_so = unread > 0;
            unread = unread.saturating_sub(fall.count);
            is_so
        };
        past.falls.iter().rev().take_while(is_unread).last()
    }

    pub fn falls_at(&self, id: PortId) -> &[Fall] {
        self.ports.get(&id).map_or(&[], |port| &port.falls)
    }
}

/// Why the state directory does not hold all that it should.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "state_trouble")]
pub(crate) struct StateTrouble {
    /// What earlier runs stored is unknown, and there are no totals.
    pub is_unreadable: bool,
    /// Only the past jobs or the silences are affected, which says nothing against any host.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_side_file: bool,
    /// Why, for people.
    pub error: String,
}
