//! Ready-made worlds.
//!
//! In each, the hosts are `node1`, `node2` and so on, and sit on their switch's lowest ports. This
//! host is `node1`, which also runs the subnet manager.

use super::world::World;
use crate::model::NodeKind;

impl World {
    /// A GPU cluster. Host `gpu7` has the adapters `gpu7 mlx5_0` and so on, each on its own leaf
    /// such as `leaf-u1-r0`, at the same port of each. The uplinks follow the hosts' ports.
    pub fn rails(units: u8, hosts_per_unit: u8, rails: u8, spine_count: u8) -> Self {
        const SPARE_PORTS: u8 = 4;

        let mut world = Self::default();
        let spine_ports = units * rails + SPARE_PORTS;
        let spines = world.add_switches("spine", 0, spine_count.into(), spine_ports);
        for (unit, rail) in itertools::iproduct!(0..units, 0..rails) {
            let name = format!("leaf-u{}-r{rail}", unit + 1);
            let leaf_ports = hosts_per_unit + spine_count + SPARE_PORTS;
            let leaf = world.add(NodeKind::Switch, &name, leaf_ports);
            for port in 1..=hosts_per_unit {
                let host = usize::from(unit) * usize::from(hosts_per_unit) + usize::from(port);
                let adapter = world.add(NodeKind::Ca, &format!("gpu{host} mlx5_{rail}"), 1);
                world.cable((leaf, port), (adapter, 1));
            }
            let spine_port = unit * rails + rail + 1;
            for (&spine, uplink) in spines.iter().zip(1..) {
                world.cable((leaf, hosts_per_unit + uplink), (spine, spine_port));
            }
        }
        world.manage_from("gpu1 mlx5_0")
    }

    /// Three XDR leaves of two hosts, with a cable to each of two spines in their ports 73 and 74.
    pub fn xdr_tree() -> Self {
        let mut world = Self::default();
        for (switch, system_guid) in ["spine1", "spine2", "leaf1", "leaf2", "leaf3"]
            .into_iter()
            .zip(1..)
        {
            let chips = [1, 2, 3, 4]
                .map(|plane| world.add(NodeKind::Switch, &Self::xdr_chip(switch, plane), 149));
            for (position, &index) in chips.iter().enumerate() {
                world.devices[index].device_id = 0xD2F4;
                world.devices[index].system_guid = system_guid;
                world.cable((index, 145), (chips[(position + 1) % 4], 146));
            }
        }
        for (leaf, number) in itertools::iproduct!(1..=3, 1..=2) {
            let host = format!("gpu{leaf}{number}");
            let adapter = world.add(NodeKind::Ca, &format!("{host} mlx5_0"), 4);
            world.devices[adapter].has_planes = true;
            let lid = world.port(&host, 1).lid;
            for plane in 1..=4 {
                let own = Self::xdr_chip(&format!("leaf{leaf}"), plane);
                world.port(&host, plane).lid = lid;
                world.plug((&host, plane), (&own, number));
                world.plug(
                    (&own, 72 + number),
                    (&Self::xdr_chip(&format!("spine{number}"), plane), leaf),
                );
            }
        }
        world.manage_from("gpu11")
    }

    /// The description of one chip of such a switch.
    pub fn xdr_chip(switch: &str, plane: u8) -> String {
        format!("MF0;{switch}:Q3400_RA/U{plane}")
    }

    /// A two-tier fat tree. Above its hosts, each `leafN` has a port for each `spineN`, and then
    /// one that is free. Port N of a spine leads to `leafN`.
    pub fn tree(leaf_count: u8, hosts_per_leaf: u8, spine_count: u8) -> Self {
        let mut world = Self::default();
        let spines = world.add_switches("spine", 0, spine_count.into(), leaf_count);
        for number in 1..=leaf_count {
            let port_count = hosts_per_leaf + spine_count + 1;
            let leaf = world.add(NodeKind::Switch, &format!("leaf{number}"), port_count);
            let hosts_before = usize::from(number - 1) * usize::from(hosts_per_leaf);
            world.add_hosts(leaf, hosts_before, hosts_per_leaf);
            for (&spine, uplink) in spines.iter().zip(1..) {
                world.cable((leaf, hosts_per_leaf + uplink), (spine, number));
            }
        }
        world.manage_from("node1")
    }

    /// A three-tier fat tree of switches with `half` ports down and as many up. A pod has `half`
    /// leaves, `half` spines and `half * half` hosts.
    pub fn three_tiers(pods: u8, half: u8) -> Self {
        let mut world = Self::default();
        let width = usize::from(half);
        // The Nth spine of every pod is cabled to the Nth group of cores.
        let cores_per_group = usize::from(pods.div_ceil(2));
        let cores = world.add_switches("core", 0, width * cores_per_group, 2 * half);

        for pod in 0..usize::from(pods) {
            let spines = world.add_pod(pod, half);
            for (&spine, group) in spines.iter().zip(cores.chunks(cores_per_group)) {
                for uplink in 0..half {
                    // The uplinks of all pods are dealt out to the group's cores in turn.
                    let turn = pod * width + usize::from(uplink);
                    let core = group[turn % cores_per_group];
                    let core_port = 1 + (turn / cores_per_group) as u8;
                    world.cable((spine, half + 1 + uplink), (core, core_port));
                }
            }
        }
        world.manage_from("node1")
    }

    /// A square 2D torus of switches `s0`, `s1` and so on. Each has two hosts, and a cable to each
    /// of its four neighbours.
    pub fn torus(side: usize) -> Self {
        const HOSTS_PER_SWITCH: u8 = 2;
        const EAST: u8 = 3;
        const WEST: u8 = 4;
        const SOUTH: u8 = 5;
        const NORTH: u8 = 6;

        let mut world = Self::default();
        let switches: Vec<_> = (0..side * side)
            .map(|number| world.add(NodeKind::Switch, &format!("s{number}"), NORTH))
            .collect();
        for (number, &switch) in switches.iter().enumerate() {
            let row = number / side;
            let column = number % side;
            let to_east = switches[row * side + (column + 1) % side];
            let to_south = switches[(row + 1) % side * side + column];
            let hosts_before = number * usize::from(HOSTS_PER_SWITCH);
            world.add_hosts(switch, hosts_before, HOSTS_PER_SWITCH);
            world.cable((switch, EAST), (to_east, WEST));
            world.cable((switch, SOUTH), (to_south, NORTH));
        }
        world.manage_from("node1")
    }

    /// Adds the spines, leaves and hosts of one pod of `three_tiers`, and returns the spines.
    fn add_pod(&mut self, pod: usize, half: u8) -> Vec<usize> {
        let width = usize::from(half);
        let switches_before = pod * width;
        let spines = self.add_switches("spine", switches_before, width, 2 * half);
        let leaves = self.add_switches("leaf", switches_before, width, 2 * half);
        for (&leaf, spine_port) in leaves.iter().zip(1..) {
            let leaves_before = switches_before + usize::from(spine_port - 1);
            self.add_hosts(leaf, leaves_before * width, half);
            for (&spine, uplink) in spines.iter().zip(1..) {
                self.cable((leaf, half + uplink), (spine, spine_port));
            }
        }
        spines
    }

    /// Their names are `role` and a number, from `before + 1` up.
    fn add_switches(&mut self, role: &str, before: usize, count: usize, ports: u8) -> Vec<usize> {
        (before + 1..=before + count)
            .map(|number| self.add(NodeKind::Switch, &format!("{role}{number}"), ports))
            .collect()
    }

    /// Their names are `node` and a number, from `before + 1` up.
    fn add_hosts(&mut self, leaf: usize, before: usize, count: u8) {
        for port in 1..=count {
            let number = before + usize::from(port);
            let host = self.add(NodeKind::Ca, &format!("node{number} mlx5_0"), 1);
            self.cable((host, 1), (leaf, port));
        }
    }
}
