//! Asking Slurm's `squeue` for the jobs that hold nodes.
//!
//! It is not asked for JSON, whose schema changes between releases and which ignores the filters.

use std::{
    hash::{BuildHasher, RandomState},
    path::Path,
    time::Duration,
};

use anyhow::Result;
use itertools::Itertools;

use super::listed::{Fields, ListBuilder, Listed};
use crate::{input::SlurmCommand, model::JobPhase};

/// The name is last, because it may hold the separator.
const FORMAT: &str = "%A|%i|%u|%T|%S|%N|%j";
const STATES: &str = "CONFIGURING,RUNNING,SUSPENDED,STOPPED,SIGNALING,RESIZING,COMPLETING";

pub(super) fn ask(squeue: &Path, timeout: Duration) -> Result<Listed> {
    // A name may hold line breaks too, and so pose as further jobs. No user can guess this ending.
    let ending = format!("|{:016x}", RandomState::new().hash_one(()));
    let command = SlurmCommand {
        program: squeue,
        key: "`squeue` under [jobs]",
        timeout,
    };
    let output = command.run(&[
        "--all",
        "--noheader",
        // Not those of a federation's other clusters.
        "--local",
        &format!("--states={STATES}"),
        &format!("--format={FORMAT}{ending}"),
    ])?;
    parse(&output, &ending)
}

pub(crate) fn parse(output: &str, ending: &str) -> Result<Listed> {
    let mut list = ListBuilder::for_lines_of(output);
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
