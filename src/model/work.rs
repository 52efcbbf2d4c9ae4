//! Work by hand: the rows of `ibmon list repairs`, and whether a cable may be taken out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{End, JobId, NodeKind, Severity};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum WorkKind {
    Swap,
    Move,
    Connect,
    Remove,
    Reseat,
    /// A repair has not helped, so the port or the adapter is suspected.
    TrySparePort,
    /// A whole host or switch.
    Inspect,
}

/// One thing to do.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RepairRecord {
    pub action: WorkKind,
    pub severity: Severity,
    pub fabric: String,
    /// The instruction, in words.
    pub to_do: String,
    /// What was found, in words.
    pub why: String,
    /// The first two are where the work is. A swap or a move adds the cables' ends that stay.
    pub ends: Vec<WorkEnd>,
    #[serde(flatten)]
    pub cable: CableMarks,
    /// In a swap, the cable in the second end.
    pub other_cable: Option<CableMarks>,
    /// Those whose own link it is.
    pub hosts: Vec<String>,
    /// The other hosts that lose a link or their way to the fabric, if its modules are pulled.
    pub also_takes_down: Vec<String>,
    /// The other links that those modules serve.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shares_cage: Vec<[End; 2]>,
    /// Whether the fabric can spare them, if any is a trunk.
    pub safe_with_cage: Option<bool>,
    /// Those that run on any of these hosts, if the jobs are known.
    pub jobs: Option<Vec<JobId>>,
    /// For trunks that the work takes out of use.
    pub take_out: Option<TakeOut>,
    /// The id of the finding.
    pub finding: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkEnd {
    #[serde(flatten)]
    pub end: End,
    #[serde(rename = "type")]
    pub kind: NodeKind,
}

/// What tells a cable from the others in its tray.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CableMarks {
    pub cable_id: Option<Arc<str>>,
    /// As its module says, or else the plan.
    pub length_m: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub serials: Vec<String>,
}

/// What it would do to take a cable out of use, with all that is out already.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TakeOut {
    pub safe: bool,
    /// Why not.
    pub hazard: Option<Hazard>,
    /// The switch that it is an uplink of, and how many that would then have.
    pub switch: Option<End>,
    pub uplinks_left: Option<usize>,
    pub uplinks_by_design: Option<usize>,
    /// The hosts that would lose a link, or that link's way to the rest of the fabric.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub takes_down: Vec<String>,
    /// The other links that its modules serve, and whether it is safe to pull those too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shares_cage: Vec<[End; 2]>,
    pub safe_with_cage: Option<bool>,
    /// Shell commands. ibmon never runs them.
    pub disable: Option<String>,
    pub enable: Option<String>,
}

/// The worst is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hazard {
    HostLink,
    SplitsFabric,
    TooFewUplinks,
    /// An XDR switch's other uplinks all lack one of its planes.
    CutsOffPlane,
    /// The other uplinks are so slow that they have under half of what the switch should have.
    TooLittleBandwidth,
    /// Some leaves would be joined only by way of another leaf, which a tree's routing forbids.
    NoCommonSpine,
}
