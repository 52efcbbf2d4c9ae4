//! `ibmon plan`: splits a fabric's ports among sampler hosts, for LDMS or for ibmon's own shards.
//!
//! It takes the flags, and writes the files, of LDMS's `ldms-ibnet-sampler-gen`.

mod extras;
mod files;
mod summary;
mod tier_plots;

use std::{
    path::{Path, PathBuf},
    slice,
    sync::Arc,
};

use anyhow::{anyhow, bail};
use extras::Extras;
use files::PlanFiles;
use serde_json::{Value, json};
use summary::Summary;

use super::{
    CommandResult, Failure, logging,
    options::{GapOptions, GlobalOptions},
    output::{PlainOutput, warn_of_gaps},
    source::{self, SourceOptions},
};
use crate::{
    input::{
        files::read_text,
        parse::{Dialect, Saved},
        values::{FabricName, LogLevel},
    },
    model::{Fabric, Port, Topology},
    output::format::{csv::guarded, ldms},
    tools::plan::{Plan, Sampler, find_samplers},
};

const HOST_FILE_LIMIT_MIB: u64 = 1;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A file with a sampler on each line: a node description, or a host name
    #[arg(long, value_name = "HOSTFILE", required_unless_present = "lidnames")]
    samplers: Option<PathBuf>,
    /// What the names of the files start with
    #[arg(long, value_name = "PREFIX", required_unless_present = "lidnames")]
    out: Option<String>,
    /// The output of ibnetdiscover -p [default: the live fabric]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["opa", "from"])]
    net: Option<PathBuf>,
    /// An Omni-Path map
    #[arg(long, value_name = "FILE", conflicts_with = "from")]
    opa: Option<PathBuf>,
    /// The name that the daemons give the fabric [default: its own, or the file's]
    #[arg(long, value_name = "NAME")]
    fabric_name: Option<FabricName>,
    /// Only print each LID and its name
    #[arg(long)]
    lidnames: bool,
    /// Put names and empty ports into the port lists, as comments
    #[arg(long)]
    annotate: bool,
    /// The switch port that SHARP nodes are on [default: found by their name or device ID]
    #[arg(long, value_name = "PORT")]
    sharp: Option<u8>,
    /// Also log the fabric's shape
    #[arg(long)]
    info: bool,
    /// The same as --info --log-level debug
    #[arg(long)]
    debug: bool,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let seen = read_fabrics(global, args)?;
    // clap requires both unless there is `--lidnames`.
    if !args.lidnames
        && let Some(host_file) = &args.samplers
        && let Some(prefix) = &args.out
    {
        let sampled = find_sampled_fabric(host_file, &seen.fabrics).map_err(Failure::Usage)?;
        write_plan(args, sampled, prefix)
    } else {
        print_lid_names(args, &seen)?;
        Ok(args.gaps.outcome(&seen.fabrics))
    }
}

fn read_fabrics(global: &GlobalOptions, args: &Args) -> Result<Saved, Failure> {
    let config = args.source.config(global)?;
    if args.debug {
        logging::set_level(LogLevel(tracing::Level::DEBUG));
    }
    let mut seen = match args.net.as_ref().or(args.opa.as_ref()) {
        Some(path) => source::load(path, &config)?,
        None => args.source.load_or_discover(config, "ibmon plan")?,
    };
    if let Some(path) = &args.opa
        && seen.dialect != Dialect::OmniPath
    {
        return Err(Failure::Usage(anyhow!(
            "{} is no Omni-Path map; give it to --net instead",
            path.display()
        )));
    }
    if let Some(switch_port) = args.sharp {
        for fabric in &mut seen.fabrics {
            mark_sharp_nodes(Arc::make_mut(&mut fabric.topology), switch_port);
        }
    }
    Ok(seen)
}

/// Takes each adapter that is cabled only to ports of that number for a SHARP aggregation node.
fn mark_sharp_nodes(topology: &mut Topology, switch_port: u8) {
    let leads_there = |port: &Port| port.remote.is_some_and(|peer| peer.port == switch_port);
    for node in topology.nodes_mut() {
        if node.is_host() && node.ports.iter().all(leads_there) {
            node.mark_as_sharp();
        }
    }
}

fn print_lid_names(args: &Args, seen: &Saved) -> Result<(), Failure> {
    let mut names = Vec::new();
    for fabric in &seen.fabrics {
        names.extend(ldms::named_lids(&fabric.topology, &seen.order));
    }
    let lids: Value = names
        .iter()
        .map(|ldms::NamedLid { lid, name }| json!({"lid": lid, "name": name}))
        .collect();
    let value = json!({"schema": 1, "lids": lids});
    args.output.write(&value, |_colour, out| {
        for ldms::NamedLid { lid, name } in &names {
            if seen.dialect == Dialect::OmniPath {
                writeln!(out, "{:#06x},{}", lid.get(), guarded(name))?;
            } else {
                writeln!(out, "{lid},{}", guarded(name))?;
            }
        }
        Ok(())
    })
}

/// A fabric, with the sampler hosts on it.
struct SampledFabric<'a> {
    fabric: &'a Fabric,
    samplers: Vec<Sampler>,
}

/// The one fabric that has all the samplers of `host_file`.
fn find_sampled_fabric<'a>(
    host_file: &Path,
    fabrics: &'a [Fabric],
) -> anyhow::Result<SampledFabric<'a>> {
    let text = read_text(host_file, HOST_FILE_LIMIT_MIB)?;
    let mut found = Vec::new();
    let mut problems = Vec::new();
    for fabric in fabrics {
        match find_samplers(&text, &fabric.topology) {
            Ok(samplers) => found.push(SampledFabric { fabric, samplers }),
            Err(problem) => problems.push(problem),
        }
    }
    if found.len() == 1 {
        return Ok(found.remove(0));
    }
    // The fabric that matches the most lines is likely the one that was meant.
    if found.is_empty()
        && let Some(problem) = problems.iter().max_by_key(|problem| problem.line)
    {
        bail!("{}, {problem}", host_file.display());
    }
    bail!("the samplers are not on just one fabric; give their adapters' names, or choose with -C")
}

fn write_plan(args: &Args, sampled: SampledFabric, prefix: &str) -> CommandResult {
    let SampledFabric { fabric, samplers } = sampled;
    let plant = fabric.plant_in_sight();
    let structure = &plant.structure_of_chips();
    if args.info || args.debug {
        tracing::info!("{}: {}", fabric.name, structure.describe());
    }
    let files = PlanFiles { prefix };
    let fabric_name = match &args.fabric_name {
        Some(given) => given.get().to_owned(),
        // The name labels every series, so it outlasts a new plan.
        None => files
            .earlier_fabric_name()
            .unwrap_or_else(|| fabric.name.clone()),
    };
    let plan = Plan::new(&structure.graph, samplers);

    let style = if args.annotate {
        ldms::PortListStyle::Annotated
    } else {
        ldms::PortListStyle::Bare
    };
    for (index, sampler) in plan.samplers.iter().enumerate() {
        files::save(&files.port_list_path(sampler), |out| {
            ldms::write_sampler_ports(&plan, index, style, out)
        })?;
    }
    files.write_pods(structure)?;
    files.write_plan_file(&fabric_name, &plan)?;
    files.warn_of_leftovers(&plan);
    files.warn_of_ports_without_lid(&plan);
    args.extras.write_files(structure, prefix)?;

    let summary = Summary::new(&fabric_name, &plan, &files);
    args.output.write(&summary.to_json(), |colour, out| {
        args.extras.write_dumps(structure, out)?;
        summary.write_table(colour, out)
    })?;
    let fabrics = slice::from_ref(fabric);
    warn_of_gaps(fabrics);
    Ok(args.gaps.outcome(fabrics))
}
