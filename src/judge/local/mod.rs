//! Whether this host's own adapters are fit for a job, from what sysfs says of them.

mod counters;
mod expectations;
mod fault;

use std::collections::BTreeMap;

pub(crate) use expectations::Expectations;
use fault::Fault;

use crate::{
    input::sysfs::{HostPort, Technology},
    model::{
        Cause, CheckKind, Coverage, End, Finding, Group, LocalFault, PortState, Severity, Source,
        Verdict,
    },
    state::SinceLastCheck,
};

const BPS_PER_GBPS: f64 = 1e9;

/// `changes` has the ports that were checked before.
pub(crate) fn judge(
    all_ports: &[HostPort],
    changes: &BTreeMap<Source, SinceLastCheck>,
    expected: &Expectations,
    host: &str,
) -> Verdict {
    let ports = data_path(all_ports);
    if ports.is_empty() {
        return without_infiniband(all_ports, expected, host);
    }
    let good = ports
        .iter()
        .filter(|port| link_fault(port, expected).is_none())
        .count();
    let of_bad_link = match expected.ports {
        Some(needed) if good >= needed && good > 0 => Severity::Info,
        Some(_) => Severity::Critical,
        None if good == 0 => Severity::Critical,
        None => Severity::Warning,
    };

    let mut findings = Vec::new();
    let mut add = |port, severity, fault| findings.push(finding(host, port, severity, fault));
    for &port in &ports {
        if let Some(fault) = link_fault(port, expected) {
            add(Some(port), of_bad_link, fault);
            continue;
        }
        let mut faults = pcie_faults(port);
        faults.extend(counters::faults_of(
            port,
            changes.get(&port.source),
            expected,
        ));
        for Fault { severity, cause } in faults {
            add(Some(port), severity, cause);
        }
    }
    if let Some(expected) = expected.ports.filter(|&needed| good < needed) {
        let fault = LocalFault::TooFewPorts { good, expected };
        add(None, Severity::Critical, fault);
    }

    let is_active = |port: &&&HostPort| port.state == Some(PortState::Active);
    let active = || ports.iter().filter(is_active);
    let read = active().filter(|port| !port.counters.is_empty()).count();
    let coverage = Coverage {
        ports: active().count(),
        // A virtual function has no counters, and is none the worse for it.
        expected: read,
        read,
        ..Coverage::default()
    };
    Verdict::new(coverage, findings, None)
}

/// The ports that jobs use. Virtual functions are those only where there are no others, as in a guest
/// or a container: on their own host, most are idle.
fn data_path(all_ports: &[HostPort]) -> Vec<&HostPort> {
    let on_fabric = all_ports.iter().filter(|port| is_on_fabric(port));
    let (functions, physical): (Vec<_>, Vec<_>) = on_fabric.partition(|port| port.is_virtual);
    if physical.is_empty() {
        functions
    } else {
        physical
    }
}

/// A port whose link layer cannot be read is kept, so that a broken adapter is not passed over.
fn is_on_fabric(port: &HostPort) -> bool {
    let may_be_infiniband = port
        .technology
        .is_none_or(|kind| kind == Technology::InfiniBand);
    may_be_infiniband && !port.nvlink_bridge && !port.is_plane
}

/// A host that has only RoCE looks the same as one that has lost its InfiniBand adapter and kept its
/// Ethernet one. Only `--expect-ports` tells them apart.
fn without_infiniband(all_ports: &[HostPort], expected: &Expectations, host: &str) -> Verdict {
    let mut technologies = all_ports.iter().filter_map(|port| port.technology);
    let other = technologies.find(|&kind| kind != Technology::InfiniBand);
    let fault = match other {
        Some(technology) if expected.ports.is_none_or(|needed| needed == 0) => {
            return Verdict::unknown(format!(
                "this host has only {technology} ports, and ibmon judges InfiniBand; \
                 if it should have some, give --expect-ports"
            ));
        }
        Some(technology) => LocalFault::OnlyOtherPorts {
            technology: technology.into(),
        },
        None => LocalFault::NoAdapter,
    };
    let finding = finding(host, None, Severity::Critical, fault);
    Verdict::new(Coverage::default(), vec![finding], None)
}

fn link_fault(port: &HostPort, expected: &Expectations) -> Option<LocalFault> {
    let phys_state = port.phys_state;
    match port.state {
        None if port.is_unresponsive() => return Some(LocalFault::Unresponsive),
        None => return Some(LocalFault::Unreadable),
        Some(PortState::Down) => return Some(LocalFault::Down { phys_state }),
        Some(PortState::Active) => {}
        Some(state) => return Some(LocalFault::NotActive { state }),
    }
    let expected = expected.gbps?;
    let Some(bps) = port.rate_bps else {
        return Some(LocalFault::Unreadable);
    };
    let rate = bps as f64 / BPS_PER_GBPS;
    (rate < expected).then_some(LocalFault::Slow { rate, expected })
}

fn pcie_faults(port: &HostPort) -> Vec<Fault> {
    let own_link = port.pcie.filter(|link| link.is_below_ability());
    let of_own_link = own_link.map(|link| LocalFault::Pcie {
        current: link.current,
        ability: link.ability(),
    });
    let further_up = port.slow_pcie_hop.clone().map(LocalFault::PcieHop);
    of_own_link
        .into_iter()
        .chain(further_up)
        .map(Fault::warning)
        .collect()
}

fn finding(host: &str, port: Option<&HostPort>, severity: Severity, fault: LocalFault) -> Finding {
    let place = port.map_or_else(|| "host".to_owned(), |port| port.source.to_string());
    let kind: &str = match &fault {
        LocalFault::OverLimit(exceeded) => exceeded.counter.name(),
        other => other.into(),
    };
    let end = match port {
        Some(port) => End::named(port.node_guid, &port.source.ca).on_port(port.source.port, None),
        None => End::named(None, host),
    };
    let group = Group::Named(format!("{place}/{kind}"));
    Finding {
        ends: vec![end],
        hosts: [host.to_owned()].into(),
        ..Finding::new(
            CheckKind::LocalAdapter,
            group,
            severity,
            &place,
            Cause::Local(fault),
        )
    }
}
