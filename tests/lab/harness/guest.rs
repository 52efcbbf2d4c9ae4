//! A Linux guest with the real MAD stack, as `scripts/lab/kernel/with-kernel` boots it.

use std::{
    io::{BufRead, BufReader, Write},
    ops::Deref,
    os::unix::fs::symlink,
    process::{Child, ChildStdout, Command, Stdio},
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use super::{Desk, Ran, project, unpacked};

/// It only turns a hang into a failure, and the emulated processor is slow.
const LIMIT: Duration = Duration::from_secs(240);
/// Each look starts programs in the guest, which has one processor for them and for ibmon.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A root shell in the guest. It runs in the `Desk`, the only place where what it writes is kept.
pub struct Guest {
    launcher: Child,
    exit_codes: Mutex<BufReader<ChildStdout>>,
    desk: Desk,
}

impl Guest {
    /// `desk` has the topology in `fabric.net`. `settings` are those of `with-kernel`.
    pub fn boot(desk: Desk, settings: &[(&str, &str)]) -> Self {
        unpacked("opensm");
        symlink(env!("CARGO_BIN_EXE_ibmon"), desk.path("ibmon")).unwrap();
        let mut launcher = Command::new(project("scripts/lab/kernel/with-kernel"))
            .args(["fabric.net", "bash"])
            .env("KERNEL_TIMEOUT_S", "1500")
            .envs(settings.iter().copied())
            .current_dir(desk.root())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let guest = Self {
            exit_codes: Mutex::new(BufReader::new(launcher.stdout.take().unwrap())),
            launcher,
            desk,
        };
        // The guest starts with this machine's files, of which ibmon's own must play no part.
        guest.ok("rm -rf /etc/ibmon /var/lib/ibmon /root/.local/state/ibmon");
        guest.ok("ln -sf \"$PWD/ibmon\" /usr/bin/ibmon; PATH=/usr/bin:$PATH");
        guest
    }

    /// Runs one line of bash. Variables and background jobs outlive it.
    #[track_caller]
    pub fn run(&self, line: &str) -> Ran {
        let mut shell = self.launcher.stdin.as_ref().unwrap();
        writeln!(shell, "{{ {line}\n}} </dev/null >out 2>err; echo $?").unwrap();
        let mut code = String::new();
        self.exit_codes
            .lock()
            .unwrap()
            .read_line(&mut code)
            .unwrap();
        assert!(!code.is_empty(), "the guest ended during `{line}`");
        Ran {
            code: code.trim().parse().ok(),
            out: self.read("out"),
            err: self.read("err"),
        }
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    /// Runs `line` again and again, until its outcome satisfies `is_so`.
    #[track_caller]
    pub fn until(&self, line: &str, is_so: impl Fn(&Ran) -> bool) -> Ran {
        let start = Instant::now();
        loop {
            let ran = self.run(line);
            if is_so(&ran) {
                return ran;
            }
            assert!(
                start.elapsed() < LIMIT,
                "`{line}` still says {}\n{:.3000}",
                ran.err,
                ran.out
            );
            thread::sleep(POLL_INTERVAL);
        }
    }

    #[track_caller]
    pub fn until_it_says(&self, line: &str, words: &str) -> Ran {
        self.until(line, |ran| {
            ran.out.contains(words) || ran.err.contains(words)
        })
    }
}

impl Deref for Guest {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        // Waiting closes its stdin first, which ends the shell and so the guest.
        self.launcher.wait().ok();
    }
}
