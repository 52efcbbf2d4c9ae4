//! A link that is up, and that the subnet manager has not brought into use.

use crate::{
    analysis::check::{
        draft::{Draft, Opening, Topic},
        evidence::Evidence,
    },
    model::{Cause, End, LinkRef, PortState, Severity},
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
    let drafts = if inactive.len() > MAX_SINGLE {
        vec![on_many(&inactive)]
    } else {
        inactive.iter().map(on_one).collect()
    };
    drafts
        .into_iter()
        .map(|draft| draft.with_opening(Opening::OnSecondSweep))
        .collect()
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
