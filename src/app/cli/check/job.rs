//! `ibmon check --job`: the verdict on one job.

use std::sync::Arc;

use anyhow::anyhow;

use super::{
    args::Args,
    report::{ROLE, Report},
};
use crate::{
    app::{
        cli::{
            Failure, judging::look_at_fabrics, options::GlobalOptions, state_dir::daemon_state_dir,
        },
        pipeline::Jobs,
    },
    model::{JobReport, JobState},
    state::jobs::RunChoice,
    ui::web::Parameters,
};

pub(super) fn check(global: &GlobalOptions, args: &Args, id: &str) -> Result<Report, Failure> {
    let mut report = match args.remote.client(global)? {
        Some(client) => {
            let parameters = Parameters::default()
                .with("job", Some(id))
                .with("run", args.run);
            client.ask_any("api/v1/findings", parameters, |it: &JobReport| {
                it.verdict.error.is_none()
            })?
        }
        None => judge_here(global, args, id)?,
    };
    if args.whole_run {
        report = report.over_whole_run();
    }
    Ok(Report::on_job(report))
}

fn judge_here(global: &GlobalOptions, args: &Args, id: &str) -> Result<JobReport, Failure> {
    let config = args.config(global)?;
    let jobs = Arc::new(Jobs::ask_once(&config.jobs, daemon_state_dir(&config)));
    let book = jobs.book();
    let choice = args.run.map_or(RunChoice::Last, RunChoice::Number);
    let find = || {
        book.report_on_run(id, choice, None)?
            .ok_or_else(|| anyhow!(book.words_on_unknown(id)))
    };
    let known = find()?;
    // The fabric as it is now tells nothing of a job that has ended.
    if !matches!(known.job.state, JobState::Running | JobState::Suspended) {
        return Ok(known);
    }
    let checked = look_at_fabrics(&args.source, config, &jobs, ROLE)?;
    let mut unreachable = checked
        .judged
        .iter()
        .filter(|judged| judged.fabric.is_unreachable());
    let staleness = unreachable.find_map(|judged| judged.verdict.error.as_deref());
    Ok(book.report_on_run(id, choice, staleness)?.unwrap_or(known))
}
