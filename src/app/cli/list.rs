//! `ibmon list`: a row for each host, switch, cable, job or repair.

use std::{path::PathBuf, sync::Arc};

use anyhow::anyhow;
use jiff::Timestamp;

use super::{
    CommandResult, Failure,
    answer::outcome_of,
    judging::{
        ask_for_jobs, judge_as_saved, judge_once, live_context, look_at_fabrics, select_in,
        sweep_once,
    },
    options::{GapOptions, GlobalOptions, JobFlags, PhyFlags, set, set_path},
    output::OutputOptions,
    remote::{LiveFlag, RemoteOptions, failure_of},
    source::SourceOptions,
    state_dir::daemon_state_dir,
};
use crate::{
    app::{
        config::Config,
        pipeline::{Context, Jobs},
    },
    input::{
        Moment,
        values::{Interval, Threshold},
    },
    model::{
        inventory::{Answer, Rows},
        plant::refuse_huge_list,
    },
    output::format::{csv, table, work_sheet},
    query::{
        inventory::{self, Listing},
        jobs::list_jobs,
    },
    state::jobs::JobQuery,
    ui::web::Parameters,
};

const ROLE: &str = "ibmon list";

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions", "jobs"])))]
#[command(after_help = "\
Examples:
  ibmon list hosts 'gpu[001-064]'
  ibmon list hosts leaf12              the hosts on a switch
  ibmon list hosts --unfit             those that should get no job
  ibmon list cables -o cables.csv      an inventory
  ibmon list repairs -o sheet.html     the work list, to be printed
  ibmon list jobs --jobs slurm         each job's traffic and status
  ibmon list jobs gpu017 --since 24h   what a daemon saw run there")]
pub(super) struct Args {
    /// What to list
    subject: Subject,
    /// Only these, and what is cabled to them: names, host lists, globs or GUIDs
    #[arg(value_name = "WHAT", value_parser = refuse_huge_list)]
    what: Vec<String>,
    /// Only the hosts that should get no job
    #[arg(long)]
    unfit: bool,
    /// Also list the jobs that have ended since then, such as 8h or '2027-01-05 22:00'
    #[arg(long, value_name = "TIME", help_heading = "Jobs")]
    since: Option<Moment>,
    /// A cabling plan, which also gives racks and cable IDs [default: the fabric's own pattern]
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    expect: Option<PathBuf>,
    /// For repairs and --unfit: time between the two readings, where no state holds a recent one [default: 5s]
    #[arg(long, value_name = "TIME", conflicts_with_all = ["url", "from"])]
    window: Option<Interval>,
    #[command(flatten)]
    jobs: JobFlags,
    /// [default: by the extension of -o, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    remote: RemoteOptions,
    #[command(flatten)]
    live: LiveFlag,
}

impl Args {
    fn since(&self) -> Option<Timestamp> {
        Some(self.since?.at_present(&jiff::ZonedDateTime::now()))
    }
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Subject {
    Hosts,
    Switches,
    Cables,
    Jobs,
    Repairs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    /// For repairs: a page to print
    Html,
}

impl Subject {
    /// `None` for the jobs, which are no part of a fabric.
    fn listing(self) -> Option<Listing> {
        match self {
            Self::Hosts => Some(Listing::Hosts),
            Self::Switches => Some(Listing::Switches),
            Self::Cables => Some(Listing::Cables),
            Self::Repairs => Some(Listing::Repairs),
            Self::Jobs => None,
        }
    }
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let listing = args.subject.listing();
    if listing.is_some() && args.since.is_some() {
        return Err(Failure::Usage(anyhow!(
            "--since is for `ibmon list jobs`; leave it out"
        )));
    }
    if args.unfit && listing != Some(Listing::Hosts) {
        return Err(Failure::Usage(anyhow!(
            "--unfit is for `ibmon list hosts`; leave it out"
        )));
    }
    let output = &args.output;
    let format = output.format(args.format).unwrap_or(Format::Table);
    if format == Format::Html && listing != Some(Listing::Repairs) {
        return Err(Failure::Usage(anyhow!(
            "only `ibmon list repairs` makes a page; give --format table, csv or json"
        )));
    }
    let answer: Answer<Rows> = match (args.remote.client(global)?, listing) {
        (Some(client), Some(listing)) => client
            .ask(
                &format!("api/v1/{listing}"),
                Parameters::matching(&args.what).with("unfit", args.unfit.then_some(true)),
            )
            .map_err(failure_of)?,
        (Some(client), None) => client.jobs(&args.what, args.since()).map_err(failure_of)?,
        (None, Some(listing)) => list(configure(global, args)?, args, listing)?,
        (None, None) => jobs(configure(global, args)?, args)?,
    };
    match (format, &answer.body) {
        (Format::Html, Rows::Repairs(repairs)) => {
            output.write(|out| work_sheet::write(repairs, &answer.warnings, out))
        }
        (Format::Json, _) => output.write_value(&answer),
        (Format::Csv, rows) => output.write(|out| csv::write_rows(rows, out)),
        (_, rows) => output.write(|out| table::write_rows(rows, output.colour(), out)),
    }?;
    Ok(outcome_of(&answer, &args.gaps))
}

fn configure(global: &GlobalOptions, args: &Args) -> Result<Config, Failure> {
    let mut config = args.source.config(global)?;
    args.phy.apply(&mut config);
    args.jobs.apply(&mut config);
    config.on_every_fabric(|config| {
        set(&mut config.check.window, args.window);
        set_path(&mut config.check.expect, &args.expect);
    });
    config.set_resets(Threshold::Off);
    Ok(config)
}

fn jobs(config: Config, args: &Args) -> Result<Answer<Rows>, Failure> {
    let state_dir = daemon_state_dir(&config);
    if config.jobs.source.is_none() && state_dir.is_none() {
        return Err(Failure::Usage(anyhow!(
            "give --jobs slurm or --jobs FILE, or ask a daemon with --url"
        )));
    }
    let jobs = Arc::new(Jobs::ask_once(&config.jobs, state_dir));
    let judged = look_at_fabrics(&args.source, config, &jobs, ROLE)?.judged;
    let mut unreachable = judged
        .iter()
        .filter(|judged| judged.fabric.is_unreachable());
    let table = jobs.book().table(&JobQuery {
        since: args.since(),
        words: &args.what,
        staleness: unreachable.find_map(|judged| judged.verdict.error.as_deref()),
    })?;
    list_jobs(&judged, table, &args.what).map_err(|error| Failure::Usage(error.into()))
}

fn list(config: Config, args: &Args, listing: Listing) -> Result<Answer<Rows>, Failure> {
    let jobs = if matches!(listing, Listing::Hosts | Listing::Repairs) {
        ask_for_jobs(&config)
    } else {
        Arc::default()
    };
    let judged = match args.source.saved(&config)? {
        Some(saved) => judge_as_saved(saved.fabrics, &config, &jobs)?,
        // It takes two readings to tell which cables make errors.
        None if listing == Listing::Repairs || args.unfit => {
            look_at_fabrics(&args.source, config, &jobs, ROLE)?.judged
        }
        None => {
            let context = Context {
                jobs: jobs.clone(),
                ..live_context(config, args.source.live.state_dir.as_deref(), ROLE)?
            };
            let checks = context.checks.lock().clone();
            let checker_of = |fabric: &str| context.stored_checker(fabric).with_only_strikes();
            judge_once(
                sweep_once(&context)?,
                &context.config,
                &jobs,
                &checks,
                checker_of,
            )
        }
    };
    let selection = match args.what[..] {
        [] => None,
        _ => Some(select_in(&judged, &args.what)?),
    };
    let answer = match args.unfit {
        true => inventory::list_unfit(&judged, selection.as_ref()),
        false => inventory::list(&judged, listing, selection.as_ref()),
    };
    Ok(answer.with_jobs(jobs.book().table_of_running(None)))
}
