//! What a fault is known by, and what a finding is.
//!
//! A fault keeps its key for life. A finding stands for one or more faults, and its id changes when
//! they are grouped in another way, as when a host loses a second link.

use serde::{Deserialize, Serialize};

use super::{CheckKind, Severity};
use crate::model::{Guid, PortId, Repair};

/// What one fault is about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    /// By the port that its findings are named after, which is a switch's if it has one.
    Cable(PortId),
    Node(Guid),
    /// What has no GUID: a place that only a plan has, or a topic of the whole fabric.
    Named(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct FaultKey {
    pub check: CheckKind,
    pub subject: Subject,
}

impl FaultKey {
    /// The fault that this one grows out of.
    pub fn forerunner(&self) -> Option<Self> {
        (self.check == CheckKind::LinkFlapping).then(|| Self {
            check: CheckKind::LinkBounced,
            subject: self.subject.clone(),
        })
    }
}

/// One of the faults that a finding stands for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub key: FaultKey,
    pub severity: Severity,
    /// Another member explains it, so it is no news by itself.
    pub is_inhibited: bool,
    /// How to recable it, where its rule can tell.
    #[serde(skip)]
    pub repairs: Box<[Repair]>,
}

/// What a finding is about. With its check it makes the id, which operators put into their
/// silences, so the spelling must not change.
#[derive(Debug, Clone, PartialEq, Eq, strum::Display)]
pub(crate) enum Group {
    #[strum(to_string = "{0}")]
    Cable(PortId),
    #[strum(to_string = "{0}")]
    Node(Guid),
    /// The hosts of that switch. A silence for them must not cover the death of the switch itself.
    #[strum(to_string = "{0}/hosts")]
    HostsOf(Guid),
    /// Several uplinks of that switch.
    #[strum(to_string = "{0}/uplinks")]
    UplinksOf(Guid),
    /// All that lies beyond several links, of which the first is on that switch.
    #[strum(to_string = "{0}/beyond")]
    Beyond(Guid),
    #[strum(to_string = "{0}")]
    Named(String),
}

impl Subject {
    /// `topic` tells apart one check's faults of a whole fabric. It is empty if there is only one.
    pub fn of_fabric(fabric: &str, topic: &str) -> Self {
        let path = format!("{fabric}/{topic}");
        Self::Named(without_colons(path.trim_end_matches('/')))
    }
}

/// In an id a colon marks a port, but a fabric may be named `mlx5_0:1`.
fn without_colons(name: &str) -> String {
    name.replace(':', "-")
}

impl From<Subject> for Group {
    fn from(subject: Subject) -> Self {
        match subject {
            Subject::Cable(id) => Self::Cable(id),
            Subject::Node(guid) => Self::Node(guid),
            Subject::Named(name) => Self::Named(name),
        }
    }
}

impl Group {
    /// Several links of that host.
    pub fn of_host(name: &str) -> Self {
        Self::Named(format!("host/{}", without_colons(name)))
    }

    pub fn id(&self, check: &CheckKind) -> String {
        format!("{check}/{self}")
    }

    /// The reverse of `id`, for a finding or an event that comes as JSON.
    pub fn in_id(id: &str) -> Self {
        let (_check, spelling) = id.split_once('/').unwrap_or_default();
        let (first, rest) = spelling.split_once('/').unwrap_or((spelling, ""));
        let guid = Guid::from_hex(first).filter(|guid| guid.to_string() == first);
        match (guid, PortId::parse(first), rest) {
            (Some(guid), _, "") => Self::Node(guid),
            (Some(guid), _, "hosts") => Self::HostsOf(guid),
            (Some(guid), _, "uplinks") => Self::UplinksOf(guid),
            (Some(guid), _, "beyond") => Self::Beyond(guid),
            (_, Some(port), "") => Self::Cable(port),
            _ => Self::Named(spelling.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_id_is_read_back_as_its_group() {
        let guid = Guid::from(0xAB);
        for group in [
            Group::Cable(PortId { guid, port: 5 }),
            Group::Node(guid),
            Group::HostsOf(guid),
            Group::Beyond(guid),
            Group::UplinksOf(guid),
            Group::of_host("gpu:7"),
            Subject::of_fabric("mlx5_0:1", "busy").into(),
            Subject::of_fabric("face", "").into(),
        ] {
            assert_eq!(Group::in_id(&group.id(&CheckKind::LinkLost)), group);
        }
    }
}
