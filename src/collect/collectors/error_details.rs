//! Asking the few ports whose errors have just risen what kind of errors they were.
//!
//! The attributes are optional: PortRcvErrorDetails, PortXmitDiscardDetails, and the FEC counters
//! in PortExtendedSpeedsCounters.

use std::{sync::Arc, time::Duration};

use rustc_hash::FxHashSet;

use crate::{
    collect::{
        collector::{Cadence, Collector, Spec},
        comparison::NotablePort,
        end_port::{EndPort, ask_pma},
        measurement::{Measurement, SweepView},
    },
    mad::{
        DetailQuery, PmaQuery, Request, SmpQuery,
        engine::{Completion, MadClass, Order, Priority},
        is_reed_solomon,
    },
    model::{ErrorDetail, Measurements, PortId, Speed},
};

/// The most ports that one sweep asks.
const MAX_PORTS: usize = 32;

pub(super) struct ErrorDetails {
    end_ports: Arc<[EndPort]>,
    ports: Vec<PortToAsk>,
    found: Found,
}

struct PortToAsk {
    /// An index into `end_ports`.
    end_port: usize,
    notable: NotablePort,
    fec: Fec,
}

/// What is known of a link's forward error correction, whose counters have a layout for each kind.
#[derive(Clone, Copy)]
enum Fec {
    /// Links below FDR have none.
    Absent,
    FireCode,
    /// PortInfoExtended will tell whether it is Reed-Solomon.
    Unknown,
}

pub(super) struct Found {
    details: Vec<PortDetail>,
    /// What was refused or left unanswered. It is not asked again before the next discovery.
    refusals: FxHashSet<Refusal>,
    discovery: u64,
}

struct PortDetail {
    port: PortId,
    detail: ErrorDetail,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Refusal {
    end_port: PortId,
    query: DetailQuery,
}

impl Measurement for ErrorDetails {
    fn new(sweep: &SweepView, last: Option<&Found>) -> Self {
        let notable = sweep.notable_ports.iter();
        let with_errors = notable.filter(|port| port.has_new_errors || port.has_new_discards);
        let ports = with_errors.take(MAX_PORTS);
        let refusals = match last {
            Some(last) if last.discovery == sweep.discovery => last.refusals.clone(),
            _ => FxHashSet::default(),
        };
        Self {
            end_ports: sweep.end_ports.clone(),
            ports: ports.filter_map(|&port| port_to_ask(sweep, port)).collect(),
            found: Found {
                details: Vec::new(),
                refusals,
                discovery: sweep.discovery,
            },
        }
    }

    fn report(found: &Found, measurements: &mut Measurements) {
        for PortDetail { port, detail } in &found.details {
            let measured = measurements.ports.entry(*port).or_default();
            measured.error_details.push(*detail);
        }
    }
}

fn port_to_ask(sweep: &SweepView, notable: NotablePort) -> Option<PortToAsk> {
    let mut targets = sweep.targets.iter();
    let target = targets.find(|target| target.has_port(notable.id))?;
    let end_port = target.end_port;
    let speed = sweep.topology.find_port(notable.id)?.port.speed;
    let counts_reed_solomon = sweep
        .pma_capabilities
        .get(&target.lid)
        .is_some_and(|capabilities| capabilities.has_reed_solomon());
    let tells_fec_mode = sweep.end_ports[end_port]
        .info
        .is_some_and(|info| info.capabilities.has_port_info_extended());
    let fec = if speed.is_none_or(|speed| speed < Speed::Fdr) {
        Fec::Absent
    } else if counts_reed_solomon && tells_fec_mode {
        Fec::Unknown
    } else {
        Fec::FireCode
    };
    Some(PortToAsk {
        end_port,
        notable,
        fec,
    })
}

impl ErrorDetails {
    fn refusal(&self, end_port: usize, query: DetailQuery) -> Refusal {
        let end_port = self.end_ports[end_port].id;
        Refusal { end_port, query }
    }

    fn ask(&self, end_port: usize, port: u8, query: DetailQuery) -> Option<Order> {
        if self.found.refusals.contains(&self.refusal(end_port, query)) {
            return None;
        }
        let lid = self.end_ports[end_port].lid()?;
        Some(ask_pma(lid, end_port, PmaQuery::Details { port, query }))
    }

    fn ask_about_fec(&self, end_port: usize, port: u8, fec: Fec) -> Option<Order> {
        match fec {
            Fec::Absent => None,
            Fec::FireCode => {
                let is_reed_solomon = false;
                self.ask(end_port, port, DetailQuery::Fec { is_reed_solomon })
            }
            Fec::Unknown => {
                Some(self.end_ports[end_port].ask(end_port, SmpQuery::PortInfoExtended { port }))
            }
        }
    }
}

impl Collector for ErrorDetails {
    const SPEC: Spec = Spec {
        name: "error details",
        classes: &[MadClass::Pma, MadClass::Smp],
        cadence: Cadence::EverySweep,
        priority: Priority::Foreground,
    };

    type Output = Found;

    fn start(&mut self, orders: &mut Vec<Order>) {
        for target in &self.ports {
            let end_port = target.end_port;
            let port = target.notable.id.port;
            if target.notable.has_new_errors {
                orders.extend(self.ask(end_port, port, DetailQuery::ReceiveErrors));
                orders.extend(self.ask_about_fec(end_port, port, target.fec));
            }
            if target.notable.has_new_discards {
                orders.extend(self.ask(end_port, port, DetailQuery::Discards));
            }
        }
    }

    fn on_completion(&mut self, completion: Completion, _: Duration, orders: &mut Vec<Order>) {
        let Completion { order, result } = completion;
        let end_port = order.tag.index;
        match order.request {
            Request::Smp {
                query: SmpQuery::PortInfoExtended { port },
                ..
            } => {
                if let Ok(reply) = result
                    && let Some(is_reed_solomon) = is_reed_solomon(&reply)
                {
                    orders.extend(self.ask(end_port, port, DetailQuery::Fec { is_reed_solomon }));
                }
            }
            Request::Pma {
                query: PmaQuery::Details { port, query },
                ..
            } => {
                let reply = match result {
                    Ok(reply) if DetailQuery::is_echoed(port, &reply) => reply,
                    _ => {
                        self.found.refusals.insert(self.refusal(end_port, query));
                        return;
                    }
                };
                let guid = self.end_ports[end_port].id.guid;
                for detail in query.decode(&reply) {
                    let port = PortId { guid, port };
                    self.found.details.push(PortDetail { port, detail });
                }
            }
            _ => {}
        }
    }

    fn finish(self) -> Found {
        self.found
    }
}
