//! The small answers that the web page and `ibmon top` are made of. They are no stable interface.

mod ghosts;
mod links;
mod map;
#[cfg(test)]
mod tests;
mod wiring;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub(crate) use links::{LinkView, NodeView, Row, Rows, Sort};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};
pub(crate) use wiring::Health;
use wiring::Wiring;

use crate::{
    model::{Fabric, Guid, PortId, Rate, Verdict},
    output::writer::{BoardReader, staleness, verdict_of},
    state::history::History,
};

const MOST_FINDINGS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Query {
    /// The first, if `None`.
    pub fabric: Option<String>,
    pub guid: Option<Guid>,
    pub port: Option<u8>,
    pub sort: Sort,
    pub reverse: bool,
    pub filter: String,
    /// The chassis to open or close against the default, as numbers with dots between.
    pub toggle: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    pub host: String,
    pub interval: f64,
    pub stale: Option<String>,
    pub fabrics: Vec<FabricStatus>,
    pub verdict: Verdict,
    pub findings_left_out: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FabricStatus {
    pub name: String,
    pub sequence: u64,
    /// It changes with the topology.
    pub wiring: String,
    pub age: f64,
    pub shape: String,
    pub links: usize,
    /// Bytes per second that the hosts send.
    pub traffic: Option<f64>,
}

pub(crate) struct Views {
    board: BoardReader,
    history: Arc<History>,
    interval: Duration,
    /// By fabric. Made when first asked for, so a daemon that nobody looks at has none.
    wirings: Mutex<BTreeMap<String, Arc<Wiring>>>,
}

impl Views {
    pub fn new(board: BoardReader, history: Arc<History>, interval: Duration) -> Self {
        Self {
            board,
            history,
            interval,
            wirings: Mutex::default(),
        }
    }

    fn wiring(&self, fabric: &Fabric) -> Arc<Wiring> {
        let mut wirings = self.wirings.lock();
        let wiring = match wirings.remove(&fabric.name) {
            Some(known) if known.is_of(fabric) => known,
            before => Arc::new(Wiring::new(fabric, before.as_deref())),
        };
        wirings.entry(fabric.name.clone()).or_insert(wiring).clone()
    }

    fn status(&self) -> Status {
        let board = self.board.borrow().clone();
        self.wirings
            .lock()
            .retain(|name, _| board.contains_key(name));
        let fabrics = board.values().map(|published| {
            let (fabric, wiring) = (&published.fabric, self.wiring(&published.fabric));
            FabricStatus {
                name: fabric.name.clone(),
                sequence: published.sequence,
                wiring: wiring.id.clone(),
                age: published.at.elapsed().as_secs_f64(),
                shape: wiring.shape.clone(),
                links: wiring
                    .cables
                    .iter()
                    .filter(|cable| cable.far.is_some())
                    .count(),
                traffic: wiring
                    .host_ports
                    .iter()
                    .filter_map(|ends| {
                        let rate = |side: usize, rate| {
                            fabric
                                .readings
                                .get(ends[side])?
                                .as_ref()?
                                .rates
                                .as_ref()?
                                .get(rate)
                        };
                        rate(0, Rate::ReceiveBytes).or(rate(1, Rate::TransmitBytes))
                    })
                    .reduce(|a, b| a + b),
            }
        });
        let mut verdict = verdict_of(&board, self.interval);
        let findings_left_out = verdict
            .findings
            .drain(verdict.findings.len().min(MOST_FINDINGS)..)
            .count();
        let stale = staleness(&board, self.interval).map(str::to_owned);
        Status {
            host: crate::output::format::host_name(),
            interval: self.interval.as_secs_f64(),
            stale,
            fabrics: fabrics.collect(),
            verdict,
            findings_left_out,
        }
    }

    /// `None` if there is no such view, fabric, node or port.
    pub fn answer(&self, view: &str, query: &Query) -> Option<Value> {
        if view == "status" {
            return to_value(self.status()).ok();
        }
        let board = self.board.borrow().clone();
        let fabric = &query
            .fabric
            .as_ref()
            .map_or(board.values().next(), |name| board.get(name))?
            .fabric;
        let wiring = self.wiring(fabric);
        match view {
            "links" => to_value(links::rows(fabric, &wiring, query)),
            "node" => to_value(links::node(fabric, &wiring, query.guid?)?),
            "link" => to_value(links::link(
                fabric,
                &wiring,
                &self.history,
                PortId {
                    guid: query.guid?,
                    port: query.port?,
                },
            )?),
            "search" => to_value(links::search(fabric, &wiring, &query.filter)),
            "map" => Ok(map::shapes(&wiring.drawing(fabric, &query.toggle))),
            "paint" => Ok(map::paint(
                fabric,
                &wiring,
                &wiring.drawing(fabric, &query.toggle),
            )),
            _ => return None,
        }
        .ok()
    }
}
