//! Finding the ports that may have been given a cable, without an SMP for each free port.
//!
//! The subnet manager sends packets over a new link as soon as it finds it. So a port that was down
//! needs a closer look only if its count of received packets has moved.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::ask_pma,
    },
    mad::{
        PmaCapabilities, PmaQuery,
        engine::{Completion, MadClass, Order, Priority},
        read_narrow,
    },
    model::{Counter, Lid, PortId},
};

/// PortRcvPkts of each spare port, when it was last asked. One that is not listed had none.
pub(in crate::collect) type PacketCounts = FxHashMap<PortId, u64>;

pub(in crate::collect) struct SparePort {
    pub id: PortId,
    /// Of its switch.
    pub lid: Lid,
}

pub(in crate::collect) struct SparePorts<'a> {
    ports: Vec<SparePort>,
    counts: &'a mut PacketCounts,
    may_be_up: Vec<PortId>,
}

impl<'a> SparePorts<'a> {
    pub fn new(ports: Vec<SparePort>, counts: &'a mut PacketCounts) -> Self {
        Self {
            ports,
            counts,
            may_be_up: Vec::new(),
        }
    }
}

impl Collector for SparePorts<'_> {
    const SPEC: Spec = Spec {
        name: "spare ports",
        classes: &[MadClass::Pma],
        cadence: Cadence::OnDemand,
        priority: Priority::Foreground,
    };

    /// The ports whose count has moved, or tells nothing.
    type Output = Vec<PortId>;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for (index, spare) in self.ports.iter().enumerate() {
            orders.push(ask_pma(
                spare.lid,
                index,
                PmaQuery::Narrow {
                    port: spare.id.port,
                },
            ));
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, _: &mut Vec<Order>) {
        let id = self.ports[completion.order.tag.index].id;
        let count = completion.result.ok().and_then(|reply| {
            let mut values = read_narrow(&reply, PmaCapabilities::default());
            values.find_map(|(counter, value)| (counter == Counter::RcvPkts).then_some(value))
        });
        let is_still = match count {
            Some(count) if count < u64::from(u32::MAX) => {
                self.counts.insert(id, count).unwrap_or(0) == count
            }
            _ => false,
        };
        if !is_still {
            self.may_be_up.push(id);
        }
    }

    fn finish(self) -> Vec<PortId> {
        self.may_be_up
    }
}
