//! Following each fault from sweep to sweep, which keeps it from flickering and from closing unseen.
//!
//! What the topology or the past shows is believed at once. What one sweep can show by chance must
//! show in the next one too, both to open and to close. A fault that cannot be looked at stays open.

use std::{collections::BTreeMap, time::Duration};

use itertools::{EitherOrBoth, Itertools};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    basis::Sight,
    evidence::Evidence,
    fault::{Fault, Onset},
};
use crate::model::{CheckKind, End, FaultKey, PortId, Severity, Subject, Time};

/// For how long a fault stays open on a port that is down, or cut off. It may be gone for good.
const LONGEST_ABSENCE: Duration = Duration::from_hours(24);

/// Whether another sweep will follow soon, and can confirm this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sweeps {
    Many,
    Single,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// One sweep has shown it, and the next must too. It is in no finding yet.
    Pending,
    Firing,
    /// One sweep has lacked it, and the next must too.
    Resolving,
    /// Something that it rests on is unread. The time is on the steady clock.
    Unseen {
        since: Time,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Tracked {
    pub check: CheckKind,
    /// As it was last seen.
    pub fault: Fault,
    pub phase: Phase,
    /// When it was first seen at this severity.
    pub since: Timestamp,
    /// The `[[check.silence]]` that has named a finding which it was in. It holds for as long as
    /// the fault does, whatever that is grouped with later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub silenced_as: Option<String>,
}

impl Tracked {
    pub fn key(&self) -> FaultKey {
        FaultKey {
            check: self.check.clone(),
            subject: self.fault.subject.clone(),
        }
    }

    /// What a restart must know of it, beyond words that the next sweep renews.
    pub fn standing(&self) -> impl PartialEq + use<> {
        let silenced_as = self.silenced_as.clone();
        (self.key(), self.phase, self.fault.severity, silenced_as)
    }

    fn in_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }
}

pub(super) struct Tracker<'a> {
    pub evidence: &'a Evidence<'a>,
    pub sweeps: Sweeps,
    /// Whether a warning of that check closes only in the second sweep without it.
    pub is_slow_to_close: fn(&CheckKind) -> bool,
}

impl Tracker<'_> {
    /// `last` is what this returned after the last sweep, in the order of the keys.
    pub fn track(&self, last: Vec<Tracked>, found: BTreeMap<FaultKey, Fault>) -> Vec<Tracked> {
        let pairs = last
            .into_iter()
            .merge_join_by(found, |old, (key, _)| old.key().cmp(key));
        let step = |pair: EitherOrBoth<Tracked, (FaultKey, Fault)>| {
            let (old, found) = pair.left_and_right();
            self.step(old, found.map(|(key, fault)| self.firing(key.check, fault)))
        };
        pairs.filter_map(step).collect()
    }

    fn firing(&self, check: CheckKind, fault: Fault) -> Tracked {
        Tracked {
            check,
            fault,
            phase: Phase::Firing,
            since: self.evidence.now(),
            silenced_as: None,
        }
    }

    fn step(&self, old: Option<Tracked>, new: Option<Tracked>) -> Option<Tracked> {
        let is_doubtful = new
            .as_ref()
            .is_some_and(|it| it.fault.onset == Onset::Never);
        let Some(old) = old else {
            let new = new.filter(|_| !is_doubtful)?;
            let must_wait = new.fault.onset == Onset::OnSecondSweep && self.sweeps == Sweeps::Many;
            return Some(new.in_phase(if must_wait {
                Phase::Pending
            } else {
                Phase::Firing
            }));
        };
        let new = new.map(|new| Tracked {
            silenced_as: old.silenced_as.clone(),
            ..new
        });
        match (old.phase, new) {
            // What looks like it now has another cause, as when a dead spine cuts off the counters
            // of a leaf that has just recovered.
            (Phase::Pending | Phase::Resolving, _) if is_doubtful => None,
            (Phase::Pending, new) => new,
            (_, Some(new)) if new.fault.severity == old.fault.severity => Some(Tracked {
                since: old.since,
                ..new
            }),
            (_, Some(new)) if new.fault.severity > old.fault.severity => {
                Some(if is_doubtful { old } else { new })
            }
            (Phase::Resolving, milder) => milder,
            (_, milder) => match self.why_not_over(&old) {
                Some(phase) => Some(old.in_phase(phase)),
                None => milder,
            },
        }
    }

    /// Whether its cable has been repaired or replaced, or one of its ends replaced or forgotten.
    /// No reading can then show the old fault to end.
    fn has_lost_its_subject(&self, old: &Tracked) -> bool {
        let plant = self.evidence.plant;
        let is_renewed = |id| {
            self.evidence
                .past
                .renewal_at(id)
                .is_some_and(|it| it.timestamp() > old.since)
        };
        let is_unknown = |place: PortId| plant.whole().node(place.guid).is_none();
        let is_gone = match old.fault.subject {
            Subject::Cable(id) if is_renewed(id) && old.check != CheckKind::LinkLost => {
                return true;
            }
            Subject::Cable(id) => {
                let has_two_ends = old.fault.ends.iter().filter_map(End::port_id).count() > 1;
                old.fault.places().any(is_unknown) || (has_two_ends && plant.peer_of(id).is_none())
            }
            Subject::Node(guid) => is_unknown(PortId::whole_node(guid)),
            Subject::Named(_) => false,
        };
        // A plan names what has never been there.
        is_gone && old.check != CheckKind::Miscabled
    }

    /// For a fault that this sweep has not found as bad as it was.
    fn why_not_over(&self, old: &Tracked) -> Option<Phase> {
        let fault = &old.fault;
        let is_turned_off = old.check.needs_policy() && self.evidence.settings.policy.is_none();
        if fault.severity == Severity::Info || is_turned_off || self.has_lost_its_subject(old) {
            return None;
        }
        let now = self.evidence.past.steady_time();
        let since = match old.phase {
            Phase::Unseen { since } => since,
            _ => now,
        };
        let bases = fault.rests_on.iter();
        let is_unseen = match bases
            .map(|it| it.sight(self.evidence.fabric, &fault.ends))
            .max()
        {
            Some(Sight::Blind) => true,
            Some(Sight::Absent) => now.since(since) < LONGEST_ABSENCE,
            Some(Sight::Read) | None => false,
        };
        if is_unseen {
            return Some(Phase::Unseen { since });
        }
        let is_slow = fault.severity == Severity::Warning && (self.is_slow_to_close)(&old.check);
        (is_slow && self.sweeps == Sweeps::Many).then_some(Phase::Resolving)
    }
}
