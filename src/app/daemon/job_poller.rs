//! The thread that asks the scheduler for its jobs, and stores them.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use jiff::Timestamp;

use crate::{
    app::{config::Config, pipeline::Context},
    input::jobs::JobSource,
    state::{Fault, FaultLog, jobs::JobBook},
};

/// Dropping it ends the thread. Nothing waits for that, since a file on a dead mount may hold it.
pub(crate) struct JobPoller {
    _lifeline: mpsc::Sender<()>,
}

impl JobPoller {
    pub fn spawn(context: &Context) -> Self {
        let (lifeline, ending) = mpsc::channel();
        let book = context.jobs.book().clone();
        let config = context.config.clone();
        book.set_has_scheduler(config.jobs.source.is_some());
        if let Some(source) = config.jobs.source.clone() {
            thread::spawn(move || poll(&source, &config, &book, &ending));
        }
        Self {
            _lifeline: lifeline,
        }
    }
}

fn poll(source: &JobSource, config: &Config, book: &Arc<JobBook>, ending: &mpsc::Receiver<()>) {
    let mut faults = FaultLog::about("jobs");
    let mut asker = config.jobs.asker(source);
    loop {
        book.expect_answer(config.jobs.patience());
        let answer = asker.ask();
        if ending.try_recv() == Err(mpsc::TryRecvError::Disconnected) {
            return;
        }
        book.enter_answer(answer, Timestamp::now());
        let saved = book.save(config.state.keep_events.get(), Timestamp::now());
        let gap = book
            .gap()
            .map(|gap| Fault::because("cannot list them all", gap));
        let unsaved = saved
            .err()
            .map(|error| Fault::because("cannot store them", format!("{error:#}")));
        faults.update(gap.into_iter().chain(unsaved));
        if ending.recv_timeout(pause(source, config)) != Err(mpsc::RecvTimeoutError::Timeout) {
            return;
        }
    }
}

fn pause(source: &JobSource, config: &Config) -> Duration {
    match source {
        JobSource::Slurm => config.jobs.interval.get(),
        // These cost the scheduler next to nothing.
        JobSource::File(_) | JobSource::Kubernetes => {
            config.jobs.interval.get().min(config.sweep.interval.get())
        }
    }
}
