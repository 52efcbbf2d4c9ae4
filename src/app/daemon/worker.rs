//! One fabric's loop of sweeps and discoveries.

use std::{sync::Arc, time::Duration};

use super::schedule::Schedule;
use crate::{
    app::{
        config::SweepConfig,
        pipeline::{FaultLog, Monitor},
    },
    collect::Interrupt,
    model::{Topology, count_of},
    output::writer::Publisher,
};

const LONGEST_STEP_AT_REST: Duration = Duration::from_secs(1);

pub(super) struct Worker {
    pub monitor: Monitor,
    schedule: Schedule,
    publisher: Publisher,
    gaps: FaultLog,
    failed_resets: FaultLog,
}

pub(super) fn census(topology: &Topology) -> String {
    format!(
        "{} and {}",
        count_of(topology.nodes().len(), "node"),
        count_of(topology.links().count(), "link")
    )
}

impl Worker {
    pub fn new(monitor: Monitor, config: &SweepConfig, publisher: Publisher) -> Self {
        Self {
            schedule: Schedule::new(
                config.interval.0,
                config.discover_interval.0,
                monitor.sweeper.session.now(),
                monitor.sweeper.effort.discovery_time,
                monitor.turn(),
            ),
            publisher,
            gaps: FaultLog::new(monitor.name()),
            failed_resets: FaultLog::new(monitor.name()),
            monitor,
        }
    }

    fn now(&self) -> Duration {
        self.monitor.sweeper.session.now()
    }

    /// Does whatever is due, and then waits a little.
    pub fn step(&mut self) -> Result<(), Interrupt> {
        if self.now() >= self.schedule.next_sweep() {
            self.sweep()?;
            self.schedule.on_swept(self.now());
        }
        if let Some(sign) = self.monitor.sweeper.take_sign_of_change() {
            tracing::debug!(
                "{}: will discover early, because {sign}",
                self.monitor.name()
            );
            self.schedule.on_sign(self.now());
        }
        let mut until = self
            .schedule
            .next_sweep()
            .min(self.now() + LONGEST_STEP_AT_REST);
        if !self.monitor.sweeper.session.is_discovering() {
            if self.now() >= self.schedule.next_discovery() {
                self.schedule.on_discovery_started();
                self.monitor.start_discovery();
            } else {
                until = until.min(self.schedule.next_discovery());
            }
        }
        if let Some(survey) = self.monitor.sweeper.session.wait(until)? {
            self.schedule.on_discovered(self.now(), survey.duration);
            let (before, after) = (
                census(self.monitor.sweeper.topology()),
                census(&survey.topology),
            );
            if before != after {
                tracing::info!("{}: now {after}, from {before}", self.monitor.name());
            }
            self.monitor.adopt(survey);
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<(), Interrupt> {
        let start = self.now();
        let mut fabric = self.monitor.sweep(&|_, _| true)?;
        self.monitor.check(&mut fabric);
        let fabric = Arc::new(fabric);
        self.publisher.publish(crate::model::Judged {
            verdict: fabric.verdict(),
            fabric: fabric.clone(),
        });
        self.failed_resets.update(self.monitor.reset(&fabric)?);

        let gaps = fabric.describe_gaps().into_iter().map(|(subject, error)| {
            (
                format!("cannot read {subject}"),
                format!("cannot read {subject}: {error}"),
            )
        });
        self.gaps.update(gaps);
        tracing::debug!(
            "{}: swept in {} ms",
            fabric.name,
            (self.now() - start).as_millis()
        );
        Ok(())
    }
}
