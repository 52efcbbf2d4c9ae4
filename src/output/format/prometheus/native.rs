//! The metrics of a fabric, under ibmon's own names and labels.
//!
//! # Adding a gauge
//!
//! A gauge is one statement. For a field of `NodeMeasurements`, add this to `write_nodes`:
//!
//! ```text
//! encoder.gauge("ibmon_node_temperature_celsius", "The chip's temperature", &nodes, |entry| {
//!     entry.fabric.measurements.nodes.get(&entry.node.guid)?.temperature
//! })?;
//! ```
//!
//! For a field of `PortMeasurements`, add this to `write_ports`:
//!
//! ```text
//! encoder.gauge("ibmon_port_bit_error_ratio", "The share of bits in error", &ports, |entry| {
//!     entry.fabric.measurements.ports.get(&entry.id())?.bit_error_ratio
//! })?;
//! ```
//!
//! The labels are there already. Where the closure returns `None`, there is no series.

use std::{collections::BTreeSet, io};

use super::{
    encoder::{Encoder, Kind},
    labels::{Labelled, Labels},
    options::{MetricGroup, PrometheusOptions},
    physical,
    ports::{FabricPort, write_counters},
};
use crate::{
    model::{Fabric, Node, PortId, SubnetManager},
    output::format::by_node,
};

pub(super) fn write(
    fabrics: &[&Fabric],
    options: &PrometheusOptions,
    with_findings: &BTreeSet<PortId>,
    encoder: &mut Encoder,
) -> io::Result<()> {
    write_managers(fabrics, encoder)?;
    write_nodes(fabrics, options, encoder)?;
    write_ports(fabrics, options, with_findings, encoder)
}

/// Every metric that has a series for each node.
fn write_nodes(
    fabrics: &[&Fabric],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let nodes = labelled_nodes(fabrics);
    write_node_info(&nodes, encoder)?;
    let wanted = nodes
        .into_iter()
        .filter(|node| !options.lean || node.item.node.is_switch());
    let with_hardware = wanted.filter_map(|Labelled { labels, item }| {
        let item = item.fabric.measurements.hardware(item.node.guid)?;
        Some(Labelled { labels, item })
    });
    physical::write_nodes(&with_hardware.collect::<Vec<_>>(), encoder)
}

/// Every metric that has a series for each port.
fn write_ports(
    fabrics: &[&Fabric],
    options: &PrometheusOptions,
    with_findings: &BTreeSet<PortId>,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let mut ports = labelled_ports(fabrics, options);
    for port in &mut ports {
        port.item.is_lean = options.lean && !with_findings.contains(&port.item.id());
    }
    if options.includes(MetricGroup::Link) {
        write_link_states(&ports, encoder)?;
        write_link_info(&ports, options, encoder)?;
        write_last_peers(&ports, options, encoder)?;
    }
    write_saturated(&ports, options, encoder)?;
    write_counters("ibmon_port", &ports, options, encoder)?;
    if fabrics.iter().any(|fabric| fabric.measurements.has_phy) {
        ports.retain(|port| !port.item.is_lean);
        physical::write_ports(&ports, encoder)?;
    }
    Ok(())
}

/// A node, with everything that its series are made from.
#[derive(Debug, Clone, Copy)]
struct FabricNode<'a> {
    fabric: &'a Fabric,
    node: &'a Node,
}

impl FabricNode<'_> {
    /// The labels that every series of the node, or of anything on it, starts with.
    fn identity(self) -> Labels {
        Labels::new()
            .text("fabric", &self.fabric.name)
            .plain("guid", self.node.guid)
    }
}

/// The nodes that have ports, or on a shard those that have one of its own.
fn labelled_nodes<'a>(fabrics: &[&'a Fabric]) -> Vec<Labelled<FabricNode<'a>>> {
    let mut nodes = Vec::new();
    for &fabric in fabrics {
        for ports in by_node(fabric) {
            let node = ports[0].node;
            let item = FabricNode { fabric, node };
            let labels = item
                .identity()
                .text("node", node.label())
                .plain("type", node.kind);
            nodes.push(Labelled { labels, item });
        }
    }
    nodes
}

/// The ports, except for the stale ones.
fn labelled_ports<'a>(
    fabrics: &[&'a Fabric],
    options: &PrometheusOptions,
) -> Vec<Labelled<FabricPort<'a>>> {
    let mut ports = Vec::new();
    for &fabric in fabrics {
        for entries in by_node(fabric) {
            let node = entries[0].node;
            let before = FabricNode { fabric, node }.identity();
            let after = Labels::new()
                .text_if_known("node", name_if_wanted(node.label(), options))
                .plain("type", node.kind);
            for entry in entries {
                let item = FabricPort::new(fabric, entry);
                if !item.is_stale() {
                    let labels = Labels::around_port(&before, item.port.number, &after);
                    ports.push(Labelled { labels, item });
                }
            }
        }
    }
    ports
}

fn name_if_wanted<'a>(name: &'a str, options: &PrometheusOptions) -> Option<&'a str> {
    options.name_labels.then_some(name)
}

fn labelled_managers<'a>(fabrics: &[&'a Fabric]) -> Vec<Labelled<&'a SubnetManager>> {
    let mut managers = Vec::new();
    for &fabric in fabrics {
        for manager in &fabric.subnet_managers {
            let Some(node) = fabric.topology.node(manager.guid) else {
                continue;
            };
            let labels = FabricNode { fabric, node }
                .identity()
                .plain_if_known("port_guid", manager.port_guid)
                .text("node", node.label());
            managers.push(Labelled {
                labels,
                item: manager,
            });
        }
    }
    managers
}

fn write_managers(fabrics: &[&Fabric], encoder: &mut Encoder) -> io::Result<()> {
    let managers = labelled_managers(fabrics);
    let help = "A subnet manager that answered";
    let mut family = encoder.family(Kind::Gauge, "ibmon_subnet_manager_info", help);
    for Labelled { labels, item } in &managers {
        family.add_info(&labels.clone().plain_if_known("state", item.state))?;
    }
    encoder.gauge(
        "ibmon_subnet_manager_priority",
        "Its priority, from 0 to 15",
        &managers,
        |manager| Some(manager.priority),
    )?;
    encoder.counter(
        "ibmon_subnet_manager_activity_total",
        "Its activity count; for OpenSM, the SMPs and replies that it has sent",
        &managers,
        |manager| Some(manager.activity),
    )
}

fn write_node_info(nodes: &[Labelled<FabricNode>], encoder: &mut Encoder) -> io::Result<()> {
    let mut family = encoder.family(Kind::Gauge, "ibmon_node_info", "A node");
    for Labelled { labels, item } in nodes {
        let labels = labels
            .clone()
            .text_if_known("description", item.node.description.as_deref())
            .plain_if_known("system_guid", item.node.system_guid)
            .plain_if_known("vendor_id", item.node.vendor_id)
            .plain_if_known("device_id", item.node.device_id);
        family.add_info(&labels)?;
    }
    Ok(())
}

fn write_link_states(ports: &[Labelled<FabricPort>], encoder: &mut Encoder) -> io::Result<()> {
    // The two states have their codes in PortInfo, which count the variants from 1.
    encoder.gauge(
        "ibmon_port_state",
        "1 down, 2 init, 3 armed, 4 active",
        ports,
        |entry| Some(entry.in_full()?.port.state? as u8 + 1),
    )?;
    encoder.gauge(
        "ibmon_port_physical_state",
        "1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery, 7 test",
        ports,
        |entry| Some(entry.in_full()?.port.phys_state? as u8 + 1),
    )?;
    encoder.gauge("ibmon_port_lanes", "The link's width", ports, |entry| {
        Some(entry.in_full()?.port.width?.lanes())
    })?;
    encoder.gauge(
        "ibmon_port_rate_bytes_per_second",
        "The link's data rate",
        ports,
        |entry| Some(entry.for_its_link()?.port.data_rate_bps()? / 8),
    )
}

fn write_link_info(
    ports: &[Labelled<FabricPort>],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let mut family = encoder.family(Kind::Gauge, "ibmon_port_link_info", "A link that is up");
    for Labelled { labels, item } in ports {
        if !item.port.is_up() || item.for_its_link().is_none() {
            continue;
        }
        let mut labels = labels
            .clone()
            .plain_if_known("width", item.port.width)
            .plain_if_known("speed", item.port.speed);
        if let Some(peer) = item.peer() {
            labels = labels
                .plain("peer_guid", peer.node.guid)
                .plain("peer_port", peer.port.number)
                .text_if_known("peer_node", name_if_wanted(peer.node.label(), options))
                .plain("peer_type", peer.node.kind);
        }
        family.add_info(&labels)?;
    }
    Ok(())
}

fn write_last_peers(
    ports: &[Labelled<FabricPort>],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let help = "The peer that a port had before it went down";
    let mut family = encoder.family(Kind::Gauge, "ibmon_port_last_peer_info", help);
    for Labelled { labels, item } in ports {
        let Some(peer) = item.port.lost_peer() else {
            continue;
        };
        let labels = labels
            .clone()
            .plain("peer_guid", peer.id.guid)
            .plain("peer_port", peer.id.port)
            .text_if_known("peer_node", name_if_wanted(&peer.name, options));
        family.add_info(&labels)?;
    }
    Ok(())
}

fn write_saturated(
    ports: &[Labelled<FabricPort>],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let help = "A counter that is stuck at its maximum, so that its total is a lower bound";
    let mut family = encoder.family(Kind::Gauge, "ibmon_port_saturated", help);
    for Labelled { labels, item } in ports {
        let Some(reading) = item.reading else {
            continue;
        };
        for counter in reading.saturated.iter() {
            if options.includes(MetricGroup::of(counter)) {
                family.add_info(&labels.clone().plain("counter", counter))?;
            }
        }
    }
    Ok(())
}
