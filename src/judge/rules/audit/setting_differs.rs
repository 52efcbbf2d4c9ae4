//! All alike but these: the ports that are set otherwise than most of their kind.

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{basis::Basis, evidence::Evidence, fault::Fault, rules::listed::Listed},
    model::{Cause, PortId, Severity, first_few},
    query::audit::{Comparison, Setup, comparisons},
};

pub(in crate::judge::rules) fn check(evidence: &Evidence) -> Vec<Fault> {
    if evidence.settings.policy.is_none() {
        return Vec::new();
    }
    let all = comparisons(Setup::of(evidence.fabric));
    all.iter()
        .flat_map(|it| on_exceptions(evidence, it))
        .collect()
}

fn on_exceptions(evidence: &Evidence, comparison: &Comparison) -> Vec<Fault> {
    const MAX_VALUES_NAMED: usize = 3;
    let Comparison { class, variants } = comparison;
    let [usual, others @ ..] = &variants[..] else {
        return Vec::new();
    };
    let odd: Vec<PortId> = others.iter().flat_map(|it| &it.ports).copied().collect();
    let name_of = |&id: &PortId| {
        evidence
            .fabric
            .located(evidence.plant.end_at(id))
            .to_string()
    };
    let mut exceptions = others.iter().take(MAX_VALUES_NAMED).map(|it| {
        let places: Vec<String> = it.ports.iter().map(name_of).collect();
        format!("{} on {}", it.value, first_few(&places))
    });
    let cause = Cause::with_evidence(
        format!(
            "{}: {} on {}, but {}",
            class.setting.title(),
            usual.value,
            class.role.counted(usual.ports.len()),
            exceptions.join(", and ")
        ),
        "if that is not meant, have the subnet manager sweep again (for OpenSM, `pkill -HUP opensm`), and compare the devices' firmware",
        json!({
            "setting": class.setting.to_string(),
            "usual": usual.value.to_string(),
            "usual_count": usual.ports.len(),
            "odd_count": odd.len(),
        }),
    );
    // With no clear majority it is likely to be by design, as a torus's SL2VL is.
    let severity = match usual.ports.len() >= 2 * odd.len() {
        true => Severity::Warning,
        false => Severity::Info,
    };
    let role: &str = class.role.into();
    let bound = class.bound.map(|it| format!("/{it}")).unwrap_or_default();
    let topic = format!("{}/{role}{bound}", class.setting);
    let basis = match class.setting.is_in_tables() {
        true => Basis::Tables,
        false => Basis::Settings,
    };
    let listed = Listed {
        topic: &topic,
        ports: &odd,
        severity,
        cause,
        harms_hosts: true,
        basis: Some(basis),
    };
    listed.faults(evidence)
}
