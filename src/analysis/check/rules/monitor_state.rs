//! ibmon's own state directory, without which it cannot know what is gone.

use crate::{
    analysis::check::{
        draft::{Draft, Topic},
        evidence::Evidence,
    },
    model::{Cause, Severity},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let Some(trouble) = &evidence.past.trouble else {
        return Vec::new();
    };
    let cause = Cause::StateTrouble(trouble.clone());
    let draft = Draft::on_fabric(Topic::General, [], Severity::Warning, cause);
    // Each shard has a state directory of its own, and so reports on it.
    let own_port = evidence
        .fabric
        .ports()
        .next()
        .map(|entry| entry.node.port_id(entry.port));
    vec![draft.with_owner(own_port)]
}
