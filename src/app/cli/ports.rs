//! `ibmon ports`: shows this host's adapters from sysfs, once or as their throughput over time.

use std::{
    io::{self, IsTerminal, Write},
    thread,
};

use anyhow::anyhow;
use serde_json::json;

use super::{
    CommandResult, Failure, Outcome, options::GlobalOptions, output::OutputOptions,
    sysfs::SysfsOptions,
};
use crate::{
    input::{
        sysfs::{HostPort, Sysfs, Throughput},
        values::Interval,
    },
    mad::host::{NO_ADAPTER, PortFilter, PortPattern},
    model::Source,
    output::format::{
        prometheus,
        table::{self, Colour},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Prometheus,
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Show only this device
    #[arg(short = 'C', long, value_name = "NAME")]
    ca: Option<String>,
    /// Show only this port
    #[arg(short = 'P', long, value_name = "N")]
    port: Option<u8>,
    /// Show throughput in bytes, at this interval
    #[arg(long, value_name = "TIME", conflicts_with = "output")]
    #[arg(num_args = 0..=1, default_missing_value = "1s")]
    watch: Option<Interval>,
    /// Stop watching after this many intervals
    #[arg(long, value_name = "N", requires = "watch")]
    count: Option<usize>,
    #[command(flatten)]
    sysfs: SysfsOptions,
    /// [default: by the extension of --output, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<Format>,
    #[command(flatten)]
    output: OutputOptions,
}

pub(super) fn run(global: &GlobalOptions, args: &Args) -> CommandResult {
    let config = global.load_config()?;
    let sysfs = args.sysfs.sysfs();
    let not_excluded = args.sysfs.filter(&config)?;
    let pattern = PortPattern {
        ca: args.ca.clone(),
        port: args.port,
    };
    let chosen = PortFilter {
        include: vec![pattern.clone()],
        ..not_excluded.clone()
    };
    let sources = sysfs.sources(&chosen);
    if sources.is_empty() {
        return Err(why_no_port(&sysfs, &not_excluded, &pattern));
    }

    let format = args.output.format(args.format).unwrap_or(Format::Table);
    match args.watch {
        None => {
            let ports = sysfs.ports(&chosen, &config.port_filter());
            write_ports(&ports, format, &args.output)?;
        }
        Some(_) if format == Format::Prometheus => {
            return Err(Failure::Usage(anyhow!("--watch prints a table or JSON")));
        }
        Some(interval) => watch(args, &sysfs, &sources, interval, format)?,
    }
    Ok(Outcome::Complete)
}

fn why_no_port(sysfs: &Sysfs, not_excluded: &PortFilter, pattern: &PortPattern) -> Failure {
    let others = sysfs.sources(not_excluded);
    if !others.is_empty() {
        let names: Vec<String> = others.iter().map(Source::to_string).collect();
        Failure::Usage(anyhow!(
            "this host has no {pattern}, or it is excluded; choose among {}",
            names.join(", ")
        ))
    } else if not_excluded.exclude.is_empty() {
        Failure::Failed(anyhow!(NO_ADAPTER))
    } else {
        Failure::Failed(anyhow!("this host has no port that is not excluded"))
    }
}

fn write_ports(ports: &[HostPort], format: Format, output: &OutputOptions) -> Result<(), Failure> {
    match format {
        Format::Table => output.write(|out| table::write_ports(ports, output.colour(), out)),
        Format::Json => output.write_value(&json!({"schema": 1, "ports": ports})),
        Format::Prometheus => output.write(|out| prometheus::write_ports(ports, out)),
    }
}

/// One port's bytes per second over one interval, where they are known.
struct PortRates<'a> {
    source: &'a Source,
    sent: Option<f64>,
    received: Option<f64>,
}

fn watch(
    args: &Args,
    sysfs: &Sysfs,
    sources: &[Source],
    interval: Interval,
    format: Format,
) -> Result<(), Failure> {
    let mut last_readings: Vec<Throughput> = sources
        .iter()
        .map(|source| Throughput::read(sysfs, source))
        .collect();
    for round in 0..args.count.unwrap_or(usize::MAX) {
        thread::sleep(interval.get());
        let mut rates = Vec::new();
        for (source, last) in sources.iter().zip(&mut last_readings) {
            let now = Throughput::read(sysfs, source);
            let bytes = now.rates_since(*last);
            *last = now;
            rates.push(PortRates {
                source,
                sent: bytes.sent,
                received: bytes.received,
            });
        }
        args.output.write(|out| {
            if format == Format::Json {
                return write_rates_as_json(&rates, out);
            }
            if round > 0 && io::stdout().is_terminal() {
                // The table has a line of titles too.
                erase_lines(rates.len() + 1, out)?;
            }
            write_rates_as_table(&rates, args.output.colour(), out)
        })?;
    }
    Ok(())
}

/// Moves a terminal's cursor up by `count` lines, and clears from there down.
fn erase_lines(count: usize, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "\x1b[{count}A\x1b[J")
}

fn write_rates_as_json(rates: &[PortRates], out: &mut dyn Write) -> io::Result<()> {
    let mut ports = Vec::new();
    for port in rates {
        let mut object = json!({"ca": port.source.ca, "port": port.source.port});
        if let Some(sent) = port.sent {
            object["transmit_bytes_per_second"] = json!(sent);
        }
        if let Some(received) = port.received {
            object["receive_bytes_per_second"] = json!(received);
        }
        ports.push(object);
    }
    writeln!(out, "{}", json!({"schema": 1, "ports": ports}))
}

fn write_rates_as_table(
    rates: &[PortRates],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = rates.iter().map(|port| {
        vec![
            port.source.to_string(),
            rate_cell(port.sent),
            rate_cell(port.received),
        ]
    });
    let columns = [
        table::Column::text("PORT"),
        table::Column::number("SENT"),
        table::Column::number("RECEIVED"),
    ];
    colour.table(out, &table::align_columns(&columns, rows))
}

/// Its width is fixed, so that the columns stay in place from one interval to the next.
fn rate_cell(bytes_per_second: Option<f64>) -> String {
    let text = match bytes_per_second {
        Some(rate) => table::scaled(rate.round(), "B/s"),
        None => "-".to_owned(),
    };
    format!("{text:>10}")
}
