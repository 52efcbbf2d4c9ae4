//! One file for each check.

mod congestion;
mod counter_saturated;
mod duplicate_guid;
mod duplicate_lid;
mod generic_name;
mod link_degraded;
mod link_errors;
mod link_flapping;
mod link_lost;
mod link_not_active;
mod miscabled;
mod node_silent;
mod sm_missing;
mod sm_multiple_masters;
mod sm_no_standby;
mod sm_stalled;
mod uplink_imbalance;

use std::{cmp::Reverse, collections::BTreeSet};

use super::Evidence;
use crate::model::{Finding, Severity};

type Rule = fn(&Evidence) -> Vec<Finding>;

macro_rules! rules {
    ($($name:ident $(unless $($cause:ident)|+)?,)+) => {
        /// Each with the rules whose warning about the same cable says enough. Those come before it.
        const RULES: &[(&str, Rule, &[&str])] = &[$((stringify!($name), $name::check, &[$($(stringify!($cause)),+)?])),+];
        pub(crate) const NAMES: &[&str] = &[$(stringify!($name)),+];
    };
}

// Within a severity, findings are ranked in this order.
rules! {
    sm_missing,
    sm_multiple_masters,
    sm_stalled,
    duplicate_guid,
    duplicate_lid,
    link_lost,
    node_silent,
    link_errors,
    link_flapping,
    link_degraded,
    link_not_active unless link_flapping,
    miscabled unless link_lost | link_degraded,
    congestion unless link_degraded | link_flapping,
    counter_saturated unless link_errors | link_flapping | congestion,
    uplink_imbalance,
    sm_no_standby,
    generic_name,
}

pub(super) fn run_all(evidence: &Evidence) -> Vec<Finding> {
    let (mut all, mut warned, mut ids) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for &(name, rule, causes) in RULES {
        let mut findings = rule(evidence);
        findings.retain(|finding| {
            !causes.iter().any(|&cause| {
                finding
                    .ends
                    .iter()
                    .any(|end| warned.contains(&(cause, end.guid, end.port)))
            })
        });
        findings.sort_by(|a, b| {
            b.severity
                .cmp(&a.severity)
                .then(b.weight.total_cmp(&a.weight))
        });
        for finding in findings
            .into_iter()
            .filter(|finding| ids.insert((name, finding.id.clone())))
        {
            warned.extend(
                finding
                    .ends
                    .iter()
                    .filter(|_| finding.severity > Severity::Info)
                    .map(|end| (name, end.guid, end.port)),
            );
            all.push(Finding {
                id: format!("{name}/{}", finding.id),
                check: name.to_owned(),
                fabric: evidence.fabric.name.clone(),
                ..finding
            });
        }
    }
    all.sort_by_key(|finding| Reverse(finding.severity));
    all
}
