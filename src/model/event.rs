//! Events: what has happened to a fabric, as typed changes and as lines of the log.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Counter, End, Finding, LinkRate, Severity};

/// The present, to the millisecond that the log keeps.
pub(crate) fn now() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default()
}

/// A change, with the time at which it was noticed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Event {
    pub time: Timestamp,
    pub change: Change,
}

/// What has happened. It prints as the summary in the log.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Change {
    LinkUp {
        near: End,
        far: End,
        rate: Option<LinkRate>,
    },
    LinkDown {
        near: End,
        far: End,
    },
    LinkChanged {
        near: End,
        far: End,
        from: LinkRate,
        to: LinkRate,
    },
    NodeLost {
        node: End,
        /// A port that it was cabled to.
        neighbor: End,
    },
    NodeBack {
        node: End,
    },
    SmFailover {
        new_master: End,
        old_master: End,
    },
    CounterReset {
        port: End,
        counter: Counter,
        /// What it had reached.
        value: u64,
    },
    FindingOpened(Box<Finding>),
    FindingClosed(Box<Finding>),
}

impl Event {
    pub fn now(change: Change) -> Self {
        Self {
            time: now(),
            change,
        }
    }

    /// Puts it into words, for the log of that fabric.
    pub fn logged(&self, fabric: &str) -> LoggedEvent {
        let finding = self.change.finding();
        LoggedEvent {
            time: self.time,
            kind: self.change.kind(),
            fabric: fabric.to_owned(),
            ends: self.change.ends(),
            summary: self.change.to_string(),
            finding: finding.map(|finding| finding.id.clone()),
            severity: finding.map(|finding| finding.severity),
        }
    }
}

impl Change {
    pub fn kind(&self) -> EventKind {
        match self {
            Self::LinkUp { .. } => EventKind::LinkUp,
            Self::LinkDown { .. } => EventKind::LinkDown,
            Self::LinkChanged { .. } => EventKind::LinkChanged,
            Self::NodeLost { .. } => EventKind::NodeLost,
            Self::NodeBack { .. } => EventKind::NodeBack,
            Self::SmFailover { .. } => EventKind::SmFailover,
            Self::CounterReset { .. } => EventKind::CounterReset,
            Self::FindingOpened(_) => EventKind::FindingOpened,
            Self::FindingClosed(_) => EventKind::FindingClosed,
        }
    }

    /// The places that it concerns, the main one first.
    pub fn ends(&self) -> Vec<End> {
        match self {
            Self::LinkUp { near, far, .. }
            | Self::LinkDown { near, far }
            | Self::LinkChanged { near, far, .. } => vec![near.clone(), far.clone()],
            Self::NodeLost { node, neighbor } => vec![node.clone(), neighbor.clone()],
            Self::NodeBack { node } => vec![node.clone()],
            Self::SmFailover {
                new_master,
                old_master,
            } => vec![new_master.clone(), old_master.clone()],
            Self::CounterReset { port, .. } => vec![port.clone()],
            Self::FindingOpened(finding) | Self::FindingClosed(finding) => finding.ends.clone(),
        }
    }

    /// The finding that opened or closed, if that is what happened.
    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::FindingOpened(finding) | Self::FindingClosed(finding) => Some(finding),
            _ => None,
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LinkUp { near, far, rate } => {
                write!(f, "the link from {near} to {far} came up")?;
                match rate {
                    Some(rate) => write!(f, " at {rate}"),
                    None => Ok(()),
                }
            }
            Self::LinkDown { near, far } => write!(f, "the link from {near} to {far} went down"),
            Self::LinkChanged {
                near,
                far,
                from,
                to,
            } => write!(
                f,
                "the link from {near} to {far} changed from {from} to {to}"
            ),
            Self::NodeLost { node, .. } => write!(f, "{node} has left the fabric"),
            Self::NodeBack { node } => write!(f, "{node} is back"),
            Self::SmFailover {
                new_master,
                old_master,
            } => write!(f, "{new_master} has taken over as master from {old_master}"),
            Self::CounterReset {
                port,
                counter,
                value,
            } => {
                write!(f, "reset {counter} at {value} on {}", port.name)?;
                match port.port_id() {
                    Some(id) => write!(f, " ({}) port {}", id.guid, id.port),
                    None => Ok(()),
                }
            }
            Self::FindingOpened(finding) => write_finding(f, finding.severity, finding),
            Self::FindingClosed(finding) => write_finding(f, "no longer", finding),
        }
    }
}

/// Such as `warning link_lost: leaf1 port 5 to spine2 port 1: the link is down`.
fn write_finding(
    f: &mut fmt::Formatter<'_>,
    prefix: impl fmt::Display,
    finding: &Finding,
) -> fmt::Result {
    let place = finding.place();
    write!(f, "{prefix} {}: {place}: {}", finding.check, finding.cause)
}

/// The kind of a `Change`, under its name in JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum EventKind {
    LinkUp,
    LinkDown,
    LinkChanged,
    NodeLost,
    NodeBack,
    SmFailover,
    CounterReset,
    FindingOpened,
    FindingClosed,
    /// One that a newer daemon has logged.
    #[serde(untagged)]
    #[strum(to_string = "{0}")]
    Other(String),
}

/// An event as the log keeps it, and as `ibmon events` and the API give it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LoggedEvent {
    pub time: Timestamp,
    pub kind: EventKind,
    pub fabric: String,
    pub ends: Vec<End>,
    pub summary: String,
    /// The id of the finding that opened or closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// That finding's severity. The log keeps it for the page; the public JSON does not have it.
    #[serde(skip)]
    pub severity: Option<Severity>,
}
