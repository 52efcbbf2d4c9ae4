//! Judging the forwarding tables, and finding whose routes cross a cable.
//!
//! The routes to one LID form a tree. So each switch is visited once for each destination, and the
//! number of pairs on a link is a sum down that tree. No route is followed pair by pair.

mod balance;
mod credit_loops;
mod crossing;
mod dead_ends;
mod findings;
mod judge;
mod network;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use crossing::crossing;
pub(crate) use judge::{RouteOptions, judge_routes};
