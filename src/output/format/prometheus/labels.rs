//! The labels of a series. A scrape is millions of lines, so a port's labels are rendered once,
//! and each of its series copies the text.

use std::fmt::{Display, Write};

/// The text between a series' braces, such as `fabric="a",port="1"`.
#[derive(Debug, Clone, Default)]
pub(super) struct Labels {
    rendered: String,
}

impl Labels {
    pub fn new() -> Self {
        Self::default()
    }

    /// `before`, a `port` label and `after`, neither of which may be empty. It allocates once and
    /// exactly, because it is called and kept for every port.
    pub fn around_port(before: &Self, port: u8, after: &Self) -> Self {
        let mut digits = itoa::Buffer::new();
        let pieces = [
            before.as_str(),
            ",port=\"",
            digits.format(port),
            "\",",
            after.as_str(),
        ];
        Self {
            rendered: pieces.concat(),
        }
    }

    /// Adds a label whose value needs no escaping, such as a number or a GUID.
    pub fn plain(mut self, name: &str, value: impl Display) -> Self {
        if !self.rendered.is_empty() {
            self.rendered.push(',');
        }
        // Writing to a `String` cannot fail.
        write!(self.rendered, "{name}=\"{value}\"").ok();
        self
    }

    /// Adds a label whose value could be any text.
    pub fn text(self, name: &str, value: &str) -> Self {
        if !value.contains(['\\', '"', '\n']) {
            return self.plain(name, value);
        }
        let escaped = value
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n");
        self.plain(name, escaped)
    }

    pub fn plain_if_known(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.plain(name, value),
            None => self,
        }
    }

    pub fn text_if_known(self, name: &str, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.text(name, value),
            None => self,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.rendered
    }
}

/// Something that has series, such as a port, with the labels that they all carry.
#[derive(Debug, Clone)]
pub(super) struct Labelled<T> {
    pub labels: Labels,
    pub item: T,
}
