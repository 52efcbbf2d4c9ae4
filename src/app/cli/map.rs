//! `ibmon map`: draws the fabric.

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, graphviz,
    options::{GapOptions, GlobalOptions},
    output::{OutputOptions, warn_of_gaps},
    source::{SourceOptions, choose},
};
use crate::{
    model::{Fabric, plant::tier_name},
    output::{
        format::map::{Picture, dot, svg},
        layout::{HostStyle, MapOptions, Surroundings, lay_out},
    },
};

/// No fabric has more tiers, since a directed route has at most 63 hops.
const MAX_TIERS: u8 = 64;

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
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_tier)]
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

/// Takes a tier's name, in the singular or the plural, or its number.
fn parse_tier(word: &str) -> Result<u8, String> {
    let singular = word.trim_end_matches('s');
    for tier in 0..MAX_TIERS {
        if tier_name(tier).eq_ignore_ascii_case(singular) {
            return Ok(tier);
        }
    }
    word.parse()
        .map_err(|_| "give host, leaf, spine, core or a number".to_owned())
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let format = choose_format(args)?;
    let config = args.source.config(global)?;
    let fabrics = args.source.load_or_discover(config, "ibmon map")?.fabrics;
    let pictures = lay_out_all(&fabrics, args)?;
    if pictures.is_empty() {
        let error = anyhow!("there is nothing to draw; `ibmon discover` shows the fabric's tiers");
        return Err(error.into());
    }

    let output = &args.output;
    match format {
        Format::Svg => output.write(|out| svg::write(&pictures, out))?,
        Format::Dot => output.write(|out| dot::write(&pictures, out))?,
        Format::Png => write_through_graphviz(&pictures, "-Tpng", output)?,
        Format::Gif => write_through_graphviz(&pictures, "-Tgif", output)?,
        Format::Pdf => write_through_graphviz(&pictures, "-Tpdf", output)?,
        Format::Json => write_json(&pictures, output)?,
    }
    warn_of_gaps(&fabrics);
    Ok(args.gaps.outcome(&fabrics))
}

fn choose_format(args: &Args) -> Result<Format, Failure> {
    if let Some(format) = args.output.format(args.format) {
        return Ok(format);
    }
    if let Some(path) = args.output.file()
        && path.extension().is_some()
    {
        return Err(Failure::Usage(anyhow!(
            "end the file's name in .svg, .dot, .png, .gif or .pdf, or give --format"
        )));
    }
    Ok(Format::Svg)
}

/// Leaves out each fabric of which the flags leave nothing to draw.
fn lay_out_all<'a>(fabrics: &'a [Fabric], args: &Args) -> Result<Vec<Picture<'a>>, Failure> {
    let centres_by_fabric = choose(fabrics, &args.around)?;
    let mut pictures = Vec::new();
    for (fabric, centres) in fabrics.iter().zip(centres_by_fabric) {
        let around = if args.around.is_empty() {
            None
        } else {
            Some(Surroundings {
                centres: centres.iter().map(|id| id.guid).collect(),
                hops: args.hops,
            })
        };
        let options = MapOptions {
            aspect: None,
            hosts: args.hosts,
            is_collapsed: args.collapse,
            toggled: Vec::new(),
            tiers: args.tiers.clone(),
            around,
        };
        let scene = lay_out(fabric, &options);
        if !scene.cards.is_empty() {
            pictures.push(Picture { fabric, scene });
        }
    }
    Ok(pictures)
}

fn write_through_graphviz(
    pictures: &[Picture],
    format_flag: &str,
    output: &OutputOptions,
) -> Result<(), Failure> {
    let mut graph = Vec::new();
    dot::write(pictures, &mut graph).map_err(anyhow::Error::from)?;
    let image = graphviz::render("dot", &[format_flag], &graph)?;
    output.write(|out| out.write_all(&image))
}

fn write_json(pictures: &[Picture], output: &OutputOptions) -> Result<(), Failure> {
    let maps: Vec<_> = pictures
        .iter()
        .map(|picture| json!({"name": picture.fabric.name, "map": picture.scene}))
        .collect();
    output.write_value(&json!({"schema": 1, "fabrics": maps}))
}
