//! The jobs that are running, and what each has been through. Ended ones are kept in `jobs.db`.

mod book;
mod database;
mod family;
mod run;
#[cfg(test)]
mod tests;

pub(crate) use book::{JobBook, JobQuery};
pub(crate) use family::RunChoice;
