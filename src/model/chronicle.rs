//! What the state directory has kept of a period: when it was watched, its findings and its falls.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use jiff::Timestamp;

use crate::model::{Alterations, Coverage, End, Finding, Guid, Impact, Period, PortId, Silence};

/// The parts that bear on one period.
#[derive(Debug, Default)]
pub(crate) struct Chronicle {
    pub fabrics: Vec<FabricChronicle>,
    /// Whatever was before this time has been erased.
    pub kept_since: Timestamp,
    /// Whether a process has the directory open, so that more sweeps are to come.
    pub is_being_written: bool,
    /// The findings already have their hosts' present names.
    pub alterations: Arc<Alterations>,
}

/// What a question is about, so that the rest of a bad night need not be read.
pub(crate) trait Focus {
    fn is_touched_by(&self, fabric: &str, impact: &Impact) -> bool;

    /// Every fall that touches it has one of these at an end. `None` if any fall may.
    fn nodes(&self, fabric: &str) -> Option<BTreeSet<Guid>>;
}

pub(crate) struct WholeFabrics;

impl Focus for WholeFabrics {
    fn is_touched_by(&self, _: &str, _: &Impact) -> bool {
        true
    }

    fn nodes(&self, _: &str) -> Option<BTreeSet<Guid>> {
        None
    }
}

#[derive(Debug)]
pub(crate) struct FabricChronicle {
    pub name: String,
    /// Whether this host still has ports on it. One that was renamed has none under its old name.
    pub is_current: bool,
    pub stretches: Vec<Stretch>,
    /// The newest of all, in the period or not.
    pub last_stretch: Option<Stretch>,
    pub episodes: Vec<Episode>,
    pub falls: Vec<LoggedFall>,
}

/// A time in which the checks judged one sweep after another, all with the same coverage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Stretch {
    pub period: Period,
    pub coverage: Coverage,
    pub watcher: Watcher,
}

/// Who judged the sweeps.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Watcher {
    /// A sweep vouches for the time since the one before, if that is no longer ago than this.
    pub longest_pause: Duration,
    pub is_daemon: bool,
    pub is_shard: bool,
}

/// A time in which the verdict had one finding, with one severity, silence and impact.
#[derive(Debug, Clone)]
pub(crate) struct Episode {
    /// From the sweep before the first that showed it, to the first that did not.
    pub period: Period,
    /// With its members and impact. Its `until` is when the finding closed, which may be later.
    pub finding: Finding,
}

/// What one sweep has learnt of a link's going down.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LoggedFall {
    /// The first is on a switch, if either is.
    pub ends: [End; 2],
    /// It fell at some time in this.
    pub period: Period,
    pub times: u32,
    pub cause: FallCause,
    pub silence: Option<Silence>,
    /// When the cable that fell was repaired or replaced, if it has been.
    pub renewed: Option<Timestamp>,
}

impl LoggedFall {
    pub fn ports(&self) -> impl Iterator<Item = PortId> {
        self.ends.iter().filter_map(End::port_id)
    }

    pub fn points_at_cable(&self) -> bool {
        self.cause == FallCause::Unexplained && self.silence.is_none()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum FallCause {
    Unexplained,
    /// The adapter's counters started again, as they do when its host restarts.
    Restart,
    /// All the links of its host or switch were down together, or its switch restarted.
    WholeNode,
    /// It was unplugged for its repair.
    Repair,
}

impl FallCause {
    pub fn of_restart(is_of_host: bool) -> Self {
        if is_of_host {
            Self::Restart
        } else {
            Self::WholeNode
        }
    }
}
