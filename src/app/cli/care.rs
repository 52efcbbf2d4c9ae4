//! `ibmon repaired` and `ibmon forget`: telling ibmon what was done to the hardware.

use serde_json::json;

use super::{CommandResult, options::GlobalOptions, output::PlainOutput, telling::TellOptions};
use crate::{
    model::{Action, plant::refuse_huge_list},
    output::format::table,
};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ibmon repaired leaf12:5 --note 'new cable, ticket 4410'
  ibmon repaired gpu017:mlx5_3")]
pub(super) struct RepairedArgs {
    /// The cables, by a port, an adapter or a serial; a host or a switch means all of its cables
    #[arg(value_name = "WHAT", required = true, value_parser = refuse_huge_list)]
    what: Vec<String>,
    /// What was done
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    target: TellOptions,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ibmon forget 'gpu[017-024]'    hosts that have left the room
  ibmon forget leaf12:33         a trunk that will not come back")]
pub(super) struct ForgetArgs {
    /// Hosts, switches or cables that are gone
    #[arg(value_name = "WHAT", required = true, value_parser = refuse_huge_list)]
    what: Vec<String>,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    target: TellOptions,
}

pub(super) fn repaired(global: &GlobalOptions, args: &RepairedArgs) -> CommandResult {
    let action = Action::Repaired {
        what: args.what.clone(),
        note: args.note.clone(),
    };
    tell(global, &args.target, action, &args.output)
}

pub(super) fn forget(global: &GlobalOptions, args: &ForgetArgs) -> CommandResult {
    let what = args.what.clone();
    tell(global, &args.target, Action::Forget { what }, &args.output)
}

fn tell(
    global: &GlobalOptions,
    target: &TellOptions,
    action: Action,
    output: &PlainOutput,
) -> CommandResult {
    let told = target.keeper(global)?.tell(global, action)?;
    let events = &told.receipt.events;
    output.write(&json!({"schema": 1, "events": events}), |_, out| {
        table::write_event_lines(events, out)
    })?;
    Ok(told.outcome)
}
