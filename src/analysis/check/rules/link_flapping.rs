//! A link that keeps going down, or a switch most of whose links do.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    analysis::check::{draft::Draft, evidence::Evidence, witness::Witness},
    model::{
        Cause, Counter, End, FLAP_WINDOW, Fall, Guid, LinkRef, Node, PortId, PortRef, Severity,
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
    is_trunk: bool,
    flaps: Flaps,
}

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let mut links = flapping_links(evidence);
    let mut drafts = Vec::new();
    for switch in flapping_switches(evidence, &links) {
        let its_links: Vec<_> = links
            .extract_if(.., |link| link.is_at(switch.guid))
            .collect();
        drafts.extend(on_switch(switch, its_links));
    }
    for link in links {
        let cause = Cause::Flapping {
            failures: link.flaps.failures,
            seconds: link.flaps.time.as_secs_f64(),
            symptoms: Vec::new(),
        };
        let witnesses = link.witnesses(evidence);
        drafts.push(
            Draft::on_ends(link.ends, Severity::Warning, cause)
                .with_witnesses(witnesses)
                .with_weight(link.flaps.failures as f64),
        );
    }
    drafts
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
    /// If the link is down or silent now, its last peer stands for the far end. `None` if that has
    /// gone elsewhere, or is a missing switch, whose own finding says more.
    fn at(evidence: &Evidence, end: PortRef, flaps: Flaps) -> Option<Self> {
        if let Some(link) = evidence
            .fabric
            .topology
            .link_at(end.id())
            .map(LinkRef::oriented)
        {
            return Some(Self {
                ends: link.ends().map(End::at).into(),
                is_trunk: link.near.node.is_switch() && link.far.node.is_switch(),
                flaps,
            });
        }
        let peer = if end.port.is_up() {
            end.port.last_remote.as_deref()
        } else {
            evidence.lost_peer(end)
        }?;
        if evidence.is_missing_switch(peer.id.guid) {
            return None;
        }
        let mut ends = vec![End::at(end), peer.end()];
        if peer.is_switch && (!end.node.is_switch() || peer.id < end.id()) {
            ends.reverse();
        }
        Some(Self {
            ends,
            is_trunk: peer.is_switch && end.node.is_switch(),
            flaps,
        })
    }

    /// Either end's counter shows a fall, so the flapping is hidden only once both are full.
    fn witnesses(&self, evidence: &Evidence) -> Vec<Witness> {
        let ids = self.ends.iter().filter_map(End::port_id);
        let ends: Vec<_> = ids
            .map(|id| Witness::by_rise_of(id, [Counter::LinkDowned]))
            .collect();
        let is_full = |end: &Witness| end.if_saturated(evidence.fabric).is_some();
        if ends.iter().all(is_full) {
            ends
        } else {
            Vec::new()
        }
    }

    fn is_at(&self, guid: Guid) -> bool {
        self.ends.iter().any(|end| end.guid == Some(guid))
    }
}

/// A leaf whose uplinks are all steady is not among them: its hosts are the cause.
fn flapping_switches<'a>(evidence: &Evidence<'a>, links: &[FlappingLink]) -> Vec<&'a Node> {
    let mut links_by_node = BTreeMap::<Guid, Vec<&FlappingLink>>::new();
    for link in links {
        for guid in link.ends.iter().filter_map(|end| end.guid) {
            links_by_node.entry(guid).or_default().push(link);
        }
    }
    let mut switches = Vec::new();
    for (guid, flapping) in links_by_node {
        let Some(node) = evidence.fabric.topology.node(guid) else {
            continue;
        };
        let cabled = node
            .ports
            .iter()
            .filter(|port| port.remote.is_some() || port.last_remote.is_some());
        let is_most = flapping.len() > 1
            && flapping.len() as f64 > SHARE_OF_ONE_CAUSE * cabled.count() as f64;
        if node.is_switch() && is_most && flapping.iter().any(|link| link.is_trunk) {
            switches.push(node);
        }
    }
    switches
}

fn on_switch(switch: &Node, links: Vec<FlappingLink>) -> Option<Draft> {
    let worst = links
        .iter()
        .map(|link| link.flaps)
        .max_by_key(|flaps| flaps.failures)?;
    let cause = Cause::SwitchFlapping {
        links: links.len(),
        failures: worst.failures,
        seconds: worst.time.as_secs_f64(),
    };
    let mut ends = vec![End::node(switch)];
    ends.extend(links.into_iter().flat_map(|link| link.ends));
    Some(Draft::on_ends(ends, Severity::Warning, cause).with_weight(f64::MAX))
}
