//! How a fabric is set up, as far as that was read. The audit's checks judge what is worked out here.

mod alike;
mod facts;
mod reach;
mod report;
mod setup;

pub(crate) use alike::{Comparison, comparisons};
pub(crate) use report::{NotTwoHosts, report};
pub(crate) use setup::{AdapterPort, Setup, Tenancy};
