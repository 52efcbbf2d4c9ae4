//! The receiver of a story's notifications, which is often down, and what it has been told.

use std::collections::BTreeMap;

use super::{
    follower::{Beliefs, Follower},
    promises::{Expected, Kept, require},
};
use crate::{
    model::{Judged, Severity},
    state::outbox::Outbox,
};

pub(super) struct Receiver {
    outbox: Outbox,
    beliefs: Beliefs,
    /// By id.
    openings: BTreeMap<String, usize>,
    random: fastrand::Rng,
}

impl Receiver {
    pub fn new() -> Self {
        Self {
            outbox: Outbox::default(),
            beliefs: Beliefs::default(),
            openings: BTreeMap::new(),
            random: fastrand::Rng::with_seed(1),
        }
    }

    /// Whenever it is up, it must come to know each fault, and hear of none more often than the log.
    pub fn follow(&mut self, judged: &Judged, expected: &Expected, log: &Follower) -> Kept {
        if self
            .outbox
            .follow(&judged.fabric.name, &judged.verdict, Severity::Warning)
        {
            // Only what is stored outlives a restart.
            let stored = serde_json::to_vec(&self.outbox).unwrap();
            self.outbox = serde_json::from_slice(&stored).unwrap();
        }
        let is_down = self.random.u8(..3) == 0;
        while self.outbox.owes_anything() {
            let message = self.outbox.next_message().clone();
            if is_down {
                return Ok(());
            }
            self.outbox.delivered();
            for finding in message.opened {
                let id = finding.id.clone();
                let times = self.openings.entry(id.clone()).or_default();
                *times += 1;
                require(Some(&*times) <= log.openings.get(&id), || {
                    format!("{id} was sent twice")
                })?;
                self.beliefs.0.entry(id).or_default().push(finding);
            }
            for finding in message.closed {
                require(self.beliefs.0.remove(&finding.id).is_some(), || {
                    format!("{} was closed, though not open", finding.id)
                })?;
            }
        }
        let kept = self.beliefs.check(&judged.verdict, expected);
        kept.map_err(|complaint| format!("at the receiver, {complaint}"))
    }
}
