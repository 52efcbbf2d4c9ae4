//! The channel from the sweeps to their readers. It holds each fabric's newest snapshot and no
//! more, so a stuck reader costs no memory.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use tokio::sync::watch;

use crate::model::Fabric;

#[derive(Debug, Clone)]
pub(crate) struct Published {
    pub fabric: Arc<Fabric>,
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

    pub fn publish(&self, fabric: Arc<Fabric>) {
        self.0.send_modify(|board| {
            let sequence = board.get(&fabric.name).map_or(0, |last| last.sequence + 1);
            board.insert(fabric.name.clone(), Published { fabric, sequence, at: Instant::now() });
        });
    }

    pub fn withdraw(&self, name: &str) {
        self.0.send_if_modified(|board| board.remove(name).is_some());
    }
}
