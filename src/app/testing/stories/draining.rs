//! Two monitors drain one scheduler all through a story, while that fails now and then, they lose
//! their records, and an operator takes nodes and gives them back.

use std::{collections::BTreeSet, slice, sync::Arc};

use parking_lot::Mutex;

use super::{
    cast::CAST,
    promises::{Kept, require},
    story::{Change, Silence, Step},
};
use crate::{
    app::{
        config::Config,
        pipeline::{Drainer, Outlook},
        testing::MemoryScheduler,
    },
    input::values::{Bounded, Retention},
    model::{CheckKind, Judged, Proof, Severity, Standing},
    state::State,
};

const MAX_HOSTS: usize = 2;
/// Shorter than the default, so that stories outlast it.
pub(super) const CLEAN_FOR: Retention = Retention(std::time::Duration::from_secs(120));

pub(super) struct Draining {
    scheduler: MemoryScheduler,
    monitors: [Drainer; 2],
    random: fastrand::Rng,
    /// The hosts to which, or to whose cables, the story has done anything.
    touched: BTreeSet<String>,
    /// Those that the operator has given back, and that have not been fit since.
    given_back: BTreeSet<String>,
}

impl Draining {
    pub fn new() -> Self {
        let hosts = CAST.machines.iter().filter(|machine| !machine.is_switch);
        let scheduler = MemoryScheduler::of(hosts.map(|host| host.name.clone()));
        Self {
            monitors: [(); 2].map(|()| monitor_of(&scheduler)),
            scheduler,
            random: fastrand::Rng::with_seed(1),
            touched: BTreeSet::new(),
            given_back: BTreeSet::new(),
        }
    }

    /// It belongs before the step.
    pub fn note(&mut self, step: Step) {
        let (Step::Change(change) | Step::DuringSweep { change, .. }) = step else {
            return;
        };
        let machine = match change {
            Change::Plugged { cable, .. }
            | Change::Bounce { cable }
            | Change::Narrow { cable, .. }
            | Change::Noisy { cable, .. }
            | Change::Refused { cable, .. }
            | Change::Dim { cable, .. }
            | Change::Replaced { cable } => CAST.cables[cable][1].machine,
            Change::Powered { machine, .. } => machine,
            // None of these is a fault of a host's cable or adapter that could be read.
            Change::Congested { .. }
            | Change::Health { .. }
            | Change::Manager { .. }
            | Change::Lossy { .. } => return,
        };
        self.touched.insert(CAST.machines[machine].name.clone());
    }

    pub fn follow(&mut self, judged: &Judged, silences: &[Silence]) -> Kept {
        let unfit = &judged.verdict.fitness.unfit;
        for (host, why) in unfit {
            require(
                self.touched.contains(host) || why.proof == Proof::OneSweep,
                || format!("{host} is unfit for another's fault: {}", why.reason),
            )?;
        }
        self.given_back.retain(|host| unfit.contains_key(host));
        self.meddle();

        let outlook = Outlook {
            fabrics: slice::from_ref(judged),
            staleness: None,
            now: jiff::Timestamp::now().into(),
        };
        self.random.shuffle(&mut self.monitors);
        while self.monitors.iter_mut().any(|it| it.round(&outlook)) {}
        self.check_changes(judged, silences)?;
        self.check_holds(judged)
    }

    fn meddle(&mut self) {
        self.scheduler.queue().is_down = self.random.u8(..8) == 0;
        let names: Vec<String> = self.scheduler.queue().nodes.keys().cloned().collect();
        let name = &names[self.random.usize(..names.len())];
        let standing = self.scheduler.queue().nodes[name].standing.clone();
        match (self.random.u8(..10), standing) {
            (0, Standing::InService) => self.scheduler.set(name, Standing::TakenByOther),
            (_, Standing::TakenByOther) => self.scheduler.set(name, Standing::InService),
            (..5, Standing::Marked { mark, .. }) => {
                self.scheduler.set(name, Standing::ReturnedByHand { mark });
                self.given_back.insert(name.clone());
            }
            (9, _) if !self.scheduler.queue().is_down => {
                self.monitors[0] = monitor_of(&self.scheduler);
            }
            _ => {}
        }
    }

    fn check_changes(&mut self, judged: &Judged, silences: &[Silence]) -> Kept {
        let verdict = &judged.verdict;
        let changes = std::mem::take(&mut self.scheduler.queue().changes);
        for change in changes {
            let node = &change.node;
            let is_unfit = verdict.fitness.unfit.contains_key(node);
            let is_silenced = silences.iter().any(
                |it| matches!(*it, Silence::Host { machine } if CAST.machines[machine].name == *node),
            );
            let has_manager = verdict
                .findings
                .iter()
                .all(|it| it.check != CheckKind::SmMissing);
            let is_allowed = match change.before {
                Standing::InService => {
                    change.is_drain
                        && is_unfit
                        && has_manager
                        && !is_silenced
                        && !self.given_back.contains(node)
                }
                Standing::Marked { .. } => !change.is_drain && !is_unfit,
                Standing::ReturnedByHand { .. } => !change.is_drain && !is_unfit,
                Standing::TakenByOther | Standing::TakenOver { .. } => false,
            };
            require(is_allowed && verdict.error.is_none(), || {
                format!("the scheduler was told wrongly: {change:?}")
            })?;
        }
        Ok(())
    }

    fn check_holds(&self, judged: &Judged) -> Kept {
        let held = self.scheduler.held();
        require(held.len() <= MAX_HOSTS, || format!("{held:?} are all held"))?;
        let verdict = &judged.verdict;
        let is_all_well = verdict
            .all_findings()
            .all(|it| !it.check.is_of_subnet_manager() || it.severity == Severity::Info)
            && verdict.error.is_none()
            && verdict.coverage.gaps == 0
            && !self.scheduler.queue().is_down;
        let mut unfit = verdict.fitness.unfit.iter();
        let overlooked = unfit.find(|&(host, why)| {
            why.proof == Proof::Confirmed
                && !why.is_silenced
                && !self.given_back.contains(host)
                && self.scheduler.queue().nodes[host].standing == Standing::InService
        });
        require(
            !is_all_well || held.len() == MAX_HOSTS || overlooked.is_none(),
            || format!("{overlooked:?} is not drained"),
        )
    }
}

/// One that knows nothing of what has been done.
fn monitor_of(scheduler: &MemoryScheduler) -> Drainer {
    let mut config = Config::default();
    config.drain.act = true;
    config.drain.max_hosts = Some(Bounded(MAX_HOSTS as u32));
    config.drain.clean_for = CLEAN_FOR;
    let state = Arc::new(Mutex::new(State::unkept()));
    Drainer::new(Box::new(scheduler.clone()), &config, Arc::default(), state)
}
