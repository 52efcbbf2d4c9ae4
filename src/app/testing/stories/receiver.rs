//! The receiver of a story's notifications, which is often down, and what it has been told.

use std::collections::BTreeMap;

use super::promises::Kept;
use crate::{
    model::{Judged, Severity},
    state::outbox::Outbox,
};

pub(super) struct Receiver {
    outbox: Outbox,
    /// The findings that it believes to be open, by id.
    told: BTreeMap<String, Severity>,
    random: fastrand::Rng,
}

impl Receiver {
    pub fn new() -> Self {
        Self {
            outbox: Outbox::default(),
            told: BTreeMap::new(),
            random: fastrand::Rng::with_seed(1),
        }
    }

    /// Whenever it is up, it must come to believe the verdict, and hear nothing twice.
    pub fn follow(&mut self, judged: &Judged) -> Kept {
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
                if self.told.insert(finding.id.clone(), finding.severity) >= Some(finding.severity)
                {
                    return Err(format!("{} was announced twice", finding.id));
                }
            }
            for finding in message.closed {
                if self.told.remove(&finding.id).is_none() {
                    return Err(format!("{} was closed, though not open", finding.id));
                }
            }
        }

        let alarms: Vec<_> = judged
            .verdict
            .findings
            .iter()
            .filter(|finding| finding.is_alarm())
            .collect();
        let knows_all = alarms
            .iter()
            .all(|alarm| self.told.get(&alarm.id) >= Some(&alarm.severity));
        if !knows_all || alarms.len() != self.told.len() {
            return Err(format!("the receiver believes in {:?}", self.told));
        }
        Ok(())
    }
}
