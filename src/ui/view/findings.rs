//! The findings of all fabrics: how many there are of each kind, and a page of them.

use std::{borrow::Cow, cmp::Reverse};

use itertools::Itertools;
use serde::Serialize;

use super::{filter::Filter, finding::FindingView, query::Query};
use crate::{
    model::{Finding, Judged, Severity},
    query::findings_about,
};

const PAGE_SIZE: usize = 30;

#[derive(Debug, Serialize)]
pub(super) struct Findings {
    /// Of those that match the filter, the worst first.
    groups: Vec<Group>,
    /// Those that also have the kind and the severity that were asked for.
    total: usize,
    offset: usize,
    page_size: usize,
    findings: Vec<FindingView>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
struct Kind {
    /// A check's name, or `silenced`.
    kind: String,
    severity: Severity,
}

#[derive(Debug, Serialize)]
struct Group {
    #[serde(flatten)]
    kind: Kind,
    count: usize,
}

fn kind_of(finding: &Finding) -> Kind {
    match finding.silence {
        Some(_) => Kind {
            kind: "silenced".to_owned(),
            severity: Severity::Info,
        },
        None => Kind {
            kind: finding.check.to_string(),
            severity: finding.severity,
        },
    }
}

pub(super) fn findings(judged: &[Judged], filter: &Filter, query: &Query) -> Findings {
    let mut matching = Vec::new();
    for (index, Judged { fabric, verdict }) in judged.iter().enumerate() {
        let all = verdict.findings.iter().chain(&verdict.silenced);
        match filter.scope_on(index, fabric.plant()) {
            Some(scope) if scope.cables().is_empty() => {}
            Some(scope) => {
                matching.extend(findings_about(verdict, &scope).into_iter().map(Cow::Owned))
            }
            None => matching.extend(
                all.filter(|it| filter.is_empty() || matches(it, filter))
                    .map(Cow::Borrowed),
            ),
        }
    }
    let mut found: Vec<&Finding> = matching.iter().map(Cow::as_ref).collect();
    found.sort_by_key(|finding| (finding.silence.is_some(), Reverse(finding.severity)));
    let counts = found.iter().map(|finding| kind_of(finding)).counts();
    let kinds = found.iter().map(|finding| kind_of(finding)).unique();
    let groups = kinds
        .map(|kind| Group {
            count: counts[&kind],
            kind,
        })
        .collect();

    found.retain(|finding| {
        let Kind { kind, severity } = kind_of(finding);
        query.kind.as_ref().is_none_or(|wanted| *wanted == kind)
            && query.severity.is_none_or(|wanted| wanted == severity)
    });
    let page = query.page_of(found.len(), PAGE_SIZE);
    Findings {
        groups,
        total: found.len(),
        offset: page.start,
        page_size: PAGE_SIZE,
        findings: found[page]
            .iter()
            .map(|finding| FindingView::new(finding))
            .collect(),
    }
}

fn matches(finding: &Finding, filter: &Filter) -> bool {
    let check: &str = finding.check.as_ref();
    filter.touches(&finding.ends, &finding.hosts, finding.jobs.as_ref())
        || filter.is_in(check)
        || filter.is_in(&check.replace('_', " "))
        || filter.is_in(&finding.summary())
}
