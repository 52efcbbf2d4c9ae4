//! A link that is up, and that the subnet manager has not brought into use.

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Fault, Onset},
    },
    model::{Cause, End, Group, LinkRef, MAX_ENDS, PortRef, PortState, Severity},
};

/// More links than this share one finding.
const MAX_SINGLE: usize = 8;

struct Inactive<'a> {
    link: LinkRef<'a>,
    /// That of the end which is further from being active.
    state: PortState,
}

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    // Without a master no link can become active, and `sm_missing` says so.
    if let Some(fault) = without_any_link(evidence) {
        return vec![fault];
    }
    if evidence.lacks_master() {
        return Vec::new();
    }
    let mut inactive = Vec::new();
    for &link in &evidence.cables {
        let states = link.ends().into_iter().filter_map(|end| end.port.state);
        if let Some(state) = states.min()
            && state != PortState::Active
        {
            inactive.push(Inactive { link, state });
        }
    }
    let mut faults: Vec<_> = inactive.iter().map(on_one).collect();
    if inactive.is_empty() {
        faults.extend(without_lid(evidence));
    }
    faults
        .into_iter()
        .map(|fault| fault.with_onset(Onset::OnSecondSweep))
        .collect()
}

/// A node by itself is no fabric. With a gap or a memory of more, other checks say why.
fn without_any_link(evidence: &Evidence) -> Option<Fault> {
    let fabric = evidence.fabric;
    let has_explanation = !fabric.gaps.is_empty() || !evidence.past.missing.is_empty();
    if !evidence.cables.is_empty() || has_explanation || fabric.topology.nodes().is_empty() {
        return None;
    }
    let ends = fabric.topology.nodes().iter().map(End::node);
    Some(Fault::on_fabric(
        evidence.topic(""),
        ends,
        Severity::Critical,
        Cause::with_evidence(
            "has no link, so no fabric is in sight",
            "check its cable and its switch, or look from another port",
            json!({"links": 0}),
        ),
    ))
}

/// A saved fabric has no port states, but shows the same fault as a LID of 0.
fn without_lid(evidence: &Evidence) -> Option<Fault> {
    let has_lid = |end: PortRef| end.port.lid.is_some();
    let mut ports = evidence.fabric.topology.all_ports();
    // Some formats, and every plan, give no adapter a LID.
    if !ports.any(|end| end.node.is_host() && has_lid(end)) {
        return None;
    }
    let ends = evidence.cables.iter().flat_map(|link| link.ends());
    let unaddressed: Vec<_> = ends
        .filter(|&end| end.node.is_host() && !has_lid(end) && end.port.state.is_none())
        .filter(|end| evidence.fabric.gaps_of(end.node.guid).is_empty())
        .map(End::at)
        .collect();
    let ports = unaddressed.len();
    let cause = Cause::NoLid { ports };
    (ports > 0).then(|| Fault::on_fabric(evidence.topic(""), unaddressed, Severity::Warning, cause))
}

fn on_one(inactive: &Inactive) -> Fault {
    let cause = Cause::LinkNotActive {
        state: inactive.state,
    };
    Fault::on_link(inactive.link, Severity::Warning, cause).seen_by_every_shard()
}

pub(super) fn many_links(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let parts: Vec<usize> = drafts.iter().positions(|it| it.cable().is_some()).collect();
    if parts.len() <= MAX_SINGLE {
        return Vec::new();
    }
    let near_ends = parts.iter().map(|&index| drafts[index].ends[0].clone());
    vec![Merger {
        group: Group::from(evidence.topic("")),
        cause: Cause::with_evidence(
            format!("{} links are up but not active", parts.len()),
            drafts[parts[0]].cause.advice(),
            json!({"links": parts.len()}),
        ),
        ends: near_ends.take(MAX_ENDS).collect(),
        weight: 0.0,
        parts,
    }]
}
