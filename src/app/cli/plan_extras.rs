//! The plots and dumps that `ldms-ibnet-sampler-gen` has flags for.

use std::io::{self, Write};

use anyhow::Result;

use super::{graphviz::render, plan::save};
use crate::{
    analysis::{Structure, tier_name},
    model::{End, Node},
    output::format::{ldms, map::write_tier_plot},
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Plots and dumps", rename_all = "verbatim")]
pub(super) struct Extras {
    /// Also write PREFIX.db.lids.csv, .db.links.csv and .db.ports.csv
    #[arg(long)]
    csv: bool,
    /// Plot the tiers that --tier0, --tier1 and --tier2 pick, with Graphviz's circo
    #[arg(long = "circo-tiers", value_name = "PREFIX")]
    circo_tiers: Option<String>,
    /// Plot leaves and spines with Graphviz's sfdp
    #[arg(long = "sfdp-tiers", value_name = "PREFIX")]
    sfdp_tiers: Option<String>,
    /// Hosts and leaves
    #[arg(long)]
    tier0: bool,
    /// Leaves and spines
    #[arg(long)]
    tier1: bool,
    /// Spines and cores
    #[arg(long)]
    tier2: bool,
    /// Print the switches
    #[arg(long, conflicts_with = "json")]
    dump_sw: bool,
    /// Print the adapters
    #[arg(long, conflicts_with = "json")]
    dump_ca: bool,
    /// Print the links
    #[arg(long, conflicts_with = "json")]
    dump_links: bool,
    /// Print each switch's tier and pod
    #[arg(long, conflicts_with = "json")]
    dump_tiers: bool,
    /// Print every port as it was read
    #[arg(long, conflicts_with = "json")]
    dump_parse: bool,
}

impl Extras {
    pub fn dump(&self, structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
        let (topology, kinds) = (
            structure.topology,
            [
                (self.dump_sw, Node::is_switch as fn(&Node) -> bool),
                (self.dump_ca, |node| !node.is_switch()),
            ],
        );
        kinds
            .into_iter()
            .filter(|entry| entry.0)
            .try_for_each(|(_, is_wanted)| ldms::write_lids(structure, is_wanted, out))?;
        if self.dump_links {
            ldms::write_links(structure, out)?;
        }
        for switch in structure.graph.switches().filter(|_| self.dump_tiers) {
            let pod = structure
                .pods
                .iter()
                .position(|pod| pod.contains(&switch))
                .map(|pod| format!(", pod {}", pod + 1));
            let (tier, name) = (
                structure.tiers[switch],
                End::node(&structure.graph.nodes[switch]),
            );
            writeln!(
                out,
                "{name}: tier {tier} ({}){}",
                tier_name(tier),
                pod.unwrap_or_default()
            )?;
        }
        for end in topology.ports().filter(|_| self.dump_parse) {
            let peer = end
                .1
                .remote
                .and_then(|id| topology.port(id))
                .map_or("nothing".to_owned(), |peer| End::port(peer).to_string());
            writeln!(out, "{} is cabled to {peer}", End::port(end))?;
        }
        Ok(())
    }

    pub fn write_files(&self, structure: &Structure, prefix: &str) -> Result<()> {
        if self.csv {
            save(&format!("{prefix}.db.lids.csv"), |out| {
                ldms::write_lids(structure, |_| true, out)
            })?;
            save(&format!("{prefix}.db.links.csv"), |out| {
                ldms::write_links(structure, out)
            })?;
            save(&format!("{prefix}.db.ports.csv"), |out| {
                ldms::write_ports(structure, out)
            })?;
        }
        let picks = [
            (self.tier0, 0, false),
            (self.tier0, 0, true),
            (self.tier1, 1, false),
            (self.tier2, 2, false),
        ];
        if self.circo_tiers.is_some() != picks.iter().any(|pick| pick.0) {
            tracing::warn!(
                "--circo-tiers draws only with --tier0, --tier1 or --tier2, and they only with it"
            );
        }
        let circo = self.circo_tiers.iter().flat_map(|prefix| {
            picks
                .into_iter()
                .filter(|pick| pick.0)
                .map(move |pick| ("circo", prefix, pick.1, pick.2))
        });
        for (program, prefix, lower, is_merged) in circo.chain(
            self.sfdp_tiers
                .iter()
                .map(|prefix| ("sfdp", prefix, 1, false)),
        ) {
            let (name, mut graph) = (
                format!(
                    "{prefix}{}{lower}_{}",
                    if is_merged { ".merged" } else { "" },
                    lower + 1
                ),
                Vec::new(),
            );
            write_tier_plot(structure, lower, is_merged, &mut graph)?;
            save(&format!("{name}.gv"), |out| out.write_all(&graph))?;
            tracing::info!(
                "laying out {name} with {program}, which can take long on a large fabric"
            );
            let placed = render(program, &["-Tdot"], &graph)?;
            save(&format!("{name}.pos.gv"), |out| out.write_all(&placed))?;
            for format in ["png", "pdf"] {
                let image = render(
                    "neato",
                    &["-n2", "-Gsize=60,60", &format!("-T{format}")],
                    &placed,
                )?;
                save(&format!("{name}.{format}"), |out| out.write_all(&image))?;
            }
        }
        Ok(())
    }
}
