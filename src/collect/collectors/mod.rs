//! The collectors, one for each subject. `docs/architecture.md` shows how to add one.

pub(super) mod audit;
pub(super) mod counters;
pub(super) mod discovery;
mod error_details;
pub(super) mod forwarding;
pub(super) mod lid_validation;
pub(super) mod link_state;
pub(super) mod physical;
pub(super) mod single_request;
pub(super) mod sm_poll;
pub(super) mod spare_ports;

use super::measurement::{Scheduled, schedule};

/// The collectors that run by their own cadence. A new one needs a line here.
pub(super) fn measurements(
    phy: Option<physical::PhyOptions>,
    audit: Option<audit::AuditOptions>,
) -> Vec<Box<dyn Scheduled>> {
    let mut all = vec![schedule::<error_details::ErrorDetails>()];
    all.extend(phy.map(physical::schedule));
    all.extend(audit.map(audit::schedule));
    all
}
