//! Starts the supervisor's thread, and steers it from async code.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use tokio::sync::oneshot;

use super::{Message, Supervisor};
use crate::{
    app::{
        daemon::systemd::Heartbeats,
        pipeline::{Context, FaultLog},
    },
    output::writer::Publisher,
};

const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct SupervisorHandle {
    messages: mpsc::Sender<Message>,
    stop: Arc<AtomicBool>,
    ended: oneshot::Receiver<()>,
}

impl SupervisorHandle {
    pub fn spawn(
        context: Context,
        publisher: Publisher,
        heartbeats: Heartbeats,
    ) -> io::Result<Self> {
        let ((messages, inbox), (end, ended), stop) = (
            mpsc::channel(),
            oneshot::channel::<()>(),
            Arc::<AtomicBool>::default(),
        );
        let supervisor = Supervisor {
            context,
            publisher,
            heartbeat: heartbeats.add(),
            heartbeats,
            messages: messages.clone(),
            stop: stop.clone(),
            inventory: None,
            running: Vec::new(),
            idle: BTreeMap::new(),
            failures: BTreeMap::new(),
            faults: FaultLog::new(""),
            skipped: BTreeSet::new(),
        };
        thread::Builder::new()
            .name("supervisor".to_owned())
            .spawn(move || {
                let _end = end;
                supervisor.run(&inbox);
            })?;
        Ok(Self {
            messages,
            stop,
            ended,
        })
    }

    pub fn reconfigure(&self, context: Context) {
        self.messages
            .send(Message::Reconfigure(Box::new(context)))
            .ok();
    }

    pub async fn ended(&mut self) {
        (&mut self.ended).await.ok();
    }

    pub async fn stop(mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.messages.send(Message::Wake).ok();
        tokio::time::timeout(STOP_TIMEOUT, self.ended()).await.ok();
    }
}
