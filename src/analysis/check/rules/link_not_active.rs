//! A link that is up, and that the subnet manager has not brought into use.

use crate::{
    analysis::check::{
        draft::{Draft, Opening, Topic},
        evidence::Evidence,
    },
    model::{Cause, End, LinkRef, PortRef, PortState, Severity},
};

/// More links than this share one finding.
const MAX_SINGLE: usize = 8;

struct Inactive<'a> {
    link: LinkRef<'a>,
    /// That of the end which is further from being active.
    state: PortState,
}

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    // Without a master no link can become active, and `sm_missing` says so.
    if let Some(draft) = without_any_link(evidence) {
        return vec![draft];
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
    let mut drafts = if inactive.len() > MAX_SINGLE {
        vec![on_many(&inactive)]
    } else {
        inactive.iter().map(on_one).collect()
    };
    if inactive.is_empty() {
        drafts.extend(without_lid(evidence));
    }
    drafts
        .into_iter()
        .map(|draft| draft.with_opening(Opening::OnSecondSweep))
        .collect()
}

/// A node by itself is no fabric. With a gap or a memory of more, other checks say why.
fn without_any_link(evidence: &Evidence) -> Option<Draft> {
    let fabric = evidence.fabric;
    let has_explanation = !fabric.gaps.is_empty() || !evidence.past.missing.is_empty();
    if !evidence.cables.is_empty() || has_explanation || fabric.topology.nodes().is_empty() {
        return None;
    }
    let ends = fabric.topology.nodes().iter().map(End::node);
    Some(Draft::on_fabric(
        Topic::General,
        ends,
        Severity::Critical,
        Cause::NoLinks,
    ))
}

/// A saved fabric has no port states, but shows the same fault as a LID of 0.
fn without_lid(evidence: &Evidence) -> Option<Draft> {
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
    (ports > 0).then(|| Draft::on_fabric(Topic::General, unaddressed, Severity::Warning, cause))
}

fn on_one(inactive: &Inactive) -> Draft {
    let cause = Cause::LinkNotActive {
        state: inactive.state,
    };
    Draft::on_link(inactive.link, Severity::Warning, cause)
}

fn on_many(inactive: &[Inactive]) -> Draft {
    let cause = Cause::LinksNotActive {
        links: inactive.len(),
    };
    let ends = inactive.iter().map(|each| End::at(each.link.near));
    let mut draft = Draft::on_fabric(Topic::General, ends, Severity::Warning, cause);
    draft
        .nodes
        .extend(inactive.iter().map(|each| each.link.far.node.guid));
    draft
}
