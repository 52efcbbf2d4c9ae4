//! A test's handle on the simulated fabric, which is also the `Host` that ibmon runs on.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::{
    device::Device,
    port::Endpoint,
    seen::{Fate, Seen},
    shared::{PlannedChange, Shared},
    transport::SimTransport,
    world::World,
};
use crate::mad::{
    MAD_SIZE,
    engine::Transport,
    host::{self, Adapter, DevicePort, Host, LocalPort, PmaAddressing},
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
    fn adapters(&self, _is_excluded: &dyn Fn(&str) -> bool) -> Vec<Adapter> {
        let world = &self.shared.lock().world;
        let mut adapters = Vec::new();
        for adapter in &world.adapters {
            adapters.push(Adapter {
                is_nvlink_bridge: false,
                name: adapter.name.clone(),
                device: Ok(describe(&world.devices[adapter.device], world.pkey_index)),
                is_virtual: false,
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
            .pkey_index(port)
            .map_err(|error| error.to_string())?;
        let adapter_name = port.source.ca.clone();
        let device = self.shared.lock().world.adapter_named(&adapter_name);
        let local_port = Endpoint {
            device: device.ok_or("it is gone")?,
            port: port.source.port,
        };
        let transport =
            SimTransport::new(self.shared.clone(), adapter_name, local_port, pkey_index);
        Ok(Box::new(transport))
    }
}

/// Times are stored to the millisecond, and must round alike in every run.
fn this_second() -> SystemTime {
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::from_secs(since_1970.as_secs())
}

/// The device as libibumad would list it.
fn describe(device: &Device, default_pkey_index: u16) -> host::Device {
    let ports = device.end_port_numbers().map(|number| DevicePort {
        number,
        guid: device.port_guid(number),
        link_layer: device.link_layer.into(),
        phys_state: device.end_port(number).phys_state(number).into(),
        capabilities: 0,
        pkeys: pkey_table(default_pkey_index),
    });
    host::Device {
        node_guid: device.guid,
        ports: ports.collect(),
    }
}

/// A table with the default partition at that index, and other partitions before it.
fn pkey_table(default_index: u16) -> Vec<u16> {
    const FIRST_OTHER_PKEY: u16 = 0x8001;
    const DEFAULT_PKEY: u16 = 0xFFFF;
    let others = (FIRST_OTHER_PKEY..).take(default_index.into());
    others.chain([DEFAULT_PKEY]).collect()
}
