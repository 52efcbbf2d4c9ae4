//! The status view: the verdict on all fabrics, and a summary of each.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{cables::HostLink, structure::StructureCounts, wiring::Wiring};
use crate::model::{Fabric, Rate, Verdict};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    /// The host that sweeps.
    pub host: String,
    /// Seconds between sweeps.
    pub interval: f64,
    /// Why the sweeps do not show the present, if they do not.
    pub stale: Option<String>,
    pub fabrics: Vec<FabricStatus>,
    pub verdict: Verdict,
    /// How many of the mildest findings were cut from `verdict` to keep it small.
    pub findings_left_out: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FabricStatus {
    pub name: String,
    /// Rises by one with each sweep.
    pub sequence: u64,
    /// `Wiring::id`, which changes with the topology.
    pub wiring: String,
    /// Seconds since the sweep was published.
    pub age: f64,
    /// The structure in words, such as `96 hosts, 8 switches (5 leaf, 3 spine)`.
    pub shape: String,
    /// The same in numbers. `None` while the fabric is unreachable.
    pub structure: Option<StructureCounts>,
    /// How many links have both ends in sight.
    pub links: usize,
    /// Bytes per second that the hosts send.
    pub traffic: Option<f64>,
}

impl FabricStatus {
    pub(super) fn new(fabric: &Fabric, wiring: &Wiring, sequence: u64, age: Duration) -> Self {
        let whole_links = wiring.cables.iter().filter(|cable| cable.far.is_some());
        Self {
            name: fabric.name.clone(),
            sequence,
            wiring: wiring.id.clone(),
            age: age.as_secs_f64(),
            shape: wiring.shape.clone(),
            structure: wiring.structure.clone(),
            links: whole_links.count(),
            traffic: sent_by_hosts(fabric, &wiring.host_links),
        }
    }
}

/// Bytes per second, over the links whose rate is known at either end. `None` if there is none.
fn sent_by_hosts(fabric: &Fabric, host_links: &[HostLink]) -> Option<f64> {
    host_links
        .iter()
        .filter_map(|link| {
            rate_at(fabric, link.switch_port, Rate::ReceiveBytes)
                .or_else(|| rate_at(fabric, link.host_port, Rate::TransmitBytes))
        })
        .reduce(|sum, rate| sum + rate)
}

fn rate_at(fabric: &Fabric, port_index: usize, rate: Rate) -> Option<f64> {
    let reading = fabric.readings.get(port_index)?.as_ref()?;
    reading.rates.as_ref()?.get(rate)
}
