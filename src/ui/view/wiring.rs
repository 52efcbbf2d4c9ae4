//! What is worked out once for each topology, and what is measured on it at each sweep.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{ghosts::with_ghosts, map::Drawing};
use crate::{
    analysis::Structure,
    model::{CounterGroup, Fabric, PortId, Rate, Reading, Severity, Topology},
};

const MOST_DRAWINGS: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Health {
    #[default]
    Ok,
    Unread,
    Warning,
    Critical,
}

/// A link, or a port whose peer is lost or silent. The numbers are `Topology::port_index`.
pub(super) struct Cable {
    pub id: PortId,
    pub near: usize,
    pub far: Option<usize>,
}

pub(super) struct Wiring {
    topology: Weak<Topology>,
    /// With what has just gone.
    pub drawn: Arc<Topology>,
    pub id: String,
    pub shape: String,
    pub cables: Vec<Cable>,
    /// The switch's and the host's port of each host link.
    pub host_ports: Vec<[usize; 2]>,
    drawings: Mutex<Vec<(String, Arc<Drawing>)>>,
}

/// The worse of a link's two ends.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Measure {
    pub health: Health,
    pub utilization: Option<f32>,
    pub stalled: Option<f32>,
    pub wait: Option<f32>,
    pub errors: Option<f32>,
    pub error_total: Option<f32>,
}

impl Measure {
    pub fn worse(self, other: Self) -> Self {
        let max = |a: Option<f32>, b: Option<f32>| if a > b { a } else { b };
        Self {
            health: self.health.max(other.health),
            utilization: max(self.utilization, other.utilization),
            stalled: max(self.stalled, other.stalled),
            wait: max(self.wait, other.wait),
            errors: max(self.errors, other.errors),
            error_total: max(self.error_total, other.error_total),
        }
    }

    fn of(reading: &Reading) -> Self {
        let rate = |rate| Some(reading.rates.as_ref()?.get(rate)? as f32);
        let errors = reading
            .totals_or_counters()
            .iter()
            .filter(|(counter, _)| counter.spec().group == CounterGroup::Errors);
        Self {
            health: Health::Ok,
            utilization: rate(Rate::Utilization),
            stalled: rate(Rate::Stalled),
            wait: rate(Rate::WaitTicks),
            errors: rate(Rate::Errors),
            error_total: errors.map(|(_, count)| count as f32).reduce(|a, b| a + b),
        }
    }
}

pub(super) fn health_of(severity: Severity) -> Health {
    match severity {
        Severity::Info => Health::Ok,
        Severity::Warning => Health::Warning,
        Severity::Critical => Health::Critical,
    }
}

impl Wiring {
    pub fn new(fabric: &Fabric, before: Option<&Self>) -> Self {
        let (topology, mut cables, mut host_ports) = (&fabric.topology, Vec::new(), Vec::new());
        let is_listed_by = |far: PortId, near: PortId| {
            far < near
                && topology
                    .port(far)
                    .and_then(|(node, port)| port.lost_peer().filter(|_| node.is_switch()))
                    .is_some_and(|last| last.id == near)
        };
        for (near, (node, port)) in topology.ports().enumerate() {
            let (id, peer) = (
                node.port_id(port),
                port.remote.and_then(|id| topology.port(id)),
            );
            let far = port.remote.and_then(|id| topology.port_index(id));
            let is_first = match peer.zip(far) {
                Some(((peer, _), far)) => {
                    !peer.is_sharp() && (!node.is_switch(), near) < (!peer.is_switch(), far)
                }
                None => {
                    port.is_up()
                        || node.is_switch()
                            && port
                                .lost_peer()
                                .is_some_and(|last| !is_listed_by(last.id, id))
                }
            };
            cables.extend(is_first.then_some(Cable { id, near, far }));
            host_ports.extend(
                far.filter(|_| peer.is_some_and(|(peer, _)| peer.is_host()))
                    .map(|far| [near, far]),
            );
        }
        Self {
            topology: Arc::downgrade(topology),
            drawn: with_ghosts(topology, before.map(|before| &before.drawn)),
            id: jiff::Timestamp::now().as_nanosecond().to_string(),
            shape: if fabric.is_unreachable() {
                "nothing in sight".to_owned()
            } else {
                Structure::new(topology).describe()
            },
            cables,
            host_ports,
            drawings: Mutex::default(),
        }
    }

    pub fn is_of(&self, fabric: &Fabric) -> bool {
        self.topology.as_ptr() == Arc::as_ptr(&fabric.topology)
    }

    pub fn drawing(&self, fabric: &Fabric, toggle: &str) -> Arc<Drawing> {
        let mut drawings = self.drawings.lock();
        let known = drawings.extract_if(.., |entry| entry.0 == toggle).next();
        drawings.insert(
            0,
            known.unwrap_or_else(|| {
                (
                    toggle.to_owned(),
                    Arc::new(Drawing::new(fabric, &self.drawn, toggle)),
                )
            }),
        );
        drawings.truncate(MOST_DRAWINGS);
        drawings[0].1.clone()
    }

    /// By port index, with both ends of a link alike.
    pub fn measure(&self, fabric: &Fabric) -> Vec<Measure> {
        let mut measures: Vec<_> = fabric
            .readings
            .iter()
            .map(|reading| reading.as_ref().map(Measure::of).unwrap_or_default())
            .collect();
        measures.resize(fabric.topology.port_count(), Measure::default());
        let gaps = fabric
            .gaps
            .iter()
            .map(|gap| (Some(gap.guid), gap.port, Health::Unread));
        let verdict = fabric.verdict();
        let findings = verdict.findings.iter().flat_map(|finding| {
            finding
                .ends
                .iter()
                .map(|end| (end.guid, end.port, health_of(finding.severity)))
        });
        for (index, health) in gaps.chain(findings).filter_map(|(guid, port, health)| {
            Some((
                fabric.topology.port_index(PortId {
                    guid: guid?,
                    port: port?,
                })?,
                health,
            ))
        }) {
            measures[index].health = health.max(measures[index].health);
        }
        for (near, far) in self
            .cables
            .iter()
            .filter_map(|cable| Some((cable.near, cable.far?)))
        {
            let both = measures[near].worse(measures[far]);
            // Each end counts only the errors that it receives.
            let is_half_read = [near, far]
                .iter()
                .any(|&end| measures[end].health > Health::Ok && measures[end].errors.is_none());
            let both = Measure {
                health: both.health.max(if both.error_total.is_none() {
                    Health::Unread
                } else {
                    Health::Ok
                }),
                errors: both.errors.filter(|&errors| errors > 0.0 || !is_half_read),
                ..both
            };
            (measures[near], measures[far]) = (both, both);
        }
        measures
    }
}
