//! Which hosts are unfit for jobs. A fault's finding closes soon after its traffic stops, so each own
//! fault of a host leaves a *strike*, which lasts until a repair or a long enough clean time.
//!
//! All times here are on the steady clock.

mod blame;

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use blame::{HostFault, host_faults};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{draft::Draft, evidence::Evidence};
use crate::model::{
    Badness, CheckKind, FaultKey, Fitness, Guid, Hold, HoldKind, PortId, Proof, Severity, Time,
    Unfit, WayBack, plant::Presence,
};

/// A host that fails within this time of being given back untouched waits for a repair.
const PROBATION: Duration = Duration::from_hours(24);
/// A rack or a switch fails over several sweeps, and the first hosts look like cases of their own.
const TIME_TO_SPREAD: Duration = Duration::from_mins(2);
/// A link may still be down, or show its old module's values, for this long after `repaired`.
const TIME_TO_SETTLE: Duration = Duration::from_mins(10);

/// The state directory keeps them with the open faults.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Strikes(Vec<Strike>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Strike {
    fault: FaultKey,
    /// It tells the host, whose name may change.
    adapter: Guid,
    ports: Vec<PortId>,
    reason: String,
    severity: Severity,
    since: Time,
    /// The last repair that has not helped.
    failed_repair: Option<Time>,
    phase: Phase,
    /// It began with the host wholly away, which a restart may yet explain.
    is_absence: bool,
    /// Others of its switch failed alike soon after, so it ends with its fault.
    has_spread: bool,
    needs_repair: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    /// Only the last sweep has shown it.
    New,
    Open,
    Clean {
        since: Time,
    },
    /// It no longer makes its host unfit.
    OnProbation {
        since: Time,
    },
}

impl Strikes {
    /// `drafts` are those of this sweep's findings, the worst first. `is_judged` is false if the
    /// checks could not all be made, so that the lack of a fault shows nothing.
    pub fn follow(&mut self, evidence: &Evidence, drafts: &[Draft], is_judged: bool) -> Fitness {
        let faults = host_faults(evidence, drafts);
        let relapsing = self.hosts_on_probation(evidence);
        self.0.retain_mut(|strike| match faults.get(&strike.fault) {
            Some(_) if strike.is_on_probation() => false,
            Some(fault) => strike.goes_on(evidence, fault),
            None => strike.outlasts_its_fault(evidence, is_judged),
        });

        let known: BTreeSet<FaultKey> = self.0.iter().map(|it| it.fault.clone()).collect();
        for (key, fault) in &faults {
            // What a missing switch keeps open was not the host's own when it could be seen.
            let mut places = fault.tracked.fault.places();
            let is_hidden = places.any(|place| evidence.is_missing_switch(place.guid));
            if fault.is_own && !fault.is_silenced && !is_hidden && !known.contains(key) {
                let needs_repair = relapsing.contains(fault.host);
                self.0.push(Strike::new(evidence, fault, needs_repair));
            }
        }

        self.trust_returns_by_hand(evidence);

        let mut fitness = Fitness::default();
        for strike in self.0.iter().filter(|it| !it.is_on_probation()) {
            let Some(host) = strike.host(evidence) else {
                continue;
            };
            let unfit = strike.as_unfit(evidence, faults.get(&strike.fault));
            let unfit = match fitness.unfit.remove(host) {
                Some(known) => known.and(unfit),
                None => unfit,
            };
            fitness.unfit.insert(host.to_owned(), unfit);
        }
        let holds = evidence.fabric.drain.holds.values();
        for hold in holds.filter(|hold| hold.fabric == evidence.fabric.name) {
            if let Some(unfit) = if_found(evidence, hold) {
                fitness.unfit.entry(hold.host.clone()).or_insert(unfit);
            }
        }
        let silenced = faults.values().filter(|fault| fault.is_silenced);
        fitness.silenced = silenced.map(|fault| fault.host.to_owned()).collect();
        fitness
    }

    /// Whoever puts a host back in service has looked at it. If it went on waiting for a repair, it
    /// would never be fit, and so never be drained for a later fault.
    fn trust_returns_by_hand(&mut self, evidence: &Evidence) {
        let returned = &evidence.fabric.drain.returned_hosts;
        for strike in &mut self.0 {
            if strike
                .host(evidence)
                .is_some_and(|it| returned.contains(it))
            {
                strike.needs_repair = false;
            }
        }
    }

    /// Those that the clean time alone has made fit, not long ago.
    fn hosts_on_probation<'a>(&self, evidence: &Evidence<'a>) -> BTreeSet<&'a str> {
        let hosts_with = |is_on_probation: bool| -> BTreeSet<&'a str> {
            let strikes = self.0.iter();
            let chosen = strikes.filter(|it| it.is_on_probation() == is_on_probation);
            chosen.filter_map(|it| it.host(evidence)).collect()
        };
        &hosts_with(true) - &hosts_with(false)
    }
}

impl Strike {
    fn new(evidence: &Evidence, fault: &HostFault, needs_repair: bool) -> Self {
        Self {
            fault: fault.tracked.key(),
            adapter: fault.adapter,
            ports: fault.ports(evidence),
            reason: fault.in_words(evidence),
            severity: fault.tracked.fault.severity,
            since: evidence.past.steady_time(),
            failed_repair: None,
            phase: Phase::New,
            is_absence: fault.is_absence(),
            has_spread: false,
            needs_repair,
        }
    }

    fn host<'a>(&self, evidence: &Evidence<'a>) -> Option<&'a str> {
        evidence.plant.host_of(self.adapter)
    }

    fn is_on_probation(&self) -> bool {
        matches!(self.phase, Phase::OnProbation { .. })
    }

    /// For a sweep that shows its fault. Returns whether it stays.
    fn goes_on(&mut self, evidence: &Evidence, fault: &HostFault) -> bool {
        let now = evidence.past.steady_time();
        if !fault.is_own {
            self.has_spread |= self.phase == Phase::Open && now.since(self.since) < TIME_TO_SPREAD;
            return self.phase != Phase::New;
        }
        // A repair erases what was counted before it, so any count is news.
        let time_to_settle = match self.fault.check {
            CheckKind::LinkErrors | CheckKind::LinkFlapping | CheckKind::LinkBounced => {
                Duration::ZERO
            }
            _ => TIME_TO_SETTLE,
        };
        let repair = self.repair(evidence);
        if repair.is_some_and(|time| now.since(time) >= time_to_settle) {
            self.failed_repair = repair;
        }
        self.severity = self.severity.max(fault.tracked.fault.severity);
        self.phase = Phase::Open;
        true
    }

    /// For a sweep that lacks its fault. Returns whether it stays.
    fn outlasts_its_fault(&mut self, evidence: &Evidence, is_judged: bool) -> bool {
        // The adapter has been replaced or forgotten.
        if self.host(evidence).is_none() || self.repair(evidence).is_some() {
            return false;
        }
        let now = evidence.past.steady_time();
        let is_seen = is_judged && self.is_in_sight(evidence);
        match self.phase {
            Phase::OnProbation { since } => return now.since(since) < PROBATION,
            _ if !is_seen => {}
            _ if self.leaves_no_doubt(evidence) => return false,
            Phase::New | Phase::Open => self.phase = Phase::Clean { since: now },
            Phase::Clean { since } => {
                if now.since(since) >= evidence.settings.clean_for && !self.needs_repair {
                    self.phase = Phase::OnProbation { since: now };
                }
            }
        }
        true
    }

    /// When its cable was repaired or replaced, unless the fault has outlasted that.
    fn repair(&self, evidence: &Evidence) -> Option<Time> {
        let past = evidence.past;
        let renewals = self.ports.iter().filter_map(|&id| past.renewal_at(id));
        let last = renewals.max()?.shifted(-past.clock_steps);
        (last > self.since && Some(last) != self.failed_repair).then_some(last)
    }

    /// Whether the fault would show, if it were still there.
    fn is_in_sight(&self, evidence: &Evidence) -> bool {
        let mut cables = self
            .ports
            .iter()
            .filter_map(|&id| evidence.plant.cable_at(id));
        cables.all(|cable| match cable.presence {
            Presence::Linked => cable
                .ends
                .iter()
                .any(|&id| evidence.fabric.reading(id).is_some()),
            Presence::Down { .. } => true,
            Presence::OutOfSight => false,
        })
    }

    /// Whether the end of the fault shows that the cable was not to blame, or that someone has mended it.
    fn leaves_no_doubt(&self, evidence: &Evidence) -> bool {
        match self.fault.check {
            _ if self.has_spread => true,
            CheckKind::Miscabled | CheckKind::LinkNotActive => true,
            CheckKind::LinkLost => {
                let ports = self.ports.iter();
                let mut falls = ports.filter_map(|&id| evidence.past.falls_at(id).last());
                falls.any(|fall| match fall.with_host_restart {
                    true => self.is_absence,
                    false => fall.with_restart,
                })
            }
            _ => false,
        }
    }

    fn as_unfit(&self, evidence: &Evidence, fault: Option<&HostFault>) -> Unfit {
        let way_back = match self.phase {
            _ if self.needs_repair => WayBack::RepairOnly,
            Phase::Clean { since } => clean_from(evidence, since),
            _ => WayBack::FaultMustEnd,
        };
        let mut sites = evidence.work_sites.iter();
        let is_under_work =
            sites.any(|site| site.covers_ports(&self.fault.check, &self.ports, evidence.now()));
        Unfit {
            reason: self.reason.clone(),
            switch_port: self
                .ports
                .iter()
                .copied()
                .find(|id| evidence.plant.is_switch(id.guid)),
            badness: Badness {
                is_open: fault.is_some(),
                severity: self.severity,
                position: Reverse(fault.map_or(0, |it| it.position)),
            },
            since: on_wall_clock(evidence, self.since),
            way_back,
            proof: match self.phase {
                Phase::New => Proof::OneSweep,
                _ if fault.is_some_and(|it| !it.is_own) => Proof::Overshadowed,
                _ => Proof::Confirmed,
            },
            is_silenced: is_under_work || fault.is_some_and(|it| it.is_silenced),
            is_only_away: self.is_absence,
        }
    }
}

/// A host that another monitor has drained, or this one before it lost its state, is unfit on that word.
fn if_found(evidence: &Evidence, hold: &Hold) -> Option<Unfit> {
    let HoldKind::Found {
        at,
        needs_repair,
        lacks_link,
    } = hold.kind
    else {
        return None;
    };
    Some(Unfit {
        reason: hold.reason.clone(),
        switch_port: None,
        badness: Badness {
            is_open: false,
            severity: Severity::Warning,
            position: Reverse(0),
        },
        since: on_wall_clock(evidence, at),
        way_back: match needs_repair {
            true => WayBack::RepairOnly,
            false if lacks_link => WayBack::FaultMustEnd,
            false => clean_from(evidence, at),
        },
        proof: Proof::MarkOnly,
        is_silenced: false,
        is_only_away: false,
    })
}

fn clean_from(evidence: &Evidence, since: Time) -> WayBack {
    let until = on_wall_clock(evidence, since).saturating_add(evidence.settings.clean_for);
    WayBack::CleanUntil(until.unwrap_or(Timestamp::MAX))
}

fn on_wall_clock(evidence: &Evidence, time: Time) -> Timestamp {
    time.shifted(evidence.past.clock_steps).timestamp()
}
