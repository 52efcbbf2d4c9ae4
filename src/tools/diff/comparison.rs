//! Two fabrics that are being compared, and the changes that have been found between them.

use std::collections::BTreeMap;

use super::change::{Change, ChangeKind};
use crate::model::{End, Fabric, Guid, PortId};

/// What the old fabric of a comparison stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    /// How things were.
    EarlierLook,
    /// How things should be. A node that the new fabric lacks has a made-up GUID.
    CablingPlan,
}

impl Basis {
    /// The verb for what the old fabric has.
    pub fn was(self) -> &'static str {
        match self {
            Self::EarlierLook => "was",
            Self::CablingPlan => "should be",
        }
    }

    /// The words for what only the new fabric has.
    pub fn is_new(self) -> &'static str {
        match self {
            Self::EarlierLook => "is new",
            Self::CablingPlan => "is not in the plan",
        }
    }
}

pub(super) struct Comparison<'a> {
    pub old: &'a Fabric,
    pub new: &'a Fabric,
    pub basis: Basis,
    pub changes: Vec<Change>,
}

impl Comparison<'_> {
    pub fn report(&mut self, kind: ChangeKind, summary: String, before: Vec<End>, after: Vec<End>) {
        let change = Change::new(kind, &self.new.name, summary, before, after);
        self.changes.push(change);
    }
}

/// For each node of one fabric that is in the other too, its GUID there. That differs only for a
/// node that was replaced.
#[derive(Default)]
pub(super) struct Counterparts(BTreeMap<Guid, Guid>);

impl Counterparts {
    pub fn insert(&mut self, guid: Guid, counterpart: Guid) {
        self.0.insert(guid, counterpart);
    }

    pub fn has(&self, guid: Guid) -> bool {
        self.0.contains_key(&guid)
    }

    /// The port with the same number on the node's counterpart.
    pub fn port(&self, id: PortId) -> Option<PortId> {
        Some(PortId {
            guid: *self.0.get(&id.guid)?,
            port: id.port,
        })
    }

    /// The same pairs, from the other fabric's side.
    pub fn reversed(&self) -> Self {
        let pairs = self
            .0
            .iter()
            .map(|(&guid, &counterpart)| (counterpart, guid));
        Self(pairs.collect())
    }
}
