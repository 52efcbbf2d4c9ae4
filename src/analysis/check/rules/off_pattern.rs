//! Cabling that departs from the fabric's own pattern, where there is no plan to compare it with.
//!
//! Missing trunks are reported as `uplink_imbalance`, and everything else as `miscabled`.

use crate::analysis::check::draft::{Draft, Opening};
use crate::analysis::check::evidence::Evidence;
use crate::analysis::pattern::Exception;
use crate::model::{Cause, Deviation, Severity};

pub(super) fn miscabled(evidence: &Evidence) -> Vec<Draft> {
    let exceptions = evidence.exceptions.iter();
    exceptions
        .filter(|exception| !is_missing_trunks(exception))
        .map(|exception| draft(evidence, exception))
        .collect()
}

pub(super) fn missing_trunks(evidence: &Evidence) -> Vec<Draft> {
    let exceptions = evidence.exceptions.iter();
    exceptions
        .filter(|exception| is_missing_trunks(exception))
        .map(|exception| draft(evidence, exception))
        .collect()
}

fn is_missing_trunks(exception: &Exception) -> bool {
    matches!(
        exception.miscabling.deviation,
        Deviation::TrunksMissing { .. }
    )
}

fn draft(evidence: &Evidence, exception: &Exception) -> Draft {
    let miscabling = &exception.miscabling;
    // A host that is starting brings its links up, and names its adapters, one by one.
    let opening = match miscabling.deviation {
        Deviation::AdaptersMissing { .. }
        | Deviation::LeafMissing { .. }
        | Deviation::TrunksMissing { .. } => Opening::OnSecondSweep,
        Deviation::Strays { .. } | Deviation::Sideways { .. } | Deviation::Loop { .. } => {
            Opening::AtOnce
        }
    };
    let severity = match miscabling.deviation {
        Deviation::LeafMissing { .. } => Severity::Critical,
        _ => Severity::Warning,
    };
    let cause = Cause::OffPattern(Box::new(miscabling.clone()));
    let mut draft = Draft::on_ends(exception.ends.clone(), severity, cause);
    let nodes = evidence.fabric.topology.nodes();
    draft.nodes = exception
        .nodes
        .iter()
        .map(|&node| nodes[node].guid)
        .collect();
    // An adapter that is not there belongs to no sampler, but the rest of its host does.
    let first_node = exception.nodes.first().map(|&node| &nodes[node]);
    let first_port = first_node.and_then(|node| node.port_refs().next());
    let owner = draft.owner.or(first_port.map(|port| port.id()));
    draft
        .with_owner(owner)
        .with_opening(opening)
        .with_weight(miscabling.repairs.len() as f64)
}
