//! One fabric's loop of sweeps and discoveries.

use std::time::Duration;

use super::schedule::{Schedule, Turn};
use crate::{
    app::pipeline::{Context, EVERY_PORT, Pipeline},
    collect::{Discovered, Interrupt},
    model::{Topology, count_of},
    output::writer::Publisher,
    state::{Fault, FaultLog, Recorded},
};

/// Between steps the thread shows the watchdog that it is alive.
const LONGEST_STEP_AT_REST: Duration = Duration::from_secs(1);

pub(crate) struct Worker {
    pub pipeline: Pipeline,
    schedule: Schedule,
    publisher: Publisher,
    gaps: FaultLog,
    failed_resets: FaultLog,
    /// How many of the operator's the last sweep has followed.
    instructions: u64,
}

/// Such as `17 nodes and 18 links`.
pub(super) fn size_in_words(topology: &Topology) -> String {
    let nodes = count_of(topology.nodes().len(), "node");
    let links = count_of(topology.all_links().count(), "link");
    format!("{nodes} and {links}")
}

impl Worker {
    pub fn new(pipeline: Pipeline, context: &Context, publisher: Publisher) -> Self {
        let turn = match &context.shard {
            Some(shard) => Turn {
                place: shard.turn as u32,
                shards: shard.turns() as u32,
            },
            None => Turn::ALONE,
        };
        Self {
            schedule: Schedule::new(
                context.config.sweep.interval.get(),
                context.config.sweep.discover_interval.get(),
                pipeline.now(),
                pipeline.sweeper.effort().discovery_time,
                turn,
            ),
            publisher,
            instructions: pipeline.instructions(),
            gaps: FaultLog::about(pipeline.name()),
            failed_resets: FaultLog::about(pipeline.name()),
            pipeline,
        }
    }

    fn now(&self) -> Duration {
        self.pipeline.now()
    }

    pub fn is_sweep_due(&self) -> bool {
        self.now() >= self.schedule.next_sweep()
    }

    /// Does whatever is due, and then waits a little.
    pub fn step(&mut self) -> Result<(), Interrupt> {
        if self.is_sweep_due() {
            self.sweep()?;
            self.schedule.on_swept(self.now());
        } else if self.instructions != self.pipeline.instructions() {
            // Whoever has told the daemon something waits to see the result.
            self.sweep()?;
        }
        if let Some(hint) = self.pipeline.sweeper.take_change_hint() {
            let fabric = self.pipeline.name();
            tracing::debug!("{fabric}: will discover early, because {hint}");
            self.schedule.on_change_hint(self.now());
        }

        let end_of_step = self.now() + LONGEST_STEP_AT_REST;
        let mut until = end_of_step.min(self.schedule.next_sweep());
        if !self.pipeline.sweeper.session.is_discovering() {
            if self.now() >= self.schedule.next_discovery() {
                self.schedule.on_discovery_started();
                self.pipeline.start_discovery();
            } else {
                until = until.min(self.schedule.next_discovery());
            }
        }
        if let Some(discovered) = self.pipeline.sweeper.session.wait(until)? {
            self.on_discovered(discovered)?;
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<(), Interrupt> {
        let started_at = self.now();
        self.instructions = self.pipeline.instructions();
        let Recorded { fabric, permit } = self.pipeline.sweep(EVERY_PORT)?;
        let judged = self.pipeline.judge(fabric);
        self.publisher.publish(judged.clone());
        self.failed_resets.update(self.pipeline.reset(permit)?);

        let gaps = judged.fabric.gap_groups().into_iter();
        self.gaps.update(
            gaps.map(|gap| Fault::because(format!("cannot read {}", gap.subject), gap.error)),
        );
        let took = self.now() - started_at;
        tracing::debug!("{}: swept in {} ms", judged.fabric.name, took.as_millis());
        Ok(())
    }

    fn on_discovered(&mut self, discovered: Discovered) -> Result<(), Interrupt> {
        self.schedule
            .on_discovered(self.now(), discovered.reach.took);
        let before = size_in_words(self.pipeline.topology());
        let after = size_in_words(&discovered.topology);
        if before != after {
            tracing::info!("{}: now {after}, from {before}", self.pipeline.name());
        }
        self.pipeline.adopt(discovered)
    }
}
