//! `ibmon list`: a row for each host, switch or cable.

use super::{
    CommandResult, Failure,
    answer::outcome_of,
    judging::{judge_as_saved, judge_once, live_context, select_in, sweep_once},
    options::{GapOptions, GlobalOptions, PhyFlags},
    output::{OutputOptions, RowFormat},
    remote::{RemoteOptions, failure_of},
    source::SourceOptions,
};
use crate::{
    analysis::{
        check::Input,
        inventory::{self, Listing},
        refuse_huge_list,
    },
    input::values::Threshold,
    model::inventory::{Answer, Rows},
    output::format::{csv, table},
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions"])))]
#[command(after_help = "\
Examples:
  ibmon list hosts 'gpu[001-064]'
  ibmon list hosts leaf12              the hosts on a switch
  ibmon list cables -o cables.csv      an inventory")]
pub(super) struct Args {
    /// What to list
    listing: Listing,
    /// Only these, and what is cabled to them: names, host lists, globs or GUIDs
    #[arg(value_name = "WHAT", value_parser = refuse_huge_list)]
    what: Vec<String>,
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
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let answer = match args.remote.client()? {
        Some(client) => {
            let route = format!("api/v1/{}", args.listing);
            client.ask(&route, &args.what).map_err(failure_of)?
        }
        None => list(global, args)?,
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

fn list(global: &GlobalOptions, args: &Args) -> Result<Answer<Rows>, Failure> {
    let mut config = args.source.config(global)?;
    args.phy.apply(&mut config);
    config.sweep.reset_threshold = Threshold::Off;
    let judged = match args.source.saved(&config)? {
        Some(saved) => judge_as_saved(saved.fabrics, &config)?,
        None => {
            let context =
                live_context(config, args.source.live.state_dir.as_deref(), "ibmon list")?;
            judge_once(sweep_once(&context)?, &context.config, Input::Live)?
        }
    };
    let selection = match args.what[..] {
        [] => None,
        _ => Some(select_in(&judged, &args.what)?),
    };
    Ok(inventory::list(&judged, args.listing, selection.as_ref()))
}
