//! `ibmon show`: all that is known of a host, a switch or a cable.

use super::{
    CommandResult, Failure,
    answer::outcome_of,
    judging::{ask_for_jobs, look_at_fabrics, select_in},
    options::{GapOptions, GlobalOptions, JobFlags, PhyFlags, set},
    output::PlainOutput,
    remote::{RemoteOptions, failure_of},
    source::SourceOptions,
    state_dir::daemon_state_dir,
};
use crate::{
    input::values::{Interval, Threshold},
    model::{
        inventory::{Answer, Details},
        plant::refuse_huge_list,
    },
    output::format::table,
    query::inventory::{self, RECENT},
    state::read_events,
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions", "jobs"])))]
#[command(after_help = "\
Examples:
  ibmon show gpu017           why is it slow, or where was it plugged in?
  ibmon show gpu017:mlx5_3    one adapter
  ibmon show leaf12:5         one cable")]
pub(super) struct Args {
    /// A host, HOST:ADAPTER, a switch, SWITCH:PORT or a GUID; or a host list or glob of them
    #[arg(value_name = "WHAT", required = true, value_parser = refuse_huge_list)]
    what: Vec<String>,
    /// Time between the two readings, where no state holds a recent one [default: 5s]
    #[arg(long, value_name = "TIME", conflicts_with_all = ["url", "from"])]
    window: Option<Interval>,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    jobs: JobFlags,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    remote: RemoteOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let answer = match args.remote.client()? {
        Some(client) => client.ask("ui/show", &args.what).map_err(failure_of)?,
        None => show(global, args)?,
    };
    args.output.write(&answer, |colour, out| {
        table::write_details(&answer.body, colour, out)
    })?;
    Ok(outcome_of(&answer, &args.gaps))
}

fn show(global: &GlobalOptions, args: &Args) -> Result<Answer<Details>, Failure> {
    let mut config = args.source.config(global)?;
    set(&mut config.check.window, args.window);
    args.phy.apply(&mut config);
    config.sweep.reset_threshold = Threshold::Off;
    args.jobs.apply(&mut config);
    let state_dir = daemon_state_dir(&config).filter(|_| args.source.from.is_none());
    let jobs = ask_for_jobs(&config);
    let judged = look_at_fabrics(&args.source, config, &jobs, "ibmon show")?.judged;
    // A first run with --state-dir has only just made the directory.
    let state_dir = args.source.live.state_dir.clone().or(state_dir);
    let events =
        state_dir.and_then(|directory| read_events(&directory, RECENT.age, RECENT.events).ok());
    let answer = inventory::show(&judged, &select_in(&judged, &args.what)?, events);
    Ok(answer.with_jobs(jobs.book().table_of_running(None)))
}
