//! The machines and cables that every story is about.
//!
//! Four leaves hang on two spines. leaf1 has this host and a subnet manager, and leaf2 a rack of
//! four hosts with the other manager. Each of four more hosts has an adapter on leaf3 and on leaf4.

use std::{sync::LazyLock, time::Duration};

use crate::{
    app::testing::{Pma, World},
    model::NodeKind,
};

pub(super) static CAST: LazyLock<Cast> = LazyLock::new(Cast::new);

const HOSTS_PER_LEAF: u8 = 4;
const SWITCH_PORTS: u8 = 8;

/// What is switched on and off as one: a switch, or a host with all its adapters.
pub(super) struct Machine {
    pub name: String,
    pub is_switch: bool,
}

impl Machine {
    /// Whether its job is running when its links fall. The others' jobs start later, since a
    /// bounce's finding lasts an hour, and would hide what else the stories try on those cables.
    pub fn is_busy(&self) -> bool {
        ["io3", "io4", "gpu4"].contains(&self.name.as_str())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Plug {
    /// An index into `Cast::machines`.
    pub machine: usize,
    /// An index into `World::devices`.
    pub device: usize,
    pub port: u8,
}

/// Its first end is on a leaf.
pub(super) type Cable = [Plug; 2];

#[derive(Default)]
pub(super) struct Cast {
    pub machines: Vec<Machine>,
    pub cables: Vec<Cable>,
    /// The hosts that may run a subnet manager, the one with the highest priority first.
    pub managers: Vec<Plug>,
    /// The cable of the host that ibmon runs on. It never fails, and nor does the power at its
    /// ends.
    pub own_cable: usize,
    /// As it is before any story.
    pub world: World,
}

impl Cast {
    fn new() -> Self {
        let mut cast = Self::default();
        let spines = ["spine1", "spine2"].map(|name| cast.add_switch(name));
        let leaves = ["leaf1", "leaf2", "leaf3", "leaf4"].map(|name| cast.add_switch(name));
        for (leaf, spine_port) in leaves.into_iter().zip(1..) {
            for (spine, uplink) in spines.into_iter().zip(HOSTS_PER_LEAF + 1..) {
                cast.cables.push([
                    Plug {
                        port: uplink,
                        ..leaf
                    },
                    Plug {
                        port: spine_port,
                        ..spine
                    },
                ]);
            }
        }

        cast.own_cable = cast.cables.len();
        cast.add_host("admin", &leaves[..1], 1);
        let first_manager = cast.add_host("sm1", &leaves[..1], 2);
        let second_manager = cast.add_host("sm2", &leaves[1..2], 1);
        cast.managers = vec![first_manager, second_manager];
        for port in 2..=HOSTS_PER_LEAF {
            cast.add_host(&format!("io{port}"), &leaves[1..2], port);
        }
        for port in 1..=HOSTS_PER_LEAF {
            cast.add_host(&format!("gpu{port}"), &leaves[2..], port);
        }

        for [near, far] in &cast.cables {
            cast.world
                .cable((near.device, near.port), (far.device, far.port));
        }
        cast.world = cast.world.manage_from("admin");
        cast.world.device("admin").sm = None;
        // Every other device has 64-bit counters that miss its errors and falls.
        let own = cast.own_plug().device;
        for (index, device) in cast.world.devices.iter_mut().enumerate() {
            if index % 2 != own % 2 {
                device.pma = Pma::CONNECTX_7;
            }
            // What a story's counters start with is then the wear of a year.
            device.firmware.head_start = Duration::from_hours(365 * 24);
        }
        cast
    }

    fn add_machine(&mut self, name: &str, is_switch: bool) -> usize {
        self.machines.push(Machine {
            name: name.to_owned(),
            is_switch,
        });
        self.machines.len() - 1
    }

    fn add_switch(&mut self, name: &str) -> Plug {
        Plug {
            machine: self.add_machine(name, true),
            device: self.world.add(NodeKind::Switch, name, SWITCH_PORTS),
            port: 0,
        }
    }

    /// It has an adapter on that port of each of those leaves. Returns the last one's port.
    fn add_host(&mut self, name: &str, leaves: &[Plug], port: u8) -> Plug {
        let machine = self.add_machine(name, false);
        for (number, &leaf) in leaves.iter().enumerate() {
            let device = self
                .world
                .add(NodeKind::Ca, &format!("{name} mlx5_{number}"), 1);
            self.cables.push([
                Plug { port, ..leaf },
                Plug {
                    machine,
                    device,
                    port: 1,
                },
            ]);
        }
        self.cables[self.cables.len() - 1][1]
    }

    pub fn is_switch(&self, plug: Plug) -> bool {
        self.machines[plug.machine].is_switch
    }

    pub fn own_plug(&self) -> Plug {
        self.cables[self.own_cable][1]
    }

    pub fn cables_of(&self, machine: usize) -> impl Iterator<Item = usize> {
        let all = 0..self.cables.len();
        all.filter(move |&cable| {
            self.cables[cable]
                .iter()
                .any(|plug| plug.machine == machine)
        })
    }

    pub fn cable_name(&self, cable: usize) -> String {
        let [near, far] = self.cables[cable];
        format!(
            "{}:{}-{}",
            self.machines[near.machine].name, near.port, self.machines[far.machine].name
        )
    }

    /// The index of the device with that node GUID.
    pub fn device_with(&self, guid: u64) -> Option<usize> {
        self.world
            .devices
            .iter()
            .position(|device| device.guid == guid)
    }

    pub fn cable_at(&self, device: usize, port: u8) -> Option<usize> {
        let is_there = |plug: &Plug| plug.device == device && plug.port == port;
        self.cables
            .iter()
            .position(|cable| cable.iter().any(is_there))
    }
}
