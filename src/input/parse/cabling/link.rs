//! One row of a cabling plan: a link that should be there.

use std::sync::Arc;

use super::{
    columns::{Columns, EndColumns},
    port_label::parse_port_label,
};
use crate::model::{Guid, PlannedCable, Site, Speed, Width, printable};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PlannedLink {
    /// Its line in the plan.
    pub line: usize,
    /// The row's node, and then its peer.
    pub ends: [PlannedEnd; 2],
    pub width: Option<Width>,
    pub speed: Option<Speed>,
    pub cable: PlannedCable,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PlannedEnd {
    /// With the adapter's name after the host's, if the plan gives it.
    pub name: String,
    pub guid: Option<Guid>,
    /// If it is written as a label, this is its number on an NDR switch that is not split.
    pub port: u8,
    /// The label, whose number depends on the switch's model.
    pub label: Option<String>,
    pub site: Site,
}

/// Why a row is no link. Each holds the cell as it was typed.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadCell {
    #[error("a node's name is missing; if cells were merged, give the .xlsx file itself")]
    Name,
    #[error("\"{0}\" holds bytes that are not UTF-8 text; save the file as CSV UTF-8")]
    NotText(String),
    #[error("\"{0}\" is no port; write one such as 17, 9/1 or mlx5_3, in a cell formatted as text")]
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
        cable: PlannedCable {
            id: columns
                .cable_ids
                .into_iter()
                .find_map(|it| text_in(cells, it)),
            length_m: parse_length(cells, columns),
        },
    })
}

/// `None` for an empty cell.
fn text_in(cells: &[String], column: Option<usize>) -> Option<Arc<str>> {
    let text = without_formula_guard(cell(cells, column));
    (!text.is_empty()).then(|| printable(text).into())
}

/// In metres. What is no length, such as `TBD`, is passed over, since the link is clear without it.
fn parse_length(cells: &[String], columns: Columns) -> Option<f64> {
    const FOOT: f64 = 0.3048;
    let text = cell(cells, columns.length).to_lowercase().replace(',', ".");
    let unit = text.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    let number: f64 = text[..text.len() - unit.len()].parse().ok()?;
    let in_own_column = cell(cells, columns.length_unit).to_lowercase();
    let unit = Some(unit.trim()).filter(|it| !it.is_empty());
    let metres = match unit.unwrap_or(&in_own_column) {
        "" if columns.is_length_in_feet => FOOT,
        "" | "m" | "meter" | "meters" | "metre" | "metres" => 1.0,
        "cm" | "centimeters" => 0.01,
        "ft" | "foot" | "feet" => FOOT,
        _ => return None,
    };
    Some((number * metres * 100.0).round() / 100.0).filter(|it| it.is_finite())
}

/// Empty if the plan has no such column, or the row ends before it.
pub(super) fn cell(cells: &[String], column: Option<usize>) -> &str {
    let cell = column.and_then(|column| cells.get(column));
    cell.map_or("", String::as_str)
}

fn parse_end(cells: &[String], columns: EndColumns) -> Result<PlannedEnd, BadCell> {
    let name = without_formula_guard(cell(cells, Some(columns.name)));
    let port = cell(cells, Some(columns.port));
    let label = parse_port_label(port, name).ok_or_else(|| BadCell::Port(port.to_owned()))?;
    if name.is_empty() {
        return Err(BadCell::Name);
    }
    if name.contains(char::REPLACEMENT_CHARACTER) {
        return Err(BadCell::NotText(name.to_owned()));
    }
    let in_own_column = parse_port_label(cell(cells, columns.adapter), name);
    let name = match label
        .adapter
        .or(in_own_column.and_then(|label| label.adapter))
    {
        Some(adapter) if !name.contains(' ') => format!("{name} {adapter}"),
        _ => name.to_owned(),
    };
    let name = match label.chip {
        Some(chip) if !name.contains('/') => format!("{name}/{chip}"),
        _ => name,
    };
    Ok(PlannedEnd {
        name,
        guid: Guid::from_hex(cell(cells, columns.guid)),
        port: label.port,
        label: label.on_panel,
        site: Site {
            rack: text_in(cells, columns.rack),
            u: text_in(cells, columns.u).map(|u| u.trim_start_matches(['U', 'u']).trim().into()),
        },
    })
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

/// A rate such as `200G`, or `200000` in Mb/s, is passed over, since several widths and speeds give it.
fn parse_speed(cell: &str) -> Result<Option<Speed>, BadCell> {
    let unit = cell.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let has_unit = unit.is_empty() || unit.trim_start().starts_with(['G', 'g', 'M', 'm']);
    let is_rate = unit.len() < cell.len() && has_unit;
    if cell.is_empty() || is_rate {
        return Ok(None);
    }
    match Speed::from_spelling(cell) {
        Some(speed) => Ok(Some(speed)),
        None => Err(BadCell::Speed(cell.to_owned())),
    }
}
