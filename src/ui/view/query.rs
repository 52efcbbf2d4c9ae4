//! What the page and `ibmon top` can ask for: a view, and its parameters.

use serde::{Deserialize, Serialize};

use crate::model::{Guid, PortId, Severity};

/// A view. Its name in snake case is its path under `/ui/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ViewName {
    /// The verdict, and a summary of each fabric.
    Status,
    /// A page of the findings, and how many there are of each kind.
    Findings,
    /// One finding, with all its places.
    Finding,
    /// A page of the hosts.
    Hosts,
    /// A page of the jobs.
    Jobs,
    /// The hosts by their rails.
    Grid,
    /// A page of the events, grouped by cause.
    Timeline,
    /// One host, with its rails.
    Host,
    /// One job, with its verdict.
    Job,
    /// The cables of the line on the map that has `Query::port_id`.
    Bundle,
    /// A page of the links.
    Links,
    /// One node and its ports.
    Node,
    /// One link, with the counters and history of both ends.
    Link,
    /// What matches `Query::filter`, on any fabric.
    Search,
    /// The shapes on the map.
    Map,
    /// The values that colour those shapes.
    Paint,
    Silences,
    /// The verdict on the period of `Query::at`.
    Period,
    /// A page of the hosts that had a finding in that period.
    AffectedHosts,
    /// The same for the cables.
    AffectedCables,
    /// A page of the work list.
    Repairs,
    /// The audit or, if the filter names two hosts, whether they can talk.
    Audit,
    /// The record of the cable with `Query::serial`.
    Cable,
}

/// The parameters of a view. Each view ignores those that mean nothing to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Query {
    /// The first, if `None`.
    pub fabric: Option<String>,
    pub guid: Option<Guid>,
    pub port: Option<u8>,
    pub host: Option<String>,
    pub job: Option<String>,
    /// When that run of the job started, in milliseconds since 1970.
    pub started: Option<i64>,
    pub serial: Option<String>,
    /// The start of a period to show in place of the present, as `check --at` takes it.
    pub at: Option<String>,
    /// The length of that period.
    pub minutes: Option<u32>,
    /// The `order` of the list's first page.
    pub order: Option<String>,
    /// A finding's id.
    pub finding: Option<String>,
    pub sort: Sort,
    /// The title of a column of the hosts or jobs. It counts over `sort`.
    pub column: Option<String>,
    /// How many rows to skip.
    pub offset: usize,
    /// Only the findings of this check, or the events of this kind.
    pub kind: Option<String>,
    pub severity: Option<Severity>,
    pub hosts: Option<HostChoice>,
    /// In milliseconds since 1970: the period of the events, or of the jobs that have ended.
    pub since: Option<i64>,
    pub until: Option<i64>,
    /// The width over the height of the canvas.
    pub aspect: Option<f32>,
    pub reverse: bool,
    /// Anything that a command takes as `WHAT`, or else a part of a name.
    pub filter: String,
    /// The chassis to open or close against the default, as numbers with dots between.
    pub toggle: String,
}

impl Query {
    /// The rows of the page that it asks for. Past the end, that is the last page.
    pub(super) fn page_of(&self, total: usize, size: usize) -> std::ops::Range<usize> {
        let start = if self.offset < total {
            self.offset
        } else {
            total.saturating_sub(1) / size * size
        };
        start..total.min(start + size)
    }

    /// The port that it names, if it names one.
    pub fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid?,
            port: self.port?,
        })
    }
}

/// Which rows come first in a table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sort {
    #[default]
    Busiest,
    Congested,
    Worst,
    Name,
    /// The highest effective bit error rate.
    Signal,
    /// The most errors per second, and then in all.
    Errors,
}

/// A part of the hosts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum HostChoice {
    Missing,
    Unfit,
}
