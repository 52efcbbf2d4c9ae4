//! What is wrong with a user's file, line by line.

use std::fmt;

/// Something wrong with one line of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Problem {
    /// From 1.
    pub line: usize,
    pub message: String,
}

impl Problem {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

/// What was read from a file in which a bad line costs only itself.
#[derive(Debug, Default)]
pub(crate) struct Parsed<T> {
    pub value: T,
    /// The lines that were skipped.
    pub problems: Vec<Problem>,
}

impl<T> Parsed<T> {
    pub(super) fn skip(&mut self, line: usize, reason: impl fmt::Display) {
        let message = format!("skipped; {reason}");
        self.problems.push(Problem::new(line, message));
    }
}

/// Logs the first few, so that a wrong file does not fill the screen.
pub(crate) fn warn_of(problems: &[Problem], file: impl fmt::Display) {
    const SHOWN: usize = 10;
    for problem in problems.iter().take(SHOWN) {
        tracing::warn!("{file}, {problem}");
    }
    if problems.len() > SHOWN {
        tracing::warn!("{file}: and {} more such lines", problems.len() - SHOWN);
    }
}
