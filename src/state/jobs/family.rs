//! All the runs that one word means, and the verdict on them together.
//!
//! A requeued job has several runs under one id. An array's tasks and a heterogeneous job's parts each
//! have an id of their own, and answer to their parent's too.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::run::union;
use crate::model::{
    Job, JobHosts, JobRecord, JobReport, JobState, JobTraffic, Period, RunSummary, Verdict,
    plant::SelectError, printable,
};

/// Which run of each part a question is about.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum RunChoice {
    #[default]
    Last,
    /// From 1.
    Number(usize),
    LastIn(Period),
}

/// Takes a report for each run that answers to `word`. `None` if there are none.
pub(super) fn report_on(
    word: &str,
    mut runs: Vec<JobReport>,
    choice: RunChoice,
) -> Result<Option<JobReport>> {
    runs.sort_by_key(|run| {
        (
            run.job.state != JobState::Ended,
            run.job.last_seen,
            run.job.job.start,
        )
    });
    let Some(newest) = runs.last().map(|run| run.job.job.clone()) else {
        return Ok(None);
    };
    // A scheduler that has run out of ids uses them again.
    runs.retain(|run| run.job.job.user == newest.user);

    let by_part = runs
        .into_iter()
        .into_group_map_by(|run| run.job.job.part_name().to_owned());
    let by_name = by_part
        .into_iter()
        .sorted_by(|a, b| natord::compare(&a.0, &b.0));
    let parts: Vec<Vec<JobReport>> = by_name.map(|(_, runs)| runs).collect();
    let has_reruns = parts.iter().any(|runs| runs.len() > 1);
    let is_family = parts.len() > 1;
    let summaries: Vec<RunSummary> = parts
        .iter()
        .flat_map(|runs| runs.iter().zip(1..).map(summary_of))
        .collect();

    let chosen: Vec<JobReport> = parts
        .into_iter()
        .filter_map(|runs| pick(runs, choice))
        .collect();
    let Some(mut report) = together(word, chosen) else {
        let which = match choice {
            RunChoice::Last => "at all".to_owned(),
            RunChoice::Number(number) => number.to_string(),
            RunChoice::LastIn(period) => period.to_string(),
        };
        let word = word.to_owned();
        return Err(SelectError::NoSuchRun { word, which }.into());
    };
    if has_reruns || is_family {
        report.runs = summaries;
    }
    Ok(Some(report))
}

fn pick(mut runs: Vec<JobReport>, choice: RunChoice) -> Option<JobReport> {
    match choice {
        RunChoice::Last => runs.pop(),
        RunChoice::Number(number) => runs.into_iter().nth(number.checked_sub(1)?),
        RunChoice::LastIn(period) => runs
            .into_iter()
            .rfind(|run| run.job.life().overlaps(period)),
    }
}

fn summary_of((report, run): (&JobReport, usize)) -> RunSummary {
    let record = &report.job;
    let worst = report.verdict.findings.iter().find(|it| it.is_alarm());
    RunSummary {
        part: record.job.part_name().to_owned(),
        run,
        start: record.job.start,
        last_seen: record.last_seen,
        state: record.state,
        status: record.status,
        hosts: record.job.hosts.clone(),
        first_finding: worst.map(|it| format!("{} at {}", it.check, it.place())),
    }
}

fn together(word: &str, mut parts: Vec<JobReport>) -> Option<JobReport> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let mut verdict = Verdict::merge(parts.iter().map(|part| &part.verdict), None);
    // A finding on a trunk may touch several parts. The worst comes first.
    for findings in [&mut verdict.findings, &mut verdict.silenced] {
        *findings = findings.drain(..).unique_by(|it| it.id.clone()).collect();
    }
    verdict.about = vec![format!("job {}", printable(word))];
    verdict.jobs_gap = parts.iter().find_map(|part| part.verdict.jobs_gap.clone());

    let records = || parts.iter().map(|part| &part.job);
    let all = |list: fn(&JobRecord) -> &JobHosts| union(records().map(list));
    let ends: Option<Vec<_>> = records().map(|it| it.ended_by).collect();
    let most_alive = records().find(|it| it.state != JobState::Ended);
    let mut job = JobRecord {
        last_seen: records().map(|it| it.last_seen).max()?,
        ended_by: ends.and_then(|ends| ends.into_iter().max()),
        has_more_findings: records().any(|it| it.has_more_findings),
        fabric_hosts: all(|it| &it.fabric_hosts),
        unmatched: all(|it| &it.unmatched),
        shared_hosts: all(|it| &it.shared_hosts),
        traffic: records()
            .map(|it| it.traffic)
            .fold(JobTraffic::default(), JobTraffic::plus),
        unwatched: records()
            .flat_map(|it| &it.unwatched)
            .copied()
            .sorted()
            .dedup()
            .collect(),
        watched_seconds: records().map(|it| it.watched_seconds).fold(0.0, f64::max),
        ..most_alive.or(records().next())?.clone()
    };
    let hosts = records().flat_map(|it| &it.job.hosts);
    job.job = Arc::new(Job {
        id: printable(word).into(),
        alias: None,
        start: records().filter_map(|it| it.job.start).min(),
        hosts: hosts.unique().cloned().collect(),
        ..Job::clone(&job.job)
    });
    let earlier = parts.iter().flat_map(|part| &part.earlier);
    let earlier = earlier.unique_by(|it| &it.id).cloned().collect();
    Some(JobReport {
        earlier,
        ..JobReport::new(job, verdict)
    })
}
