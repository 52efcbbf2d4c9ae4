//! The simulated fabric: its devices, and the cables between them.
//!
//! Tests name a device by the first word of its description, such as `leaf1` or `node7`.

use rustc_hash::FxHashMap;

use super::{
    device::{Device, SimSm},
    port::{Endpoint, STATE_ACTIVE, SimPort},
};
use crate::model::{Counter, Guid, NodeKind, PortId};

/// Leaves room after each node GUID for the GUIDs of its ports.
const GUID_STEP: u64 = 0x1000;

/// A device that this host has as an adapter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SimAdapter {
    /// Such as `mlx5_0`.
    pub name: String,
    /// An index into `World::devices`.
    pub device: usize,
    /// Its firmware answers nothing that this host asks it.
    pub is_hung: bool,
}

impl SimAdapter {
    pub fn new(name: impl Into<String>, device: usize) -> Self {
        Self {
            name: name.into(),
            device,
            is_hung: false,
        }
    }
}

/// Every simulated device, and which of them are this host's.
#[derive(Debug, Clone, Default)]
pub(crate) struct World {
    pub devices: Vec<Device>,
    /// This host's adapters. A switch can be one too.
    pub adapters: Vec<SimAdapter>,
    /// Where the default partition is in this host's P_Key tables. The devices are in no other.
    pub pkey_index: u16,
    last_lid: u16,
}

impl World {
    /// Adds a device with the next free GUID and LIDs, and returns its index.
    pub fn add(&mut self, kind: NodeKind, description: &str, port_count: u8) -> usize {
        let index = self.devices.len();
        let guid = GUID_STEP * (index as u64 + 1);
        let mut device = Device::new(guid, kind, description, port_count);
        for number in device.end_port_numbers() {
            self.last_lid += 1;
            device.ports[usize::from(number)].lid = self.last_lid;
        }
        self.devices.push(device);
        index
    }

    /// Makes that device this host's only adapter, and runs the master subnet manager on it.
    pub fn manage_from(mut self, name: &str) -> Self {
        self.adapters = vec![SimAdapter::new("mlx5_0", self.index(name))];
        self.device(name).sm = Some(SimSm {
            state: SimSm::MASTER,
            priority: 15,
            activity: 100,
        });
        self
    }

    /// Cables two ports together. Each is written as `(device index, port number)`.
    pub fn cable(&mut self, (device, port): (usize, u8), (peer, peer_port): (usize, u8)) {
        let near = Endpoint { device, port };
        let far = Endpoint {
            device: peer,
            port: peer_port,
        };
        self.port_at_mut(near).peer = Some(far);
        self.port_at_mut(far).peer = Some(near);
    }

    /// Cables two ports together. Each is written as `(device name, port number)`.
    pub fn plug(&mut self, (name, port): (&str, u8), (peer_name, peer_port): (&str, u8)) {
        self.cable((self.index(name), port), (self.index(peer_name), peer_port));
    }

    /// Pulls the cable out of that port. Both ends count the link going down.
    pub fn unplug(&mut self, name: &str, port: u8) {
        self.on_link(name, port, |end| {
            end.peer = None;
            end.count(Counter::LinkDowned, 1);
        });
    }

    /// Changes both ends of the link on that port.
    pub fn on_link(&mut self, name: &str, port: u8, change: impl Fn(&mut SimPort)) {
        if let Some(peer) = self.port(name, port).peer {
            change(self.port_at_mut(peer));
        }
        change(self.port(name, port));
    }

    /// Where the device with that name is in `devices`.
    pub fn index(&self, name: &str) -> usize {
        let has_name = |device: &Device| {
            let first_word = device.description.split(|&byte| byte == b' ').next();
            first_word == Some(name.as_bytes()) || device.description == name.as_bytes()
        };
        self.devices
            .iter()
            .position(has_name)
            .unwrap_or_else(|| panic!("no device {name}"))
    }

    pub fn device(&mut self, name: &str) -> &mut Device {
        let index = self.index(name);
        &mut self.devices[index]
    }

    pub fn port(&mut self, name: &str, number: u8) -> &mut SimPort {
        &mut self.device(name).ports[usize::from(number)]
    }

    /// What ibmon knows that port by.
    pub fn id(&self, name: &str, port: u8) -> PortId {
        PortId {
            guid: Guid::from(self.devices[self.index(name)].guid),
            port,
        }
    }

    fn port_at_mut(&mut self, end: Endpoint) -> &mut SimPort {
        &mut self.devices[end.device].ports[usize::from(end.port)]
    }

    /// The adapter that this host has under that name, such as `mlx5_0`.
    pub(super) fn adapter_named(&self, wanted: &str) -> Option<&SimAdapter> {
        self.adapters.iter().find(|adapter| adapter.name == wanted)
    }

    /// The P_Key table of this host's ports: other partitions, and then the default one.
    pub(super) fn pkey_table(&self) -> Vec<u16> {
        const FIRST_OTHER_PKEY: u16 = 0x8001;
        const DEFAULT_PKEY: u16 = 0xFFFF;
        let others = (FIRST_OTHER_PKEY..).take(self.pkey_index.into());
        let is_limited =
            |adapter: &SimAdapter| self.devices[adapter.device].end_port(1).is_limited();
        let default = match self.adapters.first().is_some_and(is_limited) {
            true => DEFAULT_PKEY & 0x7FFF,
            false => DEFAULT_PKEY,
        };
        others.chain([default]).collect()
    }

    /// The port by which an SMP arrives, if it gets through from `start` along these hops.
    pub(super) fn follow_route(&self, start: Endpoint, hops: &[u8]) -> Option<Endpoint> {
        let mut at = start;
        for (hop, &exit_number) in hops.iter().enumerate() {
            let device = &self.devices[at.device];
            let exit = device.ports.get(usize::from(exit_number))?;
            let can_send = hop == 0 || device.is_switch();
            if !can_send || exit.is_black_hole {
                return None;
            }
            at = exit.peer?;
        }
        Some(at)
    }

    /// The device that each LID leads to from `start`: a depth-first search over active links.
    pub(super) fn lid_table(&self, start: Endpoint) -> FxHashMap<u16, usize> {
        let mut table = FxHashMap::default();
        let mut is_visited = vec![false; self.devices.len()];
        let mut stack = vec![start];
        while let Some(at) = stack.pop() {
            let device = &self.devices[at.device];
            let end_port = device.end_port(at.port);
            table.insert(end_port.lid, at.device);
            if is_visited[at.device] {
                continue;
            }
            is_visited[at.device] = true;

            let exits = if device.is_switch() {
                &device.ports[1..]
            } else if at == start && !end_port.is_black_hole {
                std::slice::from_ref(end_port)
            } else {
                &[]
            };
            let active_exits = exits.iter().filter(|exit| exit.state == STATE_ACTIVE);
            stack.extend(active_exits.filter_map(|exit| exit.peer));
        }
        table
    }
}
