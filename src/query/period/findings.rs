//! The findings of a period: one for each id, from the episodes and the falls that lie in it.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::falls::findings_of_falls;
use crate::{
    model::{
        CheckKind, End, Episode, FabricChronicle, FallCause, Finding, LoggedFall, Period, PortId,
        Severity, compare_names,
    },
    query::scope::Scope,
};

/// A fault that comes and goes under one id is one finding, unless only some of it was silenced.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    id: String,
    is_silenced: bool,
}

/// Without a scope they are those of the whole fabric. The earliest is first.
pub(super) fn findings_in(
    fabric: &FabricChronicle,
    period: Period,
    scope: Option<&Scope>,
) -> Vec<Finding> {
    let falls = FallsByPort::of(&fabric.falls);
    let in_period = fabric
        .episodes
        .iter()
        .filter(|it| it.period.overlaps(period));
    let mut episodes: Vec<Episode> = in_period
        .filter_map(|episode| as_it_counts(episode, period, scope, &falls))
        .collect();
    let is_fault = |episode: &Episode| !episode.finding.members.is_empty();
    if episodes
        .iter()
        .any(|it| is_fault(it) && it.finding.is_alarm())
    {
        episodes.retain(is_fault);
    }
    let of_falls = findings_of_falls(fabric, period, scope, &episodes);

    let mut by_id = BTreeMap::<Identity, Vec<Finding>>::new();
    for finding in episodes.into_iter().map(|it| it.finding).chain(of_falls) {
        let identity = Identity {
            id: finding.id.clone(),
            is_silenced: finding.silence.is_some(),
        };
        by_id.entry(identity).or_default().push(finding);
    }
    let mut findings: Vec<Finding> = by_id.into_values().filter_map(as_one).collect();
    findings.sort_by_key(|finding| finding.since);
    findings
}

/// With the severity that it has for the scope. `None` if it does not count.
fn as_it_counts(
    episode: &Episode,
    period: Period,
    scope: Option<&Scope>,
    falls: &FallsByPort,
) -> Option<Episode> {
    let stored = &episode.finding;
    let severity_for = |scope: &Scope| {
        let shared_time = episode.period.within(period).unwrap_or(period);
        let is_at_neighbour = scope.is_at_neighbour(&stored.impact, shared_time);
        let of_neighbour = is_at_neighbour.then_some(stored.severity);
        scope.severity_of(stored).or(of_neighbour)
    };
    let mut severity = scope.map_or(Some(stored.severity), severity_for)?;
    let its_falls = || stored.impact.ports.iter().flat_map(|id| falls.at(id));
    let has_fall_in_period =
        || its_falls().any(|it| it.cause != FallCause::Restart && it.period.overlaps(period));

    // That alarm stays open for an hour, but only its falls did any harm.
    let is_bounce_alone = stored
        .members
        .iter()
        .all(|it| it.key.check == CheckKind::LinkBounced);
    if stored.check == CheckKind::LinkBounced && is_bounce_alone && !has_fall_in_period() {
        return None;
    }
    // Hindsight tells a host that was restarting from a link that bounced.
    if stored.check == CheckKind::LinkLost
        && stored.severity == Severity::Info
        && stored.until.is_some()
    {
        let began_it = |fall: &&LoggedFall| stored.since.is_some_and(|it| fall.period.until <= it);
        let last_fall = its_falls()
            .filter(began_it)
            .max_by_key(|it| it.period.until);
        if last_fall.is_some_and(|it| it.cause == FallCause::Restart) {
            severity = Severity::Info;
        } else if has_fall_in_period() {
            return None;
        }
    }
    let finding = Finding {
        severity,
        // They are the jobs of the episode's start.
        jobs: stored
            .jobs
            .clone()
            .filter(|_| episode.period.since >= period.since),
        ..stored.clone()
    };
    Some(Episode {
        finding,
        ..*episode
    })
}

/// It has the words of the last of the worst, and the places and hosts of all.
fn as_one(mut parts: Vec<Finding>) -> Option<Finding> {
    let since = parts.iter().filter_map(|part| part.since).min();
    let ends: Option<Vec<_>> = parts.iter().map(|part| part.until).collect();
    let until = ends.and_then(|ends| ends.into_iter().max());
    let mut hosts: Vec<String> = parts.iter().flat_map(|it| it.hosts.to_vec()).collect();
    hosts.sort_by(|a, b| compare_names(a, b));
    hosts.dedup();
    parts.reverse();
    parts.sort_by_key(|part| Reverse(part.severity));
    let ends: Vec<End> = parts
        .iter()
        .flat_map(|it| &it.ends)
        .unique_by(|it| (it.guid, it.port))
        .cloned()
        .collect();
    let is_on_one_cable = parts.first()?.is_on_cable();
    let worst = parts.into_iter().next()?;
    Some(Finding {
        ends: if is_on_one_cable {
            worst.ends.clone()
        } else {
            ends
        },
        since,
        until,
        hosts: hosts.into(),
        ..worst
    })
}

struct FallsByPort<'a>(FxHashMap<PortId, Vec<&'a LoggedFall>>);

impl<'a> FallsByPort<'a> {
    fn of(falls: &'a [LoggedFall]) -> Self {
        let mut by_port = FxHashMap::<_, Vec<_>>::default();
        for fall in falls {
            for port in fall.ports() {
                by_port.entry(port).or_default().push(fall);
            }
        }
        Self(by_port)
    }

    fn at(&self, id: &PortId) -> impl Iterator<Item = &'a LoggedFall> {
        self.0.get(id).into_iter().flatten().copied()
    }
}
