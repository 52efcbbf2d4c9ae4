//! The numbers of each cause, which are a finding's `evidence` in JSON.
//!
//! Scripts read these keys, so they must not change. docs/verdict.md lists them.

use serde_json::{Value, json};

use super::{
    cause::{Cause, CongestedPort, FasterRate, Figures, Hidden, Unreadable, object},
    port_errors::{BitErrorRate, CounterValue, ErrorPattern, PortErrors},
    saturation::SaturatedPort,
};
use crate::model::{
    CableNotes, Doubt, End, HardwareFault, LinkRate, LocalFault, Symptom, plant::Capacity,
};

impl Cause {
    pub fn evidence(&self) -> Figures {
        object(match self {
            Self::PortDisabled { down_for, .. }
            | Self::TrunkDown { down_for }
            | Self::HostAway { down_for } => {
                json!({"links": 1, "down_seconds": down_for.as_secs()})
            }
            Self::HostLinkDown { down_for, links_up } => {
                json!({"links": 1, "links_up": links_up, "down_seconds": down_for.as_secs()})
            }
            Self::SwitchGone {
                down_for,
                links,
                behind,
            }
            | Self::CutOff {
                down_for,
                links,
                behind,
            } => joined(
                of_outage(*links, *behind),
                json!({"down_seconds": down_for.as_secs()}),
            ),
            Self::HostsAway { hosts, down_for } => {
                json!({"host_count": hosts, "down_seconds": down_for.as_secs()})
            }
            Self::Unreadable { what, .. } => of_unreadable(what),
            Self::LinkErrors {
                ports,
                ports_downstream,
                ..
            } => json!({
                "ports": Value::from_iter(ports.iter().map(of_errors)),
                "ports_downstream": ports_downstream,
            }),
            Self::Flapping {
                failures, seconds, ..
            } => json!({"falls": failures, "seconds": seconds}),
            Self::WithSymptom { cause, symptom } => {
                joined(symptom.evidence().into(), cause.evidence().into())
            }
            Self::SlowLink { rate, faster } => of_slow_link(*rate, faster),
            Self::LinkNotActive { .. } => json!({"links": 1}),
            Self::Congested { ports, .. } => {
                json!({"ports": Value::from_iter(ports.iter().map(of_congestion))})
            }
            Self::ErrorCountersSaturated { ports } => {
                json!({"ports": Value::from_iter(ports.iter().map(of_saturation))})
            }
            Self::BeyondCounters { last_seen, ports } => joined(
                Value::Object(last_seen.evidence()),
                json!({"saturated": Value::from_iter(ports.iter().map(of_saturation))}),
            ),
            Self::RoutineCountersSaturated { ports, .. } => json!({"port_count": ports}),
            Self::FailedBurnIn(cable) => json!({
                "errors": cable.errors(),
                "falls": cable.falls(),
                "discards": cable.discards(),
                "cleared": cable.ends.iter().any(|end| end.doubt == Some(Doubt::Cleared)),
            }),
            Self::Local(LocalFault::TooFewPorts { good, expected }) => {
                json!({ "port_count": good, "expected_ports": expected })
            }
            Self::Local(LocalFault::NewErrors { rises, seconds }) => {
                json!({ "rises": by_name(rises), "seconds": seconds })
            }
            Self::Local(LocalFault::Flapping { falls }) => json!({ "falls": falls }),
            Self::Route(fault) => fault.evidence(),
            Self::Local(_) => json!({}),
            Self::Signal { symptoms } => of_symptoms(symptoms),
            Self::Bounced { falls, period } => {
                json!({"falls": falls, "seconds": period.length().as_secs_f64()})
            }
            Self::OnCable { cause, notes } => {
                joined(Value::Object(cause.evidence()), of_notes(notes))
            }
            Self::UplinksDown { capacity, .. } => of_capacity(*capacity),
            Self::Starved { capacity, cause } => {
                joined(Value::Object(cause.evidence()), of_capacity(*capacity))
            }
            Self::Hardware { faults } => of_hardware(faults),
            Self::OffPattern(miscabling) => json!({
                "agreeing": miscabling.agreement.agreeing,
                "compared": miscabling.agreement.compared,
            }),
            Self::SlowTogether { links, .. } => json!({ "links": links }),
            Self::NoLid { ports } => json!({ "port_count": ports }),
            Self::OnHostLinks {
                worst,
                links,
                hosts,
            } => joined(
                worst.evidence().into(),
                json!({"links": links, "host_count": hosts}),
            ),
            Self::Worded(words) => words.evidence.clone().into(),
            Self::Miscabled { .. } => json!({}),
        })
    }
}

/// Where both objects have a key, the second's value is kept.
fn joined(first: Value, second: Value) -> Value {
    object(first).into_iter().chain(object(second)).collect()
}

fn at_port(end: &End, figures: Value) -> Value {
    joined(json!({"guid": end.guid, "port": end.port}), figures)
}

fn of_outage(links: usize, hidden: Hidden) -> Value {
    json!({"links": links, "switches": hidden.switches, "host_count": hidden.hosts})
}

fn of_unreadable(what: &Unreadable) -> Value {
    match what {
        Unreadable::Peer { .. } | Unreadable::BeyondOwnPort { .. } => json!({"links": 1}),
        Unreadable::KnownSwitch { links, behind } | Unreadable::KnownSwitches { links, behind } => {
            of_outage(*links, *behind)
        }
        Unreadable::ProbableSwitch { links } => json!({"links": links}),
        Unreadable::Switch { .. } => json!({"switches": 1}),
        Unreadable::Adapter { .. } => json!({"adapters": 1}),
        Unreadable::Places { count } => json!({"port_count": count}),
        Unreadable::RestOfFile => json!({}),
        Unreadable::ManyAdapters { adapters } => json!({"adapters": adapters}),
    }
}

fn by_name(values: &[CounterValue]) -> Value {
    values
        .iter()
        .map(|each| (each.counter.name(), each.value))
        .collect()
}

fn of_errors(port: &PortErrors) -> Value {
    let figures = match &port.pattern {
        ErrorPattern::Rising {
            rises,
            seconds,
            bit_error_rate,
            ..
        } => joined(
            json!({"rises": by_name(rises), "seconds": seconds}),
            of_bit_error_rate(*bit_error_rate),
        ),
        ErrorPattern::SinceBoot {
            counts,
            uptime_seconds,
            bit_error_rate,
            ..
        } => joined(
            json!({"rises": by_name(counts), "seconds": uptime_seconds, "since_boot": true}),
            of_bit_error_rate(*bit_error_rate),
        ),
        ErrorPattern::OverThreshold { counters, .. } => {
            let values = counters
                .iter()
                .map(|each| (each.counter.name(), each.value));
            let limits = counters
                .iter()
                .map(|each| (each.counter.name(), each.limit));
            json!({"counters": Value::from_iter(values), "limits": Value::from_iter(limits)})
        }
        ErrorPattern::Old { counts, .. } => json!({"counters": by_name(counts)}),
    };
    at_port(&port.end, figures)
}

fn of_bit_error_rate(rate: Option<BitErrorRate>) -> Value {
    match rate {
        Some(BitErrorRate::FarOverLimit { estimate }) => json!({"bit_error_rate": estimate}),
        Some(BitErrorRate::OverLimit { estimate, limit }) => {
            json!({"bit_error_rate": estimate, "limit": limit})
        }
        Some(BitErrorRate::WithinLimit { limit }) => json!({"limit": limit}),
        Some(BitErrorRate::TooFewToTell) | None => json!({}),
    }
}

fn of_slow_link(rate: LinkRate, faster: &[FasterRate]) -> Value {
    let mut figures = Figures::new();
    figures.insert("data_rate_bps".to_owned(), rate.bps().into());
    for reason in faster {
        let (key, rate) = match *reason {
            FasterRate::OfSiblings { rate, .. } => ("siblings_bps", rate),
            FasterRate::Earlier(rate) => ("earlier_bps", rate),
            FasterRate::Supported(rate) => ("supported_bps", rate),
            FasterRate::Enabled(rate) => ("enabled_bps", rate),
        };
        figures.insert(key.to_owned(), rate.bps().into());
    }
    figures.into()
}

fn of_congestion(port: &CongestedPort) -> Value {
    let mut figures = json!({});
    if let Some(pressure) = port.back_pressure {
        figures = json!({
            "utilization": pressure.sending,
            "stalled": pressure.stalled,
            "ports_held_up": pressure.ports_held_up,
        });
    }
    if let Some(discards) = &port.discards {
        figures = joined(
            figures,
            json!({"discards": discards.packets, "seconds": discards.seconds}),
        );
    }
    at_port(&port.end, figures)
}

fn of_saturation(port: &SaturatedPort) -> Value {
    at_port(
        &port.end,
        json!({"saturated": Vec::from_iter(port.counters)}),
    )
}

fn of_symptoms(symptoms: &[Symptom]) -> Value {
    json!({ "signal": Vec::from_iter(symptoms.iter().map(Symptom::evidence)) })
}

fn of_notes(notes: &CableNotes) -> Value {
    let mut figures = json!({});
    if !notes.serials.is_empty() {
        figures["serials"] = json!(notes.serials);
    }
    if let Some(time) = notes.failed_repair {
        figures["repaired"] = json!(time);
    }
    if let Some(length) = notes.length_m {
        figures["length_m"] = json!(length);
    }
    if let Some(fall) = &notes.last_down {
        figures["last_down"] = json!(fall.last_down);
    }
    figures
}

fn of_hardware(faults: &[HardwareFault]) -> Value {
    let mut figures = json!({});
    let mut slow_fans = Vec::new();
    for fault in faults {
        match fault {
            HardwareFault::Hot { celsius, limit } => {
                figures = json!({ "temperature_c": celsius, "limit": limit })
            }
            HardwareFault::SlowFan { index, .. } => slow_fans.push(index),
        }
    }
    if !slow_fans.is_empty() {
        figures["slow_fans"] = json!(slow_fans);
    }
    figures
}

fn of_capacity(capacity: Capacity) -> Value {
    json!({"uplinks_left": capacity.left, "uplinks_by_design": capacity.by_design})
}
