//! The checks on the in-memory fabric. `watching` has the helpers.

mod announcements;
mod counters;
mod past;
mod places;
mod seeded;
mod silences;
mod watching;
