//! The jobs of one answer, made from the fields that every source has.

use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::{
    input::parse::Problem,
    model::{Job, JobId, JobPhase, expand_host_list, printable},
};

pub(super) const LIMIT_MIB: u64 = 64;
const MAX_JOBS: usize = 200_000;
/// A host counts once for each job on it.
const MAX_HOSTS: usize = 1_000_000;
const LONGEST_TEXT: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Listed {
    pub jobs: Vec<Job>,
    /// Why some jobs may be missing.
    pub gap: Option<String>,
}

/// One job as text.
pub(super) struct Fields<'a> {
    pub id: &'a str,
    pub alias: &'a str,
    pub user: &'a str,
    pub name: &'a str,
    pub start: &'a str,
    pub hosts: &'a str,
    pub phase: JobPhase,
}

#[derive(Default)]
pub(super) struct ListBuilder {
    jobs: Vec<Job>,
    positions: FxHashMap<JobId, usize>,
    host_count: usize,
    problems: Vec<Problem>,
}

impl ListBuilder {
    /// With room for a job on each line, since a list that grows is held twice for a moment.
    pub fn for_lines_of(text: &str) -> Self {
        Self {
            jobs: Vec::with_capacity(text.lines().take(MAX_JOBS).count()),
            ..Self::default()
        }
    }

    /// A bad job is skipped. It fails only past a limit.
    pub fn add(&mut self, line: usize, fields: &Fields) -> Result<()> {
        let job = match job_of(fields) {
            Ok(job) => job,
            Err(reason) => {
                self.skip(line, reason);
                return Ok(());
            }
        };
        self.host_count += job.hosts.len();
        ensure!(
            self.host_count <= MAX_HOSTS,
            "the jobs have more than {MAX_HOSTS} hosts in all; list only running ones"
        );
        ensure!(
            self.jobs.len() < MAX_JOBS,
            "there are more than {MAX_JOBS} jobs; list only running ones"
        );
        match self.positions.get(&job.id) {
            // Some schedulers list a job once for each of its hosts.
            Some(&position) => self.jobs[position].hosts.extend(job.hosts),
            None => {
                self.positions.insert(job.id.clone(), self.jobs.len());
                self.jobs.push(job);
            }
        }
        Ok(())
    }

    pub fn skip(&mut self, line: usize, reason: impl Into<String>) {
        self.problems.push(Problem::new(line, reason));
    }

    /// `origin` names the file or the command.
    pub fn finish(mut self, origin: &str) -> Listed {
        for job in &mut self.jobs {
            job.hosts = job.hosts.drain(..).unique().collect();
            job.hosts.shrink_to_fit();
        }
        let gap = self
            .problems
            .first()
            .map(|first| match self.problems.len() - 1 {
                0 => format!("{origin}, {first}; that job is left out"),
                more => format!("{origin}, {first}; that job and {more} more are left out"),
            });
        Listed {
            jobs: self.jobs,
            gap,
        }
    }
}

fn job_of(fields: &Fields) -> Result<Job, String> {
    let id = text(fields.id);
    if id.is_empty() {
        return Err("it has no id".to_owned());
    }
    // Spaces separate hosts too, as in a node file that has been put on one line.
    let list = printable(fields.hosts).replace(", ", ",").replace(' ', ",");
    let mut hosts =
        expand_host_list(&list).map_err(|error| format!("cannot use its hosts: {error}"))?;
    hosts.shrink_to_fit();
    if hosts.iter().any(|host| host.len() > LONGEST_TEXT) {
        return Err(format!("a host's name is longer than {LONGEST_TEXT} bytes"));
    }
    let alias = text(fields.alias);
    Ok(Job {
        alias: (!alias.is_empty() && alias != id).then_some(alias),
        id: id.into(),
        user: text(fields.user),
        name: text(fields.name),
        start: start_of(fields.start.trim())?,
        hosts,
        phase: fields.phase,
    })
}

fn text(field: &str) -> String {
    printable(field).trim().chars().take(LONGEST_TEXT).collect()
}

fn start_of(field: &str) -> Result<Option<Timestamp>, String> {
    if matches!(field, "" | "N/A" | "Unknown" | "None") {
        return Ok(None);
    }
    let time = match field.parse::<f64>() {
        Ok(seconds) if seconds.is_finite() => Timestamp::from_second(seconds as i64),
        _ => field.parse(),
    };
    time.map(Some).map_err(|_| {
        format!(
            "its start, {:?}, is neither epoch seconds nor a time such as 2027-01-05T22:00:00Z",
            text(field)
        )
    })
}
