//! One round of decisions. The scheduler's answer says what is held, and the record only why.

use std::{cmp::Reverse, collections::BTreeSet, fmt, time::Duration};

use itertools::Itertools;
use jiff::Timestamp;

use super::nodes::{Place, PlacedNode, place_nodes};
use crate::{
    model::{
        Badness, DrainRecord, Hold, HoldKind, Judged, Mark, Proof, SchedulerNode, Severity,
        Standing, Time, Unfit,
    },
    query::jobs::RenameRule,
};

const DEFAULT_LIMIT_PERCENT: usize = 5;
/// A reading is poor if more of the linked ports than this could not be read.
const UNREAD_PERCENT: usize = 10;

#[derive(Debug, Clone)]
pub(crate) struct DrainPolicy {
    pub act: bool,
    pub max_hosts: Option<usize>,
    pub clean_for: Duration,
    pub rename: Vec<RenameRule>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Action {
    pub node: String,
    pub step: Step,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    Drain {
        mark: Mark,
        hold: Hold,
    },
    Return {
        hold: Hold,
        is_fit: bool,
    },
    /// These two change no node's service, and only make its words true.
    Reword(Mark),
    EraseWords,
}

impl Step {
    /// Whether it is still the thing to do with a node that stands so.
    pub fn fits(&self, standing: &Standing) -> bool {
        match self {
            Self::Drain { .. } => *standing == Standing::InService,
            Self::Return { .. } | Self::Reword(_) => matches!(standing, Standing::Marked { .. }),
            Self::EraseWords => standing.has_only_words(),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.step {
            Step::Drain { .. } => "drain",
            Step::Return { .. } => "return",
            Step::Reword(_) | Step::EraseWords => "change the mark of",
        };
        write!(f, "{verb} {}", self.node)
    }
}

/// Brings the record up to date with the scheduler's `nodes`, and says what to do next. `staleness`
/// is why the `fabrics` do not show the present, if they do not.
pub(crate) fn decide(
    record: &mut DrainRecord,
    nodes: &[SchedulerNode],
    fabrics: &[Judged],
    staleness: Option<String>,
    policy: &DrainPolicy,
) -> Vec<Action> {
    if policy.act {
        record.holds.retain(|_, hold| hold.kind != HoldKind::DryRun);
    }
    if policy.act && policy.max_hosts == Some(0) {
        return release_all(record, nodes, fabrics);
    }
    let unknown = || fabrics.iter().find_map(|it| it.verdict.error.clone());
    if let Some(why) = staleness.or_else(unknown) {
        let has_work = fabrics
            .iter()
            .any(|it| !it.verdict.fitness.unfit.is_empty());
        record.pause = has_work.then_some(why);
        return Vec::new();
    }
    let placed = place_nodes(nodes, fabrics, &policy.rename);
    let mut round = Round {
        before: std::mem::take(record),
        record,
        policy,
        fabrics,
        actions: Vec::new(),
        staying: Vec::new(),
        candidates: Vec::new(),
    };
    round.record.limit = policy.max_hosts.unwrap_or_else(|| default_limit(fabrics));
    round.record.fabric = std::mem::take(&mut round.before.fabric);
    round.record.unmatched = unmatched_hosts(&placed, fabrics);
    for node in &placed {
        round.look_at(node);
    }
    round.release_excess();
    round.undo_simultaneous_drains(nodes);
    round.fill_up();
    round.actions
}

/// Turning it off must work even with no fabric in sight and no record, so it goes by the marks alone.
fn release_all(
    record: &mut DrainRecord,
    nodes: &[SchedulerNode],
    fabrics: &[Judged],
) -> Vec<Action> {
    let mut before = std::mem::take(record);
    let first = fabrics.first().map(|judged| &judged.fabric);
    let fabric = first.map_or("none", |fabric| &fabric.name);
    let now = first.map(|it| it.steady_time()).unwrap_or_default();
    let mut actions = Vec::new();
    for SchedulerNode { name, standing, .. } in nodes {
        let step = match standing {
            Standing::Marked { mark, .. } => {
                let known = before.holds.remove(name);
                let hold = known.unwrap_or_else(|| found(name, fabric, now, mark.as_ref()));
                record.holds.insert(name.clone(), hold.clone());
                Step::Return {
                    hold,
                    is_fit: false,
                }
            }
            Standing::ReturnedByHand { .. } | Standing::TakenOver { .. } => Step::EraseWords,
            Standing::InService | Standing::TakenByOther => continue,
        };
        let node = name.clone();
        actions.push(Action { node, step });
    }
    actions
}

fn default_limit(fabrics: &[Judged]) -> usize {
    let hosts = fabrics
        .iter()
        .flat_map(|it| it.fabric.plant().hosts().all());
    let count = hosts.unique_by(|host| &host.name).count();
    (count * DEFAULT_LIMIT_PERCENT / 100).max(1)
}

fn unmatched_hosts(placed: &[PlacedNode], fabrics: &[Judged]) -> Vec<String> {
    let places = placed.iter().flat_map(|node| &node.places);
    let matched: BTreeSet<&str> = places
        .filter(|it| it.unfit().is_some())
        .map(|it| it.host)
        .collect();
    let unfit = fabrics.iter().flat_map(|it| &it.verdict.fitness.unfit);
    let seen = unfit
        .filter(|(_, it)| it.proof != Proof::MarkOnly)
        .map(|(host, _)| host);
    let unmatched = seen.filter(|host| !matched.contains(host.as_str()));
    unmatched.unique().cloned().collect()
}

/// Why no host should be drained on the word of this verdict.
fn doubt_about(judged: &Judged) -> Option<String> {
    let (verdict, name) = (&judged.verdict, &judged.fabric.name);
    let mut findings = verdict.all_findings();
    if findings.any(|it| it.check.is_of_subnet_manager() && it.severity > Severity::Info) {
        return Some(format!("the subnet manager of {name} is at fault"));
    }
    let to_read = verdict.coverage.expected.min(verdict.coverage.ports);
    let unread = to_read.saturating_sub(verdict.coverage.read);
    (100 * unread > UNREAD_PERCENT * to_read)
        .then(|| format!("over {UNREAD_PERCENT}% of the ports of {name} cannot be read"))
}

struct Round<'a> {
    before: DrainRecord,
    record: &'a mut DrainRecord,
    policy: &'a DrainPolicy,
    fabrics: &'a [Judged],
    actions: Vec<Action>,
    /// The nodes that this ibmon has drained, and that are not due back.
    staying: Vec<Staying<'a>>,
    candidates: Vec<Candidate<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Staying<'a> {
    /// `None` if its fault is not known.
    badness: Option<Badness>,
    node: &'a str,
}

/// A node that is unfit and in service.
struct Candidate<'a> {
    node: &'a str,
    place: Place<'a>,
    unfit: Unfit,
}

impl<'a> Round<'a> {
    fn look_at(&mut self, placed: &PlacedNode<'a>) {
        let name = &placed.node.name;
        let known = self.before.holds.remove(name);
        match &placed.node.standing {
            Standing::Marked { mark, since } => {
                let known = known.filter(|hold| hold.kind != HoldKind::DryRun);
                self.look_at_marked(placed, known, mark.as_ref(), *since);
            }
            _ => self.look_at_unmarked(placed, known),
        }
    }

    fn look_at_marked(
        &mut self,
        placed: &PlacedNode<'a>,
        known: Option<Hold>,
        mark: Option<&Mark>,
        since: Option<Timestamp>,
    ) {
        let node = placed.node.name.as_str();
        let on_known_fabric = known.as_ref().and_then(|it| placed.place_on(&it.fabric));
        let Some(place) = on_known_fabric.or_else(|| placed.place_of(mark, self.fabrics)) else {
            match known {
                Some(hold) => self.keep(node, hold, None),
                None => self.record.strangers.push(node.to_owned()),
            }
            return;
        };
        let mut hold = Hold {
            host: place.host.to_owned(),
            fabric: place.fabric().to_owned(),
            ..known.unwrap_or_else(|| found(place.host, place.fabric(), place.steady_time(), mark))
        };
        let has_marked_link = mark
            .and_then(Mark::switch_port)
            .is_none_or(|id| place.has_link_at(id));
        // Only time in which all its links are up counts. One that is switched off has none to wait for.
        let is_watched = placed.node.is_off || (place.has_all_links() && has_marked_link);
        if let HoldKind::Found { at, lacks_link, .. } = &mut hold.kind {
            *lacks_link = !is_watched;
            if !is_watched {
                *at = place.steady_time();
            }
        }
        if let Some((place, unfit)) = placed.unfit() {
            if mark.is_none() && self.policy.act {
                self.plan(node, Step::Reword(Mark::of(&unfit)));
            }
            // The fault that this ibmon sees need not be the one that a found mark is for.
            if !matches!(hold.kind, HoldKind::Found { .. }) {
                hold = hold_for(place, &unfit, HoldKind::Own);
            }
            return self.keep(node, hold, Some(unfit.badness));
        }
        let is_absent = placed.place_on(place.fabric()).is_none() && !placed.node.is_off;
        if is_absent || placed.has_silenced_fault() || !self.is_over(&hold, place, since) {
            return self.keep(node, hold, None);
        }
        if hold.kind != HoldKind::DueBack || self.policy.act {
            self.plan(
                node,
                Step::Return {
                    hold: hold.clone(),
                    is_fit: true,
                },
            );
        }
        self.record.holds.insert(node.to_owned(), hold);
    }

    /// For the hold of a node that is fit, as far as this ibmon has seen.
    fn is_over(&self, hold: &Hold, place: Place, marked_at: Option<Timestamp>) -> bool {
        let HoldKind::Found {
            at, needs_repair, ..
        } = hold.kind
        else {
            return true;
        };
        let is_repaired = place.was_repaired_since(marked_at.unwrap_or(at.timestamp()));
        let has_waited = place.steady_time().since(at) >= self.policy.clean_for;
        is_repaired || (has_waited && !needs_repair)
    }

    fn look_at_unmarked(&mut self, placed: &PlacedNode<'a>, known: Option<Hold>) {
        let SchedulerNode { name, standing, .. } = placed.node;
        let has_seen_fault = self.before.left_alone.contains_key(name)
            || known
                .as_ref()
                .is_some_and(|hold| hold.kind == HoldKind::Own);
        let was_really_held = |hold: &&Hold| hold.kind != HoldKind::DryRun;
        let was_held_on = known
            .as_ref()
            .filter(was_really_held)
            .map(|hold| hold.fabric.clone());
        let dry_run = known.filter(|hold| hold.kind == HoldKind::DryRun);
        let taken_over_on = was_held_on.or_else(|| self.before.left_alone.remove(name));

        let Some((place, unfit)) = placed.unfit() else {
            // One fabric may be swept before another when ibmon starts.
            let is_swept =
                |fabric: &String| self.fabrics.iter().any(|it| it.fabric.name == *fabric);
            if let Some(fabric) = taken_over_on.filter(|fabric| !is_swept(fabric)) {
                self.record.left_alone.insert(name.clone(), fabric);
            } else if let Standing::ReturnedByHand { mark } | Standing::TakenOver { mark } =
                standing
            {
                self.look_at_returned(placed, mark.as_ref(), has_seen_fault);
            }
            if let Some(hold) = dry_run {
                self.plan(name, Step::Return { hold, is_fit: true });
            }
            return;
        };
        if taken_over_on.is_some() || standing.has_only_words() {
            if matches!(
                standing,
                Standing::InService | Standing::ReturnedByHand { .. }
            ) {
                let hosts = placed.places.iter().map(|it| it.host.to_owned());
                self.record.returned_hosts.extend(hosts);
            }
            self.record
                .left_alone
                .insert(name.clone(), place.fabric().to_owned());
        } else if let Some(hold) = dry_run {
            self.keep(name, hold, Some(unfit.badness));
        } else if *standing == Standing::InService
            && unfit.proof == Proof::Confirmed
            && !unfit.is_silenced
        {
            self.candidates.push(Candidate {
                node: name,
                place,
                unfit,
            });
        }
    }

    /// For a node that is fit, as far as this ibmon has seen. While its words stay, no monitor drains it.
    fn look_at_returned(
        &mut self,
        placed: &PlacedNode<'a>,
        mark: Option<&Mark>,
        has_seen_fault: bool,
    ) {
        let node = &placed.node.name;
        let Some(place) = placed.place_of(mark, self.fabrics) else {
            return;
        };
        let known = self.before.found_returned.remove(node);
        let found_at = known.unwrap_or(place.steady_time());
        let is_over = has_seen_fault
            || place.was_repaired_since(found_at.timestamp())
            || place.steady_time().since(found_at) >= self.policy.clean_for;
        if !is_over {
            self.record.found_returned.insert(node.clone(), found_at);
        } else if self.policy.act {
            self.plan(node, Step::EraseWords);
        }
    }

    fn keep(&mut self, node: &'a str, hold: Hold, badness: Option<Badness>) {
        if !matches!(hold.kind, HoldKind::Found { .. }) {
            self.staying.push(Staying { badness, node });
        }
        self.record.holds.insert(node.to_owned(), hold);
    }

    fn plan(&mut self, node: &str, step: Step) {
        let node = node.to_owned();
        self.actions.push(Action { node, step });
    }

    /// For a limit that the operator has lowered. Another monitor may have a higher one.
    fn release_excess(&mut self) {
        let limit = self.policy.max_hosts.unwrap_or(usize::MAX);
        let excess = self.staying.len().saturating_sub(limit);
        self.staying.sort();
        for Staying { node, .. } in self.staying.drain(..excess).collect_vec() {
            let hold = self.record.holds[node].clone();
            if self.policy.act || hold.kind == HoldKind::DryRun {
                self.plan(
                    node,
                    Step::Return {
                        hold,
                        is_fit: false,
                    },
                );
            }
        }
    }

    /// Two monitors may take the last free place at the same moment. Both see the same marks with the
    /// same times, so each gives back its own among the newest.
    fn undo_simultaneous_drains(&mut self, nodes: &[SchedulerNode]) {
        let is_alone = self.staying.len() == self.record.taken();
        // Otherwise that may yet bring the count down.
        let is_returning = self
            .actions
            .iter()
            .any(|it| matches!(it.step, Step::Return { .. }));
        if is_alone || is_returning || !self.policy.act {
            return;
        }
        let marked = nodes.iter().filter_map(|node| match node.standing {
            Standing::Marked { since, .. } => Some((since, node.name.as_str())),
            _ => None,
        });
        for (_, node) in marked.sorted().skip(self.record.limit) {
            let own = self
                .record
                .holds
                .get(node)
                .filter(|it| it.kind == HoldKind::Own);
            if let Some(hold) = own.cloned() {
                self.plan(
                    node,
                    Step::Return {
                        hold,
                        is_fit: false,
                    },
                );
            }
        }
    }

    /// A node that is due back keeps its place until the scheduler has taken it.
    fn fill_up(&mut self) {
        let mut free = self.record.limit.saturating_sub(self.record.taken());
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.sort_by_key(|it| (Reverse(it.unfit.badness), it.node));
        let doubts: Vec<Option<String>> = self.fabrics.iter().map(doubt_about).collect();
        for Candidate { node, place, unfit } in candidates {
            let mut of_fabrics = self.fabrics.iter().zip(&doubts);
            let own = of_fabrics.find(|(judged, _)| judged.fabric.name == place.fabric());
            if let Some((_, Some(doubt))) = own {
                self.record.pause = Some(doubt.clone());
            } else if free == 0 {
                self.record.beyond_limit.push(node.to_owned());
            } else {
                free -= 1;
                let kind = if self.policy.act {
                    HoldKind::Own
                } else {
                    HoldKind::DryRun
                };
                let hold = hold_for(place, &unfit, kind);
                self.plan(
                    node,
                    Step::Drain {
                        mark: Mark::of(&unfit),
                        hold,
                    },
                );
            }
        }
    }
}

fn hold_for(place: Place, unfit: &Unfit, kind: HoldKind) -> Hold {
    Hold {
        host: place.host.to_owned(),
        fabric: place.fabric().to_owned(),
        reason: unfit.reason.clone(),
        kind,
    }
}

/// For a mark that this ibmon has no record of. `at` is the present, on the steady clock.
fn found(host: &str, fabric: &str, at: Time, mark: Option<&Mark>) -> Hold {
    Hold {
        host: host.to_owned(),
        fabric: fabric.to_owned(),
        reason: mark.map_or("a fault".to_owned(), |it| it.reason.clone()),
        kind: HoldKind::Found {
            at,
            needs_repair: mark.is_some_and(|it| it.needs_repair),
            lacks_link: false,
        },
    }
}
