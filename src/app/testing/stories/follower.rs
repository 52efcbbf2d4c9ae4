//! What someone believes who follows only the events, or only the notifications.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    cast::CAST,
    promises::{Expected, Kept, place_of, reports, require, warnings_in},
    testimony::{Fault, Kind, Place},
};
use crate::model::{End, EventKind, Finding, LoggedEvent, Severity, Verdict};

/// The findings that a listener believes to be open, by id, in each form that it was told of.
#[derive(Default)]
pub(super) struct Beliefs(pub BTreeMap<String, Vec<Finding>>);

impl Beliefs {
    /// It must know of each lasting fault, and believe in nothing that is over.
    pub fn check(&self, verdict: &Verdict, expected: &Expected) -> Kept {
        let told = || self.0.values().flatten();
        for fault in expected
            .lasting()
            .into_iter()
            .filter(|&it| !expected.is_silenced(it))
        {
            let is_of_same_switch = |finding: &Finding| {
                let Place::Cable(cable) = fault.place else {
                    return false;
                };
                let switches = CAST.cables[cable].map(|plug| plug.device);
                let is_of_switch = matches!(fault.kind, Kind::SwitchGone | Kind::SwitchSilent);
                is_of_switch
                    && finding.severity == Severity::Critical
                    && switches_at(&finding.ends).any(|it| switches.contains(&it))
            };
            // A cable that goes on falling is still one alarm.
            let bounce = Fault {
                kind: Kind::Bounced,
                ..fault
            };
            let is_of_its_bounce =
                |it: &Finding| fault.kind.is_shown_in_flapping() && reports(it, bounce);
            let is_told = told()
                .any(|it| reports(it, fault) || is_of_same_switch(it) || is_of_its_bounce(it));
            require(is_told, || format!("never told: {}", fault.in_words()))?;
        }
        let warnings = warnings_in(verdict);
        for (id, forms) in &self.0 {
            let ends = || forms.iter().flat_map(|form| &form.ends);
            let goes_on = warnings.iter().any(|warning| {
                let switches: BTreeSet<usize> = switches_at(&warning.ends).collect();
                let is_of_switch = warning.severity == Severity::Critical
                    || matches!(&warning.ends[..], [End { port: None, .. }]
                        if forms.iter().any(|form| form.check == warning.check));
                let is_at_its_place = |end: &End| {
                    warning
                        .ends
                        .iter()
                        .any(|own| place_of(own) == place_of(end))
                        || (is_of_switch && switches_at([end]).any(|it| switches.contains(&it)))
                };
                warning.id == *id || ends().any(is_at_its_place)
            });
            require(goes_on, || format!("never closed: {id}"))?;
        }
        Ok(())
    }
}

/// The devices that those ends are on or lead to.
fn switches_at<'a>(ends: impl IntoIterator<Item = &'a End>) -> impl Iterator<Item = usize> {
    ends.into_iter()
        .filter_map(place_of)
        .flat_map(|place| match place {
            Place::Cable(cable) => CAST.cables[cable].map(|plug| plug.device).to_vec(),
            Place::Device(device) => vec![device],
            Place::Fabric => Vec::new(),
        })
}

/// What stays the same of a fault while it lasts.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Mark {
    check: String,
    severity: Severity,
    place: Place,
}

/// A group is named after a switch that is not at fault.
fn marks_of(finding: &Finding) -> Vec<Mark> {
    let ends = finding
        .ends
        .iter()
        .skip(finding.id.ends_with("/hosts").into());
    let mut places: Vec<Place> = ends.filter_map(place_of).collect();
    if places.is_empty() {
        places.push(Place::Fabric);
    }
    let mark = |place| Mark {
        check: finding.check.to_string(),
        severity: finding.severity,
        place,
    };
    places.into_iter().map(mark).collect()
}

#[derive(Default)]
pub(super) struct Follower {
    down_cables: BTreeSet<usize>,
    lost_devices: BTreeSet<Place>,
    beliefs: Beliefs,
    /// Those of the last verdict's alarms.
    last_marks: BTreeSet<Mark>,
    /// By cable.
    pub fall_events: BTreeMap<usize, usize>,
    /// By id.
    pub openings: BTreeMap<String, usize>,
}

impl Follower {
    /// No event may tell what the follower knows already.
    pub fn follow(&mut self, events: &[LoggedEvent], verdict: &Verdict) -> Kept {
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
                    let is_return =
                        |it: &LoggedEvent| it.kind == EventKind::LinkUp && it.group == event.group;
                    let known = cables.iter().filter(|&&it| !self.down_cables.insert(it));
                    known.count() == 0 || events.iter().any(is_return)
                }
                EventKind::LinkUp => cables.iter().all(|cable| self.down_cables.remove(cable)),
                EventKind::NodeLost => devices.all(|place| self.lost_devices.insert(place)),
                EventKind::NodeBack => devices.all(|place| self.lost_devices.remove(&place)),
                EventKind::FindingOpened => self.on_opened(id, event, verdict),
                EventKind::FindingClosed => self.beliefs.0.remove(&id).is_some(),
                _ => true,
            };
            require(is_news, || format!("repeated event: {}", event.summary))?;
        }
        let alarms = warnings_in(verdict).into_iter().filter(|it| it.is_alarm());
        self.last_marks = alarms.flat_map(marks_of).collect();
        Ok(())
    }

    /// Returns whether it has a place that was no alarm before.
    fn on_opened(&mut self, id: String, event: &LoggedEvent, verdict: &Verdict) -> bool {
        *self.openings.entry(id.clone()).or_default() += 1;
        let forms = self.beliefs.0.entry(id.clone()).or_default();
        // ibmon may have been killed between storing that verdict and publishing it.
        let mut findings = verdict.findings.iter();
        let Some(finding) = findings.find(|it| it.id == id && it.ends == event.ends) else {
            let json = serde_json::json!({
                "id": id, "check": id.split('/').next(), "severity": event.severity,
                "fabric": event.fabric, "ends": event.ends, "summary": "", "advice": "",
            });
            forms.extend(serde_json::from_value(json));
            return true;
        };
        forms.push(finding.clone());
        marks_of(finding)
            .iter()
            .any(|mark| !self.last_marks.contains(mark))
    }

    /// The events must add up to the verdict, and to the links that are certainly down or up.
    pub fn check_belief(&self, verdict: &Verdict, expected: &Expected) -> Kept {
        self.beliefs
            .check(verdict, expected)
            .map_err(|it| format!("in the log, {it}"))?;
        let recent = expected.recent;
        for (cable, &state) in recent[0].state.iter().enumerate() {
            if let Some(is_up) = state
                && recent.iter().all(|each| each.state[cable] == state)
            {
                require(is_up != self.down_cables.contains(&cable), || {
                    format!("the events are wrong about {}", CAST.cable_name(cable))
                })?;
            }
        }
        Ok(())
    }
}
