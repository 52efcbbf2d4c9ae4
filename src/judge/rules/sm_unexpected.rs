//! A subnet manager where none belongs. Root on any host can start one, and with a high priority it
//! takes the subnet over.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Owner},
    },
    model::{Cause, End, GapKind, Guid, Severity, SmState, local_time},
};

/// After so long, a subnet manager that nobody has stopped is taken to belong there.
const TIME_AS_NEWCOMER: Duration = Duration::from_hours(24);

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let fabric = evidence.fabric;
    let answering = fabric.subnet_managers.iter().map(|it| it.guid);
    let silent = fabric
        .gaps
        .iter()
        .filter(|it| it.what == GapKind::SubnetManager);
    let running = answering.chain(silent.map(|it| it.guid)).unique();
    let named = evidence
        .settings
        .policy
        .as_ref()
        .map_or(&[][..], |it| &it.subnet_managers);
    if named.is_empty() {
        return running.filter_map(|guid| if_new(evidence, guid)).collect();
    }
    let allowed = evidence.nodes_named(named);
    let forbidden = running.filter(|guid| !allowed.contains(guid));
    forbidden
        .filter_map(|guid| on_forbidden(evidence, guid))
        .collect()
}

fn on_forbidden(evidence: &Evidence, guid: Guid) -> Option<Fault> {
    let summary = format!(
        "{}, where the policy allows none",
        what_runs_on(evidence, guid)
    );
    on_manager(evidence, guid, Severity::Critical, summary)
}

fn if_new(evidence: &Evidence, guid: Guid) -> Option<Fault> {
    let host = evidence.plant.host_of(guid);
    let is_there =
        |other: Guid| other == guid || (host.is_some() && evidence.plant.host_of(other) == host);
    let known = evidence.past.managers.iter().filter(|it| is_there(it.guid));
    let appeared_at = known.map(|it| it.appeared_at).min()??;
    let severity = match state_of(evidence, guid) {
        _ if evidence.age_of(appeared_at) >= TIME_AS_NEWCOMER => return None,
        Some(SmState::Master) => Severity::Warning,
        _ => Severity::Info,
    };
    let summary = format!(
        "{}, where ibmon had seen none before {}",
        what_runs_on(evidence, guid),
        local_time(appeared_at.timestamp())
    );
    on_manager(evidence, guid, severity, summary)
}

fn state_of(evidence: &Evidence, guid: Guid) -> Option<SmState> {
    let managers = evidence.fabric.subnet_managers.iter();
    managers
        .filter(|it| it.guid == guid)
        .filter_map(|it| it.state)
        .max()
}

fn what_runs_on(evidence: &Evidence, guid: Guid) -> &'static str {
    match state_of(evidence, guid) {
        Some(SmState::Master) => "the master subnet manager runs here",
        Some(SmState::Standby) => "a standby subnet manager runs here",
        _ => "a subnet manager runs here",
    }
}

fn on_manager(
    evidence: &Evidence,
    guid: Guid,
    severity: Severity,
    summary: String,
) -> Option<Fault> {
    let node = evidence.fabric.topology.node(guid)?;
    let cause = Cause::with_evidence(
        summary,
        "stop it; or if it belongs there, add it to `subnet_managers` under [policy] in the config",
        json!({"is_master": state_of(evidence, guid) == Some(SmState::Master)}),
    );
    let fault = Fault::on_ends(vec![End::node(node)], severity, cause).with_owner(Owner::Leader);
    Some(match node.is_switch() {
        true => fault.with_extent(Extent::Nowhere),
        false => fault,
    })
}
