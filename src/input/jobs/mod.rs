//! Asking a scheduler which jobs are running.

mod file;
mod listed;
mod slurm;
#[cfg(test)]
mod tests;

use std::{
    convert::Infallible,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

pub(crate) use listed::Listed;

#[derive(Debug, Clone, PartialEq, serde_with::DeserializeFromStr)]
pub(crate) enum JobSource {
    Slurm,
    /// A CSV file that another scheduler's script keeps up to date.
    File(PathBuf),
}

impl FromStr for JobSource {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(if text.eq_ignore_ascii_case("slurm") {
            Self::Slurm
        } else {
            Self::File(text.into())
        })
    }
}

impl JobSource {
    /// `squeue` is killed after `timeout`. Reading a file cannot be cut short.
    pub fn ask(&self, squeue: &Path, timeout: Duration) -> anyhow::Result<Listed> {
        match self {
            Self::Slurm => slurm::ask(squeue, timeout),
            Self::File(path) => file::read(path),
        }
    }
}
