//! A perfect observer on this host, who looks whenever ibmon does and has read the manual.
//!
//! At each sweep it lists the faults that must be reported, and those that may be. The two differ
//! where the manual gives a window or a grace, or where the fabric leaves a fault in doubt.

use std::collections::BTreeSet;

use super::{
    cast::{CAST, Plug},
    monitor::{HOST_GRACE_SECONDS, PHY_INTERVAL_SECONDS},
    story::{Health, Process, Story},
    testimony::{Fault, Kind, Place, Testimony},
    truth::{Seconds, Truth},
    waivers::Waiver,
};

// The manual's figures.
const ERROR_WINDOW: Seconds = 300.0;
const FLAP_WINDOW: Seconds = 3600.0;
const FLAPS_PER_HOUR: f64 = 4.0;
const QUICK_FLAP_WINDOW: Seconds = 20.0;
const GRACE_FOR_ONE_ADAPTER: Seconds = 120.0;
const GRACE_FOR_MASTER: Seconds = 40.0;
const TIME_TO_SETTLE: Seconds = 60.0;
const DISCARDS: usize = 10;
/// Errors are dated to a tenth of their window.
const ERROR_RESOLUTION: Seconds = 30.0;
/// How far ibmon's times may be from ours: a sweep that waits for timeouts takes a while.
const SLACK: Seconds = 15.0;
const TIME_TO_SEE_LIGHT: Seconds = 2.0 * PHY_INTERVAL_SECONDS as Seconds + SLACK;
/// With this many in the window, the error rate is surely over its limit.
const ERRORS_BEYOND_DOUBT: u64 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
enum Sight {
    Hidden,
    Down,
    /// It is up, and the counters of its leaf's end cannot be read.
    Up,
    #[default]
    Read,
}

/// What the witness has noted of one cable.
#[derive(Debug, Clone, Default)]
struct CableNotes {
    sight: Sight,
    /// When it was first seen down, unless it has been seen up since.
    down_since: Option<Seconds>,
    /// The same, for as long as it has also stayed in sight.
    surely_down_since: Option<Seconds>,
    /// When it was last other than up, whole and read.
    disturbed_at: Seconds,
    /// When the falls were seen that nobody could miss.
    certain_falls: Vec<Seconds>,
    /// The same, of those between two whole readings with no restart, and how many there have ever been.
    certain_bounces: Vec<Seconds>,
    bounces: usize,
    /// The clears at both ends, if both were read at the last look.
    clears_when_whole: Option<u32>,
    /// For each of the first of its falls, the last time at which ibmon may have learnt of it.
    falls_learnt_by: Vec<Seconds>,
    falls_at_last_look: usize,
    clears_at_last_look: u32,
    /// When ibmon may last have read what a fall left behind that no counter shows.
    uncounted_fall_at: Option<Seconds>,
    errors_read: u64,
    /// When new errors were last read.
    errors_read_at: Option<Seconds>,
    /// The time of each error that was read since it was last disturbed.
    certain_errors: Vec<Seconds>,
    discards_read: u64,
    discards_read_at: Option<Seconds>,
    certain_discards: Vec<Seconds>,
    /// When it was last seen not to be dim, and when it was last dim.
    bright_at: Seconds,
    dim_at: Option<Seconds>,
    replacements_at_last_look: u32,
    replaced_at: Option<Seconds>,
    /// Its leaf has failed to answer, so that its module may be asked only once an hour.
    has_leaf_failed: bool,
}

#[derive(Debug, Clone, Default)]
struct ManagerNotes {
    was_master: bool,
    has_answered: bool,
    silent_since: Option<Seconds>,
}

pub(super) struct Witness {
    worn_cables: Vec<usize>,
    resets_counters: bool,
    reads_phy: bool,
    cables: Vec<CableNotes>,
    managers: Vec<ManagerNotes>,
    last: Testimony,
    looked_at: Seconds,
    watched_since: Seconds,
    /// Whether ibmon has given a verdict on the last look, and on a fabric that stood still.
    pub has_judged: bool,
}

/// One look at the fabric.
struct View<'a> {
    truth: &'a Truth,
    now: Seconds,
    reads_phy: bool,
    in_reach: BTreeSet<usize>,
    routable: BTreeSet<usize>,
}

impl View<'_> {
    fn reaches(&self, plug: Plug) -> bool {
        self.in_reach.contains(&plug.device)
    }

    fn can_read(&self, cable: usize, plug: Plug) -> bool {
        self.truth.answers_counters(plug)
            && self.truth.is_up(cable)
            && self.reaches(plug)
            && self.routable.contains(&plug.device)
    }

    fn sight_of(&self, cable: usize) -> Sight {
        let [near, far] = CAST.cables[cable];
        if !self.reaches(near) && !self.reaches(far) {
            Sight::Hidden
        } else if !self.truth.is_up(cable) {
            Sight::Down
        } else if self.can_read(cable, near) {
            Sight::Read
        } else {
            Sight::Up
        }
    }

    /// The switch out of reach that the cable leads to, if it does.
    fn missing_switch_at(&self, cable: usize) -> Option<Plug> {
        CAST.cables[cable]
            .into_iter()
            .find(|&plug| CAST.is_switch(plug) && !self.reaches(plug))
    }

    /// Whether a link to that machine is seen to be up.
    fn has_link_up(&self, machine: usize) -> bool {
        CAST.cables_of(machine)
            .any(|cable| matches!(self.sight_of(cable), Sight::Up | Sight::Read))
    }

    fn has_master(&self) -> bool {
        (0..CAST.managers.len()).any(|manager| {
            self.truth.managers[manager].is_master
                && self.truth.is_manager_at_work(manager)
                && self.reaches(CAST.managers[manager])
        })
    }

    fn missing_switches(&self) -> impl Iterator<Item = usize> {
        let in_sight =
            (0..CAST.cables.len()).filter(|&cable| self.sight_of(cable) != Sight::Hidden);
        in_sight
            .filter_map(|cable| self.missing_switch_at(cable))
            .map(|plug| plug.machine)
    }
}

impl Witness {
    /// Light that was too new to be known when ibmon stopped is as new when it starts again.
    pub fn on_downtime(&mut self, until: Seconds) {
        for notes in &mut self.cables {
            if self.looked_at - notes.bright_at < TIME_TO_SEE_LIGHT {
                notes.bright_at = until;
            }
        }
    }

    pub fn certain_falls(&self, cable: usize) -> usize {
        self.cables[cable].certain_falls.len()
    }

    pub fn new(story: &Story, now: Seconds) -> Self {
        Self {
            worn_cables: story.worn_cables.clone(),
            resets_counters: story.resets_counters,
            reads_phy: story.reads_phy,
            cables: vec![CableNotes::default(); CAST.cables.len()],
            managers: vec![ManagerNotes::default(); CAST.managers.len()],
            last: Testimony::default(),
            looked_at: now,
            watched_since: now,
            has_judged: true,
        }
    }

    /// `is_clear` is false if the fabric changed under ibmon's eyes, or ibmon may not have looked.
    pub fn look(&mut self, truth: &Truth, now: Seconds, is_clear: bool) -> Testimony {
        let view = View {
            truth,
            now,
            reads_phy: self.reads_phy,
            in_reach: truth.discoverable_from(CAST.own_plug()),
            routable: truth.routable(),
        };
        let pause = now - self.looked_at;
        if pause > ERROR_WINDOW - SLACK {
            self.watched_since = now;
        }
        if is_clear {
            self.looked_at = now;
        }

        let mut testimony = Testimony {
            in_reach: view.in_reach.clone(),
            ..Testimony::default()
        };
        for cable in 0..CAST.cables.len() {
            self.cables[cable].update(&view, cable, pause, is_clear);
        }
        for cable in 0..CAST.cables.len() {
            self.on_cable(&view, cable, &mut testimony);
            let is_whole = CAST.cables[cable].iter().all(|&plug| view.reaches(plug));
            let is_known = is_whole || view.sight_of(cable) == Sight::Down;
            let notes = &self.cables[cable];
            testimony.bounces.push(notes.bounces);
            testimony.is_settled.push(notes.clears_when_whole.is_some());
            testimony.state.push(is_known.then(|| truth.is_up(cable)));
            for plug in CAST.cables[cable] {
                testimony.readable_ports += usize::from(view.can_read(cable, plug));
                testimony.linked_ports += usize::from(view.reaches(plug) && truth.is_up(cable));
            }
        }
        on_silent_counters(&view, &mut testimony);
        self.on_managers(&view, is_clear, &mut testimony);
        self.has_judged &= is_clear;
        self.carry_over_the_unseen(&view, &mut testimony);
        self.has_judged = is_clear;
        self.last = testimony.clone();
        testimony
    }

    fn on_cable(&self, view: &View, cable: usize, testimony: &mut Testimony) {
        let notes = &self.cables[cable];
        let place = Place::Cable(cable);
        let sight = view.sight_of(cable);
        let far = CAST.cables[cable][1];
        if sight == Sight::Hidden {
            return;
        }
        let is_recent = |time: Seconds| view.now - time < ERROR_WINDOW + ERROR_RESOLUTION + SLACK;
        if self.worn_cables.contains(&cable) {
            // Nothing explains the errors and discards of a fall that was neither counted nor seen.
            let has_hidden_fall = notes.uncounted_fall_at.is_some_and(is_recent);
            testimony.add(Kind::Errors, place, has_hidden_fall, false);
            testimony.add(Kind::Discards, place, has_hidden_fall, false);
            let is_full = view.truth.cables[cable].is_counter_full && !self.resets_counters;
            let is_whole = CAST.cables[cable]
                .iter()
                .all(|&plug| view.can_read(cable, plug));
            testimony.add(Kind::Saturated, place, true, is_full && is_whole);
        }
        if self.reads_phy {
            notes.on_light(view, cable, testimony);
        }
        if let Some(switch) = view.missing_switch_at(cable) {
            let kind = match (sight, view.has_link_up(switch.machine)) {
                (Sight::Down, false) => Kind::SwitchGone,
                (Sight::Down, true) => Kind::Down,
                _ => Kind::SwitchSilent,
            };
            return testimony.add_certain(kind, place);
        }

        if sight == Sight::Down && CAST.is_switch(far) {
            testimony.add_certain(Kind::Down, place);
        } else if sight == Sight::Down {
            let mut siblings = CAST.cables_of(far.machine);
            let is_host_there = siblings.any(|sibling| view.reaches(CAST.cables[sibling][1]));
            let has_outlasted_it = |sibling: usize| {
                let until = self.cables[sibling].surely_down_since.unwrap_or(view.now);
                let mut since = notes.down_since.into_iter();
                sibling != cable && since.any(|it| until - it >= GRACE_FOR_ONE_ADAPTER - SLACK)
            };
            let grace = if is_host_there || CAST.cables_of(far.machine).any(has_outlasted_it) {
                GRACE_FOR_ONE_ADAPTER
            } else {
                HOST_GRACE_SECONDS as Seconds
            };
            let has_lasted =
                |since: Option<Seconds>, time| since.is_some_and(|since| view.now - since >= time);
            let has_settled = |sibling: usize| {
                view.now - self.cables[sibling].disturbed_at >= GRACE_FOR_ONE_ADAPTER + SLACK
            };
            let longest_grace = match CAST.cables_of(far.machine).any(has_settled) {
                true => GRACE_FOR_ONE_ADAPTER,
                false => HOST_GRACE_SECONDS as Seconds,
            };
            let fell_soon_after = |sibling: usize| {
                let later = self.cables[sibling].down_since? - notes.down_since?;
                (later < GRACE_FOR_ONE_ADAPTER + SLACK).then_some(later)
            };
            let siblings = CAST.cables_of(far.machine);
            let wait_for_last = siblings.filter_map(fell_soon_after).fold(0.0, f64::max);
            let is_certain = has_lasted(
                notes.surely_down_since,
                longest_grace + wait_for_last + SLACK,
            );
            testimony.add(
                Kind::Down,
                place,
                has_lasted(notes.down_since, grace - SLACK),
                is_certain,
            );
        } else if !view.reaches(far) {
            testimony.add_certain(Kind::Silent, place);
        } else {
            let truth = &view.truth.cables[cable];
            testimony.add(Kind::Narrow, place, false, truth.is_narrow);
            let is_refused = truth.is_in_init && truth.is_refused && view.has_master();
            testimony.add(Kind::Inactive, place, truth.is_in_init, is_refused);
        }

        let errors = notes
            .certain_errors
            .iter()
            .filter(|&&time| view.now - time < ERROR_WINDOW - SLACK);
        let is_certain = errors.count() as u64 >= ERRORS_BEYOND_DOUBT;
        testimony.add(
            Kind::Errors,
            place,
            notes.errors_read_at.is_some_and(is_recent),
            is_certain,
        );

        let discards = notes
            .certain_discards
            .iter()
            .filter(|&&time| view.now - time < ERROR_WINDOW - SLACK);
        let is_possible = notes.discards_read_at.is_some_and(is_recent);
        testimony.add(
            Kind::Discards,
            place,
            is_possible,
            discards.count() >= DISCARDS,
        );

        let falls = notes
            .certain_falls
            .iter()
            .filter(|&&time| view.now - time < FLAP_WINDOW - SLACK);
        let is_certain = falls.count() as f64 >= FLAPS_PER_HOUR;
        testimony.add(
            Kind::Flapping,
            place,
            self.may_be_flapping(view, cable),
            is_certain,
        );
        if CAST.machines[far.machine].is_busy() {
            notes.on_bounces(view, cable, testimony);
        }
    }

    fn may_be_flapping(&self, view: &View, cable: usize) -> bool {
        let learnt_by = &self.cables[cable].falls_learnt_by;
        let mut per_hour = 0.0;
        for (index, fall) in view.truth.cables[cable].falls.iter().enumerate() {
            if learnt_by
                .get(index)
                .is_none_or(|time| view.now - time < FLAP_WINDOW + SLACK)
            {
                per_hour += fall.weight;
            }
        }
        let has_just_begun = view.now - self.watched_since <= QUICK_FLAP_WINDOW + SLACK;
        per_hour.round() >= if has_just_begun { 2.0 } else { FLAPS_PER_HOUR }
    }

    fn on_managers(&mut self, view: &View, is_clear: bool, testimony: &mut Testimony) {
        let truth = view.truth;
        let mut masters = 0;
        let mut may_wait = false;
        let mut must_wait = false;
        let mut silent = Vec::new();
        for (manager, notes) in self.managers.iter_mut().enumerate() {
            let plug = CAST.managers[manager];
            let is_there = view.reaches(plug) && truth.has_manager(manager);
            if is_there && truth.managers[manager].process == Process::Running {
                *notes = ManagerNotes {
                    was_master: truth.managers[manager].is_master,
                    has_answered: is_clear,
                    silent_since: None,
                };
                masters += usize::from(notes.was_master);
                continue;
            }
            let sight = CAST
                .cables_of(plug.machine)
                .map(|cable| view.sight_of(cable))
                .next();
            if sight == Some(Sight::Down) || (view.reaches(plug) && !is_there) {
                *notes = ManagerNotes::default();
                continue;
            }
            // A sweep that ibmon may have missed leaves open when the silence began for it.
            notes.has_answered &= is_clear;
            notes.silent_since = is_clear.then(|| notes.silent_since.unwrap_or(view.now));
            let silent_for = view.now - notes.silent_since.unwrap_or(view.now);
            may_wait |= sight == Some(Sight::Hidden) || silent_for < GRACE_FOR_MASTER + SLACK;
            must_wait |= is_there
                && notes.was_master
                && notes.has_answered
                && silent_for < GRACE_FOR_MASTER - SLACK;
            if is_there {
                silent.push(plug.device);
            }
        }
        testimony.add(
            Kind::NoMaster,
            Place::Fabric,
            masters == 0 && !must_wait,
            masters == 0 && !may_wait,
        );
        testimony.add(Kind::SeveralMasters, Place::Fabric, false, masters > 1);
        for device in silent {
            testimony.add(
                Kind::ManagerSilent,
                Place::Device(device),
                true,
                masters > 0 || must_wait,
            );
        }
    }

    /// A finding of flapping does if it also reports the cable's errors.
    fn shows_in_counters(&self, fault: Fault) -> bool {
        let has_errors = self.last.possible.contains(&Fault {
            kind: Kind::Errors,
            ..fault
        });
        matches!(
            fault.kind,
            Kind::Errors | Kind::Saturated | Kind::Discards | Kind::Dim
        ) || (fault.kind == Kind::Flapping && has_errors)
    }

    /// A fault that cannot be looked at has not been seen to end.
    fn carry_over_the_unseen(&self, view: &View, testimony: &mut Testimony) {
        for &fault in &self.last.possible {
            let is_unseen = match fault.place {
                Place::Cable(cable) if self.shows_in_counters(fault) => CAST.cables[cable]
                    .iter()
                    .any(|&plug| !view.can_read(cable, plug)),
                Place::Cable(cable) if fault.kind == Kind::Down => {
                    let is_up = matches!(view.sight_of(cable), Sight::Up | Sight::Read);
                    view.missing_switch_at(cable).is_some() && !is_up
                }
                Place::Cable(cable) => view.sight_of(cable) == Sight::Hidden,
                Place::Device(device) => !view.in_reach.contains(&device),
                Place::Fabric => false,
            };
            if is_unseen || is_beyond_counter(view, fault) || !self.has_judged {
                testimony.possible.insert(fault);
            }
            testimony.possible.extend(still_silent(view, fault));
        }
    }
}

/// A counter of falls that is full cannot show that a link has stopped flapping.
fn is_beyond_counter(view: &View, fault: Fault) -> bool {
    let Place::Cable(cable) = fault.place else {
        return false;
    };
    let is_full = view.truth.cables[cable].is_counter_full;
    Waiver::FallCounterIsFull.used_if(fault.kind == Kind::Flapping && is_full)
}

/// A device that was silent has not been seen to recover while broken routes hide its counters.
fn still_silent(view: &View, fault: Fault) -> Option<Fault> {
    let leaf = match fault.place {
        Place::Cable(cable) => CAST.cables[cable][0].device,
        Place::Device(device) => device,
        Place::Fabric => return None,
    };
    if !view.truth.misrouted.contains(&leaf) {
        return None;
    }
    match fault.kind {
        Kind::Silent => Some(fault),
        Kind::SwitchSilent => Some(Fault {
            kind: Kind::Silent,
            place: Place::Device(leaf),
        }),
        _ => None,
    }
}

/// Devices that answer SMPs and no counter query.
fn on_silent_counters(view: &View, testimony: &mut Testimony) {
    // Nobody can tell whether the queries are lost in a switch or a trunk that has failed.
    let mut trunks = (0..CAST.cables.len()).filter(|&cable| CAST.is_switch(CAST.cables[cable][1]));
    let is_telling =
        view.missing_switches().next().is_none() && trunks.all(|cable| view.truth.is_active(cable));
    for (cable, plugs) in CAST.cables.iter().enumerate() {
        for &plug in plugs {
            if view.reaches(plug)
                && view.truth.machines[plug.machine].health == Health::CountersSilent
            {
                let is_asked = view.routable.contains(&plug.device);
                let is_leaf_sound = view.truth.machines[plugs[0].machine].health == Health::Sound;
                match CAST.is_switch(plug) {
                    true => testimony.add(
                        Kind::Silent,
                        Place::Device(plug.device),
                        true,
                        is_telling && is_asked,
                    ),
                    false => testimony.add(
                        Kind::Silent,
                        Place::Cable(cable),
                        true,
                        is_telling && is_asked && is_leaf_sound,
                    ),
                }
            }
        }
    }
}

impl CableNotes {
    fn on_bounces(&self, view: &View, cable: usize, testimony: &mut Testimony) {
        let mut falls = view.truth.cables[cable].falls.iter().enumerate();
        let is_possible = falls.any(|(index, fall)| {
            let learnt_by = self.falls_learnt_by.get(index);
            !fall.is_plain_restart
                && learnt_by.is_none_or(|time| view.now - time < FLAP_WINDOW + SLACK)
        });
        let is_certain = self
            .certain_bounces
            .iter()
            .any(|time| view.now - time < FLAP_WINDOW - SLACK);
        testimony.add(Kind::Bounced, Place::Cable(cable), is_possible, is_certain);
    }

    fn on_light(&self, view: &View, cable: usize, testimony: &mut Testimony) {
        let is_recent = |time: Seconds| {
            self.has_leaf_failed || view.now - time.max(self.disturbed_at) < TIME_TO_SEE_LIGHT
        };
        let is_certain = view.truth.cables[cable].is_dim && !is_recent(self.bright_at);
        testimony.add(
            Kind::Dim,
            Place::Cable(cable),
            self.dim_at.is_some_and(is_recent),
            is_certain,
        );
    }

    fn update(&mut self, view: &View, cable: usize, pause: Seconds, is_clear: bool) {
        let reads_phy = view.reads_phy;
        let now = view.now;
        let truth = &view.truth.cables[cable];
        let plugs = CAST.cables[cable];
        let sight = view.sight_of(cable);
        let clears = view.truth.machines[plugs[0].machine].clears;
        let new_falls = &truth.falls[self.falls_at_last_look..];
        let is_unbroken = is_clear
            && self.sight == Sight::Read
            && sight == Sight::Read
            && clears == self.clears_at_last_look;
        let is_whole = is_clear && plugs.iter().all(|&plug| view.can_read(cable, plug));

        if pause < FLAP_WINDOW - SLACK && is_unbroken {
            let counted = new_falls.iter().filter(|fall| fall.was_counted);
            self.certain_falls.extend(counted.map(|_| now));
        } else if pause < FLAP_WINDOW - SLACK
            && is_clear
            && matches!(self.sight, Sight::Up | Sight::Read)
            && sight == Sight::Down
        {
            self.certain_falls.push(now);
        }
        let all_clears = plugs
            .iter()
            .map(|it| view.truth.machines[it.machine].clears)
            .sum();
        let last_clears =
            std::mem::replace(&mut self.clears_when_whole, is_whole.then_some(all_clears));
        if is_whole
            && last_clears == Some(all_clears)
            && new_falls.iter().any(|fall| fall.was_counted)
        {
            self.certain_bounces.push(now);
            self.bounces += 1;
        }
        if truth.falls[self.falls_learnt_by.len()..]
            .iter()
            .any(|fall| fall.may_be_hidden)
        {
            self.uncounted_fall_at = Some(now);
        }
        let has_news_of_falls = self.falls_learnt_by.len() < truth.falls.len();
        if is_whole {
            self.falls_learnt_by.resize(truth.falls.len(), now);
        }

        if !is_unbroken || !is_whole || has_news_of_falls {
            self.disturbed_at = now;
            self.certain_errors.clear();
            self.certain_discards.clear();
        }
        if truth.replacements != self.replacements_at_last_look {
            // Where its serial is read, a new cable's record starts afresh.
            self.replacements_at_last_look = truth.replacements;
            self.replaced_at = Some(now);
        }
        if self.replaced_at.is_some() && reads_phy {
            self.certain_falls.clear();
            self.certain_bounces.clear();
            self.certain_errors.clear();
            self.certain_discards.clear();
        }
        self.has_leaf_failed |= !is_whole || view.truth.is_lossy;
        if truth.is_dim {
            self.dim_at = Some(now);
        } else {
            self.bright_at = now;
        }
        if sight == Sight::Read && truth.discards > self.discards_read {
            self.discards_read_at = Some(now);
            if now - pause - self.disturbed_at > TIME_TO_SETTLE + ERROR_RESOLUTION + SLACK
                && pause < ERROR_WINDOW - SLACK
            {
                self.certain_discards
                    .extend((self.discards_read..truth.discards).map(|_| now));
            }
            if is_clear {
                self.discards_read = truth.discards;
            }
        }
        if sight == Sight::Read && truth.errors > self.errors_read {
            self.errors_read_at = Some(now);
            if now - pause - self.disturbed_at > ERROR_RESOLUTION + SLACK
                && pause < 2.0 * ERROR_WINDOW
            {
                self.certain_errors
                    .extend((self.errors_read..truth.errors).map(|_| now));
            }
            if is_clear {
                self.errors_read = truth.errors;
            }
        }

        match sight {
            Sight::Down => {
                self.down_since.get_or_insert(now);
            }
            Sight::Up | Sight::Read if is_clear && view.reaches(plugs[1]) => self.down_since = None,
            _ => {}
        }
        if sight == Sight::Down && is_clear {
            self.surely_down_since.get_or_insert(now);
        } else {
            self.surely_down_since = None;
        }
        self.sight = if is_clear || sight == self.sight {
            sight
        } else {
            Sight::Hidden
        };
        self.falls_at_last_look = truth.falls.len();
        self.clears_at_last_look = clears;
    }
}
