//! Putting the findings, the falls and the watch of a period together.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    asked::AskedPeriod,
    findings::findings_in,
    watch::{fabrics_of, together, unwatched},
};
use crate::{
    model::{
        CheckKind, Chronicle, Coverage, FabricChronicle, Finding, KnownFabric, Period, PortId,
        Verdict, WatchedPeriod, fold_host_list, local_time,
        plant::{Chosen, Plant, Selection},
        words_on_unwatched,
    },
    query::scope::Scope,
};

/// The hosts, switches or cables that a question about the past names.
pub(crate) struct Subjects<'a> {
    pub fabrics: &'a [KnownFabric],
    pub selection: Selection,
    /// The ports that this monitor reads, if it is a shard.
    pub sampled: Option<FxHashSet<PortId>>,
}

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
        for (known, chosen) in subjects.fabrics.iter().zip(&subjects.selection.of_fabric) {
            let fabric = chronicle.fabrics.iter().find(|it| it.name == known.name);
            if let Some(fabric) = fabric.filter(|_| !chosen.nodes().is_empty()) {
                let period = asked.on(chronicle, fabric, now);
                let sampled = subjects.sampled.as_ref();
                parts.push(on_chosen(chronicle, fabric, period, known, chosen, sampled));
            }
        }
        let unknown = &subjects.selection.unknown;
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
    scope: &Scope,
    asked: AskedPeriod,
    now: Timestamp,
) -> Vec<Finding> {
    let Some(fabric) = chronicle.fabrics.iter().find(|it| it.name == fabric) else {
        return Vec::new();
    };
    findings_in(fabric, asked.on(chronicle, fabric, now), Some(scope))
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

fn on_chosen(
    chronicle: &Chronicle,
    fabric: &FabricChronicle,
    period: Period,
    known: &KnownFabric,
    chosen: &Chosen,
    sampled: Option<&FxHashSet<PortId>>,
) -> Part {
    let plant = Plant::new(Arc::default(), known.nodes.clone());
    let scope = Scope::of_chosen(&plant, chosen);
    let watched = WatchedPeriod::new(period, unwatched(chronicle, fabric, period));
    let findings = findings_in(fabric, period, Some(&scope));
    let error = why_unknown(chronicle, fabric, &watched)
        .or_else(|| words_on_newcomer(known, &plant, chosen, period))
        .or_else(|| scope.why_unknown_to_shard(|id| sampled.is_none_or(|it| it.contains(id))));
    let coverage = if watched.unwatched == [period] {
        Coverage::default()
    } else {
        coverage_of(&scope, &findings, period)
    };
    Part {
        verdict: Verdict::new(coverage, findings, error),
        watched,
    }
}

/// A port counts as read if no finding says that it was down or silent.
fn coverage_of(scope: &Scope, findings: &[Finding], period: Period) -> Coverage {
    let mut unread = FxHashSet::<PortId>::default();
    let mut excused = FxHashSet::default();
    let ports = scope.all_ports();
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
            local_time(chronicle.kept_since)
        );
    }
    Some(words)
}

fn words_on_newcomer(
    known: &KnownFabric,
    plant: &Plant,
    chosen: &Chosen,
    period: Period,
) -> Option<String> {
    let is_new = |guid| {
        known
            .first_seen
            .get(guid)
            .filter(|time| time.timestamp() > period.since)
    };
    let nodes = chosen.nodes();
    nodes.iter().find_map(|guid| {
        let time = is_new(guid)?;
        let name = &plant.whole().node(*guid)?.name;
        Some(format!(
            "{name} was first seen at {}",
            local_time(time.timestamp())
        ))
    })
}
