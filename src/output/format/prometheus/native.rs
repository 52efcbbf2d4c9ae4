//! ibmon's own names and labels.

use std::io;

use super::{
    Labelled, PrometheusOptions,
    encoder::{Encoder, Labels},
    is_stale, write_counters,
};
use crate::{
    model::{Fabric, Node, Port, PortReading, SubnetManager},
    output::format::{Snapshot, by_node},
};

fn node_labels(fabric: &Fabric, node: &Node) -> Labels {
    Labels::default()
        .text("fabric", &fabric.name)
        .plain("guid", node.guid)
}

pub(super) fn write(
    snapshot: &Snapshot,
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    write_managers(snapshot, encoder)?;
    let nodes = snapshot
        .fabrics
        .iter()
        .flat_map(|&fabric| by_node(fabric).map(move |ports| (fabric, ports[0].node)));
    let nodes = nodes.map(|(fabric, node)| {
        node_labels(fabric, node)
            .text("node", node.label())
            .plain("type", node.kind)
            .text_if_known("description", node.description.as_deref())
            .plain_if_known("system_guid", node.system_guid)
            .plain_if_known("vendor_id", node.vendor_id)
            .plain_if_known("device_id", node.device_id)
    });
    encoder.info("ibmon_node_info", "A node", nodes)?;

    let mut ports = Vec::new();
    for &fabric in &snapshot.fabrics {
        for group in by_node(fabric) {
            let node = group[0].node;
            let before = node_labels(fabric, node).render();
            let after = Labels::default()
                .text_if_known("node", options.name_labels.then(|| node.label()))
                .plain("type", node.kind)
                .render();
            for entry in group.into_iter().filter(|entry| !is_stale(fabric, entry)) {
                let labels = [
                    &before,
                    ",port=\"",
                    itoa::Buffer::new().format(entry.port.number),
                    "\",",
                    &after,
                ]
                .concat();
                ports.push(Labelled {
                    fabric,
                    entry,
                    labels,
                });
            }
        }
    }
    if options.has_links() {
        write_links(&ports, options, encoder)?;
    }
    let saturated = ports.iter().filter_map(|port| {
        Some((
            port,
            port.entry
                .reading
                .filter(|reading| !reading.saturated.is_empty())?,
        ))
    });
    let saturated = saturated.flat_map(|(port, reading)| {
        let counters = options
            .counters()
            .filter(|&counter| reading.is_saturated(counter));
        counters.map(|counter| Labels::after(&port.labels).plain("counter", counter))
    });
    encoder.info(
        "ibmon_port_saturated",
        "A counter that is stuck at its maximum, so that its total is a lower bound",
        saturated,
    )?;
    write_counters("ibmon_port", &ports, options, encoder)
}

fn write_managers(snapshot: &Snapshot, encoder: &mut Encoder) -> io::Result<()> {
    let managers = || {
        snapshot.fabrics.iter().flat_map(|&fabric| {
            fabric
                .subnet_managers
                .iter()
                .filter_map(move |manager: &SubnetManager| {
                    let node = fabric.topology.node(manager.guid)?;
                    Some((
                        node_labels(fabric, node)
                            .plain_if_known("port_guid", manager.port_guid)
                            .text("node", node.label()),
                        manager,
                    ))
                })
        })
    };
    let states = managers().map(|(labels, manager)| labels.plain_if_known("state", manager.state));
    encoder.info(
        "ibmon_subnet_manager_info",
        "A subnet manager that answered",
        states,
    )?;
    let priorities = managers().map(|(labels, manager)| (labels, u64::from(manager.priority)));
    encoder.gauge(
        "ibmon_subnet_manager_priority",
        "Its priority, from 0 to 15",
        priorities,
    )?;
    let activities = managers().map(|(labels, manager)| (labels, u64::from(manager.activity)));
    encoder.counter(
        "ibmon_subnet_manager_activity_total",
        "Its activity count; for OpenSM, the SMPs and replies that it has sent",
        activities,
    )
}

fn write_links(
    ports: &[Labelled],
    options: &PrometheusOptions,
    encoder: &mut Encoder,
) -> io::Result<()> {
    let each = |value: fn(&Port) -> Option<u64>| {
        ports
            .iter()
            .filter_map(move |port| Some((&port.labels, value(port.entry.port)?)))
    };
    encoder.gauge(
        "ibmon_port_state",
        "1 down, 2 init, 3 armed, 4 active",
        each(|port| Some(port.state? as u64 + 1)),
    )?;
    encoder.gauge(
        "ibmon_port_physical_state",
        "1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery, 7 test",
        each(|port| Some(port.phys_state? as u64 + 1)),
    )?;
    encoder.gauge(
        "ibmon_port_lanes",
        "The link's width",
        each(|port| Some(port.width?.lanes().into())),
    )?;
    encoder.gauge(
        "ibmon_port_rate_bytes_per_second",
        "The link's data rate",
        each(|port| Some(port.data_rate_bps()? / 8)),
    )?;

    let links = ports.iter().filter(|port| port.entry.port.is_up()).map(
        |Labelled {
             fabric,
             entry: PortReading { port, .. },
             labels,
         }| {
            let labels = Labels::after(labels)
                .plain_if_known("width", port.width)
                .plain_if_known("speed", port.speed);
            let Some((peer, peer_port)) = port.remote.and_then(|id| fabric.topology.port(id))
            else {
                return labels;
            };
            labels
                .plain("peer_guid", peer.guid)
                .plain("peer_port", peer_port.number)
                .text_if_known("peer_node", options.name_labels.then(|| peer.label()))
                .plain("peer_type", peer.kind)
        },
    );
    encoder.info("ibmon_port_link_info", "A link that is up", links)?;
    let lost = ports.iter().filter_map(|port| {
        let last = port.entry.port.lost_peer()?;
        let labels = Labels::after(&port.labels)
            .plain("peer_guid", last.id.guid)
            .plain("peer_port", last.id.port);
        Some(labels.text_if_known("peer_node", options.name_labels.then_some(&last.name)))
    });
    encoder.info(
        "ibmon_port_last_peer_info",
        "The peer that a port had before it went down",
        lost,
    )
}
