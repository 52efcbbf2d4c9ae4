//! The hosts and the cables that had a finding in a period of the past.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;

use super::table::{Cell, Column, List, Listed, page_of, sorted};
use crate::{
    model::{Fabric, Finding, Judged, Severity},
    query::Scope,
    ui::view::{
        filter::Filter,
        health::Health,
        period::Past,
        query::{Query, Sort},
        target::Target,
    },
};

struct Affected {
    name: String,
    target: Target,
    severity: Severity,
    checks: BTreeSet<String>,
    since: Option<Timestamp>,
    /// `Timestamp::MAX` while a finding is open.
    until: Timestamp,
}

impl Listed for Affected {
    const COLUMNS: &[Column<Self>] = &[
        Column {
            title: "Name",
            sort: Some(Sort::Name),
            is_number: false,
            cell: |row| Cell::text(&row.name),
        },
        Column {
            title: "Status",
            sort: Some(Sort::Worst),
            is_number: false,
            cell: |row| Cell::status(Some(row.severity), row.health()),
        },
        Column {
            title: "Findings",
            sort: None,
            is_number: false,
            cell: |row| Cell::text(row.checks.iter().join(", ")),
        },
        Column {
            title: "From",
            sort: None,
            is_number: false,
            cell: |row| Cell::time(row.since),
        },
        Column {
            title: "Until",
            sort: None,
            is_number: false,
            cell: |row| match row.until {
                until if until == Timestamp::MAX => Cell::ranked("still open", f64::MAX),
                until => Cell::time(Some(until)),
            },
        },
    ];

    fn health(&self) -> Health {
        self.severity.into()
    }

    fn target(&self) -> Target {
        self.target.clone()
    }
}

/// By name.
#[derive(Default)]
struct Rows(BTreeMap<String, Affected>);

impl Rows {
    fn add(&mut self, name: String, target: Target, finding: &Finding) {
        let until = finding.until.unwrap_or(Timestamp::MAX);
        let row = self.0.entry(name.clone()).or_insert(Affected {
            name,
            target,
            severity: finding.severity,
            checks: BTreeSet::new(),
            since: finding.since,
            until,
        });
        row.severity = row.severity.max(finding.severity);
        row.checks.insert(finding.check.as_ref().replace('_', " "));
        row.since = row.since.min(finding.since);
        row.until = row.until.max(until);
    }

    fn into_list(self, past: &Past, query: &Query) -> List {
        let notes = Vec::from_iter(past.verdict.error.clone());
        page_of(
            sorted(self.0.into_values().collect(), query),
            query,
            None,
            notes,
        )
    }
}

pub(in crate::ui::view) fn affected_hosts(
    judged: &[Judged],
    past: &Past,
    filter: &Filter,
    query: &Query,
) -> List {
    let mut rows = Rows::default();
    for Judged { fabric, .. } in judged {
        let plant = fabric.plant();
        let scope = Scope::of_hosts(plant, plant.hosts().all());
        let wanted: BTreeSet<String> = filter.cabled_hosts(fabric).into_iter().collect();
        let findings = past.findings_about(fabric, scope);
        // The hosts of a trunk's finding only may have crossed it.
        let of_hosts = findings.iter().filter(|it| !it.impact.hosts.is_empty());
        for finding in of_hosts.filter(|it| it.silence.is_none()) {
            let is_wanted = |host: &&String| has_word(finding, filter) || wanted.contains(*host);
            for host in finding.hosts.iter().filter(is_wanted) {
                rows.add(host.clone(), Target::host(host), finding);
            }
        }
    }
    rows.into_list(past, query)
}

pub(in crate::ui::view) fn affected_cables(
    fabric: &Fabric,
    past: &Past,
    filter: &Filter,
    query: &Query,
) -> List {
    let plant = fabric.plant();
    let mut rows = Rows::default();
    let findings = past.verdict.findings.iter();
    for finding in findings.filter(|it| it.fabric == fabric.name) {
        // The finding of one cable names its ends as they were then.
        let cables = if finding.is_on_link() {
            vec![finding.ends.clone()]
        } else {
            let cables = finding
                .impact
                .ports
                .iter()
                .filter_map(|&id| plant.cable_at(id));
            let in_order = cables.map(|cable| cable.ends.into_iter().rev());
            in_order
                .map(|ends| ends.map(|id| plant.end_at(id)).collect())
                .collect()
        };
        for ends in cables {
            let mut ports = ends.iter().filter_map(|end| Some((end.port_id()?, end)));
            let has_end = ports.any(|(id, end)| filter.has_port(id, &end.name));
            if (has_end || has_word(finding, filter))
                && let Some(target) = Target::at(&fabric.name, &ends[0])
            {
                rows.add(ends.iter().join(" to "), target, finding);
            }
        }
    }
    rows.into_list(past, query)
}

fn has_word(finding: &Finding, filter: &Filter) -> bool {
    filter.is_word(finding.severity) || filter.is_word(&finding.check)
}
