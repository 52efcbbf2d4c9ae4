//! The third step of a sweep: running the checks, and keeping what they remember.

use std::{sync::Arc, time::Duration};

use super::{Context, Mode};
use crate::{
    judge::{Checker, Judgement, Settings},
    model::{Fabric, Judged, PlanNotes, plant::Plant},
    state::{Recorder, Watch, log_events},
};

/// How often the checks' memo is stored while nothing happens.
const MEMO_INTERVAL: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Judge {
    memo_saved_at: Option<Duration>,
    noted: Option<Noted>,
}

/// A plan's notes, which hold until the plan or the cabling changes.
struct Noted {
    settings: Arc<Settings>,
    plant: Arc<Plant>,
    notes: Arc<PlanNotes>,
}

impl Judge {
    fn notes_on(&mut self, fabric: &Fabric, settings: &Arc<Settings>) -> Arc<PlanNotes> {
        let is_current = |it: &Noted| {
            Arc::ptr_eq(&it.settings, settings) && Arc::ptr_eq(&it.plant, fabric.plant())
        };
        let noted = self
            .noted
            .take()
            .filter(is_current)
            .unwrap_or_else(|| Noted {
                settings: settings.clone(),
                plant: fabric.plant().clone(),
                notes: settings.notes_on(fabric),
            });
        self.noted.insert(noted).notes.clone()
    }

    /// `now` is the time since boot.
    pub fn judge(
        &mut self,
        context: &Context,
        recorder: &Recorder,
        fabric: Fabric,
        watch: Watch,
        now: Duration,
    ) -> Judged {
        let mut fabric = context
            .jobs
            .mark_busy_hosts(fabric, &context.config.jobs.rename);
        // The checker is taken out while it works, so that other fabrics need not wait for it.
        let name = recorder.name();
        let running = context.checkers.lock().remove(name);
        let mut checker = running.unwrap_or_else(|| context.stored_checker(name));
        let settings = context.checks.lock().of(name).clone();
        fabric.plan = self.notes_on(&fabric, &settings);
        let Judgement {
            verdict,
            mut changes,
            has_changed,
        } = match context.mode {
            Mode::OneShot => checker.judge_once(&fabric, &settings),
            Mode::Continuous => checker.judge(&fabric, &settings),
        };
        let verdict =
            context
                .jobs
                .join(&fabric, &context.config.jobs.rename, verdict, &mut changes);

        let is_memo_old = self
            .memo_saved_at
            .is_none_or(|at| now - at >= MEMO_INTERVAL);
        let memo = (is_memo_old || has_changed).then(|| {
            self.memo_saved_at = Some(now);
            serde_json::to_string(&checker).unwrap_or_default()
        });
        context.checkers.lock().insert(name.to_owned(), checker);
        let events = recorder.events_of_checks(changes);
        // `ibmon check` is about to print its findings anyway.
        if context.mode == Mode::Continuous {
            log_events(&events);
        }

        // The checks needed every gap, to tell one cause from many. A shard reports only its own.
        let gaps = fabric.own_gaps().cloned().collect();
        let judged = Judged {
            fabric: Arc::new(Fabric { gaps, ..fabric }),
            verdict: Arc::new(verdict),
        };
        recorder.record_checks(&judged, watch, &events, memo);
        judged
    }
}

/// It belongs before the first sweep, which then reports the loss.
pub(super) fn note_if_memo_is_damaged(context: &Context, fabric: &str) {
    let mut state = context.state.lock();
    let is_damaged = |json| Checker::resume(json).is_err();
    if state.memo(fabric).is_some_and(is_damaged) {
        state.note_loss("its record of the open findings was damaged, so they open afresh");
    }
}
