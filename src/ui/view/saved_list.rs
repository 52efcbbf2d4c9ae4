//! A list for a spreadsheet: the columns of `ibmon list`, and the figures that the page sorts by.

use rustc_hash::FxHashMap;

use super::{filter::Filter, links, lists::HostRow, query::Query, row::Row, sweep::Sweep};
use crate::{
    model::{
        PortId,
        inventory::{CableEnd, Rows},
    },
    output::format::csv::Figures,
    query::inventory::{self, Listing},
};

pub(super) struct SavedList {
    pub rows: Rows,
    pub figures: Figures,
}

impl SavedList {
    pub fn of(rows: Rows) -> Self {
        Self {
            rows,
            figures: Figures::default(),
        }
    }

    pub fn of_hosts(rows: Vec<HostRow>) -> Self {
        Self {
            figures: Figures {
                titles: &HostRow::FIGURE_TITLES,
                rows: rows.iter().map(HostRow::figures).collect(),
            },
            rows: Rows::Hosts(rows.into_iter().map(|row| row.record).collect()),
        }
    }

    pub fn of_cables(sweep: &Sweep, filter: &Filter, query: &Query) -> Option<Self> {
        let Rows::Cables(mut records) =
            inventory::list(&[sweep.judged()], Listing::Cables, None).body
        else {
            return None;
        };
        let shown = links::all_matching(sweep, filter, query);
        let numbered = shown.iter().zip(0..);
        let positions: FxHashMap<PortId, usize> = numbered
            .filter_map(|(row, position)| Some((row.near.port_id()?, position)))
            .collect();
        let position_of = |ends: &[CableEnd]| {
            ends.iter()
                .find_map(|end| positions.get(&end.port_id()).copied())
        };
        records.retain(|record| position_of(&record.ends).is_some());
        records.sort_by_cached_key(|record| position_of(&record.ends));
        let in_order = records
            .iter()
            .filter_map(|record| position_of(&record.ends));
        Some(Self {
            figures: Figures {
                titles: &Row::FIGURE_TITLES,
                rows: in_order.map(|position| shown[position].figures()).collect(),
            },
            rows: Rows::Cables(records),
        })
    }
}
