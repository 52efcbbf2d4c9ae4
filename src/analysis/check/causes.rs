//! Leaving one finding for each cause, where several rules or several links show it.
//!
//! A silenced finding is never merged, so a silence covers neither more nor less than it names.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    draft::{Draft, Opening, Subject},
    evidence::Evidence,
    found::Found,
};
use crate::model::{
    Cause, CheckKind, End, Guid, HOSTS_OF_ONE_CAUSE, PortId, Severity, group_by_shared_keys,
};

/// A cable that flaps is by turns down, silent and inactive, and makes errors.
pub(super) const SYMPTOMS_OF_FLAPPING: [CheckKind; 4] = [
    CheckKind::LinkLost,
    CheckKind::NodeSilent,
    CheckKind::LinkNotActive,
    CheckKind::LinkErrors,
];

/// What the host itself, or its rack, does to all its links.
const FAULTS_OF_HOSTS: [CheckKind; 4] = [
    CheckKind::LinkLost,
    CheckKind::NodeSilent,
    CheckKind::LinkNotActive,
    CheckKind::LinkFlapping,
];

/// Makes whatever else was found on a flapping cable a part of that finding.
pub(super) fn fold_into_flapping(found: &mut Vec<Found>) {
    let mut flapping_ports = BTreeSet::new();
    for each in found
        .iter()
        .filter(|each| each.check == CheckKind::LinkFlapping && each.is_alarm())
    {
        flapping_ports.extend(each.draft.ends.iter().filter_map(End::port_id));
    }
    let is_symptom = |each: &mut Found| {
        SYMPTOMS_OF_FLAPPING.contains(&each.check)
            && each.silence.is_none()
            && matches!(each.draft.subject, Subject::Port(id) if flapping_ports.contains(&id))
    };
    let mut symptoms = BTreeMap::<PortId, Vec<Draft>>::new();
    for symptom in found.extract_if(.., is_symptom) {
        if let Subject::Port(id) = symptom.draft.subject {
            symptoms.entry(id).or_default().push(symptom.draft);
        }
    }

    for each in found
        .iter_mut()
        .filter(|each| each.check == CheckKind::LinkFlapping)
    {
        let ports = each.draft.ends.iter().filter_map(End::port_id);
        let its_symptoms: Vec<Draft> = ports
            .filter_map(|id| symptoms.remove(&id))
            .flatten()
            .collect();
        for symptom in its_symptoms {
            add_symptom(&mut each.draft, symptom);
        }
    }
}

fn add_symptom(flapping: &mut Draft, symptom: Draft) {
    flapping.severity = flapping.severity.max(symptom.severity);
    if matches!(
        symptom.cause,
        Cause::LinkErrors {
            is_harmless: true,
            ..
        }
    ) {
        return;
    }
    flapping.witnesses.extend(symptom.witnesses);
    if let Cause::Flapping { symptoms, .. } = &mut flapping.cause {
        symptoms.push(symptom.cause);
    }
}

/// A finding on the cable between a switch and a host.
struct OnHostLink {
    found: Found,
    switch: Guid,
    host: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Host(String),
    Rack(Guid),
}

/// Only findings of one class are merged.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    check: CheckKind,
    is_information: bool,
}

/// Merges each check's findings on the links of one host, and on many hosts of one switch.
pub(super) fn merge_host_links(evidence: &Evidence, found: Vec<Found>) -> Vec<Found> {
    let mut merged = Vec::new();
    // A reboot must not take in an older fault, and so end it. Warnings come first, to keep their
    // ids.
    let mut on_host_links = BTreeMap::<Class, Vec<OnHostLink>>::new();
    for each in found {
        let class = Class {
            check: each.check.clone(),
            is_information: each.draft.severity == Severity::Info,
        };
        match host_link_of(evidence, &each) {
            Some((switch, host)) => on_host_links.entry(class).or_default().push(OnHostLink {
                found: each,
                switch,
                host,
            }),
            None => merged.push(each),
        }
    }

    let mut ids = BTreeSet::new();
    for (class, links) in on_host_links {
        let racks = racks_among(&links);
        let origins_of = |link: &OnHostLink| {
            let rack = racks
                .contains(&link.switch)
                .then_some(Origin::Rack(link.switch));
            rack.into_iter()
                .chain([Origin::Host(link.host.clone())])
                .collect()
        };
        for group in group_by_shared_keys(links, origins_of) {
            let whole = (group.len() > 1)
                .then(|| Found::new(evidence, class.check.clone(), merge(&group, &racks)));
            match whole {
                Some(whole) if ids.insert(whole.id.clone()) => merged.push(whole),
                _ => merged.extend(group.into_iter().map(|link| link.found)),
            }
        }
    }
    merged
}

/// The switch and the host, if the finding is on such a cable and may be merged.
fn host_link_of(evidence: &Evidence, found: &Found) -> Option<(Guid, String)> {
    let is_deliberate =
        found.silence.is_some() || matches!(found.draft.cause, Cause::PortDisabled { .. });
    if is_deliberate || !FAULTS_OF_HOSTS.contains(&found.check) || !found.draft.subject.is_port() {
        return None;
    }
    let [near, far] = &found.draft.ends[..] else {
        return None;
    };
    Some((near.guid?, evidence.host_of(far.guid?)?))
}

/// The switches on which many hosts have the fault.
fn racks_among(links: &[OnHostLink]) -> BTreeSet<Guid> {
    let mut hosts_by_switch = BTreeMap::<Guid, BTreeSet<&str>>::new();
    for link in links {
        hosts_by_switch
            .entry(link.switch)
            .or_default()
            .insert(&link.host);
    }
    hosts_by_switch.retain(|_, hosts| hosts.len() >= HOSTS_OF_ONE_CAUSE);
    hosts_by_switch.into_keys().collect()
}

fn merge(group: &[OnHostLink], racks: &BTreeSet<Guid>) -> Draft {
    let drafts = || group.iter().map(|link| &link.found.draft);
    let worst = drafts().fold(&group[0].found.draft, |worst, draft| {
        if draft.rank().worst_first(worst.rank()).is_lt() {
            draft
        } else {
            worst
        }
    });
    let hosts = group.iter().map(|link| &link.host).unique().count();
    let rack = group
        .iter()
        .filter(|link| racks.contains(&link.switch))
        .min_by_key(|link| link.switch);

    let cause = match worst.cause {
        Cause::HostAway { down_for } if hosts > 1 => Cause::HostsAway { hosts, down_for },
        _ => Cause::OnHostLinks {
            worst: Box::new(worst.cause.clone()),
            links: group.len(),
            hosts,
        },
    };
    let host_ends = drafts().map(|draft| draft.ends[1].clone());
    let draft = match rack {
        Some(link) => {
            let switch = End {
                port: None,
                ..link.found.draft.ends[0].clone()
            };
            let ends = [switch].into_iter().chain(host_ends).collect();
            Draft {
                subject: Subject::HostsOf(link.switch),
                ..Draft::on_ends(ends, worst.severity, cause)
            }
        }
        None => {
            let ends = host_ends
                .chain(drafts().map(|draft| draft.ends[0].clone()))
                .collect();
            Draft {
                subject: Subject::Host(group[0].host.clone()),
                ..Draft::on_ends(ends, worst.severity, cause)
            }
        }
    };

    Draft {
        weight: worst.weight,
        owner: drafts().filter_map(|draft| draft.owner).min(),
        absent_ports: drafts()
            .flat_map(|draft| draft.absent_ports.iter().copied())
            .collect(),
        witnesses: drafts()
            .flat_map(|draft| draft.witnesses.iter().cloned())
            .collect(),
        opening: drafts()
            .map(|draft| draft.opening)
            .min()
            .unwrap_or(Opening::AtOnce),
        ..draft
    }
}
