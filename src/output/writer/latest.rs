//! The channel from the sweeps to their readers. It holds each fabric's newest snapshot and no
//! more, so a stuck reader costs no memory.

use std::{
    collections::BTreeMap,
    ops::Deref,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::watch;

use crate::model::{
    Fabric, Judged, Verdict,
    plant::{SelectError, only_fabric},
};

/// A sweep is overdue after this many intervals without one, plus `OVERDUE_SLACK`.
const OVERDUE_INTERVALS: u32 = 3;
const OVERDUE_SLACK: Duration = Duration::from_secs(5);

/// One fabric's newest snapshot.
#[derive(Debug, Clone)]
pub(crate) struct Published {
    pub fabric: Arc<Fabric>,
    pub verdict: Arc<Verdict>,
    /// Rises by one with each snapshot of this fabric.
    pub sequence: u64,
    /// When it was published.
    pub at: Instant,
}

impl Published {
    pub fn judged(&self) -> Judged {
        Judged {
            fabric: self.fabric.clone(),
            verdict: self.verdict.clone(),
        }
    }

    /// `None` if it shows the present. `interval` is the configured time between sweeps.
    pub fn staleness(&self, interval: Duration, now: Instant) -> Option<Staleness> {
        let fabric = &self.fabric;
        if fabric.is_unreachable() {
            return Some(Staleness::Unreachable {
                fabric: fabric.name.clone(),
                reason: fabric.why_unreachable().unwrap_or_default().to_owned(),
            });
        }
        // A sweep that outlasts the interval sets the pace itself.
        let pace = interval.max(fabric.effort.sweep_time);
        let is_overdue = now - self.at > OVERDUE_INTERVALS * pace + OVERDUE_SLACK;
        is_overdue.then_some(Staleness::Overdue)
    }
}

/// The newest snapshot of every fabric, by fabric name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Latest {
    fabrics: BTreeMap<String, Published>,
    /// Why no local port can be used, while none can.
    waiting_because: Option<String>,
}

impl Latest {
    /// With only the fabric of that name, if one is given and any has been swept.
    pub fn only(mut self, fabric: Option<&str>) -> Result<Self, SelectError> {
        if !self.is_empty() {
            let kept = only_fabric(self.fabrics.into_iter().collect(), fabric, |(name, _)| name)?;
            self.fabrics = kept.into_iter().collect();
        }
        Ok(self)
    }
}

impl Deref for Latest {
    type Target = BTreeMap<String, Published>;

    fn deref(&self) -> &Self::Target {
        &self.fabrics
    }
}

/// The receiving end of the channel.
pub(crate) type LatestReader = watch::Receiver<Latest>;

/// The sending end of the channel. Its clones all feed the same readers.
#[derive(Clone, Default)]
pub(crate) struct Publisher {
    sender: watch::Sender<Latest>,
}

impl Publisher {
    pub fn subscribe(&self) -> LatestReader {
        self.sender.subscribe()
    }

    /// A copy of what readers see now.
    pub fn latest(&self) -> Latest {
        self.sender.borrow().clone()
    }

    /// Replaces the snapshot of the fabric with that name, and wakes the readers.
    pub fn publish(&self, judged: Judged) {
        self.sender.send_modify(|latest| {
            let name = judged.fabric.name.clone();
            let sequence = match latest.get(&name) {
                Some(previous) => previous.sequence + 1,
                None => 0,
            };
            let published = Published {
                fabric: judged.fabric,
                verdict: judged.verdict,
                sequence,
                at: Instant::now(),
            };
            latest.fabrics.insert(name, published);
        });
    }

    /// Removes the fabric with that name, if there is one.
    pub fn withdraw(&self, name: &str) {
        self.sender
            .send_if_modified(|latest| latest.fabrics.remove(name).is_some());
    }

    /// Says why no local port can be used, or with `None` that one can.
    pub fn explain_wait(&self, reason: Option<String>) {
        self.sender.send_if_modified(|latest| {
            let has_changed = latest.waiting_because != reason;
            latest.waiting_because = reason;
            has_changed
        });
    }
}

/// Why the latest snapshots do not show the present.
#[derive(Debug, Clone, PartialEq, Eq, strum::Display)]
pub(crate) enum Staleness {
    #[strum(to_string = "no fabric has been swept yet")]
    NotSweptYet,
    #[strum(to_string = "no fabric has been swept yet: {reason}")]
    NoUsablePort { reason: String },
    #[strum(to_string = "no local port reaches the fabric {fabric}: {reason}")]
    Unreachable { fabric: String, reason: String },
    #[strum(to_string = "a sweep is overdue")]
    Overdue,
}

impl Staleness {
    /// `None` if every snapshot is fresh. `interval` is the configured time between sweeps.
    pub fn of(latest: &Latest, interval: Duration) -> Option<Self> {
        if latest.is_empty() {
            return Some(match latest.waiting_because.clone() {
                Some(reason) => Self::NoUsablePort { reason },
                None => Self::NotSweptYet,
            });
        }
        let now = Instant::now();
        let mut fabrics = latest.values();
        fabrics.find_map(|published| published.staleness(interval, now))
    }
}

/// One verdict for all the fabrics. It cannot be ok while any of them is out of date.
pub(crate) fn verdict_of(latest: &Latest, interval: Duration) -> Verdict {
    let verdicts = latest.values().map(|published| &*published.verdict);
    let error = Staleness::of(latest, interval).map(|staleness| staleness.to_string());
    Verdict::merge(verdicts, error)
}
