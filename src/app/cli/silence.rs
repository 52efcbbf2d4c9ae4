//! `ibmon silence`: planned work on hosts or switches.

use anyhow::{anyhow, ensure};
use jiff::Timestamp;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::GlobalOptions,
    output::PlainOutput,
    remote::failure_of,
    state_dir::state_dir_to_ask,
    telling::{Keeper, TellOptions, Told, at_once},
};
use crate::{
    input::values::Retention,
    model::{Action, CheckKind, PlannedWork, local_time, plant::refuse_huge_list, printable},
    output::format::table::{Column, align_columns},
    state::{silences, silences::Silences},
    ui::web::Parameters,
};

const ROUTE: &str = "api/v1/silences";

#[derive(Debug, clap::Args)]
#[command(mut_args(|flag| flag.global(true)))]
#[command(after_help = "\
Examples:
  ibmon silence add 'gpu[017-024]' --for 4h --reason 'new GPUs'
  ibmon silence add leaf12:5 --for 7d --check link_degraded --reason 'a cable is on order'")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    target: TellOptions,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Silence some hosts, switches or cables, at both ends
    Add {
        /// Names, host lists, globs or GUIDs
        #[arg(value_name = "WHAT", required = true, value_parser = refuse_huge_list)]
        what: Vec<String>,
        /// How long, such as 4h or 7d
        #[arg(long = "for", value_name = "TIME")]
        duration: Retention,
        /// What those who see the silenced findings are told
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Silence only this check
        #[arg(long, value_name = "NAME", value_parser = known_check)]
        check: Option<CheckKind>,
        #[command(flatten)]
        output: PlainOutput,
    },
    /// List the silences that have not run out
    List {
        #[command(flatten)]
        output: PlainOutput,
    },
    /// End a silence now
    Remove {
        /// As `silence list` shows it
        id: u64,
        #[command(flatten)]
        output: PlainOutput,
    },
}

fn known_check(name: &str) -> Result<CheckKind, &'static str> {
    let check = CheckKind::from(name);
    PlannedWork::ensure_can_cover(&check)?;
    Ok(check)
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let (told, output) = match &args.command {
        Command::List { output } => {
            write(&list(global, &args.target)?, output)?;
            return Ok(Outcome::Complete);
        }
        Command::Add {
            what,
            duration,
            reason,
            check,
            output,
        } => {
            let until = Timestamp::now().checked_add(duration.get());
            let keeper = args.target.keeper(global)?;
            let action = Action::AddSilence {
                what: what.clone(),
                check: check.clone(),
                reason: reason.clone(),
                until: until.map_err(|_| Failure::Usage(anyhow!("--for is too long")))?,
                id: lists_of(&keeper).map(|list| list.last_id + 1).max(),
            };
            (keeper.tell(global, action)?, output)
        }
        Command::Remove { id, output } => {
            (remove(global, &args.target.keeper(global)?, *id)?, output)
        }
    };
    write(&told.receipt.silences, output)?;
    Ok(told.outcome)
}

fn list(global: &GlobalOptions, target: &TellOptions) -> Result<Vec<PlannedWork>, Failure> {
    let file: Silences = match target.remote.client_for_state(global)? {
        Some(client) => client
            .ask(ROUTE, Parameters::default())
            .map_err(failure_of)?,
        None => {
            let directory = state_dir_to_ask(target.state_dir.as_deref(), &global.load_config()?)?;
            silences::read(&directory)?.current(Timestamp::now())
        }
    };
    let is_elsewhere = |work: &PlannedWork| {
        work.fabric.is_some() && global.fabric.is_some() && work.fabric != global.fabric
    };
    Ok(file
        .silences
        .into_iter()
        .filter(|work| !is_elsewhere(work))
        .collect())
}

/// Those of the daemons that answer, if there are several to agree on an id.
fn lists_of(keeper: &Keeper) -> impl Iterator<Item = Silences> {
    let daemons = match keeper {
        Keeper::Daemons(daemons) if daemons.len() > 1 => &daemons[..],
        _ => &[],
    };
    let lists = at_once(daemons, |daemon| daemon.get_promptly(ROUTE));
    lists.into_iter().flatten()
}

/// A daemon that has missed a change may have another silence under that id, which must stay.
fn remove(global: &GlobalOptions, keeper: &Keeper, id: u64) -> Result<Told, Failure> {
    let find = |list: Silences| list.silences.into_iter().find(|work| work.id == id);
    let meant = lists_of(keeper).find_map(find);
    keeper.tell_unless(global, Action::RemoveSilence { id }, |daemon| {
        if let Some(meant) = &meant
            && let Some(own) = find(daemon.get_promptly(ROUTE)?)
        {
            // One that was given again, for a daemon that had missed it, ends a little later.
            let is_same = own.what == meant.what
                && own.check == meant.check
                && own.fabric == meant.fabric
                && own.reason == meant.reason;
            ensure!(is_same, "its silence {id} is another one");
        }
        Ok(())
    })
}

fn write(silences: &[PlannedWork], output: &PlainOutput) -> Result<(), Failure> {
    output.write(
        &json!({"schema": 1, "silences": silences}),
        |colour, out| {
            if silences.is_empty() {
                return writeln!(out, "No silences");
            }
            let row = |work: &PlannedWork| {
                vec![
                    work.id.to_string(),
                    local_time(work.until),
                    printable(&work.what.join(" ")),
                    work.check
                        .as_ref()
                        .map_or_else(|| "all".to_owned(), |check| printable(check.as_ref())),
                    printable(&work.reason),
                    printable(work.by.as_deref().unwrap_or("-")),
                ]
            };
            let columns = ["ID", "UNTIL", "WHAT", "CHECK", "REASON", "BY"].map(Column::text);
            colour.table(out, &align_columns(&columns, silences.iter().map(row)))
        },
    )
}
