//! The answers of `ibmon routes`, which are also their JSON.

use std::ops::AddAssign;

use serde::Serialize;

use super::{End, Fabric, Node, PortId, TakeOut, TouchedJobs, Verdict, audit::Routing};

/// Ordered pairs of adapter ports.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Pairs {
    pub all: u64,
    pub unreachable: u64,
    /// Their routes lead into a table or a device that could not be read.
    #[serde(skip_serializing_if = "is_zero")]
    pub unknown: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl AddAssign for Pairs {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.unreachable += other.unreachable;
        self.unknown += other.unknown;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct TableCount {
    pub all: usize,
    /// Those that were read whole.
    pub read: usize,
}

/// What the switches go by. For several, the last of these that holds for any counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RoutingMode {
    /// Only the standard forwarding tables, which ibmon reads.
    Standard,
    #[default]
    Unknown,
    Adaptive,
    PrivateTables,
}

impl RoutingMode {
    pub fn of(fabric: &Fabric) -> Self {
        let of_switch = |switch: &Node| {
            let tables = fabric.measurements.tables.as_ref();
            let read = tables.and_then(|it| it.get(PortId::whole_node(switch.guid)));
            match read.map(|it| it.routing).unwrap_or_default() {
                Routing {
                    private_tables: Some(true),
                    ..
                } => Self::PrivateTables,
                routing if routing.is_adaptive() => Self::Adaptive,
                Routing::STANDARD => Self::Standard,
                _ => Self::Unknown,
            }
        };
        let switches = fabric.topology.nodes().iter().filter(|it| it.is_switch());
        switches.map(of_switch).max().unwrap_or_default()
    }

    /// Why the standard tables may not be the routes, where that is known.
    pub fn doubt(self) -> Option<&'static str> {
        match self {
            Self::Standard | Self::Unknown => None,
            Self::Adaptive => Some("adaptive routing is on"),
            Self::PrivateTables => Some("private forwarding tables are on"),
        }
    }
}

/// The verdict on the forwarding tables.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct RoutesReport {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub pairs: Pairs,
    pub tables: TableCount,
    pub routing: RoutingMode,
    /// What could not be read, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Whose routes cross one cable.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Crossing {
    pub schema: u32,
    pub fabric: String,
    pub ends: [End; 2],
    /// In either direction.
    pub pairs: u64,
    /// Those whose routes could not be followed to the end, and may cross it too.
    #[serde(skip_serializing_if = "is_zero")]
    pub unknown_pairs: u64,
    pub hosts: Vec<String>,
    #[serde(flatten)]
    pub jobs: Option<TouchedJobs>,
    /// Whether some adapter port has no other way to the rest of the fabric.
    pub only_way: bool,
    /// The hosts of those ports.
    pub only_way_for: Vec<String>,
    /// Those among them that would have no port left on this fabric.
    pub cut_off: Vec<String>,
    pub take_out: TakeOut,
    pub routing: RoutingMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs_gap: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}
