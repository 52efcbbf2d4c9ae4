//! Running one of Slurm's commands, within a time limit.

use std::{
    env,
    fs::File,
    io::{Read, Seek},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

use crate::model::printable;

const LIMIT_MIB: u64 = 64;

pub(crate) struct SlurmCommand<'a> {
    pub program: &'a Path,
    /// Where the config gives its path, such as "`squeue` under [jobs]".
    pub key: &'static str,
    pub timeout: Duration,
}

impl SlurmCommand<'_> {
    /// Returns what it has printed, with times in epoch seconds.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        let program = self.program.display();
        let output = tempfile::tempfile().context("cannot make a temporary file")?;
        let errors = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut command = self.command();
        command
            .args(args)
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(errors.try_clone()?);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot run {program} (give its path as {})", self.key))?;
        let Some(status) = child.wait_timeout(self.timeout)? else {
            kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            child.wait().ok();
            bail!(
                "{program} gave no answer in {}; see whether slurmctld is up",
                humantime::format_duration(self.timeout)
            );
        };
        let output = self.text_of(output)?;
        if !status.success() {
            const LONGEST_MESSAGE: usize = 300;
            // scontrol prints some of its refusals as output.
            let words = output + &self.text_of(errors)?;
            let last_line = printable(words.trim().lines().last().unwrap_or("it gave no reason"));
            bail!("{program} ended with {status}: {last_line:.LONGEST_MESSAGE$}");
        }
        Ok(output)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.env("SLURM_TIME_FORMAT", "%s");
        command.env_remove("SLURM_CLUSTERS");
        // Such as SQUEUE_USERS, which would hide jobs.
        for (name, _) in env::vars_os() {
            let bytes = name.as_encoded_bytes();
            if bytes.starts_with(b"SQUEUE_") || bytes.starts_with(b"SCONTROL_") {
                command.env_remove(name);
            }
        }
        // It may be a site's wrapper script, whose children must end with it.
        command.process_group(0);
        command
    }

    fn text_of(&self, mut file: File) -> Result<String> {
        ensure!(
            file.metadata()?.len() <= LIMIT_MIB << 20,
            "{} printed more than {LIMIT_MIB} MiB",
            self.program.display()
        );
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
