//! Forwarding tables for the in-memory fabric, made as OpenSM's minhop makes them.

use std::collections::VecDeque;

use super::world::World;

impl World {
    /// Each LID goes by the least used of the ports that are nearest to it.
    pub fn route_by_fewest_hops(&mut self) {
        let mut uses: Vec<Vec<u32>> = self
            .devices
            .iter()
            .map(|device| vec![0; device.ports.len()])
            .collect();
        for target in 0..self.devices.len() {
            let hops = self.hops_to(target);
            let lids: Vec<u16> = self.lids_of(target).collect();
            for (index, device) in self
                .devices
                .iter_mut()
                .enumerate()
                .filter(|(_, device)| device.is_switch())
            {
                for &lid in &lids {
                    let is_nearer = |&port: &usize| {
                        device.ports[port]
                            .peer
                            .is_some_and(|peer| hops[peer.device] < hops[index])
                    };
                    let exits = (1..device.ports.len()).filter(is_nearer);
                    if let Some(exit) = exits.min_by_key(|&port| uses[index][port]) {
                        uses[index][exit] += 1;
                        device.routes.insert(lid, exit as u8);
                    }
                }
            }
        }
    }

    /// None for a switch, since only the routes to adapters are judged.
    fn lids_of(&self, device: usize) -> impl Iterator<Item = u16> {
        let device = &self.devices[device];
        let ports = device
            .ports
            .iter()
            .filter(|port| !device.is_switch() && port.peer.is_some());
        ports.flat_map(|port| port.lid..port.lid + (1 << port.lmc))
    }

    fn hops_to(&self, target: usize) -> Vec<u32> {
        let mut hops = vec![u32::MAX; self.devices.len()];
        hops[target] = 0;
        let mut queue = VecDeque::from([target]);
        while let Some(at) = queue.pop_front() {
            for peer in self.devices[at].ports.iter().filter_map(|port| port.peer) {
                if hops[peer.device] == u32::MAX && self.devices[peer.device].is_switch() {
                    hops[peer.device] = hops[at] + 1;
                    queue.push_back(peer.device);
                }
            }
        }
        hops
    }
}
