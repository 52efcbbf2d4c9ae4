//! Running ibmon where there is no fabric, in a directory of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use super::project;

/// ibmon on a host with no adapters, whatever this machine has. Setting `FAKEHOST_ROOT` gives it
/// those under another root directory.
pub fn ibmon(args: &[&str]) -> Command {
    let fake_host = project("target/lab/fakehost.so");
    assert!(fake_host.exists(), "run scripts/test");
    let mut command = Command::new(env!("CARGO_BIN_EXE_ibmon"));
    command
        .env("LD_PRELOAD", fake_host)
        .env("FAKEHOST_ROOT", "/nonexistent")
        // Or it would ask a daemon of this machine.
        .env("IBMON_LOCK_DIR", project("target/tmp"))
        .args(without_own_config(args))
        .args(args);
    command
}

/// The flags that keep ibmon from this machine's config, which could send test data to real
/// databases.
pub(super) fn without_own_config(args: &[&str]) -> &'static [&'static str] {
    if args.contains(&"--config") {
        &[]
    } else {
        &["--config", "/dev/null"]
    }
}

/// A temporary directory to run `ibmon` in.
pub struct Desk {
    directory: TempDir,
}

impl Desk {
    /// Each file is given by its name and its text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let desk = Self {
            directory: TempDir::new().unwrap(),
        };
        for (name, text) in files {
            desk.write(name, text);
        }
        desk
    }

    pub fn root(&self) -> &Path {
        self.directory.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Makes any directories that `name` needs.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The words of `line` are split at spaces.
    pub fn ibmon(&self, line: &str) -> Command {
        let args: Vec<&str> = line.split_whitespace().collect();
        let mut command = ibmon(&args);
        command.current_dir(self.root());
        command
    }
}
