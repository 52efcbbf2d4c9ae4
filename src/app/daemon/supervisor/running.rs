//! A worker on its own thread, as the supervisor sees it.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Instant,
};

use parking_lot::Mutex;

use crate::{
    app::{
        daemon::{systemd::Heartbeat, worker::Worker},
        pipeline::{Sight, SweptFabric},
    },
    collect::Interrupt,
    mad::{engine::PortLost, host::LocalPort},
    model::Topology,
};

/// What the worker tells the supervisor after each step.
struct Status {
    topology: Arc<Topology>,
    has_ended: bool,
}

pub(super) struct RunningWorker {
    /// The name of its fabric.
    pub name: String,
    pub port: LocalPort,
    pub started_at: Instant,
    stop: Arc<AtomicBool>,
    status: Arc<Mutex<Status>>,
    thread: JoinHandle<Interrupt>,
}

impl RunningWorker {
    /// The worker steps until it is interrupted, and then calls `on_end`.
    pub fn spawn(
        mut worker: Worker,
        heartbeat: Heartbeat,
        on_end: impl FnOnce() + Send + 'static,
    ) -> io::Result<Self> {
        let stop = Arc::<AtomicBool>::default();
        let session = &mut worker.pipeline.sweeper.session;
        session.stop_on(stop.clone());
        let during_sweeps = heartbeat.clone();
        session.report_progress(move |_| during_sweeps.beat());

        let port = session.local().clone();
        let name = worker.pipeline.name().to_owned();
        let status = Arc::new(Mutex::new(Status {
            topology: worker.pipeline.topology().clone(),
            has_ended: false,
        }));
        let shared_status = status.clone();
        let work = move || {
            let interrupt = step_until_interrupted(&mut worker, &heartbeat, &shared_status);
            on_end();
            interrupt
        };
        Ok(Self {
            name,
            port,
            thread: thread::Builder::new().name("sweep".into()).spawn(work)?,
            started_at: Instant::now(),
            stop,
            status,
        })
    }

    pub fn topology(&self) -> Arc<Topology> {
        self.status.lock().topology.clone()
    }

    pub fn sight(&self) -> Sight {
        Sight::of(&self.topology(), &self.port)
    }

    pub fn as_swept(&self) -> SweptFabric {
        SweptFabric {
            name: self.name.clone(),
            topology: self.topology(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.status.lock().has_ended || self.thread.is_finished()
    }

    pub fn ask_to_stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
    }

    /// Waits for the thread. Returns why it ended, unless it was asked to.
    pub fn join(self) -> Option<Interrupt> {
        match self.thread.join() {
            Ok(Interrupt::Stopped) => None,
            Ok(interrupt) => Some(interrupt),
            Err(_) => Some(PortLost("an internal error; please report it".to_owned()).into()),
        }
    }
}

fn step_until_interrupted(
    worker: &mut Worker,
    heartbeat: &Heartbeat,
    status: &Mutex<Status>,
) -> Interrupt {
    loop {
        heartbeat.beat();
        let stepped = worker.step();
        *status.lock() = Status {
            topology: worker.pipeline.topology().clone(),
            has_ended: stepped.is_err(),
        };
        if let Err(interrupt) = stepped {
            return interrupt;
        }
    }
}
