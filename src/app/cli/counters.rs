//! `ibmon counters`: every port's counters, or some nodes', from the fabric, a file or a daemon.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Context as _, anyhow};

use super::{
    CommandResult, Failure, Outcome,
    options::{CounterOptions, GapOptions, GlobalOptions, PhyFlags},
    output::{OutputOptions, warn_of_gaps},
    progress::with_progress,
    remote::{LiveFlag, RemoteOptions},
    source::{SourceOptions, choose, load_whole_or_part},
};
use crate::{
    app::{
        config::Config,
        pipeline::{Context, Subnets, Swept},
    },
    input::{parse::Saved, values::Threshold},
    model::{Fabric, Gap, GapKind, Measurements, PortId, plant::refuse_huge_list},
    output::format::{Snapshot, csv, host_name, influx, prometheus, table},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Prometheus,
    Influx,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("url", |url| url.conflicts_with_all(["from", "FabricOptions"])))]
#[command(mut_arg("reset_threshold", |reset| reset.conflicts_with_all(["url", "from"])))]
pub(super) struct Args {
    /// A host name, node name, GUID or LID, with an optional :PORT [default: all]
    #[arg(value_name = "NODE", value_parser = refuse_huge_list)]
    nodes: Vec<String>,
    /// [default: by the extension of --output, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    counters: CounterOptions,
    #[command(flatten)]
    phy: PhyFlags,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    remote: RemoteOptions,
    #[command(flatten)]
    live: LiveFlag,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = configure(global, args)?;
    // A config that was named for its resets needs the fabric itself.
    let must_reset = config.may_reset() && args.remote.is_for_this_host();
    if !must_reset && let Some(client) = args.remote.client(global)? {
        if args.remote.is_for_this_host() {
            client
                .ensure_fresh()
                .context("to read the fabric itself, give --live")?;
        }
        show_saved(args, &config, client.snapshot()?)
    } else if let Some(path) = &args.source.from {
        show_saved(args, &config, load_whole_or_part(path, &config)?)
    } else {
        show_live(args, config)
    }
}

fn configure(global: &GlobalOptions, args: &Args) -> Result<Config, Failure> {
    let mut config = global.load_config()?;
    // A glance at the counters must not clear them just because the daemon's config is installed.
    if global.config.is_none() && args.source.live.state_dir.is_none() {
        config.set_resets(Threshold::Off);
    }
    args.source.live.apply(&mut config);
    args.counters.apply(&mut config);
    args.phy.apply(&mut config);
    if !args.nodes.is_empty() {
        config.read_every_counter();
    }
    Ok(config)
}

fn show_saved(args: &Args, config: &Config, saved: Saved) -> CommandResult {
    let chosen = choose(&saved.fabrics, &args.nodes)?;
    let fabrics = if args.nodes.is_empty() {
        saved.fabrics
    } else {
        let with_choice = saved.fabrics.into_iter().zip(&chosen);
        with_choice
            .map(|(fabric, chosen)| narrowed(fabric, chosen))
            .collect()
    };
    if fabrics.iter().all(|fabric| fabric.readings.is_empty()) {
        let error = anyhow!("that file holds no counters; `ibmon counters --json` saves them");
        return Err(error.into());
    }
    write(args, config, &saved.host, &fabrics)?;
    Ok(args.gaps.outcome(&fabrics))
}

fn show_live(args: &Args, config: Config) -> CommandResult {
    let context = Context {
        will_read_every_port: args.nodes.is_empty(),
        ..args.source.context(config, "ibmon counters")?
    };
    let Live { mut subnets, swept } = with_progress(&context, |mut subnets| {
        let swept = sweep(&mut subnets, &args.nodes)?;
        Ok(Live { subnets, swept })
    })?;
    write(args, &context.config, &host_name(), &swept.fabrics)?;
    // Only now that the values have been written.
    subnets.reset(swept.permits);
    // The totals were asked for, so a result without them is not whole.
    if context.state.lock().is_failing() {
        return Ok(Outcome::HasGaps);
    }
    Ok(args.gaps.outcome(&swept.fabrics))
}

/// A sweep, with the subnets still open for its resets.
struct Live {
    subnets: Subnets,
    swept: Swept,
}

fn write(args: &Args, config: &Config, host: &str, fabrics: &[Fabric]) -> Result<(), Failure> {
    let format = args.output.format(args.format).unwrap_or(Format::Table);
    let snapshot = Snapshot::new(host, fabrics);
    args.output.write(|out| match format {
        Format::Table => table::write_counters(&snapshot, args.output.colour(), out),
        Format::Json => args.output.write_json(&snapshot, out),
        Format::Csv => csv::write_counters(&snapshot, out),
        Format::Prometheus => prometheus::write_once(&snapshot, &config.prometheus, out),
        Format::Influx => influx::write(&snapshot, out),
    })?;
    // A table lists the gaps itself.
    let is_table_on_stdout = format == Format::Table && args.output.file().is_none();
    if !is_table_on_stdout {
        warn_of_gaps(fabrics);
    }

    Ok(())
}

fn sweep(subnets: &mut Subnets, nodes: &[String]) -> Result<Swept, Failure> {
    if nodes.is_empty() {
        return Ok(subnets.sweep(|_, _| true));
    }
    let chosen = choose(&subnets.outlines(), nodes)?;
    let Swept { fabrics, permits } = subnets.sweep(|index, end| chosen[index].contains(&end.id()));
    let fabrics = fabrics.into_iter().zip(&chosen).map(|(fabric, chosen)| {
        // Its one gap says why the chosen ports may be missing.
        if fabric.is_unreachable() {
            fabric
        } else {
            narrowed(fabric, chosen)
        }
    });
    Ok(Swept {
        fabrics: fabrics.collect(),
        permits,
    })
}

/// The fabric with only the chosen ports. Gaps elsewhere take nothing from the answer.
fn narrowed(fabric: Fabric, chosen: &BTreeSet<PortId>) -> Fabric {
    let concerns_choice = |gap: &Gap| match (gap.what, gap.port_id()) {
        // One at the local port stands for every port's counters.
        (GapKind::Counters, _) => !chosen.is_empty(),
        (GapKind::SubnetManager, _) => false,
        (_, Some(id)) => chosen.contains(&id),
        (_, None) => chosen.iter().any(|id| id.guid == gap.guid),
    };
    let mut measurements = Measurements::clone(&fabric.measurements);
    measurements.phy_gaps.retain(concerns_choice);
    Fabric {
        measurements: Arc::new(measurements),
        gaps: fabric.gaps.into_iter().filter(concerns_choice).collect(),
        chosen: Some(Arc::new(chosen.clone())),
        ..fabric
    }
}
