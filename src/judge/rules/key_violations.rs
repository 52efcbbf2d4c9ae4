//! Ports that have lately got packets with a wrong key.
//!
//! A port does not record the sender. That is known only where a switch port counts what comes from
//! its own host.

use serde_json::json;
use strum::IntoEnumIterator;

use super::listed::Listed;
use crate::{
    judge::{evidence::Evidence, fault::Fault},
    model::{Cause, PortId, Severity, audit::KeyKind, count_of},
    query::audit::Setup,
};

/// Stale packets arrive with old keys whenever a job ends or the partitions change.
const DATA_PACKETS_FOR_WARNING: u16 = 10;

struct Rise {
    /// The sender's port where that is known, and otherwise the one that has counted.
    port: PortId,
    is_sender: bool,
    count: u16,
}

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = Vec::new();
    for kind in KeyKind::iter() {
        let (sent, received): (Vec<Rise>, Vec<Rise>) =
            rises(evidence, kind).partition(|it| it.is_sender);
        faults.extend(
            [sent, received]
                .iter()
                .flat_map(|it| on_rises(evidence, kind, it)),
        );
    }
    faults
}

fn rises(evidence: &Evidence, kind: KeyKind) -> impl Iterator<Item = Rise> {
    evidence.past.violations.iter().filter_map(move |past| {
        let count = past.rise?.counts.of(kind);
        let link = evidence.fabric.topology.link_at(past.port);
        let from_host = link.filter(|it| it.far.node.is_host());
        (count > 0).then(|| Rise {
            port: from_host.map_or(past.port, |it| it.far.id()),
            is_sender: from_host.is_some(),
            count,
        })
    })
}

fn on_rises(evidence: &Evidence, kind: KeyKind, rises: &[Rise]) -> Vec<Fault> {
    let is_sender = rises.iter().all(|it| it.is_sender);
    let ports: Vec<PortId> = rises.iter().map(|it| it.port).collect();
    let nodes = Setup::of(evidence.fabric).nodes_in_words(&ports);
    let total: usize = rises.iter().map(|it| usize::from(it.count)).sum();
    let packets = count_of(total, "packet");
    let (topic, summary) = match is_sender {
        true => (
            "sent",
            format!("{nodes} sent {packets} with a wrong {kind}"),
        ),
        false => (
            "received",
            format!("{nodes} got {packets} with a wrong {kind}"),
        ),
    };
    let advice = match kind {
        _ if is_sender => "find out what runs there",
        KeyKind::Management => {
            "a tool that lacks the key is counted first at its own host, so look there; \
             the subnet manager's log names each sender under trap 256"
        }
        KeyKind::Partition => "the subnet manager's log names each sender under trap 257",
        KeyKind::Queue => "the subnet manager's log names each sender under trap 258",
    };
    let is_many = rises.iter().any(|it| it.count >= DATA_PACKETS_FOR_WARNING);
    let severity = match kind == KeyKind::Management || is_many {
        true => Severity::Warning,
        false => Severity::Info,
    };
    let evidence_of_rise =
        json!({"key": kind.to_string(), "packets": total, "is_sender": is_sender});
    let cause = Cause::with_evidence(summary, advice, evidence_of_rise);
    let listed = Listed {
        topic: &format!("{}/{topic}", kind.to_string().to_lowercase()),
        ports: &ports,
        severity,
        cause,
        harms_hosts: false,
        basis: None,
    };
    listed.faults(evidence)
}
