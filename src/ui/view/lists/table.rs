//! A table whose rows can be sorted by any column, and cut into pages.

use std::cmp::Ordering;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    model::{compare_names, local_time},
    output::format::table::{bit_rate, percent, scaled},
    ui::view::{
        health::Health,
        orders::Orders,
        query::{Query, Sort},
        target::Target,
    },
};

const PAGE_SIZE: usize = 200;
const DASH: &str = "–";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct List {
    pub headings: Vec<Heading>,
    pub rows: Vec<ListRow>,
    /// How many rows match.
    pub total: usize,
    pub offset: usize,
    pub page_size: usize,
    /// What the later pages ask for, to have the rows in the order of this one.
    pub order: Option<String>,
    /// What the list lacks, and why.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub title: String,
    pub is_number: bool,
    pub is_sorted: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ListRow {
    pub cells: Vec<String>,
    pub health: Health,
    pub target: Target,
}

pub(in crate::ui::view) struct Column<T> {
    pub title: &'static str,
    /// The order that it stands for.
    pub sort: Option<Sort>,
    pub is_number: bool,
    pub cell: fn(&T) -> Cell,
}

pub(in crate::ui::view) struct Cell {
    text: String,
    /// The greatest comes first. Cells that have the same, or none, go by their text.
    rank: Option<f64>,
}

/// What is in a row.
pub(in crate::ui::view) trait Listed: Sized + 'static {
    const COLUMNS: &[Column<Self>];

    fn health(&self) -> Health;
    fn target(&self) -> Target;
}

impl Cell {
    /// Among cells of one whole rank, a greater count comes first.
    pub fn then_by(self, count: usize) -> Self {
        let below_one = count as f64 / (count as f64 + 1.0);
        Self {
            rank: self.rank.map(|rank| rank + below_one),
            ..self
        }
    }

    pub fn text(text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            rank: None,
        }
    }

    pub fn ranked(text: impl ToString, rank: f64) -> Self {
        Self {
            text: text.to_string(),
            rank: Some(rank),
        }
    }

    pub fn number(value: Option<f64>, format: impl Fn(f64) -> String) -> Self {
        Self {
            text: value.map_or(DASH.to_owned(), format),
            rank: value,
        }
    }

    pub fn bit_rate(bytes_per_second: Option<f64>) -> Self {
        Self::number(bytes_per_second, bit_rate)
    }

    pub fn percent(share: Option<f64>) -> Self {
        Self::number(share, percent)
    }

    pub fn count(count: Option<f64>) -> Self {
        Self::number(count, |count| scaled(count.round(), ""))
    }

    pub fn time(time: Option<Timestamp>) -> Self {
        Self {
            text: time.map_or(DASH.to_owned(), local_time),
            rank: time.map(|it| it.as_second() as f64),
        }
    }

    /// The word is that of the status, and the order that of `health`.
    pub fn status(word: Option<impl ToString>, health: Health) -> Self {
        let text = word.map_or(DASH.to_owned(), |word| word.to_string());
        Self::ranked(text, f64::from(health as u8))
    }
}

fn sorted_column<T: Listed>(query: &Query) -> &'static Column<T> {
    let columns = || T::COLUMNS.iter();
    let by_title = columns().find(|column| Some(column.title) == query.column.as_deref());
    by_title
        .or(columns().find(|column| column.sort == Some(query.sort)))
        .unwrap_or(&T::COLUMNS[0])
}

/// Rows that tie keep their order.
pub(super) fn sorted<T: Listed>(items: Vec<T>, query: &Query) -> Vec<T> {
    let column = sorted_column::<T>(query);
    let mut with_cells: Vec<(Cell, T)> = items
        .into_iter()
        .map(|item| ((column.cell)(&item), item))
        .collect();
    with_cells.sort_by(|(a, _), (b, _)| {
        let by_rank = b.rank.partial_cmp(&a.rank).unwrap_or(Ordering::Equal);
        by_rank.then_with(|| compare_names(&a.text, &b.text))
    });
    if query.reverse {
        with_cells.reverse();
    }
    with_cells.into_iter().map(|(_, item)| item).collect()
}

/// `orders` is for a list whose order changes with each sweep.
pub(in crate::ui::view) fn page_of<T: Listed>(
    mut items: Vec<T>,
    query: &Query,
    orders: Option<&Orders>,
    notes: Vec<String>,
) -> List {
    let order = orders.map(|orders| orders.arrange(&mut items, query, T::target));
    let headings = T::COLUMNS.iter().map(|column| Heading {
        title: column.title.to_owned(),
        is_number: column.is_number,
        is_sorted: column.title == sorted_column::<T>(query).title,
    });
    let row_of = |item: &T| ListRow {
        cells: T::COLUMNS
            .iter()
            .map(|column| (column.cell)(item).text)
            .collect(),
        health: item.health(),
        target: item.target(),
    };
    let page = query.page_of(items.len(), PAGE_SIZE);
    List {
        headings: headings.collect(),
        total: items.len(),
        offset: page.start,
        page_size: PAGE_SIZE,
        order,
        rows: items[page].iter().map(row_of).collect(),
        notes,
    }
}
