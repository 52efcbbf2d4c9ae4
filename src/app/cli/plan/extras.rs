//! The plots and dumps that `ldms-ibnet-sampler-gen` has flags for.

use std::io::{self, Write};

use anyhow::Result;

use super::{files::save, tier_plots::TierPlot};
use crate::{
    model::{
        End, Node, Topology,
        plant::{Structure, tier_name},
    },
    output::format::ldms,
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
    /// Writes what the `--dump_*` flags ask for.
    pub fn write_dumps(&self, structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
        if self.dump_sw {
            ldms::write_lids(structure, Node::is_switch, out)?;
        }
        if self.dump_ca {
            ldms::write_lids(structure, |node| !node.is_switch(), out)?;
        }
        if self.dump_links {
            ldms::write_links(structure, out)?;
        }
        if self.dump_tiers {
            write_tiers(structure, out)?;
        }
        if self.dump_parse {
            write_peers(structure.topology(), out)?;
        }
        Ok(())
    }

    /// Writes the CSV files and the plots that the flags ask for. Only the CSV files take `prefix`.
    pub fn write_files(&self, structure: &Structure, prefix: &str) -> Result<()> {
        if self.csv {
            write_csv_files(structure, prefix)?;
        }

        let circo_plots = self.circo_plots();
        let has_tier_flag = !circo_plots.is_empty();
        if self.circo_tiers.is_some() != has_tier_flag {
            tracing::warn!(
                "--circo-tiers draws only with --tier0, --tier1 or --tier2, and they only with it"
            );
        }
        if let Some(plot_prefix) = &self.circo_tiers {
            for plot in circo_plots {
                plot.write(structure, "circo", plot_prefix)?;
            }
        }
        if let Some(plot_prefix) = &self.sfdp_tiers {
            TierPlot::LeavesAndSpines.write(structure, "sfdp", plot_prefix)?;
        }
        Ok(())
    }

    fn circo_plots(&self) -> Vec<TierPlot> {
        let mut plots = Vec::new();
        if self.tier0 {
            plots.push(TierPlot::HostsAndLeaves);
            plots.push(TierPlot::MergedHostsAndLeaves);
        }
        if self.tier1 {
            plots.push(TierPlot::LeavesAndSpines);
        }
        if self.tier2 {
            plots.push(TierPlot::SpinesAndCores);
        }
        plots
    }
}

/// A line for each switch, with its tier and its pod.
fn write_tiers(structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
    for switch in structure.graph.switches() {
        let name = End::node(&structure.graph.nodes()[switch]);
        let tier = structure.tiers[switch];
        write!(out, "{name}: tier {tier} ({})", tier_name(tier))?;
        if let Some(index) = structure.pods.iter().position(|pod| pod.contains(&switch)) {
            write!(out, ", pod {}", index + 1)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A line for each port, with what it is cabled to.
fn write_peers(topology: &Topology, out: &mut dyn Write) -> io::Result<()> {
    for end in topology.all_ports() {
        let name = End::at(end);
        match end.port.remote.and_then(|id| topology.find_port(id)) {
            Some(peer) => writeln!(out, "{name} is cabled to {}", End::at(peer))?,
            None => writeln!(out, "{name} is cabled to nothing")?,
        }
    }
    Ok(())
}

fn write_csv_files(structure: &Structure, prefix: &str) -> Result<()> {
    save(&format!("{prefix}.db.lids.csv"), |out| {
        ldms::write_lids(structure, |_| true, out)
    })?;
    save(&format!("{prefix}.db.links.csv"), |out| {
        ldms::write_links(structure, out)
    })?;
    save(&format!("{prefix}.db.ports.csv"), |out| {
        ldms::write_ports(structure, out)
    })
}
