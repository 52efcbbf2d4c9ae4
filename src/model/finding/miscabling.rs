//! How cabling departs from the pattern that the rest of the fabric follows, and the cure.

use std::fmt;

use itertools::Itertools;

use crate::model::{End, LabelledPort, count_of, first_few};

/// How many follow a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Agreement {
    pub agreeing: usize,
    pub compared: usize,
    pub among: Peers,
}

/// What was compared to find a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Peers {
    /// The hosts of one kind on the same leaves.
    HostsOfUnit,
    /// The hosts of one kind in the whole fabric.
    HostsOfKind,
    /// The switches below the same switches.
    Switches,
}

/// A cable that is plugged into the wrong switch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct StrayCable {
    /// The end that is right.
    pub from: End,
    pub plugged_into: End,
    pub belongs_in: End,
}

/// One thing to do by hand. An end has no port where any free one will do.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Repair {
    Swap { first: End, second: End },
    Move { from: End, to: End },
    Connect { from: End, to: End },
    Unplug { near: End, far: End },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Deviation {
    Strays {
        cables: Vec<StrayCable>,
    },
    /// `hosts` is a host list.
    AdaptersMissing {
        hosts: String,
        count: usize,
        adapters: Vec<String>,
    },
    /// No host of a unit has a link on this adapter, so its leaf is off or cut off.
    LeafMissing {
        hosts: String,
        count: usize,
        adapter: String,
        rail: Option<usize>,
    },
    /// A cable joins two switches of one tier.
    Sideways {
        near: End,
        far: End,
    },
    /// A cable joins two ports of one switch.
    Loop {
        near: End,
        far: End,
    },
    /// Each of these switches, a host list, has a loop between the same two ports.
    Loops {
        switches: String,
        ports: Vec<LabelledPort>,
    },
    /// A switch has fewer cables to these others than the pattern has.
    TrunksMissing {
        switch: String,
        cables: usize,
        peers: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Miscabling {
    pub deviation: Deviation,
    pub agreement: Agreement,
    /// Empty if the pattern does not say where the cables go.
    pub repairs: Vec<Repair>,
}

impl Miscabling {
    /// What to do. It names every cable, since someone takes it to the rack.
    pub fn cure(&self) -> String {
        let repairs = self.repairs.iter().join("; ");
        match &self.deviation {
            Deviation::LeafMissing { adapter, .. } => format!(
                "find the leaf that {adapter} of these hosts is cabled to, and check its power \
                 and its uplinks"
            ),
            Deviation::AdaptersMissing { .. } if repairs.is_empty() => {
                "run ibmon ports on the host to see whether the adapter is there, and check its \
                 cable"
                    .to_owned()
            }
            Deviation::AdaptersMissing { .. } => format!(
                "{repairs}; if it is cabled already, run ibmon ports on the host to see whether \
                 the adapter is there"
            ),
            _ => repairs,
        }
    }
}

impl fmt::Display for Miscabling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}; {}", self.deviation, self.agreement)
    }
}

impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Strays { cables } => f.write_str(&first_few(cables)),
            Self::AdaptersMissing {
                hosts,
                count,
                adapters,
            } => {
                let verb = if *count == 1 { "has" } else { "have" };
                write!(f, "{hosts} {verb} no link on {}", adapters.join(", "))
            }
            Self::LeafMissing {
                hosts,
                count,
                adapter,
                rail,
            } => {
                f.write_str("a whole leaf is missing")?;
                if let Some(rail) = rail {
                    write!(f, " from rail {rail}")?;
                }
                write!(f, ": the {count} hosts {hosts} have no link on {adapter}")
            }
            Self::Sideways { near, far } => {
                write!(f, "{near} is cabled to {far}, a switch of its own tier")
            }
            Self::Loop { near, far } => write!(f, "{near} is cabled back to {far}"),
            Self::Loops { switches, ports } => {
                let ports = ports.iter().map(|port| port.in_words()).join(" back to ");
                write!(f, "each of {switches} has a cable from {ports}")
            }
            Self::TrunksMissing {
                switch,
                cables,
                peers,
            } => {
                let cables = count_of(*cables, "cable");
                write!(f, "{switch} lacks {cables} to {}", first_few(peers))
            }
        }
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let peers = match self.among {
            Peers::HostsOfUnit => "hosts on these leaves",
            Peers::HostsOfKind => "hosts of this kind",
            Peers::Switches => "switches in this position",
        };
        write!(
            f,
            "{} of the {} {peers} follow the pattern",
            self.agreeing, self.compared
        )
    }
}

impl fmt::Display for StrayCable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} is on {} instead of {}",
            self.from,
            self.plugged_into.node_in_words(),
            self.belongs_in.node_in_words()
        )
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Swap { first, second } => write!(f, "swap the cables in {first} and {second}"),
            Self::Move { from, to } => write!(f, "move the cable in {from} to {to}"),
            Self::Connect { from, to } => write!(f, "cable {from} to {to}"),
            Self::Unplug { near, far } => write!(f, "take out the cable between {near} and {far}"),
        }
    }
}
