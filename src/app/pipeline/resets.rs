//! When this monitor may reset counters, and the record of what it reset.

use std::time::Duration;

use super::Monitor;
use crate::{
    collect::{Interrupt, ResetOutcome},
    input::values::Threshold,
    model::{CounterGroup, End, Event, Fabric},
    state::{Lock, LockError},
};

const LONGEST_DELAY_OF_RESET: Duration = Duration::from_secs(3);

impl Monitor {
    /// One lock for each local port on the fabric, so that runs through different ports meet too.
    pub(super) fn lock_resets(&mut self) -> Result<(), LockError> {
        if self.context.config.sweep.reset_threshold != Threshold::Off
            && self.reset_locks.is_empty()
        {
            let lock = |guid| {
                Lock::acquire(
                    &self
                        .context
                        .lock_dir
                        .join(format!("ibmon-reset-{guid}.lock")),
                    self.context.role,
                )
            };
            self.reset_locks = self
                .local_guids
                .iter()
                .map(lock)
                .collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    /// Call it once `fabric`, the last sweep's result, has been handed on. Returns what failed.
    pub fn reset(&mut self, fabric: &Fabric) -> Result<Vec<(String, String)>, Interrupt> {
        let threshold = self.context.config.sweep.reset_threshold;
        if threshold == Threshold::Off || !std::mem::take(&mut self.may_reset) {
            return Ok(Vec::new());
        }
        // Whatever was counted since the reading would be lost, and a pager can hold it up for long.
        if self.sweeper.session.now() > self.recorded_at + LONGEST_DELAY_OF_RESET {
            tracing::info!(
                "{}: resetting nothing, since the readings are no longer fresh",
                self.name
            );
            return Ok(Vec::new());
        }
        let outcomes = self.sweeper.reset(fabric, threshold)?;

        let place = |outcome: &ResetOutcome| {
            let id = outcome.port;
            format!(
                "{} ({}) port {}",
                fabric.topology.name_of(id.guid),
                id.guid,
                id.port
            )
        };
        for outcome in &outcomes {
            // Traffic and wait counters can fill on every sweep, so they are only counted.
            let errors = outcome
                .before
                .iter()
                .filter(|(counter, _)| counter.spec().group == CounterGroup::Errors);
            for (counter, value) in errors.filter(|&(counter, _)| outcome.cleared.contains(counter))
            {
                self.events
                    .extend(fabric.topology.port(outcome.port).map(|end| {
                        Event::now(crate::model::Change::CounterReset {
                            port: End::port(end),
                            counter,
                            value,
                        })
                    }));
            }
        }
        self.record_events(fabric);
        // A failure here loses no count, and the next sweep reports it.
        self.context.state.lock().record_resets(&outcomes).ok();
        let failure = |outcome: &ResetOutcome| {
            let (subject, error) = (
                format!("cannot reset counters on {}", place(outcome)),
                outcome.error.as_ref()?,
            );
            Some((subject.clone(), format!("{subject}: {error}")))
        };
        Ok(outcomes.iter().filter_map(failure).collect())
    }
}
