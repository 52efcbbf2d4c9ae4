//! Cabling that differs from a plan or a saved fabric.

use crate::{
    analysis::{
        ChangeKind,
        check::{
            draft::{Draft, Topic},
            evidence::Evidence,
        },
    },
    model::{Cause, End, Node, Severity, Topology},
};

/// A lost node's ends are the node and the ports that it hung on. An adapter has at most two ports,
/// so a node with more ends than this is taken for a switch.
const MAX_ENDS_OF_HOST: usize = 3;

pub(super) fn check(evidence: &Evidence) -> Vec<Draft> {
    let Some(baseline) = &evidence.settings.expected else {
        return Vec::new();
    };
    let changes = match baseline.compare_one(evidence.fabric) {
        Ok(changes) => changes,
        Err(error) => {
            let cause = Cause::UnusableBaseline { error };
            let draft = Draft::on_fabric(Topic::General, [], Severity::Warning, cause);
            return vec![draft];
        }
    };
    let topology = &evidence.fabric.topology;
    let mut drafts = Vec::new();
    for change in changes {
        // What hung on a missing switch is missing for that reason.
        if change.kind == ChangeKind::NodeLost && !any_is_present(topology, &change.before) {
            continue;
        }
        let severity = match change.kind {
            ChangeKind::CableReplaced | ChangeKind::FirmwareChanged => continue,
            ChangeKind::NodeRenamed | ChangeKind::NodeReplaced => Severity::Info,
            ChangeKind::NodeLost if change.before.len() > MAX_ENDS_OF_HOST => Severity::Critical,
            _ => Severity::Warning,
        };
        let cause = Cause::Miscabled {
            difference: change.summary,
        };
        let mut ends = if change.after.is_empty() {
            change.before
        } else {
            change.after
        };
        put_switch_ports_first(topology, &mut ends);
        drafts.push(Draft::on_ends(ends, severity, cause));
    }
    drafts
}

fn node_at<'a>(topology: &'a Topology, end: &End) -> Option<&'a Node> {
    topology.node(end.guid?)
}

fn any_is_present(topology: &Topology, ends: &[End]) -> bool {
    ends.iter().any(|end| node_at(topology, end).is_some())
}

/// The first end gives the finding its id. A port names the cable, and the switch's end is the one
/// that stays.
fn put_switch_ports_first(topology: &Topology, ends: &mut [End]) {
    ends.sort_by_key(|end| {
        let is_on_switch = node_at(topology, end).is_some_and(Node::is_switch);
        (end.port.is_none(), !is_on_switch)
    });
}
