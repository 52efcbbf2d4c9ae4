//! Ways by which one tenant can reach another: the default partition, and switches that enforce none.

use itertools::Itertools;
use serde_json::json;

use super::on_ports;
use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Extent, Fault},
        settings::Input,
    },
    model::{
        Cause, PortId, Severity,
        audit::{Membership, Partition, Policy},
        count_of,
    },
    query::audit::{AdapterPort, Setup},
};

pub(in crate::judge::rules) fn check(evidence: &Evidence) -> Vec<Fault> {
    let Some(policy) = &evidence.settings.policy else {
        return Vec::new();
    };
    let setup = Setup::of(evidence.fabric);
    let mut faults = Vec::from_iter(on_default_partition(evidence, policy));
    if policy.is_isolated || setup.has_tenants() {
        faults.extend(on_enforcement(evidence));
    }
    if policy.is_isolated {
        faults.extend(on_unread(evidence));
    }
    faults
        .into_iter()
        .map(|it| it.with_extent(Extent::Nowhere))
        .collect()
}

fn on_default_partition(evidence: &Evidence, policy: &Policy) -> Option<Fault> {
    let setup = Setup::of(evidence.fabric);
    let mut trusted =
        evidence.nodes_named(&[&policy.subnet_managers[..], &policy.trusted].concat());
    if policy.subnet_managers.is_empty() {
        // A subnet manager makes its own port a full member, and must.
        trusted.extend(evidence.fabric.subnet_managers.iter().map(|it| it.guid));
    }
    let is_full = |port: &AdapterPort| {
        let membership = port
            .partitions
            .and_then(|it| it.membership_of(Partition::DEFAULT));
        membership == Some(Membership::Full)
    };
    let full = setup.adapter_ports().filter(is_full);
    let mut ports: Vec<PortId> = full.map(|it| it.end.id()).collect();
    let is_trusted = |id: &PortId| trusted.contains(&id.guid);
    if policy.is_isolated || ports.iter().all(is_trusted) {
        ports.retain(|id| !is_trusted(id));
    }
    let host_count = ports
        .iter()
        .map(|id| evidence.plant.host_of(id.guid))
        .unique()
        .count();
    let to_do = "set `Default=0x7fff : ALL=limited, ALL_SWITCHES=full, SELF=full ;` in partitions.conf, \
                 with this monitor's ports as full members too";
    let (severity, advice) = match policy.is_isolated {
        true => (
            Severity::Critical,
            format!("add them to `trusted` under [policy], or {to_do}"),
        ),
        false => (
            Severity::Info,
            format!("nothing, if all hosts are one tenant's; otherwise {to_do}"),
        ),
    };
    let cause = Cause::with_evidence(
        format!(
            "{} can reach every other, with full membership of the default partition: {}",
            count_of(host_count, "host"),
            setup.nodes_in_words(&ports)
        ),
        advice,
        json!({"pkey": Partition::DEFAULT, "host_count": host_count}),
    );
    on_ports(evidence, "default", &ports, severity, cause, Basis::Tables)
}

/// A switch that cannot enforce partitions at all is only told of, unless the policy needs it to.
fn on_enforcement(evidence: &Evidence) -> Option<Fault> {
    let setup = Setup::of(evidence.fabric);
    let is_open =
        |port: &AdapterPort| port.switch_port.and_then(|id| setup.is_enforcing(id)) == Some(false);
    let open: Vec<AdapterPort> = setup.adapter_ports().filter(is_open).collect();
    let adapters: Vec<PortId> = open.iter().map(|it| it.end.id()).collect();
    let mut switch_ports = open.iter().filter_map(|it| it.switch_port);
    let can_be_mended = switch_ports.any(|id| setup.can_enforce(id) != Some(false));
    let is_demanded = evidence
        .settings
        .policy
        .as_ref()
        .is_some_and(|it| it.is_isolated);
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
    let severity = match can_be_mended || is_demanded {
        true => Severity::Warning,
        false => Severity::Info,
    };
    on_ports(
        evidence,
        "enforcement",
        &adapters,
        severity,
        cause,
        Basis::Tables,
    )
}

/// A host that hides its table must not pass for one that keeps to the policy.
fn on_unread(evidence: &Evidence) -> Option<Fault> {
    let measurements = &evidence.fabric.measurements;
    if measurements.tables.is_none()
        && measurements.settings.is_some()
        && evidence.settings.input != Input::Live
    {
        let cause = Cause::new(
            "the file has no partitions, so it cannot show that the fabric is isolated",
            "save one with `ibmon discover --audit --json`",
        );
        return Some(Fault::on_fabric(
            evidence.topic("unread"),
            [],
            Severity::Warning,
            cause,
        ));
    }
    let setup = Setup::of(evidence.fabric);
    let has_failed = |id: &PortId| setup.tables(*id).is_some_and(|it| it.error.is_some());
    let unread = setup.adapter_ports().filter(|it| it.partitions.is_none());
    let ports: Vec<PortId> = unread.map(|it| it.end.id()).filter(has_failed).collect();
    let cause = Cause::with_evidence(
        format!(
            "the partitions of {} could not be read",
            setup.nodes_in_words(&ports)
        ),
        "see whether `ibmon audit --live` can read them now",
        json!({"ports": ports.len()}),
    );
    on_ports(
        evidence,
        "unread",
        &ports,
        Severity::Warning,
        cause,
        Basis::Audit,
    )
}
