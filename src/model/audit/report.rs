//! The answer of `ibmon audit`, which is also its JSON.

use serde::{Deserialize, Serialize};

use super::Partition;
use crate::model::{Time, Verdict};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AuditReport {
    #[serde(flatten)]
    pub verdict: Verdict,
    /// When the oldest of the tables were read. It is absent unless every fabric's were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_at: Option<Time>,
    /// Only a question about two hosts has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    pub partitions: Vec<PartitionMembers>,
    pub facts: Vec<Fact>,
    pub not_checked: Vec<String>,
    /// What could not be read, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl AuditReport {
    pub fn of(verdict: Verdict) -> Self {
        Self {
            verdict,
            read_at: None,
            reach: None,
            partitions: Vec::new(),
            facts: Vec::new(),
            not_checked: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

/// A host is a full member if any of its adapters is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PartitionMembers {
    pub fabric: String,
    pub pkey: Partition,
    pub full: Vec<String>,
    pub limited: Vec<String>,
}

/// How something is set, whether or not that is a fault.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fact {
    pub fabric: String,
    pub topic: String,
    pub summary: String,
}

/// Whether the partitions let two hosts talk.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reach {
    pub hosts: [String; 2],
    /// It is absent if that hangs on something that was not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub can_talk: Option<bool>,
    /// The partitions in which they can.
    pub pkeys: Vec<Partition>,
    pub reasons: Vec<String>,
}
