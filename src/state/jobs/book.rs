//! The running jobs: what the scheduler last said of them, and what the sweeps have seen.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{
    database::{self, MAX_LISTED, Stored},
    family::{self, RunChoice},
    run::Run,
};
use crate::{
    input::jobs::Listed,
    model::{
        HostRestarts, Job, JobId, JobPhase, JobRecord, JobReport, JobSighting, JobState, JobTable,
        printable,
    },
};

/// Jobs outlive their scheduler's outage, so its last list is used for this long.
const LIFETIME_OF_LIST: SignedDuration = SignedDuration::from_mins(10);
/// How often the traffic of the running jobs is stored. Their findings are stored at once.
const STORE_INTERVAL: SignedDuration = SignedDuration::from_secs(60);
const LONGEST_WAIT_FOR_SWEEP: SignedDuration = SignedDuration::from_mins(10);
const MAX_UNSAVED_ENDED: usize = 10_000;
const NO_SCHEDULER: &str =
    "no scheduler is asked; give --jobs slurm or --jobs FILE, or `source` under [jobs]";

/// It is shared by the thread that asks the scheduler, the sweeps and the HTTP server.
#[derive(Default)]
pub(crate) struct JobBook {
    directory: Option<PathBuf>,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    has_scheduler: bool,
    /// When the question that is under way should have been answered.
    deadline: Option<Instant>,
    /// `None` until the scheduler has answered.
    listed_at: Option<Timestamp>,
    /// Why the last question got no answer.
    failure: Option<String>,
    /// Why the last answer may lack some jobs.
    flaw: Option<String>,
    /// Why the file could not be read or written, the last time that this was tried.
    storage_error: Option<String>,
    /// Boxed, since half of the map's room may be empty.
    running: BTreeMap<JobId, Box<Run>>,
    unsaved: BTreeSet<JobId>,
    /// Those that have not been stored yet.
    ended: VecDeque<Run>,
    all_saved_at: Option<Timestamp>,
    /// The last sweep's `Past::horizon`.
    horizon: Timestamp,
}

/// Which jobs to give besides the running ones.
#[derive(Default)]
pub(crate) struct JobQuery<'a> {
    /// Those that have run since then.
    pub since: Option<Timestamp>,
    /// Those that answer to one of these.
    pub words: &'a [String],
    /// Why the last sweep tells nothing of the present.
    pub staleness: Option<&'a str>,
}

impl JobBook {
    /// Takes up the jobs that were running when that directory was last written.
    pub fn open(directory: Option<PathBuf>) -> Self {
        let unfinished = Stored::open(directory.as_deref()).and_then(|stored| stored.unfinished());
        let storage_error = unfinished.as_ref().err().map(|error| format!("{error:#}"));
        let running = unfinished
            .unwrap_or_default()
            .into_iter()
            .map(|run| (run.job.id.clone(), Box::new(run)))
            .collect();
        Self {
            directory,
            pages: Mutex::new(Pages {
                running,
                storage_error,
                ..Pages::default()
            }),
        }
    }

    /// Removing the file is a cure, even while there is no job to store.
    pub fn storage_error(&self) -> Option<String> {
        let error = self.pages.lock().storage_error.clone()?;
        let advice = "if it is damaged, remove it, which loses only the past jobs";
        database::exists(self.directory.as_deref()?).then(|| format!("{error}; {advice}"))
    }

    pub fn has_scheduler(&self) -> bool {
        self.pages.lock().has_scheduler
    }

    pub fn set_has_scheduler(&self, has_scheduler: bool) {
        let mut pages = self.pages.lock();
        pages.has_scheduler = has_scheduler;
        if !has_scheduler {
            pages.listed_at = None;
            pages.close_all();
        }
    }

    /// The scheduler is being asked. After `timeout` that is a gap, even if the asker hangs.
    pub fn expect_answer(&self, timeout: Duration) {
        self.pages.lock().deadline = Some(Instant::now() + timeout);
    }

    pub fn enter_answer(&self, answer: Result<Listed>, now: Timestamp) {
        let listed = match answer {
            Ok(listed) => listed,
            Err(error) => {
                let mut pages = self.pages.lock();
                pages.deadline = None;
                pages.failure = Some(printable(&format!("{error:#}")));
                return;
            }
        };
        let stored_runs = self.stored_runs_of(&listed.jobs);
        let mut pages = self.pages.lock();
        pages.deadline = None;
        pages.failure = None;
        pages.flaw = listed.gap;
        pages.listed_at = Some(now);
        pages.relist(listed.jobs, stored_runs, now);
    }

    /// A job that one list lacked, as a file that was half written does, goes on where it was.
    fn stored_runs_of(&self, jobs: &[Job]) -> BTreeMap<JobId, Run> {
        let new: Vec<&Job> = {
            let pages = self.pages.lock();
            jobs.iter()
                .filter(|job| !pages.running.contains_key(&job.id))
                .collect()
        };
        let Ok(stored) = Stored::open(self.directory.as_deref().filter(|_| !new.is_empty())) else {
            return BTreeMap::new();
        };
        let find = |job: &Job| {
            let run = stored
                .named(&job.id)
                .ok()?
                .into_iter()
                .find(|run| is_run_of(run, job))?;
            Some((job.id.clone(), run))
        };
        new.into_iter().filter_map(find).collect()
    }

    /// `None` if the scheduler's list is missing or too old to go by.
    pub fn running(&self, now: Timestamp) -> Option<Vec<Arc<Job>>> {
        let mut pages = self.pages.lock();
        let age = now.duration_since(pages.listed_at?);
        if pages.silence().is_some() && age > LIFETIME_OF_LIST {
            pages.close_all();
            return None;
        }
        let runs = pages.running_runs().chain(&pages.ended);
        let jobs = runs.filter_map(|run| run.current.clone());
        Some(
            jobs.sorted_by(|a, b| natord::compare(&a.id, &b.id))
                .collect(),
        )
    }

    pub fn set_horizon(&self, horizon: Timestamp) {
        self.pages.lock().horizon = horizon;
    }

    pub fn enter_sightings(&self, fabric: &str, sightings: Vec<JobSighting>, time: Timestamp) {
        let mut pages = self.pages.lock();
        let pages = &mut *pages;
        let lingering = pages.ended.iter_mut().filter(|run| run.current.is_some());
        let mut lingering: BTreeMap<JobId, &mut Run> =
            lingering.map(|run| (run.job.id.clone(), run)).collect();
        for sighting in sightings {
            let id = sighting.id.clone();
            let running = pages.running.get_mut(&id);
            if let Some(run) = running.filter(|run| run.job.start == sighting.start) {
                if run.enter(fabric, sighting, time) {
                    pages.unsaved.insert(id);
                }
            } else if let Some(run) = lingering.get_mut(&id) {
                run.enter(fabric, sighting, time);
                run.end(time);
            }
        }
    }

    /// Takes back what was held against the fabric in the jobs that these restarts ended.
    pub fn enter_restarts(&self, restarts: &HostRestarts) {
        let stored = Stored::open(self.directory.as_deref());
        let stored =
            stored.and_then(|it| it.seen_since(restarts.earliest() - LONGEST_WAIT_FOR_SWEEP));
        let mut pages = self.pages.lock();
        let pages = &mut *pages;
        for run in &mut pages.ended {
            run.excuse(restarts);
        }
        for (id, run) in &mut pages.running {
            if run.is_over() && run.excuse(restarts) {
                pages.unsaved.insert(id.clone());
            }
        }
        // A damaged file is reported when it is next written.
        let mut changed = stored.unwrap_or_default();
        changed.retain_mut(|run| run.has_ended && run.excuse(restarts));
        for run in changed {
            let is_same = |it: &Run| it.job.id == run.job.id && it.job.start == run.job.start;
            if !pages.running_runs().chain(&pages.ended).any(is_same) {
                pages.ended.push_back(run);
            }
        }
    }

    /// Why the scheduler's list is missing, old or incomplete.
    pub fn gap(&self) -> Option<String> {
        self.pages.lock().gap()
    }

    /// The running jobs, if a scheduler is asked.
    pub fn table_of_running(&self, staleness: Option<&str>) -> Option<JobTable> {
        let query = JobQuery {
            staleness,
            ..JobQuery::default()
        };
        self.has_scheduler().then(|| self.table(&query).ok())?
    }

    pub fn table(&self, query: &JobQuery) -> Result<JobTable> {
        let mut stored_runs = Vec::new();
        let mut is_cut = false;
        if query.since.is_some() || !query.words.is_empty() {
            let stored = Stored::open(self.directory.as_deref())?;
            if let Some(since) = query.since {
                stored_runs = stored.seen_since(since)?;
                is_cut = stored_runs.len() == MAX_LISTED;
            }
            for word in query.words {
                stored_runs.extend(stored.named(word)?);
            }
        }
        let pages = self.pages.lock();
        let is_wanted = |run: &&Run| {
            query.since.is_some_and(|since| run.last_seen >= since)
                || query.words.iter().any(|word| run.job.answers_to(word))
        };
        let ended = pages
            .ended
            .iter()
            .rev()
            .filter(is_wanted)
            .chain(&stored_runs);
        let is_running = |run: &&Run| {
            let running = pages.running.get(&run.job.id);
            running.is_some_and(|it| it.job.start == run.job.start)
        };
        let ended = ended.filter(|run| !is_running(run));
        let ended = ended.unique_by(|run| (&run.job.id, run.job.start));
        let runs = pages.running_runs().chain(ended);
        let runs = runs.sorted_by(|a, b| natord::compare(&a.job.id, &b.job.id));
        let records = runs.map(|run| run.record(pages.state_of(run), query.staleness));
        let cut = || format!("only the newest {MAX_LISTED} jobs are listed; give a later --since");
        Ok(JobTable {
            records: records.collect(),
            gap: if pages.has_scheduler {
                pages.gap().or(is_cut.then(cut))
            } else {
                Some(NO_SCHEDULER.to_owned())
            },
        })
    }

    /// The verdict on the last run of each part that answers to that word.
    pub fn report(&self, word: &str, staleness: Option<&str>) -> Result<Option<JobReport>> {
        self.report_on_run(word, RunChoice::Last, staleness)
    }

    pub fn report_on_run(
        &self,
        word: &str,
        choice: RunChoice,
        staleness: Option<&str>,
    ) -> Result<Option<JobReport>> {
        family::report_on(word, self.reports_of(word, staleness)?, choice)
    }

    /// The newest of the runs that have ended, of which some have that text in their id, name or
    /// user. Those that are not stored yet come whatever they have.
    pub fn ended_holding(&self, text: &str) -> Result<Vec<JobRecord>> {
        let stored = Stored::open(self.directory.as_deref())?.holding(text)?;
        let pages = self.pages.lock();
        let runs = pages
            .ended
            .iter()
            .rev()
            .chain(stored.iter().filter(|run| run.has_ended));
        Ok(runs
            .map(|run| run.record(pages.state_of(run), None))
            .collect())
    }

    /// Every run that answers to that word.
    pub fn records_of(&self, word: &str) -> Result<Vec<JobRecord>> {
        Ok(self
            .reports_of(word, None)?
            .into_iter()
            .map(|it| it.job)
            .collect())
    }

    fn reports_of(&self, word: &str, staleness: Option<&str>) -> Result<Vec<JobReport>> {
        let stored = Stored::open(self.directory.as_deref()).and_then(|it| it.named(word));
        let pages = self.pages.lock();
        let in_memory = pages.running_runs().chain(pages.ended.iter().rev());
        let in_memory: Vec<&Run> = in_memory.filter(|run| run.job.answers_to(word)).collect();
        // A damaged file must not hide the present.
        let stored = stored.or_else(|error| {
            if in_memory.is_empty() {
                Err(error)
            } else {
                Ok(Vec::new())
            }
        })?;
        let runs = in_memory.into_iter().chain(&stored);
        let report_on = |run: &Run| {
            let mut report = run.report(pages.state_of(run), staleness);
            report.verdict.jobs_gap = pages.gap().filter(|_| !run.has_ended);
            report
        };
        Ok(runs
            .unique_by(|run| (&run.job.id, run.job.start))
            .map(report_on)
            .collect())
    }

    /// Why `report` finds no such job, and what to do.
    pub fn words_on_unknown(&self, word: &str) -> String {
        let word = printable(word);
        match self.gap() {
            Some(gap) => format!("found no job {word}; {gap}"),
            None if let Some(time) = self.pages.lock().listed_at => format!(
                "found no job {word} in the list of {time:.0}; it may have started since, or have ended with no daemon to see it"
            ),
            None => format!("found no job {word}; {NO_SCHEDULER}"),
        }
    }

    /// Stores what has changed, and drops the jobs that ended longer ago than `keep`.
    pub fn save(&self, keep: Duration, now: Timestamp) -> Result<()> {
        let is_all_due = self
            .pages
            .lock()
            .all_saved_at
            .is_none_or(|at| now.duration_since(at).abs() >= STORE_INTERVAL);
        self.save_runs(is_all_due, keep, now)
    }

    pub fn save_all(&self, keep: Duration, now: Timestamp) -> Result<()> {
        self.save_runs(true, keep, now)
    }

    fn save_runs(&self, is_all: bool, keep: Duration, now: Timestamp) -> Result<()> {
        let Some(directory) = &self.directory else {
            return Ok(());
        };
        let mut pages = self.pages.lock();
        let unsaved = std::mem::take(&mut pages.unsaved);
        let changed = pages
            .running_runs()
            .filter(|run| is_all || unsaved.contains(&run.job.id));
        // The start that a row is known by is not final until the job runs.
        let changed = changed.filter(|run| run.job.phase != JobPhase::Starting);
        let changed: Vec<JobId> = changed.map(|run| run.job.id.clone()).collect();
        let ended: Vec<Run> = pages.ended.iter().cloned().collect();
        let ended_count = pages
            .ended
            .iter()
            .take_while(|run| run.current.is_none())
            .count();
        let horizon = pages.horizon.min(now);
        drop(pages);
        if ended.is_empty() && changed.is_empty() {
            return Ok(());
        }
        // The sweeps must not wait for the disk, so it writes copies, one at a time.
        let running = changed
            .iter()
            .filter_map(|id| self.pages.lock().running.get(id).map(|run| Run::clone(run)));
        let runs = ended.into_iter().chain(running).update(Run::close);
        let oldest_kept = horizon.checked_sub(keep).unwrap_or(Timestamp::UNIX_EPOCH);
        let saved = database::save(directory, runs, oldest_kept);

        let mut pages = self.pages.lock();
        pages.storage_error = saved.as_ref().err().map(|error| format!("{error:#}"));
        match saved {
            Ok(()) => {
                let ended_count = ended_count.min(pages.ended.len());
                pages.ended.drain(..ended_count);
                if is_all {
                    pages.all_saved_at = Some(now);
                }
            }
            Err(_) => pages.unsaved.extend(unsaved),
        }
        saved
    }
}

fn is_run_of(run: &Run, job: &Job) -> bool {
    let is_start_in_flux = job.phase == JobPhase::Completing || run.job.phase == JobPhase::Starting;
    run.job.id == job.id && (run.job.start == job.start || is_start_in_flux)
}

impl Pages {
    fn running_runs(&self) -> impl Iterator<Item = &Run> {
        self.running.values().map(Box::as_ref)
    }

    fn close_all(&mut self) {
        self.running.values_mut().for_each(|run| run.close());
    }

    fn relist(&mut self, jobs: Vec<Job>, mut stored_runs: BTreeMap<JobId, Run>, now: Timestamp) {
        let mut before = std::mem::take(&mut self.running);
        for job in jobs {
            let id = job.id.clone();
            let known = if before.get(&id).is_some_and(|run| is_run_of(run, &job)) {
                before.remove(&id)
            } else {
                self.unsaved.insert(id.clone());
                let position = self.ended.iter().rposition(|run| is_run_of(run, &job));
                position
                    .and_then(|position| self.ended.remove(position))
                    .or(stored_runs.remove(&id))
                    .map(Box::new)
            };
            let run = match known {
                Some(mut run) => {
                    run.relist(job, now);
                    run
                }
                None => Box::new(Run::new(job, now)),
            };
            self.running.insert(id, run);
        }
        // No sweep has come for these.
        for run in self.ended.iter_mut().filter(|run| run.current.is_some()) {
            if run
                .ended_by
                .is_some_and(|end| now.duration_since(end) > LONGEST_WAIT_FOR_SWEEP)
            {
                run.give_up_on_last_sweep();
            }
        }
        for mut run in before.into_values() {
            run.end(now);
            self.ended.push_back(*run);
        }
        self.ended
            .drain(..self.ended.len().saturating_sub(MAX_UNSAVED_ENDED));
    }

    /// Why there is no fresh list.
    fn silence(&self) -> Option<&str> {
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline)
        {
            return Some("the scheduler has not answered in time");
        }
        if self.failure.is_none() && self.listed_at.is_none() {
            return Some("the scheduler has not answered yet");
        }
        self.failure.as_deref()
    }

    fn gap(&self) -> Option<String> {
        if !self.has_scheduler {
            return None;
        }
        match (self.silence(), self.listed_at) {
            (Some(why), Some(time)) => Some(format!("the list of jobs is from {time:.0}: {why}")),
            (Some(why), None) => Some(format!("no jobs are known: {why}")),
            (None, _) => self.flaw.clone(),
        }
    }

    fn state_of(&self, run: &Run) -> JobState {
        if run.is_over() {
            JobState::Ended
        } else if self.silence().is_some() {
            JobState::Unknown
        } else if run.job.phase == JobPhase::Suspended {
            JobState::Suspended
        } else {
            JobState::Running
        }
    }
}
