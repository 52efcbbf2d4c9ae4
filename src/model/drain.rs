//! A scheduler's nodes, the mark that ibmon puts on those it drains, and its record of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Guid, Time, Unfit};
use crate::model::PortId;

const MARK_PREFIX: &str = "ibmon: ";
const NEEDS_REPAIR: &str = "needs repair";
const SWITCH: &str = "switch ";
const PORT: &str = "port ";
const LONGEST_REASON: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SchedulerKind {
    Slurm,
    Kubernetes,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SchedulerNode {
    pub name: String,
    pub standing: Standing,
    /// The scheduler has switched it off, or is starting it, so its links are meant to be down.
    pub is_off: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Standing {
    InService,
    /// Drained, for ibmon's reason alone.
    Marked {
        /// `None` if its words are missing, as when only a node's taint could be set.
        mark: Option<Mark>,
        since: Option<Timestamp>,
    },
    /// Out of service for a reason that is not ibmon's alone.
    TakenByOther,
    /// The same, and still with ibmon's words in its comment.
    TakenOver {
        mark: Option<Mark>,
    },
    /// In service, and still with ibmon's words, in its comment or its condition.
    ReturnedByHand {
        mark: Option<Mark>,
    },
}

impl Standing {
    /// Whether ibmon's words are on a node that it no longer holds.
    pub fn has_only_words(&self) -> bool {
        matches!(self, Self::ReturnedByHand { .. } | Self::TakenOver { .. })
    }
}

/// It holds all that another monitor, or one that has lost its state, needs to give the node back.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mark {
    pub reason: String,
    pub needs_repair: bool,
    /// It tells the marks of this fabric's monitors from those of another fabric's.
    pub switch: Option<Guid>,
    /// That switch's. A monitor that has never seen a link there would not miss it.
    pub port: Option<u8>,
}

impl Mark {
    /// A host names its own adapters, so only characters that mean nothing to a scheduler are kept.
    pub fn of(unfit: &Unfit) -> Self {
        let plain = |letter: char| match letter {
            _ if letter.is_ascii_alphanumeric() || " ,._-/()".contains(letter) => letter,
            _ => '_',
        };
        Self {
            reason: unfit
                .reason
                .chars()
                .take(LONGEST_REASON)
                .map(plain)
                .collect(),
            needs_repair: unfit.needs_repair(),
            switch: unfit.switch_port.map(|id| id.guid),
            port: unfit.switch_port.map(|id| id.port),
        }
    }

    pub fn switch_port(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.switch?,
            port: self.port?,
        })
    }

    /// `None` for someone else's words.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix(MARK_PREFIX)?.split("; ");
        let reason = super::printable(parts.next()?);
        Some(Self {
            reason: reason.chars().take(LONGEST_REASON).collect(),
            needs_repair: parts.clone().any(|part| part == NEEDS_REPAIR),
            port: parts
                .clone()
                .find_map(|part| part.strip_prefix(PORT)?.parse().ok()),
            switch: parts.find_map(|part| Guid::from_hex(part.strip_prefix(SWITCH)?)),
        })
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{MARK_PREFIX}{}", self.reason)?;
        if self.needs_repair {
            write!(f, "; {NEEDS_REPAIR}")?;
        }
        if let Some(guid) = self.switch {
            write!(f, "; {SWITCH}{guid}")?;
        }
        match self.port {
            Some(port) => write!(f, "; {PORT}{port}"),
            None => Ok(()),
        }
    }
}

/// What ibmon made of the scheduler's last answer. Nodes go by the scheduler's names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct DrainRecord {
    /// The fabric whose verdict has the findings that are about no one host.
    pub fabric: String,
    pub holds: BTreeMap<String, Hold>,
    /// The unfit nodes that someone else has given back, each with the fabric of its fault.
    pub left_alone: BTreeMap<String, String>,
    /// The hosts of those among them that are in service.
    pub returned_hosts: BTreeSet<String>,
    /// The nodes that were returned by hand from a fault that this ibmon has not seen, each with when
    /// it first found that, on the steady clock.
    pub found_returned: BTreeMap<String, Time>,
    pub limit: usize,
    /// The unfit nodes that the limit keeps in service, the worst first.
    pub beyond_limit: Vec<String>,
    /// The nodes with a mark that this ibmon cannot judge.
    pub strangers: Vec<String>,
    /// The unfit hosts that are not exactly one node of the scheduler.
    pub unmatched: Vec<String>,
    /// Why unfit nodes are not drained for now.
    pub pause: Option<String>,
    /// What the scheduler did not do when it was last asked.
    pub failure: Option<String>,
}

impl DrainRecord {
    pub fn is_holding(&self, host: &str) -> bool {
        let mut holds = self.holds.values();
        holds.any(|hold| hold.host == host && hold.kind != HoldKind::DryRun)
    }

    /// How many nodes count against the limit.
    pub fn taken(&self) -> usize {
        self.holds.len() + self.strangers.len()
    }
}

/// A node that is kept from jobs, or in a dry run would be.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hold {
    /// Its name on that fabric.
    pub host: String,
    pub fabric: String,
    pub reason: String,
    pub kind: HoldKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HoldKind {
    /// This ibmon has seen the fault, and so knows when it is over.
    Own,
    /// Another monitor has drained it, or this one before it lost its state. The time is on the steady clock.
    Found {
        at: Time,
        needs_repair: bool,
        /// One of the host's links, or the one that the mark names, is not up.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        lacks_link: bool,
    },
    /// A dry run would have drained it.
    DryRun,
    /// It is fit again, and a dry run would have given it back.
    DueBack,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_read_back_whole_and_another_reason_is_none() {
        for (needs_repair, switch) in [(false, None), (true, Some(Guid::from(0xAB)))] {
            let reason = "link_errors on mlx5_0, at leaf2 port 3".to_owned();
            let mark = Mark {
                reason,
                needs_repair,
                switch,
                port: switch.and(Some(3)),
            };
            assert_eq!(Mark::parse(&mark.to_string()), Some(mark));
        }
        assert_eq!(Mark::parse("bad DIMM, see ibmon: later"), None);
    }
}
