//! `ibmon list`: a row for each host, switch, cable or job.

use std::sync::Arc;

use anyhow::anyhow;
use jiff::Timestamp;

use super::{
    CommandResult, Failure,
    answer::outcome_of,
    judging::{
        ask_for_jobs, judge_as_saved, judge_once, live_context, look_at_fabrics, select_in,
        sweep_once,
    },
    options::{GapOptions, GlobalOptions, JobFlags, PhyFlags},
    output::{OutputOptions, RowFormat},
    remote::{LiveFlag, RemoteOptions, failure_of},
    source::SourceOptions,
    state_dir::daemon_state_dir,
};
use crate::{
    app::{
        config::Config,
        pipeline::{Context, Jobs},
    },
    input::{Moment, values::Threshold},
    model::{
        inventory::{Answer, Rows},
        plant::refuse_huge_list,
    },
    output::format::{csv, table},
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
  ibmon list cables -o cables.csv      an inventory
  ibmon list jobs --jobs slurm         each job's traffic and status
  ibmon list jobs gpu017 --since 24h   what a daemon saw run there")]
pub(super) struct Args {
    /// What to list
    subject: Subject,
    /// Only these, and what is cabled to them: names, host lists, globs or GUIDs
    #[arg(value_name = "WHAT", value_parser = refuse_huge_list)]
    what: Vec<String>,
    /// Also list the jobs that have ended since then, such as 8h or '2027-01-05 22:00'
    #[arg(long, value_name = "TIME", help_heading = "Jobs")]
    since: Option<Moment>,
    #[command(flatten)]
    jobs: JobFlags,
    /// [default: by the extension of -o, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<RowFormat>,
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
}

impl Subject {
    /// `None` for the jobs, which are no part of a fabric.
    fn listing(self) -> Option<Listing> {
        match self {
            Self::Hosts => Some(Listing::Hosts),
            Self::Switches => Some(Listing::Switches),
            Self::Cables => Some(Listing::Cables),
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
    let answer = match (args.remote.client(global)?, listing) {
        (Some(client), Some(listing)) => client
            .ask(
                &format!("api/v1/{listing}"),
                Parameters::matching(&args.what),
            )
            .map_err(failure_of)?,
        (Some(client), None) => client.jobs(&args.what, args.since()).map_err(failure_of)?,
        (None, Some(listing)) => list(configure(global, args)?, args, listing)?,
        (None, None) => jobs(configure(global, args)?, args)?,
    };
    let output = &args.output;
    match output.format(args.format).unwrap_or(RowFormat::Table) {
        RowFormat::Table => {
            output.write(|out| table::write_rows(&answer.body, output.colour(), out))
        }
        RowFormat::Json => output.write_value(&answer),
        RowFormat::Csv => output.write(|out| csv::write_rows(&answer.body, out)),
    }?;
    Ok(outcome_of(&answer, &args.gaps))
}

fn configure(global: &GlobalOptions, args: &Args) -> Result<Config, Failure> {
    let mut config = args.source.config(global)?;
    args.phy.apply(&mut config);
    args.jobs.apply(&mut config);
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
    let jobs = if listing == Listing::Hosts {
        ask_for_jobs(&config)
    } else {
        Arc::default()
    };
    let judged = match args.source.saved(&config)? {
        Some(saved) => judge_as_saved(saved.fabrics, &config, &jobs)?,
        None => {
            let context = Context {
                jobs: jobs.clone(),
                ..live_context(config, args.source.live.state_dir.as_deref(), ROLE)?
            };
            let checks = context.checks.lock().clone();
            judge_once(sweep_once(&context)?, &context.config, &jobs, &checks)
        }
    };
    let selection = match args.what[..] {
        [] => None,
        _ => Some(select_in(&judged, &args.what)?),
    };
    let answer = inventory::list(&judged, listing, selection.as_ref());
    Ok(answer.with_jobs(jobs.book().table_of_running(None)))
}
