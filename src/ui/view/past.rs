//! `check --since`, from a state directory, for the command itself and for a daemon's client.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    model::{
        Alterations, Chronicle, Coverage, JobRecord, JobReport, Period, Tenure, Verdict,
        WatchedPeriod, WholeFabrics,
        plant::{Directory, SelectError, Selection, only_fabric},
    },
    query::{AskedPeriod, Subjects, verdict_on_period},
    state::{
        CablingCache,
        jobs::{JobBook, RunChoice},
        read_alterations, read_chronicle, read_sampled_ports, read_tenures,
    },
};

/// A state directory, as seen at one time.
pub(crate) struct Archive<'a> {
    pub directory: &'a Path,
    /// The only one to look at.
    pub fabric: Option<&'a str>,
    pub now: Timestamp,
    pub cabling: &'a CablingCache,
}

pub(super) fn read_past(
    directory: &Path,
    period: Period,
    fabric: Option<&str>,
) -> Result<Chronicle> {
    let alterations = Arc::new(read_alterations(directory)?);
    of_only(
        fabric,
        read_chronicle(directory, period, &WholeFabrics, alterations)?,
    )
}

fn of_only(fabric: Option<&str>, mut chronicle: Chronicle) -> Result<Chronicle> {
    chronicle.fabrics = only_fabric(chronicle.fabrics, fabric, |it| &it.name)?;
    Ok(chronicle)
}

/// The words that are no serials.
pub(super) fn names_among(words: &[String], tenures: &[Tenure]) -> Vec<String> {
    let is_name = |word: &&String| !tenures.iter().any(|it| it.is_of(word));
    words.iter().filter(is_name).cloned().collect()
}

impl Archive<'_> {
    /// With no words it is about all the fabrics. An unknown name is a `SelectError`.
    pub fn verdict(&self, words: &[String], asked: AskedPeriod) -> Result<Verdict> {
        if words.is_empty() {
            let period = asked.up_to(self.now);
            let chronicle = read_past(self.directory, period, self.fabric)?;
            return Ok(verdict_on_period(&chronicle, None, asked, self.now));
        }
        let tenures = read_tenures(self.directory, words)?;
        let names = names_among(words, &tenures);
        let mut parts = Vec::new();
        if !names.is_empty() {
            parts.push(self.verdict_about(asked, |directory, _| directory.select(&names))?);
        }
        for tenure in tenures.iter().rev() {
            parts.extend(self.tenure(tenure, asked)?);
        }
        let nowhere = || {
            let error = format!("that cable was in no port {}", asked.up_to(self.now));
            Verdict {
                period: Some(WatchedPeriod::new(asked.up_to(self.now), [])),
                ..Verdict::new(Coverage::default(), Vec::new(), Some(error))
            }
        };
        Ok(Verdict {
            about: words.to_vec(),
            ..parts
                .into_iter()
                .reduce(with_earlier)
                .unwrap_or_else(nowhere)
        })
    }

    /// `None` if the cable was not in that port at any time of the period.
    fn tenure(&self, tenure: &Tenure, asked: AskedPeriod) -> Result<Option<Verdict>> {
        let (Some(port), Some(asked)) = (tenure.end.port_id(), asked.within(tenure.period)) else {
            return Ok(None);
        };
        let word = [format!("{}:{}", port.guid, port.port)];
        let verdict = self.verdict_about(asked, |directory, _| directory.select(&word))?;
        Ok(Some(verdict))
    }

    /// The verdict on the hosts of a job, for as much of the period as each of its runs had them.
    pub fn job(&self, book: &JobBook, word: &str, asked: AskedPeriod) -> Result<JobReport> {
        let period = asked.up_to(self.now);
        let report = book.report_on_run(word, RunChoice::LastIn(period), None)?;
        let report = report.ok_or_else(|| SelectError::NoSuchJob {
            word: word.to_owned(),
        })?;
        let mut verdict = self.run(&report.job, asked)?;

        let mut runs = book.records_of(word)?;
        runs.retain(|run| run.job.user == report.job.job.user && run.life().overlaps(period));
        let by_part = runs.iter().into_group_map_by(|run| run.job.part_name());
        for mut runs in by_part.into_values() {
            runs.sort_by_key(|run| run.life().until);
            for earlier in runs.iter().rev().skip(1) {
                verdict = with_earlier(verdict, self.run(earlier, asked)?);
            }
        }
        verdict.about.clone_from(&report.verdict.about);
        Ok(report.with_verdict(verdict))
    }

    fn run(&self, job: &JobRecord, asked: AskedPeriod) -> Result<Verdict> {
        let period = asked.up_to(self.now);
        let life = job.life().within(period).unwrap_or(period);
        let asked = AskedPeriod {
            since: life.since,
            until: if job.ended_by.is_some() {
                Some(life.until)
            } else {
                asked.until
            },
        };
        // A job that no sweep has seen has only the scheduler's names.
        let names: &[String] = if job.fabric_hosts.is_empty() {
            &job.job.hosts
        } else {
            &job.fabric_hosts
        };
        self.verdict_about(asked, |directory, alterations| {
            let names: Vec<String> = alterations.all_hosts_now(names, life.since, &BTreeSet::new());
            let mut selection = directory.select_hosts(&names);
            selection.unknown.extend(job.unmatched.iter().cloned());
            Ok(selection)
        })
    }

    fn verdict_about(
        &self,
        asked: AskedPeriod,
        select: impl FnOnce(&Directory, &Alterations) -> Result<Selection, SelectError>,
    ) -> Result<Verdict> {
        let period = asked.up_to(self.now);
        let cabling = self.cabling.during(self.directory, period)?;
        let alterations = &cabling.alterations;
        let plants = cabling.plants.iter().collect();
        let plants = only_fabric(plants, self.fabric, |it| &it.fabric.name)?;
        let directory =
            Directory::of_known_plants(&plants).with_former_names(alterations, period.since);
        let selection = select(&directory, alterations)?;
        let mut subjects = Subjects::new(&plants, selection, alterations);
        let chronicle = read_chronicle(self.directory, period, &subjects, alterations.clone())?;
        let chronicle = of_only(self.fabric, chronicle)?;
        let mut stretches = chronicle.fabrics.iter().flat_map(|it| &it.stretches);
        if stretches.any(|it| it.watcher.is_shard) {
            subjects.sampled = Some(read_sampled_ports(self.directory)?.into_iter().collect());
        }
        Ok(verdict_on_period(
            &chronicle,
            Some(&subjects),
            asked,
            self.now,
        ))
    }
}

/// For the runs of a job, or the stays of a cable. The coverage stays that of the last.
fn with_earlier(last: Verdict, earlier: Verdict) -> Verdict {
    let mut findings = [
        last.findings,
        last.silenced,
        earlier.findings,
        earlier.silenced,
    ]
    .concat();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let findings = findings.into_iter();
    let findings = findings.unique_by(|it| (it.id.clone(), it.silence.is_some()));
    let period = last.period.zip(earlier.period).map(|(last, earlier)| {
        let period = Period {
            since: earlier.period.since.min(last.period.since),
            until: earlier.period.until.max(last.period.until),
        };
        let watched_seconds = earlier.watched_seconds + last.watched_seconds;
        WatchedPeriod {
            period,
            watched_seconds: watched_seconds.min(period.length().as_secs_f64()),
            unwatched: [earlier.unwatched, last.unwatched].concat(),
        }
    });
    Verdict {
        period,
        ..Verdict::new(
            last.coverage,
            findings.collect(),
            last.error.or(earlier.error),
        )
    }
}
