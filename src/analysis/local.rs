//! Whether this host's own adapters are fit for a job, from what sysfs says of them.

use crate::{
    input::sysfs::{HostPort, Technology},
    model::{
        Cause, CheckKind, Counter, CounterGroup, Counts, Coverage, End, Finding, LocalFault,
        PortState, Severity, Verdict,
    },
};

/// These blame the port's own link. They count from boot, so a few mean nothing.
const OF_OWN_LINK: [Counter; 6] = [
    Counter::SymbolErrors,
    Counter::LinkErrorRecovery,
    Counter::LinkDowned,
    Counter::RcvErrors,
    Counter::LocalLinkIntegrityErrors,
    Counter::ExcessiveBufferOverruns,
];
const DEFAULT_ERROR_LIMIT: u64 = 10;
const BPS_PER_GBPS: f64 = 1e9;

pub(crate) struct Expectations {
    /// At least this many ports must be good. The others may then be down or slow, as unused ports
    /// are. Without it every port must be good.
    pub ports: Option<usize>,
    pub gbps: Option<f64>,
    /// The counts above which a port fails, in place of the defaults.
    pub limits: Counts,
}

pub(crate) fn judge(all_ports: &[HostPort], expected: &Expectations, host: &str) -> Verdict {
    let ports: Vec<_> = all_ports.iter().filter(|port| is_on_fabric(port)).collect();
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
        if let Some(link) = port.pcie.filter(|link| link.is_below_ability()) {
            let (current, max) = (link.current, link.max);
            add(
                Some(port),
                Severity::Warning,
                LocalFault::Pcie { current, max },
            );
        }
        for fault in errors_of(port, &expected.limits) {
            add(Some(port), Severity::Warning, fault);
        }
    }
    match expected.ports {
        _ if ports.is_empty() => add(None, Severity::Critical, LocalFault::NoAdapter),
        Some(expected) if good < expected => {
            add(
                None,
                Severity::Critical,
                LocalFault::TooFewPorts { good, expected },
            );
        }
        _ => {}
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

/// A port whose link layer cannot be read is kept, so that a broken adapter is not passed over.
fn is_on_fabric(port: &HostPort) -> bool {
    let may_be_infiniband = port
        .technology
        .is_none_or(|kind| kind == Technology::InfiniBand);
    may_be_infiniband && !port.nvlink_bridge && !port.is_plane && !port.is_virtual
}

fn link_fault(port: &HostPort, expected: &Expectations) -> Option<LocalFault> {
    let phys_state = port.phys_state;
    match port.state {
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

fn errors_of(port: &HostPort, limits: &Counts) -> Vec<LocalFault> {
    let mut faults = Vec::new();
    for (counter, value) in port.standard_counters().iter() {
        let default = OF_OWN_LINK
            .contains(&counter)
            .then_some(DEFAULT_ERROR_LIMIT);
        if let Some(limit) = limits.get(counter).or(default)
            && CounterGroup::Errors.counters().contains(counter)
            && value > limit
        {
            faults.push(LocalFault::Errors {
                counter,
                value,
                limit,
            });
        }
    }
    faults
}

fn finding(host: &str, port: Option<&HostPort>, severity: Severity, fault: LocalFault) -> Finding {
    let place = port.map_or_else(|| "host".to_owned(), |port| port.source.to_string());
    let kind: &str = match &fault {
        LocalFault::Errors { counter, .. } => counter.name(),
        other => other.into(),
    };
    let end = match port {
        Some(port) => End {
            guid: port.node_guid,
            port: Some(port.source.port),
            name: port.source.ca.clone(),
        },
        None => End {
            guid: None,
            port: None,
            name: host.to_owned(),
        },
    };
    Finding {
        id: format!("{}/{place}/{kind}", CheckKind::LocalAdapter),
        check: CheckKind::LocalAdapter,
        severity,
        fabric: place,
        ends: vec![end],
        hosts: [host.to_owned()].into(),
        is_about_port: port.is_some(),
        cause: Cause::Local(fault),
        since: None,
        jobs: None,
        until: None,
        silence: None,
    }
}
