//! The tables of the file. Each is `START_NAME`, a row of headings, rows and `END_NAME`.
//!
//! Columns differ from version to version, so they go by name.

use std::rc::Rc;

use enum_map::{Enum, EnumMap};

use crate::{
    input::parse::{
        cells::{SEPARATORS, split_cells},
        text::uncommented_lines,
    },
    model::{Guid, PortId},
};

/// The sections that are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Enum, strum::EnumString, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub(super) enum SectionName {
    RunInfo,
    Nodes,
    Ports,
    Links,
    /// Each port's counters.
    PmInfo,
    /// How far they rose while ibdiagnet paused.
    PmDelta,
    /// Firmware and uptimes.
    NodesInfo,
    TempSensing,
    SmInfo,
    Switches,
    Pkey,
    /// Adaptive routing.
    ArInfo,
}

impl SectionName {
    pub fn starting_at(line: &str) -> Option<Self> {
        marker(line, "START_")?.parse().ok()
    }
}

/// The section's name in such a line as `START_NODES`, which a spreadsheet pads with separators.
fn marker<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, name) = line
        .trim_start_matches('"')
        .split_at_checked(prefix.len())?;
    let name = name.trim_end_matches([',', ';', '\t', '"', ' ']);
    // A row may begin with a node's description, which can be anything.
    let is_one_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (start.eq_ignore_ascii_case(prefix) && is_one_word).then_some(name)
}

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

/// A section may come in several of these.
#[derive(Default)]
struct Part<'a> {
    /// The headings, and then the rows.
    lines: Vec<Line<'a>>,
    has_end: bool,
}

pub(super) struct Sections<'a> {
    parts: EnumMap<SectionName, Vec<Part<'a>>>,
    last_line: usize,
    /// Whether the file ends in a section, of any name.
    is_cut_off: bool,
}

impl<'a> Sections<'a> {
    pub fn find(text: &'a str) -> Self {
        let mut sections = Self {
            parts: EnumMap::default(),
            last_line: 0,
            is_cut_off: false,
        };
        let mut current: Option<SectionName> = None;
        for (number, text) in uncommented_lines(text) {
            sections.last_line = number;
            let part = current.and_then(|name| sections.parts[name].last_mut());
            if let Some(name) = marker(text, "START_") {
                sections.is_cut_off = true;
                current = name.parse().ok();
                if let Some(name) = current {
                    sections.parts[name].push(Part::default());
                }
            } else if marker(text, "END_").is_some() {
                sections.is_cut_off = false;
                current = None;
                if let Some(part) = part {
                    part.has_end = true;
                }
            } else if let Some(part) = part {
                part.lines.push(Line { number, text });
            }
        }
        sections
    }

    /// Whether the section is there, and has its end.
    pub fn is_whole(&self, name: SectionName) -> bool {
        self.parts[name].last().is_some_and(|part| part.has_end)
    }

    pub fn last_line(&self) -> usize {
        self.last_line
    }

    /// The last line, if the file has all its links and ends in the midst of some later section.
    pub fn cut_off_at(&self) -> Option<usize> {
        (self.is_cut_off && self.is_whole(SectionName::Links)).then_some(self.last_line)
    }

    /// Those that are not blank.
    pub fn rows(&self, name: SectionName) -> impl Iterator<Item = Row> {
        self.parts[name].iter().flat_map(Part::rows)
    }
}

impl Part<'_> {
    fn rows(&self) -> impl Iterator<Item = Row> {
        let first = self.lines.first().map_or("", |line| line.text);
        let mut separators = SEPARATORS.into_iter();
        let separator = separators
            .find(|&byte| first.as_bytes().contains(&byte))
            .unwrap_or(b',');
        let headings: Rc<[String]> = split_cells(first, separator).into();
        let rows = self.lines.iter().skip(1).map(move |line| Row {
            line: line.number,
            headings: headings.clone(),
            cells: split_cells(line.text, separator),
        });
        rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
    }
}

pub(super) struct Row {
    pub line: usize,
    headings: Rc<[String]>,
    cells: Vec<String>,
}

impl Row {
    pub fn text(&self, heading: &str) -> Option<&str> {
        let column = self
            .headings
            .iter()
            .position(|own| own.eq_ignore_ascii_case(heading))?;
        self.cells.get(column).map(String::as_str)
    }

    /// None for `N/A`, -1 and the like.
    pub fn number<T: TryFrom<u64>>(&self, heading: &str) -> Option<T> {
        let text = self.text(heading)?;
        let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        number.ok()?.try_into().ok()
    }

    pub fn guid(&self, heading: &str) -> Option<Guid> {
        Guid::non_zero(self.number(heading)?)
    }

    /// The port that a row of counters or of a subnet manager is about.
    pub fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid("NodeGUID")?,
            port: self.number("PortNumber")?,
        })
    }

    /// Such as `1.36E+14`.
    pub fn has_rounded_number(&self) -> bool {
        self.cells.iter().any(|cell| cell.contains("E+"))
    }

    /// Whether it lacks cells, so that its last may lack digits too.
    pub fn is_cut_short(&self) -> bool {
        self.cells.len() < self.headings.len()
    }
}
