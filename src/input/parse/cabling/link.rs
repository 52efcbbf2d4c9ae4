//! One row of a cabling plan: a link that should be there.

use super::columns::{Columns, EndColumns};
use crate::model::{Guid, Speed, Width};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PlannedLink {
    /// Its line in the plan.
    pub line: usize,
    /// The row's node, and then its peer.
    pub ends: [PlannedEnd; 2],
    pub width: Option<Width>,
    pub speed: Option<Speed>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PlannedEnd {
    pub name: String,
    pub guid: Option<Guid>,
    pub port: u8,
}

/// Why a row is no link. Each holds the cell as it was typed.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadCell {
    #[error("a node's name is missing")]
    Name,
    #[error("\"{0}\" is no port number")]
    Port(String),
    #[error("\"{0}\" is no width; write 1X, 2X, 4X, 8X or 12X")]
    Width(String),
    #[error("\"{0}\" is no speed; write one such as EDR or HDR")]
    Speed(String),
}

pub(super) fn parse_link(
    line: usize,
    cells: &[String],
    columns: Columns,
) -> Result<PlannedLink, BadCell> {
    let width = parse_width(cell(cells, columns.width))?;
    let speed = parse_speed(cell(cells, columns.speed))?;
    let node = parse_end(cells, columns.node)?;
    let peer = parse_end(cells, columns.peer)?;
    Ok(PlannedLink {
        line,
        ends: [node, peer],
        width,
        speed,
    })
}

/// Empty if the plan has no such column, or the row ends before it.
fn cell(cells: &[String], column: Option<usize>) -> &str {
    let cell = column.and_then(|column| cells.get(column));
    cell.map_or("", String::as_str)
}

fn parse_end(cells: &[String], columns: EndColumns) -> Result<PlannedEnd, BadCell> {
    let port = parse_port(cell(cells, Some(columns.port)))?;
    let name = without_formula_guard(cell(cells, Some(columns.name)));
    if name.is_empty() {
        return Err(BadCell::Name);
    }
    Ok(PlannedEnd {
        name: name.to_owned(),
        guid: Guid::from_hex(cell(cells, columns.guid)),
        port,
    })
}

/// A spreadsheet may save port 3 as `3.0` or `3,00`.
fn parse_port(cell: &str) -> Result<u8, BadCell> {
    let digits = match cell.split_once(['.', ',']) {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => cell,
    };
    match digits.parse() {
        Ok(port @ 1..) => Ok(port),
        _ => Err(BadCell::Port(cell.to_owned())),
    }
}

/// Removes the apostrophe that keeps a spreadsheet from running a name as a formula.
fn without_formula_guard(name: &str) -> &str {
    match name.strip_prefix('\'') {
        Some(rest) if rest.starts_with(['=', '+', '-', '@']) => rest,
        _ => name,
    }
}

/// `4X`, `x4` or `4`, or nothing.
fn parse_width(cell: &str) -> Result<Option<Width>, BadCell> {
    if cell.is_empty() {
        return Ok(None);
    }
    let lanes = cell.trim_matches(['x', 'X']);
    match Width::from_spelling(&format!("{lanes}X")) {
        Some(width) => Ok(Some(width)),
        None => Err(BadCell::Width(cell.to_owned())),
    }
}

fn parse_speed(cell: &str) -> Result<Option<Speed>, BadCell> {
    if cell.is_empty() {
        return Ok(None);
    }
    match Speed::from_spelling(cell) {
        Some(speed) => Ok(Some(speed)),
        None => Err(BadCell::Speed(cell.to_owned())),
    }
}
