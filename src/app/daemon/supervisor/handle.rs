//! Starts the supervisor's thread, and steers it from async code.

use std::{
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

use super::scan::{Message, Supervisor};
use crate::{
    app::{daemon::systemd::Heartbeats, pipeline::Context},
    output::writer::Publisher,
};

const STOP_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct SupervisorHandle {
    messages: mpsc::Sender<Message>,
    stop: Arc<AtomicBool>,
    /// Closes when the thread ends, even by a panic.
    ended: oneshot::Receiver<()>,
}

impl SupervisorHandle {
    pub fn spawn(
        context: Context,
        publisher: Publisher,
        heartbeats: Heartbeats,
    ) -> io::Result<Self> {
        let (messages, inbox) = mpsc::channel();
        let (alive, ended) = oneshot::channel();
        let stop = Arc::<AtomicBool>::default();
        let supervisor = Supervisor::new(
            context,
            publisher,
            heartbeats,
            messages.clone(),
            stop.clone(),
        );
        thread::Builder::new()
            .name("supervisor".to_owned())
            .spawn(move || {
                supervisor.run(&inbox);
                drop(alive);
            })?;
        Ok(Self {
            messages,
            stop,
            ended,
        })
    }

    pub fn reconfigure(&self, context: Context) {
        let message = Message::Reconfigure(Box::new(context));
        self.messages.send(message).ok();
    }

    /// Resolves when the supervisor's thread has ended.
    pub async fn ended(&mut self) {
        (&mut self.ended).await.ok();
    }

    pub async fn stop(mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.messages.send(Message::Wake).ok();
        tokio::time::timeout(STOP_TIMEOUT, self.ended()).await.ok();
    }
}
