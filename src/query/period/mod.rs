//! The verdict on a period, from the chronicle: was the fabric to blame last night?

mod asked;
mod falls;
mod findings;
mod subjects;
mod verdict;
mod watch;

pub(crate) use asked::{AskedPeriod, BadPeriod};
pub(crate) use subjects::Subjects;
pub(crate) use verdict::{findings_of_period, verdict_on_period};
pub(crate) use watch::watched_part;
