//! Turning one verdict after another into stretches and episodes, for questions about the past.
//!
//! A sweep vouches for the time since the one before it. What it finds may have begun at any time
//! in there, and what it lacks may have lasted until then.

use std::{hash::BuildHasher, sync::Arc, time::Duration};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::entry::{Entry, EpisodeKey};
use crate::model::{CheckKind, End, Finding, Period, Severity, Stretch, Time, Verdict, Watcher};

/// How old the stored words of an open episode may get, such as "down for 3 min".
const REWORDING_INTERVAL: Duration = Duration::from_mins(5);

/// Where one fabric's chronicle has got to.
#[derive(Debug, Default)]
pub(super) struct Chronicler {
    pub last: Option<Stretch>,
    /// The hashes of the open episodes.
    pub open: FxHashSet<i64>,
    /// When the sweep before the last began, if it is of the same watch.
    before_last: Option<Time>,
    last_verdict: Option<Arc<Verdict>>,
    reworded_at: Time,
}

/// A sweep that has been judged.
pub(super) struct JudgedSweep<'a> {
    pub fabric: &'a str,
    pub began: Time,
    pub ended: Time,
    pub watcher: Watcher,
    pub verdict: &'a Arc<Verdict>,
}

impl Chronicler {
    pub fn follow(&mut self, sweep: &JudgedSweep, entries: &mut Vec<Entry>) {
        let last = self.last.filter(|last| is_continued_by(last, sweep));
        if last.is_none() {
            self.break_off(sweep.fabric, entries);
        }
        let previous = last.map(|last| Time::from(last.period.until));
        self.follow_findings(sweep, previous, entries);

        let coverage = sweep.verdict.coverage;
        let since = match last {
            Some(last) if last.coverage == coverage && last.watcher == sweep.watcher => {
                last.period.since
            }
            Some(last) => last.period.until,
            None => sweep.began.timestamp(),
        };
        let until = sweep.began.timestamp();
        let stretch = Stretch {
            period: Period { since, until },
            coverage,
            watcher: sweep.watcher,
        };
        let fabric = sweep.fabric.to_owned();
        entries.push(Entry::Stretch { fabric, stretch });
        self.last = Some(stretch);
        self.before_last = previous;
        self.last_verdict = Some(sweep.verdict.clone());
    }

    fn break_off(&mut self, fabric: &str, entries: &mut Vec<Entry>) {
        if let Some(verdict) = self.last_verdict.take() {
            let findings = chronicled(&verdict).into_iter();
            entries.extend(findings.map(|(hash, it)| reworded(fabric, hash, it)));
        }
        let fabric = fabric.to_owned();
        entries.push(Entry::Interrupted { fabric });
        *self = Self::default();
    }

    /// `previous` is when the last sweep began, if this one vouches for the time since.
    fn follow_findings(
        &mut self,
        sweep: &JudgedSweep,
        previous: Option<Time>,
        entries: &mut Vec<Entry>,
    ) {
        let current = chronicled(sweep.verdict);
        let ended: Vec<i64> = self
            .open
            .extract_if(|it| !current.contains_key(it))
            .collect();
        let last_verdict = self.last_verdict.as_ref().filter(|_| !ended.is_empty());
        let last_seen = last_verdict.map(|it| chronicled(it)).unwrap_or_default();
        for hash in ended {
            entries.extend(
                last_seen
                    .get(&hash)
                    .map(|it| reworded(sweep.fabric, hash, it)),
            );
            entries.push(Entry::Closed {
                episode: key(sweep.fabric, hash),
                until: sweep.ended,
            });
        }

        let are_words_old = sweep.ended.since(self.reworded_at) >= REWORDING_INTERVAL;
        if are_words_old {
            self.reworded_at = sweep.ended;
        }
        for finding in findings_in(sweep.verdict) {
            let hash = hash_of(finding);
            if self.open.insert(hash) {
                entries.push(Entry::Opened {
                    episode: key(sweep.fabric, hash),
                    since: self.onset_of(finding, sweep, previous),
                    finding: Box::new(finding.clone()),
                });
            } else if are_words_old {
                entries.push(reworded(sweep.fabric, hash, finding));
            }
        }
    }

    /// The earliest time at which the finding, as it is now, may have been so.
    fn onset_of(&self, finding: &Finding, sweep: &JudgedSweep, previous: Option<Time>) -> Time {
        let Some(previous) = previous else {
            return sweep.began;
        };
        let last_sweep = previous.timestamp()..sweep.ended.timestamp();
        let awaited_second_sweep = finding.since.is_some_and(|it| last_sweep.contains(&it));
        let earlier = self.before_last.filter(|_| awaited_second_sweep);
        earlier.unwrap_or(previous)
    }
}

fn is_continued_by(last: &Stretch, sweep: &JudgedSweep) -> bool {
    let last_began = Time::from(last.period.until);
    let longest_pause = last.watcher.longest_pause.min(sweep.watcher.longest_pause);
    sweep.verdict.error.is_none()
        && last_began <= sweep.began
        && sweep.began.since(last_began) <= longest_pause
}

/// Information is left out, but for a lost link, which is a warning to its own host.
fn findings_in(verdict: &Verdict) -> impl Iterator<Item = &Finding> {
    let all = verdict.all_findings();
    let of_faults = all.filter(|it| !it.members.is_empty());
    of_faults
        .filter(|it| it.severity > Severity::Info || it.check == CheckKind::LinkLost)
        .chain(&verdict.census.unread)
}

fn chronicled(verdict: &Verdict) -> FxHashMap<i64, &Finding> {
    findings_in(verdict).map(|it| (hash_of(it), it)).collect()
}

/// Another release may hash differently, which only starts new episodes.
fn hash_of(finding: &Finding) -> i64 {
    let lasting = (
        &finding.id,
        finding.severity as u8,
        finding.since,
        finding.silence.as_ref().map(|silence| &silence.reason),
        finding.members.len(),
        Vec::from_iter(finding.ends.iter().map(End::place)),
        &finding.impact,
    );
    FxBuildHasher.hash_one(lasting).cast_signed()
}

fn key(fabric: &str, hash: i64) -> EpisodeKey {
    let fabric = fabric.to_owned();
    EpisodeKey { fabric, hash }
}

fn reworded(fabric: &str, hash: i64, finding: &Finding) -> Entry {
    Entry::Reworded {
        episode: key(fabric, hash),
        words: finding.cause.clone(),
    }
}
