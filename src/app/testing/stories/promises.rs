//! Comparing a verdict with what the witness says. Each error is a broken promise.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    cast::CAST,
    story::Silence,
    testimony::{Fault, Kind, Place, Testimony},
    waivers::Waiver,
};
use crate::model::{End, Finding, Severity, Status, Verdict};

pub(super) type Kept = Result<(), String>;

pub(super) fn require(is_kept: bool, complaint: impl FnOnce() -> String) -> Kept {
    if is_kept { Ok(()) } else { Err(complaint()) }
}

/// All that a verdict is held to.
pub(super) struct Expected<'a> {
    /// The testimonies of this sweep, and of those whose changes may not show yet.
    pub recent: &'a [Testimony],
    pub silences: &'a [Silence],
    /// It is a check from cron, and what hides some devices has failed while that ran.
    pub were_devices_hidden_midway: bool,
}

impl Expected<'_> {
    /// The faults that have been certain for long enough.
    pub fn lasting(&self) -> Vec<Fault> {
        let mut faults = Vec::from_iter(self.recent[0].certain.iter().copied());
        faults.retain(|fault| self.recent.iter().all(|it| it.certain.contains(fault)));
        faults
    }

    pub fn is_silenced(&self, fault: Fault) -> bool {
        self.silences.iter().any(|&it| fault.is_covered_by(it))
    }

    /// Whether a silence covers it that covers no other check of its cable.
    fn is_silenced_by_check(&self, fault: Fault) -> bool {
        let mut silences = self.silences.iter();
        silences.any(|&it| matches!(it, Silence::Cable { .. }) && fault.is_covered_by(it))
    }
}

/// The warnings and worse, silenced or not, but for the one that only explains the coverage.
pub(super) fn warnings_in(verdict: &Verdict) -> Vec<&Finding> {
    let all = verdict.all_findings();
    all.filter(|it| it.severity > Severity::Info && !it.id.ends_with("/unread"))
        .collect()
}

pub(super) fn check_verdict(verdict: &Verdict, expected: &Expected) -> Kept {
    let recent = expected.recent;
    let warnings = warnings_in(verdict);
    for finding in &warnings {
        check_truth_of(finding, expected)?;
    }
    let lasting = expected.lasting();
    for &fault in &lasting {
        let is_silenced = expected.is_silenced(fault);
        let mut reporting = warnings.iter().filter(|finding| reports(finding, fault));
        let finding = reporting.find(|finding| finding.silence.is_some() == is_silenced);
        let finding = finding.ok_or_else(|| format!("missed: {}", fault.in_words()))?;
        check_hosts(finding, fault)?;
    }
    let is_steady = recent
        .iter()
        .all(|each| each.possible == recent[0].possible && each.certain == recent[0].certain);
    if is_steady {
        check_one_finding_for_each_cause(&warnings, &lasting, expected)?;
    }
    check_coverage(verdict, recent)
}

fn check_truth_of(finding: &Finding, expected: &Expected) -> Kept {
    let possible = || expected.recent.iter().flat_map(|it| it.possible.iter());
    let is_true = possible().any(|&fault| {
        may_report(finding, fault) && finding.silence.is_some() == expected.is_silenced(fault)
    });
    let is_link_of_gone_switch = |fault: &Fault| {
        fault.kind == Kind::SwitchGone
            && finding.check.as_ref() == "link_lost"
            && is_at(finding, fault.place)
    };
    let is_of_hidden_device = expected.were_devices_hidden_midway
        && (finding.check.as_ref() == "node_silent" || possible().any(is_link_of_gone_switch));
    require(
        is_true
            || Waiver::FailureDuringCheck.used_if(is_of_hidden_device)
            || Waiver::RecoveryDuringSweep.used_if(has_just_recovered(finding, expected)),
        || format!("false alarm: {}", finding.id),
    )
}

/// A silent switch that recovers in the midst of a sweep is found too late to be read in it.
fn has_just_recovered(finding: &Finding, expected: &Expected) -> bool {
    let [end] = &finding.ends[..] else {
        return false;
    };
    let is_its_silence = |fault: &Fault| match fault.place {
        Place::Cable(cable) if fault.kind == Kind::SwitchSilent => {
            let mut plugs = CAST.cables[cable].iter();
            plugs.any(|plug| place_of(end) == Some(Place::Device(plug.device)))
        }
        _ => false,
    };
    let was_silent = |testimony: &Testimony| testimony.possible.iter().any(is_its_silence);
    finding.check.as_ref() == "node_silent"
        && expected.recent.iter().any(was_silent)
        && !expected.recent.iter().all(was_silent)
}

pub(super) fn place_of(end: &End) -> Option<Place> {
    let device = CAST.device_with(end.guid?.get())?;
    match end.port {
        Some(port) => CAST.cable_at(device, port).map(Place::Cable),
        None => Some(Place::Device(device)),
    }
}

pub(super) fn is_at(finding: &Finding, place: Place) -> bool {
    place == Place::Fabric || finding.ends.iter().any(|end| place_of(end) == Some(place))
}

/// Whether the finding is of the check, the severity and the place that the manual gives the fault.
pub(super) fn may_report(finding: &Finding, fault: Fault) -> bool {
    let is_critical = finding.severity == Severity::Critical;
    let has_its_severity = match fault.kind {
        Kind::SwitchGone | Kind::SwitchSilent | Kind::NoMaster | Kind::SeveralMasters => {
            is_critical
        }
        // A switch whose hosts are silent too is critical.
        Kind::Silent => !is_critical || matches!(fault.place, Place::Device(_)),
        _ => !is_critical,
    };
    let is_of_mixed_outage = || {
        let is_beyond = finding.id.starts_with("node_silent/") && finding.id.ends_with("/beyond");
        Waiver::MixedOutage.used_if(fault.kind == Kind::SwitchGone && is_beyond)
    };
    has_its_severity
        && is_at(finding, fault.place)
        && (finding.check.as_ref() == fault.kind.check() || is_of_mixed_outage())
}

pub(super) fn reports(finding: &Finding, fault: Fault) -> bool {
    let takes_it_in = fault.kind.taken_in_by().contains(&finding.check.as_ref())
        && matches!(fault.place, Place::Cable(_));
    may_report(finding, fault) || (takes_it_in && is_at(finding, fault.place))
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

fn check_one_finding_for_each_cause(
    alarms: &[&Finding],
    faults: &[Fault],
    expected: &Expected,
) -> Kept {
    let mut ids_by_cause = BTreeMap::<String, BTreeSet<&str>>::new();
    for &fault in faults {
        let Place::Cable(cable) = fault.place else {
            continue;
        };
        let far = CAST.cables[cable][1];
        let is_of_host = !CAST.is_switch(far) && matches!(fault.kind, Kind::Down | Kind::Silent);
        let cause = match is_of_host {
            // Each silence has a finding of its own.
            true if expected.is_silenced(fault) => fault.in_words(),
            true => format!("{:?} at {}", fault.kind, CAST.machines[far.machine].name),
            false => fault.in_words(),
        };
        let its_findings = alarms.iter().filter(|finding| {
            let is_a_symptom_too = !is_of_host
                && !matches!(
                    fault.kind,
                    Kind::Dim | Kind::Discards | Kind::Saturated | Kind::Bounced
                )
                && !expected.is_silenced_by_check(fault);
            finding.silence.is_some() == expected.is_silenced(fault)
                && (may_report(finding, fault) || (is_a_symptom_too && reports(finding, fault)))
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
    require(is_all_there, || {
        format!("ports are unaccounted for: {coverage:?}")
    })?;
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
