//! Comparing what ibmon reports with what the witness says. Each error is a broken promise.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    cast::CAST,
    witness::{Fault, Kind, Place, Testimony},
};
use crate::model::{End, EventKind, Finding, LoggedEvent, Severity, Status, Verdict};

pub(super) type Kept = Result<(), String>;

fn require(is_kept: bool, complaint: impl FnOnce() -> String) -> Kept {
    if is_kept { Ok(()) } else { Err(complaint()) }
}

/// `recent` are the testimonies of this sweep and of those whose changes may not show yet.
pub(super) fn check_verdict(verdict: &Verdict, recent: &[Testimony]) -> Kept {
    let alarms: Vec<&Finding> = verdict
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Info)
        .collect();
    for finding in &alarms {
        if recent[0].is_blurred
            && matches!(
                finding.check.as_ref(),
                "node_silent" | "link_lost" | "sm_stalled"
            )
        {
            continue;
        }
        let mut possible = recent.iter().flat_map(|testimony| &testimony.possible);
        require(possible.any(|&fault| may_report(finding, fault)), || {
            format!("false alarm: {}", finding.id)
        })?;
    }
    let lasting: Vec<Fault> = recent[0]
        .certain
        .iter()
        .copied()
        .filter(|fault| recent.iter().all(|each| each.certain.contains(fault)))
        .collect();
    for &fault in &lasting {
        let finding = alarms.iter().find(|finding| reports(finding, fault));
        let finding = finding.ok_or_else(|| format!("missed: {}", in_words(fault)))?;
        check_hosts(finding, fault)?;
    }
    let is_steady = recent
        .iter()
        .all(|each| each.possible == recent[0].possible && each.certain == recent[0].certain);
    if is_steady {
        check_one_finding_for_each_cause(&alarms, &lasting)?;
    }
    check_coverage(verdict, recent)
}

fn place_of(end: &End) -> Option<Place> {
    let device = CAST.device_with(end.guid?.get())?;
    match end.port {
        Some(port) => CAST.cable_at(device, port).map(Place::Cable),
        None => Some(Place::Device(device)),
    }
}

fn is_at(finding: &Finding, place: Place) -> bool {
    place == Place::Fabric || finding.ends.iter().any(|end| place_of(end) == Some(place))
}

/// Whether the finding is of the check, the severity and the place that the manual gives the fault.
fn may_report(finding: &Finding, fault: Fault) -> bool {
    let is_critical = finding.severity == Severity::Critical;
    let is_of_kind = match (fault.kind, finding.check.as_ref()) {
        // Where some of the switches that hide the rest are silent, one finding stands for all.
        (Kind::SwitchGone, "node_silent") => is_critical && finding.id.ends_with("/beyond"),
        (Kind::SwitchGone, "link_lost") | (Kind::SwitchSilent, "node_silent") => is_critical,
        (Kind::NoMaster, "sm_missing") | (Kind::SeveralMasters, "sm_multiple_masters") => {
            is_critical
        }
        // A switch whose hosts are silent too is critical.
        (Kind::Silent, "node_silent") => !is_critical || matches!(fault.place, Place::Device(_)),
        (Kind::Down, "link_lost")
        | (Kind::Narrow, "link_degraded")
        | (Kind::Errors, "link_errors")
        | (Kind::Discards, "congestion")
        | (Kind::Flapping, "link_flapping")
        | (Kind::Saturated, "counter_saturated")
        | (Kind::Inactive, "link_not_active")
        | (Kind::ManagerSilent, "sm_stalled") => !is_critical,
        _ => false,
    };
    is_of_kind && is_at(finding, fault.place)
}

/// A finding of flapping also reports what else is wrong with its cable.
fn reports(finding: &Finding, fault: Fault) -> bool {
    let is_symptom = matches!(fault.kind, Kind::Down | Kind::Silent | Kind::Errors);
    let is_of_flapping =
        finding.check.as_ref() == "link_flapping" && matches!(fault.place, Place::Cable(_));
    may_report(finding, fault) || (is_symptom && is_of_flapping && is_at(finding, fault.place))
}

fn check_hosts(finding: &Finding, fault: Fault) -> Kept {
    let Place::Cable(cable) = fault.place else {
        return Ok(());
    };
    require(!finding.cause.evidence().is_empty(), || {
        format!("no evidence: {}", finding.id)
    })?;
    let [near, far] = CAST.cables[cable];
    let is_leaf_gone = fault.kind == Kind::SwitchGone
        && place_of(&finding.ends[0]) == Some(Place::Device(near.device));
    let cables: Vec<usize> = match (CAST.is_switch(far), is_leaf_gone) {
        (_, true) => CAST.cables_of(near.machine).collect(),
        (false, _) if fault.kind != Kind::SwitchSilent => vec![cable],
        _ => Vec::new(),
    };
    for host in cables
        .into_iter()
        .map(|cable| CAST.cables[cable][1])
        .filter(|&plug| !CAST.is_switch(plug))
    {
        let name = &CAST.machines[host.machine].name;
        require(finding.hosts.contains(name), || {
            format!("{} does not name {name}", finding.id)
        })?;
    }
    Ok(())
}

fn check_one_finding_for_each_cause(alarms: &[&Finding], faults: &[Fault]) -> Kept {
    let mut ids_by_cause = BTreeMap::<String, BTreeSet<&str>>::new();
    for &fault in faults {
        let Place::Cable(cable) = fault.place else {
            continue;
        };
        let far = CAST.cables[cable][1];
        let is_of_host = !CAST.is_switch(far) && matches!(fault.kind, Kind::Down | Kind::Silent);
        let cause = match is_of_host {
            true => format!("{:?} at {}", fault.kind, CAST.machines[far.machine].name),
            false => in_words(fault),
        };
        let its_findings = alarms.iter().filter(|finding| {
            if is_of_host {
                may_report(finding, fault)
            } else {
                reports(finding, fault)
            }
        });
        ids_by_cause
            .entry(cause)
            .or_default()
            .extend(its_findings.map(|finding| finding.id.as_str()));
    }
    for (cause, ids) in ids_by_cause {
        require(ids.len() <= 1, || {
            format!("several findings for {cause}: {ids:?}")
        })?;
    }
    Ok(())
}

fn check_coverage(verdict: &Verdict, recent: &[Testimony]) -> Kept {
    let coverage = verdict.coverage;
    let all_ports = 2 * CAST.cables.len();
    let is_all_there = coverage.expected + coverage.excused == all_ports;
    require(
        is_all_there || (recent[0].is_blurred && verdict.status != Status::Ok),
        || format!("ports are unaccounted for: {coverage:?}"),
    )?;
    if verdict.status == Status::Ok {
        require(coverage.read == coverage.expected, || {
            format!("ok, with {coverage:?}")
        })?;
    }

    let now = &recent[0];
    let is_steady = recent.iter().all(|each| {
        each.in_reach == now.in_reach
            && each.readable_ports == now.readable_ports
            && each.linked_ports == now.linked_ports
            && each.state == now.state
    });
    if is_steady {
        require(coverage.read == now.readable_ports, || {
            format!("{} ports can be read, not {coverage:?}", now.readable_ports)
        })?;
        let is_sound = now.readable_ports == now.linked_ports
            && recent.iter().all(|each| each.possible.is_empty());
        require(!is_sound || verdict.status == Status::Ok, || {
            format!("{} on a sound fabric", verdict.status)
        })?;
    }
    Ok(())
}

fn in_words(fault: Fault) -> String {
    match fault.place {
        Place::Cable(cable) => format!("{:?} at {}", fault.kind, CAST.cable_name(cable)),
        Place::Device(device) => format!(
            "{:?} at {}",
            fault.kind,
            String::from_utf8_lossy(&CAST.world.devices[device].description)
        ),
        Place::Fabric => format!("{:?}", fault.kind),
    }
}

/// What someone believes who follows only the events.
#[derive(Default)]
pub(super) struct Follower {
    down_cables: BTreeSet<usize>,
    lost_devices: BTreeSet<Place>,
    open_findings: BTreeMap<String, Option<Severity>>,
    /// By cable.
    pub fall_events: BTreeMap<usize, usize>,
}

impl Follower {
    /// No event may tell what the follower knows already.
    pub fn follow(&mut self, events: &[LoggedEvent]) -> Kept {
        for event in events {
            let places = event.ends.iter().filter_map(place_of);
            let cables = BTreeSet::from_iter(places.clone().filter_map(|place| match place {
                Place::Cable(cable) => Some(cable),
                _ => None,
            }));
            let mut devices = places.filter(|place| matches!(place, Place::Device(_)));
            let id = event.finding.clone().unwrap_or_default();
            let is_news = match event.kind {
                EventKind::LinkDown => {
                    for &cable in &cables {
                        *self.fall_events.entry(cable).or_default() += 1;
                    }
                    // A counter may show more falls while the link returns, in one group with that.
                    let returns = events
                        .iter()
                        .any(|other| other.kind == EventKind::LinkUp && other.group == event.group);
                    cables
                        .iter()
                        .filter(|&&cable| !self.down_cables.insert(cable))
                        .count()
                        == 0
                        || returns
                }
                EventKind::LinkUp => cables.iter().all(|cable| self.down_cables.remove(cable)),
                EventKind::NodeLost => devices.all(|place| self.lost_devices.insert(place)),
                EventKind::NodeBack => devices.all(|place| self.lost_devices.remove(&place)),
                EventKind::FindingOpened => self
                    .open_findings
                    .insert(id, event.severity)
                    .is_none_or(|_| event.severity == Some(Severity::Critical)),
                EventKind::FindingClosed => self.open_findings.remove(&id).is_some(),
                _ => true,
            };
            require(is_news, || format!("repeated event: {}", event.summary))?;
        }
        Ok(())
    }

    /// The events must add up to the verdict, and to the links that are certainly down or up.
    pub fn check_belief(&self, verdict: &Verdict, recent: &[Testimony]) -> Kept {
        let alarms = verdict
            .findings
            .iter()
            .filter(|finding| finding.severity > Severity::Info);
        let open: BTreeSet<&String> = alarms.map(|finding| &finding.id).collect();
        let believed: BTreeSet<&String> = self.open_findings.keys().collect();
        require(open == believed, || {
            format!("the events leave {believed:?} open")
        })?;

        for (cable, &state) in recent[0].state.iter().enumerate() {
            if let Some(is_up) = state
                && recent.iter().all(|each| each.state[cable] == state)
            {
                let name = CAST.cable_name(cable);
                require(is_up != self.down_cables.contains(&cable), || {
                    format!("the events are wrong about {name}")
                })?;
            }
        }
        Ok(())
    }
}
