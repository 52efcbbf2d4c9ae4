//! The running `[[notify]]` targets, which a reload replaces only where they have changed.

use std::{path::Path, sync::Arc};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::writer_spec::uniquely_named_health;
use crate::{
    app::config::Config,
    output::{
        notify::{Notifier, RunningNotifier},
        writer::{Publisher, WriterHealth},
    },
};

#[derive(Default)]
pub(super) struct Notifiers {
    running: Vec<RunningNotifier>,
}

impl Notifiers {
    /// The targets to start. It adds the health of each target of `config` to `healths`.
    pub fn prepare(
        &self,
        config: &Config,
        healths: &mut Vec<Arc<WriterHealth>>,
    ) -> Result<Vec<Notifier>> {
        ensure!(
            config
                .notify
                .iter()
                .map(|target| target.outbox_file())
                .all_unique(),
            "two [[notify]] sections are alike; give each a `name` of its own"
        );
        let kept = self
            .running
            .iter()
            .filter(|running| config.notify.contains(&running.config));
        healths.extend(kept.map(|running| running.health.clone()));
        let mut additions = Vec::new();
        for target in &config.notify {
            if self.running.iter().all(|running| running.config != *target) {
                let health = uniquely_named_health(&target.label(), healths);
                healths.push(health.clone());
                additions.push(Notifier::new(target, health)?);
            }
        }
        Ok(additions)
    }

    pub async fn apply(
        &mut self,
        config: &Config,
        additions: Vec<Notifier>,
        state_dir: Option<&Path>,
        publisher: &Publisher,
    ) {
        let removed = self
            .running
            .extract_if(.., |running| !config.notify.contains(&running.config));
        // A successor may take over the same outbox.
        Self {
            running: removed.collect(),
        }
        .stop()
        .await;
        let start = |new: Notifier| {
            new.start(
                state_dir,
                publisher.subscribe(),
                config.sweep.interval.get(),
            )
        };
        self.running.extend(additions.into_iter().map(start));
    }

    pub async fn stop(self) {
        let tasks: Vec<_> = self
            .running
            .into_iter()
            .map(RunningNotifier::stop)
            .collect();
        for task in tasks {
            task.await.ok();
        }
    }
}
