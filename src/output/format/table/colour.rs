//! Lines in a terminal's colours. Colour only repeats what the words say.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::model::{Finding, Severity};

/// Whether to colour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Colour {
    #[default]
    Off,
    On,
}

/// How much a line should stand out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Heading,
    Quiet,
    Warning,
    Critical,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Critical => AnsiColor::Red.on_default().bold(),
        }
    }

    pub fn of(finding: &Finding) -> Self {
        match finding.severity {
            _ if finding.silence.is_some() => Self::Quiet,
            Severity::Info => Self::Plain,
            Severity::Warning => Self::Warning,
            Severity::Critical => Self::Critical,
        }
    }
}

impl Colour {
    /// Writes the lines that `align_columns` returns.
    pub fn table(self, out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
        let Some((header, rows)) = lines.split_first() else {
            return Ok(());
        };
        self.line(out, Tone::Quiet, header)?;
        for row in rows {
            self.line(out, Tone::Plain, row)?;
        }
        Ok(())
    }

    /// Writes one line, without the spaces at its end.
    pub(super) fn line(self, out: &mut dyn Write, tone: Tone, text: &str) -> io::Result<()> {
        let style = match self {
            Self::On => tone.style(),
            Self::Off => Style::new(),
        };
        // With `#`, a style prints the code that ends it.
        writeln!(out, "{style}{}{style:#}", text.trim_end())
    }
}
