//! Putting the findings, the falls and the watch of a period together.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    asked::AskedPeriod,
    findings::findings_in,
    subjects::{Subject, Subjects},
    watch::{fabrics_of, together, unwatched},
};
use crate::{
    model::{
        CheckKind, Chronicle, Coverage, FabricChronicle, Finding, Period, PortId, Verdict,
        WatchedPeriod, fold_host_list, words_on_unwatched, zoned_time,
    },
    query::scope::Scope,
};

/// One fabric's share of the answer.
struct Part {
    watched: WatchedPeriod,
    verdict: Verdict,
}

/// Without `subjects` it is about every fabric of the chronicle.
pub(crate) fn verdict_on_period(
    chronicle: &Chronicle,
    subjects: Option<&Subjects>,
    asked: AskedPeriod,
    now: Timestamp,
) -> Verdict {
    let mut parts = Vec::new();
    let mut error = None;
    if let Some(subjects) = subjects {
        for subject in &subjects.of_fabric {
            let name = &subject.known.name;
            if let Some(fabric) = chronicle.fabrics.iter().find(|it| it.name == *name) {
                let period = asked.on(chronicle, fabric, now);
                let sampled = subjects.sampled.as_ref();
                parts.push(on_subject(chronicle, fabric, period, subject, sampled));
            }
        }
        let unknown = &subjects.unknown;
        if !unknown.is_empty() {
            let list = fold_host_list(unknown.iter().map(String::as_str));
            error = Some(format!("found no {list} on the fabric"));
        }
    } else {
        let on_whole = |fabric| on_fabric(chronicle, fabric, asked.on(chronicle, fabric, now));
        parts.extend(fabrics_of(chronicle).map(on_whole));
    }
    if parts.is_empty() {
        error.get_or_insert_with(|| words_on_unwatched(&[asked.up_to(now)]));
    }
    let watched = parts.iter().map(|part| part.watched.clone());
    Verdict {
        period: Some(together(watched, asked.up_to(now))),
        ..Verdict::merge(parts.iter().map(|part| &part.verdict), error)
    }
}

/// Those of that fabric that touch the scope, as a verdict on it has them.
pub(crate) fn findings_of_period(
    chronicle: &Chronicle,
    fabric: &str,
    scope: Scope,
    asked: AskedPeriod,
    now: Timestamp,
) -> Vec<Finding> {
    let Some(fabric) = chronicle.fabrics.iter().find(|it| it.name == fabric) else {
        return Vec::new();
    };
    let scope = scope.in_hindsight(&chronicle.alterations);
    findings_in(fabric, asked.on(chronicle, fabric, now), Some(&scope))
}

fn on_fabric(chronicle: &Chronicle, fabric: &FabricChronicle, period: Period) -> Part {
    let watched = WatchedPeriod::new(period, unwatched(chronicle, fabric, period));
    let stretches = fabric
        .stretches
        .iter()
        .filter(|it| it.period.overlaps(period));
    let coverages = stretches.map(|stretch| stretch.coverage);
    let worst =
        coverages.max_by_key(|it| (it.expected.saturating_sub(it.read), it.gaps, it.compared));
    let findings = findings_in(fabric, period, None);
    let error = why_unknown(chronicle, fabric, &watched);
    Part {
        verdict: Verdict::new(worst.unwrap_or_default(), findings, error),
        watched,
    }
}

fn on_subject(
    chronicle: &Chronicle,
    fabric: &FabricChronicle,
    period: Period,
    subject: &Subject,
    sampled: Option<&FxHashSet<PortId>>,
) -> Part {
    let scope = &subject.scope;
    let watched = WatchedPeriod::new(period, unwatched(chronicle, fabric, period));
    let findings = findings_in(fabric, period, Some(scope));
    let error = why_unknown(chronicle, fabric, &watched)
        .or_else(|| words_on_newcomer(subject, period))
        .or_else(|| scope.why_unknown_to_shard(|id| sampled.is_none_or(|it| it.contains(id))));
    let coverage = if watched.unwatched == [period] {
        Coverage::default()
    } else {
        coverage_of(&subject.ports, &findings, period)
    };
    Part {
        verdict: Verdict::new(coverage, findings, error),
        watched,
    }
}

/// A port counts as read if no finding says that it was down or silent.
fn coverage_of(ports: &FxHashSet<PortId>, findings: &[Finding], period: Period) -> Coverage {
    let mut unread = FxHashSet::<PortId>::default();
    let mut excused = FxHashSet::default();
    for finding in findings {
        if matches!(finding.check, CheckKind::LinkLost | CheckKind::NodeSilent) {
            let own = finding.impact.ports.iter().filter(|id| ports.contains(id));
            let lasts_throughout = finding.since.is_none_or(|it| it <= period.since)
                && finding.until.is_none_or(|it| it >= period.until);
            if finding.is_alarm() {
                unread.extend(own);
            } else if lasts_throughout || finding.silence.is_some() {
                excused.extend(own);
            }
        }
    }
    excused.retain(|id: &PortId| !unread.contains(id));
    let expected = ports.len() - excused.len();
    let read = expected - unread.len();
    Coverage {
        expected,
        excused: excused.len(),
        ports: read,
        read,
        compared: read,
        gaps: 0,
    }
}

fn why_unknown(
    chronicle: &Chronicle,
    fabric: &FabricChronicle,
    watched: &WatchedPeriod,
) -> Option<String> {
    let first = watched.unwatched.first()?;
    let mut words = words_on_unwatched(&watched.unwatched);
    if chronicle.fabrics.len() > 1 {
        words += &format!(" on {}", fabric.name);
    }
    if first.since < chronicle.kept_since {
        words += &format!(
            " (nothing is kept from before {})",
            zoned_time(chronicle.kept_since)
        );
    }
    Some(words)
}

fn words_on_newcomer(subject: &Subject, period: Period) -> Option<String> {
    let known = subject.known;
    let is_new = |guid| {
        known
            .first_seen
            .get(guid)
            .filter(|time| time.timestamp() > period.since)
    };
    subject.nodes.iter().find_map(|guid| {
        let time = is_new(guid)?;
        let name = &subject.scope.plant().whole().node(*guid)?.name;
        Some(format!(
            "{name} was first seen at {}",
            zoned_time(time.timestamp())
        ))
    })
}
