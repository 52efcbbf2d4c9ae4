//! Where a result goes, and in which format: to stdout, or to a file that appears whole.

use std::{
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use anstream::{AutoStream, ColorChoice};
use anyhow::anyhow;

use super::Failure;
use crate::{
    input::files::write_atomically,
    model::Fabric,
    output::format::{
        Snapshot, json,
        table::{Colour, Detail, Reader, VerdictStyle},
    },
};

const STDOUT_BUFFER_BYTES: usize = 64 * 1024;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputOptions {
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    pub json: bool,
    /// Write to this file, atomically; strftime patterns such as %F expand
    #[arg(short, long, value_name = "FILE", value_parser = expand_time_patterns)]
    output: Option<PathBuf>,
}

fn expand_time_patterns(pattern: &str) -> Result<PathBuf, String> {
    if pattern.ends_with(".json.gz") {
        return Err("ibmon does not compress this; use --json and pipe it to gzip".to_owned());
    }
    match jiff::fmt::strtime::format(pattern, &jiff::ZonedDateTime::now()) {
        Ok(path) => Ok(PathBuf::from(path)),
        Err(error) => Err(format!("{error}; write %% for a percent sign")),
    }
}

impl OutputOptions {
    /// These options, with `default` as the file if `--output` was not given.
    pub fn or_file(&self, default: PathBuf) -> Self {
        Self {
            json: self.json,
            output: Some(self.output.clone().unwrap_or(default)),
        }
    }

    /// `None` if the result goes to stdout.
    pub fn file(&self) -> Option<&PathBuf> {
        let path = self.output.as_ref()?;
        let is_stdout = matches!(path.to_str(), Some("-" | "/dev/stdout"));
        if is_stdout { None } else { Some(path) }
    }

    /// The format that is asked for: by `flag`, which is `--format`, else by `--json`, else by the
    /// extension of `--output`.
    pub fn format<F: clap::ValueEnum>(&self, flag: Option<F>) -> Option<F> {
        if flag.is_some() {
            return flag;
        }
        let name = if self.json {
            "json"
        } else {
            match self.file()?.extension()?.to_str()? {
                "prom" => "prometheus",
                "gv" => "dot",
                "topo" => "ibnetdiscover",
                extension => extension,
            }
        };
        let ignore_case = true;
        F::from_str(name, ignore_case).ok()
    }

    fn is_terminal(&self) -> bool {
        self.file().is_none() && io::stdout().is_terminal()
    }

    pub fn colour(&self) -> Colour {
        if self.is_terminal() && AutoStream::choice(&io::stdout()) != ColorChoice::Never {
            Colour::On
        } else {
            Colour::Off
        }
    }

    /// `is_all` is the flag `--all`.
    pub fn verdict_style(&self, is_all: bool) -> VerdictStyle {
        VerdictStyle {
            detail: if is_all { Detail::All } else { Detail::Brief },
            reader: match self.is_terminal() {
                true => Reader::Person,
                false => Reader::Program,
            },
            colour: self.colour(),
        }
    }

    /// Writes a result other than a snapshot as JSON. It is indented on a terminal.
    pub fn write_value(&self, value: &impl serde::Serialize) -> Result<(), Failure> {
        self.write(|out| {
            if self.is_terminal() {
                serde_json::to_writer_pretty(&mut *out, value)?;
            } else {
                serde_json::to_writer(&mut *out, value)?;
            }
            writeln!(out)
        })
    }

    /// Writes a snapshot as JSON. It is indented on a terminal.
    pub fn write_json(&self, snapshot: &Snapshot, out: &mut dyn Write) -> io::Result<()> {
        if self.is_terminal() {
            json::write_pretty(snapshot, out)
        } else {
            json::write(snapshot, out)
        }
    }

    /// Sends what `fill` writes to the file or to stdout.
    pub fn write(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        match self.file() {
            Some(path) => {
                write_atomically(path, fill).map_err(|error| write_failure(error, path.display()))
            }
            None => to_stdout(fill),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum RowFormat {
    Table,
    Json,
    Csv,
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

    pub fn is_table_on_stdout(&self) -> bool {
        !self.is_json() && self.options.file().is_none()
    }

    /// Writes `value` if the format is JSON, and otherwise calls `table`.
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

/// Logs the first few gaps of each fabric, which the user would otherwise learn of only from the
/// exit code. There is no need after a table on stdout that lists them.
pub(super) fn warn_of_gaps(fabrics: &[Fabric]) {
    const SHOWN: usize = 5;
    for fabric in fabrics {
        let name = &fabric.name;
        if let Some(words) = fabric.words_on_phy_gaps() {
            tracing::warn!("{name}: {words}");
        }
        let groups = fabric.gap_groups();
        for group in groups.iter().take(SHOWN) {
            tracing::warn!("{name}: could not read {}: {}", group.subject, group.error);
        }
        if groups.len() > SHOWN {
            let more = groups.len() - SHOWN;
            tracing::warn!("{name}: could not read {more} more; the JSON lists them all");
        }
    }
}

pub(super) fn to_stdout(
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut out = BufWriter::with_capacity(STDOUT_BUFFER_BYTES, io::stdout().lock());
    fill(&mut out)
        .and_then(|()| out.flush())
        .map_err(|error| write_failure(error, "the output"))
}

fn write_failure(error: io::Error, destination: impl Display) -> Failure {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::Failed(anyhow!("cannot write {destination}: {error}")),
    }
}
