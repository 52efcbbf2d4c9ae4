//! `ibmon check --baseline`: what has happened to each cable since a snapshot was saved.

use std::{path::Path, time::SystemTime};

use anyhow::anyhow;
use rustc_hash::FxHashSet;

use super::{
    args::Args,
    fabric::verdict_on,
    report::{ROLE, Report},
};
use crate::{
    analysis::{BurnIn, burn_in, ports_in_scope},
    app::{
        cli::{
            Failure,
            judging::{judge_as_saved, live_context, select_in, sweep_once},
            options::GlobalOptions,
            source::load_whole_or_part,
        },
        config::Config,
    },
    model::{Fabric, Judged, PortId},
};

const HOW_TO_SAVE: &str = "`ibmon counters --json` saves them, and so does ibdiagnet";

pub(super) fn check(global: &GlobalOptions, args: &Args, path: &Path) -> Result<Report, Failure> {
    let config = args.config(global)?;
    let baseline = load_whole_or_part(path, &config)?.fabrics;
    if baseline.iter().any(|fabric| fabric.chosen.is_some()) {
        let cure = "save all with `ibmon counters --json`, and name the hosts to `ibmon check`";
        return Err(anyhow!("{} holds only some ports; {cure}", path.display()).into());
    }
    let Some(saved_at) = first_reading(&baseline) else {
        let path = path.display();
        return Err(anyhow!("{path} holds no counters; {HOW_TO_SAVE}").into());
    };
    let fabrics = read_now(args, &config)?;
    let is_in_baseline = |guid| baseline.iter().any(|old| old.topology.node(guid).is_some());
    let mut nodes = fabrics
        .iter()
        .flat_map(|fabric| fabric.topology.nodes())
        .peekable();
    if nodes.peek().is_some() && !nodes.any(|node| is_in_baseline(node.guid)) {
        let path = path.display();
        return Err(anyhow!("{path} is of another fabric; save a baseline of this one").into());
    }
    let is_from_file = args.source.from.is_some();
    let is_dated = fabrics.iter().all(|fabric| fabric.time.is_some());
    match first_reading(&fabrics) {
        None if is_from_file => {
            return Err(anyhow!("--from holds no counters; {HOW_TO_SAVE}").into());
        }
        Some(read_at) if is_from_file && is_dated && read_at < saved_at => {
            return Err(anyhow!("the baseline is newer than --from; swap the two files").into());
        }
        Some(read_at) if is_from_file && is_dated && read_at == saved_at => {
            return Err(anyhow!("both files are of one moment; give a later one as --from").into());
        }
        _ => {}
    }

    // The baseline is the first reading, so one more is enough.
    let judged = judge_as_saved(fabrics, &config, &Default::default())?;
    let in_service = verdict_on(&judged, &args.what)?;
    let only = match args.what[..] {
        [] => None,
        _ => Some(ports_of(&judged, &args.what)?),
    };
    let now: Vec<&Fabric> = judged.iter().map(|each| &*each.fabric).collect();
    let BurnIn { verdict, cables } = burn_in(
        &baseline,
        &now,
        &in_service,
        only.as_ref(),
        config.phy.limits(),
    );
    Ok(Report {
        cables: Some(cables),
        ..Report::of(verdict)
    })
}

fn read_now(args: &Args, config: &Config) -> Result<Vec<Fabric>, Failure> {
    if let Some(client) = args.remote.client()? {
        client.ensure_fresh()?;
        return Ok(client.snapshot()?.fabrics);
    }
    if let Some(saved) = args.source.saved(config)? {
        return Ok(saved.fabrics);
    }
    let state_dir = args.source.live.state_dir.as_deref();
    sweep_once(&live_context(config.clone(), state_dir, ROLE)?)
}

fn first_reading(fabrics: &[Fabric]) -> Option<SystemTime> {
    let ports = fabrics.iter().flat_map(Fabric::ports_read);
    ports.map(|port| port.reading.time()).min()
}

fn ports_of(judged: &[Judged], words: &[String]) -> Result<FxHashSet<PortId>, Failure> {
    let selection = select_in(judged, words)?;
    let with_choice = judged.iter().zip(&selection.of_fabric);
    let ports = with_choice.flat_map(|(judged, chosen)| ports_in_scope(&judged.fabric, chosen));
    Ok(ports.collect())
}
