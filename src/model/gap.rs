//! Gaps: what could not be read, and why.

use std::{borrow::Cow, cmp::Ordering};

use super::{Failure, Guid, Lid, PortId, printable, public_enum};

public_enum! {
    /// What could not be read. `peer` is a link that is up, with no answer beyond it.
    pub enum GapKind {
        Peer = "peer",
        Node = "node",
        Port = "port",
        Counters = "counters",
        SubnetManager = "subnet_manager",
        Phy = "phy",
    }
}

impl GapKind {
    /// The words that go before the name of the node.
    pub(super) fn subject(self) -> &'static str {
        match self {
            Self::Peer => "the peer of",
            Self::Node => "the details of",
            Self::Port => "the state of",
            Self::Counters => "the counters of",
            Self::SubnetManager => "the subnet manager on",
            Self::Phy => "the physical layer of",
        }
    }
}

/// Why something could not be read. Code looks at this, and people at its `Display`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum GapCause {
    /// The device was asked.
    #[error(transparent)]
    Request(#[from] Failure),

    // Discovery could not tell what is beyond a port.
    /// Two devices with one GUID look the same as a moved cable within one discovery.
    #[error("duplicate GUID {0}, or a cable was moved during discovery")]
    DuplicateGuid(Guid),
    #[error("changed during discovery")]
    ChangedDuringDiscovery,
    #[error("beyond the 63 hops of a directed route")]
    TooManyHops,
    #[error("the fabric has more nodes than a subnet can hold")]
    TooManyNodes,

    // Counters are asked for by LID, and the port has none that can be trusted.
    #[error("no subnet manager has made the port active")]
    NotActive,
    #[error("no subnet manager has made the port active, so no counters can be read through it")]
    LocalPortNotActive,
    #[error("another device has the same GUID")]
    SharedGuid,
    #[error("another port has the same LID, {0}")]
    SharedLid(Lid),
    #[error("its LID could not be read")]
    LidUnread,
    #[error("it has no LID")]
    NoLid,
    #[error("its LID has changed")]
    LidChanged,
    #[error("could not confirm that its LID is still its own")]
    LidUnconfirmed,
    /// Each request would be dropped, and counted as a violation.
    #[error("it and this host are both limited members of the partition")]
    LimitedMember,

    /// Nothing at all can be read. It holds what the driver or the local port said.
    #[error("{0}")]
    LocalPortUnusable(String),
    /// The fabric comes from a file that is incomplete or damaged.
    #[error("the device does not offer it")]
    Unsupported,
    #[error(transparent)]
    InFile(#[from] FileFlaw),
    /// A saved snapshot gives these words, which name no cause that a check tells apart.
    #[error("{0}")]
    Recorded(String),
}

/// Why a saved fabric does not tell something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FileFlaw {
    #[error("the file is cut off here")]
    CutOff,
    /// The file ends in this switch's record, and lacks something elsewhere.
    #[error("its record may be cut off")]
    MaybeCutOff,
    /// The file has the whole topology, and ends in the midst of what follows it.
    #[error("the file ends early")]
    EndsEarly,
    #[error("the file has it twice")]
    RepeatedNode,
    /// A link leads to a node or port that the file does not describe.
    #[error("the file has no record of it")]
    NoRecord,
    /// Only the other end of this port's link lists the link.
    #[error("the file has no line for it")]
    NoLine,
    #[error("iblinkinfo got no answer")]
    SilentPeer,
    #[error("the file has no link of it")]
    NoLink,
    #[error("the file contradicts itself")]
    Contradiction,
    #[error("line {0} is damaged")]
    DamagedLine(usize),
    #[error("line {0} cannot be used")]
    UnusableLine(usize),
    /// The file holds ibnetdiscover's warning about the route through this port.
    #[error("ibnetdiscover got no answer")]
    NoAnswer,
    /// ibmon wrote the file, and noted the gap in a comment.
    #[error("it was not read when the file was made")]
    NotedAsGap,
}

impl GapCause {
    /// These words are part of the JSON, so a variant must keep its name.
    fn word(&self) -> &'static str {
        match self {
            Self::Request(failure) => failure.into(),
            other => other.into(),
        }
    }

    /// The cause behind the words in a saved snapshot, whose format holds nothing else.
    ///
    /// This is the only place that reads such words. They are part of the stored format, so they
    /// stay here as they are even if the wording above changes.
    fn from_recorded(words: &str) -> Self {
        const NOT_ACTIVE: &str = "no subnet manager has made the port active";
        let duplicate_guid = || {
            let (guid, _rest) = words.strip_prefix("duplicate GUID ")?.split_once(',')?;
            Guid::from_hex(guid)
        };
        let shared_lid = || {
            let lid = words.strip_prefix("another port has the same LID, ")?;
            Lid::new(lid.parse().ok()?)
        };
        if words == "timed out" {
            Self::Request(Failure::TimedOut)
        } else if words == NOT_ACTIVE {
            Self::NotActive
        } else if words.starts_with(NOT_ACTIVE) {
            Self::LocalPortNotActive
        } else if words == "another device has the same GUID" {
            Self::SharedGuid
        } else if words == "it and this host are both limited members of the partition" {
            Self::LimitedMember
        } else if let Some(guid) = duplicate_guid() {
            Self::DuplicateGuid(guid)
        } else if let Some(lid) = shared_lid() {
            Self::SharedLid(lid)
        } else {
            Self::Recorded(words.to_owned())
        }
    }

    pub fn is_timeout(&self) -> bool {
        *self == Self::Request(Failure::TimedOut)
    }
}

/// Something that could not be read. It is neither zero nor down.
// Its JSON form is in `snapshot/gap.rs`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Gap {
    /// The node GUID.
    pub guid: Guid,
    /// The port, unless the gap concerns the whole node.
    pub port: Option<u8>,
    /// What is missing.
    pub what: GapKind,
    /// Why, for people. The wording can change between releases.
    pub error: String,
    /// Why, for code.
    pub(crate) cause: GapCause,
    /// The cause as one fixed word, such as `timed_out`. An older snapshot has none.
    pub(crate) cause_word: Option<Cow<'static, str>>,
}

impl Gap {
    /// A gap on that port, or on the whole node if it is port 0.
    pub(crate) fn at(id: PortId, what: GapKind, cause: impl Into<GapCause>) -> Self {
        let cause = cause.into();
        Self {
            guid: id.guid,
            port: (id.port != 0).then_some(id.port),
            what,
            error: cause.to_string(),
            cause_word: Some(cause.word().into()),
            cause,
        }
    }

    /// A gap as a snapshot holds it, with the cause recovered from the words.
    pub(super) fn recorded(guid: Guid, port: Option<u8>, what: GapKind, error: String) -> Self {
        Self {
            guid,
            port,
            what,
            cause: GapCause::from_recorded(&error),
            cause_word: None,
            error,
        }
    }

    /// Makes a recorded gap safe to show. The cause is recovered anew, as it can hold the words.
    pub(super) fn to_printable(&self) -> Self {
        Self {
            cause_word: self.cause_word.clone(),
            ..Self::recorded(self.guid, self.port, self.what, printable(&self.error))
        }
    }

    /// `None` if the gap concerns the whole node.
    pub(crate) fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid,
            port: self.port?,
        })
    }

    /// Its port, or port 0 for the whole node.
    pub(crate) fn place(&self) -> PortId {
        self.port_id().unwrap_or(PortId::whole_node(self.guid))
    }
}

/// Gaps compare by their public fields, so one that was saved and read back equals the original.
impl Ord for Gap {
    fn cmp(&self, other: &Self) -> Ordering {
        self.guid
            .cmp(&other.guid)
            .then(self.port.cmp(&other.port))
            .then(self.what.cmp(&other.what))
            .then_with(|| self.error.cmp(&other.error))
    }
}

impl PartialOrd for Gap {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Gap {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Gap {}

/// Sorts gaps by node and port, and keeps one of each kind for a port.
pub(crate) fn sorted_gaps(mut gaps: Vec<Gap>) -> Vec<Gap> {
    gaps.sort();
    gaps.dedup_by_key(|gap| (gap.guid, gap.port, gap.what));
    gaps
}

/// Gaps of one kind and cause on one node, in words.
#[derive(Debug)]
pub(crate) struct GapGroup<'a> {
    pub what: GapKind,
    /// What could not be read, such as `the counters of leaf1 (0x…) ports 1-4`.
    pub subject: String,
    /// Why.
    pub error: &'a str,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_causes_that_checks_tell_apart_survive_json() {
        let causes = [
            GapCause::Request(Failure::TimedOut),
            GapCause::DuplicateGuid(Guid::from(0xAB)),
            GapCause::NotActive,
            GapCause::LocalPortNotActive,
            GapCause::SharedGuid,
            GapCause::LimitedMember,
            GapCause::SharedLid(Lid::new(17).unwrap()),
        ];
        for cause in causes {
            let gap = Gap::at(PortId::whole_node(Guid::from(1)), GapKind::Peer, cause);
            let json = serde_json::to_string(&gap).unwrap();
            let read_back: Gap = serde_json::from_str(&json).unwrap();
            assert_eq!(read_back.cause, gap.cause);
            assert_eq!(read_back.to_printable().cause, gap.cause);
        }
    }

    #[test]
    fn recorded_words_are_made_printable_in_the_cause_too() {
        let gap = Gap::recorded(Guid::from(1), None, GapKind::Node, "a\x1bb".to_owned());
        let gap = gap.to_printable();
        assert_eq!(gap.error, "a b");
        assert_eq!(gap.cause, GapCause::Recorded("a b".to_owned()));
    }
}
