//! The daemon's running writers. A reload stops and starts only those whose settings differ.

use std::{mem, sync::Arc, time::Duration};

use anyhow::Result;
use tokio::task::JoinSet;

use super::writer_spec::{NewWriter, WriterSpec};
use crate::{
    app::config::Config,
    output::writer::{Buffer, Delivery, Publisher, RunningWriter, Writer, WriterHealth},
};

/// How long the writers get to finish when the daemon stops.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Writers {
    publisher: Publisher,
    active: Vec<ActiveWriter>,
    /// Those that were told to stop, and may still be writing.
    finishing: JoinSet<()>,
}

struct ActiveWriter {
    /// `None` for a permanent writer.
    spec: Option<WriterSpec>,
    running: RunningWriter,
    /// The points that an InfluxDB writer has yet to send.
    buffer: Option<Arc<Buffer>>,
}

/// What it takes to get from the active writers to those of a new config.
pub(super) struct WriterChanges {
    /// For each active writer, in order.
    is_kept: Vec<bool>,
    additions: Vec<NewWriter>,
    healths: Vec<Arc<WriterHealth>>,
}

impl WriterChanges {
    /// The health of each writer that will be active after the changes.
    pub fn healths(&self) -> Vec<Arc<WriterHealth>> {
        self.healths.clone()
    }
}

impl Writers {
    pub fn new(publisher: Publisher) -> Self {
        Self {
            publisher,
            active: Vec::new(),
            finishing: JoinSet::new(),
        }
    }

    /// Starts a writer that does not come from the config, and so outlasts every reload.
    pub fn start_permanent(&mut self, writer: Box<dyn Writer>) -> Result<()> {
        let others: Vec<_> = self
            .active
            .iter()
            .map(|active| active.running.health.clone())
            .collect();
        self.start(NewWriter::new(writer, &others))
    }

    fn start(&mut self, new: NewWriter) -> Result<()> {
        // A writer with a buffer has not yet sent its points when `write` returns.
        let delivery = match new.buffer {
            Some(_) => Delivery::Buffered,
            None => Delivery::Immediate,
        };
        let subscription = self.publisher.subscribe();
        let running = RunningWriter::spawn(new.writer, new.health, delivery, subscription)?;
        self.active.push(ActiveWriter {
            spec: new.spec,
            running,
            buffer: new.buffer,
        });
        Ok(())
    }

    /// Makes the writers that `config` adds, and neither starts nor stops any.
    pub fn prepare(&self, config: &Config) -> Result<WriterChanges> {
        let mut changes = WriterChanges {
            is_kept: Vec::new(),
            additions: Vec::new(),
            healths: Vec::new(),
        };
        let mut missing = WriterSpec::all_in(config);
        for active in &self.active {
            let is_kept = match &active.spec {
                Some(spec) => remove_first(&mut missing, spec),
                None => true,
            };
            changes.is_kept.push(is_kept);
            if is_kept {
                changes.healths.push(active.running.health.clone());
            }
        }
        for spec in missing {
            let addition = spec.build(&changes.healths)?;
            changes.healths.push(addition.health.clone());
            changes.additions.push(addition);
        }
        Ok(changes)
    }

    pub fn apply(&mut self, changes: WriterChanges) -> Result<()> {
        // Forget those that have finished since the last reload.
        while self.finishing.try_join_next().is_some() {}

        for (active, is_kept) in mem::take(&mut self.active).into_iter().zip(changes.is_kept) {
            if is_kept {
                self.active.push(active);
            } else {
                active.hand_over_points(&changes.additions);
                self.finishing.spawn(active.running.stop());
            }
        }
        for addition in changes.additions {
            self.start(addition)?;
        }
        Ok(())
    }

    pub async fn stop(mut self) {
        for active in self.active {
            self.finishing.spawn(active.running.stop());
        }
        let drained = tokio::time::timeout(DRAIN_TIMEOUT, self.finishing.join_all()).await;
        if drained.is_err() {
            tracing::warn!("a writer did not finish in time, so its last snapshots may be missing");
        }
    }
}

impl ActiveWriter {
    /// Gives its unsent points to the new writer that takes its place, if there is one.
    fn hand_over_points(&self, additions: &[NewWriter]) {
        if let Some(buffer) = &self.buffer
            && let Some(successor) = additions.iter().find(|new| self.is_replaced_by(new))
            && let Some(successors_buffer) = &successor.buffer
        {
            buffer.hand_over_to(successors_buffer.clone());
        }
    }

    fn is_replaced_by(&self, new: &NewWriter) -> bool {
        match (&self.spec, &new.spec) {
            (Some(old), Some(new)) => new.is_correction_of(old),
            _ => false,
        }
    }
}

/// Returns whether `spec` was there.
fn remove_first(specs: &mut Vec<WriterSpec>, spec: &WriterSpec) -> bool {
    let Some(position) = specs.iter().position(|other| other == spec) else {
        return false;
    };
    specs.remove(position);
    true
}
