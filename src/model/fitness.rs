//! Which hosts should get no job. Every other host is fit.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use jiff::Timestamp;

use super::{PortId, Severity};

/// Of the hosts of one fabric.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Fitness {
    pub unfit: BTreeMap<String, Unfit>,
    /// The hosts whose own fault is open under a silence, whether or not it has made them unfit.
    pub silenced: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Unfit {
    /// Its worst fault, such as `link_errors on mlx5_3, at leaf2 port 3`.
    pub reason: String,
    /// The switch's end of the cable with that fault.
    pub switch_port: Option<PortId>,
    pub badness: Badness,
    pub since: Timestamp,
    pub way_back: WayBack,
    pub proof: Proof,
    /// A silence covers all its faults.
    pub is_silenced: bool,
    /// It has no link at all and no other fault, as a host that is switched off.
    pub is_only_away: bool,
}

/// How well it is shown that the fault is the host's own. The best is last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Proof {
    /// This ibmon has seen no fault, and goes by a mark that it has found in the scheduler.
    MarkOnly,
    /// The next sweep may show that a switch is to blame.
    OneSweep,
    /// It was confirmed, but a failure of its switch would explain it by now.
    Overshadowed,
    Confirmed,
}

/// What makes a host fit again, beside a repair. The hardest is last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WayBack {
    /// Its fault is over, and must stay away until then.
    CleanUntil(Timestamp),
    FaultMustEnd,
    /// It has failed again soon after it was given back untouched.
    RepairOnly,
}

/// The worst is greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Badness {
    pub is_open: bool,
    pub severity: Severity,
    /// Its place among the findings, which are the worst first.
    pub position: Reverse<usize>,
}

impl Unfit {
    pub fn needs_repair(&self) -> bool {
        self.way_back == WayBack::RepairOnly
    }

    pub fn fit_at(&self) -> Option<Timestamp> {
        match self.way_back {
            WayBack::CleanUntil(time) => Some(time),
            WayBack::FaultMustEnd | WayBack::RepairOnly => None,
        }
    }

    /// For a host that has two faults, perhaps on two fabrics.
    pub fn and(self, other: Self) -> Self {
        Self {
            since: self.since.min(other.since),
            way_back: self.way_back.max(other.way_back),
            proof: self.proof.max(other.proof),
            is_silenced: self.is_silenced && other.is_silenced,
            is_only_away: self.is_only_away && other.is_only_away,
            ..std::cmp::max_by_key(other, self, |it| (!it.is_silenced, it.badness))
        }
    }
}
