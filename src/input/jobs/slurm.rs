//! Asking Slurm's `squeue` for the jobs that hold nodes.
//!
//! It is not asked for JSON, whose schema changes between releases and which ignores the filters.

use std::{
    env,
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{Read, Seek},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

use super::listed::{Fields, LIMIT_MIB, ListBuilder, Listed};
use crate::model::{JobPhase, printable};

/// The name is last, because it may hold the separator.
const FORMAT: &str = "%A|%i|%u|%T|%S|%N|%j";
const STATES: &str = "CONFIGURING,RUNNING,SUSPENDED,STOPPED,SIGNALING,RESIZING,COMPLETING";

pub(super) fn ask(squeue: &Path, timeout: Duration) -> Result<Listed> {
    // A name may hold line breaks too, and so pose as further jobs. No user can guess this ending.
    let ending = format!("|{:016x}", RandomState::new().hash_one(()));
    let mut command = Command::new(squeue);
    command.args([
        "--all",
        "--noheader",
        // Not those of a federation's other clusters.
        "--local",
        &format!("--states={STATES}"),
        &format!("--format={FORMAT}{ending}"),
    ]);
    command.env("SLURM_TIME_FORMAT", "%s");
    command.env_remove("SLURM_CLUSTERS");
    // Such as SQUEUE_USERS, which would hide jobs.
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"SQUEUE_") {
            command.env_remove(name);
        }
    }
    parse(&run(command, timeout)?, &ending)
}

fn run(mut command: Command, timeout: Duration) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = tempfile::tempfile().context("cannot make a temporary file")?;
    let errors = tempfile::tempfile().context("cannot make a temporary file")?;
    command
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?);
    // It may be a site's wrapper script, whose children must end with it.
    command.process_group(0);
    let mut child = command.spawn().with_context(|| {
        format!("cannot run {program} (give its path as `squeue` under [jobs])")
    })?;
    let Some(status) = child.wait_timeout(timeout)? else {
        kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        child.wait().ok();
        bail!(
            "{program} gave no answer in {}; see whether slurmctld is up",
            humantime::format_duration(timeout)
        );
    };
    if !status.success() {
        const LONGEST_MESSAGE: usize = 300;
        let errors = text_of(errors)?;
        let last_line = printable(errors.trim().lines().last().unwrap_or("it gave no reason"));
        bail!("{program} ended with {status}: {last_line:.LONGEST_MESSAGE$}");
    }
    text_of(output)
}

fn text_of(mut file: File) -> Result<String> {
    ensure!(
        file.metadata()?.len() <= LIMIT_MIB << 20,
        "squeue printed more than {LIMIT_MIB} MiB"
    );
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn parse(output: &str, ending: &str) -> Result<Listed> {
    let mut list = ListBuilder::default();
    let records = output
        .split(ending)
        .filter(|record| !record.trim().is_empty());
    for (line, record) in (1..).zip(records) {
        let Some([id, alias, user, state, start, hosts, name]) =
            record.splitn(7, '|').collect_array()
        else {
            list.skip(line, "it is not in the format that was asked for");
            continue;
        };
        // A wrapper may have printed a banner before the first job.
        let id = id.lines().last().unwrap_or_default();
        list.add(
            line,
            &Fields {
                id,
                alias,
                user,
                name,
                start,
                hosts,
                phase: phase_of(state),
            },
        )?;
    }
    Ok(list.finish("squeue's output"))
}

fn phase_of(state: &str) -> JobPhase {
    match state {
        "CONFIGURING" => JobPhase::Starting,
        "SUSPENDED" | "STOPPED" => JobPhase::Suspended,
        "RUNNING" | "SIGNALING" | "RESIZING" => JobPhase::Running,
        // One that is still listed under such a state as REQUEUED or NODE_FAIL is completing too.
        _ => JobPhase::Completing,
    }
}
