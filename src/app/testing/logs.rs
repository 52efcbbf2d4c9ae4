//! Captures what is logged, for each thread apart, so that tests can run side by side.

use std::{cell::RefCell, io};

thread_local!(static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

pub(crate) struct Logs;

impl Logs {
    /// This thread's lines since the last call. The first call starts the record.
    pub fn take() -> Vec<String> {
        tracing_subscriber::fmt()
            .with_ansi(false)
            .with_writer(|| Self)
            .try_init()
            .ok();
        LINES.take()
    }
}

impl io::Write for Logs {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        LINES.with_borrow_mut(|lines| lines.push(String::from_utf8_lossy(line).into_owned()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
