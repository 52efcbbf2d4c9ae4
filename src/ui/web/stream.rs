//! Response bodies that are written as they are read, so that a large one is never whole in memory.
//!
//! Each holds a thread and a snapshot, so only a few run at once. When another is waiting, the one
//! that has been at it the longest is cut off: slow readers must not keep a scrape out.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::body::{Body, Bytes};
use parking_lot::Mutex;
use tokio::{
    runtime::Handle,
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch},
    time::{Instant, timeout},
};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};

const CHUNKS_AHEAD: usize = 4;
/// A reader that keeps up has 40 MB well within this.
const TIME_TO_READ: Duration = Duration::from_secs(2);
const TIME_BETWEEN_CUTS: Duration = Duration::from_millis(100);

pub(super) struct Streams {
    permits: Arc<Semaphore>,
    /// The oldest is first.
    running: Mutex<VecDeque<Running>>,
}

struct Running {
    since: Instant,
    /// Dropping it cuts the stream off.
    lifeline: watch::Sender<()>,
}

pub(super) struct Slot {
    permit: Option<OwnedSemaphorePermit>,
    lifeline: watch::Receiver<()>,
}

impl Streams {
    pub fn new(at_once: usize) -> Self {
        Self {
            permits: Arc::new(Semaphore::new(at_once)),
            running: Mutex::default(),
        }
    }

    pub async fn slot(&self) -> Slot {
        let mut acquire = std::pin::pin!(self.permits.clone().acquire_owned());
        let permit = loop {
            match timeout(TIME_BETWEEN_CUTS, &mut acquire).await {
                Ok(permit) => break permit.ok(),
                Err(_) => self.cut_off_oldest(),
            }
        };
        let (sender, lifeline) = watch::channel(());
        let mut running = self.running.lock();
        running.retain(|stream| !stream.lifeline.is_closed());
        running.push_back(Running {
            since: Instant::now(),
            lifeline: sender,
        });
        Slot { permit, lifeline }
    }

    fn cut_off_oldest(&self) {
        let mut running = self.running.lock();
        running.retain(|stream| !stream.lifeline.is_closed());
        running.pop_front_if(|oldest| oldest.since.elapsed() >= TIME_TO_READ);
    }
}

impl Slot {
    /// Runs `fill` on a thread of its own. If it does not finish, the body ends in an error, so that
    /// no client takes a part for the whole.
    pub fn stream(
        self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static,
    ) -> Body {
        let (chunks, receiver) = mpsc::channel(CHUNKS_AHEAD);
        let is_whole = Arc::new(AtomicBool::new(false));
        let is_whole_for_writer = is_whole.clone();
        let Self { permit, lifeline } = self;
        tokio::task::spawn_blocking(move || {
            let _held_until_sent = permit;
            let mut writer = ChunkWriter { chunks, lifeline };
            is_whole_for_writer.store(fill(&mut writer).is_ok(), Ordering::SeqCst);
        });
        let ending = tokio_stream::once(()).filter_map(move |()| {
            (!is_whole.load(Ordering::SeqCst)).then(|| Err(io::Error::other("cut off")))
        });
        Body::from_stream(ReceiverStream::new(receiver).map(Ok).chain(ending))
    }
}

struct ChunkWriter {
    chunks: mpsc::Sender<Bytes>,
    lifeline: watch::Receiver<()>,
}

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_sent = Handle::current().block_on(async {
            tokio::select! {
                // Only a reader that is behind is cut off.
                biased;
                sent = self.chunks.send(Bytes::copy_from_slice(bytes)) => sent.is_ok(),
                _ = self.lifeline.changed() => false,
            }
        });
        if is_sent {
            Ok(bytes.len())
        } else {
            Err(io::ErrorKind::BrokenPipe.into())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn readers_that_stall_make_room_and_know_that_they_were_cut_off() {
        let streams = Streams::new(2);
        let mut stalled = Vec::new();
        for _ in 0..2 {
            stalled.push(streams.slot().await.stream(|out| {
                loop {
                    out.write_all(b"more")?;
                }
            }));
        }
        let scrape = streams.slot().await.stream(|out| out.write_all(b"metrics"));
        assert_eq!(
            axum::body::to_bytes(scrape, usize::MAX).await.unwrap(),
            "metrics"
        );
        assert!(
            axum::body::to_bytes(stalled.remove(0), usize::MAX)
                .await
                .is_err()
        );
    }
}
