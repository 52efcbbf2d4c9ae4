//! The thread that feeds one writer with the latest snapshots.

use std::{
    collections::BTreeMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
};

use tokio::{runtime::Handle, sync::oneshot};

use super::{
    health::{FailureKind, WriterHealth},
    interface::{WriteResult, Writer},
    latest::{Latest, LatestReader, Published},
};

/// What it means when a writer's `write` returns `Ok`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// The snapshot has arrived.
    Immediate,
    /// The snapshot is in a buffer. The writer itself records its success when it has sent it.
    Buffered,
}

/// The daemon's handle on a writer's thread.
pub(crate) struct RunningWriter {
    pub health: Arc<WriterHealth>,
    /// Dropping it tells the thread to stop.
    stop_sender: oneshot::Sender<()>,
    finished_receiver: oneshot::Receiver<()>,
}

impl RunningWriter {
    /// Starts the thread. Must be called on a tokio runtime.
    pub fn spawn(
        writer: Box<dyn Writer>,
        health: Arc<WriterHealth>,
        delivery: Delivery,
        reader: LatestReader,
    ) -> io::Result<Self> {
        let (stop_sender, stop_receiver) = oneshot::channel();
        let (finished_sender, finished_receiver) = oneshot::channel();
        let mut feeder = Feeder {
            writer,
            health: health.clone(),
            delivery,
            sequences: BTreeMap::new(),
        };
        let runtime = Handle::current();
        let builder = thread::Builder::new().name("writer".to_owned());
        builder.spawn(move || {
            feeder.run(&runtime, reader, stop_receiver);
            // The daemon may have given up waiting.
            finished_sender.send(()).ok();
        })?;
        Ok(Self {
            health,
            stop_sender,
            finished_receiver,
        })
    }

    /// Tells the writer at once to take what is left and finish. The future says when it has.
    pub fn stop(self) -> impl Future<Output = ()> {
        drop(self.stop_sender);
        async move {
            self.finished_receiver.await.ok();
        }
    }
}

/// The state of the thread.
struct Feeder {
    writer: Box<dyn Writer>,
    health: Arc<WriterHealth>,
    delivery: Delivery,
    /// By fabric name, the sequence number of the last snapshot that the writer was given.
    sequences: BTreeMap<String, u64>,
}

impl Feeder {
    fn run(&mut self, runtime: &Handle, mut reader: LatestReader, mut stop: oneshot::Receiver<()>) {
        self.catch_up(&mut reader);
        let mut is_stopping = false;
        while !is_stopping {
            is_stopping = runtime.block_on(async {
                tokio::select! {
                    // An error means that every publisher has gone.
                    changed = reader.changed() => changed.is_err(),
                    _ = &mut stop => true,
                }
            });
            self.catch_up(&mut reader);
        }
        self.call(|writer| writer.finish());
    }

    fn catch_up(&mut self, reader: &mut LatestReader) {
        // A copy, because a borrow would block the publishers for as long as the writer takes.
        let latest = reader.borrow_and_update().clone();
        self.forget_withdrawn(&latest);
        for (name, published) in latest.iter() {
            self.write_if_new(name.clone(), published);
        }
    }

    fn forget_withdrawn(&mut self, latest: &Latest) {
        let known = self.sequences.keys();
        let withdrawn: Vec<String> = known
            .filter(|&name| !latest.contains_key(name))
            .cloned()
            .collect();
        for name in withdrawn {
            self.sequences.remove(&name);
            self.call(|writer| writer.forget(&name));
        }
    }

    fn write_if_new(&mut self, name: String, published: &Published) {
        if let Some(previous) = self.sequences.insert(name, published.sequence) {
            if previous == published.sequence {
                return;
            }
            let missed = published.sequence.saturating_sub(previous + 1);
            self.health.record_dropped_snapshots(missed);
        }
        let succeeded = self.call(|writer| writer.write(&published.fabric));
        if succeeded && self.delivery == Delivery::Immediate {
            self.health.record_success();
        }
    }

    /// Calls a method of the writer, and records an error or a panic. Returns whether it succeeded.
    fn call(&mut self, method: impl FnOnce(&mut dyn Writer) -> WriteResult) -> bool {
        let message = match catch_unwind(AssertUnwindSafe(|| method(&mut *self.writer))) {
            Ok(Ok(())) => return true,
            Ok(Err(error)) => format!("{error:#}"),
            Err(_panic) => "it panicked".to_owned(),
        };
        self.health.record_failure(FailureKind::Call, &message);
        false
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::{
        model::{Fabric, Judged},
        output::writer::Publisher,
    };

    enum Outcome {
        Succeed,
        Fail,
        Panic,
    }

    /// Reports the number of each sweep that it is given, and then waits to be told the outcome.
    struct ScriptedWriter {
        sweeps: mpsc::Sender<u64>,
        outcomes: mpsc::Receiver<Outcome>,
    }

    impl Writer for ScriptedWriter {
        fn name(&self) -> String {
            "scripted".into()
        }

        fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
            self.sweeps.send(fabric.effort.sweeps).unwrap();
            match self.outcomes.recv() {
                Ok(Outcome::Fail) => Err("no".into()),
                Ok(Outcome::Panic) => panic!("told to"),
                Ok(Outcome::Succeed) | Err(mpsc::RecvError) => Ok(()),
            }
        }
    }

    /// A running `ScriptedWriter`, with the test's ends of its channels.
    struct Scripted {
        running: RunningWriter,
        health: Arc<WriterHealth>,
        sweeps: mpsc::Receiver<u64>,
        outcomes: mpsc::Sender<Outcome>,
    }

    fn start(publisher: &Publisher) -> Scripted {
        let (sweep_sender, sweep_receiver) = mpsc::channel();
        let (outcome_sender, outcome_receiver) = mpsc::channel();
        let writer = Box::new(ScriptedWriter {
            sweeps: sweep_sender,
            outcomes: outcome_receiver,
        });
        let health = Arc::new(WriterHealth::new(writer.name()));
        let reader = publisher.subscribe();
        let running = RunningWriter::spawn(writer, health.clone(), Delivery::Immediate, reader);
        Scripted {
            running: running.unwrap(),
            health,
            sweeps: sweep_receiver,
            outcomes: outcome_sender,
        }
    }

    fn publish_sweep(publisher: &Publisher, number: u64) {
        let mut fabric = Fabric::new("f".into(), Arc::default());
        fabric.effort.sweeps = number;
        publisher.publish(Judged::unchecked(Arc::new(fabric)));
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_stuck_or_failing_writer_holds_up_nobody_and_ends_with_the_newest() {
        let publisher = Publisher::default();
        let stuck = start(&publisher);
        let failing = start(&publisher);

        let outcomes = [
            Outcome::Fail,
            Outcome::Panic,
            Outcome::Succeed,
            Outcome::Succeed,
        ];
        for (number, outcome) in (1..).zip(outcomes) {
            publish_sweep(&publisher, number);
            assert_eq!(failing.sweeps.recv(), Ok(number));
            failing.outcomes.send(outcome).unwrap();
            if number == 1 {
                // It gets no outcome, so it stays in this write.
                assert_eq!(stuck.sweeps.recv(), Ok(1));
            }
        }

        let stuck_finished = stuck.running.stop();
        let failing_finished = failing.running.stop();
        // With its channel closed, the stuck writer goes on.
        drop(stuck.outcomes);
        tokio::join!(stuck_finished, failing_finished);

        assert_eq!(stuck.sweeps.try_iter().collect::<Vec<_>>(), [4]);
        let counts = stuck.health.counts();
        assert_eq!(counts.failures, 0);
        assert_eq!(counts.dropped_snapshots, 2);
        assert!(!counts.is_failing);

        let counts = failing.health.counts();
        assert_eq!(counts.failures, 2);
        assert_eq!(counts.dropped_snapshots, 0);
        assert!(!counts.is_failing);
    }
}
