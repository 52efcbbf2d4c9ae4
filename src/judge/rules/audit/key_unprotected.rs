//! Ports that any host with root can reconfigure, where the policy demands an M_Key.

use serde_json::json;

use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Extent, Fault},
        rules::listed::Listed,
    },
    model::{Cause, PortId, Severity, audit::KeyProtection, count_of},
    query::audit::Setup,
};

pub(in crate::judge::rules) fn check(evidence: &Evidence) -> Vec<Fault> {
    let Some(policy) = &evidence.settings.policy else {
        return Vec::new();
    };
    let groups = Setup::of(evidence.fabric).by_protection();
    // A fabric with no key at all may be meant so. One with a key was meant to be protected.
    let has_some_key = groups.keys().any(|&it| it != KeyProtection::NoKey);
    let fault_of = |(protection, ports): (KeyProtection, Vec<PortId>)| {
        let severity = match protection {
            KeyProtection::Enforced => return Vec::new(),
            KeyProtection::Hidden if policy.needs_m_key => Severity::Warning,
            _ if policy.needs_m_key => Severity::Critical,
            KeyProtection::NoKey | KeyProtection::Disclosed if has_some_key => Severity::Warning,
            _ => Severity::Info,
        };
        on_unprotected(evidence, protection, &ports, severity)
    };
    let unknown = on_unknown(evidence).filter(|_| policy.needs_m_key);
    groups
        .into_iter()
        .flat_map(fault_of)
        .chain(unknown)
        .collect()
}

/// For a file that has the ports' other settings.
fn on_unknown(evidence: &Evidence) -> Option<Fault> {
    let read = evidence.fabric.measurements.settings.as_ref()?.iter();
    let of_end_ports = read.filter(|(id, _)| id.port == 0 || !evidence.plant.is_switch(id.guid));
    let unknown = of_end_ports
        .filter(|(id, it)| it.m_key.is_none() && evidence.fabric.topology.node(id.guid).is_some());
    let count = unknown.count();
    let cause = Cause::with_evidence(
        format!(
            "the file does not tell the M_Key of {}",
            count_of(count, "port")
        ),
        "read the fabric itself, with `ibmon audit --live`",
        json!({"ports": count}),
    );
    let fault = Fault::on_fabric(evidence.topic("unread"), [], Severity::Warning, cause);
    (count > 0).then(|| fault.with_extent(Extent::Nowhere))
}

fn on_unprotected(
    evidence: &Evidence,
    protection: KeyProtection,
    ports: &[PortId],
    severity: Severity,
) -> Vec<Fault> {
    let (topic, effect) = match protection {
        KeyProtection::NoKey => ("no_key", ", so root on any host can reconfigure them"),
        KeyProtection::Disclosed => ("level_0", ", so root on any host can reconfigure them"),
        KeyProtection::Hidden | KeyProtection::Enforced => ("level_1", ""),
    };
    let nodes = Setup::of(evidence.fabric).nodes_in_words(ports);
    let to_do =
        "set `m_key`, and `m_key_protection_level 2`, in opensm.conf, and give ibmon the key";
    let cause = Cause::with_evidence(
        format!(
            "{} with {protection}{effect}: {nodes}",
            count_of(ports.len(), "port")
        ),
        match severity {
            Severity::Info => format!("nothing, if you trust every host's root; otherwise {to_do}"),
            _ => to_do.to_owned(),
        },
        json!({"ports": ports.len(), "protection": protection}),
    );
    let listed = Listed {
        topic,
        ports,
        severity,
        cause,
        harms_hosts: false,
        basis: Some(Basis::Settings),
    };
    listed.faults(evidence)
}
