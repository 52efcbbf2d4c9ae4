//! `ibmon trace`: the path between two ports, each way, with the counters along it.

use std::{collections::BTreeSet, slice};

use anyhow::{Context, anyhow};

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::{PlainOutput, warn_of_gaps},
    progress::with_progress,
    source::{SourceOptions, select},
};
use crate::{
    app::pipeline::Pipeline,
    collect::{NamedPath, Path, PathFailure},
    input::values::Threshold,
    model::{End, Fabric, GapKind, Lid, PortId, PortRef, Topology, plant::Graph},
    output::format::{
        json::{self, RouteBasis},
        table,
    },
};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A host name, node name, GUID or LID, with an optional :PORT
    src: String,
    /// The same, for the other end
    dst: String,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

/// One end of the trace.
#[derive(Clone, Copy)]
struct Endpoint<'a> {
    /// What the user typed for it.
    word: &'a str,
    /// Any port of a switch stands for the switch.
    id: PortId,
}

/// Where the trace is to run.
#[derive(Clone, Copy)]
struct Endpoints<'a> {
    /// The index of the fabric that has both.
    fabric: usize,
    source: Endpoint<'a>,
    destination: Endpoint<'a>,
}

struct Trace<'a> {
    endpoints: Endpoints<'a>,
    /// With the counters of the ports on the paths, where they could be had.
    fabric: Fabric,
    outward: Path,
    back: Path,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let mut config = args.source.config(global)?;
    config.set_resets(Threshold::Off);
    config.read_every_counter();
    let trace = match args.source.saved(&config)? {
        Some(saved) => trace_saved(saved.fabrics, args)?,
        None => {
            let context = args.source.context(config, "ibmon trace")?;
            with_progress(&context, |mut subnets| {
                let endpoints = find_endpoints(&subnets.outlines(), args)?;
                Ok(trace_live(
                    &mut subnets.pipelines[endpoints.fabric],
                    endpoints,
                )?)
            })?
        }
    };
    write(&trace, args)?;

    let fabrics = [trace.fabric];
    warn_of_gaps(&fabrics);
    if trace.outward.failure.is_some() || trace.back.failure.is_some() {
        return Ok(Outcome::HasGaps);
    }
    Ok(args.gaps.outcome(&fabrics))
}

/// No route leads to a node that is only remembered.
fn present_ports(fabrics: &[Fabric], word: &String) -> Result<Vec<BTreeSet<PortId>>, Failure> {
    let selection = select(fabrics, slice::from_ref(word))?;
    let mut present = Vec::new();
    for (fabric, mut chosen) in fabrics.iter().zip(selection.of_fabric) {
        chosen
            .ports
            .retain(|&id| fabric.topology.find_port(id).is_some());
        present.push(chosen.ports);
    }
    if present.iter().all(BTreeSet::is_empty) {
        let error = anyhow!("{word} is not on the fabric now; `ibmon show` says where it was");
        return Err(error.into());
    }
    Ok(present)
}

fn find_endpoints<'a>(fabrics: &[Fabric], args: &'a Args) -> Result<Endpoints<'a>, Failure> {
    let sources = present_ports(fabrics, &args.src)?;
    let destinations = present_ports(fabrics, &args.dst)?;
    let with_both: Vec<usize> = (0..fabrics.len())
        .filter(|&index| !sources[index].is_empty() && !destinations[index].is_empty())
        .collect();
    let problem = match with_both[..] {
        [fabric] => {
            let topology = &fabrics[fabric].topology;
            return Ok(Endpoints {
                fabric,
                source: only_port(&args.src, &sources[fabric], topology)?,
                destination: only_port(&args.dst, &destinations[fabric], topology)?,
            });
        }
        [] => "are on different fabrics",
        _ => "share several fabrics; select one with -C",
    };
    let error = anyhow!("{} and {} {problem}", args.src, args.dst);
    Err(Failure::Usage(error))
}

/// `ids` are the ports that `word` means.
fn only_port<'a>(
    word: &'a str,
    ids: &BTreeSet<PortId>,
    topology: &Topology,
) -> Result<Endpoint<'a>, Failure> {
    let ends: Vec<_> = ids
        .iter()
        .filter_map(|&id| topology.find_port(id))
        .collect();
    if let Some(first) = ends.first()
        && (ends.len() == 1 || first.node.is_switch())
    {
        let id = first.id();
        return Ok(Endpoint { word, id });
    }
    let names: Vec<_> = ends
        .iter()
        .map(|end| format!("\"{}:{}\"", end.node.name.trim(), end.port.number))
        .collect();
    let error = anyhow!("{word} has several ports; give one of {}", names.join(", "));
    Err(Failure::Usage(error))
}

/// Follows the forwarding tables both ways, and reads the counters along the paths.
fn trace_live<'a>(pipeline: &mut Pipeline, endpoints: Endpoints<'a>) -> anyhow::Result<Trace<'a>> {
    let Endpoints {
        source,
        destination,
        ..
    } = endpoints;
    let topology = pipeline.topology().clone();
    let outward = pipeline.follow_route(source.id, lid_of(destination, &topology)?)?;
    let back = pipeline.follow_route(destination.id, lid_of(source, &topology)?)?;

    let mut on_paths = BTreeSet::new();
    for link in outward.links(&topology).chain(back.links(&topology)) {
        on_paths.extend(link.ends().map(PortRef::id));
    }
    let swept = pipeline.sweep(&|end| on_paths.contains(&end.id()))?.fabric;
    let gaps = swept.gaps.into_iter();
    Ok(Trace {
        endpoints,
        fabric: Fabric {
            gaps: gaps.filter(|gap| gap.what == GapKind::Counters).collect(),
            ..swept
        },
        outward,
        back,
    })
}

/// With an LMC, each of a port's LIDs can have its own route. So one that was typed is kept.
fn lid_of(endpoint: Endpoint, topology: &Topology) -> anyhow::Result<Lid> {
    let Endpoint { word, id } = endpoint;
    let port = topology.find_port(id).map(|end| end.port);
    if let Some(typed) = word.parse().ok().and_then(Lid::new)
        && port.is_some_and(|port| port.owns_lid(typed))
    {
        return Ok(typed);
    }
    port.and_then(|port| port.lid)
        .with_context(|| format!("{word} has no LID; is a subnet manager running?"))
}

/// A file has no forwarding tables, so this takes shortest paths.
fn trace_saved(mut fabrics: Vec<Fabric>, args: &Args) -> Result<Trace<'_>, Failure> {
    let endpoints = find_endpoints(&fabrics, args)?;
    let fabric = Fabric {
        gaps: Vec::new(),
        ..fabrics.swap_remove(endpoints.fabric)
    };
    let graph = Graph::new(fabric.topology.clone());
    let path = |from: Endpoint, to: Endpoint| match shortest_exits(
        &graph,
        &fabric.topology,
        from.id,
        to.id,
    ) {
        Some(exits) => Path {
            exits,
            failure: None,
        },
        None => Path {
            exits: Vec::new(),
            failure: Some(PathFailure::NotCabled),
        },
    };
    let outward = path(endpoints.source, endpoints.destination);
    let back = path(endpoints.destination, endpoints.source);
    Ok(Trace {
        endpoints,
        fabric,
        outward,
        back,
    })
}

/// The ports that a shortest path leaves by. An end node is left and entered by the port that was
/// asked for, so only the part between their peers is searched for.
fn shortest_exits(
    graph: &Graph,
    topology: &Topology,
    from: PortId,
    to: PortId,
) -> Option<Vec<PortId>> {
    if from == to {
        return Some(Vec::new());
    }
    let source = topology.find_port(from)?;
    let destination = topology.find_port(to)?;
    let mut exits = Vec::new();
    let mut first = from;
    if !source.node.is_switch() {
        exits.push(from);
        first = source.port.remote?;
        if first == to {
            return Some(exits);
        }
    }
    let last_exit = if destination.node.is_switch() {
        None
    } else {
        Some(destination.port.remote?)
    };

    let start = topology.node_index(first.guid)?;
    let goal = topology.node_index(last_exit.unwrap_or(to).guid)?;
    for hop in graph.shortest_path(start, goal)? {
        exits.push(PortId {
            guid: graph.nodes()[hop.from].guid,
            port: hop.edge.port,
        });
    }
    exits.extend(last_exit);
    Some(exits)
}

fn write(trace: &Trace, args: &Args) -> Result<(), Failure> {
    let fabric = &trace.fabric;
    let source = end_of(trace.endpoints.source, fabric).context("the source is gone")?;
    let destination =
        end_of(trace.endpoints.destination, fabric).context("the destination is gone")?;
    let routes = [
        NamedPath {
            from: &source,
            to: &destination,
            path: &trace.outward,
        },
        NamedPath {
            from: &destination,
            to: &source,
            path: &trace.back,
        },
    ];
    let basis = match args.source.from {
        Some(_) => RouteBasis::Cabling,
        None => RouteBasis::ForwardingTables,
    };
    let caveat = match basis {
        RouteBasis::ForwardingTables => {
            "This goes by the standard tables, which may not hold under adaptive routing."
        }
        RouteBasis::Cabling => {
            "A file has no forwarding tables. These are shortest paths, and the real routes \
             may differ."
        }
    };
    args.output
        .write(&json::trace(fabric, &routes, basis), |colour, out| {
            for route in &routes {
                table::write_route(fabric, route, colour, out)?;
                writeln!(out)?;
            }
            writeln!(out, "{caveat}")
        })
}

fn end_of(endpoint: Endpoint, fabric: &Fabric) -> Option<End> {
    let end = fabric.topology.find_port(endpoint.id)?;
    if end.node.is_switch() {
        Some(End::node(end.node))
    } else {
        Some(End::at(end))
    }
}
