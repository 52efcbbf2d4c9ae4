//! A link that is up, and that the subnet manager has not brought into use.

use crate::{
    analysis::check::evidence::{Evidence, on_link},
    model::{End, Finding, Link, PortState, Severity, count_of},
};

const MOST_SINGLE: usize = 8;
const ADVICE: &str = "if it lasts, read the subnet manager's log; the port may have another M_Key or a duplicate GUID";

pub(super) fn check(evidence: &Evidence) -> Vec<Finding> {
    let state = |link: &Link| {
        link.iter()
            .filter_map(|(_, port)| port.state)
            .min()
            .filter(|&state| state != PortState::Active)
    };
    let waiting: Vec<_> = evidence
        .links
        .iter()
        .filter_map(|link| Some((*link, state(link)?)))
        .collect();
    match waiting.len() {
        _ if evidence.lacks_master() => Vec::new(),
        count if count > MOST_SINGLE => {
            let (ends, summary) = (
                waiting.iter().map(|(link, _)| End::port(link[0])).collect(),
                format!("{} are up but not active", count_of(count, "link")),
            );
            vec![evidence.on_fabric("", ends, Severity::Warning, summary, ADVICE)]
        }
        _ => waiting
            .into_iter()
            .map(|(link, state)| {
                on_link(
                    link,
                    Severity::Warning,
                    format!("the link is up, but in state {state}"),
                    ADVICE,
                )
            })
            .collect(),
    }
}
