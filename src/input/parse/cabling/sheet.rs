//! Finds the links in a saved spreadsheet, among its banner, headers, notes and unused ports.

use super::{
    columns::Columns,
    link::{PlannedLink, parse_link},
};
use crate::{
    input::parse::{problem::Problem, text::lines},
    model::printable,
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many lines are searched for the first header or link.
const LONGEST_BANNER: usize = 50;

/// How a plan's rows are laid out.
#[derive(Debug, Clone, Copy)]
struct Layout {
    separator: u8,
    columns: Columns,
}

impl Layout {
    /// `None` unless the line is a header, or a link with its columns in the usual order.
    fn of(line: &str) -> Option<Self> {
        for separator in SEPARATORS {
            let cells = split_cells(line, separator);
            if let Some(columns) = Columns::from_header(&cells) {
                return Some(Self { separator, columns });
            }
            let columns = Columns::UNTITLED;
            if let Some(required) = cells.get(..Columns::REQUIRED)
                && parse_link(0, required, columns).is_ok()
            {
                return Some(Self { separator, columns });
            }
        }
        None
    }
}

/// `None` if no line is a header or a link, so that the text is no plan at all.
pub(crate) fn parse_cabling(text: &str) -> Option<Result<Vec<PlannedLink>, Problem>> {
    for (index, (_, line)) in lines(text).take(LONGEST_BANNER).enumerate() {
        if let Some(layout) = Layout::of(line) {
            return Some(parse_rows(text, layout, index));
        }
    }
    None
}

/// `banner_length` is the number of lines before the one that showed the layout.
fn parse_rows(
    text: &str,
    layout: Layout,
    banner_length: usize,
) -> Result<Vec<PlannedLink>, Problem> {
    let mut links = Vec::new();
    let mut is_in_quoted_cell = false;
    for (index, (number, line)) in lines(text).enumerate() {
        if line.starts_with('#') {
            continue;
        }
        // A quoted cell can run over several lines, and only the first of them holds the link.
        if is_in_quoted_cell {
            is_in_quoted_cell = !has_unpaired_quote(line);
            continue;
        }
        is_in_quoted_cell = has_unpaired_quote(line) && has_quoted_cell(line, layout.separator);

        let cells = split_cells(line, layout.separator);
        if Columns::from_header(&cells).is_some() {
            continue;
        }
        if Layout::of(line).is_some_and(|own| own.separator != layout.separator) {
            let message = "this row has another separator than the first";
            return Err(Problem::new(number, message));
        }
        let is_banner = index < banner_length && !resembles_link(&cells);
        if is_banner || is_title(&cells) || is_unused_port(&cells, layout.columns) {
            continue;
        }
        match parse_link(number, &cells, layout.columns) {
            Ok(link) => links.push(link),
            Err(error) => return Err(Problem::new(number, error.to_string())),
        }
    }
    Ok(links)
}

fn has_unpaired_quote(line: &str) -> bool {
    line.matches('"').count() % 2 == 1
}

/// Whether a quote is at the start of a cell. Elsewhere it is only a character.
fn has_quoted_cell(line: &str, separator: u8) -> bool {
    let mut cells = line.split(char::from(separator));
    cells.any(|cell| cell.starts_with('"'))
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

/// Whether the row has cells for a peer and its port, and both are empty.
fn is_unused_port(cells: &[String], columns: Columns) -> bool {
    let is_empty = |column: usize| cells.get(column).is_some_and(String::is_empty);
    is_empty(columns.peer.name) && is_empty(columns.peer.port)
}

fn split_cells(line: &str, separator: u8) -> Vec<String> {
    /// The default of 8 KiB would be wasted on one line.
    const BUFFER_SIZE: usize = 256;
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

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(link: &PlannedLink) -> String {
        let [node, peer] = &link.ends;
        format!(
            "{}:{} {}:{} {:?} {:?}",
            node.name, node.port, peer.name, peer.port, link.width, link.speed
        )
    }

    fn links_in(text: &str) -> Vec<String> {
        let links = parse_cabling(text).unwrap().unwrap();
        links.iter().map(describe).collect()
    }

    fn problem_in(text: &str) -> Problem {
        parse_cabling(text).unwrap().unwrap_err()
    }

    #[test]
    fn every_way_of_saving_gives_the_same_links() {
        let without_header = "\"leaf, 1\",3,gpu1,1,4X,HDR\nb,4,c,5\n";
        let with_banner = "Rack 7;;;\r\n\r\n\
            Node;Port;Peer;Peer Port;Width;Speed\r\n\
            leaf, 1;3,0;gpu1;1;4;hdr\r\n\
            ;;;\r\n\
            b;4;c;5;;\r\n\
            b;6;;;;\r\n";
        let in_another_order = "note\tSPEED\tnode\tport\tpeer\tpeer_port\twidth\n\
            new\tHDR\tleaf, 1\t3\tgpu1\t1\tx4\n\
            old\t\tb\t4\tc\t5\n";
        let expected = ["leaf, 1:3 gpu1:1 Some(X4) Some(Hdr)", "b:4 c:5 None None"];
        for text in [without_header, with_banner, in_another_order] {
            assert_eq!(links_in(text), expected);
        }
    }

    #[test]
    fn a_bad_row_is_named() {
        assert_eq!(
            problem_in("a,1,b,2\na,1/3,b,2").to_string(),
            "line 2: \"1/3\" is no port number"
        );
        assert_eq!(problem_in("a,1,b,x\na,2,b,2").line, 1);
        assert_eq!(problem_in("a,P1,b,1\na,2,b,2").line, 1);
        assert_eq!(problem_in("a,1,b,1\na;2;b;2").line, 2);
    }

    #[test]
    fn a_note_may_run_over_several_lines() {
        let text = "Switch,Port,Host,Host port,Expected speed,Note\n\
            a,1,b,1,EDR,\"rack 1,\nrack 2,3\"\n";
        assert_eq!(links_in(text), ["a:1 b:1 None Some(Edr)"]);
    }

    #[test]
    fn other_text_is_no_plan() {
        assert!(parse_cabling("hello, world").is_none());
    }
}
