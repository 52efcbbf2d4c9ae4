//! `ibmon trace`

use std::collections::BTreeSet;

use anyhow::{Context, anyhow};

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::PlainOutput,
    progress::on_subnets,
    source::{SourceOptions, choose},
};
use crate::{
    analysis::Graph,
    app::pipeline::Monitor,
    collect::{Ending, Path},
    input::values::Threshold,
    model::{End, Fabric, GapKind, Lid, PortId},
    output::format::{json, table},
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

/// The fabric that has both, and a port of each. Any port of a switch stands for it.
fn find_ends(fabrics: &[Fabric], words: [&String; 2]) -> Result<(usize, [PortId; 2]), Failure> {
    let [from, to] = words.map(|word| choose(fabrics, std::slice::from_ref(word)));
    let (from, to) = (from?, to?);
    let shared: Vec<_> = (0..fabrics.len())
        .filter(|&index| !from[index].is_empty() && !to[index].is_empty())
        .collect();
    let [index] = shared[..] else {
        let problem = if shared.is_empty() {
            "are on different fabrics"
        } else {
            "share several fabrics; choose one with -C"
        };
        return Err(Failure::Usage(anyhow!(
            "{} and {} {problem}",
            words[0],
            words[1]
        )));
    };
    let only = |word: &String, ids: &BTreeSet<PortId>| {
        let ends: Vec<_> = ids
            .iter()
            .filter_map(|&id| fabrics[index].topology.port(id))
            .collect();
        match ends[..] {
            [(node, port), ..] if ends.len() == 1 || node.is_switch() => Ok(node.port_id(port)),
            _ => {
                let names: Vec<_> = ends
                    .iter()
                    .map(|(node, port)| format!("\"{}:{}\"", node.name.trim(), port.number))
                    .collect();
                Err(Failure::Usage(anyhow!(
                    "{word} has several ports; give one of {}",
                    names.join(", ")
                )))
            }
        }
    };
    Ok((
        index,
        [only(words[0], &from[index])?, only(words[1], &to[index])?],
    ))
}

fn follow(
    monitor: &mut Monitor,
    ends: [PortId; 2],
    words: [&String; 2],
) -> anyhow::Result<(Fabric, Vec<Path>)> {
    let (topology, mut paths) = (monitor.sweeper.topology().clone(), Vec::new());
    for (from, to) in [(0, 1), (1, 0)] {
        // With an LMC, each of a port's LIDs can have its own route.
        let typed = words[to].parse().ok().and_then(Lid::new);
        let lid = topology
            .port(ends[to])
            .and_then(|(_, port)| typed.filter(|&lid| port.owns_lid(lid)).or(port.lid));
        let lid =
            lid.with_context(|| format!("{} has no LID; is a subnet manager running?", words[to]))?;
        paths.push(monitor.sweeper.follow_route(ends[from], lid)?);
    }
    let on_route: BTreeSet<_> = paths
        .iter()
        .flat_map(|path| path.links(&topology))
        .flatten()
        .map(|(node, port)| node.port_id(port))
        .collect();
    let mut fabric = monitor.sweep(&|node, port| on_route.contains(&node.port_id(port)))?;
    fabric.gaps.retain(|gap| gap.what == GapKind::Counters);
    Ok((fabric, paths))
}

/// A file has no forwarding tables.
fn by_cabling(fabric: &Fabric, [from, to]: [PortId; 2]) -> Path {
    let (graph, topology) = (Graph::new(&fabric.topology), &fabric.topology);
    // An end node is left and entered by the port that was asked for.
    let is_end_port = |id: &PortId| topology.node(id.guid).is_some_and(|node| !node.is_switch());
    let [near, far] = [from, to].map(|id| {
        if is_end_port(&id) {
            topology.port(id)?.1.remote
        } else {
            Some(id)
        }
    });
    let exits = || {
        if from == to || near == Some(to) {
            return Some(Vec::from_iter((from != to).then_some(from)));
        }
        let between = graph.path(
            topology.node_index(near?.guid)?,
            topology.node_index(far?.guid)?,
        )?;
        let between = between.into_iter().map(|(node, edge)| PortId {
            guid: graph.nodes[node].guid,
            port: edge.port,
        });
        Some(
            Some(from)
                .filter(is_end_port)
                .into_iter()
                .chain(between)
                .chain(far.filter(|_| is_end_port(&to)))
                .collect(),
        )
    };
    match exits() {
        Some(exits) => Path {
            exits,
            ending: Ending::Arrived,
            error: None,
        },
        None => Path {
            exits: Vec::new(),
            ending: Ending::DeadEnd,
            error: Some("the file has no cables between the two".to_owned()),
        },
    }
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let (mut config, words) = (args.source.config(global)?, [&args.src, &args.dst]);
    (config.sweep.reset_threshold, config.sweep.counters) =
        (Threshold::Off, crate::app::config::CounterScope::All);
    let (ends, (fabric, paths)) = match args.source.saved(&config)? {
        Some(mut saved) => {
            let (index, [from, to]) = find_ends(&saved.fabrics, words)?;
            let fabric = Fabric {
                gaps: Vec::new(),
                ..saved.fabrics.swap_remove(index)
            };
            let paths = vec![
                by_cabling(&fabric, [from, to]),
                by_cabling(&fabric, [to, from]),
            ];
            ([from, to], (fabric, paths))
        }
        None => {
            let context = args.source.context(config, "ibmon trace")?;
            let traced = on_subnets(&context, |subnets| {
                let (index, ends) = find_ends(&subnets.outlines(), words)?;
                Ok((ends, follow(&mut subnets.monitors[index], ends, words)?))
            });
            traced?.1
        }
    };
    let name = |id| {
        fabric.topology.port(id).map(|end| {
            if end.0.is_switch() {
                End::node(end.0)
            } else {
                End::port(end)
            }
        })
    };
    let [from, to] = [
        name(ends[0]).context("the source is gone")?,
        name(ends[1]).context("the destination is gone")?,
    ];
    let routes = [
        ([from.clone(), to.clone()], &paths[0]),
        ([to, from], &paths[1]),
    ];
    let is_from_tables = args.source.from.is_none();
    args.output.write(&json::routes(&fabric, &routes, is_from_tables), |colour, out| {
        routes.iter().try_for_each(|(ends, path)| {
            table::write_route(&fabric, ends, path, colour, out).and_then(|()| writeln!(out))
        })?;
        match is_from_tables {
            true => writeln!(out, "These are the static routes. Adaptive routing may use others too."),
            false => writeln!(
                out,
                "A file has no forwarding tables. These are shortest paths, and the real routes may differ."
            ),
        }
    })?;
    let fabrics = [fabric.clone()];
    args.output.options.warn_of_gaps(&fabrics, false);
    Ok(if paths.iter().all(|path| path.ending == Ending::Arrived) {
        args.gaps.outcome(&fabrics)
    } else {
        Outcome::HasGaps
    })
}
