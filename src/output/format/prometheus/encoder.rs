//! Lines of the text format. A scrape is millions of them, so labels are rendered once for each port.

use std::{
    fmt::{Display, Write as _},
    io::{self, Write},
};

const CHUNK_SIZE: usize = 128 << 10;

#[derive(Debug, Clone, Default)]
pub(super) struct Labels(String);

impl Labels {
    pub fn after(rendered: &str) -> Self {
        Self(rendered.to_owned())
    }

    /// For a value that needs no escaping, such as a number or a GUID.
    pub fn plain(mut self, name: &str, value: impl Display) -> Self {
        let separator = if self.0.is_empty() { "" } else { "," };
        write!(self.0, "{separator}{name}=\"{value}\"").ok();
        self
    }

    pub fn text(self, name: &str, value: &str) -> Self {
        match value.contains(['\\', '"', '\n']) {
            true => self.plain(
                name,
                value
                    .replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('\n', "\\n"),
            ),
            false => self.plain(name, value),
        }
    }

    pub fn plain_if_known(self, name: &str, value: Option<impl Display>) -> Self {
        value
            .into_iter()
            .fold(self, |labels, value| labels.plain(name, value))
    }

    pub fn text_if_known(self, name: &str, value: Option<&str>) -> Self {
        value
            .into_iter()
            .fold(self, |labels, value| labels.text(name, value))
    }

    pub fn render(self) -> String {
        self.0
    }
}

impl AsRef<str> for Labels {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

pub(super) trait Value: Copy {
    fn append_to(self, line: &mut Vec<u8>);
}

impl Value for u64 {
    fn append_to(self, line: &mut Vec<u8>) {
        line.extend_from_slice(itoa::Buffer::new().format(self).as_bytes());
    }
}

impl Value for u128 {
    fn append_to(self, line: &mut Vec<u8>) {
        match u64::try_from(self) {
            Ok(small) => small.append_to(line),
            Err(_) => line.extend_from_slice(itoa::Buffer::new().format(self).as_bytes()),
        }
    }
}

impl Value for f64 {
    fn append_to(self, line: &mut Vec<u8>) {
        line.extend_from_slice(self.to_string().as_bytes());
    }
}

pub(super) struct Encoder<'a> {
    out: &'a mut dyn Write,
    chunk: Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self {
            out,
            chunk: Vec::with_capacity(2 * CHUNK_SIZE),
        }
    }

    pub fn counter<L: AsRef<str>, V: Value>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (L, V)>,
    ) -> io::Result<()> {
        self.family("counter", name, help, samples)
    }

    pub fn gauge<L: AsRef<str>, V: Value>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (L, V)>,
    ) -> io::Result<()> {
        self.family("gauge", name, help, samples)
    }

    /// A gauge that is always 1, and says everything in its labels.
    pub fn info(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = Labels>,
    ) -> io::Result<()> {
        self.gauge(name, help, series.into_iter().map(|labels| (labels, 1_u64)))
    }

    fn family<L: AsRef<str>, V: Value>(
        &mut self,
        kind: &str,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (L, V)>,
    ) -> io::Result<()> {
        for (index, (labels, value)) in samples.into_iter().enumerate() {
            if index == 0 {
                writeln!(self.chunk, "# HELP {name} {help}.\n# TYPE {name} {kind}")?;
            }
            self.chunk.extend_from_slice(name.as_bytes());
            self.chunk.push(b'{');
            self.chunk.extend_from_slice(labels.as_ref().as_bytes());
            self.chunk.extend_from_slice(b"} ");
            value.append_to(&mut self.chunk);
            self.chunk.push(b'\n');
            if self.chunk.len() >= CHUNK_SIZE {
                self.out.write_all(&self.chunk)?;
                self.chunk.clear();
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(&self.chunk)
    }
}
