//! Findings: what a check has found wrong with a fabric.
//!
//! A finding holds a typed `Cause` with its numbers. Words are made from that only when they are
//! shown or stored: `summary.rs` says what is wrong, and `advice.rs` what to do about it.

mod advice;
mod cause;
mod check_kind;
mod evidence;
mod json;
mod local_fault;
mod miscabling;
mod physical;
mod port_errors;
mod route_fault;
mod saturation;
mod severity;
mod summary;

use std::borrow::Cow;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{End, TouchedJobs, first_few};

pub(crate) use cause::{
    BackPressure, Cause, CongestedPort, Discards, FasterRate, Hidden, Unreadable,
};
pub(crate) use check_kind::CheckKind;
pub(crate) use local_fault::{LocalFault, PcieRate, SlowPcieHop};
pub(crate) use miscabling::{Agreement, Deviation, Miscabling, Peers, Place, Repair, StrayCable};
pub(crate) use physical::{
    CableNotes, Direction, FirmwareCount, HardwareFault, RecordedFall, Sign, Symptom,
};
pub(crate) use port_errors::{
    BitErrorRate, CounterValue, ErrorPattern, ExceededLimit, PortErrors, Trend,
};
pub(crate) use route_fault::{DeadEnd, LostRoutes, RouteFault};
pub(crate) use saturation::SaturatedPort;
pub(crate) use severity::Severity;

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
    /// `None` unless the running jobs are known.
    pub jobs: Option<TouchedJobs>,
    /// Whether its id names a port, rather than a node or the whole fabric.
    pub is_about_port: bool,
    pub cause: Cause,
    /// When it was first seen at this severity, where that is kept.
    pub since: Option<Timestamp>,
    /// In a job's verdict, when it was last seen on that job, if it no longer touches it.
    pub until: Option<Timestamp>,
    pub silence: Option<Silence>,
}

impl Finding {
    /// The node that a finding is about as a whole. The hosts that a switch has lost are named after that
    /// switch, but are not about it.
    pub fn whole_node_of(id: &str, ends: &[End]) -> Option<super::Guid> {
        let first = ends.first()?;
        if first.port.is_some() || id.ends_with("/hosts") {
            return None;
        }
        first.guid
    }

    pub fn whole_node(&self) -> Option<super::Guid> {
        Self::whole_node_of(&self.id, &self.ends)
    }

    /// Whether it is about its first end's node alone, so that any other end only bears witness.
    pub fn is_about_one_node(id: &str, ends: &[End]) -> bool {
        Self::whole_node_of(id, ends).is_some_and(|guid| id.ends_with(&guid.to_string()))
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
        first_few(&self.ends)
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

    /// Whether it bears on every host, wherever its ends are.
    pub fn is_about_whole_fabric(&self) -> bool {
        const OF_WHOLE_FABRIC: [CheckKind; 6] = [
            CheckKind::PhyUnread,
            CheckKind::MonitorState,
            CheckKind::SmMissing,
            CheckKind::SmMultipleMasters,
            CheckKind::SmStalled,
            CheckKind::SmNoStandby,
        ];
        OF_WHOLE_FABRIC.contains(&self.check) || (self.ends.is_empty() && self.hosts.is_empty())
    }

    /// For one that is about the whole fabric: whether it counts in the verdict on any host or job.
    pub fn counts_for_every_host(&self) -> bool {
        let is_of_side_file =
            matches!(&self.cause, Cause::StateTrouble(trouble) if trouble.is_in_side_file);
        self.severity > Severity::Info && !is_of_side_file
    }

    /// Whether its ends are those of one cable. A finding about the whole fabric may list two
    /// ports that have nothing to do with each other.
    fn is_on_link(&self) -> bool {
        self.is_about_port && self.ends.len() == 2 && self.ends.iter().all(|end| end.port.is_some())
    }
}

/// The operator's word that a finding is known, so that it raises no alarm for a time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Silence {
    pub reason: String,
    pub until: Timestamp,
}
