//! Getting fabrics with their verdicts, for the commands that judge: `check`, `show` and `list`.

use std::{path::Path, sync::Arc};

use super::{
    Failure,
    options::{context_with_state, open_state},
    progress::with_progress,
    source::{SourceOptions, select},
    state_dir::daemon_state_dir,
};
use crate::{
    app::{
        config::{Checks, Config, Inputs},
        pipeline::{CheckedSubnet, Context, Jobs, Subnets},
    },
    judge::Checker,
    model::{Fabric, Judged, plant::Selection},
    state::{Boot, ResetPermit, State, has_database},
};

/// Live fabrics that have been read twice and judged.
pub(super) struct Checked {
    pub judged: Vec<Judged>,
    pub resets: Option<PendingResets>,
}

/// Counters are reset only once the verdict on their values is out.
pub(super) struct PendingResets {
    subnets: Subnets,
    permits: Vec<Option<ResetPermit>>,
}

impl PendingResets {
    pub fn carry_out(mut self) {
        self.subnets.reset(self.permits);
    }
}

pub(super) fn select_in(judged: &[Judged], words: &[String]) -> Result<Selection, Failure> {
    select(judged.iter().map(|judged| &*judged.fabric), words)
}

/// Judges each fabric as it stands, with no second look.
pub(super) fn judge_as_saved(
    fabrics: Vec<Fabric>,
    config: &Config,
    jobs: &Jobs,
) -> Result<Vec<Judged>, Failure> {
    Ok(judge_once(
        fabrics,
        config,
        jobs,
        &checks_for_saved(config)?,
        |_| Checker::default(),
    ))
}

pub(super) fn checks_for_saved(config: &Config) -> Result<Checks, Failure> {
    Ok(Checks::for_saved(config, &Inputs::name_map(config)?.get())?)
}

pub(super) fn judge_once(
    fabrics: Vec<Fabric>,
    config: &Config,
    jobs: &Jobs,
    checks: &Checks,
    checker_of: impl Fn(&str) -> Checker,
) -> Vec<Judged> {
    let judge = |fabric: Fabric| {
        let mut fabric = jobs.mark_busy_hosts(fabric, &config.jobs.rename);
        fabric.plan = checks.of(&fabric.name).notes_on(&fabric);
        let verdict = checker_of(&fabric.name)
            .judge_once(&fabric, checks.of(&fabric.name))
            .verdict;
        Judged {
            verdict: Arc::new(jobs.join(&fabric, &config.jobs.rename, verdict, &mut [])),
            fabric: Arc::new(fabric),
        }
    };
    fabrics.into_iter().map(judge).collect()
}

/// Reads every port once, and resets nothing.
pub(super) fn sweep_once(context: &Context) -> Result<Vec<Fabric>, Failure> {
    with_progress(context, |mut subnets| {
        Ok(subnets.sweep(|_, _| true).fabrics)
    })
}

fn check_live(context: &Context) -> Result<Checked, Failure> {
    // The second reading is compared with the first even where no state is kept.
    context.state.lock().keep_in_memory();
    with_progress(context, |mut subnets| {
        let checked = subnets.each(
            |_, pipeline| pipeline.check(),
            |unreachable| CheckedSubnet {
                judged: Judged::unchecked(Arc::new(unreachable)),
                permit: None,
            },
        );
        let (judged, permits) = checked
            .into_iter()
            .map(|subnet| (subnet.judged, subnet.permit))
            .unzip();
        let resets = Some(PendingResets { subnets, permits });
        Ok(Checked { judged, resets })
    })
}

/// With no state directory of its own, a check goes by what a daemon on this host remembers.
pub(super) fn live_context(
    config: Config,
    state_dir: Option<&Path>,
    role: &'static str,
) -> Result<Context, Failure> {
    let forget_after = config.state.forget_after.get();
    let borrow = |path: &Path| State::borrow(path, forget_after, &Boot::current());
    let state = match state_dir {
        Some(path) => match open_state(&config, path, role) {
            Ok(state) => state,
            // A reset that cannot be stored would take counts from the other process's totals.
            Err(_) if !config.may_reset() && has_database(path) => borrow(path),
            Err(held) => return Err(held),
        },
        None => match daemon_state_dir(&config) {
            Some(path) => borrow(&path),
            None => State::unkept(),
        },
    };
    context_with_state(config, state, role)
}

/// Starts to ask the scheduler, if there is one. A daemon's state directory adds the jobs' past.
pub(super) fn ask_for_jobs(config: &Config) -> Arc<Jobs> {
    let state_dir = config
        .jobs
        .source
        .as_ref()
        .and_then(|_| daemon_state_dir(config));
    Arc::new(Jobs::ask_once(&config.jobs, state_dir))
}

/// The judged fabrics, from a saved file or from two readings of the live ones.
pub(super) fn look_at_fabrics(
    source: &SourceOptions,
    config: Config,
    jobs: &Arc<Jobs>,
    role: &'static str,
) -> Result<Checked, Failure> {
    if let Some(saved) = source.saved(&config)? {
        let judged = judge_as_saved(saved.fabrics, &config, jobs)?;
        return Ok(Checked {
            judged,
            resets: None,
        });
    }
    check_live(&Context {
        jobs: jobs.clone(),
        ..live_context(config, source.live.state_dir.as_deref(), role)?
    })
}
