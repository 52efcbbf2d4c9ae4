//! `ibmon show`: all that is known of a host, a switch or a cable.

use std::path::{Path, PathBuf};

use super::{
    CommandResult, Failure,
    answer::outcome_of,
    judging::{ask_for_jobs, look_at_fabrics},
    options::{GapOptions, GlobalOptions, JobFlags, PhyFlags, set, set_path},
    output::PlainOutput,
    remote::{LiveFlag, RemoteOptions, failure_of},
    source::{SourceOptions, failure_to_select},
    state_dir::daemon_state_dir,
};
use crate::{
    input::values::{Interval, Threshold},
    model::{
        inventory::{Answer, Details},
        plant::refuse_huge_list,
    },
    output::format::table,
    state::read_cable_lives,
    ui::{view::details, web::Parameters},
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions", "jobs"])))]
#[command(after_help = "\
Examples:
  ibmon show gpu017           why is it slow, or where was it plugged in?
  ibmon show gpu017:mlx5_3    one adapter
  ibmon show leaf12:5         one cable
  ibmon show MT2214FT04417    the record of a cable, even one that has been pulled")]
pub(super) struct Args {
    /// A host, HOST:ADAPTER, a switch, SWITCH:PORT, a GUID, a serial or a cable's ID; or a host list or glob of them
    #[arg(value_name = "WHAT", required = true, value_parser = refuse_huge_list)]
    what: Vec<String>,
    /// Time between the two readings, where no state holds a recent one [default: 5s]
    #[arg(long, value_name = "TIME", conflicts_with_all = ["url", "from"])]
    window: Option<Interval>,
    /// A cabling plan, which also gives racks and cable IDs
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    expect: Option<PathBuf>,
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
    #[command(flatten)]
    live: LiveFlag,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let answer = match args.remote.client(global)? {
        Some(client) => client
            .ask("ui/show", Parameters::matching(&args.what))
            .map_err(failure_of)?,
        None => show(global, args)?,
    };
    args.output.write(&answer, |colour, out| {
        table::write_details(&answer.body, colour, out)
    })?;
    Ok(outcome_of(&answer, &args.gaps))
}

fn show(global: &GlobalOptions, args: &Args) -> Result<Answer<Details>, Failure> {
    let mut config = args.source.config(global)?;
    config.on_every_fabric(|config| {
        set(&mut config.check.window, args.window);
        set_path(&mut config.check.expect, &args.expect);
    });
    args.phy.apply(&mut config);
    config.set_resets(Threshold::Off);
    args.jobs.apply(&mut config);
    let state_dir = daemon_state_dir(&config).filter(|_| args.source.from.is_none());
    let state_dir = args.source.live.state_dir.clone().or(state_dir);
    let jobs = ask_for_jobs(&config);
    let judged = if is_only_of_records(&args.what, state_dir.as_deref()) {
        Vec::new()
    } else {
        look_at_fabrics(&args.source, config, &jobs, "ibmon show")?.judged
    };
    let answer = details(&judged, &args.what, state_dir.as_deref())
        .map_err(|error| failure_to_select(error, judged.iter().map(|it| &*it.fabric)))?;
    Ok(answer.with_jobs(jobs.book().table_of_running(None)))
}

/// Whether every word is the serial of a cable that is out of use, of which the fabric can tell nothing.
fn is_only_of_records(words: &[String], state_dir: Option<&Path>) -> bool {
    let lives = state_dir
        .and_then(|path| read_cable_lives(path, words).ok())
        .unwrap_or_default();
    let mut stays = lives.iter().flat_map(|life| &life.stays);
    lives.len() == words.len() && stays.all(|stay| stay.until.or(stay.down_since).is_some())
}
