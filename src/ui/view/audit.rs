//! The audit, in the words of `ibmon audit`.

use itertools::Itertools;
use serde::Serialize;

use super::{finding::FindingList, status::VerdictView};
use crate::{
    model::{
        Judged, Time, Verdict,
        audit::{AuditReport, Fact, Partition, Reach},
    },
    output::format::table::{Detail, members_in_words, partition_title},
    query::audit,
};

const MOST_PARTITIONS: usize = 200;

#[derive(Debug, Serialize)]
pub(super) struct AuditView {
    verdict: VerdictView,
    read_at: Option<Time>,
    reach: Option<Reach>,
    /// The partitions are among them.
    facts: Vec<Fact>,
    more_partitions: usize,
    findings: FindingList,
    not_checked: Vec<String>,
    warnings: Vec<String>,
}

/// `typed` is empty, or two hosts.
pub(super) fn audit(judged: &[Judged], typed: &str, staleness: Option<String>) -> AuditView {
    let words: Vec<String> = typed.split_whitespace().map(str::to_owned).collect();
    let report = audit::report(judged, &words, staleness)
        .unwrap_or_else(|error| AuditReport::of(Verdict::unknown(format!("{error:#}"))));
    let partitions = report.partitions.iter();
    let default_first = partitions.sorted_by_key(|it| it.pkey != Partition::DEFAULT);
    let of_partitions = default_first.take(MOST_PARTITIONS).map(|partition| Fact {
        fabric: partition.fabric.clone(),
        topic: partition_title(partition),
        summary: members_in_words(partition, Detail::Brief),
    });
    let verdict = &report.verdict;
    AuditView {
        verdict: VerdictView::new(verdict),
        findings: FindingList::of(verdict.all_findings()),
        facts: of_partitions.chain(report.facts).collect(),
        more_partitions: report.partitions.len().saturating_sub(MOST_PARTITIONS),
        read_at: report.read_at,
        reach: report.reach,
        not_checked: report.not_checked,
        warnings: report.warnings,
    }
}
