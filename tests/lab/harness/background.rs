//! A process that runs beside a test, with its output in a log.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::eventually;

/// A process that is killed when this is dropped.
pub struct Background {
    pub child: Child,
    log_path: PathBuf,
}

impl Background {
    /// Its stdout and stderr go to a file in `directory`.
    pub fn start(command: &mut Command, directory: &Path) -> Self {
        let (file, log_path) = NamedTempFile::new_in(directory).unwrap().keep().unwrap();
        command.stdout(file.try_clone().unwrap()).stderr(file);
        Self {
            child: command.spawn().unwrap(),
            log_path,
        }
    }

    /// All that it has written so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log_path).unwrap()).into_owned()
    }

    /// Waits for a line with these words, and returns the rest of it.
    #[track_caller]
    pub fn logs(&self, words: &str) -> String {
        eventually(words, || {
            let log = self.log();
            let (_before, after) = log.split_once(words)?;
            let (rest_of_line, _later_lines) = after.split_once('\n')?;
            Some(rest_of_line.to_owned())
        })
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Sends SIGTERM, and waits for its exit code.
    pub fn terminate(&mut self) -> Option<i32> {
        self.signal(Signal::TERM);
        self.child.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if thread::panicking() {
            eprintln!("{:.1500}", self.log());
        }
    }
}
