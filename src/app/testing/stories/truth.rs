//! What is so on the fabric of a story, and what can be seen of it from this host.

use std::collections::BTreeSet;

use super::{
    cast::{CAST, Plug},
    story::{Health, Process},
};

/// Seconds on the virtual clock.
pub(super) type Seconds = f64;

#[derive(Debug, Clone)]
pub(super) struct Truth {
    pub cables: Vec<CableTruth>,
    pub machines: Vec<MachineTruth>,
    pub managers: Vec<ManagerTruth>,
    pub is_lossy: bool,
    /// The leaves whose routes lead into a trunk that has fallen, until a master sweeps.
    pub misrouted: BTreeSet<usize>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct CableTruth {
    pub is_unplugged: bool,
    pub is_narrow: bool,
    pub is_noisy: bool,
    pub is_congested: bool,
    pub is_refused: bool,
    pub is_dim: bool,
    /// How often it has been replaced.
    pub replacements: u32,
    /// Whether the leaf's LinkDownedCounter is at its maximum.
    pub is_counter_full: bool,
    /// It has come up, and no subnet manager has made it active yet.
    pub is_in_init: bool,
    /// Every time that it has gone down.
    pub falls: Vec<FallTruth>,
    /// The errors that its noise has made at the leaf's end.
    pub errors: u64,
    /// The packets that its congestion has dropped there.
    pub discards: u64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct FallTruth {
    /// Whether the leaf's LinkDownedCounter rose.
    pub was_counted: bool,
    /// Whether that at either end was stuck.
    pub may_be_hidden: bool,
    /// Its host lost power after long running, which its adapter's counters surely show.
    pub is_plain_restart: bool,
    /// Less than 1 for one of the few falls of a long downtime: the share of it in one hour.
    pub weight: f64,
}

#[derive(Debug, Clone)]
pub(super) struct MachineTruth {
    pub is_on: bool,
    pub health: Health,
    /// How often its counters have been cleared, by a person or a loss of power.
    pub clears: u32,
}

#[derive(Debug, Clone)]
pub(super) struct ManagerTruth {
    pub process: Process,
    pub is_master: bool,
    /// Since when it has been a standby whose master does not answer.
    pub alone_since: Option<Seconds>,
}

impl Truth {
    pub fn new() -> Self {
        let manager = |index| ManagerTruth {
            process: Process::Running,
            is_master: index == 0,
            alone_since: None,
        };
        Self {
            cables: vec![CableTruth::default(); CAST.cables.len()],
            machines: vec![
                MachineTruth {
                    is_on: true,
                    health: Health::Sound,
                    clears: 0
                };
                CAST.machines.len()
            ],
            managers: (0..CAST.managers.len()).map(manager).collect(),
            is_lossy: false,
            misrouted: BTreeSet::new(),
        }
    }

    pub fn is_up(&self, cable: usize) -> bool {
        !self.cables[cable].is_unplugged
            && CAST.cables[cable]
                .iter()
                .all(|plug| self.machines[plug.machine].is_on)
    }

    pub fn is_active(&self, cable: usize) -> bool {
        self.is_up(cable) && !self.cables[cable].is_in_init
    }

    pub fn answers_smps(&self, plug: Plug) -> bool {
        let machine = &self.machines[plug.machine];
        machine.is_on && matches!(machine.health, Health::Sound | Health::CountersSilent)
    }

    /// Whether it answers the counter queries that are sent to it. They may be lost on the way.
    pub fn answers_counters(&self, plug: Plug) -> bool {
        let mut its_cables = CAST
            .cables
            .iter()
            .filter(|cable| cable[1] == plug && !CAST.is_switch(plug));
        let switch = its_cables
            .next()
            .map_or(plug.device, |cable| cable[0].device);
        self.machines[plug.machine].health == Health::Sound && !self.misrouted.contains(&switch)
    }

    /// Whether that manager's process exists, busy or not.
    pub fn has_manager(&self, manager: usize) -> bool {
        self.managers[manager].process != Process::Stopped
            && self.machines[CAST.managers[manager].machine].is_on
    }

    pub fn is_manager_at_work(&self, manager: usize) -> bool {
        self.managers[manager].process == Process::Running
            && self.answers_smps(CAST.managers[manager])
    }

    /// The devices that a discovery from there finds.
    pub fn discoverable_from(&self, start: Plug) -> BTreeSet<usize> {
        self.spread(start, |cable, far| {
            self.is_up(cable) && self.answers_smps(far)
        })
    }

    /// The devices that this host's packets get to.
    pub fn routable(&self) -> BTreeSet<usize> {
        self.spread(CAST.own_plug(), |cable, _| self.is_active(cable))
    }

    fn spread(&self, start: Plug, may_cross: impl Fn(usize, Plug) -> bool) -> BTreeSet<usize> {
        let mut found = BTreeSet::from([start.device]);
        let mut to_visit = vec![start.device];
        while let Some(device) = to_visit.pop() {
            for (cable, &[first, second]) in CAST.cables.iter().enumerate() {
                for [near, far] in [[first, second], [second, first]] {
                    if near.device == device && may_cross(cable, far) && found.insert(far.device) {
                        to_visit.push(far.device);
                    }
                }
            }
        }
        found
    }
}
