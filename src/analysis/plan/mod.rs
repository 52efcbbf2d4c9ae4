//! Splitting a fabric's ports among sampler hosts. No I/O.

mod balance;
mod file;
mod samplers;
#[cfg(test)]
mod tests;

pub(crate) use file::{NoShare, PlanFile, Shard};
pub(crate) use samplers::{Sampler, find_samplers};

use crate::{
    analysis::Graph,
    model::{Guid, Node, Port},
};

/// What has one LID and goes to one sampler whole: a switch, or one port of an end node.
pub(crate) struct Device<'a> {
    pub node: &'a Node,
    /// Those with links. Never empty.
    pub ports: Vec<&'a Port>,
    /// From each sampler, if there is a way.
    hops: Vec<Option<u32>>,
}

impl Device<'_> {
    pub fn guid(&self) -> Guid {
        device_guid(self.node, self.ports[0])
    }
}

fn device_guid(node: &Node, port: &Port) -> Guid {
    port.guid.unwrap_or(node.guid)
}

/// Of all samplers, the one that scores highest for a device is the same whichever others there
/// are. Running shards must agree on this, so it can never change: it is SplitMix64's mixer.
fn affinity(device: Guid, sampler: Guid) -> u64 {
    let mix = |value: u64| {
        let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        value ^ value >> 31
    };
    mix(device.0 ^ mix(sampler.0))
}

pub(crate) struct Plan<'a> {
    pub samplers: Vec<Sampler>,
    pub devices: Vec<Device<'a>>,
    /// The sampler of each device.
    pub owners: Vec<usize>,
}

/// Hops from sampler to port, averaged over the ports.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub(crate) struct MeanHops {
    pub plan: f64,
    pub round_robin: f64,
    /// With no limit on load.
    pub nearest: f64,
}

impl<'a> Plan<'a> {
    pub fn new(graph: &Graph<'a>, samplers: Vec<Sampler>) -> Self {
        let distances: Vec<_> = samplers
            .iter()
            .map(|sampler| graph.distances([sampler.node]))
            .collect();
        let mut devices = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            let linked: Vec<_> = node.ports.iter().filter(|port| port.is_up()).collect();
            let groups = linked.chunks(if node.is_switch() { usize::MAX } else { 1 });
            devices.extend(groups.map(|ports| Device {
                node,
                ports: ports.into(),
                hops: distances.iter().map(|from| from[index]).collect(),
            }));
        }
        Self {
            owners: balance::assign(&devices, &samplers),
            samplers,
            devices,
        }
    }

    pub fn share(&self, sampler: usize) -> impl Iterator<Item = &Device<'a>> + Clone {
        self.devices
            .iter()
            .zip(&self.owners)
            .filter(move |&(_, &owner)| owner == sampler)
            .map(|(device, _)| device)
    }

    pub fn load(&self, sampler: usize) -> usize {
        self.share(sampler).map(|device| device.ports.len()).sum()
    }

    pub fn mean_hops_of(&self, sampler: usize) -> f64 {
        mean(
            self.share(sampler)
                .map(|device| (device, device.hops[sampler])),
        )
    }

    pub fn mean_hops(&self) -> MeanHops {
        let by = |owners: &mut dyn Iterator<Item = usize>| {
            mean(
                self.devices
                    .iter()
                    .zip(owners)
                    .map(|(device, owner)| (device, device.hops[owner])),
            )
        };
        MeanHops {
            plan: by(&mut self.owners.iter().copied()),
            round_robin: by(&mut (0..self.samplers.len()).cycle()),
            nearest: mean(
                self.devices
                    .iter()
                    .map(|device| (device, device.hops.iter().flatten().min().copied())),
            ),
        }
    }
}

fn mean<'a>(hops: impl Iterator<Item = (&'a Device<'a>, Option<u32>)>) -> f64 {
    let weighted =
        hops.filter_map(|(device, hops)| Some((device.ports.len() as f64, f64::from(hops?))));
    let (ports, sum) = weighted.fold((0.0, 0.0), |(ports, sum), (weight, hops)| {
        (ports + weight, sum + weight * hops)
    });
    (100.0 * sum / f64::max(ports, 1.0)).round() / 100.0
}
