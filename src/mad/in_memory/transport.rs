//! Carries MADs to the simulated devices and back, as the kernel and the links would.
//!
//! This is a discrete-event simulation. A request is answered as it is sent, and the reply is
//! queued under the time at which it is due. Waiting for it moves the virtual clock to that time.

use std::{
    collections::BTreeMap,
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    firmware,
    layout::{self, get, put},
    pma,
    port::Endpoint,
    seen::{Fate, Load, Recipient, Seen},
    shared::Shared,
    sma,
    world::World,
};
use crate::{
    mad::{
        Destination, Packet,
        engine::{PortLost, Received, SendError, Transport, Tries},
        host::{PmaAddressing, SkipReason},
        transaction_id,
    },
    model::{Counter, Lid, audit::PKey},
};

const ROUND_TRIP: Duration = Duration::from_micros(270);

/// What stands for the kernel's half of each transaction ID.
const KERNEL_TRANSACTION_ID: u32 = 0xABAB_ABAB;

/// When something arrives. Those that are due at one time keep their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    time: Duration,
    sequence: u64,
}

/// What is due at some time.
enum Pending {
    /// A reply or a timeout.
    Arrival {
        received: Received,
        /// Who is still serving the request, if its load is being counted.
        recipient: Option<Recipient>,
    },
    /// The kernel sends a request again.
    Retry(Sent),
}

/// A request that the kernel has taken.
struct Sent {
    to: Destination,
    request: Packet,
    /// This one and those that may follow it.
    tries: Tries,
}

/// How an agent has dealt with a request.
struct Answer {
    device: usize,
    /// The port that the request asks about.
    port: u8,
    status: u16,
}

/// An open port of one of this host's simulated adapters.
pub(super) struct SimTransport {
    shared: Arc<Mutex<Shared>>,
    adapter_name: String,
    local_port: Endpoint,
    addressing: PmaAddressing,
    pkey_index: u16,
    /// The device that each LID leads to.
    lid_table: FxHashMap<u16, usize>,
    /// The version of the world that `lid_table` was made from.
    lid_table_version: Option<u64>,
    /// The routes that a NodeInfo has taken since the record began.
    probed_routes: FxHashSet<Vec<u8>>,
    queue: BTreeMap<Due, Pending>,
    last_sequence: u64,
}

impl SimTransport {
    pub fn new(
        shared: Arc<Mutex<Shared>>,
        adapter_name: String,
        local_port: Endpoint,
        addressing: PmaAddressing,
        pkey_index: u16,
    ) -> Self {
        Self {
            shared,
            adapter_name,
            local_port,
            addressing,
            pkey_index,
            lid_table: FxHashMap::default(),
            lid_table_version: None,
            probed_routes: FxHashSet::default(),
            queue: BTreeMap::new(),
            last_sequence: 0,
        }
    }

    /// Fails once a test has taken the adapter out of the host, or made it hang.
    fn check_adapter(&self, world: &World) -> Result<(), PortLost> {
        let adapter = world.adapter_named(&self.adapter_name);
        match adapter.filter(|adapter| adapter.device == self.local_port.device) {
            None => Err(PortLost("the adapter is gone".into())),
            Some(adapter) if adapter.is_hung => Err(PortLost(format!(
                "the adapter {}",
                SkipReason::Unresponsive
            ))),
            Some(_) => Ok(()),
        }
    }

    /// Turns the request in `mad` into its reply. `None` if it reached nobody who answers.
    fn deliver(&mut self, shared: &mut Shared, to: Destination, mad: &mut [u8]) -> Option<Seen> {
        let attribute = attribute_of(mad);
        let is_set = is_set(mad);
        let answer = match to {
            Destination::Directed => self.deliver_smp(&mut shared.world, mad)?,
            Destination::Pma(lid) => self.deliver_pma(shared, lid, mad)?,
            Destination::Vendor(lid) => self.deliver_vendor(shared, lid, mad)?,
            Destination::Redirected(redirect) => self.deliver_pma(shared, redirect.lid, mad)?,
        };
        let mut status = answer.status;
        if shared.world.devices[answer.device]
            .refuses
            .contains(&attribute)
        {
            status |= layout::STATUS_UNSUPPORTED;
        }
        mad[layout::METHOD] = layout::METHOD_GET_RESPONSE;
        put(&mut mad[layout::STATUS], status);
        put(
            &mut mad[layout::UPPER_TRANSACTION_ID],
            KERNEL_TRANSACTION_ID,
        );
        Some(Seen {
            device: answer.device,
            is_smp: to == Destination::Directed,
            is_set,
            attribute,
            port: answer.port,
            is_redirected: matches!(to, Destination::Redirected(_)),
            load: None,
        })
    }

    fn deliver_smp(&self, world: &mut World, mad: &mut [u8]) -> Option<Answer> {
        assert!(!is_set(mad), "a Set SMP");
        let arrival = world.follow_route(self.local_port, hops_of(mad))?;
        let device = &mut world.devices[arrival.device];
        let end_port = device.end_port_mut(arrival.port);
        let has_wrong_key = end_port.m_key != 0 && end_port.m_key != get(&mad[layout::M_KEY]);
        if has_wrong_key && end_port.protection_level >= 2 {
            end_port.violations[0] = end_port.violations[0].saturating_add(1);
            return None;
        }
        let hides_key = has_wrong_key && end_port.protection_level == 1;
        if device.is_sma_silent {
            return None;
        }
        let attribute = attribute_of(mad);
        if attribute == sma::SM_INFO && device.is_sm_busy {
            return None;
        }
        let modifier = get(&mad[layout::MODIFIER]) as u32;
        let data = &mut mad[layout::SMP_DATA];
        let status = sma::answer(device, arrival.port, attribute, modifier, data);
        if hides_key && attribute == sma::PORT_INFO {
            data[..8].fill(0);
        }
        Some(Answer {
            device: arrival.device,
            port: modifier as u8,
            status: status | layout::STATUS_RETURNING,
        })
    }

    /// The device that a packet for QP1 reaches.
    fn device_at(&mut self, shared: &mut Shared, lid: Lid) -> Option<usize> {
        if self.pkey_index != shared.world.pkey_index {
            return None;
        }
        if self.lid_table_version != Some(shared.world_version) {
            self.lid_table = shared.world.lid_table(self.local_port);
            self.lid_table_version = Some(shared.world_version);
        }
        let index = *self.lid_table.get(&lid.get())?;
        let devices = &mut shared.world.devices;
        let Endpoint { device: own, port } = self.local_port;
        if index == own
            || !devices[own].end_port(port).is_limited()
            || !devices[index].end_port(1).is_limited()
        {
            return Some(index);
        }
        // Both the switch port and the adapter may be the one to drop it, so here both count it.
        let target = devices[index].end_port_mut(1);
        target.violations[1] = target.violations[1].saturating_add(1);
        let peer = target.peer?;
        devices[peer.device].ports[usize::from(peer.port)].count(Counter::XmitConstraintErrors, 1);
        None
    }

    fn deliver_vendor(&mut self, shared: &mut Shared, lid: Lid, mad: &mut [u8]) -> Option<Answer> {
        assert!(!is_set(mad), "a vendor Set");
        shared.vendor_requests += 1;
        let index = self.device_at(shared, lid)?;
        let device = &shared.world.devices[index];
        let ports = device.ports[1..].iter().rev();
        let ports = ports.filter(|port| device.is_switch() || port.lid == lid.get());
        let signals: Vec<_> = ports.map(|port| &port.signal).collect();
        Some(Answer {
            device: index,
            port: 0,
            status: firmware::answer(&device.firmware, &signals, shared.now(), mad)?,
        })
    }

    fn deliver_pma(&mut self, shared: &mut Shared, lid: Lid, mad: &mut [u8]) -> Option<Answer> {
        let index = self.device_at(shared, lid)?;
        let device = &mut shared.world.devices[index];
        if device.is_pma_silent {
            return None;
        }
        let attribute = attribute_of(mad);
        if is_set(mad) {
            pma::set(device, attribute, &mad[layout::PMA_DATA]);
        }
        let data = &mut mad[layout::PMA_DATA];
        Some(Answer {
            device: index,
            port: data[pma::PORT_SELECT],
            status: pma::answer(device, attribute, data),
        })
    }

    /// Who the sender can know to be the recipient of a request that was delivered.
    fn recipient_of(&mut self, world: &World, seen: &Seen, request: &[u8]) -> Recipient {
        if !seen.is_smp {
            return Recipient::Pma(seen.device);
        }
        if seen.attribute == sma::SM_INFO {
            return Recipient::Sm(seen.device);
        }
        let hops = hops_of(request);
        let is_probe = seen.attribute == sma::NODE_INFO && self.probed_routes.insert(hops.to_vec());
        if is_probe
            && let Some((_last_hop, earlier_hops)) = hops.split_last()
            && let Some(neighbour) = world.follow_route(self.local_port, earlier_hops)
        {
            return Recipient::Beyond(neighbour.device);
        }
        Recipient::Sma(seen.device)
    }

    /// The load once one more request goes to that recipient.
    fn load_on(&self, recipient: Recipient) -> Load {
        let mut load = Load {
            recipient,
            at_recipient: 1,
            in_class: 1,
        };
        for pending in self.queue.values() {
            let &Pending::Arrival {
                recipient: Some(other),
                ..
            } = pending
            else {
                continue;
            };
            if other.takes_smps() == recipient.takes_smps() {
                load.in_class += 1;
            }
            if other == recipient {
                load.at_recipient += 1;
            }
        }
        load
    }

    fn schedule(&mut self, time: Duration, pending: Pending) {
        self.last_sequence += 1;
        let due = Due {
            time,
            sequence: self.last_sequence,
        };
        self.queue.insert(due, pending);
    }

    fn enqueue(&mut self, time: Duration, received: Received, recipient: Option<Recipient>) {
        self.schedule(
            time,
            Pending::Arrival {
                received,
                recipient,
            },
        );
    }

    fn try_once(&mut self, shared: &mut Shared, sent: Sent, now: Duration) {
        let mut reply = sent.request.clone();
        let Some(mut seen) = self.deliver(shared, sent.to, reply.bytes_mut()) else {
            return self.retry_or_time_out(sent, now);
        };
        if let Some(record) = &mut shared.record {
            let recipient = self.recipient_of(&shared.world, &seen, sent.request.bytes());
            seen.load = Some(self.load_on(recipient));
            record.push(seen);
        }
        let fate = match &mut shared.tamper {
            Some(tamper) => tamper(&seen, reply.bytes_mut()),
            None => Fate::Arrives,
        };

        let recipient = seen.load.map(|load| load.recipient);
        match fate {
            Fate::Arrives => self.enqueue(now + ROUND_TRIP, Received::Reply(reply), recipient),
            Fate::Late(delay) if delay < sent.tries.total() => {
                self.enqueue(now + delay, Received::Reply(reply), recipient);
            }
            Fate::Twice => {
                self.enqueue(now + ROUND_TRIP, Received::Reply(reply.clone()), None);
                self.enqueue(now + ROUND_TRIP, Received::Reply(reply), None);
            }
            Fate::Lost | Fate::Late(_) => self.retry_or_time_out(sent, now),
            Fate::Vanishes => {}
        }
    }

    fn retry_or_time_out(&mut self, mut sent: Sent, now: Duration) {
        let time = now + sent.tries.timeout;
        if sent.tries.retries == 0 {
            self.enqueue(
                time,
                Received::TimedOut(transaction_id(&sent.request)),
                None,
            );
        } else {
            sent.tries.retries -= 1;
            self.schedule(time, Pending::Retry(sent));
        }
    }
}

impl Transport for SimTransport {
    fn send(&mut self, to: Destination, request: &Packet, tries: Tries) -> Result<(), SendError> {
        let started = Instant::now();
        let lock = self.shared.clone();
        let shared = &mut *lock.lock();
        self.check_adapter(&shared.world).map_err(SendError::Lost)?;

        shared.count_request();
        let request = request.clone();
        self.try_once(shared, Sent { to, request, tries }, shared.now());
        shared.busy += started.elapsed();
        Ok(())
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Received>, PortLost> {
        let lock = self.shared.clone();
        let mut shared = lock.lock();
        self.check_adapter(&shared.world)?;
        let now = shared.now();

        let mut wake_at = now + wait;
        let mut received = None;
        while let Some(first) = self.queue.first_entry()
            && first.key().time <= wake_at
        {
            let due_at = first.key().time;
            match first.remove() {
                Pending::Retry(sent) => self.try_once(&mut shared, sent, due_at),
                Pending::Arrival {
                    received: arrived, ..
                } => {
                    wake_at = due_at.max(now);
                    received = Some(arrived);
                    break;
                }
            }
        }
        shared.virtual_time = wake_at;
        if shared.is_real_time() {
            drop(shared);
            thread::sleep(wake_at - now);
        }
        Ok(received)
    }

    fn is_link_down(&mut self) -> Result<bool, PortLost> {
        let Endpoint { device, port } = self.local_port;
        let world = &self.shared.lock().world;
        Ok(!world.devices[device].end_port(port).is_up(port))
    }

    fn follow_partition(&mut self) -> Result<bool, PortLost> {
        let table = self.shared.lock().world.pkey_table();
        let index = self.addressing.pkey_index(&table);
        let index = index.map_err(|error| PortLost(error.to_string()))?;
        Ok(std::mem::replace(&mut self.pkey_index, index) != index)
    }

    fn pkey(&self) -> Option<PKey> {
        let table = self.shared.lock().world.pkey_table();
        table.get(usize::from(self.pkey_index)).copied().map(PKey)
    }

    fn now(&self) -> Duration {
        self.shared.lock().now()
    }

    fn time(&self) -> SystemTime {
        self.shared.lock().time()
    }
}

fn attribute_of(mad: &[u8]) -> u16 {
    get(&mad[layout::ATTRIBUTE_ID]) as u16
}

fn is_set(mad: &[u8]) -> bool {
    mad[layout::METHOD] == layout::METHOD_SET
}

/// The directed route of an SMP.
fn hops_of(mad: &[u8]) -> &[u8] {
    let count = usize::from(mad[layout::HOP_COUNT]);
    &mad[layout::FIRST_HOP..][..count]
}
