//! The verdict on a live fabric, a saved one or a daemon's, whole or for some hosts.

use anyhow::anyhow;

use super::{
    args::Args,
    report::{ROLE, Report},
};
use crate::{
    analysis::verdict_about,
    app::cli::{
        Failure,
        judging::{check_live, judge_as_saved, live_context, select_in},
        options::GlobalOptions,
    },
    model::{Judged, Verdict},
};

pub(super) fn check(global: &GlobalOptions, args: &Args) -> Result<Report, Failure> {
    if let Some(client) = args.remote.client()? {
        let verdict: Verdict = client.ask("api/v1/findings", &args.what)?;
        if verdict.about != args.what {
            return Err(anyhow!("that daemon judges only whole fabrics; upgrade it").into());
        }
        return Ok(Report::of(verdict));
    }
    let config = args.config(global)?;
    if let Some(saved) = args.source.saved(&config)? {
        let judged = judge_as_saved(saved.fabrics, &config)?;
        return Ok(Report::of(verdict_on(&judged, &args.what)?));
    }
    let context = live_context(config, args.source.live.state_dir.as_deref(), ROLE)?;
    let checked = check_live(&context)?;
    Ok(Report {
        resets: Some(checked.resets),
        ..Report::of(verdict_on(&checked.judged, &args.what)?)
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
    Ok(verdict_about(judged, &select_in(judged, words)?, words))
}
