//! Splitting one line of a table into its cells.

use crate::model::printable;

pub(in crate::input) const SEPARATORS: [u8; 4] = *b",;\t|";

/// Each line is split by itself, so that a stray quote costs no more than its own line.
pub(in crate::input) fn split_cells(line: &str, separator: u8) -> Vec<String> {
    /// The default of 8 KiB would be wasted on one line.
    const BUFFER_SIZE: usize = 256;

    // Most lines have no quote, and building a reader costs more than splitting.
    if !line.contains('"') {
        return line.split(char::from(separator)).map(clean_cell).collect();
    }
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(separator)
        .buffer_capacity(BUFFER_SIZE)
        .from_reader(line.as_bytes());
    match reader.records().next() {
        Some(Ok(record)) => record.iter().map(clean_cell).collect(),
        _ => Vec::new(),
    }
}

fn clean_cell(cell: &str) -> String {
    const NO_BREAK_SPACE: char = '\u{a0}';
    printable(cell.trim().trim_matches('"')).replace(NO_BREAK_SPACE, " ")
}
