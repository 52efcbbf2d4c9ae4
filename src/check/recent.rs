//! The errors of the last minutes, and the link failures of the last hour. A healthy port costs nothing.

use std::collections::{BTreeMap, VecDeque};

use super::Settings;
use crate::model::{Counter, Fabric, Node, PortId, Reading};

pub(super) const FLAP_WINDOW_SECONDS: f64 = 3600.0;
const SLOT_SECONDS: f64 = 30.0;

const KEPT: [Counter; 8] = [
    Counter::LinkDowned,
    Counter::SymbolErrors,
    Counter::RcvErrors,
    Counter::LinkErrorRecovery,
    Counter::LocalLinkIntegrityErrors,
    Counter::ExcessiveBufferOverruns,
    Counter::RcvRemotePhysicalErrors,
    Counter::XmitDiscards,
];

struct Slot {
    opened: f64,
    closed: f64,
    rises: [u32; KEPT.len()],
}

#[derive(Default)]
pub(super) struct Recent {
    /// The seconds that have been watched.
    clock: f64,
    ports: BTreeMap<PortId, VecDeque<Slot>>,
}

fn has_bounced(reading: &Reading) -> bool {
    reading.rates.as_ref().is_some_and(|rates| rates.rise(Counter::LinkDowned) > 0 || rates.was_cleared)
}

impl Recent {
    /// Returns the seconds since the last sweep.
    pub fn add(&mut self, fabric: &Fabric, settings: &Settings) -> f64 {
        let intervals =
            fabric.read_ports().filter_map(|(_, _, reading)| Some(reading.rates.as_ref()?.seconds));
        let elapsed = intervals.reduce(f64::min).unwrap_or(0.0);
        self.clock += elapsed;
        for (node, port, reading) in fabric.read_ports() {
            let Some(rates) = reading.rates.as_ref().filter(|rates| rates.rises.is_some()) else { continue };
            let mut rises = KEPT.map(|counter| u32::try_from(rates.rise(counter)).unwrap_or(u32::MAX));
            // A link makes errors while it goes down and trains, and hosts reboot all the time.
            let peer = port.remote.and_then(|id| fabric.topology.node(id.guid));
            let is_host_link = node.is_host() || peer.is_none_or(Node::is_host);
            let is_reboot = rises[0] > 0
                || node.is_host() && rates.was_cleared
                || peer.is_some_and(Node::is_host)
                    && port.remote.and_then(|id| fabric.reading(id)).is_some_and(has_bounced);
            if is_host_link && is_reboot {
                rises[1..].fill(0);
            }
            let slots = self.ports.entry(node.port_id(port)).or_default();
            match slots.back_mut().filter(|last| self.clock - last.opened < SLOT_SECONDS) {
                Some(last) => {
                    last.closed = self.clock;
                    last.rises.iter_mut().zip(rises).for_each(|(sum, rise)| *sum = sum.saturating_add(rise));
                }
                None => slots.push_back(Slot { opened: self.clock, closed: self.clock, rises }),
            }
        }
        let window = |slot: &Slot| {
            settings.error_window.as_secs_f64().max(if slot.rises[0] > 0 { FLAP_WINDOW_SECONDS } else { 0.0 })
        };
        self.ports.retain(|_, slots| {
            slots.retain(|slot| self.clock - slot.closed < window(slot));
            !slots.is_empty()
        });
        elapsed
    }

    /// The ports that have counted anything.
    pub fn ports(&self) -> impl Iterator<Item = PortId> {
        self.ports.keys().copied()
    }

    pub fn rise(&self, id: PortId, counter: Counter, window: f64) -> u64 {
        let Some((slots, column)) = self.ports.get(&id).zip(KEPT.iter().position(|&kept| kept == counter))
        else {
            return 0;
        };
        slots
            .iter()
            .filter(|slot| self.clock - slot.closed < window)
            .map(|slot| u64::from(slot.rises[column]))
            .sum()
    }

    /// How much of `window` was watched. One interval between two runs may be longer than it.
    pub fn seconds(&self, reading: Option<&Reading>, window: f64) -> f64 {
        reading
            .and_then(|reading| reading.rates.as_ref())
            .map_or(0.0, |rates| rates.seconds)
            .max(self.clock.min(window))
    }
}
