//! `ibmon names`

use serde_json::json;

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::PlainOutput,
    source::SourceOptions,
};
use crate::{
    analysis::{Structure, factory_named_hosts, lint_names, propose_names},
    app::config::{Inputs, TABLE_LIMIT_MIB},
    input::{files::read_text, parse::NameMap},
    model::count_of,
    output::format::table::align,
};

const CURE: &str = "On each, run `systemctl enable --now rdma-ndd`, or write \"HOST DEVICE\" to /sys/class/infiniband/DEVICE/node_desc.";

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It prints the current map, followed by names for the nodes that need one. \
    An existing --output file is extended, not replaced."
)]
pub(super) struct Args {
    /// Instead, list what is wrong with the map, and the hosts that announce a factory name
    #[arg(long)]
    lint: bool,
    #[command(flatten)]
    output: PlainOutput,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let (mut config, is_map) = (
        args.source.config(global)?,
        !args.lint && !args.output.is_json(),
    );
    if let Some(existing) = args
        .output
        .options
        .file()
        .filter(|path| is_map && path.is_file())
    {
        if args
            .source
            .live
            .node_name_map
            .as_ref()
            .is_some_and(|given| given.canonicalize().ok() != existing.canonicalize().ok())
        {
            return Err(Failure::Usage(anyhow::anyhow!(
                "{} exists and would be extended; leave out --node-name-map, or write to a new file",
                existing.display()
            )));
        }
        config.node_name_map = Some(existing.clone());
    }
    let path = Inputs::name_map_file(&config);
    let text = path
        .as_deref()
        .map(|path| read_text(path, TABLE_LIMIT_MIB))
        .transpose()
        .map_err(Failure::Usage)?
        .unwrap_or_default();
    let fabrics = match args.source.look(config, "ibmon names") {
        Err(Failure::Failed(error))
            if args.lint && args.source.from.is_none() && path.is_some() =>
        {
            tracing::warn!("judging the map alone: {error:#}");
            Vec::new()
        }
        seen => seen?.fabrics,
    };
    let (map, topologies) = (
        NameMap::parse(&text).0,
        fabrics
            .iter()
            .map(|fabric| &*fabric.topology)
            .collect::<Vec<_>>(),
    );
    let proposals: Vec<_> = topologies
        .iter()
        .flat_map(|topology| propose_names(&Structure::new(topology), &map))
        .collect();
    let hosts: Vec<_> = topologies
        .iter()
        .flat_map(|topology| factory_named_hosts(topology))
        .collect();
    let problems = lint_names(&text, &topologies);

    let value = json!({
        "schema": 1,
        "proposals": proposals.iter().map(|(guid, name)| json!({"guid": guid, "name": name})).collect::<Vec<_>>(),
        "problems": problems.iter().map(|problem| json!({"line": problem.line, "message": problem.message})).collect::<Vec<_>>(),
        "factory_named_hosts": hosts.iter().map(|[host, peer]| json!({"host": host, "peer": peer})).collect::<Vec<_>>(),
    });
    args.output.write(&value, |colour, out| {
        if is_map {
            text.lines().try_for_each(|line| writeln!(out, "{line}"))?;
            return proposals
                .iter()
                .try_for_each(|(guid, name)| writeln!(out, "{guid} \"{name}\""));
        }
        match &path {
            Some(path) if problems.is_empty() => writeln!(out, "{} has no faults", path.display())?,
            Some(path) => problems
                .iter()
                .try_for_each(|problem| writeln!(out, "{}, {problem}", path.display()))?,
            None => writeln!(out, "There is no node name map")?,
        }
        if !proposals.is_empty() {
            writeln!(
                out,
                "`ibmon names` would add names for {}",
                count_of(proposals.len(), "node")
            )?;
        }
        if hosts.is_empty() {
            return Ok(());
        }
        writeln!(out, "\nThese hosts announce a factory name. {CURE}")?;
        let rows = hosts.iter().map(|[host, peer]| {
            vec![
                peer.to_string(),
                host.guid.map(|guid| guid.to_string()).unwrap_or_default(),
                host.name.clone(),
            ]
        });
        colour.table(out, &align(&["CABLED TO", "GUID", "ANNOUNCES"], rows))
    })?;
    if is_map && !hosts.is_empty() {
        tracing::info!(
            "{} with a factory name should name themselves; `ibmon names --lint` lists them",
            count_of(hosts.len(), "adapter")
        );
    }
    args.output.options.warn_of_gaps(&fabrics, false);
    Ok(if args.lint && !problems.is_empty() {
        Outcome::Code(2)
    } else {
        args.gaps.outcome(&fabrics)
    })
}
