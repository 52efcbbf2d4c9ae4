//! Makes a `Fabric` from a snapshot's records, which may be out of order, repeated or missing.

use std::{collections::BTreeMap, sync::Arc};

use serde::Deserialize;

use crate::model::{
    Fabric, FileFlaw, Gap, GapKind, Guid, Measurements, Node, NodeMeasurements, PortId,
    PortMeasurements, PortRef, Reading, Topology, printable,
    snapshot::{SavedFabric, SavedNode},
    sorted_gaps,
};

/// What one node's record holds. It is converted as soon as it is read, as records are larger.
#[derive(Deserialize)]
#[serde(from = "SavedNode")]
pub(super) struct LoadedNode {
    node: Node,
    /// One for each of the node's ports.
    readings: Vec<Option<Reading>>,
    measurements: NodeMeasurements,
    /// Only of the ports that have any.
    port_measurements: BTreeMap<PortId, PortMeasurements>,
    peer_names: Vec<PeerName>,
}

/// What a port's record calls its peer. In a partial snapshot, the peer may have no record itself.
struct PeerName {
    guid: Guid,
    name: String,
}

impl From<SavedNode<'_>> for LoadedNode {
    fn from(mut saved: SavedNode) -> Self {
        let peer_names = take_peer_names(&mut saved);
        saved.ports.sort_by_key(|port| port.number);
        saved.ports.dedup_by_key(|port| port.number);
        Self {
            node: saved.to_node(),
            readings: saved.ports.iter().map(|port| port.to_reading()).collect(),
            port_measurements: port_measurements(&saved),
            measurements: saved.measurements.into_owned(),
            peer_names,
        }
    }
}

fn take_peer_names(saved: &mut SavedNode) -> Vec<PeerName> {
    let mut names = Vec::with_capacity(saved.ports.len());
    for port in &mut saved.ports {
        if let Some(remote) = &mut port.remote
            && let Some(name) = remote.name.take()
            && !name.is_empty()
        {
            names.push(PeerName {
                guid: remote.guid,
                name: name.into_owned(),
            });
        }
    }
    names
}

fn port_measurements(saved: &SavedNode) -> BTreeMap<PortId, PortMeasurements> {
    let mut by_port = BTreeMap::new();
    for port in &saved.ports {
        if *port.measurements != PortMeasurements::default() {
            let id = PortId {
                guid: saved.guid,
                port: port.number,
            };
            by_port.insert(id, PortMeasurements::clone(&port.measurements));
        }
    }
    by_port
}

pub(super) fn assemble(mut saved: SavedFabric<Vec<LoadedNode>>) -> Fabric {
    let mut gaps = saved.gaps();
    let mut nodes = std::mem::take(&mut saved.nodes);
    // The readings must be in the topology's order, which is by GUID.
    nodes.sort_by_key(|loaded| loaded.node.guid);
    drop_repeated_nodes(&mut nodes, &mut gaps);

    let readings = take_readings(&mut nodes);
    let mut measurements = take_measurements(&mut nodes);
    measurements.phy_gaps = gaps
        .extract_if(.., |gap| gap.what == GapKind::Phy)
        .collect();
    measurements.has_phy = !measurements.nodes.is_empty() || !measurements.phy_gaps.is_empty();
    measurements.settings = saved.settings.take();
    measurements.tables = saved.tables.take();
    let outside_names = if saved.partial {
        peer_names(&nodes)
    } else {
        BTreeMap::new()
    };
    let mut topology = Topology::new(nodes.into_iter().map(|loaded| loaded.node).collect());
    topology.outside_names = outside_names;

    let chosen = if saved.partial {
        Some(Arc::new(topology.all_ports().map(PortRef::id).collect()))
    } else {
        add_gaps_for_missing_peers(&topology, &mut gaps);
        None
    };
    Fabric {
        gaps: sorted_gaps(gaps),
        readings,
        measurements: Arc::new(measurements),
        chosen,
        ..saved.to_fabric(topology)
    }
}

/// Of records with one GUID, the first counts.
fn drop_repeated_nodes(sorted: &mut Vec<LoadedNode>, gaps: &mut Vec<Gap>) {
    for records in sorted.chunk_by(|a, b| a.node.guid == b.node.guid) {
        if records.len() > 1 {
            let place = PortId::whole_node(records[0].node.guid);
            gaps.push(Gap::at(place, GapKind::Node, FileFlaw::RepeatedNode));
        }
    }
    sorted.dedup_by_key(|loaded| loaded.node.guid);
}

/// One for each port, or none at all if the snapshot has no counters.
fn take_readings(nodes: &mut [LoadedNode]) -> Vec<Option<Reading>> {
    let has_counters = |loaded: &LoadedNode| loaded.readings.iter().any(Option::is_some);
    if !nodes.iter().any(has_counters) {
        return Vec::new();
    }
    let mut readings = Vec::new();
    for loaded in nodes {
        readings.extend(std::mem::take(&mut loaded.readings));
    }
    readings
}

fn take_measurements(nodes: &mut [LoadedNode]) -> Measurements {
    let mut all = Measurements::default();
    for loaded in nodes {
        let of_node = std::mem::take(&mut loaded.measurements);
        if of_node != NodeMeasurements::default() {
            all.nodes.insert(loaded.node.guid, of_node);
        }
        all.ports
            .extend(std::mem::take(&mut loaded.port_measurements));
    }
    all
}

fn peer_names(nodes: &[LoadedNode]) -> BTreeMap<Guid, String> {
    let peers = nodes.iter().flat_map(|loaded| &loaded.peer_names);
    peers
        .map(|peer| (peer.guid, printable(&peer.name)))
        .collect()
}

fn add_gaps_for_missing_peers(topology: &Topology, gaps: &mut Vec<Gap>) {
    for end in topology.all_ports() {
        if let Some(peer) = end.port.remote
            && topology.find_port(peer).is_none()
        {
            gaps.push(Gap::at(end.id(), GapKind::Peer, FileFlaw::NoRecord));
        }
    }
}
