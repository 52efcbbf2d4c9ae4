//! `ibmon names`: writes, extends or lints a node name map.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::anyhow;
use serde_json::{Value, json};

use super::{
    CommandResult, Failure, Outcome,
    options::{GapOptions, GlobalOptions},
    output::{PlainOutput, warn_of_gaps},
    source::SourceOptions,
};
use crate::{
    app::config::{Config, Inputs, TABLE_LIMIT_MIB},
    input::{
        files::read_text,
        parse::{NameMap, Problem},
    },
    model::{Fabric, count_of},
    output::format::table::{Colour, Column, align_columns},
    tools::{FactoryNamedHost, NameProposal, hosts_with_factory_names, lint_names, name_proposals},
};

const EXIT_MAP_HAS_FAULTS: u8 = 2;

const FACTORY_NAME_ADVICE: &str = "On each, run `systemctl enable --now rdma-ndd`, or write \
    \"HOST DEVICE\" to /sys/class/infiniband/DEVICE/node_desc.";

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
    let mut config = args.source.config(global)?;
    let writes_map = !args.lint && !args.output.is_json();
    if writes_map && let Some(existing) = file_to_extend(args)? {
        config.node_name_map = Some(existing);
    }
    let map = MapFile::read(&config)?;

    let can_lint_without_fabric = args.lint && args.source.from.is_none() && map.path.is_some();
    let fabrics = match args.source.load_or_discover(config, "ibmon names") {
        Ok(seen) => seen.fabrics,
        Err(Failure::Failed(error)) if can_lint_without_fabric => {
            tracing::warn!("judging the map alone: {error:#}");
            Vec::new()
        }
        Err(failure) => return Err(failure),
    };

    let review = Review::new(map, &fabrics);
    args.output.write(&review.to_json(), |colour, out| {
        if writes_map {
            review.write_extended_map(out)
        } else {
            review.write_lint(colour, out)
        }
    })?;
    if writes_map && !review.factory_named.is_empty() {
        tracing::info!(
            "{} with a factory name should name themselves; `ibmon names --lint` lists them",
            count_of(review.factory_named.len(), "adapter")
        );
    }
    warn_of_gaps(&fabrics);

    if args.lint && !review.problems.is_empty() {
        Ok(Outcome::Code(EXIT_MAP_HAS_FAULTS))
    } else {
        Ok(args.gaps.outcome(&fabrics))
    }
}

/// The `--output` file, if it exists. It is the map to start from, so that no name in it is lost.
fn file_to_extend(args: &Args) -> Result<Option<PathBuf>, Failure> {
    let Some(existing) = args.output.options.file().filter(|path| path.is_file()) else {
        return Ok(None);
    };
    if let Some(given) = &args.source.live.node_name_map
        && given.canonicalize().ok() != existing.canonicalize().ok()
    {
        return Err(Failure::Usage(anyhow!(
            "{} exists and would be extended; leave out --node-name-map, or write to a new file",
            existing.display()
        )));
    }
    Ok(Some(existing.clone()))
}

/// The node name map in use.
struct MapFile {
    /// `None` if there is no map. Then `text` is empty.
    path: Option<PathBuf>,
    text: String,
}

impl MapFile {
    fn read(config: &Config) -> Result<Self, Failure> {
        let path = Inputs::name_map_file(config);
        let text = match &path {
            Some(path) => read_text(path, TABLE_LIMIT_MIB).map_err(Failure::Usage)?,
            None => String::new(),
        };
        Ok(Self { path, text })
    }
}

/// What a comparison of the map with the fabrics has found.
struct Review {
    map: MapFile,
    proposals: Vec<NameProposal>,
    factory_named: Vec<FactoryNamedHost>,
    problems: Vec<Problem>,
}

impl Review {
    fn new(map: MapFile, fabrics: &[Fabric]) -> Self {
        // `lint_names` finds the same problems, among others.
        let names = NameMap::from_text(&map.text).value;
        let topologies: Vec<_> = fabrics.iter().map(|fabric| &*fabric.topology).collect();
        let mut proposals = Vec::new();
        let mut factory_named = Vec::new();
        for fabric in fabrics {
            proposals.extend(name_proposals(
                &fabric.plant_in_sight().structure_of_chips(),
                &names,
            ));
            factory_named.extend(hosts_with_factory_names(&fabric.topology));
        }
        Self {
            problems: lint_names(&map.text, &topologies),
            map,
            proposals,
            factory_named,
        }
    }

    fn to_json(&self) -> Value {
        let proposals: Value = self
            .proposals
            .iter()
            .map(|proposal| json!({"guid": proposal.guid, "name": proposal.name}))
            .collect();
        let problems: Value = self
            .problems
            .iter()
            .map(|problem| json!({"line": problem.line, "message": problem.message}))
            .collect();
        let hosts: Value = self
            .factory_named
            .iter()
            .map(|entry| json!({"host": entry.host, "peer": entry.peer}))
            .collect();
        json!({
            "schema": 1,
            "proposals": proposals,
            "problems": problems,
            "factory_named_hosts": hosts,
        })
    }

    fn write_extended_map(&self, out: &mut dyn Write) -> io::Result<()> {
        for line in self.map.text.lines() {
            writeln!(out, "{line}")?;
        }
        for NameProposal { guid, name } in &self.proposals {
            writeln!(out, "{guid} \"{name}\"")?;
        }
        Ok(())
    }

    fn write_lint(&self, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
        self.write_problems(out)?;
        if !self.proposals.is_empty() {
            let nodes = count_of(self.proposals.len(), "node");
            writeln!(out, "`ibmon names` would add names for {nodes}")?;
        }
        if !self.factory_named.is_empty() {
            writeln!(out)?;
            writeln!(
                out,
                "These hosts announce a factory name. {FACTORY_NAME_ADVICE}"
            )?;
            let rows = self.factory_named.iter().map(FactoryNamedHost::row);
            let columns = ["CABLED TO", "GUID", "ANNOUNCES"].map(Column::text);
            colour.table(out, &align_columns(&columns, rows))?;
        }
        Ok(())
    }

    fn write_problems(&self, out: &mut dyn Write) -> io::Result<()> {
        let Some(path) = &self.map.path else {
            return writeln!(out, "There is no node name map");
        };
        if self.problems.is_empty() {
            writeln!(out, "{} has no faults", path.display())?;
        }
        for problem in &self.problems {
            writeln!(out, "{}, {problem}", path.display())?;
        }
        Ok(())
    }
}

impl FactoryNamedHost {
    fn row(&self) -> Vec<String> {
        let guid = self.host.guid.map(|guid| guid.to_string());
        vec![
            self.peer.to_string(),
            guid.unwrap_or_default(),
            self.host.name.clone(),
        ]
    }
}
