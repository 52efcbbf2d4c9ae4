//! One difference between two fabrics, as `ibmon diff` lists it.

use itertools::Itertools;
use serde::Serialize;
use strum::Display;

use crate::model::{End, Repair};

/// What kind of difference it is. Changes are listed in the order of these variants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ChangeKind {
    NodeLost,
    LinkLost,
    /// Two cables have each other's ports.
    LinksSwapped,
    /// One end of a cable is on another port.
    LinkMoved,
    /// The link has another width or speed.
    LinkChanged,
    /// A node with another GUID has taken its name or its place.
    NodeReplaced,
    NodeAdded,
    LinkAdded,
    NodeRenamed,
    /// This and the next need the physical layer in both fabrics.
    CableReplaced,
    FirmwareChanged,
}

/// One difference, in words and as the places that it concerns.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Change {
    pub kind: ChangeKind,
    pub fabric: String,
    /// One line for people.
    pub summary: String,
    /// A node and the ports that it is cabled to, or the ends of links in pairs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<End>,
    /// The same, in the newer fabric.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<End>,
    /// Whether it is the loss of a switch.
    #[serde(skip)]
    pub is_lost_switch: bool,
    /// Those of a lost node, each with its own end first.
    #[serde(skip)]
    pub lost_cables: Vec<[End; 2]>,
}

impl Change {
    pub fn new(
        kind: ChangeKind,
        fabric: &str,
        summary: String,
        before: Vec<End>,
        after: Vec<End>,
    ) -> Self {
        Self {
            kind,
            fabric: fabric.to_owned(),
            summary,
            before,
            after,
            is_lost_switch: false,
            lost_cables: Vec::new(),
        }
    }

    /// What would make it as it was before.
    pub fn repairs(&self) -> Vec<Repair> {
        let repair = match (self.kind, &self.before[..], &self.after[..]) {
            (ChangeKind::LinksSwapped, [first, _, second, _], _) => Repair::Swap {
                first: first.clone(),
                second: second.clone(),
            },
            (ChangeKind::LinkMoved, [_, planned], [_, actual]) => Repair::Move {
                from: actual.clone(),
                to: planned.clone(),
            },
            (ChangeKind::LinkLost, [near, far], _) => Repair::Connect {
                from: far.clone(),
                to: near.clone(),
            },
            (ChangeKind::LinkAdded, _, [near, far]) => Repair::Unplug {
                near: near.clone(),
                far: far.clone(),
            },
            // A switch that lacks all its cables more likely lacks power.
            (ChangeKind::NodeLost, ..) if !self.is_lost_switch => {
                let cables = self.lost_cables.iter().cloned();
                return cables
                    .map(|[from, to]| Repair::Connect { from, to })
                    .collect();
            }
            _ => return Vec::new(),
        };
        vec![repair]
    }

    /// What to do about it, if the older side is the right one.
    pub fn cure(&self) -> String {
        const UPDATE: &str = "bring the expected file up to date";
        let repairs = self.repairs().iter().join("; ");
        match self.kind {
            ChangeKind::LinksSwapped | ChangeKind::LinkMoved => repairs,
            ChangeKind::LinkLost => format!("{repairs}; if it is cabled already, reseat it"),
            ChangeKind::NodeLost if repairs.is_empty() => {
                "check its power, and then its cables".to_owned()
            }
            ChangeKind::NodeLost => {
                format!("{repairs}; if it is cabled already, see whether the host is running")
            }
            ChangeKind::LinkAdded => format!("{repairs}; or, if it is meant, {UPDATE}"),
            ChangeKind::NodeAdded => {
                format!("find out whether it is meant to be there; if so, {UPDATE}")
            }
            ChangeKind::LinkChanged => {
                "reseat the cable; if the rate stays, compare its type with the plan's".to_owned()
            }
            ChangeKind::NodeReplaced
            | ChangeKind::NodeRenamed
            | ChangeKind::CableReplaced
            | ChangeKind::FirmwareChanged => UPDATE.to_owned(),
        }
    }
}
