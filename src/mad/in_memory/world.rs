//! Devices, cables and counters.

use rustc_hash::FxHashMap;

use crate::model::{Counter, Guid, NodeKind, PortId, Speed};

/// ClassPortInfo's two capability masks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pma(pub u16, pub u32);

impl Pma {
    /// 32-bit counters only, and no PortXmitWait.
    pub const LEGACY: Self = Self(0, 0);
    /// 64-bit traffic counters and narrow error counters.
    pub const USUAL: Self = Self(0x1200, 0);
    /// Everything in 64 bits, with QP1Dropped.
    pub const MODERN: Self = Self(0xD300, 2);
}

/// A port. Port 0 of a switch holds its LID.
#[derive(Debug, Clone)]
pub(crate) struct Jack {
    pub peer: Option<(usize, u8)>,
    pub lid: u16,
    pub lmc: u8,
    /// While the link is up: 2 init, 3 armed, 4 active.
    pub state: u8,
    pub width_code: u8,
    pub enabled_widths: u8,
    pub speed: Speed,
    /// The fastest that is supported and enabled, if that is not `speed`.
    pub top_speed: Option<Speed>,
    pub m_key: u64,
    /// The link is up, and loses every MAD that leaves by it.
    pub is_black_hole: bool,
    pub narrow: [u64; Counter::COUNT],
    pub wide: [u64; Counter::COUNT],
}

impl Default for Jack {
    fn default() -> Self {
        Self {
            peer: None,
            lid: 0,
            lmc: 0,
            state: 4,
            width_code: 2,
            enabled_widths: 1 | 2 | 16,
            speed: Speed::Hdr,
            top_speed: None,
            m_key: 0,
            is_black_hole: false,
            narrow: [0; Counter::COUNT],
            wide: [0; Counter::COUNT],
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Device {
    pub guid: u64,
    pub kind: NodeKind,
    pub description: Vec<u8>,
    pub device_id: u16,
    pub link_layer: &'static str,
    pub jacks: Vec<Jack>,
    pub pma: Pma,
    pub is_sma_silent: bool,
    pub is_pma_silent: bool,
    /// Attributes that it answers with "unsupported".
    pub refuses: Vec<u16>,
    /// Clearing a 32-bit counter clears the 64-bit one too.
    pub shares_counters: bool,
    /// The state, priority and activity count of its subnet manager.
    pub sm: Option<(u8, u8, u32)>,
    /// The port that a switch forwards each LID to.
    pub routes: FxHashMap<u16, u8>,
}

impl Device {
    pub fn port_guid(&self, port: u8) -> u64 {
        self.guid
            + if self.kind == NodeKind::Switch {
                0
            } else {
                port.into()
            }
    }

    pub fn end_jack(&self, port: u8) -> &Jack {
        &self.jacks[if self.kind == NodeKind::Switch {
            0
        } else {
            port.into()
        }]
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct World {
    pub devices: Vec<Device>,
    /// This host's adapters, by name. A switch can be one too.
    pub adapters: Vec<(String, usize)>,
    /// Where the default partition, the only one that the devices are in, is in this host's P_Key tables.
    pub pkey_index: u16,
    last_lid: u16,
}

impl World {
    /// `nodeN`, then `leafN` with hosts on the low ports and each `spineN` above them. This host
    /// is `node1`, which also runs the subnet manager.
    pub fn tree(leaves: u8, hosts_per_leaf: u8, spines: u8) -> Self {
        let mut world = Self::default();
        let tops: Vec<_> = (1..=spines)
            .map(|n| world.add(NodeKind::Switch, &format!("spine{n}"), leaves))
            .collect();
        for (index, top_port) in (1..=leaves).enumerate() {
            let leaf = world.add(
                NodeKind::Switch,
                &format!("leaf{top_port}"),
                hosts_per_leaf + spines + 1,
            );
            world.add_hosts(leaf, index * usize::from(hosts_per_leaf), hosts_per_leaf);
            (1..)
                .zip(&tops)
                .for_each(|(n, &top)| world.cable((leaf, hosts_per_leaf + n), (top, top_port)));
        }
        world.manage_from("node1")
    }

    /// Three tiers of switches with `2 * half` ports: `pods` times `half * half` hosts.
    pub fn three_tiers(pods: u8, half: u8) -> Self {
        let mut world = Self::default();
        let width = usize::from(half);
        let row = |world: &mut Self, name: &str, first: usize, count: usize| -> Vec<usize> {
            (1..=count)
                .map(|n| world.add(NodeKind::Switch, &format!("{name}{}", first + n), 2 * half))
                .collect()
        };
        let per_plane = usize::from(pods.div_ceil(2));
        let cores = row(&mut world, "core", 0, width * per_plane);
        for pod in 0..usize::from(pods) {
            let spines = row(&mut world, "spine", pod * width, width);
            for (leaf_number, leaf) in (1..).zip(row(&mut world, "leaf", pod * width, width)) {
                world.add_hosts(
                    leaf,
                    (pod * width + usize::from(leaf_number) - 1) * width,
                    half,
                );
                (1..)
                    .zip(&spines)
                    .for_each(|(n, &spine)| world.cable((leaf, half + n), (spine, leaf_number)));
            }
            for (plane, &spine) in spines.iter().enumerate() {
                for n in 0..half {
                    let turn = pod * width + usize::from(n);
                    let core = cores[plane * per_plane + turn % per_plane];
                    world.cable((spine, half + 1 + n), (core, 1 + (turn / per_plane) as u8));
                }
            }
        }
        world.manage_from("node1")
    }

    /// Each switch has two hosts, and a cable to each of its four neighbours.
    pub fn torus(side: usize) -> Self {
        let mut world = Self::default();
        let switches: Vec<_> = (0..side * side)
            .map(|n| world.add(NodeKind::Switch, &format!("s{n}"), 6))
            .collect();
        for (n, &switch) in switches.iter().enumerate() {
            world.add_hosts(switch, 2 * n, 2);
            world.cable((switch, 3), (switches[n - n % side + (n + 1) % side], 4));
            world.cable((switch, 5), (switches[(n + side) % (side * side)], 6));
        }
        world.manage_from("node1")
    }

    fn add_hosts(&mut self, leaf: usize, before: usize, count: u8) {
        for port in 1..=count {
            let host = self.add(
                NodeKind::Ca,
                &format!("node{} mlx5_0", before + usize::from(port)),
                1,
            );
            self.cable((host, 1), (leaf, port));
        }
    }

    pub fn manage_from(mut self, name: &str) -> Self {
        self.adapters = vec![("mlx5_0".into(), self.index(name))];
        self.device(name).sm = Some((3, 15, 100));
        self
    }

    pub fn add(&mut self, kind: NodeKind, description: &str, ports: u8) -> usize {
        let mut jacks = vec![Jack::default(); usize::from(ports) + 1];
        for jack in if kind == NodeKind::Switch {
            &mut jacks[..1]
        } else {
            &mut jacks[1..]
        } {
            self.last_lid += 1;
            jack.lid = self.last_lid;
        }
        self.devices.push(Device {
            guid: 0x1000 * (self.devices.len() as u64 + 1),
            kind,
            description: description.into(),
            device_id: if kind == NodeKind::Switch {
                0xD2F0
            } else {
                0x101B
            },
            jacks,
            link_layer: "InfiniBand",
            pma: Pma::USUAL,
            is_sma_silent: false,
            is_pma_silent: false,
            refuses: Vec::new(),
            shares_counters: false,
            sm: None,
            routes: FxHashMap::default(),
        });
        self.devices.len() - 1
    }

    pub fn cable(&mut self, a: (usize, u8), b: (usize, u8)) {
        self.devices[a.0].jacks[usize::from(a.1)].peer = Some(b);
        self.devices[b.0].jacks[usize::from(b.1)].peer = Some(a);
    }

    pub fn plug(&mut self, a: (&str, u8), b: (&str, u8)) {
        self.cable((self.index(a.0), a.1), (self.index(b.0), b.1));
    }

    pub fn unplug(&mut self, name: &str, port: u8) {
        self.on_link(name, port, |jack| {
            jack.peer = None;
            jack.count(Counter::LinkDowned, 1);
        });
    }

    /// Changes both ends.
    pub fn on_link(&mut self, name: &str, port: u8, change: impl Fn(&mut Jack)) {
        if let Some((peer, peer_port)) = self.jack(name, port).peer {
            change(&mut self.devices[peer].jacks[usize::from(peer_port)]);
        }
        change(self.jack(name, port));
    }

    /// By the first word of its description.
    pub fn index(&self, name: &str) -> usize {
        let is_named = |device: &Device| {
            device.description.split(|&byte| byte == b' ').next() == Some(name.as_bytes())
        };
        self.devices
            .iter()
            .position(is_named)
            .unwrap_or_else(|| panic!("no device {name}"))
    }

    pub fn device(&mut self, name: &str) -> &mut Device {
        let index = self.index(name);
        &mut self.devices[index]
    }

    pub fn jack(&mut self, name: &str, port: u8) -> &mut Jack {
        &mut self.device(name).jacks[usize::from(port)]
    }

    pub fn id(&self, name: &str, port: u8) -> PortId {
        PortId {
            guid: Guid(self.devices[self.index(name)].guid),
            port,
        }
    }

    /// The end port that each LID leads to from `start`, over active links.
    pub(super) fn lid_table(&self, start: (usize, u8)) -> FxHashMap<u16, (usize, u8)> {
        let (mut table, mut seen, mut queue) = (
            FxHashMap::default(),
            vec![false; self.devices.len()],
            vec![start],
        );
        while let Some((index, port)) = queue.pop() {
            let device = &self.devices[index];
            table.insert(device.end_jack(port).lid, (index, port));
            let exits = match device.kind {
                _ if std::mem::replace(&mut seen[index], true) => &[][..],
                NodeKind::Switch => &device.jacks[1..],
                _ if (index, port) == start => std::slice::from_ref(device.end_jack(port)),
                _ => &[],
            };
            queue.extend(
                exits
                    .iter()
                    .filter(|jack| jack.state == 4)
                    .filter_map(|jack| jack.peer),
            );
        }
        table
    }
}

impl Jack {
    /// Narrow counters stick at their maximum.
    pub fn count(&mut self, counter: Counter, events: u64) {
        let (index, max) = (
            counter as usize,
            counter.spec().narrow.map_or(0, |narrow| narrow.max()),
        );
        self.narrow[index] = self.narrow[index].saturating_add(events).min(max);
        self.wide[index] = self.wide[index].saturating_add(events);
    }

    pub fn reboot(&mut self) {
        (self.narrow, self.wide) = Default::default();
    }
}
