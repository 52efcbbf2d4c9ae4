//! Cells, lined up in columns.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::model::printable;

const BETWEEN_COLUMNS: &str = "  ";
/// It joins the cells of a row that waits for the widths. No printable text has it.
const SEPARATOR: char = '\0';

#[derive(Debug, Clone, Copy)]
pub(crate) struct Column<'a> {
    title: &'a str,
    is_number: bool,
}

impl<'a> Column<'a> {
    /// Aligned to the left.
    pub const fn text(title: &'a str) -> Self {
        Self {
            title,
            is_number: false,
        }
    }

    /// Aligned to the right.
    pub const fn number(title: &'a str) -> Self {
        Self {
            title,
            is_number: true,
        }
    }
}

/// Returns the header's line, and then each row's. It holds one string for each row, where the
/// libraries for tables take ten times the memory of a list of 120,000 cables.
pub(crate) fn align_columns(
    columns: &[Column],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<String> {
    let titles = columns.iter().map(|it| it.title.to_owned()).collect();
    let mut widths = vec![0; columns.len()];
    let mut lines = Vec::new();
    for row in std::iter::once(titles).chain(rows) {
        for (width, cell) in widths.iter_mut().zip(&row) {
            *width = cell.width().max(*width);
        }
        lines.push(row.join(SEPARATOR.encode_utf8(&mut [0])));
    }
    for line in &mut lines {
        let cells = line.split(SEPARATOR).zip(columns).zip(&widths);
        let mut padded = cells.map(|((cell, column), width)| {
            let spaces = " ".repeat(width.saturating_sub(cell.width()));
            match column.is_number {
                true => spaces + cell,
                false => cell.to_owned() + &spaces,
            }
        });
        *line = padded.join(BETWEEN_COLUMNS).trim_end().to_owned();
    }
    lines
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
