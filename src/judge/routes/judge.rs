//! The verdict on one fabric's forwarding tables.

use super::{
    balance::Loads, credit_loops::Dependencies, dead_ends::DeadEnds, findings::Findings,
    network::Network, tree::RouteTree,
};
use crate::{
    judge::Settings,
    model::{
        Coverage, Fabric, ForwardingTables, RoutesReport, RoutingMode, Severity, TableCount, Time,
        Verdict,
    },
    query::jobs::Placement,
};

#[derive(Clone, Copy)]
pub(crate) struct RouteOptions<'a> {
    /// The routing engine is known to break credit loops with virtual lanes.
    pub has_virtual_lanes: bool,
    /// For their silences.
    pub settings: &'a Settings,
}

pub(crate) fn judge_routes(
    fabric: &Fabric,
    tables: &ForwardingTables,
    placement: Option<&Placement>,
    options: RouteOptions,
) -> RoutesReport {
    let network = Network::new(fabric, tables, placement);
    let mut tree = RouteTree::new(&network);
    let mut dead_ends = DeadEnds::new(&network);
    let mut dependencies = Dependencies::new(&network);
    let mut loads = Loads::new(&network);
    for destination in network.destinations() {
        for (offset, lid) in network.terminals[destination].end.port.lids().enumerate() {
            tree.grow(destination, lid);
            dead_ends.add(&tree, destination, lid);
            dependencies.add(&tree);
            // Traffic goes to the base LID, unless an application chooses another.
            if offset == 0 {
                loads.add(&tree, destination, lid);
            }
        }
        dead_ends.end_destination(destination);
    }

    let mut pairs = dead_ends.pairs;
    let make = Findings {
        network: &network,
        placement,
    };
    let of_credit_loop = if options.has_virtual_lanes {
        Severity::Info
    } else {
        Severity::Warning
    };
    let mut findings = make.of_losses(dead_ends.into_losses());
    findings.extend(
        dependencies
            .cycles()
            .iter()
            .map(|cycle| make.of_credit_loop(cycle, of_credit_loop)),
    );
    findings.extend(
        loads
            .overloads()
            .iter()
            .map(|overload| make.of_overload(overload)),
    );
    let of_tables = findings.len();
    findings.extend(make.of_unaddressed());
    if let Some(time) = fabric.time {
        for finding in &mut findings {
            finding.silence = options.settings.silence_of(&finding.id, Time::new(time));
        }
    }
    let routing = RoutingMode::of(fabric);
    let mut doubt = None;
    if let Some(why) = routing.doubt() {
        pairs.unknown += std::mem::take(&mut pairs.unreachable);
        for finding in findings[..of_tables].iter_mut().filter(|it| it.is_alarm()) {
            finding.severity = Severity::Warning;
            doubt = Some(format!(
                "{why}, so what the standard tables show may not be the routes"
            ));
        }
    }

    let warnings = what_was_not_read(&network);
    let read = network
        .switches
        .iter()
        .filter(|switch| switch.is_read())
        .count();
    let error = if network.terminals.is_empty() {
        Some("no adapter has a LID; is a subnet manager running?".to_owned())
    } else if read == 0 && !network.switches.is_empty() {
        Some("no forwarding table could be read".to_owned())
    } else {
        doubt
    };
    RoutesReport {
        routing,
        verdict: Verdict::new(coverage(&network, warnings.len()), findings, error),
        pairs,
        tables: TableCount {
            all: network.switches.len(),
            read,
        },
        warnings,
    }
}

/// The switches' linked ports, and how many of them are on a switch whose table was read.
fn coverage(network: &Network, gaps: usize) -> Coverage {
    let mut coverage = Coverage {
        gaps,
        ..Coverage::default()
    };
    for switch in &network.switches {
        let linked = switch.node.ports.iter().filter(|port| port.is_up()).count();
        coverage.ports += linked;
        coverage.expected += linked;
        if switch.is_read() {
            coverage.read += linked;
        }
    }
    coverage
}

pub(super) fn what_was_not_read(network: &Network) -> Vec<String> {
    let fabric = network.fabric;
    let name = &fabric.name;
    let mut gaps = Vec::new();
    for switch in &network.switches {
        if let Some(failure) = switch.table.and_then(|table| table.failure.as_ref()) {
            let node = switch.node;
            gaps.push(format!(
                "{name}: could not read the table of {} ({}): {failure}",
                node.name, node.guid
            ));
        }
    }
    for gap in fabric.gap_groups() {
        gaps.push(format!(
            "{name}: could not read {}: {}",
            gap.subject, gap.error
        ));
    }
    gaps
}
