//! `ibmon silence`: planned work on hosts or switches.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome, options::GlobalOptions, output::PlainOutput,
    source::warn_of_unknown, state_dir::state_dir_to_ask,
};
use crate::{
    input::values::Retention,
    model::{
        CheckKind, PlannedWork, Topology,
        plant::{Directory, NamedTopology, SelectError, refuse_huge_list},
        printable,
    },
    output::format::table::{Column, align_columns},
    state::{has_database, read_cable_log, silences},
};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ibmon silence add 'gpu[017-024]' --for 4h --reason 'new GPUs'
  ibmon silence add leaf12:5 --for 7d --check link_degraded --reason 'a cable is on order'")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
    /// The daemon's state directory [default: the config's, else /var/lib/ibmon]
    #[arg(long, global = true, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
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
    match name.parse() {
        Ok(CheckKind::Other(_)) | Err(_) => {
            Err("give a check's name as findings show it, such as link_lost")
        }
        Ok(check) if PlannedWork::NEVER_COVERED.contains(&check) => {
            Err("it bears on every host; silence it in the config")
        }
        Ok(check) => Ok(check),
    }
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let directory = state_dir_to_ask(args.state_dir.as_deref(), &global.load_config()?)?;
    match &args.action {
        Action::Add {
            what,
            duration,
            reason,
            check,
            output,
        } => {
            ensure_known(&directory, what)?;
            let until = Timestamp::now().checked_add(duration.get());
            let until = until.map_err(|_| Failure::Usage(anyhow!("--for is too long")))?;
            let added = silences::edit(&directory, |file| {
                file.last_id += 1;
                let work = PlannedWork {
                    id: file.last_id,
                    what: what.clone(),
                    check: check.clone(),
                    reason: printable(reason),
                    until,
                };
                file.silences.push(work.clone());
                work
            })?;
            write(&[added], output)?;
        }
        Action::List { output } => {
            let mut current = silences::read(&directory)?.silences;
            current.retain(|work| work.until > Timestamp::now());
            write(&current, output)?;
        }
        Action::Remove { id, output } => {
            let removed: Vec<_> = silences::edit(&directory, |file| {
                file.silences
                    .extract_if(.., |work| work.id == *id)
                    .collect()
            })?;
            if removed.is_empty() {
                return Err(Failure::Usage(anyhow!(
                    "there is no silence {id}; `ibmon silence list` shows them"
                )));
            }
            write(&removed, output)?;
        }
    }
    Ok(Outcome::Complete)
}

/// A mistyped name would silence nothing, and nobody would notice until the alarms came.
fn ensure_known(directory: &Path, words: &[String]) -> Result<(), Failure> {
    if !has_database(directory) {
        tracing::warn!(
            "{} holds no state yet, so the names cannot be checked",
            directory.display()
        );
        return Ok(());
    }
    let now = Timestamp::now();
    let nodes = read_cable_log(directory, now, now)?.nodes;
    let topology = Topology::default();
    let known = Directory::new(vec![NamedTopology {
        name: "the state",
        topology: &topology,
        missing: &nodes,
    }]);
    for word in words.chunks(1) {
        // The state has no LIDs or port GUIDs, nor the ports that never had a cable.
        let is_address = word[0].starts_with(|letter: char| letter.is_ascii_digit());
        match known.select(word) {
            Ok(selection) => warn_of_unknown(&selection.unknown),
            Err(SelectError::NoSuchPort { .. }) => warn_of_idle_silence(&word[0]),
            Err(_) if is_address || nodes.is_empty() => warn_of_idle_silence(&word[0]),
            Err(error) => return Err(Failure::Usage(error.into())),
        }
    }
    Ok(())
}

fn warn_of_idle_silence(word: &str) {
    tracing::warn!(
        "the state knows no cable at {}, so this may silence nothing",
        printable(word)
    );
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
                    TimeZone::system()
                        .to_datetime(work.until)
                        .strftime("%F %T")
                        .to_string(),
                    printable(&work.what.join(" ")),
                    work.check
                        .as_ref()
                        .map_or_else(|| "all".to_owned(), |check| printable(check.as_ref())),
                    printable(&work.reason),
                ]
            };
            let columns = ["ID", "UNTIL", "WHAT", "CHECK", "REASON"].map(Column::text);
            colour.table(out, &align_columns(&columns, silences.iter().map(row)))
        },
    )
}
