//! Questions about random past periods, whose answers are held to what the witness said back then.

use std::{collections::BTreeSet, path::Path};

use jiff::{SignedDuration, Timestamp};

use super::{
    cast::CAST,
    promises::{Expected, Kept, is_at, may_report, reports, require, warnings_in},
    story::Runner,
    testimony::{Fault, Kind, Place},
    truth::Truth,
};
use crate::{
    model::{Judged, Period, Status, Time, Verdict},
    query::AskedPeriod,
    state::CablingCache,
    ui::view::Archive,
};

const QUESTIONS: usize = 6;
/// A finding may begin two sweeps before the one that shows it, and ends with the one that lacks it.
const SWEEPS_OF_DOUBT: usize = 2;

/// What was so at one sweep that gave a verdict.
struct Memory {
    time: Timestamp,
    lasting: Vec<Fault>,
    possible: BTreeSet<Fault>,
    /// By cable: how often it has gone down so far, and how often beyond doubt with no restart.
    falls: Vec<usize>,
    bounces: Vec<usize>,
    /// By cable: whether each of its falls has had time to show.
    is_settled: Vec<bool>,
    /// Whether it follows a sweep that was cut short, or leant on a limit of the manual.
    is_in_doubt: bool,
}

pub(super) struct Hindsight {
    memories: Vec<Memory>,
    runner: Runner,
    random: fastrand::Rng,
    /// The same times then come twice, and a question about them means both.
    has_clock_gone_back: bool,
    /// Kept through the story, so that a stale copy would show.
    cabling: CablingCache,
}

impl Hindsight {
    pub fn new(runner: Runner) -> Self {
        Self {
            memories: Vec::new(),
            runner,
            random: fastrand::Rng::with_seed(1),
            has_clock_gone_back: false,
            cabling: CablingCache::default(),
        }
    }

    pub fn remember(
        &mut self,
        judged: &Judged,
        expected: &Expected,
        truth: &Truth,
        is_clear: bool,
    ) {
        let time = Time::new(judged.fabric.time.expect("a time")).timestamp();
        self.has_clock_gone_back |= self.memories.last().is_some_and(|last| last.time > time);
        let now = &expected.recent[0];
        self.memories.push(Memory {
            time,
            lasting: expected.lasting(),
            possible: expected
                .recent
                .iter()
                .flat_map(|it| it.possible.clone())
                .collect(),
            falls: truth.cables.iter().map(|cable| cable.falls.len()).collect(),
            bounces: now.bounces.clone(),
            is_settled: now.is_settled.clone(),
            is_in_doubt: !is_clear || expected.recent.iter().any(|it| it.possible != now.possible),
        });
    }

    pub fn ask(&mut self, directory: &Path) -> Kept {
        let Some(last) = self.memories.last().filter(|_| !self.has_clock_gone_back) else {
            return Ok(());
        };
        let archive = Archive {
            directory,
            fabric: None,
            now: last.time,
            cabling: &self.cabling,
        };
        for _ in 0..QUESTIONS {
            let first = self.random.usize(..self.memories.len());
            let longest = [1, 4, 40][self.random.usize(..3)];
            let last = (first + self.random.usize(..longest)).min(self.memories.len() - 1);
            let period = Period {
                since: self.memories[first].time,
                until: self.memories[last].time,
            };
            let hosts = CAST
                .machines
                .iter()
                .enumerate()
                .filter(|(_, it)| !it.is_switch);
            let (machine, host) = self
                .random
                .choice(hosts.collect::<Vec<_>>())
                .expect("a host");
            let question = Question {
                all: &self.memories,
                first,
                last,
                runner: self.runner,
            };
            let answer_on = |words: &[String]| {
                let asked = AskedPeriod {
                    since: period.since,
                    until: Some(period.until),
                };
                archive
                    .verdict(words, asked)
                    .map_err(|error| format!("{error:#}"))
            };
            let on_fabric = answer_on(&[])?;
            let on_host = answer_on(std::slice::from_ref(&host.name))?;
            let kept = question
                .check_watch(&on_fabric)
                .and_then(|()| question.check_findings(&on_fabric))
                .and_then(|()| question.check_host(&on_host, machine));
            kept.map_err(|it| format!("from verdict {} to {}, {it}", first + 1, last + 1))?;
        }
        Ok(())
    }
}

/// About the time from one sweep to another.
struct Question<'a> {
    all: &'a [Memory],
    first: usize,
    last: usize,
    runner: Runner,
}

impl Question<'_> {
    fn inside(&self) -> &[Memory] {
        &self.all[self.first..=self.last]
    }

    fn around(&self) -> &[Memory] {
        let last = (self.last + SWEEPS_OF_DOUBT).min(self.all.len() - 1);
        &self.all[self.first.saturating_sub(SWEEPS_OF_DOUBT)..=last]
    }

    /// The manual gives three intervals for a daemon, and a quarter of an hour for cron.
    fn check_watch(&self, verdict: &Verdict) -> Kept {
        let unwatched = &verdict.period.as_ref().ok_or("no period")?.unwatched;
        let [surely_watched, surely_not] = match self.runner {
            Runner::Daemon => [30, 120],
            Runner::Cron { .. } => [900, 1800],
        }
        .map(SignedDuration::from_secs);
        for pair in self.inside().windows(2) {
            let pause = pair[1].time.duration_since(pair[0].time);
            let since = pair[0].time + pause / 2;
            let middle = Period {
                since,
                until: since,
            };
            let is_unwatched = unwatched.iter().any(|it| it.overlaps(middle));
            let is_right = if is_unwatched {
                pause > surely_watched
            } else {
                pause < surely_not
            };
            require(is_right, || {
                format!("the watch is wrong about a pause of {pause:#}")
            })?;
        }
        require(
            unwatched.is_empty() || verdict.status >= Status::Unknown,
            || format!("{} for a time that was not watched", verdict.status),
        )
    }

    fn check_findings(&self, verdict: &Verdict) -> Kept {
        let warnings = warnings_in(verdict);
        // A bounce counts only in the period of its fall, and `check_host` looks at those.
        let lasting = self.inside().iter().flat_map(|it| &it.lasting);
        for &fault in lasting.filter(|fault| fault.kind != Kind::Bounced) {
            let is_reported = warnings.iter().any(|it| reports(it, fault));
            require(is_reported, || {
                format!("hindsight has missed: {}", fault.in_words())
            })?;
        }
        let around = self.around();
        for finding in warnings {
            let mut possible = around.iter().flat_map(|it| &it.possible);
            let is_true = possible.any(|&fault| may_report(finding, fault));
            let is_waived = around.iter().any(|it| it.is_in_doubt)
                && ["node_silent", "link_lost"].contains(&finding.check.as_ref());
            require(is_true || is_waived, || {
                format!("false alarm in hindsight: {}", finding.id)
            })?;
        }
        Ok(())
    }

    fn check_host(&self, verdict: &Verdict, machine: usize) -> Kept {
        let name = &CAST.machines[machine].name;
        let (first, last) = (&self.all[self.first], &self.all[self.last]);
        let warnings = warnings_in(verdict);
        for cable in CAST.cables_of(machine) {
            let place = Place::Cable(cable);
            let has_fault = self
                .inside()
                .iter()
                .flat_map(|it| &it.lasting)
                .any(|it| it.place == place && it.kind != Kind::Bounced);
            let has_bounced = last.bounces[cable] > first.bounces[cable];
            let is_blamed = warnings
                .iter()
                .any(|it| is_at(it, place) || it.hosts.contains(name));
            require(is_blamed || !(has_fault || has_bounced), || {
                format!(
                    "{name} is {} in hindsight, despite {}",
                    verdict.status,
                    CAST.cable_name(cable)
                )
            })?;
        }

        let around = self.around();
        let (before, after) = (&around[0], &around[around.len() - 1]);
        let is_quiet = |cable: usize| {
            before.falls[cable] == after.falls[cable]
                && around.iter().all(|it| it.is_settled[cable])
        };
        let is_sound = CAST.cables_of(machine).all(is_quiet)
            && around.iter().all(|it| {
                !it.is_in_doubt && it.possible.iter().all(|fault| fault.kind == Kind::Bounced)
            });
        require(!is_sound || warnings.is_empty(), || {
            format!("{name} is blamed in hindsight by {}", warnings[0].id)
        })
    }
}
