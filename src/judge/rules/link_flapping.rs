//! A link that keeps going down, or a switch most of whose links do.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde_json::json;

use crate::{
    judge::{
        basis::Basis,
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::Fault,
    },
    model::{
        Cause, Counter, End, FLAP_WINDOW, Fall, Group, Guid, Node, PortId, PortRef, Severity,
        time_span,
    },
};

/// A reboot takes a link down once or twice, but not twice within this time.
const QUICK: Duration = Duration::from_secs(20);
/// If more than this share of a switch's links flap, the cause is the switch.
const SHARE_OF_ONE_CAUSE: f64 = 0.75;

/// How often a link went down, and in what time.
#[derive(Clone, Copy)]
struct Flaps {
    failures: u64,
    time: Duration,
}

struct FlappingLink {
    /// The first is on a switch, or else has the lower ID.
    ends: Vec<End>,
    flaps: Flaps,
}

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let fault_of = |link: FlappingLink| {
        let cause = Cause::Flapping {
            failures: link.flaps.failures,
            seconds: link.flaps.time.as_secs_f64(),
            cable: link.ends[0].as_argument().into(),
        };
        let bases = link.bases(evidence);
        Fault::on_ends(link.ends, Severity::Warning, cause)
            .resting_on(bases)
            .with_weight(link.flaps.failures as f64)
    };
    flapping_links(evidence).into_iter().map(fault_of).collect()
}

fn flapping_links(evidence: &Evidence) -> Vec<FlappingLink> {
    let mut links = BTreeMap::<Option<PortId>, FlappingLink>::new();
    for (&id, past) in &evidence.past.ports {
        if let Some(flaps) = flaps_among(evidence, &past.falls)
            && let Some(end) = evidence.fabric.topology.find_port(id)
            && let Some(link) = FlappingLink::at(evidence, end, flaps)
        {
            let known = links.entry(link.ends[0].port_id()).or_insert(link);
            if flaps.failures > known.flaps.failures {
                known.flaps = flaps;
            }
        }
    }
    links.into_values().collect()
}

/// The most falls in any hour, if they reach the limit.
fn flaps_among(evidence: &Evidence, falls: &[Fall]) -> Option<Flaps> {
    let limit = f64::from(evidence.settings.flaps_per_hour);
    let mut worst: Option<Flaps> = None;
    for last in falls.iter().filter(|fall| fall.count > 0) {
        let is_in_hour = |fall: &&Fall| {
            fall.count > 0 && fall.until <= last.until && last.until.since(fall.until) < FLAP_WINDOW
        };
        let in_hour = falls.iter().filter(is_in_hour);
        let began = in_hour.clone().map(|fall| fall.from).min()?;
        let flaps = Flaps {
            failures: in_hour.clone().map(|fall| u64::from(fall.count)).sum(),
            time: last.until.since(began),
        };
        let per_hour: f64 = in_hour.map(count_per_hour).sum();
        // A check that has only just begun to watch cannot wait for the hour's limit.
        let is_quick =
            flaps.failures >= 2 && evidence.age_of(evidence.past.watched_since.min(began)) <= QUICK;
        if (per_hour.round() >= limit || is_quick)
            && worst.is_none_or(|worst| flaps.failures >= worst.failures)
        {
            worst = Some(flaps);
        }
    }
    worst
}

/// Falls that were counted over a longer time, as after downtime, are spread over that time.
fn count_per_hour(fall: &Fall) -> f64 {
    let span = fall.until.since(fall.from).max(FLAP_WINDOW);
    f64::from(fall.count) * FLAP_WINDOW.div_duration_f64(span)
}

impl FlappingLink {
    /// `None` if the port has no cable, or that leads to a missing switch, whose finding says more.
    fn at(evidence: &Evidence, end: PortRef, flaps: Flaps) -> Option<Self> {
        let link = evidence.plant.whole().link_at(end.id())?;
        if evidence.is_missing_switch(link.far.node.guid) {
            return None;
        }
        let ends = link.oriented().ends().map(End::at).into();
        Some(Self { ends, flaps })
    }

    /// Either end's counter shows a fall, so the flapping is hidden only once both are full.
    fn bases(&self, evidence: &Evidence) -> Vec<Basis> {
        let ids = self.ends.iter().filter_map(End::port_id);
        let ends: Vec<_> = ids
            .map(|id| Basis::counters(id, [Counter::LinkDowned]))
            .collect();
        let is_full = |end: &Basis| end.if_saturated(evidence.fabric).is_some();
        if ends.iter().all(is_full) {
            ends
        } else {
            Vec::new()
        }
    }
}

/// A leaf whose uplinks are all steady is not the cause: its hosts are.
pub(super) fn by_switch(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let plant = evidence.plant;
    let mut drafts_at = BTreeMap::<Guid, Vec<usize>>::new();
    for (index, draft) in drafts.iter().enumerate() {
        for guid in draft.ends.iter().filter_map(|end| end.guid) {
            drafts_at.entry(guid).or_default().push(index);
        }
    }
    let is_trunk = |&index: &usize| {
        let near = drafts[index].ends.first().and_then(End::port_id);
        near.is_some_and(|near| plant.trunk_at(near).is_some())
    };
    let mut taken = BTreeSet::new();
    let mut mergers = Vec::new();
    for (guid, mut parts) in drafts_at {
        let cabled = plant.whole().links_of(guid).count();
        let is_most = parts.len() > 1 && parts.len() as f64 > SHARE_OF_ONE_CAUSE * cabled as f64;
        if let Some(switch) = plant.whole().node(guid).filter(|node| node.is_switch())
            && is_most
            && parts.iter().any(is_trunk)
        {
            parts.retain(|&index| taken.insert(index));
            mergers.extend(on_switch(switch, drafts, parts));
        }
    }
    mergers
}

fn on_switch(switch: &Node, drafts: &[Draft], parts: Vec<usize>) -> Option<Merger> {
    let worst = &drafts[*parts.first()?].cause;
    let cause = match *worst.core() {
        Cause::Flapping {
            failures, seconds, ..
        } => {
            let links = parts.len();
            let time = time_span(seconds);
            Cause::with_evidence(
                format!("{links} of its links went down, up to {failures} times in {time}"),
                "see whether the switch keeps restarting; check its power",
                json!({"links": links, "falls": failures, "seconds": seconds}),
            )
        }
        _ => worst.clone(),
    };
    let mut ends = vec![End::node(switch)];
    ends.extend(parts.iter().flat_map(|&index| drafts[index].ends.clone()));
    Some(Merger {
        parts,
        group: Group::Node(switch.guid),
        cause,
        ends,
        weight: f64::MAX,
    })
}
