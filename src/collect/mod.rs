//! Reading a fabric: discovery, counters, totals and resets.

mod causes;
mod confirm;
mod head_start;
mod inquiry;
mod keys;
mod ledger;
mod poll;
mod pulse;
mod recheck;
mod reset;
mod route;
mod session;
mod survey;
mod sweeper;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use crate::input::values::Threshold;
pub(crate) use causes::{duplicated_guid, has_own_check};
pub(crate) use keys::MKeys;
pub(crate) use ledger::{Account, Ledger, Surprise};
pub(crate) use reset::ResetOutcome;
pub(crate) use route::{Ending, Path};
pub(crate) use session::{Interrupt, Progress, Session, SessionOptions};
pub(crate) use survey::Survey;
pub(crate) use sweeper::Sweeper;
