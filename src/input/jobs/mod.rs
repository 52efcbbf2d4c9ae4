//! Asking a scheduler which jobs are running.

mod file;
mod kubernetes;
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

use kubernetes::PodJobs;
pub(crate) use listed::Listed;
#[cfg(feature = "fuzzing")]
pub(crate) use {file::parse as parse_job_file, slurm::parse as parse_squeue};

#[derive(Debug, Clone, PartialEq, serde_with::DeserializeFromStr)]
pub(crate) enum JobSource {
    Slurm,
    Kubernetes,
    /// A CSV file that another scheduler's script keeps up to date.
    File(PathBuf),
}

impl FromStr for JobSource {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(if text.eq_ignore_ascii_case("slurm") {
            Self::Slurm
        } else if text.eq_ignore_ascii_case("kubernetes") {
            Self::Kubernetes
        } else {
            Self::File(text.into())
        })
    }
}

/// Asks one source, again and again.
pub(crate) struct JobAsker {
    source: JobSource,
    squeue: PathBuf,
    timeout: Duration,
    /// It is started by the first question that finds a config.
    pods: Option<PodJobs>,
}

impl JobAsker {
    pub fn new(source: JobSource, squeue: &Path, timeout: Duration) -> Self {
        Self {
            source,
            squeue: squeue.to_owned(),
            timeout,
            pods: None,
        }
    }

    /// A scheduler is given up after the timeout. Reading a file cannot be cut short.
    pub fn ask(&mut self) -> anyhow::Result<Listed> {
        match &self.source {
            JobSource::Slurm => slurm::ask(&self.squeue, self.timeout),
            JobSource::File(path) => file::read(path),
            JobSource::Kubernetes => match &mut self.pods {
                Some(pods) => pods.list(),
                None => self.pods.insert(PodJobs::start(self.timeout)?).list(),
            },
        }
    }
}
