//! Making the in-memory fabric behave as the truth says, with subnet managers that act as OpenSM.

use super::{
    cast::{CAST, Plug},
    story::{Change, Health, Process, Story},
    truth::{FallTruth, Seconds, Truth},
};
use crate::{
    app::testing::{SimPort, SimSm, World},
    model::Counter,
};

// Codes in PortInfo and SMInfo.
const WIDTH_1X: u8 = 1;
const WIDTH_4X: u8 = 2;
const PORT_INIT: u8 = 2;
const PORT_ACTIVE: u8 = 4;
const SM_STANDBY: u8 = 2;

const MOST_FALLS_COUNTED: u64 = 255;
/// What each end counts when a link goes down and trains again.
const ERRORS_OF_TRAINING: u64 = 40;
const DISCARDS_OF_A_FALL: u64 = 60;
/// That is below 1e-12 of an HDR link's bits, and far more than a sound one makes.
const SECONDS_PER_ERROR: f64 = 10.0;

const SECONDS_TO_TAKE_OVER: Seconds = 40.0;
const SMPS_PER_HEAVY_SWEEP: u32 = 400;
const SMPS_PER_LIGHT_SWEEP: u32 = 6;

pub(super) struct Stage {
    pub truth: Truth,
    /// Each manager's ActCount.
    activity: Vec<u32>,
    /// Whether each manager has yet to hear of a change.
    has_news: Vec<bool>,
    advanced_to: Seconds,
}

fn port_at(world: &mut World, plug: Plug) -> &mut SimPort {
    &mut world.devices[plug.device].ports[usize::from(plug.port)]
}

impl Stage {
    pub fn new(story: &Story, world: &mut World, now: Seconds) -> Self {
        for plug in story
            .worn_cables
            .iter()
            .flat_map(|&cable| CAST.cables[cable])
        {
            port_at(world, plug).count(Counter::LinkDowned, MOST_FALLS_COUNTED - 1);
        }
        // What a device has received since it last started.
        for &plug in CAST.cables.iter().flatten() {
            port_at(world, plug).count(Counter::RcvPkts, 1_000_000);
        }
        let mut stage = Self {
            truth: Truth::new(),
            activity: vec![0; CAST.managers.len()],
            has_news: vec![false; CAST.managers.len()],
            advanced_to: now,
        };
        stage.show(world);
        stage
    }

    pub fn apply(&mut self, change: Change, world: &mut World) {
        let before = self.truth.clone();
        let truth = &mut self.truth;
        match change {
            Change::Plugged { cable, is_so } => truth.cables[cable].is_unplugged = !is_so,
            Change::Bounce { cable } => self.bounce(cable, world),
            Change::Narrow { cable, is_so } => self.retrain(cable, is_so, world),
            Change::Noisy { cable, is_so } => truth.cables[cable].is_noisy = is_so,
            Change::Congested { cable, is_so } => truth.cables[cable].is_congested = is_so,
            Change::Dim { cable, is_so } => truth.cables[cable].is_dim = is_so,
            Change::Refused { cable, is_so } => {
                truth.cables[cable].is_refused = is_so && !CAST.is_switch(CAST.cables[cable][1]);
                if is_so {
                    self.retrain(cable, before.cables[cable].is_narrow, world);
                }
            }
            Change::Replaced { cable } => {
                let old = &mut truth.cables[cable];
                old.replacements += 1;
                old.is_dim = false;
                old.is_noisy = false;
                self.retrain(cable, false, world);
            }
            Change::Powered { machine, is_so } => {
                if machine != CAST.cables[CAST.own_cable][0].machine {
                    truth.machines[machine].is_on = is_so;
                }
            }
            Change::Health { machine, health } => truth.machines[machine].health = health,
            Change::Manager { manager, process } => truth.managers[manager].process = process,
            Change::Lossy { is_so } => truth.is_lossy = is_so,
        }

        for cable in 0..CAST.cables.len() {
            if before.is_up(cable) && !self.truth.is_up(cable) {
                self.count_fall(cable, 1.0, world);
            }
            if before.is_up(cable) != self.truth.is_up(cable) {
                self.has_news.fill(true);
            }
        }
        for machine in 0..CAST.machines.len() {
            if before.machines[machine].is_on && !self.truth.machines[machine].is_on {
                self.clear_counters(machine, world);
            }
        }
        for manager in 0..CAST.managers.len() {
            self.truth.managers[manager].is_master &= self.truth.has_manager(manager);
        }
        self.show(world);
    }

    fn bounce(&mut self, cable: usize, world: &mut World) {
        if self.truth.is_up(cable) {
            self.count_fall(cable, 1.0, world);
            self.has_news.fill(true);
        }
    }

    /// A change that no counter can show is seen only by a whole discovery, so none is made.
    fn retrain(&mut self, cable: usize, is_narrow: bool, world: &mut World) {
        let falls = port_at(world, CAST.cables[cable][0]).narrow[Counter::LinkDowned as usize];
        if falls < MOST_FALLS_COUNTED {
            self.truth.cables[cable].is_narrow = is_narrow;
            self.bounce(cable, world);
        }
    }

    fn count_fall(&mut self, cable: usize, weight: f64, world: &mut World) {
        let [near, far] = CAST.cables[cable];
        let is_stuck = [near, far].map(|plug| {
            port_at(world, plug).narrow[Counter::LinkDowned as usize] == MOST_FALLS_COUNTED
        });
        let host = self.truth.machines[far.machine].clone();
        self.truth.cables[cable].falls.push(FallTruth {
            was_counted: !is_stuck[0],
            may_be_hidden: is_stuck.contains(&true),
            weight,
            is_plain_restart: !host.is_on && host.clears == 0,
        });
        self.truth.cables[cable].is_in_init = true;
        if CAST.is_switch(far) && near.machine != CAST.cables[CAST.own_cable][0].machine {
            self.truth.misrouted.insert(near.device);
        }
        for plug in [near, far] {
            let port = port_at(world, plug);
            port.count(Counter::LinkDowned, 1);
            port.count(Counter::SymbolErrors, ERRORS_OF_TRAINING);
            port.count(Counter::XmitDiscards, DISCARDS_OF_A_FALL);
        }
    }

    pub fn clear_counters(&mut self, machine: usize, world: &mut World) {
        self.truth.machines[machine].clears += 1;
        for plug in CAST
            .cables
            .iter()
            .flatten()
            .filter(|plug| plug.machine == machine)
        {
            port_at(world, *plug).reboot();
        }
    }

    /// What a sound fabric counts in a day or more. It would be a fault if it came in minutes.
    pub fn add_wear(&mut self, hours: f64, world: &mut World) {
        const FALLS: usize = 5;
        let [with_falls, with_errors, with_discards] = [1, 3, 5];
        if self.truth.is_up(with_falls) {
            for _ in 0..FALLS {
                self.count_fall(with_falls, 1.0 / hours, world);
            }
            self.has_news.fill(true);
        }
        let port = port_at(world, CAST.cables[with_errors][1]);
        port.count(Counter::SymbolErrors, 30);
        port.count(Counter::LinkErrorRecovery, 2);
        port_at(world, CAST.cables[with_discards][1]).count(Counter::XmitDiscards, 100);
    }

    /// Lets the noise count, and the managers work, until then.
    pub fn advance(&mut self, now: Seconds, world: &mut World) {
        /// It keeps a counter from filling in a long downtime.
        const MOST_ERRORS: f64 = 2000.0;
        let elapsed = now - self.advanced_to;
        self.advanced_to = now;
        let errors = (elapsed / SECONDS_PER_ERROR).ceil().min(MOST_ERRORS) as u64;
        for cable in 0..CAST.cables.len() {
            if self.truth.cables[cable].is_noisy && self.truth.is_up(cable) {
                self.truth.cables[cable].errors += errors;
                port_at(world, CAST.cables[cable][0]).count(Counter::SymbolErrors, errors);
            }
            if self.truth.cables[cable].is_congested && self.truth.is_active(cable) {
                self.truth.cables[cable].discards += errors;
                port_at(world, CAST.cables[cable][0]).count(Counter::XmitDiscards, errors);
            }
        }
        for manager in 0..CAST.managers.len() {
            if self.truth.is_manager_at_work(manager) {
                self.elect(manager, now);
                self.sweep(manager, world);
            }
        }
        self.show(world);
    }

    fn elect(&mut self, manager: usize, now: Seconds) {
        let reach = self.truth.discoverable_from(CAST.managers[manager]);
        let rivals: Vec<usize> = (0..CAST.managers.len())
            .filter(|&other| {
                other != manager
                    && self.truth.is_manager_at_work(other)
                    && self.truth.managers[other].is_master
            })
            .filter(|&other| reach.contains(&CAST.managers[other].device))
            .collect();
        let own = &mut self.truth.managers[manager];
        if own.is_master {
            own.is_master = rivals.iter().all(|&rival| rival > manager);
        } else if rivals.is_empty()
            && now - *own.alone_since.get_or_insert(now) >= SECONDS_TO_TAKE_OVER
        {
            own.is_master = true;
            self.has_news[manager] = true;
        }
        if own.is_master || !rivals.is_empty() {
            own.alone_since = None;
        }
    }

    /// A master makes the links that it reaches active, and after a change sends SMPs over each.
    fn sweep(&mut self, manager: usize, world: &mut World) {
        self.activity[manager] += SMPS_PER_LIGHT_SWEEP;
        if !self.truth.managers[manager].is_master {
            return;
        }
        let reach = self.truth.discoverable_from(CAST.managers[manager]);
        let mut links: Vec<usize> = (0..CAST.cables.len())
            .filter(|&cable| self.truth.is_up(cable))
            .collect();
        links.retain(|&cable| {
            CAST.cables[cable]
                .iter()
                .all(|plug| reach.contains(&plug.device))
        });
        let has_new_link = links.iter().any(|&cable| {
            self.truth.cables[cable].is_in_init && !self.truth.cables[cable].is_refused
        });
        let has_work = has_new_link || !self.truth.misrouted.is_disjoint(&reach);
        if !(std::mem::take(&mut self.has_news[manager]) || has_work) {
            return;
        }
        self.activity[manager] += SMPS_PER_HEAVY_SWEEP;
        self.truth.misrouted.retain(|leaf| !reach.contains(leaf));
        for cable in links {
            let truth = &mut self.truth.cables[cable];
            truth.is_in_init &= truth.is_refused;
            for plug in CAST.cables[cable] {
                port_at(world, plug).count(Counter::RcvPkts, 1);
                port_at(world, plug).count(Counter::XmitPkts, 1);
            }
        }
    }

    /// Sets everything but the counters.
    fn show(&mut self, world: &mut World) {
        for (cable, &[near, far]) in CAST.cables.iter().enumerate() {
            let falls = port_at(world, near).narrow[Counter::LinkDowned as usize];
            self.truth.cables[cable].is_counter_full = falls == MOST_FALLS_COUNTED;
            let truth = &self.truth.cables[cable];
            port_at(world, near).signal.is_dim = truth.is_dim;
            world.cable((near.device, near.port), (far.device, far.port));
            for plug in [near, far] {
                let health = self.truth.machines[plug.machine].health;
                let port = port_at(world, plug);
                if !self.truth.is_up(cable) {
                    port.peer = None;
                }
                port.state = if truth.is_in_init {
                    PORT_INIT
                } else {
                    PORT_ACTIVE
                };
                port.width_code = if truth.is_narrow { WIDTH_1X } else { WIDTH_4X };
                port.signal.cable = 1000 * truth.replacements + cable as u32;
                port.is_black_hole = health == Health::Dropping;
                world.devices[plug.device].is_sma_silent = !self.truth.answers_smps(plug);
                world.devices[plug.device].is_pma_silent = !self.truth.answers_counters(plug);
            }
        }
        for (manager, plug) in CAST.managers.iter().enumerate() {
            let truth = &self.truth.managers[manager];
            let device = &mut world.devices[plug.device];
            device.is_sm_busy = truth.process == Process::Busy;
            device.sm = self.truth.has_manager(manager).then_some(SimSm {
                state: if truth.is_master {
                    SimSm::MASTER
                } else {
                    SM_STANDBY
                },
                priority: 15 - manager as u8,
                activity: self.activity[manager],
            });
        }
    }
}
