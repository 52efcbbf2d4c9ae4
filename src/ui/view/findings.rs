//! The findings of all fabrics: how many there are of each kind, and a page of them.

use std::{borrow::Cow, cmp::Reverse};

use itertools::Itertools;
use serde::Serialize;

use super::{filter::Filter, finding::FindingView, period::Past, query::Query};
use crate::{
    model::{Finding, Judged, Severity, Verdict},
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
    /// What is not known of the period that was asked for.
    error: Option<String>,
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

/// Those that the filter leaves, of that period or else of the present.
fn matching<'a>(
    judged: &'a [Judged],
    past: Option<&'a Past>,
    filter: &Filter,
) -> Vec<Cow<'a, Finding>> {
    let mut named = None::<Vec<Finding>>;
    for (index, Judged { fabric, verdict }) in judged.iter().enumerate() {
        let Some(scope) = filter.scope_on(index, fabric.plant()) else {
            break;
        };
        named.get_or_insert_default().extend(match past {
            _ if scope.cables().is_empty() => Vec::new(),
            Some(past) => past.findings_about(fabric, scope),
            None => findings_about(verdict, &scope),
        });
    }
    if let Some(findings) = named {
        return findings.into_iter().map(Cow::Owned).collect();
    }
    let verdicts: Vec<&Verdict> = match past {
        Some(past) => vec![&past.verdict],
        None => judged.iter().map(|it| &*it.verdict).collect(),
    };
    let all = verdicts.into_iter().flat_map(|it| it.all_findings());
    let wanted = all.filter(|it| filter.is_empty() || matches(it, filter));
    wanted.map(Cow::Borrowed).collect()
}

pub(super) fn findings(
    judged: &[Judged],
    past: Option<&Past>,
    filter: &Filter,
    query: &Query,
) -> Findings {
    let matching = matching(judged, past, filter);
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
        error: past.and_then(|past| past.verdict.error.clone()),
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
        || filter.is_word(kind_of(finding).kind)
        || filter.is_word(kind_of(finding).severity)
        || filter.is_in(check)
        || filter.is_in(&check.replace('_', " "))
        || filter.is_in(&finding.summary())
}
