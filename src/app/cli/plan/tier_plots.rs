//! Plots of the links between two neighbouring tiers, laid out and drawn by Graphviz.

use anyhow::Result;

use super::files::save;
use crate::{
    app::cli::graphviz,
    model::plant::Structure,
    output::format::map::tier_plot::{self, LowerNodes},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TierPlot {
    HostsAndLeaves,
    /// The same, with each leaf's hosts drawn as one.
    MergedHostsAndLeaves,
    LeavesAndSpines,
    SpinesAndCores,
}

impl TierPlot {
    fn lower_tier(self) -> u8 {
        match self {
            Self::HostsAndLeaves | Self::MergedHostsAndLeaves => 0,
            Self::LeavesAndSpines => 1,
            Self::SpinesAndCores => 2,
        }
    }

    /// Writes the graph, the graph as `program` has laid it out, a PNG and a PDF.
    pub fn write(self, structure: &Structure, program: &str, prefix: &str) -> Result<()> {
        let lower = self.lower_tier();
        let lower_nodes = match self {
            Self::MergedHostsAndLeaves => LowerNodes::Merged,
            _ => LowerNodes::Separate,
        };
        let variant = match lower_nodes {
            LowerNodes::Merged => ".merged",
            LowerNodes::Separate => "",
        };
        let name = format!("{prefix}{variant}{lower}_{}", lower + 1);

        let mut graph = Vec::new();
        tier_plot::write(structure, lower, lower_nodes, &mut graph)?;
        save(&format!("{name}.gv"), |out| out.write_all(&graph))?;

        tracing::info!("laying out {name} with {program}, which can take long on a large fabric");
        let laid_out = graphviz::render(program, &["-Tdot"], &graph)?;
        save(&format!("{name}.pos.gv"), |out| out.write_all(&laid_out))?;

        for format in ["png", "pdf"] {
            // With -n2, neato keeps the positions that the graph has.
            let flags = ["-n2", "-Gsize=60,60", &format!("-T{format}")];
            let image = graphviz::render("neato", &flags, &laid_out)?;
            save(&format!("{name}.{format}"), |out| out.write_all(&image))?;
        }
        Ok(())
    }
}
