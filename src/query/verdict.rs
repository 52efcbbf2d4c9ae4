//! Narrowing a verdict to what touches some hosts or switches: is the fabric to blame for these?

use std::collections::BTreeSet;

use super::scope::{Scope, coverage_at};
use crate::model::{
    Census, Finding, Judged, Severity, Verdict, fold_host_list,
    plant::{Chosen, Selection},
};

/// `selection` is what `words` mean on the fabrics of `judged`.
pub(crate) fn verdict_about(judged: &[Judged], selection: &Selection, words: &[String]) -> Verdict {
    let mut parts = Vec::new();
    let mut unknown: Vec<&str> = selection.unknown.iter().map(String::as_str).collect();
    for (judged, chosen) in judged.iter().zip(&selection.of_fabric) {
        let mut absent = judged.verdict.absent_hosts(judged.fabric.plant());
        absent.retain(|host| selection.unknown.iter().any(|name| name == host));
        unknown.retain(|name| !absent.contains(name));
        if judged.fabric.is_unreachable() {
            // The hosts may well have adapters there.
            parts.push(Verdict::clone(&judged.verdict));
        } else if !chosen.nodes().is_empty() || !absent.is_empty() {
            parts.push(narrow(judged, chosen, absent));
        }
    }
    let error = (!unknown.is_empty())
        .then(|| format!("found no {} on the fabric", fold_host_list(unknown)));
    Verdict {
        about: words.to_vec(),
        ..Verdict::merge(parts.iter(), error)
    }
}

fn narrow(judged: &Judged, chosen: &Chosen, absent_hosts: BTreeSet<&str>) -> Verdict {
    let Judged { fabric, verdict } = judged;
    let scope = Scope::of_chosen(fabric.plant(), chosen).with_hosts(absent_hosts);
    let coverage = coverage_at(fabric, &verdict.census, &scope.all_ports());
    let findings = findings_about(verdict, &scope);
    // A port that was asked about by its number cannot be called fine if it has no cable.
    let without_cable = || {
        let plant = fabric.plant();
        let mut by_number = chosen
            .ports
            .iter()
            .filter(|id| !chosen.whole_nodes.contains(&id.guid));
        let &id = by_number.find(|&&id| plant.peer_of(id).is_none())?;
        Some(format!("{} has no link", plant.end_at(id)))
    };
    let error = verdict.error.clone().or_else(|| scope.why_unknown(fabric));
    Verdict::new(coverage, findings, error.or_else(without_cable))
}

/// A finding, with the severity that it has for one scope.
pub(super) struct Touch<'a> {
    pub finding: &'a Finding,
    pub severity: Severity,
}

impl Touch<'_> {
    pub fn into_finding(self) -> Finding {
        Finding {
            severity: self.severity,
            ..self.finding.clone()
        }
    }
}

/// Those of one fabric's verdict that touch the scope, the silenced ones last.
pub(crate) fn findings_about(verdict: &Verdict, scope: &Scope) -> Vec<Finding> {
    let all = verdict.all_findings();
    let touches = touching(all, &verdict.census, scope);
    touches.into_iter().map(Touch::into_finding).collect()
}

/// The candidates that touch the scope. What was not read is added if none of them is an alarm.
pub(super) fn touching<'a>(
    candidates: impl IntoIterator<Item = &'a Finding>,
    census: &'a Census,
    scope: &Scope,
) -> Vec<Touch<'a>> {
    let touch = |finding: &'a Finding| {
        let severity = scope.severity_of(finding)?;
        Some(Touch { finding, severity })
    };
    let of_faults = candidates.into_iter().filter(|it| !it.members.is_empty());
    let mut touches: Vec<_> = of_faults.filter_map(touch).collect();
    let is_alarm =
        |touch: &Touch| touch.severity > Severity::Info && touch.finding.silence.is_none();
    if !touches.iter().any(is_alarm) {
        touches.extend(census.unread.as_ref().and_then(touch));
    }
    touches
}
