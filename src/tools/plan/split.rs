//! Which sampler reads each device, and how good that choice is.

use super::{Sampler, balance, device::Device};
use crate::model::plant::Graph;

/// Every device of a fabric, each given to one sampler. A sampler is its index in `samplers`.
pub(crate) struct Plan<'a> {
    pub samplers: Vec<Sampler>,
    pub devices: Vec<Device<'a>>,
    /// The sampler of each device.
    pub owners: Vec<usize>,
}

/// Hops from sampler to port, averaged over the ports, under the plan and two other ways to split.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub(crate) struct MeanHops {
    pub plan: f64,
    /// With the devices dealt out to the samplers in turn.
    pub round_robin: f64,
    /// With each device at its nearest sampler, and no limit on load.
    pub nearest: f64,
}

impl<'a> Plan<'a> {
    pub fn new(graph: &'a Graph, samplers: Vec<Sampler>) -> Self {
        let devices = find_devices(graph, &samplers);
        let owners = balance::assign(&devices, &samplers);
        Self {
            samplers,
            devices,
            owners,
        }
    }

    /// The devices that a sampler reads.
    pub fn share(&self, sampler: usize) -> impl Iterator<Item = &Device<'a>> + Clone {
        self.devices
            .iter()
            .zip(&self.owners)
            .filter(move |&(_, &owner)| owner == sampler)
            .map(|(device, _)| device)
    }

    /// How many ports a sampler reads.
    pub fn load(&self, sampler: usize) -> usize {
        self.share(sampler).map(|device| device.ports.len()).sum()
    }

    /// Hops from a sampler to its own ports.
    pub fn mean_hops_of(&self, sampler: usize) -> f64 {
        let mut tally = HopTally::default();
        for device in self.share(sampler) {
            tally.add(device, device.hops[sampler]);
        }
        tally.mean()
    }

    pub fn mean_hops(&self) -> MeanHops {
        let mut plan = HopTally::default();
        let mut round_robin = HopTally::default();
        let mut nearest = HopTally::default();
        for (index, device) in self.devices.iter().enumerate() {
            plan.add(device, device.hops[self.owners[index]]);
            round_robin.add(device, device.hops[index % self.samplers.len()]);
            nearest.add(device, device.hops.iter().flatten().min().copied());
        }
        MeanHops {
            plan: plan.mean(),
            round_robin: round_robin.mean(),
            nearest: nearest.mean(),
        }
    }
}

fn find_devices<'a>(graph: &'a Graph, samplers: &[Sampler]) -> Vec<Device<'a>> {
    let distances: Vec<_> = samplers
        .iter()
        .map(|sampler| graph.distances([sampler.node]))
        .collect();
    let mut devices = Vec::new();
    for (index, node) in graph.nodes().iter().enumerate() {
        let linked_ports: Vec<_> = node.ports.iter().filter(|port| port.is_up()).collect();
        let ports_per_device = if node.is_switch() { usize::MAX } else { 1 };
        for ports in linked_ports.chunks(ports_per_device) {
            devices.push(Device {
                node,
                ports: ports.to_vec(),
                hops: distances
                    .iter()
                    .map(|from_sampler| from_sampler[index])
                    .collect(),
            });
        }
    }
    devices
}

/// Adds up hops, with each device weighed by its ports.
#[derive(Default)]
struct HopTally {
    ports: f64,
    hops: f64,
}

impl HopTally {
    /// A device that cannot be reached is left out.
    fn add(&mut self, device: &Device, hops: Option<u32>) {
        if let Some(hops) = hops {
            let ports = device.ports.len() as f64;
            self.ports += ports;
            self.hops += ports * f64::from(hops);
        }
    }

    /// To two decimal places, and 0 for no ports.
    fn mean(&self) -> f64 {
        (100.0 * self.hops / self.ports.max(1.0)).round() / 100.0
    }
}
