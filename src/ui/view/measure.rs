//! The health, load and errors of every link, worked out afresh from each sweep.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{cables::Cable, health::Health};
use crate::model::{CounterGroup, Fabric, Finding, PortId, Rate, Reading, Verdict};

/// How a port is doing, or the worst of several ports. What was not read is `None`.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Measure {
    pub health: Health,
    /// The share of the data rate in use, from 0 to 1.
    pub utilization: Option<f32>,
    /// The share of time spent waiting for credit, from 0 to 1.
    pub stalled: Option<f32>,
    /// Ticks of PortXmitWait per second.
    pub wait: Option<f32>,
    /// Errors per second.
    pub errors: Option<f32>,
    /// The sum of all error counters.
    pub error_total: Option<f32>,
}

impl Measure {
    /// That of a link with neither end in sight.
    pub(super) fn unseen() -> Self {
        Self {
            health: Health::Unread,
            ..Self::default()
        }
    }

    /// The worse of the two in each respect.
    pub(super) fn worse(self, other: Self) -> Self {
        Self {
            health: self.health.max(other.health),
            utilization: greater(self.utilization, other.utilization),
            stalled: greater(self.stalled, other.stalled),
            wait: greater(self.wait, other.wait),
            errors: greater(self.errors, other.errors),
            error_total: greater(self.error_total, other.error_total),
        }
    }

    /// What the counters alone say. Health comes from gaps and findings.
    pub(super) fn of_reading(reading: &Reading) -> Self {
        let rate = |rate| Some(reading.rates.as_ref()?.get(rate)? as f32);
        let error_total = reading
            .totals_or_counters()
            .iter()
            .filter(|(counter, _)| counter.spec().group == CounterGroup::Errors)
            .map(|(_, count)| count as f32)
            .reduce(|sum, count| sum + count);
        Self {
            health: Health::Ok,
            utilization: rate(Rate::Utilization),
            stalled: rate(Rate::Stalled),
            wait: rate(Rate::WaitTicks),
            errors: rate(Rate::Errors),
            error_total,
        }
    }

    /// A link is as bad as the worse of its ends, and has the errors of both.
    fn of_link(near: Self, far: Self) -> Self {
        let sum = |ends: [Option<f32>; 2]| ends.into_iter().flatten().sum1();
        let mut link = Self {
            errors: sum([near.errors, far.errors]),
            error_total: sum([near.error_total, far.error_total]),
            ..near.worse(far)
        };
        if link.error_total.is_none() {
            link.health.worsen_to(Health::Unread);
        }
        // Each end counts only the errors that it receives, so one clean end proves nothing.
        let has_errors = link.errors.is_some_and(|errors| errors > 0.0);
        if !has_errors && (near.may_hide_errors() || far.may_hide_errors()) {
            link.errors = None;
        }
        link
    }

    fn may_hide_errors(self) -> bool {
        self.health > Health::Ok && self.errors.is_none()
    }
}

/// Any known value is greater than an unknown one.
fn greater(a: Option<f32>, b: Option<f32>) -> Option<f32> {
    if a > b { a } else { b }
}

/// By `Topology::port_index`, with both ends of a link alike.
pub(super) fn measure_ports(fabric: &Fabric, verdict: &Verdict, cables: &[Cable]) -> Vec<Measure> {
    let mut measures: Vec<Measure> = fabric
        .readings
        .iter()
        .map(|reading| {
            reading
                .as_ref()
                .map(Measure::of_reading)
                .unwrap_or_default()
        })
        .collect();
    // There are no readings at all if no counters were asked for.
    measures.resize(fabric.topology.port_count(), Measure::default());

    mark_gaps(&mut measures, fabric);
    mark_findings(&mut measures, fabric, verdict);

    for cable in cables {
        if let Some(far) = cable.far {
            let link = Measure::of_link(measures[cable.near], measures[far]);
            measures[cable.near] = link;
            measures[far] = link;
        }
        if !cable.further_lanes.is_empty() {
            let ends = [cable.near].into_iter().chain(cable.far);
            let ports = ends.chain(cable.further_lanes.iter().copied());
            let of_ports = ports.clone().map(|port| measures[port]);
            let whole = of_ports.fold(Measure::default(), Measure::worse);
            for port in ports {
                measures[port] = whole;
            }
        }
    }
    measures
}

/// By `Topology::port_index`. Of the past only the findings are kept.
pub(super) fn measure_past(fabric: &Fabric, verdict: &Verdict) -> Vec<Measure> {
    // The bar above the map names the breaks in a period that was watched in part.
    let is_watched = verdict
        .period
        .as_ref()
        .is_some_and(|it| it.watched_seconds > 0.0);
    let without_finding = match is_watched {
        true => Measure::default(),
        false => Measure::unseen(),
    };
    let mut measures = vec![without_finding; fabric.topology.port_count()];
    let plant = fabric.plant();
    for Finding {
        impact, severity, ..
    } in &verdict.findings
    {
        // The map shows each host where it is now, which may be the port of another's fault.
        let has_another_host = |id: PortId| {
            let peer = plant.peer_of(id).filter(|it| !impact.ports.contains(it));
            let host = peer.and_then(|it| plant.host_of(it.guid));
            host.is_some_and(|host| !impact.hosts.contains(host))
        };
        for &id in impact.ports.iter().filter(|&&id| !has_another_host(id)) {
            mark(&mut measures, fabric, id, (*severity).into());
        }
    }
    measures
}

fn mark_gaps(measures: &mut [Measure], fabric: &Fabric) {
    for gap in &fabric.gaps {
        if let Some(port) = gap.port {
            let guid = gap.guid;
            mark(measures, fabric, PortId { guid, port }, Health::Unread);
        }
    }
}

fn mark_findings(measures: &mut [Measure], fabric: &Fabric, verdict: &Verdict) {
    for finding in &verdict.findings {
        for &id in &finding.impact.ports {
            mark(measures, fabric, id, finding.severity.into());
        }
    }
}

/// Worsens the health of that port, if it is in sight.
fn mark(measures: &mut [Measure], fabric: &Fabric, id: PortId, health: Health) {
    if let Some(index) = fabric.topology.port_index(id) {
        measures[index].health.worsen_to(health);
    }
}
