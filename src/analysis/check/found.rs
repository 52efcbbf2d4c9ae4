//! A draft together with its check, its id and its silence.

use super::{draft::Draft, evidence::Evidence, hosts::hosts_of, planned::Whereabouts};
use crate::model::{CheckKind, Finding, Severity, Silence};

pub(super) struct Found {
    pub check: CheckKind,
    pub id: String,
    pub silence: Option<Silence>,
    pub draft: Draft,
}

impl Found {
    pub fn new(evidence: &Evidence, check: CheckKind, draft: Draft) -> Self {
        let id = draft.subject.finding_id(&check, &evidence.fabric.name);
        let whereabouts = Whereabouts {
            id: &id,
            check: &check,
            ends: &draft.ends,
            is_about_port: draft.subject.is_port(),
            nodes: &draft.nodes,
        };
        Self {
            silence: evidence.silence_of(&whereabouts),
            check,
            id,
            draft,
        }
    }

    /// Whether it counts towards the status.
    pub fn is_alarm(&self) -> bool {
        self.draft.severity > Severity::Info && self.silence.is_none()
    }

    /// As if it were first seen now.
    pub fn into_finding(self, evidence: &Evidence) -> Finding {
        let draft = self.draft;
        Finding {
            id: self.id,
            check: self.check,
            severity: draft.severity,
            fabric: evidence.fabric.name.clone(),
            hosts: hosts_of(evidence, &draft),
            ends: draft.ends,
            is_about_port: draft.subject.is_port(),
            cause: draft.cause,
            since: Some(evidence.settings.now(evidence.past.time)),
            jobs: None,
            until: None,
            silence: self.silence,
        }
    }
}
