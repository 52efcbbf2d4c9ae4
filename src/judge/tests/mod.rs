//! The checks on the in-memory fabric. `watching` has the helpers.

mod announcements;
mod audit;
mod care;
mod counters;
mod drain;
mod fitness;
mod intruders;
mod last_night;
mod machine_room;
mod past;
mod places;
mod seeded;
mod silences;
mod watching;
mod xdr;
