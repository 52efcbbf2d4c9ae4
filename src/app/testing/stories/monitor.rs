//! ibmon as a story runs it: the daemon's own loop, or the steps of `ibmon check` from cron.

use std::{
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;

use super::{
    cast::CAST,
    draining::CLEAN_FOR,
    story::{Runner, Silence, Story},
};
use crate::{
    app::{
        daemon::Worker,
        pipeline::{Context, EVERY_PORT, Mode},
        testing::{Lab, Rig, World, job},
    },
    input::values::{Interval, Retention, Threshold},
    judge::Settings,
    model::{Job, Judged, LoggedEvent, PlannedWork},
    output::writer::Publisher,
    state::{jobs::JobBook, read_events, silences},
};

pub(super) const SWEEP_INTERVAL_SECONDS: u64 = 10;
/// Shorter than the default, so that stories outlast it.
pub(super) const HOST_GRACE_SECONDS: u64 = 180;
pub(super) const PHY_INTERVAL_SECONDS: u64 = 60;
/// Longer than any story, and shorter than the longest step of its clock.
const EVENTS_KEPT_FOR: Duration = Duration::from_hours(300 * 24);
/// Each host runs a job that is named after it, and so do these together.
pub(super) const WIDE_JOB: &str = "gpu1,io2";

/// What a kill unwinds the stack with.
pub(super) struct Killed;

pub(super) struct Monitor {
    rig: Rig,
    runner: Runner,
    daemon: Option<Daemon>,
    events_read: usize,
}

struct Daemon {
    worker: Worker,
    publisher: Publisher,
}

impl Monitor {
    pub fn new(story: &Story, world: World) -> Self {
        let mut rig = Rig::new(world);
        // Waiting for a disk would take most of the time.
        rig.dir = tempfile::tempdir_in("/dev/shm").expect("a directory in memory");
        rig.config.check.host_grace = Retention(Duration::from_secs(HOST_GRACE_SECONDS));
        // No verdict may need a regular discovery.
        rig.config.sweep.discover_interval = Interval(Duration::from_hours(1));
        if story.resets_counters {
            rig.config.sweep.reset_threshold = Threshold::Percent(80);
        }
        rig.config.state.keep_events = Retention(EVENTS_KEPT_FOR);
        rig.config.drain.clean_for = CLEAN_FOR;
        rig.config.phy.enabled = story.reads_phy;
        rig.config.phy.interval = Interval(Duration::from_secs(PHY_INTERVAL_SECONDS));
        let hosts = CAST.machines.iter().filter(|machine| !machine.is_switch);
        let job_on = |hosts: &str, is_busy: bool| {
            Arc::new(Job {
                start: (!is_busy).then_some(Timestamp::MAX),
                ..Job::clone(&job(hosts, hosts))
            })
        };
        let mut jobs: Vec<_> = hosts
            .map(|host| job_on(&host.name, host.is_busy()))
            .collect();
        jobs.push(job_on(WIDE_JOB, false));
        rig.run_jobs(&jobs);
        Self {
            rig,
            runner: story.runner,
            daemon: None,
            events_read: 0,
        }
    }

    pub fn lab(&self) -> &Lab {
        &self.rig.lab
    }

    pub fn jobs(&self) -> &Arc<JobBook> {
        self.rig.jobs.book()
    }

    pub fn settings(&self) -> Settings {
        self.rig
            .config
            .check_settings(&Default::default())
            .expect("the config's files")
    }

    pub fn set_silences(&self, all: &[Silence]) {
        let work_of = |(id, silence): (u64, &Silence)| {
            let (what, check) = match *silence {
                Silence::Host { machine } => (CAST.machines[machine].name.clone(), None),
                Silence::Cable { cable, check } => {
                    let plug = CAST.cables[cable][0];
                    let leaf = &CAST.machines[plug.machine].name;
                    (format!("{leaf}:{}", plug.port), Some(check.into()))
                }
            };
            PlannedWork {
                id,
                what: vec![what],
                check,
                by: None,
                fabric: None,
                reason: format!("work {id}"),
                until: "9000-01-01T00:00:00Z".parse().expect("a time"),
            }
        };
        let directory = self.state_dir();
        let replace =
            |file: &mut silences::Silences| file.silences = (1..).zip(all).map(work_of).collect();
        silences::edit(&directory, replace).expect("the silences");
    }

    pub fn state_dir(&self) -> PathBuf {
        self.rig.dir.path().join("state")
    }

    pub fn stop(&mut self) {
        self.daemon = None;
    }

    pub fn reboot(&mut self) {
        self.rig.boot_id.push('+');
    }

    /// Lets the time pass until the next sweep is about to begin.
    pub fn await_turn(&mut self) {
        match (self.runner, &mut self.daemon) {
            (Runner::Cron { seconds }, _) => self.rig.lab.pass(seconds),
            (Runner::Daemon, None) => self.rig.lab.pass(SWEEP_INTERVAL_SECONDS),
            (Runner::Daemon, Some(daemon)) => {
                while !daemon.worker.is_sweep_due() {
                    daemon.worker.step().expect("a local port");
                }
            }
        }
    }

    /// Starts ibmon if it is not running. The result is `None` if it was killed before it had a
    /// verdict.
    pub fn sweep(&mut self) -> Option<Judged> {
        let mut judged = None;
        let ran = panic::catch_unwind(AssertUnwindSafe(|| match self.runner {
            Runner::Daemon => self.sweep_as_daemon(),
            Runner::Cron { .. } => self.check_from_cron(&mut judged),
        }));
        if let Some(daemon) = &self.daemon {
            let published = daemon.publisher.latest().values().next().cloned();
            judged = published.map(|latest| Judged {
                fabric: latest.fabric,
                verdict: latest.verdict,
            });
            daemon.publisher.withdraw(daemon.worker.pipeline.name());
        }
        match ran {
            Ok(()) => {}
            Err(cause) if cause.is::<Killed>() => self.stop(),
            Err(cause) => panic::resume_unwind(cause),
        }
        judged
    }

    fn sweep_as_daemon(&mut self) {
        let rig = &self.rig;
        let daemon = self.daemon.get_or_insert_with(|| {
            let context = rig.context("state");
            let publisher = Publisher::default();
            Daemon {
                worker: Worker::new(Rig::start(&context), &context, publisher.clone()),
                publisher,
            }
        });
        daemon.worker.step().expect("a local port");
    }

    fn check_from_cron(&self, judged: &mut Option<Judged>) {
        let mut pipeline = Rig::start(&self.one_shot_context());
        let checked = pipeline.check().expect("a local port");
        *judged = Some(checked.judged);
        pipeline.reset(checked.permit).expect("a local port");
    }

    pub fn run_counters(&self) {
        let mut pipeline = Rig::start(&self.one_shot_context());
        pipeline.sweep(EVERY_PORT).expect("a local port");
    }

    fn one_shot_context(&self) -> Context {
        Context {
            mode: Mode::OneShot,
            ..self.rig.context("state")
        }
    }

    /// The events that have been stored since the last call.
    pub fn new_events(&mut self) -> Result<Vec<LoggedEvent>, String> {
        let directory = self.state_dir();
        let mut events = read_events(&directory, Duration::MAX, usize::MAX).expect("the events");
        if events.len() < self.events_read {
            return Err("events were erased".to_owned());
        }
        let new = events.split_off(self.events_read);
        self.events_read += new.len();
        Ok(new)
    }
}
