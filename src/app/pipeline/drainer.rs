//! One round with the scheduler: read its nodes, decide, act, and record what was done.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::{
    app::config::Config,
    judge::drain::{Action, DrainPolicy, Step, decide},
    model::{
        Change, DrainRecord, End, Event, Hold, HoldKind, Judged, LoggedEvent, Time, printable,
    },
    output::drain::{Outcome, Scheduler},
    state::{Fault, FaultLog, State, drain_record, log_events},
};

/// After this many, the decisions are made afresh.
const ACTIONS_PER_ROUND: usize = 32;
/// One node's refusal must not hold up the others, and a scheduler that is down is not asked for each.
const FAILURES_PER_ROUND: usize = 3;

/// What the rounds and the sweeps share.
#[derive(Default)]
pub(crate) struct Drains {
    record: Mutex<Arc<DrainRecord>>,
    /// It is held for a whole round, since a reload may start another drainer meanwhile.
    turn: Mutex<FaultLog>,
}

impl Drains {
    /// It goes on from what is stored, unless the config names no scheduler.
    pub fn open(state: &State, config: &Config) -> Self {
        let directory = state
            .directory()
            .filter(|_| config.drain.scheduler.is_some());
        let stored = directory.map(drain_record::load).transpose();
        let stored = stored
            .inspect_err(|error| tracing::warn!("{error:#}; the scheduler will tell what is held"));
        Self {
            record: Mutex::new(Arc::new(stored.ok().flatten().unwrap_or_default())),
            turn: Mutex::new(FaultLog::about("drain")),
        }
    }

    /// For a change of scheduler, or an end to draining.
    pub fn forget(&self) {
        *self.record.lock() = Arc::default();
    }

    pub fn record(&self) -> Arc<DrainRecord> {
        self.record.lock().clone()
    }
}

pub(crate) struct Drainer {
    scheduler: Box<dyn Scheduler>,
    policy: DrainPolicy,
    drains: Arc<Drains>,
    state: Arc<Mutex<State>>,
}

/// What one round goes by.
pub(crate) struct Outlook<'a> {
    pub fabrics: &'a [Judged],
    /// Why they do not show the present, if they do not.
    pub staleness: Option<String>,
    pub now: Time,
}

impl Drainer {
    pub fn new(
        scheduler: Box<dyn Scheduler>,
        config: &Config,
        drains: Arc<Drains>,
        state: Arc<Mutex<State>>,
    ) -> Self {
        let policy = DrainPolicy {
            act: config.drain.act,
            max_hosts: config.drain.max_hosts.map(|it| it.get() as usize),
            clean_for: config.drain.clean_for.get(),
            rename: config.jobs.rename.clone(),
        };
        Self {
            scheduler,
            policy,
            drains,
            state,
        }
    }

    /// Returns whether it has done anything, and so may have more to do.
    pub fn round(&mut self, outlook: &Outlook) -> bool {
        let drains = self.drains.clone();
        let mut faults = drains.turn.lock();
        let before = drains.record();
        let mut record = DrainRecord::clone(&before);
        let mut events = Vec::new();
        let failure = self.decide_and_act(outlook, &mut record, &mut events).err();
        record.failure = failure.map(|error| printable(&format!("{error:#}")));
        let mut reachable = outlook
            .fabrics
            .iter()
            .filter(|it| !it.fabric.is_unreachable());
        if !reachable.clone().any(|it| it.fabric.name == record.fabric)
            && let Some(first) = reachable.next()
        {
            record.fabric = first.fabric.name.clone();
        }

        // One by one, since they may be of several fabrics.
        events.chunks(1).for_each(log_events);
        let directory = self.state.lock().record_events(&events);
        let directory = directory.filter(|_| record != *before);
        let unsaved = directory.and_then(|it| drain_record::save(&it, &record).err());
        let unsaved =
            unsaved.map(|error| Fault::because("cannot store its record", format!("{error:#}")));
        let failure = record.failure.as_ref();
        let failure = failure.map(|it| Fault::because("the scheduler fails", it));
        faults.update(failure.into_iter().chain(unsaved));
        let mut shared = drains.record.lock();
        // Otherwise a reload has made it forget meanwhile.
        if Arc::ptr_eq(&shared, &before) {
            *shared = Arc::new(record);
        }
        !events.is_empty()
    }

    /// The error is the first failure.
    fn decide_and_act(
        &mut self,
        outlook: &Outlook,
        record: &mut DrainRecord,
        events: &mut Vec<LoggedEvent>,
    ) -> Result<()> {
        let nodes = self.scheduler.nodes();
        let nodes = nodes.map_err(|error| error.context("cannot read the scheduler's nodes"))?;
        let staleness = outlook.staleness.clone();
        let actions = decide(record, &nodes, outlook.fabrics, staleness, &self.policy);
        let mut failures = Vec::new();
        for action in actions.into_iter().take(ACTIONS_PER_ROUND) {
            let outcome = match self.policy.act {
                true => self.scheduler.carry_out(&action),
                false => Ok(Outcome::Done),
            };
            match outcome {
                Ok(Outcome::Done) => events.extend(self.note(action, record, outlook)),
                Ok(Outcome::Overtaken) => {}
                Err(error) => failures.push(error.context(format!("cannot {action}"))),
            }
            if failures.len() == FAILURES_PER_ROUND {
                break;
            }
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }

    /// Enters what has been done into the record.
    fn note(
        &self,
        action: Action,
        record: &mut DrainRecord,
        outlook: &Outlook,
    ) -> Option<LoggedEvent> {
        let Action { node, step } = action;
        let is_dry_run = !self.policy.act;
        let (hold, change) = match step {
            Step::Drain { hold, .. } => {
                record.holds.insert(node.clone(), hold.clone());
                let change = Change::HostDrained {
                    node,
                    ends: adapters_of(&hold, outlook),
                    reason: hold.reason.clone(),
                    is_dry_run,
                };
                (hold, change)
            }
            Step::Return { hold, is_fit } => {
                record.holds.remove(&node);
                if is_dry_run && hold.kind != HoldKind::DryRun {
                    let kind = HoldKind::DueBack;
                    record.holds.insert(
                        node.clone(),
                        Hold {
                            kind,
                            ..hold.clone()
                        },
                    );
                }
                let change = Change::HostReturned {
                    node,
                    ends: adapters_of(&hold, outlook),
                    is_fit,
                    is_dry_run,
                };
                (hold, change)
            }
            Step::Reword(_) | Step::EraseWords => return None,
        };
        let event = Event {
            hosts: vec![hold.host],
            ..Event::new(outlook.now, change)
        };
        Some(event.logged(&hold.fabric))
    }
}

fn adapters_of(hold: &Hold, outlook: &Outlook) -> Vec<End> {
    let on_fabric = outlook
        .fabrics
        .iter()
        .find(|it| it.fabric.name == hold.fabric);
    let adapters = on_fabric.and_then(|judged| {
        let plant = judged.fabric.plant();
        Some(plant.adapters_of(plant.host_named(&hold.host)?))
    });
    adapters.into_iter().flatten().map(End::node).collect()
}
