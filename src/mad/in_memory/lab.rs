//! A test's handle on the simulated fabric, which is also the `Host` that ibmon runs on.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{
    device::Device,
    port::{Endpoint, STATE_DOWN, SimPort},
    seen::{Fate, Seen},
    shared::{PlannedChange, Shared},
    transport::SimTransport,
    world::World,
};
use crate::{
    mad::{
        MAD_SIZE,
        engine::Transport,
        host::{
            self, Adapter, DevicePort, Host, LocalPort, OwnPort, PmaAddressing, PortFilter,
            SkipReason,
        },
    },
    model::{PortId, Source},
};

/// A `World` with a clock. Its clones all share them.
#[derive(Clone)]
pub(crate) struct Lab {
    shared: Arc<Mutex<Shared>>,
}

impl Lab {
    pub fn new(world: World) -> Self {
        let shared = Shared {
            world,
            virtual_time: Duration::from_secs(1),
            virtual_epoch: Some(this_second()),
            ..Shared::default()
        };
        Self {
            shared: Arc::new(Mutex::new(shared)),
        }
    }

    /// For code that also runs on the real clock, such as the daemon's threads.
    pub fn in_real_time(self) -> Self {
        self.shared.lock().virtual_epoch = None;
        self
    }

    /// Locks the world, to look at it or to change it. No MAD moves until the guard is dropped.
    pub fn world(&self) -> MappedMutexGuard<'_, World> {
        let mut shared = self.shared.lock();
        shared.world_version += 1;
        MutexGuard::map(shared, |shared| &mut shared.world)
    }

    pub fn now(&self) -> Duration {
        self.shared.lock().now()
    }

    /// Changes the world once that many more requests have been sent.
    pub fn after_requests(&self, requests: u32, change: impl FnOnce(&mut World) + Send + 'static) {
        self.shared.lock().planned = Some(PlannedChange {
            requests_left: requests,
            change: Box::new(change),
        });
    }

    /// Makes that change now, if there have been too few requests for it.
    pub fn catch_up(&self) {
        self.shared.lock().make_planned_change();
    }

    /// Moves the virtual clock on.
    pub fn pass(&self, seconds: u64) {
        self.shared.lock().virtual_time += Duration::from_secs(seconds);
    }

    /// Steps the wall clock, and not the time since boot.
    pub fn step_clock(&self, seconds: i64) {
        let step = Duration::from_secs(seconds.unsigned_abs());
        if let Some(epoch) = &mut self.shared.lock().virtual_epoch {
            *epoch = if seconds < 0 {
                *epoch - step
            } else {
                *epoch + step
            };
        }
    }

    /// The real time that answering has taken, which a benchmark does not count as ibmon's.
    pub fn busy(&self) -> Duration {
        self.shared.lock().busy
    }

    /// From here on, `tamper` gets each reply before it is sent. It may change the bytes.
    pub fn tamper(&self, tamper: impl FnMut(&Seen, &mut [u8; MAD_SIZE]) -> Fate + Send + 'static) {
        self.shared.lock().tamper = Some(Box::new(tamper));
    }

    /// The requests since the last call. The first call starts the record.
    pub fn take_seen(&self) -> Vec<Seen> {
        let record = &mut self.shared.lock().record;
        record.replace(Vec::new()).unwrap_or_default()
    }

    pub fn take_vendor_requests(&self) -> usize {
        std::mem::take(&mut self.shared.lock().vendor_requests)
    }
}

impl Host for Lab {
    fn adapters(&self, _filter: &PortFilter) -> Vec<Adapter> {
        let world = &self.shared.lock().world;
        let mut adapters = Vec::new();
        for adapter in &world.adapters {
            let name = adapter.name.clone();
            let device = &world.devices[adapter.device];
            adapters.push(if adapter.is_hung {
                let ports = identify_ports(&name, device);
                Adapter::unread(name, SkipReason::Unresponsive, ports)
            } else {
                Adapter {
                    is_nvlink_bridge: false,
                    name,
                    device: Ok(describe(device, &world.pkey_table())),
                    is_virtual: false,
                }
            });
        }
        adapters
    }

    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String> {
        let pkey_index = addressing
            .pkey_index(&port.pkeys)
            .map_err(|error| error.to_string())?;
        let adapter_name = port.source.ca.clone();
        let world = &self.shared.lock().world;
        let adapter = world.adapter_named(&adapter_name).ok_or("it is gone")?;
        let local_port = Endpoint {
            device: adapter.device,
            port: port.source.port,
        };
        let shared = self.shared.clone();
        let transport = SimTransport::new(shared, adapter_name, local_port, addressing, pkey_index);
        Ok(Box::new(transport))
    }
}

/// Times are stored to the millisecond, and must round alike in every run.
fn this_second() -> SystemTime {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::from_secs(since_1970.as_secs())
}

/// The device as libibumad would list it.
fn describe(device: &Device, pkeys: &[u16]) -> host::Device {
    let ports = device.end_port_numbers().map(|number| DevicePort {
        number,
        guid: device.port_guid(number),
        link_layer: device.link_layer.into(),
        state: logical_state(device.end_port(number), number).into(),
        phys_state: device.end_port(number).phys_state(number).into(),
        capabilities: 0,
        pkeys: pkeys.to_vec(),
    });
    host::Device {
        node_guid: device.guid,
        ports: ports.collect(),
    }
}

fn logical_state(port: &SimPort, number: u8) -> u8 {
    if port.is_up(number) {
        port.state
    } else {
        STATE_DOWN
    }
}

/// The device's ports as sysfs lists them without its help.
fn identify_ports(name: &str, device: &Device) -> Vec<OwnPort> {
    let identify = |port| OwnPort {
        source: Source {
            ca: name.to_owned(),
            port,
        },
        id: PortId {
            guid: device.guid.into(),
            port,
        },
        guid: device.port_guid(port).into(),
    };
    device.end_port_numbers().map(identify).collect()
}
