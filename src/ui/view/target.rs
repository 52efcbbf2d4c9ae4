//! What a click opens. Its keys are those of the page's address.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{End, Group, Guid, JobRecord, PortId};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Target {
    pub fabric: Option<String>,
    pub guid: Option<Guid>,
    pub port: Option<u8>,
    pub host: Option<String>,
    pub job: Option<String>,
    /// When that run of the job started, in milliseconds since 1970.
    pub started: Option<i64>,
    /// That of a cable whose record is meant.
    pub serial: Option<String>,
    pub finding: Option<String>,
}

/// A target with the words for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Place {
    pub label: String,
    /// `None` for a place that exists only in a cabling plan.
    pub target: Option<Target>,
}

impl Target {
    /// That port's cable, or the node if the end has no port.
    pub fn at(fabric: &str, end: &End) -> Option<Self> {
        Some(Self {
            fabric: Some(fabric.to_owned()),
            guid: Some(end.guid?),
            port: end.port,
            ..Self::default()
        })
    }

    pub fn host(name: &str) -> Self {
        Self {
            host: Some(name.to_owned()),
            ..Self::default()
        }
    }

    /// A requeued job has several runs under one id.
    pub fn run(record: &JobRecord) -> Self {
        Self {
            job: Some(record.job.id.to_string()),
            started: record.job.start.map(|it| it.as_millisecond()),
            ..Self::default()
        }
    }

    /// The one cable or node at fault. `None` for a finding of several, none of which is to blame alone.
    pub fn of_fault(fabric: &str, group: &Group, ends: &[End]) -> Option<Self> {
        let first = ends.first()?;
        let is_one = match *group {
            Group::Cable(port) => ends.len() <= 2 && first.port_id() == Some(port),
            Group::Node(guid) => first.place() == Some(PortId::whole_node(guid)),
            Group::HostsOf(_) | Group::UplinksOf(_) | Group::Beyond(_) | Group::Named(_) => false,
        };
        Self::at(fabric, first).filter(|_| is_one)
    }
}

impl Place {
    pub fn at(fabric: &str, end: &End) -> Self {
        Self {
            label: end.to_string(),
            target: Target::at(fabric, end),
        }
    }
}
