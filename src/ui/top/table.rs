//! The table of links: two columns for the ends, which share the spare width, and then numbers.

use ratatui::{
    layout::Constraint,
    style::{Style, Stylize},
    text::Line,
    widgets::{self, Table},
};

use super::words::{bit_rate, count, or_dash, percent, safe_span};
use crate::{
    model::End,
    output::layout::shorten_apart,
    ui::view::{Health, Row},
};

/// A terminal narrower than this shows only the first `NARROW_COLUMN_COUNT` of `COLUMNS`.
const WIDE_TERMINAL: u16 = 110;
const NARROW_COLUMN_COUNT: usize = 5;
/// The space that ratatui leaves between columns.
const COLUMN_GAP: u16 = 1;
/// With less room for an end, a port number could be cut into another.
const LEAST_NAME_WIDTH: usize = 6;
const LEAST_END_WIDTH: u16 = 6;

/// A column of fixed width, aligned right.
struct Column {
    title: &'static str,
    width: u16,
    cell: fn(&Row) -> String,
}

const COLUMNS: [Column; 7] = [
    Column {
        title: "LINK",
        width: 8,
        cell: |row| row.link.clone(),
    },
    Column {
        title: "BUSY",
        width: 4,
        cell: |row| or_dash(row.measure.utilization, percent),
    },
    Column {
        title: "STALL",
        width: 5,
        cell: |row| or_dash(row.measure.stalled, percent),
    },
    Column {
        title: "ERR/S",
        width: 6,
        cell: |row| or_dash(row.measure.errors, count),
    },
    Column {
        title: "HEALTH",
        width: 8,
        cell: |row| health_word(row).to_owned(),
    },
    Column {
        title: "SENT",
        width: 9,
        cell: |row| or_dash(row.sent, bit_rate),
    },
    Column {
        title: "RECEIVED",
        width: 9,
        cell: |row| or_dash(row.received, bit_rate),
    },
];

pub(super) fn link_table(rows: &[Row], width: u16) -> Table<'static> {
    let columns = if width < WIDE_TERMINAL {
        &COLUMNS[..NARROW_COLUMN_COUNT]
    } else {
        &COLUMNS[..]
    };
    let mut titles = vec![Line::from("FROM"), Line::from("TO")];
    let mut widths = vec![Constraint::Fill(1), Constraint::Fill(1)];
    for column in columns {
        titles.push(Line::from(column.title).right_aligned());
        widths.push(Constraint::Length(column.width));
    }

    let fixed_width: u16 = columns.iter().map(|column| column.width + COLUMN_GAP).sum();
    let end_width = width.saturating_sub(fixed_width + COLUMN_GAP) / 2;
    let nears = end_cells(rows.iter().map(|row| Some(&row.near)), end_width);
    let fars = end_cells(rows.iter().map(|row| row.far.as_ref()), end_width);
    let rows = itertools::izip!(rows, nears, fars)
        .map(|(row, near, far)| table_row(row, columns, vec![near, far]));
    Table::new(rows, widths)
        .header(widgets::Row::new(titles).bold())
        .row_highlight_style(Style::new().reversed())
}

fn table_row(
    row: &Row,
    columns: &[Column],
    mut cells: Vec<Line<'static>>,
) -> widgets::Row<'static> {
    for column in columns {
        let text = (column.cell)(row);
        cells.push(Line::from(safe_span(text)).right_aligned());
    }
    widgets::Row::new(cells).style(health_style(row))
}

/// `name:port`, without its middle if it is too long.
fn end_cells<'a>(
    ends: impl Iterator<Item = Option<&'a End>> + Clone,
    width: u16,
) -> Vec<Line<'static>> {
    let name_of = |end: Option<&End>| end.map(End::short_name).unwrap_or_default();
    let port_of = |end: Option<&End>| Some(format!(":{}", end?.labelled_port()?));
    let names: Vec<String> = ends.clone().map(name_of).collect();
    let ports: Vec<String> = ends.map(|end| port_of(end).unwrap_or_default()).collect();
    let longest_port = ports.iter().map(String::len).fold(":254".len(), usize::max);
    let room = usize::from(width.max(LEAST_END_WIDTH)).saturating_sub(longest_port);
    let names = shorten_apart(&names, room.max(LEAST_NAME_WIDTH));
    let cell_of = |(name, port): (String, String)| Line::from(safe_span(name + &port));
    names.into_iter().zip(ports).map(cell_of).collect()
}

fn health_word(row: &Row) -> &'static str {
    match row.measure.health {
        Health::Ok if !row.is_up => "-",
        Health::Ok => "ok",
        Health::Unread => "unread",
        Health::Warning => "warning",
        Health::Critical => "critical",
    }
}

fn health_style(row: &Row) -> Style {
    match row.measure.health {
        Health::Ok if !row.is_up => Style::new().dim(),
        health => super::words::style_of(health),
    }
}
