//! A host's link that has gone down and come back under a running job, which one fall can kill.

use itertools::Itertools;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Fault, Onset},
    },
    model::{Cause, End, Fall, Guid, LinkRef, Period, PortId, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let whole = evidence.plant.whole();
    let with_falls = evidence
        .past
        .ports
        .iter()
        .filter(|(_, it)| !it.falls.is_empty());
    let links = with_falls.filter_map(|(&id, _)| Some(whole.link_at(id)?.oriented()));
    let links = links.unique_by(|link| link.near.id());
    links.filter_map(|link| on_link(evidence, link)).collect()
}

fn on_link(evidence: &Evidence, link: LinkRef) -> Option<Fault> {
    let host = evidence.plant.host_of(link.far.node.guid)?;
    if evidence.is_missing_switch(link.near.node.guid) {
        return None;
    }
    let adapter = link.far.id();
    let all = evidence.past.falls_at(link.near.id()).iter();
    let (in_doubt, certain): (Vec<&Fall>, Vec<&Fall>) = all
        .filter(|it| is_bounce(it))
        .filter(|it| !(it.with_restart && was_seen_away(evidence, link.near.node.guid, it)))
        .partition(|it| may_be_restart(evidence, it, adapter));
    // Information pages nobody, and still keeps the host and its job from being called ok. An
    // adapter that was not read has a finding or a gap that does so.
    let (falls, severity) = if certain.is_empty() && evidence.fabric.reading(adapter).is_some() {
        (in_doubt, Severity::Info)
    } else {
        (certain, Severity::Warning)
    };
    let period = Period {
        since: falls.iter().map(|fall| fall.from).min()?.timestamp(),
        until: falls.iter().map(|fall| fall.until).max()?.timestamp(),
    };
    let falls = falls
        .iter()
        .map(|fall| fall.count)
        .fold(0, u32::saturating_add);

    // It stays open when its job has died, so that the next job's fall is not a second alarm.
    let busy_since = evidence.fabric.busy_since.get(host);
    let onset = match busy_since {
        Some(&start) if start <= period.until => Onset::AtOnce,
        _ => Onset::Never,
    };
    let ends = link.ends().map(End::at).into();
    let fault = Fault::on_ends(ends, severity, Cause::Bounced { falls, period });
    Some(fault.with_onset(onset).with_weight(falls.into()))
}

fn is_bounce(fall: &Fall) -> bool {
    fall.count > 0 && fall.returned.is_some() && !fall.with_host_restart
}

/// A restart shows in the adapter's counters, but only in a reading from after the fall.
fn may_be_restart(evidence: &Evidence, fall: &Fall, adapter: PortId) -> bool {
    let unread = evidence.past.fall_awaiting_reading(adapter);
    unread.is_some_and(|it| it.until <= fall.until)
}

/// Whether a sweep found the switch out of reach during that fall. That has had its own alarm, and
/// the switch's return must not raise another.
fn was_seen_away(evidence: &Evidence, switch: Guid, fall: &Fall) -> bool {
    let links = evidence.plant.whole().links_of(switch);
    let trunks = links.filter(|link| link.far.node.is_switch());
    let mut trunk_falls = trunks.flat_map(|link| evidence.past.falls_at(link.far.id()));
    trunk_falls.any(|trunk_fall| {
        let Some(returned) = trunk_fall.returned else {
            return false;
        };
        // A fall that only a counter showed has returned by the time that it is noticed.
        let was_seen_down = trunk_fall.until < returned;
        let overlaps = fall.from < returned && trunk_fall.until < fall.until;
        was_seen_down && overlaps
    })
}
