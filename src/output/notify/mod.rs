//! Telling someone: each `[[notify]]` target follows the verdicts on a task of its own.

mod body;
mod config;
mod delivery;
mod http;
mod own_findings;
mod sender;
mod task;

pub(crate) use config::NotifyConfig;
pub(crate) use sender::Sender;
pub(crate) use task::{Notifier, RunningNotifier};
