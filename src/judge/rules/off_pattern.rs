//! Cabling that departs from the fabric's own pattern, where no plan covers it.
//!
//! Missing trunks are reported as `uplink_imbalance`, and everything else as `miscabled`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::uplinks_left;
use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Extent, Fault, Onset, Owner},
    },
    model::{Cause, Deviation, Severity, plant::Exception},
};

pub(super) fn miscabled(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for exception in evidence
        .exceptions
        .iter()
        .filter(|it| !is_missing_trunks(it))
    {
        let severity = match exception.miscabling.deviation {
            Deviation::LeafMissing { .. } => Severity::Critical,
            _ => Severity::Warning,
        };
        let parts = match &exception.parts[..] {
            [] => std::slice::from_ref(exception),
            parts => parts,
        };
        faults.extend(parts.iter().map(|part| fault_of(evidence, part, severity)));
    }
    faults
}

pub(super) fn missing_trunks(evidence: &Evidence) -> impl Iterator<Item = Fault> {
    let exceptions = evidence
        .exceptions
        .iter()
        .filter(|it| is_missing_trunks(it));
    exceptions.map(|it| uplinks_left::weighed(evidence, fault_of(evidence, it, Severity::Warning)))
}

fn is_missing_trunks(exception: &Exception) -> bool {
    matches!(
        exception.miscabling.deviation,
        Deviation::TrunksMissing { .. }
    )
}

fn fault_of(evidence: &Evidence, exception: &Exception, severity: Severity) -> Fault {
    let miscabling = &exception.miscabling;
    let cause = Cause::OffPattern(Box::new(miscabling.clone()));
    let fault = Fault {
        stands_alone: true,
        weight: miscabling.repairs.len() as f64,
        ..Fault::on_ends(exception.ends.clone(), severity, cause)
    };
    match miscabling.deviation {
        Deviation::Strays { .. }
        | Deviation::Sideways { .. }
        | Deviation::Loop { .. }
        | Deviation::Loops { .. } => fault,
        Deviation::TrunksMissing { .. } => fault
            .with_extent(Extent::Trunks)
            .with_onset(Onset::OnSecondSweep),
        // A host that is starting brings its links up, and names its adapters, one by one.
        Deviation::AdaptersMissing { .. } | Deviation::LeafMissing { .. } => {
            let adapter = &evidence.plant.whole().nodes()[exception.nodes[0]];
            let host = evidence.plant.host_of(adapter.guid).map(str::to_owned);
            // An adapter that is not there belongs to no shard, but the rest of its host does.
            let owner = adapter.port_refs().next().map(|port| port.id());
            fault
                .with_extent(Extent::Absent(Vec::from_iter(host)))
                .with_owner(owner.map_or(Owner::Leader, Owner::AnyOfGroup))
                .with_onset(Onset::OnSecondSweep)
        }
    }
}

/// The absent adapters that the pattern gives one cause.
pub(super) fn by_exception(evidence: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let adapters = drafts
        .iter()
        .map(|draft| draft.ends.first().map(|end| &end.name));
    let index_of: FxHashMap<_, usize> = adapters.zip(0..).collect();
    let mut mergers = Vec::new();
    for exception in evidence.exceptions.iter() {
        let adapters = exception.parts.iter().map(|part| Some(&part.ends[0].name));
        let parts: Vec<usize> = adapters
            .filter_map(|it| index_of.get(&it).copied())
            .collect();
        let [first, _, ..] = parts[..] else {
            continue;
        };
        let cause = if parts.len() == exception.parts.len() {
            Cause::OffPattern(Box::new(exception.miscabling.clone()))
        } else {
            let hosts = parts.iter().map(|&index| &drafts[index].fault().extent);
            Cause::OnHostLinks {
                worst: Box::new(drafts[first].cause.clone()),
                links: parts.len(),
                hosts: hosts.dedup().count(),
            }
        };
        mergers.push(Merger {
            group: drafts[first].group.clone(),
            cause,
            ends: parts
                .iter()
                .map(|&index| drafts[index].ends[0].clone())
                .collect(),
            weight: exception.miscabling.repairs.len() as f64,
            parts,
        });
    }
    mergers
}
