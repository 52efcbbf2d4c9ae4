//! `ibmon ports`

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    thread,
};

use anyhow::anyhow;
use serde_json::{Value, json};

use super::{CommandResult, Failure, Outcome, options::GlobalOptions, output::OutputOptions};
use crate::{
    app::config::Config,
    input::{
        sysfs::{Sysfs, Throughput},
        values::Interval,
    },
    mad::host::{NO_ADAPTER, PortFilter, PortPattern},
    model::Source,
    output::format::{prometheus, table},
};

#[derive(Debug, clap::Args)]
pub(super) struct SysfsOptions {
    /// Where sysfs is mounted
    #[arg(long, global = true, value_name = "DIR", default_value = "/sys")]
    sysfs_root: PathBuf,
    /// Never read this device or port
    #[arg(
        long,
        global = true,
        value_name = "DEVICE[:PORT]",
        value_delimiter = ','
    )]
    exclude: Vec<PortPattern>,
}

impl SysfsOptions {
    pub fn sysfs(&self) -> Sysfs {
        Sysfs {
            root: self.sysfs_root.clone(),
        }
    }

    pub fn filter(&self, config: &Config) -> PortFilter {
        PortFilter {
            include: Vec::new(),
            exclude: [&self.exclude[..], &config.sweep.exclude].concat(),
        }
    }
}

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
    #[arg(long, value_name = "TIME", num_args = 0..=1, default_missing_value = "1s", conflicts_with = "output")]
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
    let (config, sysfs) = (global.load_config()?, args.sysfs.sysfs());
    let (admitted, pattern) = (
        args.sysfs.filter(&config),
        PortPattern {
            ca: args.ca.clone(),
            port: args.port,
        },
    );
    let filter = PortFilter {
        include: vec![pattern.clone()],
        ..admitted.clone()
    };
    let sources = sysfs.sources(&filter);
    if sources.is_empty() {
        let others: Vec<_> = sysfs
            .sources(&admitted)
            .iter()
            .map(Source::to_string)
            .collect();
        return Err(match (others.is_empty(), admitted.exclude.is_empty()) {
            (true, true) => anyhow!(NO_ADAPTER).into(),
            (true, false) => anyhow!("this host has no port that is not excluded").into(),
            _ => Failure::Usage(anyhow!(
                "this host has no {pattern}, or it is excluded; choose among {}",
                others.join(", ")
            )),
        });
    }
    let ports = || sysfs.ports(&filter, &config.port_filter());
    match (
        args.output.format(args.format).unwrap_or(Format::Table),
        args.watch,
    ) {
        (Format::Prometheus, Some(_)) => {
            Err(Failure::Usage(anyhow!("--watch prints a table or JSON")))
        }
        (format, Some(interval)) => watch(args, &sysfs, &sources, interval, format == Format::Json),
        (Format::Table, None) => args
            .output
            .write(|out| table::write_ports(&ports(), args.output.colour(), out)),
        (Format::Json, None) => args
            .output
            .write_value(&json!({"schema": 1, "ports": ports()})),
        (Format::Prometheus, None) => args
            .output
            .write(|out| prometheus::write_ports(&ports(), out)),
    }?;
    Ok(Outcome::Complete)
}

fn watch(
    args: &Args,
    sysfs: &Sysfs,
    sources: &[Source],
    interval: Interval,
    is_json: bool,
) -> Result<(), Failure> {
    const KEYS: [&str; 2] = ["transmit_bytes_per_second", "receive_bytes_per_second"];
    let mut last: Vec<_> = sources
        .iter()
        .map(|source| Throughput::read(sysfs, source))
        .collect();
    for round in 0..args.count.unwrap_or(usize::MAX) {
        thread::sleep(interval.0);
        let rates = sources.iter().zip(&mut last).map(|(source, last)| {
            let now = Throughput::read(sysfs, source);
            (
                source,
                now.bytes_per_second_since(std::mem::replace(last, now)),
            )
        });
        args.output.write(|out| {
            if is_json {
                let port = |(source, rates): (&Source, [Option<f64>; 2])| {
                    let known = KEYS
                        .into_iter()
                        .zip(rates)
                        .filter_map(|(key, rate)| Some((key, json!(rate?))));
                    Value::from_iter(
                        [("ca", json!(source.ca)), ("port", json!(source.port))]
                            .into_iter()
                            .chain(known),
                    )
                };
                return writeln!(
                    out,
                    "{}",
                    json!({"schema": 1, "ports": rates.map(port).collect::<Value>()})
                );
            }
            if round > 0 && io::stdout().is_terminal() {
                // Back to the top of the last table, and clear it.
                write!(out, "\x1b[{}A\x1b[J", sources.len() + 1)?;
            }
            let cell = |rate: Option<f64>| {
                format!(
                    "{:>10}",
                    rate.map_or("-".to_owned(), |rate| table::scaled(rate.round(), "B/s"))
                )
            };
            let rows = rates.map(|(source, [sent, received])| {
                vec![source.to_string(), cell(sent), cell(received)]
            });
            args.output
                .colour()
                .table(out, &table::align(&["PORT", ">SENT", ">RECEIVED"], rows))
        })?;
    }
    Ok(())
}
