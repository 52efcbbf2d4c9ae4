//! Answers about a judged fabric. Nothing here does I/O.
//!
//! Each finding has its `Impact`, and each question its `Scope`: some hosts or switches, or a job's.
//! `Scope::exposure` alone decides what touches what, so the answers cannot disagree.
//!
//! - Is the fabric to blame for these? `verdict`.
//! - Which hosts, switches and cables has it, and how are they? `inventory` and `statuses`.
//! - Which jobs does a fault touch, and how do they fare? `jobs`.
//! - May this cable be taken out? `take_out`.
//! - Was it to blame last night? `period`.
//! - What has happened to some hosts, and to which cables most? `event_log` and `ranking`.

pub(crate) mod audit;
pub(crate) mod event_log;
pub(crate) mod inventory;
pub(crate) mod jobs;
mod period;
mod ranking;
mod scope;
mod statuses;
mod take_out;
mod verdict;

pub(crate) use period::{
    AskedPeriod, BadPeriod, Subjects, findings_of_period, verdict_on_period, watched_part,
};
pub(crate) use ranking::rank_cables;
pub(crate) use scope::Scope;
pub(crate) use statuses::Statuses;
pub(crate) use take_out::WorkingTrunks;
pub(crate) use verdict::{findings_about, verdict_about};
