//! Compressed batches of points, waiting to be sent.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, BufWriter, Write},
    sync::Arc,
    time::Duration,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use parking_lot::{Condvar, Mutex};

use crate::output::writer::WriterHealth;

pub(super) struct Batch {
    pub gzipped: Box<[u8]>,
    pub points: u64,
}

impl Batch {
    pub fn halves(&self) -> io::Result<[Self; 2]> {
        let mut halves = [BatchBuilder::new(), BatchBuilder::new()];
        for (index, line) in (0..).zip(BufReader::new(GzDecoder::new(&*self.gzipped)).split(b'\n'))
        {
            halves[usize::from(index >= self.points / 2)].add(&line?)?;
        }
        let [first, second] = halves;
        Ok([first.finish()?, second.finish()?])
    }
}

pub(super) struct BatchBuilder {
    out: BufWriter<GzEncoder<Vec<u8>>>,
    points: u64,
}

impl BatchBuilder {
    pub fn new() -> Self {
        Self {
            out: BufWriter::with_capacity(
                64 << 10,
                GzEncoder::new(Vec::new(), Compression::new(2)),
            ),
            points: 0,
        }
    }

    pub fn points(&self) -> u64 {
        self.points
    }

    pub fn add(&mut self, point: &[u8]) -> io::Result<()> {
        self.points += 1;
        self.out.write_all(point).and_then(|()| writeln!(self.out))
    }

    pub fn finish(self) -> io::Result<Batch> {
        Ok(Batch {
            gzipped: self.out.into_inner()?.finish()?.into(),
            points: self.points,
        })
    }
}

#[derive(Default)]
struct Contents {
    batches: VecDeque<Batch>,
    bytes: usize,
    is_closed: bool,
    is_overflowing: bool,
    /// Takes what is unsent when a reload replaces this writer.
    heir: Option<Arc<Buffer>>,
}

pub(crate) struct Buffer {
    pub(super) health: Arc<WriterHealth>,
    limit: usize,
    contents: Mutex<Contents>,
    changed: Condvar,
}

impl Buffer {
    pub fn new(limit: usize, health: Arc<WriterHealth>) -> Self {
        Self {
            health,
            limit,
            contents: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub(super) fn push(&self, batch: Batch) {
        self.insert(batch, VecDeque::push_back);
    }

    /// For a batch that was taken and has not been sent.
    pub(super) fn put_back(&self, batch: Batch) {
        self.insert(batch, VecDeque::push_front);
    }

    fn insert(&self, batch: Batch, place: fn(&mut VecDeque<Batch>, Batch)) {
        let mut contents = self.contents.lock();
        contents.bytes += batch.gzipped.len();
        place(&mut contents.batches, batch);
        while contents.bytes > self.limit
            && let Some(oldest) = contents.batches.pop_front()
        {
            contents.bytes -= oldest.gzipped.len();
            self.health
                .count(|counts| counts.dropped_points += oldest.points);
            if !std::mem::replace(&mut contents.is_overflowing, true) {
                tracing::warn!(
                    "writer {}: its buffer is full, so the oldest points are dropped; see `buffer_mib`",
                    self.health.name()
                );
            }
        }
        self.changed.notify_all();
    }

    /// Waits for a batch. `None` once the buffer is closed and empty.
    pub(super) fn take(&self) -> Option<Batch> {
        let mut contents = self.contents.lock();
        contents.is_overflowing &= !contents.batches.is_empty();
        self.changed.wait_while(&mut contents, |contents| {
            contents.batches.is_empty() && !contents.is_closed
        });
        let batch = contents.batches.pop_front()?;
        contents.bytes -= batch.gzipped.len();
        Some(batch)
    }

    /// Waits that long, or until the buffer is closed.
    pub fn pause(&self, duration: Duration) {
        self.changed.wait_while_for(
            &mut self.contents.lock(),
            |contents| !contents.is_closed,
            duration,
        );
    }

    pub fn bequeath_to(&self, heir: Arc<Self>) {
        self.contents.lock().heir = Some(heir);
    }

    pub(super) fn heir(&self) -> Option<Arc<Self>> {
        self.contents.lock().heir.clone()
    }

    pub fn close(&self) {
        self.contents.lock().is_closed = true;
        self.changed.notify_all();
    }

    pub fn is_closed(&self) -> bool {
        self.contents.lock().is_closed
    }
}
