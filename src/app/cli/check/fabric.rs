//! The verdict on a live fabric, a saved one or a daemon's, whole or for some hosts.

use super::{
    args::Args,
    report::{ROLE, Report},
};
use crate::{
    app::cli::{
        Failure,
        judging::{ask_for_jobs, look_at_fabrics},
        options::GlobalOptions,
        source::failure_to_select,
    },
    model::{Judged, Verdict, plant::Directory},
    query::verdict_about,
    ui::web::Parameters,
};

pub(super) fn check(global: &GlobalOptions, args: &Args) -> Result<Report, Failure> {
    if let Some(client) = args.remote.client(global)? {
        return Ok(Report::of(
            client.ask("api/v1/findings", Parameters::matching(&args.what))?,
        ));
    }
    let config = args.config(global)?;
    let jobs = ask_for_jobs(&config);
    let checked = look_at_fabrics(&args.source, config, &jobs, ROLE)?;
    let verdict = Verdict {
        jobs_gap: jobs.book().gap(),
        ..verdict_on(&checked.judged, &args.what)?
    };
    Ok(Report {
        resets: checked.resets,
        ..Report::of(verdict)
    })
}

pub(super) fn verdict_on(judged: &[Judged], words: &[String]) -> Result<Verdict, Failure> {
    if judged.is_empty() {
        return Ok(Verdict::unknown("the file holds no fabric".to_owned()));
    }
    if words.is_empty() {
        return Ok(Verdict::merge(
            judged.iter().map(|each| &*each.verdict),
            None,
        ));
    }
    let fabrics = judged.iter().map(|each| &*each.fabric);
    let selected = Directory::of_judged(judged).select(words);
    let selection = selected.map_err(|error| failure_to_select(error, fabrics))?;
    Ok(verdict_about(judged, &selection, words))
}
