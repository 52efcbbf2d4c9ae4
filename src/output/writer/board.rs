//! The channel from the sweeps to their readers. It holds each fabric's newest snapshot and no
//! more, so a stuck reader costs no memory.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::watch;

use crate::model::{Fabric, Judged, Verdict};

#[derive(Debug, Clone)]
pub(crate) struct Published {
    pub fabric: Arc<Fabric>,
    pub verdict: Arc<Verdict>,
    /// Rises by one with each snapshot of this fabric.
    pub sequence: u64,
    pub at: Instant,
}

/// By fabric name.
pub(crate) type Board = BTreeMap<String, Published>;
pub(crate) type BoardReader = watch::Receiver<Board>;

#[derive(Clone, Default)]
pub(crate) struct Publisher(watch::Sender<Board>);

impl Publisher {
    pub fn subscribe(&self) -> BoardReader {
        self.0.subscribe()
    }

    pub fn board(&self) -> Board {
        self.0.borrow().clone()
    }

    pub fn publish(&self, Judged { fabric, verdict }: Judged) {
        self.0.send_modify(|board| {
            let sequence = board.get(&fabric.name).map_or(0, |last| last.sequence + 1);
            board.insert(
                fabric.name.clone(),
                Published {
                    fabric,
                    verdict,
                    sequence,
                    at: Instant::now(),
                },
            );
        });
    }

    pub fn withdraw(&self, name: &str) {
        self.0
            .send_if_modified(|board| board.remove(name).is_some());
    }
}

/// Why the snapshots do not show the present, if they do not.
pub(crate) fn staleness(board: &Board, interval: Duration) -> Option<&'static str> {
    const SLACK: Duration = Duration::from_secs(5);
    if board.is_empty() {
        return Some("no fabric has been swept yet");
    }
    board
        .values()
        .find_map(|published| match &published.fabric {
            fabric if fabric.is_unreachable() => Some("no local port reaches a fabric"),
            fabric
                if published.at.elapsed() > 3 * interval.max(fabric.effort.sweep_time) + SLACK =>
            {
                Some("a sweep is overdue")
            }
            _ => None,
        })
}

pub(crate) fn verdict_of(board: &Board, interval: Duration) -> Verdict {
    let verdicts: Vec<_> = board
        .values()
        .map(|published| published.verdict.clone())
        .collect();
    Verdict::merge(
        verdicts.iter().map(AsRef::as_ref),
        staleness(board, interval).map(str::to_owned),
    )
}
