//! Judging every cable by what has happened since a baseline, with no counter cleared.
//!
//! In service a few errors are within a link's specification. A new cable should have none, so here
//! a single error, fall or discard fails it.

mod rises;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::check::PhyLimits;
use crate::model::{
    BurnInCable, BurnInEnd, Cause, CheckKind, Coverage, Doubt, End, Fabric, Finding, LinkChange,
    PortId, Presence, Reading, Severity, Verdict,
};

/// These judge counters over time, which the comparison with the baseline does in their place.
const REPLACED_CHECKS: [CheckKind; 4] = [
    CheckKind::LinkErrors,
    CheckKind::LinkFlapping,
    CheckKind::Congestion,
    CheckKind::CounterSaturated,
];
const MAX_ENDS: usize = 100;

pub(crate) struct BurnIn {
    pub verdict: Verdict,
    /// Those that have failed, the worst first, and then those in doubt.
    pub cables: Vec<BurnInCable>,
}

/// `in_service` is the usual verdict on the fabrics `now`, whose findings on anything but counters
/// still hold. `only` limits it to some ports.
pub(crate) fn burn_in(
    baseline: &[Fabric],
    now: &[&Fabric],
    in_service: &Verdict,
    only: Option<&FxHashSet<PortId>>,
    limits: PhyLimits,
) -> BurnIn {
    let comparison = Comparison {
        effective_ber: limits.effective_ber,
        baseline,
        now,
        only,
    };
    let mut coverage = Coverage {
        compared: 0,
        ..in_service.coverage
    };
    let mut cables = comparison.linked_cables();
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let is_compared =
        |end: &&BurnInEnd| !matches!(end.doubt, Some(Doubt::Unread | Doubt::NotInBaseline));
    coverage.compared = ends.filter(is_compared).count();
    cables.retain(|cable| cable.has_failed() || cable.doubt().is_some());
    cables.extend(comparison.gone_cables());
    cables.sort_by(|a, b| {
        let badness = |cable: &BurnInCable| (cable.has_failed(), cable.falls(), cable.errors());
        let [first, second] = [a, b].map(|cable| &cable.ends[0].end);
        let by_name = || natord::compare(&first.name, &second.name).then(first.cmp(second));
        badness(b).cmp(&badness(a)).then_with(by_name)
    });

    let mut findings = findings_on(&cables);
    let others = in_service.findings.iter().chain(&in_service.silenced);
    let failed = cables.iter().filter(|cable| cable.has_failed());
    let failed_ends: BTreeSet<_> = failed
        .flat_map(|cable| &cable.ends)
        .map(|each| each.end.port_id())
        .collect();
    let is_told = |finding: &Finding| {
        let is_on_failed_cable = finding
            .ends
            .iter()
            .any(|end| failed_ends.contains(&end.port_id()));
        // A failed burn-in is a warning, which must not hide what is worse.
        let is_mild_signal =
            finding.check == CheckKind::LinkSignal && finding.severity < Severity::Critical;
        REPLACED_CHECKS.contains(&finding.check) || (is_mild_signal && is_on_failed_cable)
    };
    findings.extend(others.filter(|finding| !is_told(finding)).cloned());
    let verdict = Verdict {
        about: in_service.about.clone(),
        ..Verdict::new(coverage, findings, in_service.error.clone())
    };
    BurnIn { verdict, cables }
}

/// Ports are matched by GUID, since another host may have saved the baseline under other names.
struct Comparison<'a> {
    baseline: &'a [Fabric],
    now: &'a [&'a Fabric],
    only: Option<&'a FxHashSet<PortId>>,
    effective_ber: f64,
}

impl Comparison<'_> {
    fn is_wanted(&self, ends: [PortId; 2]) -> bool {
        self.only
            .is_none_or(|only| ends.iter().any(|id| only.contains(id)))
    }

    fn reading_before(&self, id: PortId) -> Option<&Reading> {
        self.baseline.iter().find_map(|fabric| fabric.reading(id))
    }

    fn linked_cables(&self) -> Vec<BurnInCable> {
        let mut cables = Vec::new();
        for fabric in self.now {
            for ends in linked(fabric).filter(|&ends| self.is_wanted(ends)) {
                let compared = ends.map(|id| self.compare_end(fabric, id));
                cables.push(BurnInCable {
                    fabric: fabric.name().to_owned(),
                    ends: compared,
                    hosts: hosts_at(fabric, ends),
                    link: self.change_of_link(fabric, ends[0]),
                    gone_with: None,
                });
            }
        }
        cables
    }

    fn compare_end(&self, fabric: &Fabric, id: PortId) -> BurnInEnd {
        let mut end = rises::compare(
            fabric.end_at(id),
            self.reading_before(id),
            fabric.reading(id),
        );
        let port = fabric.topology.find_port(id);
        if port.is_some_and(|port| port.node.is_further_plane(port.port)) {
            end.doubt = None;
        }

        let earlier = || self.baseline.iter().map(|fabric| &fabric.measurements);
        let phy_before = earlier().find_map(|measurements| measurements.phy(id));
        let rate = fabric
            .measurements
            .phy(id)
            .and_then(|now| rises::effective_ber(phy_before, now));
        end.excessive_ber = rate.filter(|&rate| rate > self.effective_ber);
        end.module = fabric.measurements.module(id).cloned();
        let serial = end
            .module
            .as_ref()
            .and_then(|module| module.serial.as_ref());
        let old_serial =
            earlier().find_map(|measurements| measurements.module(id)?.serial.as_ref());
        end.old_serial = old_serial
            .filter(|&old| serial.is_some_and(|new| new != old))
            .cloned();
        end
    }

    fn change_of_link(&self, fabric: &Fabric, id: PortId) -> LinkChange {
        let rate_on = |fabric: &Fabric| fabric.topology.link_at(id)?.rate();
        match (self.baseline.iter().find_map(rate_on), rate_on(fabric)) {
            (Some(before), Some(now)) if now.bps() < before.bps() => {
                LinkChange::Slower { before, now }
            }
            _ => LinkChange::None,
        }
    }

    /// The baseline's cables that have an end in sight, and no longer join the same two ports.
    fn gone_cables(&self) -> Vec<BurnInCable> {
        let port_now = |id: PortId| {
            self.now
                .iter()
                .find_map(|fabric| fabric.topology.find_port(id))
        };
        let is_node_there = |id: &PortId| {
            self.now
                .iter()
                .any(|fabric| fabric.topology.node(id.guid).is_some())
        };
        // A port that is up with an unread far end may well have its cable still.
        let may_lead_to = |near: PortId, far: PortId| {
            port_now(near).is_some_and(|end| match end.port.remote {
                Some(remote) => remote == far,
                None => end.port.is_up(),
            })
        };
        let mut cables = Vec::new();
        for fabric in self.baseline {
            // The baseline may have a fabric that this run was not asked to look at.
            if !linked(fabric).flatten().any(|id| is_node_there(&id)) {
                continue;
            }
            for ends @ [near, far] in linked(fabric).filter(|&ends| self.is_wanted(ends)) {
                if may_lead_to(near, far) || may_lead_to(far, near) {
                    continue;
                }
                let is_in_sight = ends.iter().any(is_node_there);
                let absent = ends.iter().find(|id| !is_node_there(id));
                let name_of = |id: &PortId| {
                    fabric
                        .host_of(id.guid)
                        .unwrap_or_else(|| fabric.end_at(*id).name)
                };
                cables.push(BurnInCable {
                    gone_with: absent.map(name_of),
                    fabric: fabric.name().to_owned(),
                    ends: ends.map(|id| BurnInEnd {
                        module: fabric.measurements.module(id).cloned(),
                        ..BurnInEnd::new(fabric.end_at(id), (!is_in_sight).then_some(Doubt::Unread))
                    }),
                    hosts: hosts_at(fabric, ends),
                    link: if is_in_sight {
                        LinkChange::Gone
                    } else {
                        LinkChange::None
                    },
                });
            }
        }
        cables
    }
}

fn linked(fabric: &Fabric) -> impl Iterator<Item = [PortId; 2]> {
    let cables = fabric.cables().into_iter();
    cables
        .filter(|cable| cable.presence == Presence::Linked)
        .map(|cable| cable.ends)
}

fn hosts_at(fabric: &Fabric, ends: [PortId; 2]) -> Vec<String> {
    ends.iter()
        .filter_map(|id| fabric.host_of(id.guid))
        .dedup()
        .collect()
}

/// One for each cable that has failed, and one for all those in the same doubt.
fn findings_on(cables: &[BurnInCable]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut in_doubt = BTreeMap::<Doubt, Vec<&BurnInCable>>::new();
    let gone = cables.iter().filter(|cable| cable.link == LinkChange::Gone);
    let mut gone_together: BTreeMap<_, _> = gone
        .filter_map(|cable| Some((cable.gone_with.as_deref()?, cable)))
        .into_group_map()
        .into_iter()
        .collect();
    gone_together.retain(|_, cables| cables.len() > 1);
    findings.extend(
        gone_together
            .iter()
            .map(|(name, cables)| on_gone_together(name, cables)),
    );

    for cable in cables {
        let is_told = cable
            .gone_with
            .as_deref()
            .is_some_and(|name| gone_together.contains_key(name));
        if is_told && cable.link == LinkChange::Gone {
            continue;
        }
        if cable.has_failed() {
            findings.push(on_failure(cable));
        } else if let Some(doubt) = cable.doubt() {
            in_doubt.entry(doubt).or_default().push(cable);
        }
    }
    findings.extend(
        in_doubt
            .iter()
            .map(|(&doubt, cables)| on_doubt(doubt, cables)),
    );
    findings
}

fn on_failure(cable: &BurnInCable) -> Finding {
    let ends: Vec<End> = cable.ends.iter().map(|each| each.end.clone()).collect();
    let port = ends[0]
        .port_id()
        .map(|id| id.to_string())
        .unwrap_or_default();
    // The port of a cable that is gone may have a new cable, with a finding of its own.
    let suffix = if cable.link == LinkChange::Gone {
        "/gone"
    } else {
        ""
    };
    Finding {
        id: format!("{}/{port}{suffix}", CheckKind::BurnIn),
        check: CheckKind::BurnIn,
        severity: Severity::Warning,
        fabric: cable.fabric.clone(),
        ends,
        hosts: cable.hosts.clone().into(),
        is_about_port: true,
        cause: Cause::FailedBurnIn(Box::new(cable.clone())),
        since: None,
        jobs: None,
        until: None,
        silence: None,
    }
}

fn on_gone_together(name: &str, cables: &[&BurnInCable]) -> Finding {
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let hosts = cables.iter().flat_map(|cable| cable.hosts.iter().cloned());
    Finding {
        ends: ends.map(|each| each.end.clone()).take(MAX_ENDS).collect(),
        hosts: hosts.unique().collect(),
        is_about_port: false,
        cause: Cause::GoneSinceBaseline {
            name: name.to_owned(),
            cables: cables.len(),
        },
        ..on_failure(cables[0])
    }
}

fn on_doubt(doubt: Doubt, cables: &[&BurnInCable]) -> Finding {
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let ends = ends.filter(|each| each.doubt == Some(doubt));
    let hosts = cables.iter().flat_map(|cable| cable.hosts.iter().cloned());
    Finding {
        id: format!("{}/{doubt}", CheckKind::BurnIn),
        check: CheckKind::BurnIn,
        severity: Severity::Warning,
        fabric: cables[0].fabric.clone(),
        ends: ends.map(|each| each.end.clone()).take(MAX_ENDS).collect(),
        hosts: hosts
            .sorted_by(|a, b| natord::compare(a, b))
            .dedup()
            .collect(),
        is_about_port: false,
        cause: Cause::BurnInDoubt {
            doubt,
            cables: cables.len(),
        },
        since: None,
        jobs: None,
        until: None,
        silence: None,
    }
}
