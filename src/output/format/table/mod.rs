//! Tables for people.

mod counters;
mod findings;
mod hosts;
mod links;
mod managers;
mod ports;
mod route;
mod summary;
mod units;

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
pub(crate) use counters::write_counters;
pub(crate) use findings::write_verdict;
pub(crate) use hosts::write_hosts;
pub(crate) use links::write_links;
pub(crate) use managers::write_managers;
pub(crate) use ports::write_ports;
pub(crate) use route::write_route;
pub(crate) use summary::write_gaps;
pub(crate) use units::scaled;

use super::by_node;
use crate::model::{Fabric, PortReading};

/// Whether to colour. Colour only repeats what the words say.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Colour(pub bool);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Tone {
    Plain,
    Heading,
    Quiet,
    Warning,
}

impl Colour {
    /// For the lines that `align` returns.
    pub fn table(self, out: &mut dyn Write, lines: &[String]) -> io::Result<()> {
        (0..).zip(lines).try_for_each(|(index, line)| {
            self.line(
                out,
                if index == 0 { Tone::Quiet } else { Tone::Plain },
                line,
            )
        })
    }

    fn line(self, out: &mut dyn Write, tone: Tone, text: &str) -> io::Result<()> {
        let style = match tone {
            _ if !self.0 => anstyle::Style::new(),
            Tone::Plain => anstyle::Style::new(),
            Tone::Heading => anstyle::Style::new().bold(),
            Tone::Quiet => anstyle::Style::new().dimmed(),
            Tone::Warning => anstyle::AnsiColor::Yellow.on_default(),
        };
        writeln!(out, "{style}{}{style:#}", text.trim_end())
    }
}

/// Lines up the columns, and returns the header's line and then each row's. A title that starts
/// with `>` is that of a column of numbers.
pub(crate) fn align(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(titles.iter().map(|title| title.trim_start_matches('>')))
        .add_rows(rows);
    for (column, title) in table.column_iter_mut().zip(titles) {
        column.set_padding((0, 2));
        if title.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().collect()
}

/// The ports of each node: switches first, and then by name as people count.
fn nodes_by_name(fabric: &Fabric) -> Vec<Vec<PortReading<'_>>> {
    let mut nodes: Vec<_> = by_node(fabric).collect();
    nodes.sort_by(|a, b| {
        let (a, b) = (a[0].node, b[0].node);
        b.is_switch()
            .cmp(&a.is_switch())
            .then_with(|| natord::compare(&a.name, &b.name))
    });
    nodes
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}
