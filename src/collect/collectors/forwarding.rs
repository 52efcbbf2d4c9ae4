//! Every switch's linear forwarding table.
//!
//! SwitchInfo tells how far a table reaches. Below that, only the blocks that hold an adapter's LID
//! are read, so sparse LIDs cost nothing. A switch has one request out at a time.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::EndPort,
    },
    mad::{
        Request, SmpQuery, SwitchInfo,
        engine::{Completion, MadClass, Order, Priority},
    },
    model::{Failure, ForwardingTable, ForwardingTables, LIDS_PER_BLOCK, Lid, Topology},
};

pub(in crate::collect) struct Forwarding {
    switches: Vec<Switch>,
    /// The lowest adapter LID of each block that has one, in rising order.
    wanted: Vec<Lid>,
}

struct Switch {
    end_port: EndPort,
    table: ForwardingTable,
    /// An index into `wanted`.
    next_block: usize,
}

impl Forwarding {
    pub fn new(end_ports: &[EndPort], topology: &Topology) -> Self {
        let adapter_ports = topology.all_ports().filter(|end| end.node.is_host());
        let lids: BTreeSet<Lid> = adapter_ports.flat_map(|end| end.port.lids()).collect();
        let mut wanted = Vec::from_iter(lids);
        wanted.dedup_by_key(|lid| lid.get() / LIDS_PER_BLOCK);

        let switches = end_ports.iter().filter(|end_port| end_port.is_switch());
        let switches = switches.map(|end_port| Switch {
            end_port: end_port.clone(),
            table: ForwardingTable::default(),
            next_block: 0,
        });
        Self {
            switches: switches.collect(),
            wanted,
        }
    }

    /// How many answers a whole round has.
    pub fn request_count(&self) -> usize {
        self.switches.len() * (1 + self.wanted.len())
    }

    fn block_count(&self) -> usize {
        self.wanted
            .last()
            .map_or(0, |lid| usize::from(lid.get() / LIDS_PER_BLOCK) + 1)
    }

    fn next_order(&mut self, index: usize) -> Option<Order> {
        let switch = &mut self.switches[index];
        let lid = *self.wanted.get(switch.next_block)?;
        if lid.get() > switch.table.top_lid()? {
            return None;
        }
        switch.next_block += 1;
        Some(switch.end_port.ask(index, SmpQuery::Forwarding(lid)))
    }
}

impl Collector for Forwarding {
    const SPEC: Spec = Spec {
        name: "forwarding tables",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: Priority::Discovery,
    };

    type Output = ForwardingTables;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for (index, switch) in self.switches.iter().enumerate() {
            orders.push(switch.end_port.ask(index, SmpQuery::SwitchInfo));
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let index = completion.order.tag.index;
        let block_count = self.block_count();
        let table = &mut self.switches[index].table;
        match (completion.result, completion.order.request) {
            (
                Ok(reply),
                Request::Smp {
                    query: SmpQuery::Forwarding(lid),
                    ..
                },
            ) => {
                table.set_block(lid, reply.data());
            }
            (Ok(reply), _) => {
                *table = ForwardingTable::up_to(SwitchInfo::decode(&reply).top_lid, block_count);
            }
            (Err(failure), _) => {
                let is_refusal = matches!(failure, Failure::Refused(_));
                table.failure = Some(failure);
                // A switch that is silent or busy is left alone.
                if !is_refusal {
                    return;
                }
            }
        }
        orders.extend(self.next_order(index));
    }

    fn finish(self) -> Self::Output {
        let switches = self.switches.into_iter();
        switches
            .map(|switch| (switch.end_port.id.guid, switch.table))
            .collect()
    }
}
