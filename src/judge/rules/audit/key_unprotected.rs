//! Ports that any host with root can reconfigure, where the policy demands an M_Key.

use serde_json::json;

use super::on_ports;
use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Extent, Fault},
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
            KeyProtection::Enforced => return None,
            KeyProtection::Hidden if policy.needs_m_key => Severity::Warning,
            _ if policy.needs_m_key => Severity::Critical,
            KeyProtection::NoKey | KeyProtection::Disclosed if has_some_key => Severity::Warning,
            _ => Severity::Info,
        };
        on_unprotected(evidence, protection, &ports, severity)
    };
    groups.into_iter().filter_map(fault_of).collect()
}

fn on_unprotected(
    evidence: &Evidence,
    protection: KeyProtection,
    ports: &[PortId],
    severity: Severity,
) -> Option<Fault> {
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
    let fault = on_ports(evidence, topic, ports, severity, cause, Basis::Settings)?;
    Some(fault.with_extent(Extent::Nowhere))
}
