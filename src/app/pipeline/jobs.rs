//! The jobs' part in a sweep: findings and events name them, and the book learns how they fare.

use std::{
    path::PathBuf,
    sync::{Arc, mpsc},
    thread,
    time::Instant,
};

use anyhow::anyhow;
use itertools::Itertools;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::{
    app::config::JobsConfig,
    input::jobs::Listed,
    model::{Change, Fabric, HostRestarts, LoggedEvent, Time, Verdict},
    query::jobs::{Placement, RenameRule},
    state::jobs::JobBook,
};

const SIGHTINGS_AT_ONCE: usize = 2048;

#[derive(Default)]
pub(crate) struct Jobs {
    book: Arc<JobBook>,
    /// A one-shot command's question to the scheduler, which is answered while the fabric is read.
    question: Mutex<Option<Question>>,
}

struct Question {
    answer: mpsc::Receiver<anyhow::Result<Listed>>,
    deadline: Instant,
}

impl Jobs {
    /// `state_dir` is where a daemon keeps the jobs' past.
    pub fn new(state_dir: Option<PathBuf>) -> Self {
        Self {
            book: Arc::new(JobBook::open(state_dir)),
            question: Mutex::default(),
        }
    }

    /// Starts to ask the scheduler, if the config names one.
    pub fn ask_once(config: &JobsConfig, state_dir: Option<PathBuf>) -> Self {
        let jobs = Self::new(state_dir);
        if let Some(source) = config.source.clone() {
            let (sender, answer) = mpsc::channel();
            let deadline = Instant::now() + config.patience();
            let config = config.clone();
            thread::spawn(move || sender.send(config.asker(&source).ask()).ok());
            jobs.book.set_has_scheduler(true);
            *jobs.question.lock() = Some(Question { answer, deadline });
        }
        jobs
    }

    /// It waits for the answer to `ask_once`.
    pub fn book(&self) -> &Arc<JobBook> {
        let mut question = self.question.lock();
        if let Some(Question { answer, deadline }) = question.take() {
            let answer = answer.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let answer =
                answer.unwrap_or_else(|_| Err(anyhow!("the scheduler has not answered in time")));
            self.book.enter_answer(answer, Timestamp::now());
        }
        &self.book
    }

    /// Why `jobs.db` cannot be used, if it cannot.
    pub fn storage_error(&self) -> Option<String> {
        self.book.storage_error()
    }

    /// `None` unless the running jobs are known.
    pub fn place_on<'a>(&self, fabric: &'a Fabric, rules: &[RenameRule]) -> Option<Placement<'a>> {
        let running = self.book().running(Timestamp::now())?;
        Some(Placement::new(fabric, &running, rules))
    }

    pub fn name_in_events(
        &self,
        fabric: &Fabric,
        rules: &[RenameRule],
        events: &mut [LoggedEvent],
    ) {
        if !events.is_empty()
            && let Some(placement) = self.place_on(fabric, rules)
        {
            for event in events {
                event.jobs = Some(placement.touched_by_event(event));
            }
        }
    }

    /// The fabric, with the hosts that run a job. The checks need those only once a link has fallen.
    pub fn mark_busy_hosts(&self, fabric: Fabric, rules: &[RenameRule]) -> Fabric {
        let mut pasts = fabric.past.iter().flat_map(|past| past.ports.values());
        if !pasts.any(|past| past.falls.iter().any(|fall| fall.count > 0)) {
            return fabric;
        }
        let busy_since = self.place_on(&fabric, rules).map(|it| it.busy_since());
        Fabric {
            busy_since: Arc::new(busy_since.unwrap_or_default()),
            ..fabric
        }
    }

    /// Names the jobs in a verdict and in the findings that opened or closed, and notes how each fares.
    pub fn join(
        &self,
        fabric: &Fabric,
        rules: &[RenameRule],
        verdict: Verdict,
        changes: &mut [Change],
    ) -> Verdict {
        if let Some(past) = &fabric.past {
            self.book.set_horizon(past.horizon.timestamp());
        }
        let Some(placement) = self.place_on(fabric, rules) else {
            return verdict;
        };
        for change in changes {
            if let Change::FindingOpened(finding) | Change::FindingClosed(finding) = change {
                finding.jobs = Some(placement.touched_by(finding));
            }
        }
        if let Some(restarts) = HostRestarts::in_sweep(fabric) {
            self.book.enter_restarts(&restarts);
        }
        let verdict = placement.name_jobs(verdict);
        let time = fabric
            .time
            .map_or_else(Timestamp::now, |time| Time::new(time).timestamp());
        // A few at a time, which holds neither them all nor the book for long.
        for some in &placement.sightings(&verdict).chunks(SIGHTINGS_AT_ONCE) {
            self.book
                .enter_sightings(&fabric.name, some.collect(), time);
        }
        verdict
    }
}
