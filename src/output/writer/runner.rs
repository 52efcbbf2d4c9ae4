//! The thread that feeds one writer.

use std::{
    collections::BTreeMap,
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    thread,
};

use tokio::{runtime::Handle, sync::oneshot};

use super::{Board, BoardReader, WriteResult, Writer, WriterHealth};

pub(crate) struct RunningWriter {
    pub health: Arc<WriterHealth>,
    stop: oneshot::Sender<()>,
    finished: oneshot::Receiver<()>,
}

struct Feeder {
    writer: Box<dyn Writer>,
    health: Arc<WriterHealth>,
    /// Whether `Ok` means that the snapshot has arrived. A writer with a buffer says so itself.
    is_synchronous: bool,
    sequences: BTreeMap<String, u64>,
}

impl RunningWriter {
    /// Must be called on a tokio runtime.
    pub fn start(
        writer: Box<dyn Writer>,
        health: Arc<WriterHealth>,
        is_synchronous: bool,
        mut board: BoardReader,
    ) -> io::Result<Self> {
        let (stop, mut stopped) = oneshot::channel();
        let (finish, finished) = oneshot::channel();
        let mut feeder = Feeder {
            writer,
            health: health.clone(),
            is_synchronous,
            sequences: BTreeMap::new(),
        };
        let runtime = Handle::current();
        thread::Builder::new()
            .name("writer".to_owned())
            .spawn(move || {
                let mut is_last = false;
                loop {
                    let newest = board.borrow_and_update().clone();
                    feeder.catch_up(newest);
                    if is_last {
                        break;
                    }
                    is_last = runtime.block_on(async {
                        tokio::select! {
                            changed = board.changed() => changed.is_err(),
                            _ = &mut stopped => true,
                        }
                    });
                }
                feeder.call(|writer| writer.finish());
                finish.send(()).ok();
            })?;
        Ok(Self {
            health,
            stop,
            finished,
        })
    }

    /// The writer takes what is left and finishes. The future says when it has.
    pub fn stop(self) -> impl Future<Output = ()> {
        drop(self.stop);
        async move { self.finished.await.unwrap_or_default() }
    }
}

impl Feeder {
    fn catch_up(&mut self, board: Board) {
        let gone: Vec<_> = self
            .sequences
            .extract_if(.., |name, _| !board.contains_key(name))
            .collect();
        for (name, _) in gone {
            self.call(|writer| writer.forget(&name));
        }
        for (name, published) in board {
            let last = self.sequences.insert(name, published.sequence);
            if last != Some(published.sequence) {
                let missed = last.map_or(0, |last| published.sequence.saturating_sub(last + 1));
                self.health
                    .count(|counts| counts.dropped_snapshots += missed);
                if self.call(|writer| writer.write(&published.fabric)) && self.is_synchronous {
                    self.health.succeeded();
                }
            }
        }
    }

    fn call(&mut self, method: impl FnOnce(&mut dyn Writer) -> WriteResult) -> bool {
        let result = catch_unwind(AssertUnwindSafe(|| method(&mut *self.writer)))
            .unwrap_or_else(|_| Err("it panicked".into()));
        result
            .inspect_err(|error| self.health.failed("write", &format!("{error:#}")))
            .is_ok()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::{model::Fabric, output::writer::Publisher};

    /// Reports each snapshot, and then does as it is told.
    struct Puppet {
        seen: mpsc::Sender<u64>,
        orders: mpsc::Receiver<&'static str>,
    }

    impl Writer for Puppet {
        fn name(&self) -> String {
            "puppet".into()
        }

        fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
            self.seen.send(fabric.effort.sweeps).unwrap();
            match self.orders.recv() {
                Ok("fail") => Err("no".into()),
                Ok("panic") => panic!("told to"),
                _ => Ok(()),
            }
        }
    }

    fn start(
        publisher: &Publisher,
    ) -> (
        RunningWriter,
        mpsc::Receiver<u64>,
        mpsc::Sender<&'static str>,
    ) {
        let ((seen, sightings), (order, orders)) = (mpsc::channel(), mpsc::channel());
        let health = Arc::new(WriterHealth::new("puppet".into()));
        (
            RunningWriter::start(
                Box::new(Puppet { seen, orders }),
                health,
                true,
                publisher.subscribe(),
            )
            .unwrap(),
            sightings,
            order,
        )
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn a_stuck_or_failing_writer_holds_up_nobody_and_ends_with_the_newest() {
        let publisher = Publisher::default();
        let (stuck, stuck_saw, release) = start(&publisher);
        let (failing, failing_saw, order) = start(&publisher);
        for (sweeps, outcome) in (1..).zip(["fail", "panic", "ok", "ok"]) {
            let mut fabric = Fabric::new("f".into(), Arc::default());
            fabric.effort.sweeps = sweeps;
            publisher.publish(crate::model::Judged::unchecked(Arc::new(fabric)));
            assert_eq!(failing_saw.recv(), Ok(sweeps));
            order.send(outcome).unwrap();
            if sweeps == 1 {
                assert_eq!(stuck_saw.recv(), Ok(1));
            }
        }
        let healths = [stuck.health.clone(), failing.health.clone()];
        let stopping = (stuck.stop(), failing.stop());
        drop(release);
        tokio::join!(stopping.0, stopping.1);
        assert_eq!(stuck_saw.try_iter().collect::<Vec<_>>(), [4]);
        let counts = healths
            .map(|health| health.counts())
            .map(|counts| (counts.failures, counts.dropped_snapshots, counts.is_failing));
        assert_eq!(counts, [(0, 2, false), (2, 0, false)]);
    }
}
