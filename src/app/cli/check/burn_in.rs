//! `ibmon check --baseline`: what has happened to each cable since a snapshot was saved.

use std::{path::Path, sync::Arc, time::SystemTime};

use anyhow::anyhow;
use rustc_hash::FxHashSet;

use super::{
    args::Args,
    fabric::verdict_on,
    report::{ROLE, Report},
};
use crate::{
    app::{
        cli::{
            Failure,
            judging::{checks_for_saved, live_context, sweep_once},
            options::GlobalOptions,
            source::{load_whole_or_part, select},
        },
        config::Config,
    },
    judge::{BurnIn, burn_in},
    model::{Fabric, Judged, PortId, SilenceRule},
    query::Scope,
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
    let (mut fabrics, silences) = read_now(global, args, &config)?;
    let checks = checks_for_saved(&config)?.with_silences(&silences);
    for fabric in &mut fabrics {
        fabric.plan = checks.of(&fabric.name).notes_on(fabric);
    }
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
    let only = match args.what[..] {
        [] => None,
        _ => Some(ports_of(&fabrics, &args.what)?),
    };
    let BurnIn {
        verdicts,
        cables,
        compared,
    } = burn_in(&baseline, &fabrics, only.as_ref(), |fabric| {
        checks.of(&fabric.name)
    });
    let judged = fabrics
        .into_iter()
        .zip(verdicts)
        .map(|(fabric, verdict)| Judged {
            fabric: Arc::new(fabric),
            verdict: Arc::new(verdict),
        });
    let mut verdict = verdict_on(&judged.collect::<Vec<_>>(), &args.what)?;
    verdict.coverage.compared = compared;
    Ok(Report {
        cables: Some(cables),
        ..Report::of(verdict)
    })
}

/// The fabrics as they are now, with the silences by id of the daemon that has read them.
fn read_now(
    global: &GlobalOptions,
    args: &Args,
    config: &Config,
) -> Result<(Vec<Fabric>, Vec<SilenceRule>), Failure> {
    if let Some(client) = args.remote.client(global)? {
        client.ensure_fresh()?;
        let silences = client.silences()?;
        let mut fabrics = client.snapshot()?.fabrics;
        for past in fabrics.iter_mut().flat_map(|fabric| &mut fabric.past) {
            Arc::make_mut(past).planned_work = Arc::new(silences.planned_work.clone());
        }
        return Ok((fabrics, silences.by_id));
    }
    if let Some(saved) = args.source.saved(config)? {
        return Ok((saved.fabrics, Vec::new()));
    }
    let state_dir = args.source.live.state_dir.as_deref();
    Ok((
        sweep_once(&live_context(config.clone(), state_dir, ROLE)?)?,
        Vec::new(),
    ))
}

fn first_reading(fabrics: &[Fabric]) -> Option<SystemTime> {
    let ports = fabrics.iter().flat_map(Fabric::ports_read);
    ports.map(|port| port.reading.time()).min()
}

fn ports_of(fabrics: &[Fabric], words: &[String]) -> Result<FxHashSet<PortId>, Failure> {
    let selection = select(fabrics, words)?;
    let with_choice = fabrics.iter().zip(&selection.of_fabric);
    let scopes = with_choice.map(|(fabric, chosen)| Scope::of_chosen(fabric.plant(), chosen));
    Ok(scopes.flat_map(|scope| scope.all_ports()).collect())
}
