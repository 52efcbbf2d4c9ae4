//! What a rule finds: one thing that is wrong with one cable or node, or with the whole fabric.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::basis::Basis;
use crate::model::{Cause, End, LinkRef, MAX_ENDS, PortId, Severity, Subject};

/// The state directory keeps the open ones as JSON.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Fault {
    pub subject: Subject,
    pub severity: Severity,
    pub cause: Cause,
    /// The nodes and ports that it concerns, the main one first.
    pub ends: Vec<End>,
    /// The places that `ends` has no room for.
    #[serde(skip)]
    pub further_places: Vec<PortId>,
    pub extent: Extent,
    /// While any of these is unread, the fault is not known to be over.
    pub rests_on: Vec<Basis>,
    pub owner: Owner,
    /// Among the findings of one check and severity, the heaviest comes first.
    pub weight: f64,
    /// No other fault explains it, whatever its row of `RULES` says.
    #[serde(default)]
    pub stands_alone: bool,
    /// Faults with the same topic are one finding, which is known by that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Subject>,
    #[serde(skip)]
    pub onset: Onset,
}

/// What a fault does at its ends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Extent {
    /// It is in those cables and nodes.
    Ends,
    /// They are examples of many.
    Examples,
    /// It bears on every host, wherever they are.
    Everywhere,
    /// It says nothing against any host.
    Nowhere,
    /// It is in the trunks of those switches, and spares their hosts' own cables.
    Trunks,
    /// Its switch is missing, with all that it hides.
    Outage,
    /// It is there, and on these hosts, which may lack the cable that would tell so.
    Absent(Vec<String>),
}

/// Which of several shards reports a fault.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Owner {
    Leader,
    /// The one that reads this port, or node.
    Reader(PortId),
    /// Every shard sees it alike, so it can go with the others of its finding, whose first port decides.
    AnyOfGroup(PortId),
}

/// When a daemon believes a warning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Onset {
    #[default]
    AtOnce,
    /// A lost MAD, a burst of traffic or a subnet manager at work can show it for one sweep.
    OnSecondSweep,
    /// Trouble elsewhere probably explains it, so it only stays open if it was before.
    Never,
}

impl Fault {
    /// About the first of these ends that has a GUID, or else the first.
    pub fn on_ends(ends: Vec<End>, severity: Severity, cause: impl Into<Cause>) -> Self {
        let first_known = ends.iter().find_map(End::place);
        let subject = match first_known {
            Some(PortId { guid, port: 0 }) => Subject::Node(guid),
            Some(id) => Subject::Cable(id),
            None => Subject::Named(ends.first().map(End::to_string).unwrap_or_default()),
        };
        Self {
            subject,
            severity,
            cause: cause.into(),
            ends,
            further_places: Vec::new(),
            extent: Extent::Ends,
            rests_on: vec![Basis::Topology],
            owner: first_known.map_or(Owner::Leader, Owner::Reader),
            weight: 0.0,
            stands_alone: false,
            topic: None,
            onset: Onset::AtOnce,
        }
    }

    /// About a link, which is known by its near end.
    pub fn on_link(link: LinkRef, severity: Severity, cause: impl Into<Cause>) -> Self {
        Self::on_ends(link.ends().map(End::at).into(), severity, cause)
    }

    /// About the whole fabric, as `Evidence::topic` names it. With no ends as examples, it bears on
    /// every host.
    pub fn on_fabric(
        subject: Subject,
        ends: impl IntoIterator<Item = End>,
        severity: Severity,
        cause: impl Into<Cause>,
    ) -> Self {
        let mut ends = ends.into_iter();
        let examples: Vec<End> = ends.by_ref().take(MAX_ENDS).collect();
        Self {
            subject,
            further_places: ends.filter_map(|end| end.place()).collect(),
            extent: if examples.is_empty() {
                Extent::Everywhere
            } else {
                Extent::Examples
            },
            rests_on: Vec::new(),
            owner: Owner::Leader,
            ..Self::on_ends(examples, severity, cause)
        }
    }

    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    pub fn with_extent(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    pub fn with_onset(self, onset: Onset) -> Self {
        Self { onset, ..self }
    }

    pub fn with_owner(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }

    /// For what discovery shows, which every shard makes in full.
    pub fn seen_by_every_shard(self) -> Self {
        match self.owner {
            Owner::Reader(port) => self.with_owner(Owner::AnyOfGroup(port)),
            Owner::Leader | Owner::AnyOfGroup(_) => self,
        }
    }

    pub fn resting_on(mut self, bases: impl IntoIterator<Item = Basis>) -> Self {
        self.rests_on.extend(bases);
        self
    }

    /// For silence, which a switch that then goes missing explains, so that it ends there.
    pub fn ending_when_hidden(mut self) -> Self {
        self.rests_on.clear();
        self
    }

    pub fn rank(&self) -> Rank {
        Rank {
            severity: self.severity,
            weight: self.weight,
        }
    }

    pub fn places(&self) -> impl Iterator<Item = PortId> {
        let of_ends = self.ends.iter().filter_map(End::place);
        of_ends.chain(self.further_places.iter().copied())
    }
}

/// How bad something is, compared with what else one check has found.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    pub severity: Severity,
    pub weight: f64,
}

impl Rank {
    /// The order for sorting.
    pub fn worst_first(self, other: Self) -> Ordering {
        let by_severity = other.severity.cmp(&self.severity);
        by_severity.then(other.weight.total_cmp(&self.weight))
    }
}
