//! A finding in the making: some faults, and the words for them together.

use super::{fault::Fault, tracking::Tracked};
use crate::model::{Cause, End, Group, Severity, Silence, Subject};

pub(super) struct Draft<'a> {
    pub group: Group,
    pub severity: Severity,
    pub cause: Cause,
    pub ends: Vec<End>,
    pub weight: f64,
    pub silence: Option<Silence>,
    /// The faults that it is about. There is at least one, and all are of one check.
    pub leading: Vec<&'a Tracked>,
    /// The faults that those explain.
    pub inhibited: Vec<&'a Tracked>,
}

/// A rule's word that some drafts have one cause.
pub(super) struct Merger {
    /// Indexes of the drafts that the rule was given.
    pub parts: Vec<usize>,
    pub group: Group,
    pub cause: Cause,
    pub ends: Vec<End>,
    pub weight: f64,
}

impl<'a> Draft<'a> {
    pub fn of(tracked: &'a Tracked, silence: Option<Silence>) -> Self {
        let fault = &tracked.fault;
        Self {
            group: fault.subject.clone().into(),
            severity: fault.severity,
            cause: fault.cause.clone(),
            ends: fault.ends.clone(),
            weight: fault.weight,
            silence,
            leading: vec![tracked],
            inhibited: Vec::new(),
        }
    }

    /// The first of the leading faults.
    pub fn tracked(&self) -> &'a Tracked {
        self.leading[0]
    }

    pub fn fault(&self) -> &'a Fault {
        &self.tracked().fault
    }

    pub fn id(&self) -> String {
        self.group.id(&self.tracked().check)
    }

    /// Its two ends, if its fault is on a cable of which both are known.
    pub fn cable(&self) -> Option<[&'a End; 2]> {
        match (&self.fault().subject, &self.fault().ends[..]) {
            (Subject::Cable(_), [near, far]) if far.port_id().is_some() => Some([near, far]),
            _ => None,
        }
    }
}
