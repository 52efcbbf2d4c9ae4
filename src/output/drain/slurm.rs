//! Slurm's nodes, through `scontrol`.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::scheduler::{Outcome, Scheduler};
use crate::{
    input::SlurmCommand,
    judge::drain::{Action, Step},
    model::{Mark, SchedulerNode, Standing},
};

/// Slurm puts this between a node's reason and one that it adds.
const ADDED_REASON: &str = " : ";

pub(crate) struct SlurmNodes {
    pub scontrol: PathBuf,
    pub timeout: Duration,
}

impl SlurmNodes {
    fn run(&self, args: &[&str]) -> Result<String> {
        let command = SlurmCommand {
            program: &self.scontrol,
            key: "`scontrol` under [drain]",
            timeout: self.timeout,
        };
        command.run(args)
    }
}

impl Scheduler for SlurmNodes {
    fn nodes(&mut self) -> Result<Vec<SchedulerNode>> {
        let nodes = parse(&self.run(&["--all", "--local", "show", "nodes"])?);
        ensure!(
            !nodes.is_empty(),
            "scontrol shows no node; run ibmon as root or as Slurm's user"
        );
        Ok(nodes)
    }

    fn carry_out(&mut self, Action { node, step }: &Action) -> Result<Outcome> {
        let now = parse(&self.run(&["--all", "--local", "show", "node", node])?);
        if !matches!(&now[..], [only] if step.fits(&only.standing)) {
            return Ok(Outcome::Overtaken);
        }
        let name = format!("NodeName={node}");
        match step {
            Step::Drain { mark, .. } => {
                self.run(&["update", &name, "State=DRAIN", &format!("Reason={mark}")])?
            }
            // RESUME would also revive a node that has gone down meanwhile.
            Step::Return { .. } => self.run(&["update", &name, "State=UNDRAIN"])?,
            // Slurm sets and clears the words with the state.
            Step::Reword(_) | Step::EraseWords => return Ok(Outcome::Overtaken),
        };
        Ok(Outcome::Done)
    }
}

/// Each node starts at the margin, and its further lines are indented.
fn parse(output: &str) -> Vec<SchedulerNode> {
    let text = format!("\n{output}");
    text.split("\nNodeName=")
        .skip(1)
        .filter_map(node_of)
        .collect()
}

fn node_of(record: &str) -> Option<SchedulerNode> {
    let value_of = |key: &str| {
        record
            .lines()
            .find_map(|line| line.trim_start().strip_prefix(key))
    };
    let state = value_of("State=")?.split(' ').next()?;
    let has = |start: &str| state.split('+').any(|flag| flag.starts_with(start));
    // Such as `bad DIMM [root@1798886390]`.
    let reason = value_of("Reason=").map(|it| it.rsplit_once(" [").unwrap_or((it, "")));
    let mark = reason.filter(|(words, _)| !words.contains(ADDED_REASON));
    let standing = match mark.and_then(|(words, _)| Mark::parse(words)) {
        Some(mark) if has("DRAIN") => Standing::Marked {
            mark: Some(mark),
            since: reason.and_then(|(_, signature)| time_in(signature)),
        },
        _ if reason.is_some() || ["DOWN", "DRAIN", "FAIL", "FUTURE"].into_iter().any(has) => {
            Standing::TakenByOther
        }
        _ => Standing::InService,
    };
    Some(SchedulerNode {
        name: record.split_whitespace().next()?.to_owned(),
        standing,
        is_off: has("POWER") || has("REBOOT"),
    })
}

fn time_in(signature: &str) -> Option<Timestamp> {
    let (_, seconds) = signature.trim_end().strip_suffix(']')?.rsplit_once('@')?;
    Timestamp::from_second(seconds.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(state: &str, reason: &str) -> SchedulerNode {
        let reason = match reason {
            "" => String::new(),
            words => format!("   Reason={words} [root@1798886390]\n"),
        };
        let output = format!(
            "a banner\nNodeName=n1 CoresPerSocket=1\n   State={state} Weight=1\n{reason}\n"
        );
        parse(&output).remove(0)
    }

    #[test]
    fn only_a_drained_node_with_no_other_reason_is_ibmons() {
        let ours = "ibmon: link_errors on mlx5_0";
        let marked = Standing::Marked {
            mark: Mark::parse(ours),
            since: Timestamp::from_second(1_798_886_390).ok(),
        };
        for state in ["IDLE+DRAIN", "MIXED*+DRAIN", "DOWN+DRAIN+NOT_RESPONDING"] {
            assert_eq!(node(state, ours).standing, marked);
        }
        for (state, reason) in [
            ("IDLE+DRAIN", "bad DIMM"),
            (
                "IDLE+DRAIN",
                "ibmon: link_errors on mlx5_0 : Kill task failed",
            ),
            ("DOWN", ours),
            ("DOWN*", ""),
            ("MIXED+REBOOT_REQUESTED", "new kernel"),
        ] {
            assert_eq!(
                node(state, reason).standing,
                Standing::TakenByOther,
                "{state}"
            );
        }
        assert_eq!(
            node("IDLE+NOT_RESPONDING", "").standing,
            Standing::InService
        );
        assert!(node("IDLE+CLOUD+POWERED_DOWN", "").is_off);
        assert!(!node("ALLOCATED", "").is_off);
    }
}
