//! A cable whose bit error rate, light or temperature shows that it is failing, though FEC may still
//! hide that from the standard counters.

use std::cmp::Reverse;

use strum::IntoEnumIterator;

use crate::{
    judge::{
        basis::Basis,
        evidence::Evidence,
        fault::{Fault, Owner},
        settings::PhyLimits,
    },
    model::{
        BitCounts, Cause, Direction, End, ErrorStage, LanePowers, Module, Phy, PortId, PortRef,
        Severity, Sign, Symptom,
    },
};

/// Fewer errors than this say little about a rate. And if this many were to be expected at the
/// limit, then none shows with 95% confidence that the rate is below it.
const ERRORS_TO_TELL: u64 = 3;
/// An interval is short, so it takes more errors to blame a link by it alone.
const ERRORS_IN_INTERVAL: u64 = 10;
const TIMES_LIMIT_FOR_CRITICAL: f64 = 1e3;
/// A link is worsening at this many times its average, once it is within a tenth of the limit.
const TIMES_AVERAGE_FOR_WORSENING: f64 = 100.0;

/// Counters that were cleared this shortly before a new cable was seen were cleared by its link.
const SECONDS_TO_NOTICE_A_SWAP: f64 = 600.0;

struct Observation {
    severity: Severity,
    sign: Sign,
}

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    if evidence.fabric.measurements.ports.is_empty() {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for link in &evidence.cables {
        let mut observed = Vec::new();
        for end in link.ends() {
            observed.extend(
                observations_at(evidence, end)
                    .into_iter()
                    .map(|each| (end, each)),
            );
        }
        observed.sort_by_key(|(_, each)| Reverse(each.severity));
        let Some((worst_end, worst)) = observed.first() else {
            continue;
        };
        let symptoms = observed.iter().map(|(end, each)| Symptom {
            end: End::at(*end),
            sign: each.sign.clone(),
        });
        let cause = Cause::Signal {
            symptoms: symptoms.collect(),
        };
        let link = evidence.link_of(link.near.id()).unwrap_or(*link);
        let fault = Fault::on_link(link, worst.severity, cause)
            .with_weight(weight_of(&worst.sign))
            .with_owner(Owner::Reader(worst_end.id()))
            .resting_on(
                observed
                    .iter()
                    .map(|(end, each)| basis_of(evidence, end.id(), &each.sign)),
            );
        faults.push(fault);
    }
    faults
}

fn basis_of(evidence: &Evidence, port: PortId, sign: &Sign) -> Basis {
    let module = evidence.fabric.measurements.module(port);
    match sign {
        Sign::Dim { .. } => Basis::Light(port),
        Sign::Hot { .. } => Basis::ModuleTemperature(port),
        Sign::ErrorRate { .. } | Sign::Worsening { .. } | Sign::Recovered { .. } => {
            Basis::BitErrors {
                port,
                over_interval: sign.takes_two_readings(),
                serial: module.and_then(Module::serial),
            }
        }
    }
}

fn weight_of(sign: &Sign) -> f64 {
    match sign {
        Sign::ErrorRate { rate, limit, .. } => rate / limit,
        _ => 1.0,
    }
}

fn observations_at(evidence: &Evidence, end: PortRef) -> Vec<Observation> {
    let limits = &evidence.settings.phy;
    let measurements = &evidence.fabric.measurements;
    let module = measurements.module(end.id());
    let mut observations = Vec::new();
    if let Some(phy) = measurements.phy(end.id()) {
        let of_rates =
            ErrorStage::iter().filter_map(|stage| judge_rate(phy, stage, limits, module));
        // Each stage's errors are among those of the one before, so the worst stage tells it all.
        observations.extend(of_rates.min_by_key(|each| Reverse(each.severity)));
    }
    if let Some(module) = module {
        observations.extend(judge_light(module));
        observations.extend(judge_temperature(module, limits));
    }
    observations
}

fn judge_rate(
    phy: &Phy,
    stage: ErrorStage,
    limits: &PhyLimits,
    module: Option<&Module>,
) -> Option<Observation> {
    let limit = match stage {
        ErrorStage::Raw => limits.raw_ber?,
        ErrorStage::Effective => limits.effective_ber,
        ErrorStage::Symbol => limits.symbol_ber,
    };
    let over_limit = |rate: f64, seconds: Option<f64>| Observation {
        severity: if rate >= TIMES_LIMIT_FOR_CRITICAL * limit {
            Severity::Critical
        } else {
            Severity::Warning
        },
        sign: Sign::ErrorRate {
            stage,
            rate,
            limit,
            seconds,
        },
    };
    let has_errors = |counts: &BitCounts, fewest: u64| {
        counts.errors(stage).is_none_or(|errors| errors >= fewest)
    };
    let telling_interval = phy
        .interval
        .filter(|interval| has_errors(interval, ERRORS_IN_INTERVAL));
    let recent = telling_interval.and_then(|interval| interval.rate(stage));
    if let Some(rate) = recent.filter(|&rate| rate > limit) {
        return Some(over_limit(
            rate,
            phy.interval.map(|interval| interval.seconds),
        ));
    }

    // The device's average may be mostly the old cable's.
    let replaced = module.and_then(|module| module.replaced);
    let includes_old_cable = replaced.is_some_and(|replaced| {
        let age = phy.time.since(replaced).as_secs_f64();
        phy.counts
            .is_none_or(|counts| counts.seconds > age + SECONDS_TO_NOTICE_A_SWAP)
    });
    if includes_old_cable {
        let own = module?
            .since_replaced
            .as_ref()
            .filter(|own| has_errors(own, ERRORS_TO_TELL))?;
        let rate = own.rate(stage).filter(|&rate| rate > limit)?;
        let has_recovered = phy
            .interval
            .is_some_and(|interval| is_clean(&interval, stage, rate, limit));
        return (!has_recovered).then(|| over_limit(rate, Some(own.seconds)));
    }
    let average = phy.average(stage)?;
    if average > limit
        && phy
            .counts
            .is_none_or(|counts| has_errors(&counts, ERRORS_TO_TELL))
    {
        if phy
            .interval
            .is_some_and(|interval| is_clean(&interval, stage, average, limit))
        {
            return Some(Observation {
                severity: Severity::Info,
                sign: Sign::Recovered { stage, average },
            });
        }
        return Some(over_limit(average, None));
    }

    let rate = recent?;
    let is_worsening = rate >= TIMES_AVERAGE_FOR_WORSENING * average && 10.0 * rate >= limit;
    (stage == ErrorStage::Effective && is_worsening).then_some(Observation {
        severity: Severity::Warning,
        sign: Sign::Worsening { rate, average },
    })
}

/// Whether the interval is within the limit, and long enough that at the old rate it would not be.
fn is_clean(interval: &BitCounts, stage: ErrorStage, average: f64, limit: f64) -> bool {
    let expected_errors = interval.bits as f64 * average;
    let is_far_fewer = interval.errors(stage).is_some_and(|errors| {
        2.0 * errors.saturating_add(ERRORS_TO_TELL) as f64 <= expected_errors
    });
    is_far_fewer && interval.rate(stage).is_some_and(|rate| rate <= limit)
}

fn judge_light(module: &Module) -> Vec<Observation> {
    let limits = module.limits.unwrap_or_default();
    let dim = |direction: Direction, powers: &Option<LanePowers>, limit: Option<f64>| {
        let (powers, limit) = (powers.as_ref()?, limit?);
        let lanes: Vec<usize> = (0..powers.len())
            .filter(|&lane| powers[lane] < limit)
            .collect();
        let dbm = lanes.iter().map(|&lane| powers[lane]).reduce(f64::min)?;
        Some(Observation {
            severity: Severity::Warning,
            sign: Sign::Dim {
                direction,
                lanes,
                dbm,
                limit,
            },
        })
    };
    let sent = dim(
        Direction::Sends,
        &module.tx_power_dbm,
        limits.tx_power_low_dbm,
    );
    let received = dim(
        Direction::Receives,
        &module.rx_power_dbm,
        limits.rx_power_low_dbm,
    );
    sent.into_iter().chain(received).collect()
}

/// At its own alarm level a module may shut its lasers off.
fn judge_temperature(module: &Module, limits: &PhyLimits) -> Option<Observation> {
    let celsius = module.temperature_c?;
    let (severity, limit) = match module.limits.and_then(|limits| limits.temperature_high_c) {
        Some(alarm) if celsius >= alarm => (Severity::Critical, alarm),
        _ if celsius > limits.module_temperature_c => {
            (Severity::Warning, limits.module_temperature_c)
        }
        _ => return None,
    };
    Some(Observation {
        severity,
        sign: Sign::Hot { celsius, limit },
    })
}
