//! Where a result goes: stdout, or a file that appears whole.

use std::{
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::anyhow;

use super::Failure;
use crate::{
    input::files::write_atomically,
    model::Fabric,
    output::format::{Snapshot, json, table::Colour},
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputOptions {
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Write to this file, atomically; strftime patterns such as %F expand
    #[arg(short, long, value_name = "FILE", value_parser = expand)]
    output: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum TableOrJson {
    Table,
    Json,
}

/// For a command with just the two formats.
#[derive(Debug, clap::Args)]
pub(super) struct PlainOutput {
    /// [default: by the extension of --output, else table]
    #[arg(long, help_heading = "Output")]
    format: Option<TableOrJson>,
    #[command(flatten)]
    pub options: OutputOptions,
}

impl PlainOutput {
    pub fn is_json(&self) -> bool {
        self.options.format(self.format) == Some(TableOrJson::Json)
    }

    pub fn write(
        &self,
        value: &impl serde::Serialize,
        table: impl FnOnce(Colour, &mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        if self.is_json() {
            self.options.write_value(value)
        } else {
            self.options.write(|out| table(self.options.colour(), out))
        }
    }
}

fn expand(pattern: &str) -> Result<PathBuf, String> {
    if pattern.ends_with(".json.gz") {
        return Err("ibmon does not compress this; use --json and pipe it to gzip".to_owned());
    }
    let path = jiff::fmt::strtime::format(pattern, &jiff::ZonedDateTime::now());
    path.map(PathBuf::from)
        .map_err(|error| format!("{error}; write %% for a percent sign"))
}

impl OutputOptions {
    pub fn or_file(&self, default: PathBuf) -> Self {
        Self {
            json: self.json,
            output: self.output.clone().or(Some(default)),
        }
    }

    pub fn file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| {
            !["-", "/dev/stdout"]
                .iter()
                .any(|stdout| path.as_os_str() == *stdout)
        })
    }

    /// The format that the flags ask for, if they do.
    pub fn format<F: clap::ValueEnum>(&self, flag: Option<F>) -> Option<F> {
        let extension = self.file().and_then(|path| path.extension()?.to_str());
        let name = if self.json {
            Some("json")
        } else {
            extension.map(|extension| match extension {
                "prom" => "prometheus",
                "gv" => "dot",
                "topo" => "ibnetdiscover",
                _ => extension,
            })
        };
        flag.or_else(|| F::from_str(name?, true).ok())
    }

    fn is_terminal(&self) -> bool {
        self.file().is_none() && io::stdout().is_terminal()
    }

    pub fn colour(&self) -> Colour {
        Colour(
            self.is_terminal()
                && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        )
    }

    /// For a result other than a snapshot.
    pub fn write_value(&self, value: &impl serde::Serialize) -> Result<(), Failure> {
        self.write(|out| {
            if self.is_terminal() {
                serde_json::to_writer_pretty(&mut *out, value)?
            } else {
                serde_json::to_writer(&mut *out, value)?
            }
            writeln!(out)
        })
    }

    pub fn write_json(&self, snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
        if self.is_terminal() {
            json::write_pretty(snapshot, out)
        } else {
            json::write(snapshot, out)
        }
    }

    pub fn write(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        match self.file() {
            Some(path) => {
                write_atomically(path, fill).map_err(|error| failure(error, path.display()))
            }
            None => to_stdout(fill),
        }
    }

    /// For gaps that the user would otherwise learn of only from the exit code.
    pub fn warn_of_gaps(&self, fabrics: &[Fabric], is_table: bool) {
        const SHOWN: usize = 5;
        for fabric in fabrics
            .iter()
            .filter(|_| !is_table || self.file().is_some())
        {
            let gaps = fabric.describe_gaps();
            gaps.iter().take(SHOWN).for_each(|(subject, error)| {
                tracing::warn!("{}: could not read {subject}: {error}", fabric.name)
            });
            if gaps.len() > SHOWN {
                tracing::warn!(
                    "{}: could not read {} more; the JSON lists them all",
                    fabric.name,
                    gaps.len() - SHOWN
                );
            }
        }
    }
}

pub(super) fn to_stdout(
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    fill(&mut out)
        .and_then(|()| out.flush())
        .map_err(|error| failure(error, "the output"))
}

fn failure(error: io::Error, place: impl std::fmt::Display) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => anyhow!("cannot write {place}: {error}").into(),
    }
}
