//! A line for each port: its traffic, and those of its error counters that are not zero.

use std::io::{self, Write};

use super::{
    colour::{Colour, Tone},
    columns::{Column, align_columns, or_dash},
    order::nodes_by_name,
    physical::write_physical,
    summary::write_gaps,
    units::scaled,
};
use crate::{
    model::{Counter, Fabric, PortReading, Rate, Reading, count_of},
    output::format::Snapshot,
};

/// Follows a number whose true value may be higher.
const LOWER_BOUND_MARK: char = '+';

pub(crate) fn write_counters(
    snapshot: &Snapshot,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let fabrics = snapshot
        .fabrics
        .iter()
        .copied()
        .filter(has_anything_to_show);
    for (index, fabric) in fabrics.enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        let ports = shown_ports(fabric);
        if !ports.is_empty() {
            write_table(fabric, &ports, colour, out)?;
            writeln!(out)?;
        }
        write_footer(fabric, &ports, colour, out)?;
        write_physical(fabric, colour, out)?;
        write_gaps(fabric, colour, out)?;
    }
    Ok(())
}

/// The ports that the user chose may all be on other fabrics.
fn has_anything_to_show(fabric: &&Fabric) -> bool {
    fabric.ports().next().is_some() || !fabric.is_complete()
}

/// A port that is down is shown only if it was chosen.
fn shown_ports(fabric: &Fabric) -> Vec<PortReading<'_>> {
    let ports = nodes_by_name(fabric).into_iter().flatten();
    ports
        .filter(|entry| entry.port.is_up() || fabric.chosen.is_some())
        .collect()
}

fn readings(fabric: &Fabric) -> impl Iterator<Item = &Reading> {
    fabric.ports_read().map(|entry| entry.reading)
}

/// Rates take two sweeps, so their columns are there only if some port has them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RateColumns {
    Shown,
    Hidden,
}

fn write_table(
    fabric: &Fabric,
    ports: &[PortReading],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rate_columns = if readings(fabric).any(|reading| reading.rates.is_some()) {
        RateColumns::Shown
    } else {
        RateColumns::Hidden
    };
    let rows = ports.iter().map(|&entry| row(fabric, entry, rate_columns));
    let mut lines = align_columns(&columns(rate_columns), rows).into_iter();

    let header = lines.next().unwrap_or_default();
    colour.line(out, Tone::Heading, &header)?;
    for (entry, line) in ports.iter().zip(lines) {
        let tone = match entry.reading {
            Some(reading) if has_errors(reading) => Tone::Warning,
            Some(_) => Tone::Plain,
            None => Tone::Quiet,
        };
        colour.line(out, tone, &line)?;
    }
    Ok(())
}

fn columns(rate_columns: RateColumns) -> Vec<Column<'static>> {
    let mut columns = vec![
        Column::text("NODE"),
        Column::number("PORT"),
        Column::text("LINK"),
        Column::text("PEER"),
        Column::number("SENT"),
        Column::number("RECEIVED"),
    ];
    if rate_columns == RateColumns::Shown {
        columns.push(Column::number("SENT/S"));
        columns.push(Column::number("RECEIVED/S"));
        columns.push(Column::number("BUSY"));
    }
    columns.push(Column::number("WAIT"));
    columns.push(Column::text("ERRORS"));
    columns
}

fn row(fabric: &Fabric, entry: PortReading, rate_columns: RateColumns) -> Vec<String> {
    let port = entry.port;
    let reading = entry.reading;
    let link = if port.is_up() {
        or_dash(port.link_label())
    } else {
        or_dash(port.state)
    };
    let peer = port.remote.map(|id| fabric.topology.end_at(id).in_brief());

    let mut row = vec![
        entry.node.name.clone(),
        entry.node.labelled_port(port.number).to_string(),
        link,
        or_dash(peer),
        or_dash(count_cell(reading, Counter::XmitData, "B")),
        or_dash(count_cell(reading, Counter::RcvData, "B")),
    ];
    if rate_columns == RateColumns::Shown {
        row.push(or_dash(rate_cell(reading, Rate::TransmitBytes, as_bytes)));
        row.push(or_dash(rate_cell(reading, Rate::ReceiveBytes, as_bytes)));
        row.push(or_dash(rate_cell(reading, Rate::Utilization, as_percent)));
    }
    row.push(or_dash(count_cell(reading, Counter::XmitWait, "")));
    if port.is_up() {
        row.push(errors_cell(reading));
    } else {
        row.push(String::new());
    }
    row
}

fn count_cell(reading: Option<&Reading>, counter: Counter, unit: &str) -> Option<String> {
    let reading = reading?;
    let count = reading.totals_or_counters().get(counter)?;
    let mut cell = scaled(count as f64 * f64::from(counter.scale()), unit);
    if reading.is_saturated(counter) {
        cell.push(LOWER_BOUND_MARK);
    }
    Some(cell)
}

fn rate_cell(reading: Option<&Reading>, rate: Rate, show: fn(f64) -> String) -> Option<String> {
    let rates = reading?.rates.as_ref()?;
    let mut cell = show(rates.get(rate)?);
    if rates.is_lower_bound(rate) {
        cell.push(LOWER_BOUND_MARK);
    }
    Some(cell)
}

fn as_bytes(bytes: f64) -> String {
    scaled(bytes, "B")
}

fn as_percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// Such as `SymbolErrorCounter=65535+ LinkDownedCounter=2`. Empty for a port without errors.
pub(super) fn errors_cell(reading: Option<&Reading>) -> String {
    let Some(reading) = reading.filter(|reading| has_error_counters(reading)) else {
        return "(not read)".to_owned();
    };
    let mut words = Vec::new();
    for (counter, count) in errors(reading) {
        let mut word = format!("{counter}={count}");
        if reading.is_saturated(counter) {
            word.push(LOWER_BOUND_MARK);
        }
        words.push(word);
    }
    words.join(" ")
}

/// The error counters are read together, so one of them stands for all.
fn has_error_counters(reading: &Reading) -> bool {
    reading.counters.get(Counter::SymbolErrors).is_some()
}

/// The error counters that are not zero.
fn errors(reading: &Reading) -> impl Iterator<Item = (Counter, u64)> {
    reading.totals_or_counters().errors()
}

fn has_errors(reading: &Reading) -> bool {
    errors(reading).next().is_some()
}

fn has_lower_bound(reading: &Reading) -> bool {
    let rates = reading.rates.as_ref();
    !reading.saturated.is_empty() || rates.is_some_and(|rates| !rates.lower_bounds().is_empty())
}

/// How many ports were read, and what the table's marks mean.
fn write_footer(
    fabric: &Fabric,
    ports: &[PortReading],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let read = readings(fabric).count();
    let linked = ports.iter().filter(|entry| entry.port.is_up()).count();
    let with_errors = readings(fabric)
        .filter(|reading| has_errors(reading))
        .count();
    let mut line = format!(
        "Fabric {}: read {read} of {}, {with_errors} with errors",
        fabric.name,
        count_of(linked, "linked port")
    );
    if readings(fabric).any(|reading| reading.totals().is_some()) {
        line.push_str("; counts are totals");
    }
    colour.line(out, Tone::Heading, &line)?;

    if readings(fabric).any(has_lower_bound) {
        writeln!(
            out,
            "{LOWER_BOUND_MARK} marks a lower bound: the counter is stuck at its maximum, \
             or was cleared"
        )?;
    }
    Ok(())
}
