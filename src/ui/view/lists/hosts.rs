//! The list of the hosts of all fabrics.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::table::{Cell, Column, Listed, sorted};
use crate::{
    model::{
        Fabric, JobTable, Judged, PortId, Rate,
        inventory::{Availability, HostLink, HostRecord, Rows},
    },
    query::inventory::{self, Listing},
    ui::view::{
        filter::Filter,
        health::Health,
        query::{HostChoice, Query, Sort},
        row::rate_at,
        target::Target,
    },
};

pub(in crate::ui::view) struct HostRow {
    pub record: HostRecord,
    sent: Option<f64>,
    received: Option<f64>,
    stalled: Option<f64>,
    errors: Option<f64>,
    /// How many of its own links are not up, or have an alarm.
    bad_links: usize,
}

impl Listed for HostRow {
    const COLUMNS: &[Column<Self>] = &[
        Column {
            title: "Host",
            sort: Some(Sort::Name),
            is_number: false,
            cell: |row| Cell::text(&row.record.name),
        },
        Column {
            title: "Status",
            sort: Some(Sort::Worst),
            is_number: false,
            cell: |row| {
                let concerns = row.bad_links + usize::from(!row.record.fit);
                Cell::status(row.record.status, row.health()).then_by(concerns)
            },
        },
        Column {
            title: "Fit",
            sort: None,
            is_number: false,
            cell: |row| match row.record.fit {
                true => Cell::ranked("fit".to_owned(), 0.0),
                false => Cell::ranked("unfit".to_owned(), 1.0),
            },
        },
        Column {
            title: "State",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(row.record.state),
        },
        Column {
            title: "Links",
            sort: None,
            is_number: true,
            cell: |row| {
                let up = row.record.links_up();
                let all = row.record.links.len();
                Cell::ranked(format!("{up}/{all}"), (all - up) as f64)
            },
        },
        Column {
            title: "Bad",
            sort: None,
            is_number: true,
            cell: |row| Cell::count(Some(row.bad_links as f64)),
        },
        Column {
            title: "Sent",
            sort: Some(Sort::Busiest),
            is_number: true,
            cell: |row| Cell::bit_rate(row.sent),
        },
        Column {
            title: "Received",
            sort: None,
            is_number: true,
            cell: |row| Cell::bit_rate(row.received),
        },
        Column {
            title: "Stalled",
            sort: Some(Sort::Congested),
            is_number: true,
            cell: |row| Cell::percent(row.stalled),
        },
        Column {
            title: "Errors/s",
            sort: None,
            is_number: true,
            cell: |row| Cell::count(row.errors.map(f64::ceil)),
        },
        Column {
            title: "Jobs",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(row.record.jobs.iter().flatten().join(" ")),
        },
        Column {
            title: "Switches",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(row.record.switches()),
        },
    ];

    fn health(&self) -> Health {
        Health::of_host(&self.record)
    }

    fn target(&self) -> Target {
        Target::host(&self.record.name)
    }
}

/// All that match, in order.
pub(in crate::ui::view) fn matching_hosts(
    judged: &[Judged],
    jobs: Option<JobTable>,
    filter: &Filter,
    query: &Query,
) -> Vec<HostRow> {
    let Rows::Hosts(mut records) = inventory::list(judged, Listing::Hosts, None)
        .with_jobs(jobs)
        .body
    else {
        return Vec::new();
    };
    if !filter.is_empty() {
        records.retain(|record| {
            let is_matched = |link: &HostLink| {
                let remote = link.remote.as_ref();
                filter.has_port(link.port_id(), &record.name)
                    || link.adapter.as_ref().is_some_and(|it| filter.is_in(it))
                    || remote.is_some_and(|remote| filter.is_in(&remote.name))
            };
            record.links.iter().any(is_matched)
                || filter.is_word(if record.fit { "fit" } else { "unfit" })
                || filter.is_word(record.state)
                || record.status.is_some_and(|status| filter.is_word(status))
        });
    }
    records.retain(|record| match query.hosts {
        Some(HostChoice::Missing) => {
            matches!(record.state, Availability::Down | Availability::Unseen)
        }
        Some(HostChoice::Unfit) => !record.fit,
        None => true,
    });
    let findings = judged.iter().flat_map(|each| &each.verdict.findings);
    let ends = findings
        .filter(|finding| finding.is_alarm())
        .flat_map(|finding| &finding.ends);
    let blamed: FxHashSet<PortId> = ends.filter_map(|end| end.port_id()).collect();
    sorted(
        records
            .into_iter()
            .map(|record| HostRow::new(record, judged, &blamed))
            .collect(),
        query,
    )
}

impl HostRow {
    /// The columns that `ibmon list hosts` lacks.
    pub const FIGURE_TITLES: [&str; 5] = [
        "bad_links",
        "transmit_bytes_per_second",
        "receive_bytes_per_second",
        "stalled",
        "errors_per_second",
    ];

    pub fn figures(&self) -> Vec<Option<f64>> {
        let bad_links = Some(self.bad_links as f64);
        vec![
            bad_links,
            self.sent,
            self.received,
            self.stalled,
            self.errors,
        ]
    }

    fn new(record: HostRecord, judged: &[Judged], blamed: &FxHashSet<PortId>) -> Self {
        let fabric_of = |link: &HostLink| -> Option<&Fabric> {
            Some(
                &judged
                    .iter()
                    .find(|each| each.fabric.name == link.fabric)?
                    .fabric,
            )
        };
        let at_host = |link: &HostLink, rate| rate_at(fabric_of(link)?, link.port_id(), rate);
        let at_switch = |link: &HostLink, rate| {
            let remote = link
                .remote
                .as_ref()
                .filter(|_| link.link.state == Availability::Up)?;
            rate_at(fabric_of(link)?, remote.port_id()?, rate)
        };
        let links = || record.links.iter();
        let sent = links().filter_map(|link| {
            at_host(link, Rate::TransmitBytes).or(at_switch(link, Rate::ReceiveBytes))
        });
        let received = links().filter_map(|link| {
            at_host(link, Rate::ReceiveBytes).or(at_switch(link, Rate::TransmitBytes))
        });
        let errors = links()
            .filter_map(|link| Some(at_host(link, Rate::Errors)? + at_switch(link, Rate::Errors)?));
        Self {
            sent: sent.sum1(),
            received: received.sum1(),
            stalled: links()
                .filter_map(|link| at_switch(link, Rate::Stalled))
                .reduce(f64::max),
            errors: errors.sum1(),
            bad_links: links()
                .filter(|link| {
                    link.link.state != Availability::Up || blamed.contains(&link.port_id())
                })
                .count(),
            record,
        }
    }
}
