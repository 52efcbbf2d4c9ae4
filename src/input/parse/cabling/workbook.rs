//! A cabling plan in an `.xlsx` workbook. Each of its sheets is read as if it were saved as CSV.

use std::{collections::BTreeMap, io::Cursor, ops::RangeInclusive};

use anyhow::{Context, Result, anyhow, ensure};
use calamine::{Data, Reader, Xlsx};

use super::{PlannedLink, parse_cabling};
use crate::model::printable;

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const MAX_UNPACKED_MIB: u128 = 256;
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 256;

pub(crate) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_MAGIC)
}

/// The links of all sheets. A sheet that is no plan, such as a cover, is passed over.
pub(crate) fn parse_workbook(bytes: &[u8]) -> Result<Vec<PlannedLink>> {
    const UNREADABLE: &str = "it is no .xlsx workbook; save it as one, or as CSV UTF-8";

    let archive = zip::ZipArchive::new(Cursor::new(bytes)).context(UNREADABLE)?;
    ensure!(
        archive.decompressed_size().unwrap_or(0) <= MAX_UNPACKED_MIB << 20,
        "it unpacks to more than the limit of {MAX_UNPACKED_MIB} MiB; is it the right file?"
    );
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(UNREADABLE)?;
    let mut links = Vec::new();
    let mut first_without_links = None;
    for name in workbook.sheet_names() {
        let place = format!("sheet \"{}\"", printable(&name));
        let text = match text_of(&mut workbook, &name) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => continue,
            other => other.with_context(|| format!("cannot read {place}"))?,
        };
        match parse_cabling(&text) {
            Some(Ok(of_sheet)) => links.extend(of_sheet),
            Some(Err(problem)) => return Err(anyhow!("{place}, {problem}")),
            None => {
                first_without_links.get_or_insert(place);
            }
        }
    }
    if let Some(place) = first_without_links {
        tracing::info!("{place} has no headings of a cabling plan, and is passed over");
    }
    Ok(links)
}

/// The cells are streamed, since a whole range would take memory for every empty cell in it. The
/// text has a line for each row, so that a line's number is its row's.
fn text_of(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<String, calamine::XlsxError> {
    let mut rows = BTreeMap::<u32, Vec<String>>::new();
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let text = match Data::from(cell.get_value().clone()) {
            // Excel turns the label 1/2 into a date, whose number must not pass for a port.
            Data::DateTime(_) | Data::DateTimeIso(_) => "a date".to_owned(),
            value => value.to_string().replace(['\n', '\r', '\t', '"'], " "),
        };
        if row < MAX_ROWS && column < MAX_COLUMNS && !text.is_empty() {
            let cells = rows.entry(row).or_default();
            cells.resize(cells.len().max(column as usize + 1), String::new());
            cells[column as usize] = text;
        }
    }

    drop(cells);
    for merged in workbook.merge_cells_by_sheet_name(sheet)? {
        let (top, column) = merged.start;
        let (bottom, _) = merged.end;
        fill_down(&mut rows, top..=bottom.max(top), column as usize);
    }

    let width = rows.values().map(Vec::len).max().unwrap_or(0);
    let mut text = String::new();
    let mut next_row = 0;
    for (row, mut cells) in rows {
        text.push_str(&"\n".repeat((row - next_row) as usize));
        next_row = row;
        cells.resize(width, String::new());
        for cell in cells {
            text.push_str(&format!("\"{cell}\","));
        }
    }
    Ok(text)
}

/// A cell that is merged down several rows, as a switch's name often is, has its value in the first.
fn fill_down(rows: &mut BTreeMap<u32, Vec<String>>, merged: RangeInclusive<u32>, column: usize) {
    let first = rows.get(merged.start()).and_then(|cells| cells.get(column));
    let Some(text) = first.cloned() else {
        return;
    };
    for (_, cells) in rows.range_mut(merged) {
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column].clone_from(&text);
    }
}
