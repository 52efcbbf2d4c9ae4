//! The list of jobs.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::table::{Cell, Column, List, Listed, page_of, sorted};
use crate::{
    model::{JobRecord, JobState, JobTable, Judged},
    query::jobs::words_on_unmatched,
    state::jobs::{JobBook, JobQuery},
    ui::view::{
        filter::Filter,
        finding::hosts_in_short,
        health::Health,
        orders::Orders,
        query::{Query, Sort},
        target::Target,
    },
};

impl Listed for JobRecord {
    const COLUMNS: &[Column<Self>] = &[
        Column {
            title: "Job",
            sort: Some(Sort::Name),
            is_number: false,
            cell: |row| Cell::text(&row.job.id),
        },
        Column {
            title: "Status",
            sort: Some(Sort::Worst),
            is_number: false,
            cell: |row| Cell::status(Some(row.status), row.health()),
        },
        Column {
            title: "State",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(row.state),
        },
        Column {
            title: "User",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(&row.job.user),
        },
        Column {
            title: "Name",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(&row.job.name),
        },
        Column {
            title: "Start",
            sort: None,
            is_number: false,
            cell: |row| Cell::time(row.job.start),
        },
        Column {
            title: "End",
            sort: None,
            is_number: false,
            cell: |row| Cell::time((row.state == JobState::Ended).then_some(row.last_seen)),
        },
        Column {
            title: "Sent",
            sort: Some(Sort::Busiest),
            is_number: true,
            cell: |row| Cell::bit_rate(row.traffic.transmit_bytes_per_second),
        },
        Column {
            title: "Stalled",
            sort: Some(Sort::Congested),
            is_number: true,
            cell: |row| Cell::percent(row.traffic.stalled),
        },
        Column {
            title: "Shared",
            sort: None,
            is_number: true,
            cell: |row| Cell::count(Some(row.shared_hosts.len() as f64)),
        },
        Column {
            title: "Hosts",
            sort: None,
            is_number: false,
            cell: |row| Cell::ranked(hosts_in_short(&row.job.hosts), row.job.hosts.len() as f64),
        },
    ];

    fn health(&self) -> Health {
        Health::of_status(Some(self.status))
    }

    fn target(&self) -> Target {
        Target::run(self)
    }
}

pub(in crate::ui::view) fn job_list(table: JobTable, query: &Query, orders: &Orders) -> List {
    let JobTable { records, gap } = table;
    let notes = gap
        .into_iter()
        .chain(words_on_unmatched(&records))
        .collect();
    page_of(records, query, Some(orders), notes)
}

/// All that match, in order.
pub(in crate::ui::view) fn matching_jobs(
    judged: &[Judged],
    book: &JobBook,
    staleness: Option<&str>,
    filter: &Filter,
    query: &Query,
) -> JobTable {
    let period = query.bounds();
    let asked = JobQuery {
        since: (period.since > Timestamp::MIN).then_some(period.since),
        words: &[filter.job().unwrap_or(query.filter.trim()).to_owned()],
        staleness,
    };
    let mut table = book.table(&asked).unwrap_or_else(|error| JobTable {
        records: Vec::new(),
        gap: Some(format!("{error:#}")),
    });
    if query.at.is_some() {
        table.records.retain(|it| it.life().overlaps(period));
    }
    if let Some(job) = filter.job() {
        table.records.retain(|record| &*record.job.id == job);
    } else if !filter.is_empty() {
        let fabrics = judged.iter().map(|each| &*each.fabric);
        let hosts: FxHashSet<String> = fabrics
            .flat_map(|fabric| filter.cabled_hosts(fabric))
            .collect();
        table.records.retain(|record| {
            filter.is_in_job(&record.job)
                || filter.is_word(record.state)
                || filter.is_word(record.status)
                || record.fabric_hosts.iter().any(|host| hosts.contains(host))
        });
    }
    JobTable {
        records: sorted(table.records, query),
        gap: table.gap,
    }
}
