//! `ibmon events`: lists what has happened, from a state directory or from a running daemon.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{
    CommandResult, Failure, Outcome,
    options::GlobalOptions,
    output::PlainOutput,
    remote::RemoteOptions,
    state_dir::{SERVICE_STATE_DIR, default_state_dir},
};
use crate::{
    input::values::Retention,
    model::{LoggedEvent, printable},
    output::format::table::{Colour, Column, align_columns},
    state::read_events,
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// How far back to go
    #[arg(long, value_name = "TIME", default_value = "24h")]
    since: Retention,
    /// [default: the config's, else /var/lib/ibmon if it exists, else the daemon's default]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    remote: RemoteOptions,
}

/// The JSON that this command prints, and that the daemon's API answers with.
#[derive(Serialize, Deserialize)]
struct Events {
    schema: u32,
    events: Vec<LoggedEvent>,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let since = args.since.get();
    let answer = match args.remote.client()? {
        Some(client) => client.get(&format!("api/v1/events?since={}s", since.as_secs()))?,
        None => {
            let directory = state_dir(global, args)?;
            let events = read_events(&directory, since, usize::MAX)
                .context("check --state-dir, run as its owner, or ask a daemon with --url")?;
            Events { schema: 1, events }
        }
    };
    args.output.write(&answer, |colour, out| {
        write_table(&answer.events, since, colour, out)
    })?;
    Ok(Outcome::Complete)
}

fn state_dir(global: &GlobalOptions, args: &Args) -> Result<PathBuf, Failure> {
    let config = global.load_config()?;
    if let Some(directory) = args.state_dir.clone().or(config.state.dir) {
        Ok(directory)
    } else if Path::new(SERVICE_STATE_DIR).exists() {
        Ok(PathBuf::from(SERVICE_STATE_DIR))
    } else {
        Ok(default_state_dir()?)
    }
}

fn write_table(
    events: &[LoggedEvent],
    since: Duration,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    if events.is_empty() {
        let period = humantime::format_duration(since);
        return writeln!(out, "No events in the last {period}");
    }
    let rows = events.iter().map(row_of);
    let columns = ["TIME", "FABRIC", "EVENT", "WHAT"].map(Column::text);
    colour.table(out, &align_columns(&columns, rows))
}

fn row_of(event: &LoggedEvent) -> Vec<String> {
    let local_time = TimeZone::system().to_datetime(event.time);
    vec![
        local_time.strftime("%F %T").to_string(),
        printable(&event.fabric),
        printable(&event.kind.to_string()),
        printable(&event.summary),
    ]
}
