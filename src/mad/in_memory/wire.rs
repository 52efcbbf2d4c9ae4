//! Carries MADs to the devices and back, as the kernel and the links would.

use std::{
    collections::BTreeMap,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::{agents, world::World};
use crate::{
    mad::{
        Destination, Packet,
        engine::{PortLost, Received, SendError, Transport},
        host::{Adapter, Device, DevicePort, Host, LocalPort, PmaAddressing, uptime},
    },
    model::NodeKind,
};

const ROUND_TRIP: Duration = Duration::from_micros(270);

/// A request as it arrived.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Seen {
    pub device: usize,
    pub is_smp: bool,
    pub is_set: bool,
    pub attribute: u16,
    /// The modifier or PortSelect.
    pub port: u8,
    pub is_redirected: bool,
    /// How many of its class were in flight with it: in all, and to its device.
    pub in_flight: (usize, usize),
}

/// What happens to a reply. The request has been carried out in any case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Arrives,
    Late(Duration),
    Twice,
    /// The kernel reports a timeout.
    Lost,
    /// The kernel reports nothing at all.
    Vanishes,
}

type Tamper = Box<dyn FnMut(&Seen, &mut [u8; 256]) -> Fate + Send>;

#[derive(Default)]
struct Shared {
    world: World,
    /// Rises with each look at the world, which may change it.
    edition: u64,
    now: Duration,
    is_real_time: bool,
    tamper: Option<Tamper>,
    seen: Option<Vec<Seen>>,
    /// The real time that answering has taken.
    busy: Duration,
}

impl Shared {
    fn now(&self) -> Duration {
        if self.is_real_time {
            uptime()
        } else {
            self.now
        }
    }
}

#[derive(Clone)]
pub(crate) struct Lab(Arc<Mutex<Shared>>);

impl Lab {
    pub fn new(world: World) -> Self {
        Self(Arc::new(Mutex::new(Shared {
            world,
            now: Duration::from_secs(1),
            ..Shared::default()
        })))
    }

    /// For code that also runs on the real clock, such as the daemon's threads.
    pub fn in_real_time(self) -> Self {
        self.0.lock().is_real_time = true;
        self
    }

    pub fn world(&self) -> MappedMutexGuard<'_, World> {
        MutexGuard::map(self.0.lock(), |shared| {
            shared.edition += 1;
            &mut shared.world
        })
    }

    pub fn now(&self) -> Duration {
        self.0.lock().now()
    }

    pub fn pass(&self, seconds: u64) {
        self.0.lock().now += Duration::from_secs(seconds);
    }

    pub fn busy(&self) -> Duration {
        self.0.lock().busy
    }

    /// `tamper` gets each reply before it is sent.
    pub fn tamper(&self, tamper: impl FnMut(&Seen, &mut [u8; 256]) -> Fate + Send + 'static) {
        self.0.lock().tamper = Some(Box::new(tamper));
    }

    /// The requests since the last call. The first call starts the record.
    pub fn take_seen(&self) -> Vec<Seen> {
        self.0.lock().seen.replace(Vec::new()).unwrap_or_default()
    }
}

impl Host for Lab {
    fn adapters(&self, _: &dyn Fn(&str) -> bool) -> Vec<Adapter> {
        let world = &self.0.lock().world;
        let describe = |(name, index): &(String, usize)| {
            let device = &world.devices[*index];
            let numbers = if device.kind == NodeKind::Switch {
                0..1
            } else {
                1..device.jacks.len() as u8
            };
            let ports = numbers.map(|number| DevicePort {
                number,
                guid: device.port_guid(number),
                link_layer: device.link_layer.into(),
                phys_state: if number == 0 || device.end_jack(number).peer.is_some() {
                    5
                } else {
                    2
                },
                capabilities: 0,
                pkeys: (0x8001..)
                    .take(world.pkey_index.into())
                    .chain([0xFFFF])
                    .collect(),
            });
            let device = Ok(Device {
                node_guid: device.guid,
                ports: ports.collect(),
            });
            Adapter {
                name: name.clone(),
                device,
                is_virtual: false,
            }
        };
        world.adapters.iter().map(describe).collect()
    }

    fn open(
        &self,
        port: &LocalPort,
        addressing: PmaAddressing,
    ) -> Result<Box<dyn Transport>, String> {
        let pkey_index = addressing.pkey_index(port)?;
        let adapter = self
            .0
            .lock()
            .world
            .adapters
            .iter()
            .find(|adapter| adapter.0 == port.source.ca)
            .cloned();
        let (adapter, port) = (adapter.ok_or("it is gone")?, port.source.port);
        Ok(Box::new(Wire {
            lab: self.clone(),
            adapter,
            port,
            pkey_index,
            lids: Default::default(),
            queue: BTreeMap::new(),
            sent: 0,
        }))
    }
}

/// With the class and device of a request that is still being served.
type Pending = (Received, Option<(bool, usize)>);

struct Wire {
    lab: Lab,
    adapter: (String, usize),
    port: u8,
    pkey_index: u16,
    lids: (Option<u64>, FxHashMap<u16, (usize, u8)>),
    /// By time of arrival.
    queue: BTreeMap<(Duration, u64), Pending>,
    sent: u64,
}

impl Wire {
    fn follow(&self, world: &World, hops: &[u8]) -> Option<(usize, u8)> {
        hops.iter()
            .enumerate()
            .try_fold((self.adapter.1, self.port), |(index, _), (hop, &exit)| {
                let device = &world.devices[index];
                let jack = device.jacks.get(usize::from(exit))?;
                jack.peer.filter(|_| {
                    !jack.is_black_hole && (hop == 0 || device.kind == NodeKind::Switch)
                })
            })
    }

    /// The request and its reply, unless it reached nobody who answers.
    fn deliver(
        &mut self,
        shared: &mut Shared,
        to: Destination,
        packet: &Packet,
    ) -> Option<(Seen, Packet)> {
        let mut reply = packet.clone();
        let bytes = &mut reply.0;
        let (attribute, is_set) = (u16::from_be_bytes([bytes[16], bytes[17]]), bytes[3] == 2);
        let modifier = u32::from_be_bytes([bytes[20], bytes[21], bytes[22], bytes[23]]);
        let (index, port, status) = match to {
            Destination::Directed => {
                assert!(!is_set, "a Set SMP");
                let (index, arrival) =
                    self.follow(&shared.world, &bytes[129..][..bytes[7].into()])?;
                let device = &shared.world.devices[index];
                let key = device.end_jack(arrival).m_key;
                if device.is_sma_silent || key != 0 && key.to_be_bytes() != bytes[24..32] {
                    return None;
                }
                (
                    index,
                    modifier as u8,
                    0x8000
                        | agents::answer_smp(
                            device,
                            arrival,
                            attribute,
                            modifier,
                            &mut bytes[64..128],
                        ),
                )
            }
            _ if self.pkey_index != shared.world.pkey_index => return None,
            Destination::Pma(lid) | Destination::Redirected(crate::mad::Redirect { lid, .. }) => {
                if self.lids.0 != Some(shared.edition) {
                    self.lids = (
                        Some(shared.edition),
                        shared.world.lid_table((self.adapter.1, self.port)),
                    );
                }
                let index = self.lids.1.get(&lid.get())?.0;
                let device = Some(&mut shared.world.devices[index])
                    .filter(|device| !device.is_pma_silent)?;
                (
                    index,
                    bytes[65],
                    agents::answer_pma(device, is_set, attribute, &mut bytes[64..]),
                )
            }
        };
        let is_refused = shared.world.devices[index].refuses.contains(&attribute);
        bytes[3] = 0x81;
        bytes[4..6].copy_from_slice(
            &(status | if is_refused { agents::UNSUPPORTED } else { 0 }).to_be_bytes(),
        );
        bytes[8..12].copy_from_slice(&[0xAB; 4]);
        let (is_smp, is_redirected) = (
            to == Destination::Directed,
            matches!(to, Destination::Redirected(_)),
        );
        Some((
            Seen {
                device: index,
                is_smp,
                is_set,
                attribute,
                port,
                is_redirected,
                in_flight: (0, 0),
            },
            reply,
        ))
    }

    fn check(&self, shared: &Shared) -> Result<(), PortLost> {
        shared
            .world
            .adapters
            .contains(&self.adapter)
            .then_some(())
            .ok_or_else(|| PortLost("the adapter is gone".into()))
    }

    fn enqueue(&mut self, at: Duration, received: Received, request: Option<&Seen>) {
        self.sent += 1;
        self.queue.insert(
            (at, self.sent),
            (received, request.map(|seen| (seen.is_smp, seen.device))),
        );
    }
}

impl Transport for Wire {
    fn send(
        &mut self,
        to: Destination,
        packet: &Packet,
        timeout: Duration,
    ) -> Result<(), SendError> {
        let (start, lab) = (Instant::now(), self.lab.clone());
        let shared = &mut *lab.0.lock();
        self.check(shared).map_err(SendError::Lost)?;
        let (now, timed_out) = (
            shared.now(),
            Received::TimedOut(crate::mad::transaction_id(packet)),
        );
        let Some((mut seen, mut reply)) = self.deliver(shared, to, packet) else {
            self.enqueue(now + timeout, timed_out, None);
            return Ok(());
        };
        if let Some(log) = &mut shared.seen {
            let alike = self
                .queue
                .values()
                .filter_map(|entry| entry.1)
                .filter(|other| other.0 == seen.is_smp);
            seen.in_flight = (
                1 + alike.clone().count(),
                1 + alike.filter(|other| other.1 == seen.device).count(),
            );
            log.push(seen);
        }
        match shared
            .tamper
            .as_mut()
            .map_or(Fate::Arrives, |tamper| tamper(&seen, &mut reply.0))
        {
            Fate::Arrives => self.enqueue(now + ROUND_TRIP, Received::Reply(reply), Some(&seen)),
            Fate::Late(delay) => self.enqueue(now + delay, Received::Reply(reply), Some(&seen)),
            Fate::Twice => (0..2)
                .for_each(|_| self.enqueue(now + ROUND_TRIP, Received::Reply(reply.clone()), None)),
            Fate::Lost => self.enqueue(now + timeout, timed_out, None),
            Fate::Vanishes => {}
        }
        shared.busy += start.elapsed();
        Ok(())
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Received>, PortLost> {
        let mut shared = self.lab.0.lock();
        self.check(&shared)?;
        let now = shared.now();
        let due = self
            .queue
            .first_key_value()
            .map(|(key, _)| key.0)
            .filter(|&at| at <= now + wait);
        shared.now = due.unwrap_or(now + wait).max(now);
        let pause = shared.is_real_time.then(|| shared.now - now);
        drop(shared);
        pause.into_iter().for_each(thread::sleep);
        Ok(due
            .and_then(|_| self.queue.pop_first())
            .map(|(_, (received, _))| received))
    }

    fn now(&self) -> Duration {
        self.lab.now()
    }
}
