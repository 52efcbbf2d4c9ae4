//! Judging every cable by what has happened since a baseline, with no counter cleared.
//!
//! In service a few errors are within a link's specification. A new cable should have none, so here
//! a single error, fall or discard fails it.

mod rises;
#[cfg(test)]
mod tests;

use std::{cmp::Ordering, collections::BTreeMap};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::{
    checker::Checker,
    evidence::Evidence,
    fault::{Extent, Fault},
    rules::find_faults,
    settings::Settings,
    tracking::Sweeps,
};
use crate::model::{
    BurnInCable, BurnInEnd, Cause, CheckKind, Doubt, End, Fabric, FaultKey, LinkChange, PortId,
    Reading, Severity, Subject, Verdict, compare_names, count_of, plant::Presence,
};

/// These judge counters over time, which the comparison with the baseline does in their place.
const REPLACED_CHECKS: [CheckKind; 4] = [
    CheckKind::LinkErrors,
    CheckKind::LinkFlapping,
    CheckKind::Congestion,
    CheckKind::CounterSaturated,
];

const FAILING_A_CABLE: [CheckKind; 4] = [
    CheckKind::LinkSignal,
    CheckKind::LinkDegraded,
    CheckKind::LinkNotActive,
    CheckKind::Miscabled,
];

pub(crate) struct BurnIn {
    /// One for each fabric. Findings that need no counters are in it as usual.
    pub verdicts: Vec<Verdict>,
    /// Those that have failed, the worst first, and then those in doubt.
    pub cables: Vec<BurnInCable>,
    /// How many ports were read both times.
    pub compared: usize,
}

/// `only` limits it to some ports.
pub(crate) fn burn_in<'a>(
    baseline: &[Fabric],
    now: &[Fabric],
    only: Option<&FxHashSet<PortId>>,
    settings_of: impl Fn(&Fabric) -> &'a Settings,
) -> BurnIn {
    let comparison = Comparison {
        effective_ber: &|fabric| settings_of(fabric).phy.effective_ber,
        baseline,
        now,
        only,
    };
    let mut cables = comparison.linked_cables();
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let is_compared =
        |end: &&BurnInEnd| !matches!(end.doubt, Some(Doubt::Unread | Doubt::NotInBaseline));
    let compared = ends.filter(is_compared).count();
    cables.extend(comparison.gone_cables());
    cables.sort_by(worst_first);

    let verdict_on = |(index, fabric)| {
        let own = cables
            .iter()
            .filter(|cable| cable.has_failed() || cable.doubt().is_some())
            .filter(|cable| comparison.fabric_with(cable) == index);
        let find = |evidence: &Evidence| faults_of(evidence, own.collect());
        Checker::default()
            .judge_by(fabric, settings_of(fabric), Sweeps::Single, find)
            .verdict
    };
    let verdicts: Vec<Verdict> = now.iter().enumerate().map(verdict_on).collect();
    add_other_findings(&mut cables, &verdicts);
    cables.retain(|cable| cable.has_failed() || cable.doubt().is_some());
    cables.sort_by(worst_first);
    BurnIn {
        verdicts,
        cables,
        compared,
    }
}

fn worst_first(a: &BurnInCable, b: &BurnInCable) -> Ordering {
    let badness = |cable: &BurnInCable| (cable.has_failed(), cable.falls(), cable.errors());
    let [first, second] = [a, b].map(|cable| &cable.ends[0].end);
    let by_name = || compare_names(&first.name, &second.name).then(first.cmp(second));
    badness(b).cmp(&badness(a)).then_with(by_name)
}

/// A cable that any check warns of has not passed, whatever its counters say.
fn add_other_findings(cables: &mut [BurnInCable], verdicts: &[Verdict]) {
    let findings = verdicts.iter().flat_map(|verdict| &verdict.findings);
    let of_cables = findings.filter(|it| it.is_alarm() && FAILING_A_CABLE.contains(&it.check));
    let by_port = of_cables.flat_map(|it| it.impact.ports.iter().map(move |&port| (port, it)));
    let by_port = by_port.into_group_map();
    for cable in cables {
        let findings = cable.ends[0].end.port_id().and_then(|id| by_port.get(&id));
        cable.other_findings = findings
            .into_iter()
            .flatten()
            .map(|it| it.summary())
            .collect();
    }
}

fn faults_of(evidence: &Evidence, cables: Vec<&BurnInCable>) -> BTreeMap<FaultKey, Fault> {
    let mut faults = find_faults(evidence);
    faults.retain(|key, _| !REPLACED_CHECKS.contains(&key.check));
    for (position, fault) in faults_on(&cables).into_iter().enumerate() {
        let key = FaultKey {
            check: CheckKind::BurnIn,
            subject: fault.subject.clone(),
        };
        faults.insert(key, fault.with_weight(-(position as f64)));
    }
    faults
}

/// Ports are matched by GUID, since another host may have saved the baseline under other names.
struct Comparison<'a> {
    baseline: &'a [Fabric],
    now: &'a [Fabric],
    only: Option<&'a FxHashSet<PortId>>,
    effective_ber: &'a dyn Fn(&Fabric) -> f64,
}

impl Comparison<'_> {
    fn is_wanted(&self, ends: [PortId; 2]) -> bool {
        self.only
            .is_none_or(|only| ends.iter().any(|id| only.contains(id)))
    }

    /// An index into `now`. One that is wholly out of sight goes with the first.
    fn fabric_with(&self, cable: &BurnInCable) -> usize {
        let ports = || cable.ends.iter().filter_map(|it| it.end.port_id());
        let has_it = |fabric: &Fabric| ports().any(|id| fabric.topology.find_port(id).is_some());
        self.now.iter().position(has_it).unwrap_or(0)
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
                    other_findings: Vec::new(),
                });
            }
        }
        cables
    }

    fn compare_end(&self, fabric: &Fabric, id: PortId) -> BurnInEnd {
        let mut end = rises::compare(
            fabric.plant().end_at(id),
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
        end.excessive_ber = rate.filter(|&rate| rate > (self.effective_ber)(fabric));
        end.module = fabric.measurements.module(id).cloned();
        let serial = end
            .module
            .as_ref()
            .and_then(|module| module.serial.as_ref());
        let old_serial =
            earlier().find_map(|measurements| measurements.module(id)?.serial.as_ref());
        end.old_serial = old_serial
            .filter(|&old| serial.is_some_and(|new| new != old))
            .map(ToString::to_string);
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
                        .plant()
                        .host_of(id.guid)
                        .map_or_else(|| fabric.plant().end_at(*id).name, str::to_owned)
                };
                cables.push(BurnInCable {
                    gone_with: absent.map(name_of),
                    other_findings: Vec::new(),
                    fabric: fabric.name().to_owned(),
                    ends: ends.map(|id| BurnInEnd {
                        module: fabric.measurements.module(id).cloned(),
                        ..BurnInEnd::new(
                            fabric.plant().end_at(id),
                            (!is_in_sight).then_some(Doubt::Unread),
                        )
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
    let cables = fabric.plant().cables().iter();
    cables
        .filter(|cable| cable.presence == Presence::Linked)
        .map(|cable| cable.ends)
}

fn hosts_at(fabric: &Fabric, ends: [PortId; 2]) -> Vec<String> {
    ends.iter()
        .filter_map(|id| fabric.plant().host_of(id.guid))
        .dedup()
        .map(str::to_owned)
        .collect()
}

/// One for each cable that has failed, and one for all those in the same doubt.
fn faults_on(cables: &[&BurnInCable]) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut in_doubt = BTreeMap::<Doubt, Vec<&BurnInCable>>::new();
    let gone = cables
        .iter()
        .copied()
        .filter(|cable| cable.link == LinkChange::Gone);
    let mut gone_together: BTreeMap<_, _> = gone
        .filter_map(|cable| Some((cable.gone_with.as_deref()?, cable)))
        .into_group_map()
        .into_iter()
        .collect();
    gone_together.retain(|_, cables| cables.len() > 1);
    faults.extend(
        gone_together
            .iter()
            .map(|(name, cables)| on_gone_together(name, cables)),
    );

    for &cable in cables {
        let is_told = cable
            .gone_with
            .as_deref()
            .is_some_and(|name| gone_together.contains_key(name));
        if is_told && cable.link == LinkChange::Gone {
            continue;
        }
        if cable.has_failed() {
            faults.push(on_failure(cable));
        } else if let Some(doubt) = cable.doubt() {
            in_doubt.entry(doubt).or_default().push(cable);
        }
    }
    faults.extend(
        in_doubt
            .iter()
            .map(|(&doubt, cables)| on_doubt(doubt, cables)),
    );
    faults
}

fn on_failure(cable: &BurnInCable) -> Fault {
    on_cables(&[cable], Cause::FailedBurnIn(Box::new(cable.clone())))
}

fn on_gone_together(name: &str, cables: &[&BurnInCable]) -> Fault {
    let links = cables.len();
    let cause = Cause::with_evidence(
        format!("since the baseline, {links} links to {name} are gone"),
        "see whether it has power, before touching its cables",
        json!({"links": links}),
    );
    on_cables(cables, cause)
}

/// It is named after the first.
fn on_cables(cables: &[&BurnInCable], cause: Cause) -> Fault {
    let first = cables[0];
    let subject = match first.ends[0].end.port_id() {
        Some(port) if first.link != LinkChange::Gone => Subject::Cable(port),
        // The port of a cable that is gone may have a new cable, with a fault of its own.
        port => Subject::Named(format!("{}/gone", port.iter().join(""))),
    };
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let ends: Vec<End> = ends.map(|each| each.end.clone()).collect();
    Fault::on_fabric(subject, ends, Severity::Warning, cause).with_extent(extent_of(cables))
}

fn on_doubt(doubt: Doubt, cables: &[&BurnInCable]) -> Fault {
    let ends = cables.iter().flat_map(|cable| &cable.ends);
    let ends = ends.filter(|each| each.doubt == Some(doubt));
    let advice = match doubt {
        Doubt::Unread => "run the check again; `ibmon check` says why they were not read",
        Doubt::NotInBaseline => {
            "save a baseline of the whole fabric, or name the hosts that this one covers"
        }
        Doubt::Cleared => "stop whatever clears counters, and save a new baseline",
        Doubt::Saturated => {
            "clear them with `ibmon counters --reset-threshold 100`, and save a new baseline"
        }
    };
    let count = count_of(cables.len(), "cable");
    let summary = format!("{count} cannot be passed: counters {}", doubt.words());
    let cause = Cause::with_evidence(summary, advice, json!({"links": cables.len()}));
    let subject = Subject::Named(doubt.to_string());
    Fault::on_fabric(
        subject,
        ends.map(|each| each.end.clone()),
        Severity::Warning,
        cause,
    )
    .with_extent(extent_of(cables))
}

/// The hosts of a cable that is gone are known only from the baseline.
fn extent_of(cables: &[&BurnInCable]) -> Extent {
    let hosts: Vec<String> = cables
        .iter()
        .flat_map(|cable| cable.hosts.clone())
        .collect();
    if hosts.is_empty() {
        Extent::Ends
    } else {
        Extent::Absent(hosts)
    }
}
