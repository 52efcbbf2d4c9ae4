//! Ways by which one tenant can reach another: the default partition, and switches that enforce none.

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Extent, Fault},
        named::Named,
        rules::listed::Listed,
        settings::Input,
    },
    model::{
        Cause, PortId, Severity,
        audit::{Membership, Partition, Policy},
        count_of,
    },
    query::audit::{AdapterPort, Setup, Tenancy},
};

pub(in crate::judge::rules) fn check(evidence: &Evidence) -> Vec<Fault> {
    let Some(policy) = &evidence.settings.policy else {
        return Vec::new();
    };
    let tenancy = Setup::of(evidence.fabric).tenancy();
    let mut faults = on_default_partition(evidence, policy, tenancy);
    if policy.is_isolated() || tenancy != Tenancy::Shared {
        faults.extend(on_enforcement(evidence, policy));
    }
    if policy.is_isolated() {
        faults.extend(on_unread(evidence));
    }
    faults
}

fn on_default_partition(evidence: &Evidence, policy: &Policy, tenancy: Tenancy) -> Vec<Fault> {
    const TO_DO: &str = "in partitions.conf, give the default partition `ALL=limited`, and full membership only to \
                         the switches, the subnet managers, this monitor and the servers that all hosts need";
    let setup = Setup::of(evidence.fabric);
    let words = [&policy.subnet_managers[..], &policy.trusted].concat();
    let mut trusted = Named::on(evidence.fabric, &words).nodes;
    if policy.subnet_managers.is_empty() {
        // A subnet manager makes its own port a full member, and must.
        trusted.extend(evidence.fabric.subnet_managers.iter().map(|it| it.guid));
    }
    let (severity, advice) = match policy.isolated {
        Some(true) => (
            Severity::Critical,
            format!("{TO_DO}; list those under `trusted` in the config"),
        ),
        None if tenancy == Tenancy::Tenants => (
            Severity::Warning,
            format!(
                "{TO_DO}; or if the partitions are not meant to keep hosts apart, set `isolated = false` under [policy]"
            ),
        ),
        _ => (
            Severity::Info,
            format!("nothing, if all hosts are one tenant's; otherwise, {TO_DO}"),
        ),
    };
    let is_full = |port: &AdapterPort| {
        let membership = port
            .partitions
            .and_then(|it| it.membership_of(Partition::DEFAULT));
        membership == Some(Membership::Full)
    };
    let full = setup.adapter_ports().filter(is_full);
    let mut ports: Vec<PortId> = full.map(|it| it.end.id()).collect();
    let is_trusted = |id: &PortId| trusted.contains(&id.guid);
    if severity > Severity::Info || ports.iter().all(is_trusted) {
        ports.retain(|id| !is_trusted(id));
    }
    let hosts = ports.iter().map(|id| evidence.plant.host_of(id.guid));
    let host_count = hosts.unique().count();
    let cause = Cause::with_evidence(
        format!(
            "{} can reach every other, with full membership of the default partition: {}",
            count_of(host_count, "host"),
            setup.nodes_in_words(&ports)
        ),
        advice,
        json!({"pkey": Partition::DEFAULT, "host_count": host_count}),
    );
    let listed = Listed {
        topic: "default",
        ports: &ports,
        severity,
        cause,
        harms_hosts: false,
        basis: Some(Basis::Tables),
    };
    listed.faults(evidence)
}

/// A switch that cannot enforce partitions at all is only told of, unless the policy needs it to.
fn on_enforcement(evidence: &Evidence, policy: &Policy) -> Vec<Fault> {
    let setup = Setup::of(evidence.fabric);
    let is_open =
        |port: &AdapterPort| port.switch_port.and_then(|id| setup.is_enforcing(id)) == Some(false);
    let open: Vec<AdapterPort> = setup.adapter_ports().filter(is_open).collect();
    let adapters: Vec<PortId> = open.iter().map(|it| it.end.id()).collect();
    let mut switch_ports = open.iter().filter_map(|it| it.switch_port);
    let can_be_mended = switch_ports.any(|id| setup.can_enforce(id) != Some(false));
    let cause = Cause::with_evidence(
        format!(
            "partitions are not enforced both ways on {}, so only the hosts keep themselves to theirs: {}",
            count_of(open.len(), "switch port"),
            setup.nodes_in_words(&adapters)
        ),
        match can_be_mended {
            true => "set `part_enforce both` in opensm.conf",
            false => "these switches are unable to; keep tenants whom you do not trust off them",
        },
        json!({"ports": open.len()}),
    );
    let listed = Listed {
        topic: "enforcement",
        ports: &adapters,
        severity: match can_be_mended || policy.is_isolated() {
            true => Severity::Warning,
            false => Severity::Info,
        },
        cause,
        harms_hosts: false,
        basis: Some(Basis::FacingSettings),
    };
    listed.faults(evidence)
}

/// A host whose table is unknown must not pass for one that keeps to the policy.
fn on_unread(evidence: &Evidence) -> Option<Fault> {
    let setup = Setup::of(evidence.fabric);
    // A dump of the cabling claims nothing, and a live fabric's new ports are about to be read.
    let is_saved_setup =
        evidence.settings.input != Input::Live && evidence.fabric.measurements.settings.is_some();
    let has_failed = |id: &PortId| setup.tables(*id).is_some_and(|it| it.error.is_some());
    let unread = setup
        .adapter_ports()
        .filter(|it| it.partitions.is_none())
        .map(|it| it.end.id());
    let ports: Vec<PortId> = unread
        .filter(|id| is_saved_setup || has_failed(id))
        .collect();
    let cause = Cause::with_evidence(
        format!(
            "the partitions of {} are unknown, so they may not be isolated",
            setup.nodes_in_words(&ports)
        ),
        "read them afresh, with `ibmon audit --live` or `ibmon discover --audit --json`",
        json!({"ports": ports.len()}),
    );
    let ends = ports.iter().map(|&id| evidence.plant.end_at(id));
    let fault = Fault::on_fabric(evidence.topic("unread"), ends, Severity::Warning, cause);
    (!ports.is_empty()).then(|| {
        fault
            .with_extent(Extent::Nowhere)
            .resting_on([Basis::Audit])
    })
}
