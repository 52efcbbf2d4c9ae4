//! Getting fabrics with their verdicts, for the commands that judge: `check`, `show` and `list`.

use std::{path::Path, sync::Arc, time::SystemTime};

use super::{
    Failure,
    options::{context_with_state, open_state},
    progress::with_progress,
    source::select,
    state_dir::daemon_state_dir,
};
use crate::{
    analysis::{
        Selection,
        check::{Checker, Input, Settings},
    },
    app::{
        config::{Config, Inputs},
        pipeline::{CheckedSubnet, Context, Subnets},
    },
    input::values::Threshold,
    model::{Fabric, Judged, Time},
    state::{Boot, ResetPermit, State, has_database},
};

/// Live fabrics that have been read twice and judged.
pub(super) struct Checked {
    pub judged: Vec<Judged>,
    pub resets: PendingResets,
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
) -> Result<Vec<Judged>, Failure> {
    let read_at = Time::new(SystemTime::now());
    judge_once(fabrics, config, Input::File { read_at })
}

pub(super) fn judge_once(
    fabrics: Vec<Fabric>,
    config: &Config,
    input: Input,
) -> Result<Vec<Judged>, Failure> {
    let settings = Settings {
        input,
        ..config.check_settings(&Inputs::name_map(config)?.get())?
    };
    let judge = |fabric: Fabric| Judged {
        verdict: Arc::new(Checker::default().judge_once(&fabric, &settings).verdict),
        fabric: Arc::new(fabric),
    };
    Ok(fabrics.into_iter().map(judge).collect())
}

/// Reads every port once, and resets nothing.
pub(super) fn sweep_once(context: &Context) -> Result<Vec<Fabric>, Failure> {
    with_progress(context, |mut subnets| {
        Ok(subnets.sweep(|_, _| true).fabrics)
    })
}

pub(super) fn check_live(context: &Context) -> Result<Checked, Failure> {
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
        let resets = PendingResets { subnets, permits };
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
            Err(_) if config.sweep.reset_threshold == Threshold::Off && has_database(path) => {
                borrow(path)
            }
            Err(held) => return Err(held),
        },
        None => match daemon_state_dir(&config) {
            Some(path) => borrow(&path),
            None => State::unkept(),
        },
    };
    context_with_state(config, state, role)
}
