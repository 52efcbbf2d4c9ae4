//! One round of reading the tables. A device has one request out at a time, and one that does not
//! answer is asked nothing more.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use rustc_hash::FxHashMap;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        end_port::EndPort,
    },
    mad::{
        PKEYS_PER_BLOCK, Packet, RoutingCapabilities, SmpQuery, adaptive_levels_in,
        engine::{Completion, MadClass, Order, Priority},
        has_private_tables_on, pkeys_in, sl_to_vl_in,
    },
    model::{
        Failure, Node, PortId, PortRef, Topology,
        audit::{PortTables, Routing},
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TableScope {
    /// The P_Key and SL2VL tables.
    pub of_ports: bool,
    /// It takes NVIDIA's own attributes.
    pub routing: bool,
}

pub(in crate::collect) struct TableReader<const IS_BACKGROUND: bool> {
    end_ports: Arc<[EndPort]>,
    /// For each end port. The first is the one that has been sent.
    questions: Vec<VecDeque<Question>>,
    tables: FxHashMap<PortId, PortTables>,
}

#[derive(Clone, Copy)]
struct Question {
    port: u8,
    query: SmpQuery,
}

impl<const IS_BACKGROUND: bool> TableReader<IS_BACKGROUND> {
    pub fn new(
        end_ports: Arc<[EndPort]>,
        topology: &Topology,
        scope: TableScope,
        is_wanted: &dyn Fn(PortRef) -> bool,
    ) -> Self {
        let questions_for = |end_port: &EndPort| {
            let mut questions = Vec::new();
            let active = end_port.ports_in(topology).filter(|it| it.port.is_active());
            for end in active.filter(|&it| scope.of_ports && is_wanted(it)) {
                let port = end.port.number;
                let queries = queries_about(end_port, end, topology).into_iter();
                questions.extend(queries.map(|query| Question { port, query }));
            }
            // These come last, since a switch may meet them with silence.
            let node = topology.node(end_port.id.guid);
            if scope.routing && node.is_some_and(|it| it.is_switch() && it.is_nvidias()) {
                questions.push(of_switch(SmpQuery::RoutingCapabilities));
            }
            VecDeque::from(questions)
        };
        Self {
            questions: end_ports.iter().map(questions_for).collect(),
            end_ports,
            tables: FxHashMap::default(),
        }
    }

    pub fn request_count(&self) -> usize {
        self.questions.iter().map(VecDeque::len).sum()
    }

    fn next_order(&self, index: usize) -> Option<Order> {
        let question = self.questions[index].front()?;
        Some(self.end_ports[index].ask(index, question.query))
    }

    fn tables_at(&mut self, index: usize, port: u8) -> &mut PortTables {
        let guid = self.end_ports[index].id.guid;
        self.tables.entry(PortId { guid, port }).or_default()
    }

    fn on_reply(&mut self, index: usize, question: Question, reply: &Packet) {
        let tables = self.tables_at(index, question.port);
        match question.query {
            SmpQuery::PKeys { .. } => {
                let partitions = tables.partitions.get_or_insert_default();
                partitions.extend(pkeys_in(reply));
            }
            SmpQuery::SlToVl { .. } => tables.sl_to_vl = Some(sl_to_vl_in(reply)),
            SmpQuery::AdaptiveRouting => {
                tables.routing.adaptive_levels = Some(adaptive_levels_in(reply));
            }
            SmpQuery::PrivateTables => {
                tables.routing.private_tables = Some(has_private_tables_on(reply));
            }
            SmpQuery::RoutingCapabilities => {
                self.on_capabilities(index, RoutingCapabilities::decode(reply));
            }
            _ => {}
        }
    }

    /// What a switch is unable to do is off.
    fn on_capabilities(&mut self, index: usize, capabilities: RoutingCapabilities) {
        let mut routing = Routing::STANDARD;
        if capabilities.has_adaptive_routing {
            routing.adaptive_levels = None;
            self.questions[index].push_back(of_switch(SmpQuery::AdaptiveRouting));
        }
        if capabilities.has_private_tables {
            routing.private_tables = None;
            self.questions[index].push_back(of_switch(SmpQuery::PrivateTables));
        }
        self.tables_at(index, 0).routing = routing;
    }

    fn on_failure(&mut self, index: usize, question: Question, failure: &Failure) {
        let is_of_partitions = |it: &Question| matches!(it.query, SmpQuery::PKeys { .. });
        let mut lost = vec![question];
        if !matches!(failure, Failure::Refused(_)) {
            lost.extend(std::mem::take(&mut self.questions[index]));
        } else if is_of_partitions(&question) {
            self.questions[index].retain(|it| it.port != question.port || !is_of_partitions(it));
        } else {
            // All else is optional.
            return;
        }
        for question in lost {
            let tables = self.tables_at(index, question.port);
            tables.error = Some(failure.to_string());
            tables.partitions.take_if(|_| is_of_partitions(&question));
        }
    }
}

fn of_switch(query: SmpQuery) -> Question {
    Question { port: 0, query }
}

fn queries_about(end_port: &EndPort, end: PortRef, topology: &Topology) -> Vec<SmpQuery> {
    let peer = topology.link_at(end.id()).map(|link| link.far.node);
    if end.node.is_sharp() || peer.is_some_and(Node::is_sharp) {
        return Vec::new();
    }
    // An adapter answers for the port that it is asked through.
    let port = if end.node.is_switch() {
        end.port.number
    } else {
        0
    };
    let mut queries = Vec::new();
    if end.node.is_host() || peer.is_some_and(Node::is_host) {
        let blocks = 0..end_port.partition_entries.div_ceil(PKEYS_PER_BLOCK);
        queries.extend(blocks.map(|block| SmpQuery::PKeys { port, block }));
    }
    if end.node.is_switch() {
        // There is a table for each pair of ports, so one way in stands for all.
        let mut ways_in = end
            .node
            .ports
            .iter()
            .filter(|it| it.is_active() && it.number != port);
        let input = ways_in.next().map_or(0, |it| it.number);
        queries.push(SmpQuery::SlToVl {
            input,
            output: port,
        });
    } else if end_port
        .info
        .is_some_and(|it| it.capabilities.maps_service_levels())
    {
        queries.push(SmpQuery::SlToVl {
            input: 0,
            output: 0,
        });
    }
    queries
}

impl<const IS_BACKGROUND: bool> Collector for TableReader<IS_BACKGROUND> {
    const SPEC: Spec = Spec {
        name: "audit",
        classes: &[MadClass::Smp],
        cadence: Cadence::OnDemand,
        priority: match IS_BACKGROUND {
            true => Priority::Background,
            false => Priority::Discovery,
        },
    };

    type Output = FxHashMap<PortId, PortTables>;

    /// Switches have the most to tell, so they go first.
    fn start(&mut self, orders: &mut Vec<Order>) {
        let mut indexes: Vec<usize> = (0..self.end_ports.len()).collect();
        indexes.sort_by_key(|&index| !self.end_ports[index].is_switch());
        orders.extend(
            indexes
                .into_iter()
                .filter_map(|index| self.next_order(index)),
        );
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let index = completion.order.tag.index;
        let Some(question) = self.questions[index].pop_front() else {
            return;
        };
        match completion.result {
            Ok(reply) => self.on_reply(index, question, &reply),
            Err(failure) => self.on_failure(index, question, &failure),
        }
        orders.extend(self.next_order(index));
    }

    fn finish(self) -> Self::Output {
        self.tables
    }
}
