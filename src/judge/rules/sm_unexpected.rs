//! A subnet manager where none belongs. Root on any host can start one, and with a high priority it
//! takes the subnet over.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{
        evidence::Evidence,
        fault::{Extent, Fault, Owner},
        named::Named,
    },
    model::{Cause, End, GapKind, Guid, ManagerPast, Severity, SmState, first_few, zoned_time},
};

/// After so long, a subnet manager that nobody has stopped is taken to belong there.
const TIME_AS_NEWCOMER: Duration = Duration::from_hours(24);

const STOP_IT: &str =
    "stop it; or if it belongs there, add it to `subnet_managers` under [policy] in the config";
const DO_NOT_STOP_IT: &str = "keep it until another runs; if it belongs there, add it to `subnet_managers` under [policy] in the config";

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
    let allowed = Named::on(fabric, named);
    let (permitted, forbidden): (Vec<Guid>, Vec<Guid>) =
        running.partition(|guid| allowed.nodes.contains(guid));
    let advice = match permitted.is_empty() {
        false => STOP_IT.to_owned(),
        true => format!("no allowed one is running, so {DO_NOT_STOP_IT}"),
    };
    let unmatched = match &allowed.unmatched[..] {
        [] => String::new(),
        words => format!("; no node is known for certain as {}", first_few(words)),
    };
    let on_forbidden = |guid| {
        let summary = format!(
            "{}, where the policy allows none{unmatched}",
            what_runs_on(evidence, guid)
        );
        on_manager(evidence, guid, Severity::Critical, summary, &advice)
    };
    forbidden.into_iter().filter_map(on_forbidden).collect()
}

fn if_new(evidence: &Evidence, guid: Guid) -> Option<Fault> {
    let host = evidence.plant.host_of(guid);
    // One that is still running has not moved, and a stranger may have taken its host's name.
    let has_moved_from = |other: &ManagerPast| {
        host.is_some()
            && evidence.plant.host_of(other.guid) == host
            && other.state == Some(SmState::NotActive)
    };
    let managers = evidence.past.managers.iter();
    let known = managers.filter(|it| it.guid == guid || has_moved_from(it));
    let appeared_at = known.map(|it| it.appeared_at).min()??;
    let severity = match state_of(evidence, guid) {
        _ if evidence.age_of(appeared_at) >= TIME_AS_NEWCOMER => return None,
        Some(SmState::Master) => Severity::Warning,
        _ => Severity::Info,
    };
    let summary = format!(
        "{}, where ibmon had seen none before {}",
        what_runs_on(evidence, guid),
        zoned_time(appeared_at.timestamp())
    );
    let advice = match evidence
        .fabric
        .subnet_managers
        .iter()
        .any(|it| it.guid != guid)
    {
        true => STOP_IT.to_owned(),
        false => format!("it is the only one, so {DO_NOT_STOP_IT}"),
    };
    on_manager(evidence, guid, severity, summary, &advice)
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
    advice: &str,
) -> Option<Fault> {
    let node = evidence.fabric.topology.node(guid)?;
    let cause = Cause::with_evidence(
        summary,
        advice,
        json!({"is_master": state_of(evidence, guid) == Some(SmState::Master)}),
    );
    let fault = Fault::on_ends(vec![End::node(node)], severity, cause).with_owner(Owner::Leader);
    Some(match node.is_switch() {
        true => fault.with_extent(Extent::Nowhere),
        false => fault,
    })
}
