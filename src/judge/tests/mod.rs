//! The checks on the in-memory fabric. `watching` has the helpers.

mod announcements;
mod care;
mod counters;
mod last_night;
mod past;
mod places;
mod seeded;
mod silences;
mod watching;
