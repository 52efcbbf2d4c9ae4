//! What a click opens. Its keys are those of the page's address.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::{End, Finding, Guid};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Target {
    pub fabric: Option<String>,
    pub guid: Option<Guid>,
    pub port: Option<u8>,
    pub host: Option<String>,
    pub job: Option<String>,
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

    pub fn job(id: &str) -> Self {
        Self {
            job: Some(id.to_owned()),
            ..Self::default()
        }
    }

    /// The one cable or node at fault. `None` for a finding of several, none of which is to blame alone.
    pub fn of_fault(fabric: &str, finding_id: &str, ends: &[End]) -> Option<Self> {
        let first = ends.first()?;
        let names_first = |id| finding_id.ends_with(&format!("/{id}"));
        let is_one_cable = ends.len() <= 2 && first.port_id().is_some_and(names_first);
        let is_one_node = Finding::is_about_one_node(finding_id, ends);
        Self::at(fabric, first).filter(|_| is_one_cable || is_one_node)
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
