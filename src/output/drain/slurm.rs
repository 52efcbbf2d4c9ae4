//! Slurm's nodes, through `scontrol`.
//!
//! Slurm forgets a node's reason when it returns to service, so the mark goes into its comment too.
//! A node with the comment alone has been given back by someone else.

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

struct ListedNode {
    node: SchedulerNode,
    has_others_comment: bool,
}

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
        Ok(nodes.into_iter().map(|it| it.node).collect())
    }

    fn carry_out(&mut self, Action { node, step }: &Action) -> Result<Outcome> {
        let now = parse(&self.run(&["--all", "--local", "show", "node", node])?);
        let [listed] = &now[..] else {
            return Ok(Outcome::Overtaken);
        };
        if !step.fits(&listed.node.standing) {
            return Ok(Outcome::Overtaken);
        }
        let mut args = vec!["update".to_owned(), format!("NodeName={node}")];
        let comment = match step {
            Step::Drain { mark, .. } => {
                args.extend(["State=DRAIN".to_owned(), format!("Reason={mark}")]);
                mark.to_string()
            }
            Step::Return { .. } => {
                // RESUME would also revive a node that has gone down meanwhile.
                args.push("State=UNDRAIN".to_owned());
                String::new()
            }
            Step::EraseWords => String::new(),
            // Slurm drains no node without its words.
            Step::Reword(_) => return Ok(Outcome::Overtaken),
        };
        if !listed.has_others_comment {
            args.push(format!("Comment={comment}"));
        }
        self.run(&args.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(Outcome::Done)
    }
}

/// Each node starts at the margin, and its further lines are indented.
fn parse(output: &str) -> Vec<ListedNode> {
    let text = format!("\n{output}");
    text.split("\nNodeName=")
        .skip(1)
        .filter_map(node_of)
        .collect()
}

fn node_of(record: &str) -> Option<ListedNode> {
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
    let comment = value_of("Comment=");
    let mark_in_comment = comment.and_then(Mark::parse);
    let has_others_comment = comment.is_some() && mark_in_comment.is_none();
    let standing = match mark.and_then(|(words, _)| Mark::parse(words)) {
        Some(mark) if has("DRAIN") => Standing::Marked {
            mark: Some(mark),
            since: reason.and_then(|(_, signature)| time_in(signature)),
        },
        _ if reason.is_some() || ["DOWN", "DRAIN", "FAIL", "FUTURE"].into_iter().any(has) => {
            match mark_in_comment {
                Some(mark) => Standing::TakenOver { mark: Some(mark) },
                None => Standing::TakenByOther,
            }
        }
        _ if mark_in_comment.is_some() => Standing::ReturnedByHand {
            mark: mark_in_comment,
        },
        _ => Standing::InService,
    };
    let node = SchedulerNode {
        name: record.split_whitespace().next()?.to_owned(),
        standing,
        is_off: has("POWER") || has("REBOOT"),
    };
    Some(ListedNode {
        node,
        has_others_comment,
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
        parse(&output).remove(0).node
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
