//! Which column of a cabling plan holds what.

use std::cmp::Reverse;

use itertools::Itertools;

use super::heading::{Field, Heading};

/// No sheet has more columns, and the bound keeps a long line of other text cheap.
const MAX_COLUMNS: usize = 256;

/// A link's type, a cable's type, and a status.
const MOST_KINDS: usize = 3;

/// The index of each column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Columns {
    pub node: EndColumns,
    pub peer: EndColumns,
    pub width: Option<usize>,
    pub speed: Option<usize>,
    pub kinds: [Option<usize>; MOST_KINDS],
    /// The first that is filled counts.
    pub cable_ids: [Option<usize>; 2],
    pub length: Option<usize>,
    pub length_unit: Option<usize>,
    /// Whether the heading of `length` says so.
    pub is_length_in_feet: bool,
}

/// The columns of one end of a link.
#[derive(Debug, Clone, Copy)]
pub(super) struct EndColumns {
    pub name: usize,
    pub port: usize,
    pub adapter: Option<usize>,
    pub guid: Option<usize>,
    pub rack: Option<usize>,
    pub u: Option<usize>,
    pub kind: Option<usize>,
}

/// Why a row of headings cannot be used. Each holds the headings in question.
#[derive(Debug, thiserror::Error)]
pub(super) enum BadHeadings {
    #[error("a link has two ports, and the headings for ports are: {0}")]
    Ports(String),
    #[error("a link has two nodes, and the headings for nodes are: {0}")]
    Names(String),
    #[error("cannot tell which of {names} the column {port} belongs to")]
    Pairing { port: String, names: String },
    #[error("these headings are not known: {0}")]
    Unknown(String),
}

impl EndColumns {
    const fn new(name: usize, port: usize) -> Self {
        Self {
            name,
            port,
            adapter: None,
            guid: None,
            rack: None,
            u: None,
            kind: None,
        }
    }
}

impl Columns {
    /// Every link needs a name and a port at each end.
    pub const REQUIRED: usize = 4;

    /// Those of a file with no headings.
    pub const UNTITLED: Self = Self {
        node: EndColumns::new(0, 1),
        peer: EndColumns::new(2, 3),
        width: Some(4),
        speed: Some(5),
        kinds: [None; MOST_KINDS],
        cable_ids: [None; 2],
        length: None,
        length_unit: None,
        is_length_in_feet: false,
    };

    pub fn from_headings(cells: &[String]) -> Result<Self, BadHeadings> {
        let titles = &cells[..cells.len().min(MAX_COLUMNS)];
        let row = HeadingRow {
            titles,
            headings: titles.iter().map(|title| Heading::of(title)).collect(),
        };
        row.columns()
    }
}

struct HeadingRow<'a> {
    titles: &'a [String],
    headings: Vec<Heading>,
}

impl HeadingRow<'_> {
    fn with(&self, field: Field) -> Vec<usize> {
        self.headings
            .iter()
            .positions(|heading| heading.field == field)
            .collect()
    }

    fn listed(&self, columns: &[usize]) -> String {
        if columns.is_empty() {
            return "none".to_owned();
        }
        let quoted =
            |&column: &usize| format!("\"{}\" (column {})", self.titles[column], column + 1);
        columns
            .iter()
            .take(2 * Columns::REQUIRED)
            .map(quoted)
            .join(", ")
    }

    fn columns(&self) -> Result<Columns, BadHeadings> {
        let mut names = self.with(Field::Name);
        let mut ports = self.with(Field::Port);
        let mut adapters = self.with(Field::Adapter);
        if ports.len() < 2 {
            // A host's end may be given by its adapter alone.
            ports.append(&mut adapters);
            ports.sort_unstable();
        }
        if ports.is_empty() && names.len() == Columns::REQUIRED {
            let is_bare = |&column: &usize| self.headings[column].is_bare_name();
            let (bare, of_things): (Vec<_>, Vec<_>) = names.iter().copied().partition(is_bare);
            if bare.len() == 2 {
                ports = bare;
                names = of_things;
            }
        }
        if names.is_empty() && ports.is_empty() {
            let filled = self.titles.iter().positions(|title| !title.is_empty());
            return Err(BadHeadings::Unknown(self.listed(&filled.collect_vec())));
        }
        let [first_port, second_port] = ports[..] else {
            return Err(BadHeadings::Ports(self.listed(&ports)));
        };
        if names.len() < 2 {
            return Err(BadHeadings::Names(self.listed(&names)));
        }

        let [first_name, second_name] = self.owners([first_port, second_port], &names)?;
        let mut ends = [
            EndColumns::new(first_name, first_port),
            EndColumns::new(second_name, second_port),
        ];
        ends.sort_by_key(|end| end.name);
        let end_names = ends.map(|end| end.name);
        for end in &mut ends {
            let is_its = |column: &usize| self.owner_among(*column, &end_names) == Some(end.name);
            end.adapter = adapters.iter().copied().find(is_its);
            end.kind = self.with(Field::EndType).into_iter().find(is_its);
            end.guid = self.with(Field::Guid).into_iter().find(is_its);
        }
        let [racks, locations, units] =
            [Field::Rack, Field::Location, Field::RackUnit].map(|it| self.of_ends(it, &end_names));
        for (index, end) in ends.iter_mut().enumerate() {
            end.rack = racks[index].or(locations[index]);
            end.u = units[index];
        }
        let [node, peer] = ends;
        let first = |field| self.with(field).first().copied();
        let kinds = self.with(Field::Kind);
        let length = first(Field::Length);
        let length_title = length.map(|column| self.titles[column].to_lowercase());
        Ok(Columns {
            node,
            peer,
            width: first(Field::Width),
            speed: first(Field::Speed),
            kinds: std::array::from_fn(|index| kinds.get(index).copied()),
            cable_ids: [Field::CableLabel, Field::CableId].map(first),
            length,
            length_unit: first(Field::LengthUnit),
            is_length_in_feet: length_title
                .is_some_and(|it| it.contains("ft") || it.contains("feet")),
        })
    }

    /// Each end's column of a field that may stand before its name as well as after it.
    fn of_ends(&self, field: Field, names: &[usize; 2]) -> [Option<usize>; 2] {
        let columns = self.with(field);
        let by_words = |&column: &usize| self.owner_by_words(column, names);
        match columns[..] {
            [first, second] if columns.iter().all(|it| by_words(it).is_none()) => {
                [Some(first), Some(second)]
            }
            _ => names.map(|name| {
                let is_its = |column: &usize| self.owner_among(*column, names) == Some(name);
                columns.iter().copied().find(is_its)
            }),
        }
    }

    /// The name that each port belongs to: by their words, else by elimination, else by position.
    fn owners(&self, ports: [usize; 2], names: &[usize]) -> Result<[usize; 2], BadHeadings> {
        let mut owners = ports.map(|port| self.owner_by_words(port, names));
        if owners[0] == owners[1] {
            owners = [None, None];
        }
        for (index, other) in [(0, 1), (1, 0)] {
            if owners[index].is_none() {
                let taken = owners[other];
                let free = names.iter().copied().filter(|&name| Some(name) != taken);
                owners[index] = match free.collect_vec()[..] {
                    [only] if taken.is_some() => Some(only),
                    ref free => owner_by_position(ports[index], ports, names, free),
                };
            }
        }
        match owners {
            [Some(first), Some(second)] => Ok([first, second]),
            [first, _] => Err(BadHeadings::Pairing {
                port: self.listed(&[ports[usize::from(first.is_some())]]),
                names: self.listed(names),
            }),
        }
    }

    /// The one name that shares the most words with this column, and has the fewest others.
    fn owner_by_words(&self, column: usize, names: &[usize]) -> Option<usize> {
        let words = &self.headings[column].qualifiers;
        let fit = |name: &usize| {
            let of_name = &self.headings[*name].qualifiers;
            let shared = of_name.iter().filter(|word| words.contains(word)).count();
            (shared, Reverse(of_name.len()))
        };
        match names.iter().copied().max_set_by_key(fit)[..] {
            [best] if fit(&best).0 > 0 => Some(best),
            _ => None,
        }
    }

    fn owner_among(&self, column: usize, names: &[usize; 2]) -> Option<usize> {
        let before = || names.iter().copied().filter(|&name| name < column).max();
        self.owner_by_words(column, names)
            .or_else(before)
            .or(Some(names[0]))
    }
}

/// A port follows its name, or in some sheets every port precedes its name. If both names come
/// before both ports, position says nothing.
fn owner_by_position(
    port: usize,
    ports: [usize; 2],
    names: &[usize],
    free: &[usize],
) -> Option<usize> {
    let [first_port, second_port] = ports;
    let has_name_between = names
        .iter()
        .any(|name| (first_port..second_port).contains(name));
    if !has_name_between {
        return None;
    }
    let free = free.iter().copied();
    if names[0] < first_port {
        let from = if port == second_port { first_port } else { 0 };
        free.filter(|name| (from..port).contains(name)).max()
    } else {
        free.filter(|&name| name > port).min()
    }
}
