//! Cells, lined up in columns.

use comfy_table::{CellAlignment, Table, presets};

use crate::model::printable;

const SPACES_BETWEEN_COLUMNS: u16 = 2;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Column<'a> {
    title: &'a str,
    alignment: CellAlignment,
}

impl<'a> Column<'a> {
    /// Aligned to the left.
    pub const fn text(title: &'a str) -> Self {
        Self {
            title,
            alignment: CellAlignment::Left,
        }
    }

    /// Aligned to the right.
    pub const fn number(title: &'a str) -> Self {
        Self {
            title,
            alignment: CellAlignment::Right,
        }
    }
}

/// Returns the header's line, and then each row's.
pub(crate) fn align_columns(
    columns: &[Column],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(columns.iter().map(|column| column.title));
    table.add_rows(rows);
    for (table_column, column) in table.column_iter_mut().zip(columns) {
        table_column.set_padding((0, SPACES_BETWEEN_COLUMNS));
        table_column.set_cell_alignment(column.alignment);
    }
    table.lines().collect()
}

/// The cell for a value that may be unknown.
pub(super) fn or_dash(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "-".to_owned(),
    }
}

/// Aligns rows whose cells may hold text from outside.
pub(super) fn lines_of(columns: &[Column], rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let safe = |row: Vec<String>| row.iter().map(|cell| printable(cell)).collect();
    align_columns(columns, rows.map(safe))
}

/// Keeps one long cell from widening every row.
pub(super) fn cut(text: &str) -> String {
    const WIDEST_CELL: usize = 60;

    match text.char_indices().nth(WIDEST_CELL) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
