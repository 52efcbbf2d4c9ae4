//! `ibmon plan`

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow};
use serde_json::{Value, json};

use super::{
    CommandResult, Failure, logging,
    options::{GapOptions, GlobalOptions},
    output::PlainOutput,
    plan_extras::Extras,
    source::{self, SourceOptions},
};
use crate::{
    analysis::{
        Structure,
        plan::{Plan, PlanFile, Sampler, find_samplers},
    },
    input::{
        files::{read_text, write_atomically},
        parse::{Dialect, Saved},
        values::{FabricName, LogLevel},
    },
    model::{Fabric, Topology, count_of},
    output::format::{csv::guarded, ldms, table::align},
};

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

pub(super) fn save(
    path: &str,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    tracing::debug!("writing {path}");
    write_atomically(Path::new(path), fill).with_context(|| format!("cannot write {path}"))
}

fn mark_sharp_nodes(topology: &mut Topology, port: u8) {
    let on_that_port = topology.nodes_mut().iter_mut().filter(|node| {
        node.is_host()
            && node
                .ports
                .iter()
                .all(|own| own.remote.is_some_and(|id| id.port == port))
    });
    on_that_port.for_each(|node| node.mark_as_sharp());
}

fn look(global: &GlobalOptions, args: &Args) -> Result<Saved, Failure> {
    let config = args.source.config(global)?;
    if args.debug {
        logging::set_level(LogLevel(tracing::Level::DEBUG));
    }
    let mut seen = match args.net.as_ref().or(args.opa.as_ref()) {
        Some(path) => source::load(path, &config)?,
        None => args.source.look(config, "ibmon plan")?,
    };
    if let Some(path) = args
        .opa
        .as_ref()
        .filter(|_| seen.dialect != Dialect::OmniPath)
    {
        return Err(Failure::Usage(anyhow!(
            "{} is no Omni-Path map; give it to --net instead",
            path.display()
        )));
    }
    for (fabric, port) in seen
        .fabrics
        .iter_mut()
        .filter_map(|fabric| Some((fabric, args.sharp?)))
    {
        mark_sharp_nodes(Arc::make_mut(&mut fabric.topology), port);
    }
    Ok(seen)
}

fn print_lid_names(args: &Args, seen: &Saved) -> Result<(), Failure> {
    let names: Vec<_> = seen
        .fabrics
        .iter()
        .flat_map(|fabric| ldms::lid_names(&Structure::new(&fabric.topology), &seen.order))
        .collect();
    let value = json!({"schema": 1, "lids": names.iter().map(|(lid, name)| json!({"lid": lid, "name": name})).collect::<Value>()});
    args.output.write(&value, |_, out| {
        names.iter().try_for_each(|(lid, name)| match seen.dialect {
            Dialect::OmniPath => writeln!(out, "{:#06x},{}", lid.get(), guarded(name)),
            _ => writeln!(out, "{lid},{}", guarded(name)),
        })
    })
}

/// The one fabric that has all the samplers.
fn samplers_fabric<'a>(
    path: &Path,
    fabrics: &'a [Fabric],
) -> anyhow::Result<(&'a Fabric, Vec<Sampler>)> {
    let text = read_text(path, 1)?;
    let (mut found, mut problems) = (Vec::new(), Vec::new());
    for fabric in fabrics {
        match find_samplers(&text, &fabric.topology) {
            Ok(samplers) => found.push((fabric, samplers)),
            Err(problem) => problems.push(problem),
        }
    }
    match (
        found.pop(),
        found.is_empty(),
        problems.into_iter().max_by_key(|problem| problem.line),
    ) {
        (Some(only), true, _) => Ok(only),
        (None, _, Some(problem)) => Err(anyhow!("{}, {problem}", path.display())),
        _ => Err(anyhow!(
            "the samplers are not on just one fabric; give their adapters' names, or choose with -C"
        )),
    }
}

/// LDMS would sample their ports twice.
fn warn_of_leftovers(prefix: &str, written: &[String]) {
    let (start, directory) = (
        format!("{prefix}.hostorder.sampler."),
        prefix.rfind('/').map_or("", |slash| &prefix[..=slash]),
    );
    let names = std::fs::read_dir(Path::new(".").join(directory))
        .into_iter()
        .flatten()
        .flatten();
    for path in names
        .map(|entry| format!("{directory}{}", entry.file_name().display()))
        .filter(|path| path.starts_with(&start) && !written.contains(path))
    {
        tracing::warn!("{path} is left from an earlier plan; remove it");
    }
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let seen = look(global, args)?;
    let (Some(path), Some(prefix), false) = (&args.samplers, &args.out, args.lidnames) else {
        return print_lid_names(args, &seen).map(|()| args.gaps.outcome(&seen.fabrics));
    };
    let (fabric, samplers) = samplers_fabric(path, &seen.fabrics).map_err(Failure::Usage)?;
    let structure = Structure::new(&fabric.topology);
    if args.info || args.debug {
        tracing::info!("{}: {}", fabric.name, structure.describe());
    }
    // It labels every series, so it outlasts a new plan.
    let earlier = || {
        PlanFile::fabric_name(
            &read_text(
                Path::new(&format!("{prefix}.plan.json")),
                crate::app::config::TABLE_LIMIT_MIB,
            )
            .ok()?,
        )
    };
    let name = &args
        .fabric_name
        .clone()
        .map(|name| name.0)
        .or_else(earlier)
        .unwrap_or_else(|| fabric.name.clone());
    let plan = Plan::new(&structure.graph, samplers);

    let file_of = |sampler: &Sampler| format!("{prefix}.hostorder.sampler.{}.conf", sampler.label);
    for (index, sampler) in plan.samplers.iter().enumerate() {
        save(&file_of(sampler), |out| {
            ldms::write_port_list(&plan, index, args.annotate, out)
        })?;
    }
    for (index, pod) in structure.pods.iter().enumerate() {
        save(&format!("{prefix}.subtier11.c{index}.samp"), |out| {
            ldms::write_pod(&structure, pod, out)
        })?;
    }
    save(&format!("{prefix}.plan.json"), |out| {
        serde_json::to_writer_pretty(&mut *out, &PlanFile::new(name, &plan))
            .map_err(Into::into)
            .and_then(|()| writeln!(out))
    })?;
    warn_of_leftovers(
        prefix,
        &plan.samplers.iter().map(file_of).collect::<Vec<_>>(),
    );
    let without_lid: usize = plan
        .devices
        .iter()
        .filter(|device| device.ports[0].lid.is_none())
        .map(|device| device.ports.len())
        .sum();
    if without_lid > 0 {
        tracing::warn!(
            "the LDMS files leave out {} with no LID; {prefix}.plan.json has them",
            count_of(without_lid, "port")
        );
    }
    args.extras.write_files(&structure, prefix)?;

    let shares = || {
        plan.samplers
            .iter()
            .enumerate()
            .map(|(index, sampler)| (sampler, plan.load(index), plan.mean_hops_of(index)))
    };
    let samplers = shares().map(|(sampler, ports, hops)| json!({"name": sampler.name, "ports": ports, "mean_hops": hops, "file": file_of(sampler)}));
    let hops = plan.mean_hops();
    args.output.write(
        &json!({"schema": 1, "fabric": name, "samplers": samplers.collect::<Value>(), "mean_hops": hops}),
        |colour, out| {
            args.extras.dump(&structure, out)?;
            let rows = shares().map(|(sampler, ports, hops)| {
                vec![sampler.name.clone(), ports.to_string(), format!("{hops:.2}"), file_of(sampler)]
            });
            colour.table(out, &align(&["SAMPLER", ">PORTS", ">MEAN HOPS", "FILE"], rows))?;
            writeln!(
                out,
                "Fabric {name}: {:.2} hops on average; round robin would give {:.2}, and the nearest sampler for all {:.2}",
                hops.plan, hops.round_robin, hops.nearest
            )
        },
    )?;
    let fabrics = std::slice::from_ref(fabric);
    args.output.options.warn_of_gaps(fabrics, false);
    Ok(args.gaps.outcome(fabrics))
}
