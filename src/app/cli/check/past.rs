//! `ibmon check --since`, `--until` and `--at`: the verdict on a period.

use std::path::PathBuf;

use anyhow::anyhow;
use jiff::Timestamp;

use super::{args::Args, report::Report};
use crate::{
    app::cli::{Failure, options::GlobalOptions, state_dir::state_dir_to_ask},
    model::{JobReport, Verdict},
    query::AskedPeriod,
    state::{CablingCache, has_database, jobs::JobBook},
    ui::{view::Archive, web::Parameters},
};

pub(super) fn check(
    global: &GlobalOptions,
    args: &Args,
    asked: AskedPeriod,
) -> Result<Report, Failure> {
    if let Some(client) = args.remote.client_for_state(global)? {
        let parameters = Parameters::matching(&args.what)
            .with("job", args.job.as_ref())
            .with("since", Some(asked.since))
            .with("until", asked.until);
        let is_whole = |verdict: &Verdict| verdict.error.is_none();
        let route = "api/v1/findings";
        let report = match args.job {
            Some(_) => Report::on_job(
                client.ask_any(route, parameters, |it: &JobReport| is_whole(&it.verdict))?,
            ),
            None => Report::of(client.ask_any(route, parameters, is_whole)?),
        };
        if report.verdict.period.is_none() {
            return Err(anyhow!("the daemon answers only about the present; upgrade it").into());
        }
        return Ok(report);
    }
    let directory = state_dir(global, args)?;
    let archive = Archive {
        directory: &directory,
        fabric: global.fabric.as_deref(),
        now: Timestamp::now(),
        cabling: &CablingCache::default(),
    };
    Ok(match &args.job {
        Some(word) => {
            Report::on_job(archive.job(&JobBook::open(Some(directory.clone())), word, asked)?)
        }
        None => Report::of(archive.verdict(&args.what, asked)?),
    })
}

fn state_dir(global: &GlobalOptions, args: &Args) -> Result<PathBuf, Failure> {
    let directory = state_dir_to_ask(
        args.source.live.state_dir.as_deref(),
        &global.load_config()?,
    )?;
    if !has_database(&directory) {
        return Err(Failure::Failed(anyhow!(
            "only a daemon or a state directory knows the past, and {} holds none that this user \
             may read; give --url or --state-dir",
            directory.display()
        )));
    }
    Ok(directory)
}
