//! The answers of `ibmon routes`.

use std::io::{self, Write};

use super::{
    colour::{Colour, Tone},
    findings::{FirstLine, VerdictStyle, write_each_finding},
    plain_text::sanitized,
};
use crate::{
    model::{Crossing, RoutesReport, RoutingMode, count_of, hosts_in_words},
    output::format::work_words::take_out_lines,
};

const GAPS_SHOWN: usize = 10;

pub(crate) fn write_routes(
    report: &RoutesReport,
    style: VerdictStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    let colour = style.colour;
    let RoutesReport {
        verdict,
        pairs,
        tables,
        routing,
        warnings,
    } = report;
    let mut read = format!("read {} of {}", tables.read, count_of(tables.all, "table"));
    if pairs.all > 0 {
        read += &format!("; {} of {} pairs unreachable", pairs.unreachable, pairs.all);
    }
    if pairs.unknown > 0 {
        read += &format!(", and {} unknown", pairs.unknown);
    }
    let performance_data = format!(
        "pairs={} unreachable={} tables_read={};;;0;{}",
        pairs.all, pairs.unreachable, tables.read, tables.all
    );
    let first_line = FirstLine {
        what_was_read: read,
        performance_data,
        ..FirstLine::of(verdict)
    };
    first_line.write(style, out)?;
    write_gaps(warnings, colour, out)?;
    write_each_finding(verdict, style, out)?;
    if let Some(footer) = footer_for(*routing).filter(|_| tables.read > 0) {
        writeln!(out)?;
        colour.line(out, Tone::Quiet, &footer)?;
    }
    Ok(())
}

pub(crate) fn write_crossing(
    crossing: &Crossing,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let [near, far] = &crossing.ends;
    let pairs = count_of(crossing.pairs as usize, "pair");
    let hosts = count_of(crossing.hosts.len(), "host");
    let title = format!("{near} to {far} carries the routes of {pairs}, among {hosts}");
    colour.line(out, Tone::Heading, &sanitized(&title))?;

    let mut lines = Vec::new();
    if !crossing.hosts.is_empty() {
        lines.push(format!("hosts: {}", hosts_in_words(&crossing.hosts)));
    }
    if let Some(jobs) = &crossing.jobs {
        lines.extend(jobs.lines());
        if jobs.ids().next().is_none() {
            lines.push("no job has a route over it between two of its hosts".to_owned());
        }
    }
    if crossing.unknown_pairs > 0 {
        lines.push(format!(
            "{} more could not be followed",
            count_of(crossing.unknown_pairs as usize, "pair")
        ));
    }
    lines.extend(crossing.jobs_gap.clone());
    for line in lines {
        writeln!(out, "  {}", sanitized(&line))?;
    }

    if !crossing.cut_off.is_empty() {
        let line = format!(
            "It is the only way to {}.",
            hosts_in_words(&crossing.cut_off)
        );
        colour.line(out, Tone::Warning, &sanitized(&line))?;
    }
    if crossing.only_way_for.len() > crossing.cut_off.len() {
        let mut others = crossing.only_way_for.clone();
        others.retain(|host| !crossing.cut_off.contains(host));
        let line = format!(
            "It is the only way to a port of {}, whose other ports stay.",
            hosts_in_words(&others)
        );
        colour.line(out, Tone::Warning, &sanitized(&line))?;
    }
    for line in take_out_lines(&crossing.take_out) {
        writeln!(out, "{}", sanitized(&line))?;
    }
    write_gaps(&crossing.warnings, colour, out)?;
    match footer_for(crossing.routing) {
        Some(footer) => colour.line(out, Tone::Quiet, &footer),
        None => Ok(()),
    }
}

fn footer_for(routing: RoutingMode) -> Option<String> {
    const START: &str = "This goes by the standard tables";
    match routing.doubt() {
        Some(why) => Some(format!(
            "{START}, but {why}, so packets may take other ways."
        )),
        None if routing == RoutingMode::Standard => None,
        None => Some(format!(
            "{START}, which may not hold under adaptive routing. Only NVIDIA's switches tell whether that is on, with --phy."
        )),
    }
}

pub(super) fn write_gaps(gaps: &[String], colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    for gap in gaps.iter().take(GAPS_SHOWN) {
        colour.line(out, Tone::Warning, &sanitized(&format!("GAP {gap}")))?;
    }
    if gaps.len() > GAPS_SHOWN {
        writeln!(
            out,
            "and {} more gaps; --json lists them all",
            gaps.len() - GAPS_SHOWN
        )?;
    }
    Ok(())
}
