//! How well a link or a node is, as a colour or a word.

use serde::{Deserialize, Serialize};

use crate::model::{
    Severity, Status,
    inventory::{Availability, HostRecord},
};

/// From best to worst. The map's paint gives it as a number, which `web/page/colours.js` knows too.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::FromRepr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub(crate) enum Health {
    #[default]
    Ok = 0,
    /// It could not be read, or is gone.
    Unread = 1,
    Warning = 2,
    Critical = 3,
}

impl Health {
    /// What has no status could not be judged.
    pub(super) fn of_status(status: Option<Status>) -> Self {
        match status {
            Some(Status::Ok) => Self::Ok,
            Some(Status::Warning) => Self::Warning,
            Some(Status::Critical) => Self::Critical,
            Some(Status::Unknown) | None => Self::Unread,
        }
    }

    /// One that is away is not drawn as sound, even while a silence keeps its status ok.
    pub(super) fn of_host(record: &HostRecord) -> Self {
        match Self::of_status(record.status) {
            Self::Ok if record.state != Availability::Up => Self::Unread,
            health => health,
        }
    }

    /// Takes on `other` if that is worse.
    pub(super) fn worsen_to(&mut self, other: Self) {
        *self = other.max(*self);
    }
}

impl From<Severity> for Health {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Info => Self::Ok,
            Severity::Warning => Self::Warning,
            Severity::Critical => Self::Critical,
        }
    }
}
