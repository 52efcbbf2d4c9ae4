//! `ibmon events`: what has happened, from a state directory or a daemon.

use std::{collections::BTreeSet, path::PathBuf, thread, time::Duration};

use jiff::Timestamp;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::GlobalOptions,
    output::{OutputOptions, RowFormat},
    remote::{RemoteOptions, failure_of},
    state_dir::state_dir_to_ask,
};
use crate::{
    input::Moment,
    model::{
        EventKind, LoggedEvent, Period,
        plant::{SelectError, refuse_huge_list},
    },
    output::format::{csv, table},
    query::AskedPeriod,
    ui::{
        view::{EventList, LogQuery, Ranking},
        web::Client,
    },
};

const TIME_BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// An event is stored at the end of its sweep, which may be this long after its time.
const LATEST_ARRIVAL: Duration = Duration::from_secs(120);

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  ibmon events gpu017 --since 7d
  ibmon events --since '2027-01-05 22:00' --until '2027-01-06 07:00' --kind link_down
  ibmon events --summary --since 30d | mail -s 'The worst cables' root")]
pub(super) struct Args {
    /// Only what happened to these: names, host lists, globs or GUIDs
    #[arg(value_name = "WHAT", value_parser = refuse_huge_list)]
    what: Vec<String>,
    /// From this long ago, or from this date and time
    #[arg(long, value_name = "TIME", default_value = "24h")]
    #[arg(default_value_if("job", clap::builder::ArgPredicate::IsPresent, "100y"))]
    since: Moment,
    /// Up to this long ago, or up to this date and time [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
    /// Only these kinds, such as link_down,node_lost
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = EventKind::asked_for)]
    kind: Vec<EventKind>,
    /// Only those that touched this job, however long ago it ran
    #[arg(long, value_name = "ID", conflicts_with = "summary")]
    job: Option<String>,
    /// Go on printing events as they happen; as JSON, one on each line
    #[arg(long, conflicts_with_all = ["until", "output"])]
    follow: bool,
    /// Rank the cables by the falls and errors that point at them
    #[arg(long, conflicts_with_all = ["follow", "kind"])]
    summary: bool,
    /// The state to read [default: the config's, else /var/lib/ibmon]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// [default: by the extension of -o, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<RowFormat>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    remote: RemoteOptions,
}

/// What `--follow` knows an event by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Printed {
    time: Timestamp,
    summary: String,
}

enum Log {
    Daemon(Client),
    Directory(PathBuf),
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let log = match args.remote.client_for_state(global)? {
        Some(client) => Log::Daemon(client),
        None => Log::Directory(state_dir_to_ask(
            args.state_dir.as_deref(),
            &global.load_config()?,
        )?),
    };
    let now = jiff::ZonedDateTime::now();
    let asked = AskedPeriod::between(Some(args.since), args.until, &now)
        .map_err(|error| Failure::Usage(error.into()))?;
    let query = LogQuery {
        period: asked,
        what: args.what.clone(),
        kinds: args.kind.clone(),
        job: args.job.clone(),
        fabric: global.fabric.clone(),
        limit: None,
    };
    let output = &args.output;
    let format = output.format(args.format).unwrap_or(RowFormat::Table);
    if args.follow {
        return follow(&log, query, args, format);
    }
    match args.summary {
        true => write_ranking(&log.ranking(&query)?, format, output),
        false => write_events(
            &log.events(&query)?,
            asked.up_to(now.timestamp()),
            format,
            args,
        ),
    }?;
    Ok(Outcome::Complete)
}

fn write_ranking(
    ranking: &Ranking,
    format: RowFormat,
    output: &OutputOptions,
) -> Result<(), Failure> {
    let Ranking {
        watched, cables, ..
    } = ranking;
    match format {
        RowFormat::Json => output.write_value(ranking),
        RowFormat::Csv => output.write(|out| csv::write_ranking(cables, out)),
        RowFormat::Table => {
            output.write(|out| table::write_ranking(cables, watched, output.colour(), out))
        }
    }
}

fn write_events(
    events: &[LoggedEvent],
    period: Period,
    format: RowFormat,
    args: &Args,
) -> Result<(), Failure> {
    const NONE_OF_JOB: &str =
        "No event touched it. `ibmon check --job` also shows faults that began before it did.";
    let output = &args.output;
    match format {
        RowFormat::Json => output.write_value(&EventList { schema: 1, events }),
        RowFormat::Csv => output.write(|out| csv::write_events(events, true, out)),
        RowFormat::Table if events.is_empty() && args.job.is_some() => {
            output.write(|out| writeln!(out, "{NONE_OF_JOB}"))
        }
        RowFormat::Table => {
            output.write(|out| table::write_events(events, period, output.colour(), out))
        }
    }
}

impl Log {
    fn events(&self, query: &LogQuery) -> Result<Vec<LoggedEvent>, Failure> {
        match self {
            Self::Daemon(client) => client.events(query).map_err(failure_of),
            Self::Directory(path) => query
                .events(path)
                .and_then(Iterator::collect)
                .map_err(failure_to_read),
        }
    }

    fn ranking(&self, query: &LogQuery) -> Result<Ranking, Failure> {
        match self {
            Self::Daemon(client) => client.ranking(query).map_err(failure_of),
            Self::Directory(path) => query.ranking(path).map_err(failure_to_read),
        }
    }
}

fn failure_to_read(error: anyhow::Error) -> Failure {
    if error.is::<SelectError>() {
        return Failure::Usage(error);
    }
    Failure::Failed(
        error.context("check --state-dir, run as its owner, or ask a daemon with --url"),
    )
}

/// It lasts through a restart of the daemon.
fn follow(log: &Log, mut query: LogQuery, args: &Args, format: RowFormat) -> CommandResult {
    let mut events = log.events(&query)?;
    let mut printed = BTreeSet::new();
    let mut is_failing = false;
    if format == RowFormat::Csv {
        args.output.write(|out| csv::write_events(&[], true, out))?;
    }
    loop {
        events.retain(|event| {
            printed.insert(Printed {
                time: event.time,
                summary: event.summary.clone(),
            })
        });
        args.output.write(|out| match format {
            RowFormat::Csv => csv::write_events(&events, false, out),
            RowFormat::Json => events
                .iter()
                .try_for_each(|event| writeln!(out, "{}", json!(event))),
            RowFormat::Table => table::write_event_lines(&events, out),
        })?;
        if let Some(&Printed { time: newest, .. }) = printed.last() {
            let oldest_to_come = newest.checked_sub(LATEST_ARRIVAL).unwrap_or(newest);
            query.period.since = query.period.since.max(oldest_to_come);
            printed.retain(|event| event.time >= query.period.since);
        }

        thread::sleep(TIME_BETWEEN_LOOKS);
        let answer = log.events(&query);
        if let Err(Failure::Failed(error) | Failure::Usage(error)) = &answer
            && !is_failing
        {
            tracing::warn!("{error:#}; trying again");
        }
        is_failing = answer.is_err();
        events = answer.unwrap_or_default();
        events.retain(|event| event.time >= query.period.since);
    }
}
