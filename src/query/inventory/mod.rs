//! A fabric's hosts, switches and cables as records, for `ibmon list` and `ibmon show`.

mod cables;
mod hosts;
mod jobs;
mod repairs;
mod survey;
mod switches;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, time::Duration};

use itertools::Itertools;
use survey::{Reach, Survey};

use super::{scope::Scope, verdict::findings_about};
use crate::model::{
    CheckKind, End, Guid, Judged, LoggedEvent, PortId,
    inventory::{Answer, CableEnd, CableRecord, Details, Rows, SwitchRecord},
    plant::{Chosen, Selection},
};

const SCHEMA: u32 = 1;
const EVENTS_SHOWN: usize = 20;
const GAPS_SHOWN: usize = 5;

/// How far back in the event log `show` looks.
pub(crate) const RECENT: Recent = Recent {
    age: Duration::from_secs(7 * 24 * 3600),
    events: 10_000,
};

pub(crate) struct Recent {
    pub age: Duration,
    pub events: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Listing {
    Hosts,
    Switches,
    Cables,
    Repairs,
}

/// Without a selection it lists everything. With one, it lists what was chosen and what is cabled
/// to that: the hosts of a leaf, or the switches of a host.
pub(crate) fn list(
    judged: &[Judged],
    listing: Listing,
    selection: Option<&Selection>,
) -> Answer<Rows> {
    let surveys = surveys_of(judged, selection);
    let rows = match listing {
        Listing::Hosts => Rows::Hosts(hosts::records(&surveys, Reach::Neighbours)),
        Listing::Switches => Rows::Switches(switch_records(&surveys, Reach::Neighbours)),
        Listing::Cables => Rows::Cables(cable_records(&surveys)),
        Listing::Repairs => {
            // Each fabric's rows keep their order, since some wait for others.
            let of_fabrics = surveys.iter().map(repairs::records);
            Rows::Repairs(
                of_fabrics
                    .kmerge_by(|a, b| a.severity > b.severity)
                    .collect(),
            )
        }
    };
    let mut answer = answer(rows, judged, selection);
    if listing == Listing::Repairs {
        answer.warnings.extend(doubts_about(judged));
        let findings = judged.iter().flat_map(|it| &it.verdict.findings);
        let of_plans = findings.filter(|it| it.check == CheckKind::Miscabled && it.ends.is_empty());
        answer
            .warnings
            .extend(of_plans.map(|it| format!("the plan is not used: {}", it.summary())));
    }
    answer
}

/// Those of the hosts that should get no job.
pub(crate) fn list_unfit(judged: &[Judged], selection: Option<&Selection>) -> Answer<Rows> {
    let records = hosts::unfit_records(&surveys_of(judged, selection));
    let mut answer = answer(Rows::Hosts(records), judged, selection);
    answer.warnings.extend(doubts_about(judged));
    answer
}

/// For a list of what is wrong.
fn doubts_about(judged: &[Judged]) -> impl Iterator<Item = String> {
    let errors = judged.iter().filter_map(|it| it.verdict.error.as_ref());
    errors.map(|error| format!("the list may be too short: {error}"))
}

/// `events` are the recent ones of all fabrics, oldest first.
pub(crate) fn show(
    judged: &[Judged],
    selection: &Selection,
    events: Option<Vec<LoggedEvent>>,
) -> Answer<Details> {
    let surveys = surveys_of(judged, Some(selection));
    let mut details = Details {
        hosts: hosts::records(&surveys, Reach::Chosen),
        switches: switch_records(&surveys, Reach::Chosen),
        cables: surveys.iter().flat_map(cables::in_detail).collect(),
        ..Details::default()
    };
    let subject = Subject::of(&details);
    for (judged, chosen) in judged.iter().zip(&selection.of_fabric) {
        if !chosen.nodes().is_empty() {
            let scope = Scope::of_chosen(judged.fabric.plant(), chosen);
            details
                .findings
                .extend(findings_about(&judged.verdict, &scope));
        }
    }
    details.events = events.map(|mut events| {
        events.retain(|event| subject.is_in(event));
        events.split_off(events.len().saturating_sub(EVENTS_SHOWN))
    });
    answer(details, judged, Some(selection))
}

/// What `show` was asked about, as events name it.
struct Subject {
    ports: BTreeSet<PortId>,
    nodes: BTreeSet<Guid>,
    hosts: BTreeSet<String>,
}

impl Subject {
    fn of(details: &Details) -> Self {
        let ends = details.cables.iter().flat_map(|cable| &cable.ends);
        let adapters = details.hosts.iter().flat_map(|host| &host.links);
        let switches = details.switches.iter().map(|switch| switch.guid);
        Self {
            ports: ends.map(CableEnd::port_id).collect(),
            nodes: adapters.map(|link| link.guid).chain(switches).collect(),
            hosts: details.hosts.iter().map(|host| host.name.clone()).collect(),
        }
    }

    fn is_in(&self, event: &LoggedEvent) -> bool {
        let is_its_node = |end: &End| end.guid.is_some_and(|guid| self.nodes.contains(&guid));
        let is_its_port = |end: &End| end.port_id().is_some_and(|id| self.ports.contains(&id));
        // A host's port on its switch may have been another's then.
        let is_of_hosts = !self.hosts.is_empty() && !event.hosts.is_empty();
        event.ends.iter().any(is_its_node)
            || event.hosts.iter().any(|host| self.hosts.contains(host))
            || (!is_of_hosts && event.ends.iter().any(is_its_port))
    }
}

fn surveys_of<'a>(judged: &'a [Judged], selection: Option<&'a Selection>) -> Vec<Survey<'a>> {
    let chosen_on = |index: usize| -> Option<&Chosen> { Some(&selection?.of_fabric[index]) };
    let indexed = judged.iter().enumerate();
    indexed
        .map(|(index, judged)| Survey::new(judged, chosen_on(index)))
        .collect()
}

fn switch_records(surveys: &[Survey], reach: Reach) -> Vec<SwitchRecord> {
    let records = surveys
        .iter()
        .map(|survey| switches::records(survey, reach));
    records.flatten().collect()
}

fn cable_records(surveys: &[Survey]) -> Vec<CableRecord> {
    // It adds the others to the first, which it does not copy.
    surveys.iter().map(cables::records).concat()
}

fn answer<T>(body: T, judged: &[Judged], selection: Option<&Selection>) -> Answer<T> {
    let mut warnings = Vec::new();
    for fabric in judged.iter().map(|judged| &judged.fabric) {
        let name = fabric.name();
        let groups = fabric.gap_groups();
        for group in groups.iter().take(GAPS_SHOWN) {
            warnings.push(format!(
                "{name}: could not read {}: {}",
                group.subject, group.error
            ));
        }
        if groups.len() > GAPS_SHOWN {
            let more = groups.len() - GAPS_SHOWN;
            warnings.push(format!(
                "{name}: could not read {more} more; `ibmon check` lists them"
            ));
        }
    }
    Answer {
        schema: SCHEMA,
        body,
        unknown: selection
            .map(|selection| selection.unknown.clone())
            .unwrap_or_default(),
        warnings,
        jobs_gap: None,
    }
}
