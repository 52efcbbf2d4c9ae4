//! A fabric's past in the snapshot.

use std::{borrow::Cow, ops::Not, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{
    Guid, ManagerPast, MissingNode, Past, PortId, PortPast, StateTrouble, Time, ViolationPast,
    printable, value_schemas,
};

/// What the checks remember beyond this sweep. It exists where state is kept.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "past")]
pub(super) struct SavedPast<'a> {
    /// When the sweep ended. Every window ends then.
    time: Time,
    /// Since when there has been no long pause between sweeps.
    watched_since: Time,
    /// The checks have known the fabric for less than an error window, and judge counts since boot.
    #[serde(default, skip_serializing_if = "Not::not")]
    first_look: bool,
    /// The ports that have lately counted errors or lost their links.
    #[serde(default)]
    ports: Vec<SavedPortPast<'a>>,
    /// What should be on the fabric and cannot be found.
    #[serde(default)]
    missing: Cow<'a, [MissingNode]>,
    #[serde(default)]
    subnet_managers: Cow<'a, [ManagerPast]>,
    /// Some of the ports that have counted packets with a wrong key, those with a rise first.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    violations: Cow<'a, [ViolationPast]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state_trouble: Option<StateTrouble>,
}

/// One port's recent errors and falls.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "port_past")]
struct SavedPortPast<'a> {
    /// The node GUID.
    #[schemars(schema_with = "value_schemas::guid")]
    guid: Guid,
    #[schemars(schema_with = "value_schemas::port_number")]
    port: u8,
    #[serde(flatten)]
    past: Cow<'a, PortPast>,
}

impl<'a> SavedPast<'a> {
    /// With only the ports for which `is_listed` holds.
    pub fn new(past: &'a Past, is_listed: impl Fn(PortId) -> bool) -> Self {
        let listed = past.ports.iter().filter(|&(&id, _)| is_listed(id));
        Self {
            time: past.time,
            watched_since: past.watched_since,
            first_look: past.is_first_look,
            ports: listed
                .map(|(id, past)| SavedPortPast {
                    guid: id.guid,
                    port: id.port,
                    past: Cow::Borrowed(past),
                })
                .collect(),
            missing: Cow::Borrowed(&past.missing),
            subnet_managers: Cow::Borrowed(&past.managers),
            violations: Cow::Borrowed(&past.violations),
            state_trouble: past.trouble.clone(),
        }
    }

    pub fn to_past(&self) -> Past {
        let mut missing = self.missing.to_vec();
        missing.sort_by_key(|node| node.guid);
        missing.dedup_by_key(|node| node.guid);
        for node in &mut missing {
            node.name = printable(&node.name);
        }
        let ports = self.ports.iter().map(|saved| {
            let id = PortId {
                guid: saved.guid,
                port: saved.port,
            };
            (id, Arc::new(PortPast::clone(&saved.past)))
        });
        Past {
            clock_steps: Default::default(),
            horizon: Time::default(),
            unwatched_since: None,
            planned_work: Default::default(),
            time: self.time,
            watched_since: self.watched_since,
            is_first_look: self.first_look,
            ports: ports.collect(),
            missing: missing.into(),
            managers: self.subnet_managers.to_vec(),
            violations: self.violations.to_vec(),
            trouble: self.state_trouble.as_ref().map(|trouble| StateTrouble {
                error: printable(&trouble.error),
                ..*trouble
            }),
        }
    }
}
