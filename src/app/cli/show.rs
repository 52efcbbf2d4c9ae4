//! `ibmon show`: all that is known of a host, a switch or a cable.

use super::{
    CommandResult, Failure,
    answer::outcome_of,
    judging::{check_live, judge_as_saved, live_context, select_in},
    options::{GapOptions, GlobalOptions, PhyFlags, set},
    output::PlainOutput,
    remote::{RemoteOptions, failure_of},
    source::SourceOptions,
    state_dir::daemon_state_dir,
};
use crate::{
    analysis::{
        inventory::{self, RECENT},
        refuse_huge_list,
    },
    input::values::{Interval, Threshold},
    model::inventory::{Answer, Details},
    output::format::table,
    state::read_events,
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions"])))]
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
    if let Some(saved) = args.source.saved(&config)? {
        let judged = judge_as_saved(saved.fabrics, &config)?;
        return Ok(inventory::show(
            &judged,
            &select_in(&judged, &args.what)?,
            None,
        ));
    }

    let context = live_context(config, args.source.live.state_dir.as_deref(), "ibmon show")?;
    let judged = check_live(&context)?.judged;
    let events = daemon_state_dir(&context.config)
        .and_then(|directory| read_events(&directory, RECENT.age, RECENT.events).ok());
    Ok(inventory::show(
        &judged,
        &select_in(&judged, &args.what)?,
        events,
    ))
}
