//! `ibmon counters`

use std::collections::BTreeSet;

use super::{
    CommandResult, Failure, Outcome,
    options::{CounterOptions, GapOptions, GlobalOptions},
    output::OutputOptions,
    progress::on_subnets,
    remote::RemoteOptions,
    source::{SourceOptions, choose, load_whole_or_part},
};
use crate::{
    app::{
        config::{Config, CounterScope},
        pipeline::Subnets,
    },
    input::values::Threshold,
    model::{Fabric, GapKind, PortId},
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
    #[arg(value_name = "NODE")]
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
    source: SourceOptions,
    #[command(flatten)]
    remote: RemoteOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let mut config = global.load_config()?;
    // A glance at the counters must not clear them just because the daemon's config is installed.
    if global.config.is_none() && args.source.live.state_dir.is_none() {
        config.sweep.reset_threshold = Threshold::Off;
    }
    args.source.live.apply(&mut config);
    args.counters.apply(&mut config);
    if !args.nodes.is_empty() {
        config.sweep.counters = CounterScope::All;
    }
    let saved = match args.remote.client()? {
        Some(client) => Some(client.snapshot()?),
        None => args
            .source
            .from
            .as_deref()
            .map(|path| load_whole_or_part(path, &config))
            .transpose()?,
    };
    if let Some(saved) = saved {
        let chosen = choose(&saved.fabrics, &args.nodes)?;
        let narrow = |(fabric, chosen)| {
            if args.nodes.is_empty() {
                fabric
            } else {
                narrowed(fabric, chosen)
            }
        };
        let fabrics: Vec<_> = saved.fabrics.into_iter().zip(&chosen).map(narrow).collect();
        if fabrics.iter().all(|fabric| fabric.readings.is_empty()) {
            return Err(anyhow::anyhow!(
                "that file holds no counters; `ibmon counters --json` saves them"
            )
            .into());
        }
        write(args, &config, &saved.host, &fabrics)?;
        return Ok(args.gaps.outcome(&fabrics));
    }
    let mut context = args.source.context(config, "ibmon counters")?;
    context.will_read_every_port = args.nodes.is_empty();
    let (mut subnets, fabrics) = on_subnets(&context, |subnets| sweep(subnets, &args.nodes))?;

    write(args, &context.config, &host_name(), &fabrics)?;

    // Only now that the values have been written.
    subnets.reset(&fabrics);
    // The totals were asked for, so a result without them is not whole.
    let lacks_state = context.state.lock().is_failing();
    Ok(if lacks_state {
        Outcome::HasGaps
    } else {
        args.gaps.outcome(&fabrics)
    })
}

fn write(args: &Args, config: &Config, host: &str, fabrics: &[Fabric]) -> Result<(), Failure> {
    let format = args.output.format(args.format).unwrap_or(Format::Table);
    let snapshot = Snapshot::new(host, fabrics);
    args.output.write(|out| match format {
        Format::Table => table::write_counters(&snapshot, args.output.colour(), out),
        Format::Json => args.output.write_json(&snapshot, out),
        Format::Csv => csv::write_counters(&snapshot, out),
        Format::Prometheus => prometheus::write(&snapshot, &config.prometheus, None, out),
        Format::Influx => influx::write(&snapshot, out),
    })?;
    args.output.warn_of_gaps(fabrics, format == Format::Table);

    Ok(())
}

fn sweep(subnets: &mut Subnets, nodes: &[String]) -> Result<Vec<Fabric>, Failure> {
    if nodes.is_empty() {
        return Ok(subnets.each(|_, monitor| monitor.sweep(&|_, _| true)));
    }
    let chosen = choose(&subnets.outlines(), nodes)?;
    Ok(subnets.each(|index, monitor| {
        let fabric = monitor.sweep(&|node, port| chosen[index].contains(&node.port_id(port)))?;
        Ok(narrowed(fabric, &chosen[index]))
    }))
}

/// Gaps elsewhere take nothing from the answer.
fn narrowed(mut fabric: Fabric, chosen: &BTreeSet<PortId>) -> Fabric {
    fabric.gaps.retain(|gap| match gap.port_id() {
        _ if gap.what == GapKind::Counters => !chosen.is_empty(),
        _ if gap.what == GapKind::SubnetManager => false,
        Some(id) => chosen.contains(&id),
        None => chosen.iter().any(|id| id.guid == gap.guid),
    });
    Fabric {
        chosen: Some(chosen.clone().into()),
        ..fabric
    }
}
