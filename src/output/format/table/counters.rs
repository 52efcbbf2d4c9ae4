//! A line for each port: its traffic, and those of its error counters that are not zero.

use std::io::{self, Write};

use super::{Colour, Tone, align, nodes_by_name, or_dash, summary, units::scaled};
use crate::{
    model::{Counter, CounterGroup, Fabric, PortReading, Rate, Reading, count_of},
    output::format::Snapshot,
};

pub(crate) fn write_counters(
    snapshot: &Snapshot,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let fabrics = snapshot
        .fabrics
        .iter()
        .filter(|fabric| fabric.ports().next().is_some() || !fabric.is_complete());
    for (index, fabric) in fabrics.enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        write_fabric(fabric, colour, out)?;
    }
    Ok(())
}

fn errors(reading: &Reading) -> impl Iterator<Item = (Counter, u64)> {
    reading
        .totals_or_counters()
        .iter()
        .filter(|&(counter, count)| counter.spec().group == CounterGroup::Errors && count > 0)
}

fn write_fabric(fabric: &Fabric, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let readings = || fabric.read_ports().map(|(_, _, reading)| reading);
    let has_rates = readings().any(|reading| reading.rates.is_some());
    let mut titles = vec!["NODE", ">PORT", "LINK", "PEER", ">SENT", ">RECEIVED"];
    titles.extend(
        [">SENT/S", ">RECEIVED/S", ">BUSY"]
            .into_iter()
            .filter(|_| has_rates),
    );
    titles.extend([">WAIT", "ERRORS"]);

    let is_shown = |entry: &PortReading| entry.port.is_up() || fabric.chosen.is_some();
    let ports: Vec<_> = nodes_by_name(fabric)
        .into_iter()
        .flatten()
        .filter(is_shown)
        .collect();
    let has_errors = |reading: &Reading| errors(reading).next().is_some();
    let tones = ports.iter().map(|entry| match entry.reading {
        Some(reading) if has_errors(reading) => Tone::Warning,
        Some(_) => Tone::Plain,
        None => Tone::Quiet,
    });
    if !ports.is_empty() {
        let lines = align(
            &titles,
            ports.iter().map(|entry| row(fabric, entry, has_rates)),
        );
        [Tone::Heading]
            .into_iter()
            .chain(tones)
            .zip(lines)
            .try_for_each(|(tone, line)| colour.line(out, tone, &line))?;
        writeln!(out)?;
    }

    let (read, up) = (
        readings().count(),
        ports.iter().filter(|entry| entry.port.is_up()).count(),
    );
    let faulty = readings().filter(|reading| has_errors(reading)).count();
    let kind = if readings().any(|reading| reading.totals().is_some()) {
        "; counts are totals"
    } else {
        ""
    };
    let census = format!(
        "Fabric {}: read {read} of {}, {faulty} with errors{kind}",
        fabric.name,
        count_of(up, "linked port")
    );
    colour.line(out, Tone::Heading, &census)?;
    let is_bounded = |reading: &Reading| {
        reading
            .rates
            .as_ref()
            .is_some_and(|rates| Rate::all().any(|rate| rates.is_lower_bound(rate)))
    };
    if readings().any(|reading| !reading.saturated.is_empty() || is_bounded(reading)) {
        writeln!(
            out,
            "+ marks a lower bound: the counter is stuck at its maximum, or was cleared"
        )?;
    }
    summary::write_gaps(fabric, colour, out)
}

fn row(
    fabric: &Fabric,
    &PortReading {
        node,
        port,
        reading,
    }: &PortReading,
    has_rates: bool,
) -> Vec<String> {
    let count = |counter: Counter, unit: &str| {
        or_dash(reading.and_then(|reading| {
            let value =
                reading.totals_or_counters().get(counter)? as f64 * f64::from(counter.scale());
            Some(scaled(value, unit) + mark(reading.is_saturated(counter)))
        }))
    };
    let rate = |rate: Rate, show: fn(f64) -> String| {
        let rates = reading.and_then(|reading| reading.rates.as_ref());
        or_dash(
            rates.and_then(|rates| Some(show(rates.get(rate)?) + mark(rates.is_lower_bound(rate)))),
        )
    };
    let link = if port.is_up() {
        or_dash(port.link_label())
    } else {
        or_dash(port.state)
    };
    let peer = port
        .remote
        .map(|id| format!("{}:{}", fabric.topology.name_of(id.guid), id.port));
    let mut row = vec![
        node.name.clone(),
        port.number.to_string(),
        link,
        or_dash(peer),
    ];
    row.extend([count(Counter::XmitData, "B"), count(Counter::RcvData, "B")]);
    if has_rates {
        row.extend(
            [Rate::TransmitBytes, Rate::ReceiveBytes]
                .map(|bytes| rate(bytes, |value| scaled(value, "B"))),
        );
        row.push(rate(Rate::Utilization, |share| {
            format!("{:.1}%", share * 100.0)
        }));
    }
    row.push(count(Counter::XmitWait, ""));
    row.push(if port.is_up() {
        error_words(reading)
    } else {
        String::new()
    });
    row
}

fn mark(is_lower_bound: bool) -> &'static str {
    if is_lower_bound { "+" } else { "" }
}

pub(super) fn error_words(reading: Option<&Reading>) -> String {
    let Some(reading) =
        reading.filter(|reading| reading.counters.get(Counter::SymbolErrors).is_some())
    else {
        return "(not read)".to_owned();
    };
    let words = errors(reading).map(|(counter, count)| {
        format!("{counter}={count}{}", mark(reading.is_saturated(counter)))
    });
    words.collect::<Vec<_>>().join(" ")
}
