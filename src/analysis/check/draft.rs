//! What a rule returns: the part of a finding that only the rule knows.

use std::cmp::Ordering;

use super::witness::Witness;
use crate::model::{Cause, CheckKind, End, Guid, LinkRate, LinkRef, PortId, Severity};

/// A finding about the whole fabric lists no more ends than this.
const MAX_ENDS: usize = 100;

/// It becomes a `Finding`, unless another draft has the same cause.
pub(super) struct Draft {
    pub subject: Subject,
    pub severity: Severity,
    pub ends: Vec<End>,
    pub cause: Cause,
    /// Among the findings of one check and severity, the heaviest comes first.
    pub weight: f64,
    /// Among shards, the one that has this port reports it. `None` is for the whole fabric.
    pub owner: Option<PortId>,
    /// The nodes that it concerns, from which its hosts follow. `ends` may name only some.
    pub nodes: Vec<Guid>,
    /// The remembered ports whose absence it accounts for.
    pub absent_ports: Vec<PortId>,
    /// The ports whose counters show it. While one is unread or its counters are full, the fault
    /// is not known to be over.
    pub witnesses: Vec<Witness>,
    pub opening: Opening,
}

/// When a daemon believes a warning.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Opening {
    AtOnce,
    /// A lost MAD, a burst of traffic or a subnet manager at work can show it for one sweep.
    OnSecondSweep,
    /// Another finding probably explains it, so it only stays open if it was before.
    Never,
}

/// What a finding is about. A check has at most one finding for each subject.
pub(super) enum Subject {
    Port(PortId),
    Node(Guid),
    /// The hosts of that switch. A silence for them must not cover the death of the switch itself.
    HostsOf(Guid),
    /// Several links of the host of that name.
    Host(String),
    /// All that lies beyond several links, of which the first is on that switch.
    Beyond(Guid),
    /// A place that only a cabling plan has, and that therefore has no GUID.
    Planned(Box<End>),
    Fabric(Topic),
    /// All devices with this PSID.
    Board(String),
}

/// Tells apart one check's findings about the whole fabric.
#[derive(Clone, Copy)]
pub(super) enum Topic {
    /// For a check that has only one.
    General,
    BusyPorts,
    MoreErrors,
    RemoteErrors,
    SlowLinks {
        rate: LinkRate,
        usual: LinkRate,
    },
}

impl Draft {
    /// About the first of these ends that has a GUID.
    pub fn on_ends(ends: Vec<End>, severity: Severity, cause: Cause) -> Self {
        let first_known = ends.iter().find_map(End::place);
        let subject = match (first_known, ends.first()) {
            (Some(PortId { guid, port: 0 }), _) => Subject::Node(guid),
            (Some(id), _) => Subject::Port(id),
            (None, Some(end)) => Subject::Planned(Box::new(end.clone())),
            (None, None) => Subject::Fabric(Topic::General),
        };
        Self {
            subject,
            severity,
            nodes: ends.iter().filter_map(|end| end.guid).collect(),
            ends,
            cause,
            weight: 0.0,
            owner: first_known,
            absent_ports: Vec::new(),
            witnesses: Vec::new(),
            opening: Opening::AtOnce,
        }
    }

    /// About a link, which is known by its near end.
    pub fn on_link(link: LinkRef, severity: Severity, cause: Cause) -> Self {
        Self::on_ends(link.ends().map(End::at).into(), severity, cause)
    }

    /// About the whole fabric. The ends are examples.
    pub fn on_fabric(
        topic: Topic,
        ends: impl IntoIterator<Item = End>,
        severity: Severity,
        cause: Cause,
    ) -> Self {
        let mut draft = Self::on_ends(ends.into_iter().collect(), severity, cause);
        draft.ends.truncate(MAX_ENDS);
        draft.ends.shrink_to_fit();
        Self {
            subject: Subject::Fabric(topic),
            owner: None,
            ..draft
        }
    }

    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    pub fn with_owner(self, owner: Option<PortId>) -> Self {
        Self { owner, ..self }
    }

    pub fn with_opening(self, opening: Opening) -> Self {
        Self { opening, ..self }
    }

    pub fn with_witnesses(self, witnesses: Vec<Witness>) -> Self {
        Self { witnesses, ..self }
    }

    /// For a link whose ends are both in `ends`, and of which one or both could not be found.
    pub fn accounting_for_its_ends(self) -> Self {
        Self {
            absent_ports: self.ends.iter().filter_map(End::port_id).collect(),
            ..self
        }
    }

    pub fn rank(&self) -> Rank {
        Rank {
            severity: self.severity,
            weight: self.weight,
        }
    }
}

/// How bad something is, compared with what else one check has found.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    pub severity: Severity,
    pub weight: f64,
}

impl Rank {
    /// The order for sorting.
    pub fn worst_first(self, other: Self) -> Ordering {
        let by_severity = other.severity.cmp(&self.severity);
        by_severity.then(other.weight.total_cmp(&self.weight))
    }
}

impl Subject {
    /// The id of that check's finding about this subject. Operators put ids into their silences,
    /// so the spelling must not change.
    pub fn finding_id(&self, check: &CheckKind, fabric_name: &str) -> String {
        match self {
            Self::Port(id) => format!("{check}/{id}"),
            Self::Node(guid) => format!("{check}/{guid}"),
            Self::HostsOf(guid) => format!("{check}/{guid}/hosts"),
            Self::Host(name) => format!("{check}/host/{}", name.replace(':', "-")),
            Self::Board(psid) => format!(
                "{check}/{}",
                format!("{fabric_name}/{psid}").replace(':', "-")
            ),
            Self::Beyond(guid) => format!("{check}/{guid}/beyond"),
            Self::Planned(end) => format!("{check}/{end}"),
            Self::Fabric(topic) => {
                let path = format!("{fabric_name}/{}", topic.spelling());
                // In an id a colon marks a port, but a fabric may be named `mlx5_0:1`.
                let path = path.trim_end_matches('/').replace(':', "-");
                format!("{check}/{path}")
            }
        }
    }

    pub fn is_port(&self) -> bool {
        matches!(self, Self::Port(_))
    }
}

impl Topic {
    /// The last part of the id.
    fn spelling(self) -> String {
        match self {
            Self::General => String::new(),
            Self::BusyPorts => "busy".to_owned(),
            Self::MoreErrors => "more".to_owned(),
            Self::RemoteErrors => "remote".to_owned(),
            Self::SlowLinks { rate, usual } => format!("{rate}-{usual}").replace(' ', ""),
        }
    }
}
