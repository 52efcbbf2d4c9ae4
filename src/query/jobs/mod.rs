//! Joining a scheduler's jobs to a fabric: where each runs, what touches it, and how it fares.

mod host_names;
mod listing;
mod placement;
mod sighting;
#[cfg(test)]
mod tests;

pub(crate) use host_names::{HostNames, RenameRule};
pub(crate) use listing::{list_jobs, words_on_unmatched};
pub(crate) use placement::Placement;
