//! One target's task: it follows every verdict, and sends what is owed when it can.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use tokio::{
    sync::oneshot,
    task::{JoinHandle, JoinSet, block_in_place},
    time::{Instant, MissedTickBehavior, interval, sleep_until},
};

use super::{
    config::{Format, NotifyConfig},
    delivery::Delivery,
    own_findings::{Outages, PATIENCE_WITH_FABRIC},
    sender::Sender,
};
use crate::{
    model::{Finding, first_few},
    output::writer::{FailureKind, Latest, LatestReader, WriterHealth},
    state::outbox::Outbox,
};

/// Some findings open a sweep after others of the same storm, so a message waits that long, or this.
const LONGEST_GATHERING: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const ALERTMANAGER_REFRESH: Duration = Duration::from_secs(60);
/// A daemon that has lost sight of its fabrics publishes nothing, so that is looked for this often.
const LOOK_INTERVAL: Duration = Duration::from_secs(5);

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
            sweep_interval,
            followed: BTreeMap::new(),
            outages: Outages::default(),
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
    sweep_interval: Duration,
    /// When each fabric's last verdict that was followed had been published.
    followed: BTreeMap<String, std::time::Instant>,
    outages: Outages,
}

impl Task {
    async fn run(mut self, mut latest: LatestReader, mut stopped: oneshot::Receiver<()>) {
        let mut under_way = JoinSet::new();
        let mut looks = interval(LOOK_INTERVAL);
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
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
                _ = looks.tick() => {
                    let latest = latest.borrow().clone();
                    self.follow(&latest);
                }
                Some(Ok(delivery)) = under_way.join_next() => self.on_sent(delivery),
                () = sleep_until(send_at.unwrap_or_else(Instant::now)), if send_at.is_some() => {
                    under_way.spawn_blocking(self.next_delivery());
                }
            }
        }
        if let Some(Ok(delivery)) = under_way.join_next().await {
            self.on_sent(delivery);
        }
    }

    fn follow(&mut self, latest: &Latest) {
        let lowest = self.notifier.config.min_severity;
        let mut has_changed = false;
        for (name, published) in latest.iter() {
            let is_new = self.followed.insert(name.clone(), published.at) != Some(published.at);
            if !is_new || published.fabric.is_unreachable() {
                continue;
            }
            has_changed |= self.outbox.follow(name, &published.verdict, lowest);
            if self.notifier.config.format == Format::Alertmanager {
                has_changed |= self.outbox.bring_up_to_date(&published.verdict);
            }
        }
        let now = Instant::now().into_std();
        for finding in self.outages.follow(latest, self.sweep_interval, now) {
            has_changed |= self.outbox.announce(&finding);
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

    fn next_delivery(&mut self) -> impl FnOnce() -> Delivery + Send + 'static {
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
        move || sender.send(message, firing)
    }

    fn on_sent(&mut self, delivery: Delivery) {
        let now = Instant::now();
        let health = &self.notifier.health;
        if let Some(first) = delivery.dropped.first() {
            let ids: Vec<_> = delivery
                .dropped
                .iter()
                .map(|it| it.finding_id.clone())
                .collect();
            ids.iter().for_each(|id| self.outbox.note_refusal(id));
            let message = format!(
                "dropped the news of {}, since {}; check its `format`",
                first_few(&ids),
                first.why
            );
            health.record_failure(FailureKind::Refusal, &message);
        }
        if let Some(interruption) = delivery.interruption {
            let message = format!("{:#}; what it is owed is kept", interruption.error);
            health.record_failure(FailureKind::Call, &message);
            // Alertmanager is sent all of it again, which does no harm.
            if delivery.settled > 0 && self.notifier.config.format != Format::Alertmanager {
                self.outbox.delivered_in_part(delivery.settled);
                self.save();
            }
            let asked = interruption.retry_after.unwrap_or_default();
            self.send_at = Some(now + self.retry_after.max(asked));
            self.retry_after = (2 * self.retry_after).min(LONGEST_RETRY);
            return;
        }
        if delivery.dropped.is_empty() {
            health.record_success();
        }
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
