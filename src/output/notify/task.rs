//! One target's task: it follows every verdict, and sends what is owed when it can.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use jiff::Timestamp;
use tokio::{
    sync::oneshot,
    task::{JoinHandle, JoinSet, block_in_place},
    time::{Instant, sleep_until},
};

use super::{
    config::{Format, NotifyConfig},
    sender::{Sender, own_finding},
};
use crate::{
    model::{Fabric, Finding, Severity},
    output::writer::{FailureKind, Latest, LatestReader, WriterHealth},
    state::outbox::Outbox,
};

/// Some findings open a sweep after others of the same storm, so a message waits that long, or this.
const LONGEST_GATHERING: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const ALERTMANAGER_REFRESH: Duration = Duration::from_secs(60);
/// A host that boots has no link for a while, and a fabric's name may take a sweep to come back.
const PATIENCE_WITH_FABRIC: Duration = Duration::from_secs(120);

pub(crate) struct Notifier {
    pub config: NotifyConfig,
    pub health: Arc<WriterHealth>,
    sender: Arc<Sender>,
}

pub(crate) struct RunningNotifier {
    pub config: NotifyConfig,
    pub health: Arc<WriterHealth>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Notifier {
    pub fn new(config: &NotifyConfig, health: Arc<WriterHealth>) -> Result<Self> {
        Ok(Self {
            sender: Arc::new(Sender::new(config)?),
            config: config.clone(),
            health,
        })
    }

    pub fn start(
        self,
        state_dir: Option<&Path>,
        latest: LatestReader,
        sweep_interval: Duration,
    ) -> RunningNotifier {
        let path = state_dir.map(|directory| directory.join(self.config.outbox_file()));
        let outbox = path
            .as_deref()
            .map(Outbox::load)
            .transpose()
            .unwrap_or_else(|error| {
                tracing::warn!("{error:#}; the open findings will be announced again");
                None
            });
        let (stop, stopped) = oneshot::channel();
        let (config, health) = (self.config.clone(), self.health.clone());
        let task = Task {
            notifier: self,
            outbox: outbox.unwrap_or_default(),
            path,
            gathering: sweep_interval.mul_f64(1.5).min(LONGEST_GATHERING),
            send_at: Some(Instant::now()),
            retry_after: FIRST_RETRY,
            started: Instant::now(),
            unreachable_since: BTreeMap::new(),
        };
        RunningNotifier {
            config,
            health,
            stop,
            task: tokio::spawn(task.run(latest, stopped)),
        }
    }
}

impl RunningNotifier {
    /// Waits for a message that is under way, so that it is not sent again.
    pub fn stop(self) -> JoinHandle<()> {
        drop(self.stop);
        self.task
    }
}

struct Task {
    notifier: Notifier,
    outbox: Outbox,
    path: Option<PathBuf>,
    gathering: Duration,
    send_at: Option<Instant>,
    retry_after: Duration,
    started: Instant,
    unreachable_since: BTreeMap<String, Instant>,
}

impl Task {
    async fn run(mut self, mut latest: LatestReader, mut stopped: oneshot::Receiver<()>) {
        let mut under_way = JoinSet::new();
        latest.mark_changed();
        loop {
            let send_at = if under_way.is_empty() {
                self.send_at
            } else {
                None
            };
            tokio::select! {
                _ = &mut stopped => break,
                Ok(()) = latest.changed() => {
                    let latest = latest.borrow_and_update().clone();
                    self.follow(&latest);
                }
                Some(Ok(result)) = under_way.join_next() => self.on_sent(result),
                () = sleep_until(send_at.unwrap_or_else(Instant::now)), if send_at.is_some() => {
                    under_way.spawn_blocking(self.next_delivery());
                }
            }
        }
        if let Some(Ok(result)) = under_way.join_next().await {
            self.on_sent(result);
        }
    }

    fn follow(&mut self, latest: &Latest) {
        let lowest = self.notifier.config.min_severity;
        let mut has_changed = false;
        for (name, published) in latest.iter() {
            if !published.fabric.is_unreachable() {
                self.unreachable_since.remove(name);
                has_changed |= self.outbox.follow(name, &published.verdict, lowest);
                continue;
            }
            let since = self
                .unreachable_since
                .entry(name.clone())
                .or_insert_with(Instant::now);
            if since.elapsed() >= PATIENCE_WITH_FABRIC {
                has_changed |= self.outbox.announce(&out_of_sight(&published.fabric));
            }
        }
        let sees_any = latest
            .values()
            .any(|published| !published.fabric.is_unreachable());
        if sees_any && self.started.elapsed() >= PATIENCE_WITH_FABRIC {
            has_changed |= self
                .outbox
                .close(|finding| !latest.contains_key(&finding.fabric));
        }

        if has_changed {
            self.save();
            let soon = Instant::now() + self.gathering;
            let is_retrying = self.retry_after > FIRST_RETRY;
            if !is_retrying {
                self.send_at = Some(self.send_at.map_or(soon, |planned| planned.min(soon)));
            }
        }
    }

    fn next_delivery(&mut self) -> impl FnOnce() -> Result<()> + Send + 'static {
        self.send_at = None;
        if self.notifier.config.format == Format::Alertmanager {
            self.outbox.merge_messages();
        }
        let is_news = self.outbox.owes_anything();
        let message = self.outbox.next_message().clone();
        if is_news {
            self.save();
        }
        let firing: Vec<Finding> = self.outbox.firing().cloned().collect();
        let sender = self.notifier.sender.clone();
        move || sender.send(&message, &firing)
    }

    fn on_sent(&mut self, result: Result<()>) {
        let now = Instant::now();
        if let Err(error) = result {
            let message = format!("{error:#}; what it is owed is kept");
            self.notifier
                .health
                .record_failure(FailureKind::Call, &message);
            self.send_at = Some(now + self.retry_after);
            self.retry_after = (2 * self.retry_after).min(LONGEST_RETRY);
            return;
        }
        self.notifier.health.record_success();
        self.retry_after = FIRST_RETRY;
        if self.outbox.delivered() {
            self.save();
        }
        if self.outbox.owes_anything() {
            self.send_at = Some(self.send_at.unwrap_or(now));
        } else if self.notifier.config.format == Format::Alertmanager {
            self.send_at = Some(now + ALERTMANAGER_REFRESH);
        }
    }

    /// Someone is still told if the disk is full, at the risk of being told twice.
    fn save(&self) {
        if let Some(path) = &self.path
            && let Err(error) = block_in_place(|| self.outbox.save(path))
        {
            tracing::warn!("{error:#}; a restart may repeat notifications");
        }
    }
}

fn out_of_sight(fabric: &Fabric) -> Finding {
    let reason = fabric.why_unreachable().unwrap_or_default();
    let summary = format!("no local port reaches the fabric, so ibmon cannot watch it: {reason}");
    let advice = "run `ibmon ports` on this host, and check its cable and its switch; \
                  if the port is meant to be out of use, add it to `exclude` in the config";
    Finding {
        since: Some(Timestamp::now()),
        ..own_finding(
            &fabric.name,
            "unreachable",
            Severity::Critical,
            &summary,
            advice,
        )
    }
}
