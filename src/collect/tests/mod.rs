//! The collectors, tested through the whole pipeline on the in-memory fabric.

mod counters;
mod discovery;
mod measurements;
mod physical;
mod prefetch;
mod resets;
mod routes;
