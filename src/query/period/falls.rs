//! The falls of a period that no finding tells of. Each is a warning to its own host, if that is named.

use std::{collections::BTreeMap, sync::Arc};

use rustc_hash::FxHashMap;

use crate::{
    model::{
        Cause, CheckKind, End, Episode, FabricChronicle, FallCause, Finding, Group, Impact,
        LoggedFall, Period, PortId, Severity, Silence, host_in,
    },
    query::scope::Scope,
};

const TELLING_OF_FALLS: [CheckKind; 3] = [
    CheckKind::LinkLost,
    CheckKind::LinkFlapping,
    CheckKind::LinkBounced,
];

/// The falls with one of these make one finding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness<'a> {
    ends: [Option<PortId>; 2],
    silence: Option<&'a Silence>,
}

/// `episodes` are those that count in the period.
pub(super) fn findings_of_falls(
    fabric: &FabricChronicle,
    period: Period,
    scope: Option<&Scope>,
    episodes: &[Episode],
) -> Vec<Finding> {
    let mut told = FxHashMap::<PortId, Vec<Period>>::default();
    for Episode { period, finding } in episodes {
        if finding.severity > Severity::Info && TELLING_OF_FALLS.contains(&finding.check) {
            for &port in &finding.impact.ports {
                told.entry(port).or_default().push(*period);
            }
        }
    }
    let is_told = |fall: &LoggedFall| {
        let mut periods = fall.ports().filter_map(|id| told.get(&id)).flatten();
        periods.any(|period| period.overlaps(fall.period))
    };

    let mut alike = BTreeMap::<Likeness, Vec<&LoggedFall>>::new();
    for fall in &fabric.falls {
        if fall.cause != FallCause::Restart && fall.period.overlaps(period) && !is_told(fall) {
            let likeness = Likeness {
                ends: fall.ends.each_ref().map(End::port_id),
                silence: fall.silence.as_ref(),
            };
            alike.entry(likeness).or_default().push(fall);
        }
    }
    let finding_of = |falls: Vec<&LoggedFall>| on_cable(&fabric.name, &falls, scope);
    alike.into_values().filter_map(finding_of).collect()
}

/// The oldest fall is first.
fn on_cable(fabric: &str, falls: &[&LoggedFall], scope: Option<&Scope>) -> Option<Finding> {
    let (first, last) = (falls.first()?, falls.last()?);
    let period = Period {
        since: first.period.since,
        until: last.period.until,
    };
    let cause = Cause::Bounced {
        falls: falls.iter().map(|it| it.times).fold(0, u32::saturating_add),
        period,
    };
    let impact = impact_of(last, scope);
    let group = Group::Cable(last.ends[0].port_id()?);
    let finding = Finding {
        hosts: impact.hosts.iter().cloned().collect(),
        impact: Arc::new(impact),
        since: Some(period.since),
        until: Some(period.until),
        ..Finding::new(CheckKind::LinkBounced, group, Severity::Info, fabric, cause)
            .at(last.ends.to_vec())
            .under(last.silence.clone())
    };
    let severity = scope.map_or(Some(Severity::Info), |it| it.severity_of(&finding))?;
    Some(Finding {
        severity,
        ..finding
    })
}

/// The switch's port may have another host by now, so the host is that of the fall's own far end.
fn impact_of(fall: &LoggedFall, scope: Option<&Scope>) -> Impact {
    let [near, far] = &fall.ends;
    let mut impact = Impact {
        ports: fall.ports().collect(),
        ..Impact::default()
    };
    let Some(plant) = scope.map(Scope::plant) else {
        return impact;
    };
    if far.guid.is_some_and(|guid| plant.is_switch(guid)) {
        impact
            .passages
            .extend(near.port_id().and_then(|id| plant.trunk_at(id)));
    } else {
        let known = far.guid.and_then(|guid| plant.host_of(guid));
        impact
            .hosts
            .extend(known.or(host_in(&far.name)).map(str::to_owned));
    }
    impact
}
