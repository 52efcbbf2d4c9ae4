//! The lines of the text format. All the series of one metric are a family:
//!
//! ```text
//! # HELP ibmon_port_lanes The link's width.
//! # TYPE ibmon_port_lanes gauge
//! ibmon_port_lanes{guid="0x0002c90200001000",port="1"} 4
//! ```

use std::{
    io::{self, Write},
    time::{SystemTime, UNIX_EPOCH},
};

use super::labels::{Labelled, Labels};

/// Lines are gathered until there is this much to write.
const CHUNK_BYTES: usize = 128 << 10;

pub(super) struct Encoder<'a> {
    out: &'a mut dyn Write,
    chunk: Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self {
            out,
            chunk: Vec::with_capacity(2 * CHUNK_BYTES),
        }
    }

    /// Writes a gauge, with a series for each of `items` that `value_of` has a value for.
    pub fn gauge<T, V: Value>(
        &mut self,
        name: &str,
        help: &str,
        items: &[Labelled<T>],
        value_of: impl Fn(&T) -> Option<V>,
    ) -> io::Result<()> {
        self.family(Kind::Gauge, name, help)
            .add_all(items, value_of)
    }

    /// Writes a counter, in the same way as `gauge`.
    pub fn counter<T, V: Value>(
        &mut self,
        name: &str,
        help: &str,
        items: &[Labelled<T>],
        value_of: impl Fn(&T) -> Option<V>,
    ) -> io::Result<()> {
        self.family(Kind::Counter, name, help)
            .add_all(items, value_of)
    }

    /// Starts a metric whose series are added one by one. `help` has no full stop.
    pub fn family<'f>(&'f mut self, kind: Kind, name: &'f str, help: &'f str) -> Family<'f, 'a> {
        Family {
            encoder: self,
            kind,
            name,
            help,
            has_header: false,
        }
    }

    /// Writes the lines that are left.
    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(&self.chunk)
    }
}

/// The type of a metric.
#[derive(Debug, Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    Counter,
    Gauge,
}

/// A metric that is being written. One that gets no series writes nothing, not even its header.
pub(super) struct Family<'f, 'a> {
    encoder: &'f mut Encoder<'a>,
    kind: Kind,
    name: &'f str,
    help: &'f str,
    has_header: bool,
}

impl Family<'_, '_> {
    pub fn add(&mut self, labels: &Labels, value: impl Value) -> io::Result<()> {
        let chunk = &mut self.encoder.chunk;
        if !self.has_header {
            writeln!(chunk, "# HELP {} {}.", self.name, self.help)?;
            writeln!(chunk, "# TYPE {} {}", self.name, self.kind)?;
            self.has_header = true;
        }
        chunk.extend_from_slice(self.name.as_bytes());
        chunk.push(b'{');
        chunk.extend_from_slice(labels.as_str().as_bytes());
        chunk.extend_from_slice(b"} ");
        value.append_to(chunk);
        chunk.push(b'\n');
        if chunk.len() >= CHUNK_BYTES {
            self.encoder.out.write_all(chunk)?;
            chunk.clear();
        }
        Ok(())
    }

    /// Adds a series that is always 1, and says everything in its labels.
    pub fn add_info(&mut self, labels: &Labels) -> io::Result<()> {
        self.add(labels, 1_u8)
    }

    fn add_all<T, V: Value>(
        mut self,
        items: &[Labelled<T>],
        value_of: impl Fn(&T) -> Option<V>,
    ) -> io::Result<()> {
        for Labelled { labels, item } in items {
            if let Some(value) = value_of(item) {
                self.add(labels, value)?;
            }
        }
        Ok(())
    }
}

/// What a series can have as its value: an integer, an `f64`, or a `bool` as 0 or 1.
pub(super) trait Value {
    fn append_to(self, line: &mut Vec<u8>);
}

fn append_integer(value: impl itoa::Integer, line: &mut Vec<u8>) {
    line.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

macro_rules! integer_values {
    ($($integer:ty),+) => {$(
        impl Value for $integer {
            fn append_to(self, line: &mut Vec<u8>) {
                append_integer(self, line);
            }
        }
    )+};
}

integer_values!(u8, u16, u32, u64, usize, i8, i16, i32, i64);

/// A value with the time of its reading. Without that, Prometheus takes it for the scrape's, and a
/// steady flow draws a zigzag as sweeps and scrapes beat against each other.
pub(super) struct Timed<V> {
    pub value: V,
    pub time: Option<SystemTime>,
}

impl<V: Value> Value for Timed<V> {
    fn append_to(self, line: &mut Vec<u8>) {
        self.value.append_to(line);
        if let Some(time) = self.time {
            line.push(b' ');
            append_integer(
                time.duration_since(UNIX_EPOCH)
                    .unwrap_or_default()
                    .as_millis(),
                line,
            );
        }
    }
}

impl Value for u128 {
    fn append_to(self, line: &mut Vec<u8>) {
        // Nearly every value fits in 64 bits, which are faster to print.
        match u64::try_from(self) {
            Ok(small) => append_integer(small, line),
            Err(_) => append_integer(self, line),
        }
    }
}

impl Value for f64 {
    fn append_to(self, line: &mut Vec<u8>) {
        line.extend_from_slice(self.to_string().as_bytes());
    }
}

impl Value for bool {
    fn append_to(self, line: &mut Vec<u8>) {
        line.push(if self { b'1' } else { b'0' });
    }
}
