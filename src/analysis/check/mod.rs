//! Judging a fabric. No I/O.

mod evidence;
mod recent;
mod rules;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use evidence::Evidence;
use recent::Recent;
pub(crate) use rules::NAMES;
use serde::{Deserialize, Serialize};
pub(crate) use settings::{Settings, SilenceRule};

use crate::model::{
    Change, Coverage, End, Event, Fabric, Finding, Guid, PortId, Severity, SmState, Verdict, now,
};

/// In the daemon, how many sweeps in a row must show a finding before it opens, or lack it before it closes.
const SWEEPS_TO_OPEN: u32 = 2;
const SWEEPS_TO_CLOSE: u32 = 3;

/// What a check leaves for the next run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memo {
    master: Option<Master>,
    open: BTreeMap<String, Finding>,
    failures: Vec<recent::Failure>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Master {
    guid: Guid,
    activity: u32,
    idle_seconds: f64,
}

/// One fabric's checks, from sweep to sweep.
#[derive(Default)]
pub(crate) struct Checker {
    pub memo: Memo,
    recent: Recent,
    /// For each finding, the sweeps in a row that disagree with whether it is open.
    streaks: BTreeMap<String, u32>,
    has_judged: bool,
}

impl Checker {
    pub fn resume(memo: Memo) -> Self {
        Self {
            recent: Recent::resume(&memo.failures),
            memo,
            ..Self::default()
        }
    }

    /// The first call takes the fabric at face value. Later ones keep findings from flickering.
    pub fn judge(&mut self, fabric: &Fabric, settings: &Settings) -> (Verdict, Vec<Event>) {
        if fabric.is_unreachable() {
            return (Verdict::clone(&fabric.verdict()), Vec::new());
        }
        let elapsed = self.recent.add(fabric, settings);
        self.memo.failures = self.recent.failures();
        let mut events = Vec::from_iter(self.follow_master(fabric, elapsed));
        let idle_master = self
            .memo
            .master
            .as_ref()
            .map(|master| (master.guid, master.idle_seconds));
        let evidence = Evidence::new(fabric, settings, &self.recent, idle_master);
        let found = rules::run_all(&evidence)
            .into_iter()
            .filter(|finding| fabric.owns(finding.owner));
        let found: Vec<_> = found
            .map(|finding| Finding {
                silence: settings.silence_of(&finding),
                ..finding
            })
            .collect();
        let findings = self.settle(fabric, found, &mut events);

        let mut coverage = Coverage {
            gaps: fabric.own_gaps().count(),
            ..Coverage::default()
        };
        for entry in fabric.ports().filter(|entry| entry.port.is_up()) {
            coverage.ports += 1;
            coverage.read += usize::from(entry.reading.is_some());
            coverage.compared +=
                usize::from(entry.reading.is_some_and(|reading| reading.rates.is_some()));
        }
        let is_first_look = settings.is_live && coverage.read > 0 && coverage.compared == 0;
        let error =
            is_first_look.then(|| "the counters have been read only once so far".to_owned());
        (Verdict::new(coverage, findings, error), events)
    }

    fn follow_master(&mut self, fabric: &Fabric, elapsed: f64) -> Option<Event> {
        let mut masters = fabric
            .subnet_managers
            .iter()
            .filter(|manager| manager.state == Some(SmState::Master));
        let (now, before) = (
            masters.next().filter(|_| masters.next().is_none())?,
            self.memo.master.take(),
        );
        let same = before
            .as_ref()
            .filter(|before| (before.guid, before.activity) == (now.guid, now.activity));
        self.memo.master = Some(Master {
            guid: now.guid,
            activity: now.activity,
            idle_seconds: same.map_or(0.0, |same| same.idle_seconds + elapsed),
        });
        let [old, new] = [before?.guid, now.guid].map(|guid| End {
            guid: Some(guid),
            port: None,
            name: fabric.topology.name_of(guid),
        });
        (old != new && fabric.owns(None)).then(|| {
            Event::now(Change::SmFailover {
                new_master: new,
                old_master: old,
            })
        })
    }

    fn settle(
        &mut self,
        fabric: &Fabric,
        found: Vec<Finding>,
        events: &mut Vec<Event>,
    ) -> Vec<Finding> {
        let (is_damped, mut streaks) = (
            std::mem::replace(&mut self.has_judged, true),
            BTreeMap::new(),
        );
        let mut holds = |id: &str, sweeps: u32| {
            let streak = self.streaks.get(id).map_or(1, |streak| streak + 1);
            is_damped && streak < sweeps && streaks.insert(id.to_owned(), streak).is_none()
        };
        let mut announce = |change: fn(Box<Finding>) -> Change, finding: &Finding| {
            if finding.severity > Severity::Info && finding.silence.is_none() {
                events.push(Event::now(change(Box::new(finding.clone()))));
            }
        };
        let (mut before, mut open) = (std::mem::take(&mut self.memo.open), Vec::new());
        for mut finding in found {
            let old = before.remove(&finding.id);
            let (old_severity, severity) =
                (old.as_ref().map(|old| old.severity), Some(finding.severity));
            let sweeps = if severity > old_severity {
                SWEEPS_TO_OPEN
            } else {
                SWEEPS_TO_CLOSE
            };
            if severity != old_severity && holds(&finding.id, sweeps) {
                open.extend(old);
                continue;
            }
            finding.since = old
                .as_ref()
                .filter(|_| severity == old_severity)
                .map_or(Some(now()), |old| old.since);
            match &old {
                _ if severity > old_severity => announce(Change::FindingOpened, &finding),
                Some(old) if finding.severity == Severity::Info => {
                    announce(Change::FindingClosed, old)
                }
                _ => {}
            }
            open.push(finding);
        }
        for old in before.into_values() {
            // A port that is down or cannot be read has not been seen to recover.
            let is_unread = |end: &End| {
                let id = end
                    .guid
                    .zip(end.port)
                    .map(|(guid, port)| PortId { guid, port });
                id.is_some_and(|id| {
                    fabric.reading(id).is_none()
                        && fabric
                            .topology
                            .node(id.guid)
                            .is_some_and(|node| node.is_switch())
                        && old
                            .since
                            .is_some_and(|since| now().duration_since(since).as_hours() < 24)
                })
            };
            if old.check == "link_errors" && old.ends.iter().any(is_unread)
                || holds(&old.id, SWEEPS_TO_CLOSE)
            {
                open.push(old);
            } else {
                announce(Change::FindingClosed, &old);
            }
        }
        self.streaks = streaks;
        self.memo.open = open
            .iter()
            .map(|finding| (finding.id.clone(), finding.clone()))
            .collect();
        open
    }
}
