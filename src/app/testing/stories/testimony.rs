//! What the witness says of one sweep: the faults that must be reported, and those that may be.

use std::collections::BTreeSet;

use super::{cast::CAST, story::Silence};

/// The manual's figure: beyond this many, silent peers take turns.
const PEERS_PROBED_AT_ONCE: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// The cable leads to a switch that is gone.
    SwitchGone,
    SwitchSilent,
    Down,
    Silent,
    Narrow,
    Errors,
    Discards,
    Flapping,
    Bounced,
    Saturated,
    Inactive,
    Dim,
    NoMaster,
    ManagerSilent,
    SeveralMasters,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Cable(usize),
    Device(usize),
    Fabric,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fault {
    pub kind: Kind,
    pub place: Place,
}

/// What the witness says of one sweep.
#[derive(Debug, Clone, Default)]
pub(super) struct Testimony {
    pub certain: BTreeSet<Fault>,
    /// It holds the certain ones too.
    pub possible: BTreeSet<Fault>,
    /// The devices that discovery can find.
    pub in_reach: BTreeSet<usize>,
    /// The ports whose counters can be read.
    pub readable_ports: usize,
    /// The ports in reach whose links are up.
    pub linked_ports: usize,
    /// For each cable, whether it is up. `None` unless it is seen to be down, or both ends answer.
    pub state: Vec<Option<bool>>,
    /// For each cable, how often it has so far bounced beyond doubt, with no restart.
    pub bounces: Vec<usize>,
    /// For each cable, whether both ends have been read since its last fall.
    pub is_settled: Vec<bool>,
}

impl Testimony {
    /// Whether there are so many silent peers that they are probed in turns.
    pub fn is_crowded(&self) -> bool {
        let silent = self
            .certain
            .iter()
            .filter(|fault| matches!(fault.kind, Kind::Silent | Kind::SwitchSilent));
        silent.count() > PEERS_PROBED_AT_ONCE
    }

    pub fn add(&mut self, kind: Kind, place: Place, is_possible: bool, is_certain: bool) {
        if is_possible || is_certain {
            self.possible.insert(Fault { kind, place });
        }
        if is_certain {
            self.certain.insert(Fault { kind, place });
        }
    }

    pub fn add_certain(&mut self, kind: Kind, place: Place) {
        self.add(kind, place, true, true);
    }
}

impl Kind {
    pub fn check(self) -> &'static str {
        match self {
            Self::SwitchGone | Self::Down => "link_lost",
            Self::SwitchSilent | Self::Silent => "node_silent",
            Self::Narrow => "link_degraded",
            Self::Errors => "link_errors",
            Self::Discards => "congestion",
            Self::Flapping => "link_flapping",
            Self::Bounced => "link_bounced",
            Self::Saturated => "counter_saturated",
            Self::Inactive => "link_not_active",
            Self::Dim => "link_signal",
            Self::NoMaster => "sm_missing",
            Self::ManagerSilent => "sm_stalled",
            Self::SeveralMasters => "sm_multiple_masters",
        }
    }

    pub fn is_shown_in_flapping(self) -> bool {
        self == Self::Flapping || self.taken_in_by().contains(&"link_flapping")
    }

    /// The checks whose finding on the same cable stands for it too, by the manual.
    pub fn taken_in_by(self) -> &'static [&'static str] {
        match self {
            Self::Down => &["link_flapping", "link_bounced"],
            Self::Bounced | Self::Silent | Self::Errors | Self::Inactive => &["link_flapping"],
            Self::Dim => &["link_flapping", "link_errors", "link_degraded"],
            Self::Discards => &["link_flapping", "link_degraded"],
            Self::Saturated => &[
                "link_flapping",
                "link_errors",
                "congestion",
                "link_degraded",
            ],
            _ => &[],
        }
    }
}

impl Fault {
    pub fn is_covered_by(self, silence: Silence) -> bool {
        if matches!(self.kind, Kind::SwitchGone | Kind::SwitchSilent) {
            return false;
        }
        match (silence, self.place) {
            (Silence::Cable { cable, check }, Place::Cable(own)) => {
                cable == own && check == self.kind.check()
            }
            (Silence::Host { machine }, Place::Cable(own)) => {
                CAST.cables[own][1].machine == machine
            }
            (Silence::Host { machine }, Place::Device(device)) => CAST
                .cables_of(machine)
                .any(|cable| CAST.cables[cable][1].device == device),
            _ => false,
        }
    }

    pub fn in_words(self) -> String {
        match self.place {
            Place::Cable(cable) => format!("{:?} at {}", self.kind, CAST.cable_name(cable)),
            Place::Device(device) => {
                let name = String::from_utf8_lossy(&CAST.world.devices[device].description);
                format!("{:?} at {name}", self.kind)
            }
            Place::Fabric => format!("{:?}", self.kind),
        }
    }
}
