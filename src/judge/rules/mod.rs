//! The rules, the functions that group their faults, and the table that says all else about a check.
//!
//! A rule looks at the `Evidence` and returns a `Fault` for each cable or node that is wrong. It
//! needs to know nothing of other sweeps, other checks, silences, hosts or jobs.

mod audit;
mod congestion;
mod counter_saturated;
mod discards;
mod drain;
mod duplicate_guid;
mod duplicate_lid;
mod generic_name;
mod hardware;
mod host_links;
mod key_violations;
mod lanes;
mod link_bounced;
mod link_degraded;
mod link_errors;
mod link_flapping;
mod link_lost;
mod link_not_active;
mod link_signal;
mod listed;
mod miscabled;
mod monitor_state;
mod node_silent;
mod off_pattern;
mod outage_links;
mod partition_drops;
mod slow_together;
mod sm_missing;
mod sm_multiple_masters;
mod sm_no_standby;
mod sm_stalled;
mod sm_unexpected;
mod uplink_imbalance;
mod uplinks_left;

use std::collections::BTreeMap;

use super::{
    draft::{Draft, Merger},
    evidence::Evidence,
    fault::Fault,
};
use crate::model::{
    CheckKind::{self, *},
    FaultKey,
};

/// Finds those of one check's drafts that have one cause. The worst draft is first.
type FindMergers = fn(&Evidence, &[Draft]) -> Vec<Merger>;

pub(super) struct Rule {
    check: CheckKind,
    find: fn(&Evidence) -> Vec<Fault>,
    /// Its warnings close only in the second sweep without them.
    pub is_slow_to_close: bool,
    /// Checks that its faults of a cable are symptoms of, the likeliest first. If one of them warns
    /// of that cable, its finding takes on this fault's words, and its severity if that is worse.
    pub part_of: &'static [CheckKind],
    /// Checks that make its faults of a cable needless to mention. If one of them has a fault that
    /// is at least as severe, on that cable or on a switch at its end, this one is left unsaid.
    pub explained_by: &'static [CheckKind],
    /// Each is given the drafts that those before it have left alone.
    pub grouped_by: &'static [FindMergers],
}

const fn rule(check: CheckKind, find: fn(&Evidence) -> Vec<Fault>) -> Rule {
    Rule {
        check,
        find,
        is_slow_to_close: false,
        part_of: &[],
        explained_by: &[],
        grouped_by: &[],
    }
}

impl Rule {
    const fn slow_to_close(mut self) -> Self {
        self.is_slow_to_close = true;
        self
    }

    const fn part_of(mut self, checks: &'static [CheckKind]) -> Self {
        self.part_of = checks;
        self
    }

    const fn explained_by(mut self, checks: &'static [CheckKind]) -> Self {
        self.explained_by = checks;
        self
    }

    const fn grouped_by(mut self, finders: &'static [FindMergers]) -> Self {
        self.grouped_by = finders;
        self
    }
}

/// Within a severity, findings are ranked in this order.
static RULES: &[Rule] = &[
    // Its faults come from a comparison with a baseline.
    rule(BurnIn, |_| Vec::new()),
    rule(MonitorState, monitor_state::check),
    rule(SmMissing, sm_missing::check),
    rule(SmMultipleMasters, sm_multiple_masters::check),
    rule(SmStalled, sm_stalled::check).slow_to_close(),
    rule(SmUnexpected, sm_unexpected::check),
    rule(DuplicateGuid, duplicate_guid::check),
    rule(DuplicateLid, duplicate_lid::check),
    rule(LinkLost, link_lost::check)
        .part_of(&[LinkFlapping, LinkBounced])
        // A cable that is lost, by the loss of its whole switch.
        .explained_by(&[LinkLost])
        .grouped_by(&[
            outage_links::by_outage,
            uplinks_left::by_switch,
            host_links::by_host,
        ]),
    rule(NodeSilent, node_silent::check)
        .slow_to_close()
        .part_of(&[LinkFlapping])
        .grouped_by(&[
            outage_links::by_outage,
            node_silent::by_unknown_switch,
            node_silent::many_adapters,
            host_links::by_host,
        ]),
    rule(LinkErrors, link_errors::check)
        .slow_to_close()
        .part_of(&[LinkFlapping])
        // Only old or few errors are left to it: with a warning here, the signal is the symptom.
        .explained_by(&[LinkSignal]),
    rule(LinkFlapping, link_flapping::check)
        .grouped_by(&[link_flapping::by_switch, host_links::by_host]),
    rule(LinkBounced, link_bounced::check)
        .explained_by(&[LinkFlapping])
        .grouped_by(&[host_links::by_host]),
    rule(LinkDegraded, link_degraded::check).grouped_by(&[slow_together::by_origin]),
    rule(LinkSignal, link_signal::check)
        .slow_to_close()
        .part_of(&[LinkFlapping, LinkErrors, LinkDegraded])
        .explained_by(&[BurnIn]),
    rule(Hardware, hardware::faults).slow_to_close(),
    rule(LinkNotActive, link_not_active::check)
        .part_of(&[LinkFlapping])
        .grouped_by(&[link_not_active::many_links, host_links::by_host]),
    rule(Miscabled, miscabled::check)
        .explained_by(&[LinkLost, LinkDegraded])
        .grouped_by(&[
            off_pattern::by_exception,
            uplinks_left::by_switch,
            miscabled::by_absent_host,
        ]),
    rule(Congestion, congestion::check)
        .slow_to_close()
        .explained_by(&[LinkDegraded, LinkFlapping]),
    rule(CounterSaturated, counter_saturated::check)
        .part_of(&[Congestion])
        .explained_by(&[LinkErrors, LinkFlapping]),
    rule(UplinkImbalance, uplink_imbalance::check),
    rule(PartitionOpen, audit::partition_open::check).grouped_by(&[listed::by_topic]),
    rule(KeyUnprotected, audit::key_unprotected::check).grouped_by(&[listed::by_topic]),
    rule(PartitionMismatch, audit::partition_mismatch::check).grouped_by(&[listed::by_topic]),
    rule(PartitionDrops, partition_drops::check)
        .slow_to_close()
        .grouped_by(&[partition_drops::many_senders]),
    rule(KeyViolations, key_violations::check).grouped_by(&[listed::by_topic]),
    rule(SettingDiffers, audit::setting_differs::check).grouped_by(&[listed::by_topic]),
    rule(DrainFailed, drain::failed).slow_to_close(),
    rule(DrainLimit, drain::limit),
    rule(HostDrained, drain::held),
    rule(DrainSkipped, drain::skipped),
    rule(PhyUnread, hardware::unread),
    rule(FirmwareMixed, hardware::mixed_firmware),
    rule(SmNoStandby, sm_no_standby::check),
    rule(GenericName, generic_name::check),
];

/// A stored fault may be of a check that has no row, and is then as plain as the first.
pub(super) fn position_of(check: &CheckKind) -> usize {
    let mut rules = RULES.iter();
    rules.position(|rule| rule.check == *check).unwrap_or(0)
}

pub(super) fn rule_for(check: &CheckKind) -> &'static Rule {
    &RULES[position_of(check)]
}

/// All that is found, whichever shard reports it.
pub(super) fn find_faults(evidence: &Evidence) -> BTreeMap<FaultKey, Fault> {
    let mut faults = BTreeMap::new();
    for rule in RULES {
        let mut found = (rule.find)(evidence);
        // Of several about one subject, the worst is kept.
        found.sort_by(|a, b| a.rank().worst_first(b.rank()));
        for fault in found.into_iter().map(|it| lanes::of_whole(evidence, it)) {
            let key = FaultKey {
                check: rule.check.clone(),
                subject: fault.subject.clone(),
            };
            faults.entry(key).or_insert(fault);
        }
    }
    faults
}
