//! `ibmon map`

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, graphviz,
    options::{GapOptions, GlobalOptions},
    output::OutputOptions,
    source::{SourceOptions, choose},
};
use crate::{
    analysis::tier_name,
    output::{
        format::map::{write_dot, write_svg},
        layout::{HostStyle, MapOptions, lay_out},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Svg,
    Dot,
    Png,
    Gif,
    Pdf,
    Json,
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Show only these: host, leaf, spine, core, or their numbers from 0
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = tier)]
    tiers: Vec<u8>,
    /// Show only the surroundings of this node
    #[arg(long, value_name = "NODE")]
    around: Vec<String>,
    /// How far the surroundings reach
    #[arg(long, value_name = "N", default_value_t = 1, requires = "around")]
    hops: u32,
    /// How to show hosts in their switch [default: names for up to 200, else dots]
    #[arg(long, value_name = "STYLE")]
    hosts: Option<HostStyle>,
    /// Draw each chassis as one box
    #[arg(long)]
    collapse: bool,
    /// PNG, GIF and PDF need Graphviz [default: by the extension of --output, else svg]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    gaps: GapOptions,
    #[command(flatten)]
    source: SourceOptions,
}

fn tier(word: &str) -> Result<u8, String> {
    let by_name =
        (0..64).find(|&tier| tier_name(tier).eq_ignore_ascii_case(word.trim_end_matches('s')));
    by_name
        .or(word.parse().ok())
        .ok_or_else(|| "give host, leaf, spine, core or a number".to_owned())
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let format = args.output.format(args.format);
    if format.is_none()
        && args
            .output
            .file()
            .is_some_and(|path| path.extension().is_some())
    {
        return Err(Failure::Usage(anyhow!(
            "end the file's name in .svg, .dot, .png, .gif or .pdf, or give --format"
        )));
    }
    let fabrics = args
        .source
        .look(args.source.config(global)?, "ibmon map")?
        .fabrics;
    let pictures = fabrics
        .iter()
        .zip(choose(&fabrics, &args.around)?)
        .map(|(fabric, centres)| {
            let around = (!args.around.is_empty())
                .then(|| (centres.iter().map(|id| id.guid).collect(), args.hops));
            (
                fabric,
                lay_out(
                    fabric,
                    &MapOptions {
                        hosts: args.hosts,
                        is_collapsed: args.collapse,
                        toggled: Vec::new(),
                        tiers: args.tiers.clone(),
                        around,
                    },
                ),
            )
        });
    let pictures: Vec<_> = pictures
        .filter(|(_, scene)| !scene.cards.is_empty())
        .collect();
    if pictures.is_empty() {
        return Err(
            anyhow!("there is nothing to draw; `ibmon discover` shows the fabric's tiers").into(),
        );
    }
    let through_graphviz = |flag| {
        let mut dot = Vec::new();
        write_dot(&pictures, &mut dot).map_err(anyhow::Error::from)?;
        let image = graphviz::render("dot", &[flag], &dot)?;
        args.output.write(|out| out.write_all(&image))
    };
    match format.unwrap_or(Format::Svg) {
        Format::Svg => args.output.write(|out| write_svg(&pictures, out)),
        Format::Dot => args.output.write(|out| write_dot(&pictures, out)),
        Format::Png => through_graphviz("-Tpng"),
        Format::Gif => through_graphviz("-Tgif"),
        Format::Pdf => through_graphviz("-Tpdf"),
        Format::Json => {
            let maps: Vec<_> = pictures
                .iter()
                .map(|(fabric, scene)| json!({"name": fabric.name, "map": scene}))
                .collect();
            args.output
                .write_value(&json!({"schema": 1, "fabrics": maps}))
        }
    }?;
    args.output.warn_of_gaps(&fabrics, false);
    Ok(args.gaps.outcome(&fabrics))
}
