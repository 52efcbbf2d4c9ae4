//! Hysteresis, which keeps findings from flickering.
//!
//! A finding opens or gets worse only when several sweeps in a row show that, and it takes still
//! more of them to ease or close it. Until then it stays as it was. The first sweep of a run is
//! taken at face value, since `ibmon check` judges only one.

use std::{cmp::Ordering, collections::BTreeMap};

use crate::model::{Change, CheckKind, End, Event, Fabric, Finding, Node, Severity, now};

const SWEEPS_TO_OPEN: u32 = 2;
const SWEEPS_TO_CLOSE: u32 = 3;
/// Up to this age, a finding of link errors stays open while its port cannot be read.
const HOURS_TO_AWAIT_READING: i64 = 24;

/// By a finding's id, how many sweeps in a row have disagreed with what is open.
type Streaks = BTreeMap<String, u32>;

#[derive(Default)]
pub(super) struct Hysteresis {
    /// `None` before the first sweep.
    streaks: Option<Streaks>,
}

/// The findings that are open after a sweep, and the events of those that opened or closed.
#[derive(Default)]
pub(super) struct Settled {
    pub open: Vec<Finding>,
    pub events: Vec<Event>,
}

impl Hysteresis {
    /// Weighs what this sweep has `found` against the findings that were open, which are by id.
    pub fn settle(
        &mut self,
        fabric: &Fabric,
        mut were_open: BTreeMap<String, Finding>,
        found: Vec<Finding>,
    ) -> Settled {
        let mut round = Round {
            last_streaks: self.streaks.take(),
            streaks: Streaks::new(),
            settled: Settled::default(),
        };
        for finding in found {
            match were_open.remove(&finding.id) {
                Some(old) => round.on_found_again(old, finding),
                None => round.on_new(finding),
            }
        }
        for old in were_open.into_values() {
            round.on_not_found(old, fabric);
        }
        self.streaks = Some(round.streaks);
        round.settled
    }
}

/// The settling of one sweep.
struct Round {
    last_streaks: Option<Streaks>,
    /// Only a streak that this sweep continues is entered here, so all others end.
    streaks: Streaks,
    settled: Settled,
}

impl Round {
    fn on_new(&mut self, finding: Finding) {
        if self.confirm(&finding.id, SWEEPS_TO_OPEN) {
            self.announce(Change::FindingOpened, &finding);
            self.keep_open(finding);
        }
    }

    fn on_found_again(&mut self, old: Finding, new: Finding) {
        match new.severity.cmp(&old.severity) {
            Ordering::Equal => self.keep_open(Finding {
                since: old.since,
                ..new
            }),
            Ordering::Greater => self.on_worse(old, new),
            Ordering::Less => self.on_milder(old, new),
        }
    }

    fn on_worse(&mut self, old: Finding, new: Finding) {
        if self.confirm(&new.id, SWEEPS_TO_OPEN) {
            self.announce(Change::FindingOpened, &new);
            self.keep_open(new);
        } else {
            self.keep_open(old);
        }
    }

    fn on_milder(&mut self, old: Finding, new: Finding) {
        if self.confirm(&new.id, SWEEPS_TO_CLOSE) {
            if new.severity == Severity::Info {
                self.announce(Change::FindingClosed, &old);
            }
            self.keep_open(new);
        } else {
            self.keep_open(old);
        }
    }

    fn on_not_found(&mut self, old: Finding, fabric: &Fabric) {
        if awaits_reading(&old, fabric) {
            self.keep_open(old);
        } else if self.confirm(&old.id, SWEEPS_TO_CLOSE) {
            self.announce(Change::FindingClosed, &old);
        } else {
            self.keep_open(old);
        }
    }

    /// Counts this sweep towards a change of that finding. Returns whether the change is due.
    fn confirm(&mut self, id: &str, sweeps_needed: u32) -> bool {
        let Some(last_streaks) = &self.last_streaks else {
            return true;
        };
        let streak = last_streaks.get(id).unwrap_or(&0) + 1;
        if streak >= sweeps_needed {
            return true;
        }
        self.streaks.insert(id.to_owned(), streak);
        false
    }

    fn keep_open(&mut self, finding: Finding) {
        self.settled.open.push(finding);
    }

    /// Information and silenced findings make no events.
    fn announce(&mut self, change: fn(Box<Finding>) -> Change, finding: &Finding) {
        if finding.severity > Severity::Info && finding.silence.is_none() {
            let change = change(Box::new(finding.clone()));
            self.settled.events.push(Event::now(change));
        }
    }
}

/// Whether it is a finding of link errors on a switch port that is down or cannot be read. Such a
/// port has not been seen to recover.
fn awaits_reading(finding: &Finding, fabric: &Fabric) -> bool {
    let is_unread_switch_port = |end: &End| {
        end.port_id().is_some_and(|id| {
            let node = fabric.topology.node(id.guid);
            node.is_some_and(Node::is_switch) && fabric.reading(id).is_none()
        })
    };
    let is_recent = |since| now().duration_since(since).as_hours() < HOURS_TO_AWAIT_READING;
    finding.check == CheckKind::LinkErrors
        && finding.ends.iter().any(is_unread_switch_port)
        && finding.since.is_some_and(is_recent)
}
