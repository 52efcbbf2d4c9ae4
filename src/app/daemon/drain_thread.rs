//! The thread that holds the rounds with the scheduler, so that no sweep waits for one.

use std::{
    path::Path,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use crate::{
    app::{
        config::Config,
        pipeline::{Context, Drainer, Outlook},
    },
    model::{HoldKind, Judged, Proof, SchedulerKind, fold_host_list},
    output::{
        drain::{KubernetesNodes, Scheduler, SlurmNodes},
        writer::{LatestReader, Published, Staleness},
    },
    state::drain_record,
};

/// How soon a new verdict is noticed.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// While no host's fitness changes, the scheduler is asked this often, or as often as for its jobs.
const SWEEPS_PER_ROUND: u32 = 3;

/// Dropping it ends the thread, after the round that is under way.
pub(super) struct DrainThread {
    _lifeline: mpsc::Sender<()>,
}

impl DrainThread {
    pub fn spawn(context: &Context, latest: LatestReader) -> Self {
        let (lifeline, ending) = mpsc::channel();
        if let Some(kind) = context.config.drain.scheduler {
            let context = context.clone();
            thread::spawn(move || hold_rounds(kind, &context, &latest, &ending));
        } else {
            warn_of_holds_left(context);
        }
        Self {
            _lifeline: lifeline,
        }
    }
}

/// Without a scheduler nothing gives them back, and their findings have closed.
fn warn_of_holds_left(context: &Context) {
    let directory = context.state.lock().directory().map(Path::to_owned);
    let record = directory.and_then(|it| drain_record::load(&it).ok());
    let holds = record.iter().flat_map(|record| &record.holds);
    let real = holds.filter(|(_, hold)| hold.kind != HoldKind::DryRun);
    let nodes = fold_host_list(real.map(|(node, _)| node.as_str()));
    if !nodes.is_empty() {
        tracing::warn!(
            "{nodes} may still be drained; to give them back, put `scheduler` under [drain] again \
             with `act = true` and `max_hosts = 0`"
        );
    }
}

fn scheduler_for(kind: SchedulerKind, config: &Config) -> Box<dyn Scheduler> {
    let timeout = config.jobs.timeout.get();
    match kind {
        SchedulerKind::Slurm => Box::new(SlurmNodes {
            scontrol: config.drain.scontrol.clone(),
            timeout,
        }),
        SchedulerKind::Kubernetes => Box::new(KubernetesNodes::new(timeout)),
    }
}

fn hold_rounds(
    kind: SchedulerKind,
    context: &Context,
    latest: &LatestReader,
    ending: &mpsc::Receiver<()>,
) {
    let config = &context.config;
    let manner = if config.drain.act {
        "and acts"
    } else {
        "as a dry run"
    };
    tracing::info!("follows the nodes of {kind}, {manner}");
    let scheduler = scheduler_for(kind, config);
    let mut drainer = Drainer::new(
        scheduler,
        config,
        context.drains.clone(),
        context.state.clone(),
    );
    let sweep_interval = config.sweep.interval.get();
    let interval = config
        .jobs
        .interval
        .get()
        .min(SWEEPS_PER_ROUND * sweep_interval);
    let mut due = Instant::now();
    let mut last_wishes = Vec::new();
    while ending.recv_timeout(LOOK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let latest = latest.borrow().clone();
        let fabrics: Vec<Judged> = latest.values().map(Published::judged).collect();
        let wishes = wishes_of(&fabrics);
        if wishes == last_wishes && Instant::now() < due {
            continue;
        }
        last_wishes = wishes;
        let has_acted = drainer.round(&Outlook {
            fabrics: &fabrics,
            staleness: Staleness::of(&latest, sweep_interval).map(|it| it.to_string()),
            now: Timestamp::now().into(),
        });
        due = Instant::now() + if has_acted { Duration::ZERO } else { interval };
    }
}

/// For each fabric that has been judged, the hosts that it would have drained.
fn wishes_of(fabrics: &[Judged]) -> Vec<Vec<String>> {
    let of_fabric = |judged: &Judged| {
        let unfit = judged.verdict.fitness.unfit.iter();
        let due = unfit.filter(|(_, it)| it.proof == Proof::Confirmed && !it.is_silenced);
        due.map(|(host, _)| host.clone()).collect()
    };
    let judged = fabrics.iter().filter(|it| it.verdict.error.is_none());
    judged.map(of_fabric).collect()
}
