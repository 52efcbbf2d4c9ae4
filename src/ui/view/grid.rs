//! The hosts of one fabric by their rails, with one letter for the state of each link.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{health::Health, measure::Measure, sweep::Sweep};
use crate::{
    model::{
        CheckKind, Finding, PortId, Severity, compare_names,
        inventory::{Availability, HostLink, HostRecord, Rows},
    },
    query::inventory::{self, Listing},
};

/// The hosts of a unit or, where there are no rails, of a switch.
#[derive(Debug, Serialize)]
pub(super) struct Block {
    title: String,
    /// The name of each row.
    rails: Vec<String>,
    hosts: Vec<String>,
    /// For each host, a `Cell` for each row.
    cells: Vec<String>,
}

/// The worst is last. `CELLS` in `web/page/grid.js` has the same letters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Cell {
    #[strum(to_string = "-")]
    NoLink,
    #[strum(to_string = "o")]
    Fine,
    #[strum(to_string = "s")]
    Silenced,
    #[strum(to_string = "?")]
    Unread,
    #[strum(to_string = "w")]
    Warning,
    #[strum(to_string = "x")]
    Miscabled,
    /// A finding says that the host should have a link on this rail.
    #[strum(to_string = "m")]
    Missing,
    #[strum(to_string = "d")]
    Down,
    #[strum(to_string = "c")]
    Critical,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RowKey {
    Rail(usize),
    /// The nth of a host's links that are on no rail.
    Other(usize),
}

pub(super) fn grid(sweep: &Sweep) -> Vec<Block> {
    let Rows::Hosts(hosts) = inventory::list(&[sweep.judged()], Listing::Hosts, None).body else {
        return Vec::new();
    };
    let painter = Painter::new(sweep);
    // An adapter with no host name is a host of its own, and would break the pattern up.
    let named_first = hosts
        .iter()
        .sorted_by_key(|host| host.name.starts_with("0x"));
    let by_title = named_first.into_group_map_by(|host| title_of(host));
    let blocks = by_title
        .into_iter()
        .map(|(title, hosts)| painter.block(title, &hosts));
    let has_one_row = |block: &Block| block.rails.len() == 1;
    blocks
        .sorted_by(|a, b| {
            has_one_row(a)
                .cmp(&has_one_row(b))
                .then_with(|| compare_names(&a.title, &b.title))
        })
        .collect()
}

fn title_of(host: &HostRecord) -> String {
    if let Some(unit) = host.unit {
        return format!("unit {unit}");
    }
    match host.links.iter().find_map(|link| link.remote.as_ref()) {
        Some(switch) => switch.short_name(),
        None => "no switch".to_owned(),
    }
}

struct Painter<'a> {
    sweep: &'a Sweep,
    /// What the alarms say of the ports at their ends.
    marks: FxHashMap<PortId, Cell>,
    /// The hosts that a finding says lack a link or have a wrong one.
    miscabled: BTreeSet<&'a str>,
    measures: Vec<Measure>,
}

impl<'a> Painter<'a> {
    fn new(sweep: &'a Sweep) -> Self {
        let alarms = || {
            sweep
                .verdict
                .findings
                .iter()
                .filter(|finding| finding.is_alarm())
        };
        let mut marks = FxHashMap::default();
        for finding in alarms().chain(&sweep.verdict.silenced) {
            for &id in &finding.impact.ports {
                let mark = marks.entry(id).or_insert(Cell::Fine);
                *mark = cell_of(finding).max(*mark);
            }
        }
        let of_cabling = alarms().filter(|finding| finding.check == CheckKind::Miscabled);
        Self {
            sweep,
            marks,
            miscabled: of_cabling
                .flat_map(|finding| &finding.impact.hosts)
                .map(String::as_str)
                .collect(),
            measures: sweep.measures(),
        }
    }

    fn block(&self, title: String, hosts: &[&HostRecord]) -> Block {
        let columns: Vec<BTreeMap<RowKey, Cell>> =
            hosts.iter().map(|host| self.column(host)).collect();
        let mut rows: BTreeSet<RowKey> = columns.iter().flat_map(BTreeMap::keys).copied().collect();
        // A unit that lacks a whole leaf still gets that rail's row.
        if hosts.iter().any(|host| host.unit.is_some()) {
            let rails = self.sweep.fabric.plant().rails().rails.iter();
            rows.extend(rails.map(|rail| RowKey::Rail(rail.number)));
        }
        let letters_of = |(host, column): (&&HostRecord, &BTreeMap<RowKey, Cell>)| {
            let cell_in = |row: &RowKey| match (column.get(row), row) {
                (Some(&cell), _) => cell,
                (None, RowKey::Rail(_)) if self.miscabled.contains(&*host.name) => Cell::Missing,
                (None, _) => Cell::NoLink,
            };
            rows.iter().map(cell_in).join("")
        };
        let name_of = |row: &RowKey| match row {
            RowKey::Rail(rail) => format!("rail {rail}"),
            RowKey::Other(index) => format!("link {}", index + 1),
        };
        Block {
            title,
            rails: rows.iter().map(name_of).collect(),
            hosts: hosts.iter().map(|host| host.name.clone()).collect(),
            cells: hosts.iter().zip(&columns).map(letters_of).collect(),
        }
    }

    fn column(&self, host: &HostRecord) -> BTreeMap<RowKey, Cell> {
        let mut column = BTreeMap::new();
        let mut others = 0..;
        for link in &host.links {
            let row = link
                .link
                .rail
                .map_or_else(|| RowKey::Other(others.next().unwrap_or(0)), RowKey::Rail);
            let cell = column.entry(row).or_insert(Cell::Fine);
            *cell = self.cell(link).max(*cell);
        }
        column
    }

    fn cell(&self, link: &HostLink) -> Cell {
        let marks = link.ends().filter_map(|id| self.marks.get(&id).copied());
        let mark = marks.max();
        if matches!(link.link.state, Availability::Down | Availability::Unseen) {
            return if mark == Some(Cell::Silenced) {
                Cell::Silenced
            } else {
                Cell::Down
            };
        }
        let index = self.sweep.fabric.topology.port_index(link.port_id());
        let is_read = index.is_some_and(|index| self.measures[index].health != Health::Unread);
        mark.unwrap_or(if is_read && link.link.state == Availability::Up {
            Cell::Fine
        } else {
            Cell::Unread
        })
    }
}

fn cell_of(finding: &Finding) -> Cell {
    if finding.silence.is_some() {
        Cell::Silenced
    } else if finding.check == CheckKind::Miscabled {
        Cell::Miscabled
    } else if finding.severity == Severity::Critical {
        Cell::Critical
    } else {
        Cell::Warning
    }
}
