//! The findings of all fabrics: how many there are of each kind, and a page of them.

use itertools::Itertools;
use serde::Serialize;

use super::{filter::Filter, finding::FindingView, query::Query};
use crate::model::{Finding, Severity, Verdict};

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

pub(super) fn findings(verdict: &Verdict, filter: &Filter, query: &Query) -> Findings {
    let all = verdict.findings.iter().chain(&verdict.silenced);
    let mut found: Vec<&Finding> = all
        .filter(|finding| filter.is_empty() || matches(finding, filter))
        .collect();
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
