//! Findings: what a check has found wrong with a fabric.
//!
//! A finding holds a `Cause`. For those that have a variant, `summary.rs` says what is wrong,
//! `advice.rs` what to do about it, and `evidence.rs` gives the numbers.

mod advice;
mod cause;
mod check_kind;
mod evidence;
mod identity;
mod impact;
mod json;
mod local_fault;
mod miscabling;
mod physical;
mod port_errors;
mod route_fault;
mod saturation;
mod severity;
mod silence;
mod summary;

use std::{borrow::Cow, sync::Arc};

pub(crate) use cause::{
    BackPressure, Cause, CongestedPort, Discards, FasterRate, Hidden, Unreadable,
};
pub(crate) use check_kind::CheckKind;
pub(crate) use identity::{FaultKey, Group, Member, Subject};
pub(crate) use impact::Impact;
use itertools::Itertools;
use jiff::Timestamp;
pub(crate) use local_fault::{LocalFault, PcieRate, SlowPcieHop};
pub(crate) use miscabling::{Agreement, Deviation, Miscabling, Peers, Repair, StrayCable};
pub(crate) use physical::{CableNotes, Direction, HardwareFault, RecordedFall, Sign, Symptom};
pub(crate) use port_errors::{
    BitErrorRate, CounterValue, ErrorPattern, ExceededLimit, PortErrors, Trend,
};
pub(crate) use route_fault::{DeadEnd, LostRoutes, RouteFault};
pub(crate) use saturation::SaturatedPort;
pub(crate) use severity::Severity;
pub(crate) use silence::Silence;

use super::{End, Exposure, TouchedJobs, first_few};

/// A finding about the whole fabric lists no more ends than this.
pub(crate) const MAX_ENDS: usize = 100;

/// One thing that is wrong, or worth knowing, at one place.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Finding {
    /// Such as `link_errors/0x0002c90300001234:5`. It is the same from run to run.
    pub id: String,
    pub check: CheckKind,
    pub severity: Severity,
    /// The name of the fabric.
    pub fabric: String,
    /// The nodes and ports that it concerns, the main one first.
    pub ends: Vec<End>,
    /// The names of the hosts that it affects in particular.
    pub hosts: Box<[String]>,
    /// How it touches them, where that is known.
    pub host_exposure: Option<Exposure>,
    /// What a cabling plan calls its cables.
    pub cable_ids: Box<[Arc<str>]>,
    /// `None` unless the running jobs are known.
    pub jobs: Option<TouchedJobs>,
    /// What its id is made of, beside its check.
    pub group: Group,
    pub cause: Cause,
    /// When it was first seen at this severity, where that is kept.
    pub since: Option<Timestamp>,
    /// In a verdict on a period, when it closed. In a job's, when it last touched that job.
    pub until: Option<Timestamp>,
    pub silence: Option<Silence>,
    /// The faults that it stands for. JSON has neither these nor the impact.
    pub members: Box<[Member]>,
    pub impact: Arc<Impact>,
}

impl Finding {
    /// One that is at no place, and stands for no fault.
    pub fn new(
        check: CheckKind,
        group: Group,
        severity: Severity,
        fabric: &str,
        cause: impl Into<Cause>,
    ) -> Self {
        Self {
            id: group.id(&check),
            check,
            severity,
            fabric: fabric.to_owned(),
            ends: Vec::new(),
            hosts: Box::default(),
            host_exposure: None,
            cable_ids: Box::default(),
            jobs: None,
            group,
            cause: cause.into(),
            since: None,
            until: None,
            silence: None,
            members: Box::default(),
            impact: Arc::default(),
        }
    }

    pub fn at(self, ends: Vec<End>) -> Self {
        Self { ends, ..self }
    }

    pub fn under(self, silence: Option<Silence>) -> Self {
        Self { silence, ..self }
    }

    /// Its members, but for those that another explains.
    pub fn leading_faults(&self) -> impl Iterator<Item = &FaultKey> {
        let leading = self.members.iter().filter(|member| !member.is_inhibited);
        leading.map(|member| &member.key)
    }

    pub fn is_on_cable(&self) -> bool {
        matches!(self.group, Group::Cable(_))
    }

    /// What is wrong, in words.
    pub fn summary(&self) -> String {
        self.cause.to_string()
    }

    /// What to do about it.
    pub fn advice(&self) -> Cow<'_, str> {
        self.cause.advice()
    }

    /// Where it is, in words: such as `leaf1 port 5 to node7 port 1`.
    pub fn place(&self) -> String {
        if self.ends.is_empty() {
            return format!("fabric {}", self.fabric);
        }
        if self.is_on_link() {
            return self.ends.iter().join(" to ");
        }
        match self.ends.len() {
            ..MAX_ENDS => first_few(&self.ends),
            _ => format!("{} and many more", self.ends[..3].iter().join(", ")),
        }
    }

    /// Where its ends stand and what its cables are called, as far as a plan tells.
    pub fn words_on_sites(&self) -> Option<String> {
        let nodes = self.ends.iter().filter_map(|end| {
            Some(format!(
                "{} in {}",
                end.node_in_words(),
                end.site_in_words()?
            ))
        });
        let nodes: Vec<String> = nodes.unique().collect();
        let mut parts = Vec::from_iter((!nodes.is_empty()).then(|| first_few(&nodes)));
        if !self.cable_ids.is_empty() {
            parts.push(format!("cable {}", first_few(&self.cable_ids)));
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// One line for each way in which it touches jobs.
    pub fn lines_on_jobs(&self) -> Vec<String> {
        self.jobs.iter().flat_map(TouchedJobs::lines).collect()
    }

    /// Those lines as one, if there are any.
    pub fn words_on_jobs(&self) -> Option<String> {
        Some(self.lines_on_jobs().join("; ")).filter(|words| !words.is_empty())
    }

    /// Whether it makes the verdict worse than ok.
    pub fn is_alarm(&self) -> bool {
        self.severity > Severity::Info && self.silence.is_none()
    }

    /// Whether its ends are those of one cable. A finding about the whole fabric may list two
    /// ports that have nothing to do with each other.
    pub fn is_on_link(&self) -> bool {
        self.is_on_cable() && self.ends.len() == 2 && self.ends.iter().all(|end| end.port.is_some())
    }
}
