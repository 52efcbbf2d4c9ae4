//! The points of one write request, compressed as they will be sent.

use std::io::{self, BufRead, BufReader, BufWriter, Write};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};

/// A fast level: every point of every sweep is compressed.
const GZIP_LEVEL: u32 = 2;
/// Points are gathered into pieces of this size for the compressor.
const CHUNK_BYTES: usize = 64 << 10;

pub(super) struct Batch {
    /// A line for each point.
    pub gzipped: Box<[u8]>,
    pub points: u64,
}

impl Batch {
    /// The same points as two batches, in order.
    pub fn halves(&self) -> io::Result<[Self; 2]> {
        let mut first = BatchBuilder::new();
        let mut second = BatchBuilder::new();
        let text = BufReader::new(GzDecoder::new(&*self.gzipped));
        for line in text.split(b'\n') {
            let point = line?;
            if first.points() < self.points / 2 {
                first.add(&point)?;
            } else {
                second.add(&point)?;
            }
        }
        Ok([first.finish()?, second.finish()?])
    }
}

pub(super) struct BatchBuilder {
    out: BufWriter<GzEncoder<Vec<u8>>>,
    points: u64,
}

impl BatchBuilder {
    pub fn new() -> Self {
        let encoder = GzEncoder::new(Vec::new(), Compression::new(GZIP_LEVEL));
        Self {
            out: BufWriter::with_capacity(CHUNK_BYTES, encoder),
            points: 0,
        }
    }

    pub fn points(&self) -> u64 {
        self.points
    }

    /// `point` is one line, without its newline.
    pub fn add(&mut self, point: &[u8]) -> io::Result<()> {
        self.points += 1;
        self.out.write_all(point)?;
        writeln!(self.out)
    }

    pub fn finish(self) -> io::Result<Batch> {
        let encoder = self.out.into_inner()?;
        Ok(Batch {
            gzipped: encoder.finish()?.into(),
            points: self.points,
        })
    }
}
