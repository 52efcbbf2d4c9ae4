//! Finds the links in a saved spreadsheet, among its title, headings, notes and unused ports.

use std::borrow::Cow;

use itertools::Itertools;

use super::{
    columns::{BadHeadings, Columns, EndColumns},
    link::{PlannedLink, cell, parse_link},
};
use crate::{
    input::parse::{
        cells::{SEPARATORS, split_cells},
        problem::Problem,
        text::lines,
    },
    model::printable,
};

/// How many lines are searched for the headings or the first link.
const LONGEST_BANNER: usize = 50;
/// How the types and states start that mark a row as no InfiniBand cable in use: those of UFM's NDT,
/// and then those of NetBox.
const OTHER_KINDS: [&str; 10] = [
    "mgmt",
    "management",
    "ethernet",
    "power",
    "console",
    "serial",
    "disabled",
    "decommission",
    "cat5",
    "cat6",
];
/// The same for what is at one end, in NetBox's words.
const OTHER_ENDS: [&str; 5] = [
    "dcim.power",
    "dcim.console",
    "dcim.front",
    "dcim.rear",
    "circuits.",
];
/// How the names of ports start that are not InfiniBand.
const OTHER_PORTS: [&str; 9] = [
    "eth", "eno", "enp", "ens", "swp", "mgmt", "bmc", "ipmi", "idrac",
];

/// How a plan's rows are laid out.
#[derive(Debug, Clone, Copy)]
struct Layout {
    separator: u8,
    columns: Columns,
    is_titled: bool,
}

impl Layout {
    /// `None` unless the line has usable headings, or is a link with its columns in the usual order.
    fn of(line: &str) -> Option<Self> {
        SEPARATORS.into_iter().find_map(|separator| {
            let cells = split_cells(line, separator);
            let required = cells.get(..Columns::REQUIRED)?;
            let titled = Columns::from_headings(&cells).ok();
            let is_link =
                || !line.starts_with('#') && parse_link(0, required, Columns::UNTITLED).is_ok();
            (titled.is_some() || is_link()).then(|| Self {
                separator,
                columns: titled.unwrap_or(Columns::UNTITLED),
                is_titled: titled.is_some(),
            })
        })
    }
}

/// `None` if no line is a row of headings or a link, so that the text is no plan at all.
pub(crate) fn parse_cabling(text: &str) -> Option<Result<Vec<PlannedLink>, Problem>> {
    let mut unusable_headings = None;
    for (index, (number, line)) in rows(text).take(LONGEST_BANNER).enumerate() {
        let line = &*line;
        match (Layout::of(line), &unusable_headings) {
            // The order of the columns counts only where no headings say otherwise.
            (Some(layout), Some((number, flaw))) if !layout.is_titled => {
                return Some(Err(problem_with_headings(*number, flaw)));
            }
            (Some(layout), _) => return Some(parse_rows(text, layout, index)),
            (None, _) => {}
        }
        if let Some(flaw) = flaw_in_headings(line) {
            unusable_headings = Some((number, flaw));
        }
    }
    match unusable_headings? {
        (_, BadHeadings::Unknown(_)) => None,
        (number, flaw) => Some(Err(problem_with_headings(number, &flaw))),
    }
}

/// `None` unless the line looks like headings: enough cells, all short, and none a number.
fn flaw_in_headings(line: &str) -> Option<BadHeadings> {
    const MOST_WORDS: usize = 4;

    let splits = SEPARATORS
        .into_iter()
        .map(|separator| split_cells(line, separator));
    let cells = splits.max_by_key(Vec::len)?;
    let is_title = |cell: &String| {
        cell.split(' ').count() <= MOST_WORDS
            && !cell.starts_with(|letter: char| letter.is_ascii_digit())
    };
    if filled_count(&cells) < Columns::REQUIRED || !cells.iter().all(is_title) {
        return None;
    }
    match Columns::from_headings(&cells).err()? {
        BadHeadings::Unknown(_) if line.starts_with('#') => None,
        flaw => Some(flaw),
    }
}

fn problem_with_headings(line: usize, flaw: &BadHeadings) -> Problem {
    let message = format!("{flaw}; title four columns node, port, peer and peer port");
    Problem::new(line, printable(&message))
}

/// `banner_length` is the number of lines before the one that showed the layout.
fn parse_rows(
    text: &str,
    mut layout: Layout,
    banner_length: usize,
) -> Result<Vec<PlannedLink>, Problem> {
    let mut links = Vec::new();
    for (index, (number, line)) in rows(text).enumerate() {
        let line = &*line;
        let is_banner = index < banner_length;
        if is_comment(line, layout) || (is_banner && layout.is_titled) {
            continue;
        }
        let cells = split_cells(line, layout.separator);
        if is_other_link_type(&cells, layout.columns) {
            continue;
        }
        let flaw = match parse_link(number, &cells, layout.columns) {
            Ok(link) => {
                links.push(link);
                continue;
            }
            Err(flaw) => flaw,
        };
        match Layout::of(line) {
            Some(own) if own.separator != layout.separator => {
                return Err(Problem::new(
                    number,
                    "this row has another separator than the first",
                ));
            }
            // A sheet may have a table for each rack, with headings of its own.
            Some(own) if own.is_titled => layout = own,
            _ if is_banner && !resembles_link(&cells) => {}
            _ if is_title(&cells) || is_unused_port(&cells, layout.columns) => {}
            _ => return Err(Problem::new(number, flaw.to_string())),
        }
    }
    Ok(links)
}

/// Each row with the number of its first line. A quoted cell can run over several lines.
fn rows(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    const MOST_LINES: usize = 30;

    let mut lines = lines(text).multipeek();
    std::iter::from_fn(move || {
        let (number, line) = lines.next()?;
        if !has_unpaired_quote(line) || !has_quoted_cell(line) {
            return Some((number, line.into()));
        }
        let mut closes = (0..MOST_LINES).map_while(|_| Some(has_unpaired_quote(lines.peek()?.1)));
        let more = closes.position(|closes| closes).map_or(0, |last| last + 1);
        let rest = lines.by_ref().take(more).map(|(_, line)| line);
        Some((number, [line].into_iter().chain(rest).join(" ").into()))
    })
}

fn has_unpaired_quote(line: &str) -> bool {
    line.matches('"').count() % 2 == 1
}

/// Whether a quote is at the start of a cell. Elsewhere it is only a character.
fn has_quoted_cell(line: &str) -> bool {
    let mut cells = line.split(SEPARATORS.map(char::from));
    cells.any(|cell| cell.starts_with('"'))
}

/// A row may also start with a label such as `#17`, in a column that is of no interest.
fn is_comment(line: &str, layout: Layout) -> bool {
    let Some(rest) = line.strip_prefix('#') else {
        return false;
    };
    let Columns { node, peer, .. } = layout.columns;
    let starts_with_label = ![node.name, node.port, peer.name, peer.port].contains(&0);
    let is_link = || parse_link(0, &split_cells(line, layout.separator), layout.columns).is_ok();
    !(starts_with_label && !rest.starts_with(' ') && is_link())
}

fn filled_count(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// A row with one cell or none, such as `Rack 7`.
fn is_title(cells: &[String]) -> bool {
    filled_count(cells) < 2
}

/// Tells a first link that has a mistake from a banner, which has few cells or no numbers.
fn resembles_link(cells: &[String]) -> bool {
    let has_number = cells.iter().any(|cell| cell.parse::<u8>().is_ok());
    filled_count(cells) >= Columns::REQUIRED && has_number
}

/// Whether the cells of one end are both empty. The port of the other is then meant to be unused.
fn is_unused_port(cells: &[String], columns: Columns) -> bool {
    let is_empty = |column: usize| cells.get(column).is_some_and(String::is_empty);
    [columns.node, columns.peer]
        .iter()
        .any(|end| is_empty(end.name) && is_empty(end.port))
}

fn is_other_link_type(cells: &[String], columns: Columns) -> bool {
    let starts_with_any = |column: Option<usize>, starts: &[&str]| {
        let text = cell(cells, column).to_ascii_lowercase();
        starts.iter().any(|start| text.starts_with(start))
    };
    let is_other_end = |end: EndColumns| {
        starts_with_any(end.kind, &OTHER_ENDS) || starts_with_any(Some(end.port), &OTHER_PORTS)
    };
    let mut kinds = columns.kinds.into_iter();
    kinds.any(|column| starts_with_any(column, &OTHER_KINDS))
        || [columns.node, columns.peer].into_iter().any(is_other_end)
}
