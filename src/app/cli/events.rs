//! `ibmon events`

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{
    CommandResult, Outcome, daemon::default_state_dir, options::GlobalOptions, output::PlainOutput,
    remote::RemoteOptions,
};
use crate::{
    input::values::Retention,
    model::{LoggedEvent, printable},
    output::format::table::align,
    state::read_events,
};

/// Where the shipped unit keeps its state.
const SERVICE_STATE_DIR: &str = "/var/lib/ibmon";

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

#[derive(Serialize, Deserialize)]
struct Events {
    schema: u32,
    events: Vec<LoggedEvent>,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let answer = match args.remote.client()? {
        Some(client) => client.get(&format!("api/v1/events?since={}s", args.since.0.as_secs()))?,
        None => {
            let usual = || {
                Some(Path::new(SERVICE_STATE_DIR))
                    .filter(|path| path.exists())
                    .map(PathBuf::from)
            };
            let directory = args
                .state_dir
                .clone()
                .or(global.load_config()?.state.dir)
                .or_else(usual)
                .map_or_else(default_state_dir, Ok)?;
            Events {
                schema: 1,
                events: read_events(&directory, args.since.0, usize::MAX)
                    .context("check --state-dir, run as its owner, or ask a daemon with --url")?,
            }
        }
    };
    args.output.write(&answer, |colour, out| {
        if answer.events.is_empty() {
            return writeln!(
                out,
                "No events in the last {}",
                humantime::format_duration(args.since.0)
            );
        }
        let rows = answer.events.iter().map(|event| {
            let time = jiff::tz::TimeZone::system()
                .to_datetime(event.time)
                .strftime("%F %T")
                .to_string();
            [
                &time,
                &event.fabric,
                &event.kind.to_string(),
                &event.summary,
            ]
            .map(|text| printable(text))
            .into()
        });
        colour.table(out, &align(&["TIME", "FABRIC", "EVENT", "WHAT"], rows))
    })?;
    Ok(Outcome::Complete)
}
