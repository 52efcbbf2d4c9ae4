//! Cabling that differs from a plan or a saved fabric.

use crate::{
    analysis::{
        ChangeKind,
        check::evidence::{Evidence, on_ends},
    },
    model::{End, Finding, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let changes = match evidence
        .settings
        .expected
        .as_ref()
        .map(|baseline| baseline.compare_one(evidence.fabric))
    {
        None => return Vec::new(),
        Some(Ok(changes)) => changes,
        Some(Err(error)) => {
            return vec![evidence.on_fabric(
                "",
                Vec::new(),
                Severity::Warning,
                format!("cannot compare: {error}"),
                "correct the file",
            )];
        }
    };
    // What hung on a missing switch is missing for that reason.
    let is_there = |end: &End| {
        end.guid
            .is_some_and(|guid| evidence.fabric.topology.node(guid).is_some())
    };
    let changes = changes
        .into_iter()
        .filter(|change| change.kind != ChangeKind::NodeLost || change.before.iter().any(is_there));
    let findings = changes.map(|change| {
        let is_switch_lost = change.kind == ChangeKind::NodeLost && change.before.len() > 3;
        let is_harmless = matches!(
            change.kind,
            ChangeKind::NodeRenamed | ChangeKind::NodeReplaced
        );
        let mut ends = if change.after.is_empty() {
            change.before
        } else {
            change.after
        };
        // A node's ports name the cable, and the switch's end is the one that stays.
        ends.sort_by_key(|end| {
            (
                end.port.is_none(),
                !end.guid
                    .and_then(|guid| evidence.fabric.topology.node(guid))
                    .is_some_and(|node| node.is_switch()),
            )
        });
        on_ends(
            ends,
            if is_harmless {
                Severity::Info
            } else if is_switch_lost {
                Severity::Critical
            } else {
                Severity::Warning
            },
            change.summary,
            "recable it, or bring the expected file up to date",
        )
    });
    findings.collect()
}
