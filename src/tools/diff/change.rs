//! One difference between two fabrics, as `ibmon diff` lists it.

use serde::Serialize;
use strum::Display;

use crate::model::End;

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
}
