//! Hysteresis, which keeps findings from flickering and from closing unseen.
//!
//! What the topology or the past shows is believed at once. What one sweep can show by chance must
//! show in the next one too, both to open and to close. A fault that cannot be looked at stays
//! open. All that this needs is in the `Memo`, which is stored, so a restart changes nothing.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    cable_notes::TAKE_IN_SIGNAL, causes::SYMPTOMS_OF_FLAPPING, draft::Opening, evidence::Evidence,
    found::Found, phy_sight::is_phy_unread, planned::Whereabouts, witness::Witness,
};
use crate::model::{Cause, Change, CheckKind, End, Finding, SaturatedPort, Severity, Time};

/// For how long a fault stays open on a port that is down, or cut off. It may be gone for good.
const LONGEST_ABSENCE: Duration = Duration::from_hours(24);

/// A warning of these checks closes only in the second sweep without it.
const SLOW_TO_CLOSE: [CheckKind; 6] = [
    CheckKind::LinkSignal,
    CheckKind::Hardware,
    CheckKind::NodeSilent,
    CheckKind::LinkErrors,
    CheckKind::Congestion,
    CheckKind::SmStalled,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Patience {
    AwaitNextSweep,
    FaceValue,
}

/// What a check leaves for the next. The state database holds it as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memo {
    /// By id.
    open: BTreeMap<String, OpenFinding>,
    /// The `marks` of the findings that the last sweep would have opened.
    opening: BTreeSet<String>,
    /// The ids of those that it would have closed.
    closing: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct OpenFinding {
    #[serde(flatten)]
    finding: Finding,
    /// As in its draft.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    witnesses: Vec<Witness>,
    /// Since when it has been kept open only because it cannot be looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    unseen_since: Option<Time>,
}

/// The findings that are open after a sweep, and those that opened or closed in it.
#[derive(Default)]
pub(super) struct Settled {
    pub open: Vec<Finding>,
    pub changes: Vec<Change>,
    pub has_memo_changed: bool,
}

/// Weighs what this sweep has `found` against the memo, and brings that up to date.
pub(super) fn settle(
    memo: &mut Memo,
    evidence: &Evidence,
    mut found: Vec<Found>,
    patience: Patience,
) -> Settled {
    found.retain(|each| evidence.fabric.owns(each.draft.owner));
    let mut last = std::mem::take(memo);
    let mut were_open = std::mem::take(&mut last.open);
    let warnings = were_open
        .values()
        .filter(|open| open.finding.severity > Severity::Info);
    let mut round = Round {
        evidence,
        patience,
        suspected: warnings
            .flat_map(|open| marks(&open.finding))
            .chain(last.opening.iter().cloned())
            .collect(),
        reported: BTreeSet::new(),
        last,
        memo,
        settled: Settled::default(),
    };
    for mut each in found {
        let opening = each.draft.opening;
        let new = OpenFinding {
            witnesses: std::mem::take(&mut each.draft.witnesses),
            finding: each.into_finding(evidence),
            unseen_since: None,
        };
        match were_open.remove(&new.finding.id) {
            Some(old) => round.on_found_again(old, new, opening),
            None => round.on_new(new, opening),
        }
    }
    for old in were_open.into_values() {
        round.on_not_found(old);
    }
    round.settled.has_memo_changed |=
        round.memo.opening != round.last.opening || round.memo.closing != round.last.closing;
    round.settled
}

/// What a fault is known by from sweep to sweep: its id, and its check at each of its ports. The id
/// alone changes when the fault spreads to more of a host's links, or leaves some.
fn marks(finding: &Finding) -> Vec<String> {
    let mut marks = marks_at_ports(&finding.check, finding);
    marks.push(finding.id.clone());
    marks
}

fn marks_at_ports(check: &CheckKind, finding: &Finding) -> Vec<String> {
    let ports = finding.ends.iter().filter_map(End::port_id);
    ports.map(|id| format!("{check} at {id}")).collect()
}

/// The settling of one sweep.
struct Round<'a> {
    evidence: &'a Evidence<'a>,
    patience: Patience,
    /// The `marks` of the warnings that were open, or that the last sweep found.
    suspected: BTreeSet<String>,
    /// The `marks` of the warnings that this sweep has found, and that are open.
    reported: BTreeSet<String>,
    /// The last memo, without its open findings.
    last: Memo,
    /// The next one.
    memo: &'a mut Memo,
    settled: Settled,
}

impl Round<'_> {
    fn on_new(&mut self, new: OpenFinding, opening: Opening) {
        if self.may_open(&new.finding, opening) {
            self.announce(Change::FindingOpened, &new.finding);
            self.report(new);
        }
    }

    fn on_found_again(&mut self, old: OpenFinding, mut new: OpenFinding, opening: Opening) {
        // The last sweep saw this fault end, and another one explains what looks like it now, as
        // when a dead spine cuts off the counters of a leaf that has just recovered.
        if opening == Opening::Never && self.last.closing.contains(&old.finding.id) {
            return self.on_not_found(old);
        }
        // A silence that ends or begins is news to whoever follows the events.
        if old.finding.silence.is_some()
            && new.finding.silence.is_none()
            && new.finding.severity <= old.finding.severity
        {
            self.announce(Change::FindingOpened, &new.finding);
        }
        match new.finding.severity.cmp(&old.finding.severity) {
            Ordering::Equal => {
                self.settled.has_memo_changed |=
                    old.unseen_since.is_some() || old.finding.silence != new.finding.silence;
                new.finding.since = old.finding.since;
                self.report(new);
            }
            Ordering::Greater if self.may_open(&new.finding, opening) => {
                self.announce(Change::FindingOpened, &new.finding);
                self.report(new);
            }
            Ordering::Greater => self.keep_as_it_was(old),
            Ordering::Less => self.on_milder(old, Some(new)),
        }
    }

    fn on_not_found(&mut self, old: OpenFinding) {
        self.on_milder(old, None);
    }

    /// `new` is `None` if nothing at all is left of it.
    fn on_milder(&mut self, mut old: OpenFinding, new: Option<OpenFinding>) {
        let is_superseded = new.is_none() && self.is_superseded(&old.finding);
        let was_seen_to_end = self.last.closing.contains(&old.finding.id);
        let saturated = self.saturated_witnesses(&old);
        if !is_superseded && !was_seen_to_end && !saturated.is_empty() {
            return self.keep_beyond_counters(old, saturated);
        }
        if !is_superseded && !was_seen_to_end && self.is_out_of_sight(&old) {
            self.settled.has_memo_changed |= old.unseen_since.is_none();
            old.unseen_since.get_or_insert(self.evidence.past.time);
            return self.keep_as_it_was(old);
        }
        let is_slow =
            old.finding.severity == Severity::Warning && SLOW_TO_CLOSE.contains(&old.finding.check);
        if is_slow && !is_superseded && !self.may_close(&old.finding.id) {
            return self.keep_as_it_was(old);
        }
        self.settled.has_memo_changed = true;
        if new
            .as_ref()
            .is_none_or(|new| new.finding.severity == Severity::Info)
        {
            self.announce(Change::FindingClosed, &old.finding);
        }
        if let Some(new) = new {
            self.report(new);
        }
    }

    /// Whether another finding now reports the same fault at one of its ports.
    fn is_superseded(&self, finding: &Finding) -> bool {
        let mut marks = marks_at_ports(&finding.check, finding);
        if SYMPTOMS_OF_FLAPPING.contains(&finding.check) && finding.is_about_port {
            marks.extend(marks_at_ports(&CheckKind::LinkFlapping, finding));
        }
        if finding.check == CheckKind::LinkSignal {
            marks.extend(
                TAKE_IN_SIGNAL
                    .iter()
                    .flat_map(|check| marks_at_ports(check, finding)),
            );
        }
        marks.iter().any(|mark| self.reported.contains(mark))
    }

    fn may_open(&mut self, finding: &Finding, opening: Opening) -> bool {
        match opening {
            Opening::AtOnce => true,
            Opening::OnSecondSweep => {
                let marks = marks(finding);
                let of_flapping = marks_at_ports(&CheckKind::LinkFlapping, finding);
                let was_suspected = marks
                    .iter()
                    .chain(&of_flapping)
                    .any(|mark| self.suspected.contains(mark));
                let is_confirmed = self.patience == Patience::FaceValue || was_suspected;
                if !is_confirmed {
                    self.memo.opening.extend(marks);
                }
                is_confirmed
            }
            Opening::Never => false,
        }
    }

    fn may_close(&mut self, id: &str) -> bool {
        let is_confirmed = self.patience == Patience::FaceValue || self.last.closing.contains(id);
        if !is_confirmed {
            self.memo.closing.insert(id.to_owned());
        }
        is_confirmed
    }

    /// For a finding that this sweep has found.
    fn report(&mut self, new: OpenFinding) {
        if new.finding.severity > Severity::Info && new.finding.silence.is_none() {
            self.reported.extend(marks(&new.finding));
        }
        self.keep_open(new);
    }

    /// Only its silence follows the present.
    fn keep_as_it_was(&mut self, mut old: OpenFinding) {
        let finding = &old.finding;
        old.finding.silence = self.evidence.silence_of(&Whereabouts {
            id: &finding.id,
            check: &finding.check,
            ends: &finding.ends,
            is_about_port: finding.is_about_port,
            nodes: &[],
        });
        self.keep_open(old);
    }

    /// A counter that cannot rise has seen nothing end. The memo keeps the words as they were.
    fn keep_beyond_counters(&mut self, old: OpenFinding, ports: Box<[SaturatedPort]>) {
        let last_seen = Box::new(old.finding.cause.clone());
        self.keep_as_it_was(old);
        if let Some(shown) = self.settled.open.last_mut() {
            shown.cause = Cause::BeyondCounters { last_seen, ports };
        }
    }

    fn saturated_witnesses(&self, old: &OpenFinding) -> Box<[SaturatedPort]> {
        if old.finding.severity == Severity::Info {
            return Box::default();
        }
        let if_saturated = |witness: &Witness| witness.if_saturated(self.evidence.fabric);
        old.witnesses.iter().filter_map(if_saturated).collect()
    }

    fn keep_open(&mut self, open: OpenFinding) {
        self.settled.open.push(open.finding.clone());
        self.memo.open.insert(open.finding.id.clone(), open);
    }

    /// Information and silenced findings make no events.
    fn announce(&mut self, change: fn(Box<Finding>) -> Change, finding: &Finding) {
        self.settled.has_memo_changed = true;
        if finding.severity > Severity::Info && finding.silence.is_none() {
            self.settled.changes.push(change(Box::new(finding.clone())));
        }
    }

    /// Whether this sweep could not have seen the fault, and so has not seen it end.
    fn is_out_of_sight(&self, old: &OpenFinding) -> bool {
        let finding = &old.finding;
        let fabric = self.evidence.fabric;
        if finding.severity == Severity::Info {
            return false;
        }

        if !self.is_long_absent(old) && is_phy_unread(finding, fabric) {
            return true;
        }
        if matches!(finding.check, CheckKind::LinkSignal | CheckKind::Hardware) {
            return false;
        }
        let witnesses = witnesses_of(old);
        if witnesses.iter().any(|witness| witness.has_gap(fabric)) {
            return true;
        }
        // A bad cable is still bad while its port is down, but nothing is congested there.
        let is_absent = |witness: &Witness| fabric.reading(witness.id()).is_none();
        let is_any_absent =
            finding.check != CheckKind::Congestion && witnesses.iter().any(is_absent);
        !self.is_long_absent(old) && (is_any_absent || self.is_hidden_by_outage(finding))
    }

    fn is_long_absent(&self, old: &OpenFinding) -> bool {
        old.unseen_since
            .is_some_and(|since| self.evidence.age_of(since) >= LONGEST_ABSENCE)
    }

    /// Adapters that ibmon has never seen are missed only by comparison with other hosts, which a
    /// missing switch can spoil. Meanwhile, only their arrival ends the finding.
    fn is_pattern_hidden(&self, finding: &Finding) -> bool {
        if finding.check != CheckKind::Miscabled || self.evidence.outages.is_empty() {
            return false;
        }
        let absent: BTreeSet<&str> = finding.ends.iter().map(|end| end.name.as_str()).collect();
        let mut ports = self.evidence.fabric.topology.all_ports();
        !ports.any(|end| absent.contains(End::node(end.node).name.as_str()))
    }

    fn is_hidden_by_outage(&self, finding: &Finding) -> bool {
        // Whatever fell silent just before a switch went missing did so for that reason.
        if matches!(finding.check, CheckKind::NodeSilent | CheckKind::SmStalled) {
            return false;
        }
        let Some(place) = finding.ends.first().and_then(End::place) else {
            return self.is_pattern_hidden(finding);
        };
        // A trunk is the first thing to be seen down when a switch dies.
        let is_at_missing_switch = |end: &End| {
            end.guid
                .is_some_and(|guid| self.evidence.is_missing_switch(guid))
        };
        if finding.check == CheckKind::LinkLost
            && finding.is_about_port
            && finding.ends.iter().all(is_at_missing_switch)
        {
            return false;
        }
        let topology = &self.evidence.fabric.topology;
        if finding
            .ends
            .iter()
            .any(|end| end.guid.is_some_and(|guid| topology.node(guid).is_some()))
        {
            return false;
        }
        self.evidence.outages.iter().any(|outage| {
            // The outage is the sequel of whatever was wrong with that switch as a whole.
            let is_sequel = !finding.is_about_port
                && outage
                    .only_switch()
                    .is_some_and(|switch| switch.guid == place.guid);
            !is_sequel && outage.hides(place.guid)
        })
    }
}

/// The memos of format 1 name none, so there the first end of a link with errors stands in.
fn witnesses_of(open: &OpenFinding) -> Vec<Witness> {
    if open.witnesses.is_empty() && open.finding.check == CheckKind::LinkErrors {
        let first = open.finding.ends.first().and_then(End::port_id);
        return Vec::from_iter(first.map(Witness::at));
    }
    open.witnesses.clone()
}
