use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{eventually, project};

/// ibmon on a host with no adapters, whatever this machine has.
pub fn ibmon(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ibmon"));
    command
        .env("LD_PRELOAD", project("target/lab/fakehost.so"))
        .env("FAKEHOST_ROOT", "/nonexistent");
    assert!(
        project("target/lab/fakehost.so").exists(),
        "run scripts/test"
    );
    command.args(without_own_config(args)).args(args);
    command
}

/// A directory to run `ibmon` in.
pub struct Desk(pub tempfile::TempDir);

impl Desk {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Words are split at spaces.
    pub fn ibmon(&self, line: &str) -> Command {
        let mut command = ibmon(&line.split_whitespace().collect::<Vec<_>>());
        command.current_dir(&self.0);
        command
    }
}

/// This machine's config could send test data to real databases.
pub(super) fn without_own_config(args: &[&str]) -> &'static [&'static str] {
    if args.contains(&"--config") {
        &[]
    } else {
        &["--config", "/dev/null"]
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{:.2000}", self.err, self.out);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.err.contains(words) || self.out.contains(words),
            "no {words:?} in {}\n{:.4000}",
            self.err,
            self.out
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

pub trait Run {
    fn run(&mut self) -> Ran;

    #[track_caller]
    fn ok(&mut self) -> Ran {
        self.run().exits(0)
    }
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        let output = self
            .output()
            .unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.get_program()));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

/// A process that is killed when this is dropped.
pub struct Background {
    pub child: Child,
    log: PathBuf,
}

impl Background {
    pub fn start(command: &mut Command, directory: &Path) -> Self {
        let (file, log) = tempfile::NamedTempFile::new_in(directory)
            .unwrap()
            .keep()
            .unwrap();
        Self {
            child: command
                .stdout(file.try_clone().unwrap())
                .stderr(file)
                .spawn()
                .unwrap(),
            log,
        }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    /// The rest of the first line with these words.
    #[track_caller]
    pub fn logs(&self, words: &str) -> String {
        eventually(words, || {
            Some(
                self.log()
                    .split_once(words)?
                    .1
                    .split_once('\n')?
                    .0
                    .to_owned(),
            )
        })
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn terminate(&mut self) -> Option<i32> {
        self.signal(Signal::TERM);
        self.child.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("{:.1500}", self.log());
        }
    }
}

/// The status and body, if there was an answer.
pub fn get(url: &str, query: &[(&str, &str)]) -> Option<(u16, String)> {
    let request = ureq::get(url)
        .config()
        .proxy(None)
        .http_status_as_error(false)
        .build();
    let mut response = request.query_pairs(query.iter().copied()).call().ok()?;
    Some((
        response.status().as_u16(),
        response.body_mut().with_config().read_to_string().ok()?,
    ))
}
