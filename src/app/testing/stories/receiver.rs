//! The receiver of a story's notifications, which is often down, and what it has been told.

use std::collections::BTreeMap;

use super::promises::Kept;
use crate::{
    model::{Finding, Judged, Severity},
    state::outbox::Outbox,
};

pub(super) struct Receiver {
    outbox: Outbox,
    /// The findings that it believes to be open, by id.
    told: BTreeMap<String, Finding>,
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
                let earlier = self.told.insert(finding.id.clone(), finding.clone());
                if earlier.is_some_and(|earlier| earlier.severity >= finding.severity) {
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
        let knows_all = alarms.iter().all(|alarm| {
            self.told
                .values()
                .any(|told| told.severity >= alarm.severity && is_same_fault(told, alarm))
        });
        let is_all_true = self
            .told
            .values()
            .all(|told| alarms.iter().any(|alarm| is_same_fault(told, alarm)));
        if !knows_all || !is_all_true {
            return Err(format!("the receiver believes in {:?}", self.told.keys()));
        }
        Ok(())
    }
}

/// An outage that spreads, or is partly mended, gets another id.
fn is_same_fault(told: &Finding, alarm: &Finding) -> bool {
    let is_at_same_place = told.ends.iter().any(|old| {
        alarm
            .ends
            .iter()
            .any(|new| new.guid == old.guid && (new.port == old.port || new.port.is_none()))
    });
    told.id == alarm.id || (told.check == alarm.check && is_at_same_place)
}
