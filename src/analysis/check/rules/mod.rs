//! The rules: one file for each check, and the table that runs them.
//!
//! A rule looks at the `Evidence` and returns a `Draft` for each thing that it finds. To add one,
//! give it a file, a row in `RULES`, a `CheckKind`, and a `Cause` with its summary and advice.

mod congestion;
mod counter_saturated;
mod discards;
mod duplicate_guid;
mod duplicate_lid;
mod generic_name;
mod hardware;
mod link_degraded;
mod link_errors;
mod link_flapping;
mod link_lost;
mod link_not_active;
mod link_signal;
mod miscabled;
mod monitor_state;
mod node_silent;
mod off_pattern;
mod sm_missing;
mod sm_multiple_masters;
mod sm_no_standby;
mod sm_stalled;
mod uplink_imbalance;

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    cable_notes::add_cable_notes,
    causes::{fold_into_flapping, merge_host_links},
    draft::Draft,
    evidence::Evidence,
    found::Found,
    slow_together::merge_slow_links,
};
use crate::model::{CheckKind, End, Guid, Severity};

struct Rule {
    kind: CheckKind,
    check: fn(&Evidence) -> Vec<Draft>,
    /// The checks whose warning about the same place says enough. They must come before it.
    explained_by: &'static [CheckKind],
}

/// Within a severity, findings are ranked in this order.
const RULES: &[Rule] = &[
    Rule {
        kind: CheckKind::MonitorState,
        check: monitor_state::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::SmMissing,
        check: sm_missing::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::SmMultipleMasters,
        check: sm_multiple_masters::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::SmStalled,
        check: sm_stalled::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::DuplicateGuid,
        check: duplicate_guid::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::DuplicateLid,
        check: duplicate_lid::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::LinkLost,
        check: link_lost::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::NodeSilent,
        check: node_silent::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::LinkErrors,
        check: link_errors::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::LinkFlapping,
        check: link_flapping::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::LinkDegraded,
        check: link_degraded::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::LinkSignal,
        check: link_signal::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::Hardware,
        check: hardware::faults,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::LinkNotActive,
        check: link_not_active::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::Miscabled,
        check: miscabled::check,
        explained_by: &[CheckKind::LinkLost, CheckKind::LinkDegraded],
    },
    Rule {
        kind: CheckKind::Miscabled,
        check: off_pattern::miscabled,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::Congestion,
        check: congestion::check,
        explained_by: &[CheckKind::LinkDegraded, CheckKind::LinkFlapping],
    },
    Rule {
        kind: CheckKind::CounterSaturated,
        check: counter_saturated::check,
        explained_by: &[
            CheckKind::LinkErrors,
            CheckKind::LinkFlapping,
            CheckKind::Congestion,
        ],
    },
    Rule {
        kind: CheckKind::UplinkImbalance,
        check: off_pattern::missing_trunks,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::UplinkImbalance,
        check: uplink_imbalance::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::PhyUnread,
        check: hardware::unread,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::FirmwareMixed,
        check: hardware::mixed_firmware,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::SmNoStandby,
        check: sm_no_standby::check,
        explained_by: &[],
    },
    Rule {
        kind: CheckKind::GenericName,
        check: generic_name::check,
        explained_by: &[],
    },
];

/// All that is found, whichever shard reports it: one for each cause, and the worst first.
pub(super) fn run_all(evidence: &Evidence) -> Vec<Found> {
    let mut warnings = Warnings::default();
    let mut ids = BTreeSet::new();
    let mut found = Vec::new();
    for rule in RULES {
        let mut drafts = (rule.check)(evidence);
        drafts.retain(|draft| !warnings.explain(rule, draft));
        drafts.sort_by(|a, b| a.rank().worst_first(b.rank()));
        for draft in drafts {
            let each = Found::new(evidence, rule.kind.clone(), draft);
            // Of several drafts about one subject, the worst is kept.
            if ids.insert(each.id.clone()) {
                warnings.add(rule, &each.draft);
                found.push(each);
            }
        }
    }
    fold_into_flapping(&mut found);

    let found = merge_host_links(evidence, found);
    let mut found = merge_slow_links(evidence, found);
    add_cable_notes(evidence, &mut found);
    let position = |each: &Found| RULES.iter().position(|rule| rule.kind == each.check);
    found.sort_by(|a, b| {
        let by_severity = Reverse(a.draft.severity).cmp(&Reverse(b.draft.severity));
        by_severity
            .then_with(|| position(a).cmp(&position(b)))
            .then(b.draft.weight.total_cmp(&a.draft.weight))
    });
    found
}

/// The places that the rules so far have warned of.
#[derive(Default)]
struct Warnings {
    places: BTreeSet<WarnedPlace>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct WarnedPlace {
    check: &'static CheckKind,
    guid: Option<Guid>,
    port: Option<u8>,
}

impl WarnedPlace {
    fn new(check: &'static CheckKind, end: &End) -> Self {
        Self {
            check,
            guid: end.guid,
            port: end.port,
        }
    }
}

impl Warnings {
    fn add(&mut self, rule: &'static Rule, draft: &Draft) {
        if draft.severity > Severity::Info {
            for end in &draft.ends {
                self.places.insert(WarnedPlace::new(&rule.kind, end));
            }
        }
    }

    /// Whether that draft is only a symptom of something that has been warned of.
    fn explain(&self, rule: &Rule, draft: &Draft) -> bool {
        rule.explained_by.iter().any(|check| {
            let mut ends = draft.ends.iter();
            ends.any(|end| self.places.contains(&WarnedPlace::new(check, end)))
        })
    }
}
