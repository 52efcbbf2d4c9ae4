//! What can be wrong with the forwarding tables, with its words and its numbers.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::model::{End, count_of};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RouteFault {
    /// One switch, or several that lack the same destinations, cannot pass packets on.
    Hole {
        how: DeadEnd,
        switches: usize,
        lost: LostRoutes,
    },
    /// Packets go round these ports for ever.
    Loop { cycle: Vec<End>, lost: LostRoutes },
    /// Each of these ports may wait for credit from the next, and the last from the first.
    CreditLoop { cycle: Vec<End> },
    Imbalance {
        pairs: u64,
        siblings: usize,
        /// The siblings' mean.
        siblings_pairs: u64,
    },
}

/// Why a route ends at a switch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum DeadEnd {
    NoEntry,
    InactivePort(u8),
    /// The port leads to an adapter, or to the switch itself, which does not have the LID.
    WrongDevice(u8),
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LostRoutes {
    pub pairs: u64,
    pub lids: Vec<u16>,
    /// The hosts that have those LIDs, in short.
    pub destinations: String,
}

impl Display for RouteFault {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hole {
                how,
                switches,
                lost,
            } => {
                match switches {
                    1 => f.write_str("it")?,
                    _ => write!(f, "each of {switches} switches")?,
                }
                let target = lost.target();
                match how {
                    DeadEnd::NoEntry => write!(f, " has no route to {target}")?,
                    DeadEnd::InactivePort(port) => {
                        write!(f, " routes {target} to port {port}, which is not active")?;
                    }
                    DeadEnd::WrongDevice(port) => {
                        write!(
                            f,
                            " routes {target} to port {port}, where another device is"
                        )?;
                    }
                }
                write!(f, "; {}", lost.consequence())
            }
            Self::Loop { cycle, lost } => write!(
                f,
                "packets for {} go round {}; {}",
                lost.target(),
                circle(cycle),
                lost.consequence()
            ),
            Self::CreditLoop { cycle } => write!(
                f,
                "these links feed each other in a circle, and can deadlock if the routes share a \
                 virtual lane: {}",
                circle(cycle)
            ),
            Self::Imbalance {
                pairs,
                siblings,
                siblings_pairs,
            } => write!(
                f,
                "it carries the static routes of {pairs} pairs, against a mean of {siblings_pairs} on {}",
                count_of(*siblings, "sibling trunk")
            ),
        }
    }
}

fn circle(cycle: &[End]) -> String {
    format!("{} -> back", cycle.iter().join(" -> "))
}

impl LostRoutes {
    fn target(&self) -> String {
        match self.lids[..] {
            [lid] => format!("LID {lid} ({})", self.destinations),
            _ => format!("{} LIDs ({})", self.lids.len(), self.destinations),
        }
    }

    fn consequence(&self) -> String {
        format!("that cuts {}", count_of(self.pairs as usize, "pair"))
    }
}

impl RouteFault {
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::Hole { .. } | Self::Loop { .. } => {
                "read the subnet manager's log, and have it route again, as OpenSM does on SIGHUP"
            }
            Self::CreditLoop { .. } => {
                "lash, dfsssp, nue and torus-2QoS break such loops with virtual lanes, which the \
                 tables do not show: with one of them, give --virtual-lanes. Otherwise see in the \
                 subnet manager's log whether it fell back to minhop, and use updn, ftree or nue"
            }
            Self::Imbalance { .. } => {
                "adaptive routing makes it harmless; without that, have the subnet manager route \
                 afresh, or choose another routing engine"
            }
        }
    }

    pub(super) fn evidence(&self) -> Value {
        match self {
            Self::Hole { switches, lost, .. } => {
                json!({"pairs": lost.pairs, "lids": lost.lids, "switches": switches})
            }
            Self::Loop { cycle, lost } => {
                json!({"pairs": lost.pairs, "lids": lost.lids, "links": cycle.len()})
            }
            Self::CreditLoop { cycle } => json!({"links": cycle.len()}),
            Self::Imbalance {
                pairs,
                siblings,
                siblings_pairs,
            } => {
                json!({"pairs": pairs, "siblings": siblings, "siblings_pairs": siblings_pairs})
            }
        }
    }
}
