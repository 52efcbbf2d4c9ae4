//! Events: what has happened to a fabric, as typed changes and as lines of the log.

use std::fmt;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Counter, End, Finding, Job, LinkRate, Severity, Source, Time, TouchedJobs, first_few};
use crate::model::local_time;

/// A change, with the time at which it was noticed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Event {
    pub time: Time,
    /// If ibmon was not watching when it happened, the last time that it had looked.
    pub after: Option<Time>,
    pub change: Change,
    /// The hosts that it concerns.
    pub hosts: Vec<String>,
    /// The same for the events that one sweep has of one cause.
    pub group: String,
}

/// The two ends of a link. The near one is on a switch, if either is.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LinkEnds {
    pub near: End,
    pub far: End,
}

/// What has happened. It prints as the summary in the log. A list is never empty, and holds all
/// that changed alike for one cause, such as the eight links of a host.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Change {
    LinkUp {
        links: Vec<LinkEnds>,
        /// `None` unless they all have it.
        rate: Option<LinkRate>,
    },
    LinkDown {
        links: Vec<LinkEnds>,
        /// The most times that any of them did.
        times: u32,
    },
    LinkChanged {
        link: LinkEnds,
        from: LinkRate,
        to: LinkRate,
    },
    NodeLost {
        nodes: Vec<End>,
        /// A port that the first was cabled to.
        neighbor: End,
    },
    NodeBack {
        nodes: Vec<End>,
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
    /// Another serial is in the first of these ports.
    CableReplaced {
        ends: Vec<End>,
        old_serial: String,
        new_serial: String,
    },
    /// A new adapter or switch is cabled where the old one was, or has its name.
    NodeReplaced {
        new: End,
        old: End,
    },
    Repaired {
        links: Vec<LinkEnds>,
        by: String,
        note: Option<String>,
    },
    /// One of the two lists may be empty. The links are those of no forgotten node.
    Forgotten {
        nodes: Vec<End>,
        links: Vec<LinkEnds>,
        by: String,
    },
    /// A port of this host can no longer be swept from.
    LocalPortLost {
        source: Source,
        /// The ends of its link, if they are known.
        ends: Vec<End>,
        /// The rest of a sentence that starts with the port's name.
        reason: String,
    },
    LocalPortBack {
        source: Source,
        ends: Vec<End>,
    },
    /// `node` is the scheduler's name for the host, and `ends` are its adapters.
    HostDrained {
        node: String,
        ends: Vec<End>,
        reason: String,
        is_dry_run: bool,
    },
    HostReturned {
        node: String,
        ends: Vec<End>,
        /// Otherwise it was beyond the limit.
        is_fit: bool,
        is_dry_run: bool,
    },
    FindingOpened(Box<Finding>),
    FindingClosed(Box<Finding>),
}

impl EventKind {
    /// For a user's word, which must be a kind that this version has.
    pub fn asked_for(word: &str) -> Result<Self, &'static str> {
        match serde_json::from_value(word.into()) {
            Ok(Self::Other(_)) | Err(_) => {
                Err("give a kind as the table shows it, such as link_down")
            }
            Ok(kind) => Ok(kind),
        }
    }
}

impl Event {
    /// One that is a group by itself.
    pub fn new(time: Time, change: Change) -> Self {
        let subject = match change.ends().first() {
            Some(End {
                guid: Some(guid),
                port: Some(port),
                ..
            }) => format!("{guid}:{port}"),
            Some(End {
                guid: Some(guid), ..
            }) => guid.to_string(),
            _ => "fabric".to_owned(),
        };
        Self {
            time,
            after: None,
            hosts: change
                .finding()
                .map(|finding| finding.hosts.to_vec())
                .unwrap_or_default(),
            group: format!("{}/{subject}", time.timestamp().as_millisecond()),
            change,
        }
    }

    /// Puts it into words, for the log of that fabric.
    pub fn logged(&self, fabric: &str) -> LoggedEvent {
        let finding = self.change.finding();
        let time = self.time.timestamp();
        let after = self.after.map(Time::timestamp);
        let summary = match after {
            Some(after) => {
                let interval = words_on_interval([after, time], in_utc);
                format!("{}{interval}", self.change)
            }
            None => self.change.to_string(),
        };
        LoggedEvent {
            time,
            after,
            kind: self.change.kind(),
            fabric: fabric.to_owned(),
            group: Some(self.group.clone()),
            ends: self.change.ends(),
            hosts: self.hosts.clone(),
            jobs: finding.and_then(|finding| finding.jobs.clone()),
            times: match self.change {
                Change::LinkDown {
                    times: times @ 2.., ..
                } => Some(times),
                _ => None,
            },
            summary,
            by: match &self.change {
                Change::Repaired { by, .. } | Change::Forgotten { by, .. } => Some(by.clone()),
                _ => None,
            },
            note: match &self.change {
                Change::Repaired { note, .. } => note.clone(),
                _ => None,
            },
            finding: finding.map(|finding| finding.id.clone()),
            severity: finding.map(|finding| finding.severity),
        }
    }
}

impl LinkEnds {
    fn ends(&self) -> [End; 2] {
        [self.near.clone(), self.far.clone()]
    }
}

impl fmt::Display for LinkEnds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from {} to {}", self.near, self.far)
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
            Self::CableReplaced { .. } => EventKind::CableReplaced,
            Self::NodeReplaced { .. } => EventKind::NodeReplaced,
            Self::Repaired { .. } => EventKind::Repaired,
            Self::Forgotten { .. } => EventKind::Forgotten,
            Self::LocalPortLost { .. } => EventKind::LocalPortLost,
            Self::LocalPortBack { .. } => EventKind::LocalPortBack,
            Self::HostDrained {
                is_dry_run: false, ..
            } => EventKind::HostDrained,
            Self::HostDrained { .. } => EventKind::WouldDrain,
            Self::HostReturned {
                is_dry_run: false, ..
            } => EventKind::HostReturned,
            Self::HostReturned { .. } => EventKind::WouldReturn,
            Self::FindingOpened(_) => EventKind::FindingOpened,
            Self::FindingClosed(_) => EventKind::FindingClosed,
        }
    }

    /// The places that it concerns, the main one first. Those of links come in pairs.
    pub fn ends(&self) -> Vec<End> {
        match self {
            Self::NodeReplaced { new, old } => vec![new.clone(), old.clone()],
            Self::Forgotten { nodes, links, .. } => {
                let of_links = links.iter().flat_map(LinkEnds::ends);
                of_links.chain(nodes.iter().cloned()).collect()
            }
            Self::LinkUp { links, .. }
            | Self::LinkDown { links, .. }
            | Self::Repaired { links, .. } => links.iter().flat_map(LinkEnds::ends).collect(),
            Self::LinkChanged { link, .. } => link.ends().into(),
            Self::NodeLost { nodes, neighbor } => nodes.iter().chain([neighbor]).cloned().collect(),
            Self::NodeBack { nodes } => nodes.clone(),
            Self::SmFailover {
                new_master,
                old_master,
            } => vec![new_master.clone(), old_master.clone()],
            Self::CounterReset { port, .. } => vec![port.clone()],
            Self::CableReplaced { ends, .. }
            | Self::HostDrained { ends, .. }
            | Self::HostReturned { ends, .. }
            | Self::LocalPortLost { ends, .. }
            | Self::LocalPortBack { ends, .. } => ends.clone(),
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
            Self::LinkUp { links, rate } => {
                let at_rate = rate.map(|rate| format!(" at {rate}")).unwrap_or_default();
                write_links(f, links, &format!("came up{at_rate}"))
            }
            Self::LinkDown {
                links,
                times: 0 | 1,
            } => write_links(f, links, "went down"),
            Self::LinkDown { links, times } => {
                let up_to = if links.len() > 1 { "up to " } else { "" };
                write_links(f, links, &format!("went down {up_to}{times} times"))
            }
            Self::LinkChanged { link, from, to } => {
                write!(f, "the link {link} changed from {from} to {to}")
            }
            Self::NodeLost { nodes, .. } => {
                let verb = if nodes.len() > 1 { "have" } else { "has" };
                write!(f, "{} {verb} left the fabric", first_few(nodes))
            }
            Self::CableReplaced {
                ends,
                old_serial,
                new_serial,
            } => {
                let ends = ends.iter().format(" to ");
                write!(
                    f,
                    "the cable of {ends} is now {new_serial}, in place of {old_serial}"
                )
            }
            Self::NodeBack { nodes } => {
                let verb = if nodes.len() > 1 { "are" } else { "is" };
                write!(f, "{} {verb} back", first_few(nodes))
            }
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
            Self::NodeReplaced { new, old } => {
                let [new, old] = [new, old].map(name_with_guid);
                write!(f, "{new} has taken the place of {old}")
            }
            Self::Repaired { links, by, note } => {
                let verb = if links.len() > 1 { "were" } else { "was" };
                write_links(f, links, &format!("{verb} repaired, says {by}"))?;
                note.iter().try_for_each(|note| write!(f, " ({note})"))
            }
            Self::Forgotten { nodes, links, by } => {
                let links = links.iter().map(|link| format!("the link {link}"));
                let all: Vec<String> = nodes.iter().map(End::to_string).chain(links).collect();
                let verb = if all.len() > 1 { "are" } else { "is" };
                write!(f, "{} {verb} gone for good, says {by}", first_few(&all))
            }
            Self::LocalPortLost { source, reason, .. } => {
                write!(f, "this host's port {source} {reason}")
            }
            Self::LocalPortBack { source, .. } => {
                write!(f, "this host's port {source} can be used again")
            }
            Self::HostDrained {
                node,
                reason,
                is_dry_run,
                ..
            } => {
                let verb = if *is_dry_run {
                    "would drain"
                } else {
                    "drained"
                };
                write!(f, "{verb} {node}, for {reason}")
            }
            Self::HostReturned {
                node,
                is_fit,
                is_dry_run,
                ..
            } => {
                let verb = if *is_dry_run {
                    "would return"
                } else {
                    "returned"
                };
                let why = if *is_fit {
                    "it is fit again"
                } else {
                    "it is beyond `max_hosts`"
                };
                write!(f, "{verb} {node}, since {why}")
            }
            Self::FindingOpened(finding) => write_finding(f, finding.severity, finding),
            Self::FindingClosed(finding) => write_finding(f, "no longer", finding),
        }
    }
}

/// The two nodes of a replacement usually have one name.
fn name_with_guid(node: &End) -> String {
    let guid = node.guid.map(|guid| format!(" ({guid})"));
    format!("{}{}", node.name.trim(), guid.unwrap_or_default())
}

fn write_links(f: &mut fmt::Formatter<'_>, links: &[LinkEnds], what_they_did: &str) -> fmt::Result {
    match links {
        [link] => write!(f, "the link {link} {what_they_did}"),
        _ => write!(
            f,
            "{} links {what_they_did}: {}",
            links.len(),
            first_few(links)
        ),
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
    CableReplaced,
    NodeReplaced,
    Repaired,
    Forgotten,
    LocalPortLost,
    LocalPortBack,
    HostDrained,
    HostReturned,
    WouldDrain,
    WouldReturn,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Timestamp>,
    pub kind: EventKind,
    pub fabric: String,
    /// The events of format 1 have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub ends: Vec<End>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// `None` unless the running jobs were known.
    #[serde(flatten)]
    pub jobs: Option<TouchedJobs>,
    pub summary: String,
    /// How often its links went down, if more than once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<u32>,
    /// Who has told ibmon of it, and what they added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The id of the finding that opened or closed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// That finding's severity. The log keeps it for the page; the public JSON does not have it.
    #[serde(skip)]
    pub severity: Option<Severity>,
}

impl LoggedEvent {
    /// A scheduler uses an ID again, so an event before the job's start is another job's.
    pub fn touches(&self, job: &Job) -> bool {
        let is_named = self
            .jobs
            .as_ref()
            .is_some_and(|jobs| jobs.exposure_of(&job.id).is_some());
        is_named && job.start.is_none_or(|start| self.time >= start)
    }

    /// What the stored JSON of every event that names that host or job holds.
    pub fn mention_of(name: &str) -> String {
        serde_json::Value::from(name).to_string()
    }

    /// For a person, so its times are local.
    pub fn summary_with_jobs(&self) -> String {
        let mut summary = self.summary.clone();
        if let Some(after) = self.after {
            let interval = |spell| words_on_interval([after, self.time], spell);
            summary = summary.replace(&interval(in_utc), &interval(local_time));
        }
        let jobs = self.jobs.iter().flat_map(TouchedJobs::lines);
        [summary].into_iter().chain(jobs).join("; ")
    }
}

fn words_on_interval(bounds: [Timestamp; 2], spell: fn(Timestamp) -> String) -> String {
    let [earliest, latest] = bounds.map(spell);
    format!(" (at some time between {earliest} and {latest})")
}

fn in_utc(time: Timestamp) -> String {
    format!("{time:.0}")
}
