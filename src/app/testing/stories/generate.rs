//! Telling a random story from a seed.

use fastrand::Rng;

use super::{
    cast::CAST,
    story::{CHECKS_OF_CABLES, Change, Health, Process, Runner, Silence, Step, Story},
};

const SCENES: usize = 24;
/// A story keeps to a few cables and machines, so that its faults meet and recur.
const CABLES_IN_PLAY: usize = 4;
const MACHINES_IN_PLAY: usize = 4;
/// About as many as a sweep takes after a restart.
const REQUESTS_PER_SWEEP: u32 = 200;
/// In hours: a time zone, and a year.
const CLOCK_STEPS: [i64; 4] = [-1, 1, -8760, 8760];

pub(super) fn generate(seed: u64) -> Story {
    let mut random = Rng::with_seed(seed);
    let cables = (0..CAST.cables.len()).filter(|&cable| cable != CAST.own_cable);
    let machines = (0..CAST.machines.len()).filter(|&machine| machine != CAST.own_plug().machine);
    let mut teller = Teller {
        cables: random.choose_multiple(cables, CABLES_IN_PLAY),
        machines: random.choose_multiple(machines, MACHINES_IN_PLAY),
        repairs: Vec::new(),
        silences: Vec::new(),
        steps: Vec::new(),
        random,
    };
    for _ in 0..SCENES {
        teller.add_scene();
    }
    teller.repair_all();

    let worn = if teller.random.u8(..3) == 0 { 2 } else { 0 };
    Story {
        runner: match teller.random.u8(..8) {
            0 => Runner::Cron { seconds: 60 },
            1 => Runner::Cron { seconds: 420 },
            _ => Runner::Daemon,
        },
        resets_counters: teller.random.bool(),
        reads_phy: teller.random.u8(..4) == 0,
        worn_cables: teller.cables[..worn].to_vec(),
        steps: teller.steps,
    }
}

struct Teller {
    random: Rng,
    cables: Vec<usize>,
    machines: Vec<usize>,
    /// One for each fault that has not been mended.
    repairs: Vec<Change>,
    silences: Vec<Silence>,
    steps: Vec<Step>,
}

impl Teller {
    fn add_scene(&mut self) {
        match self.random.u8(..100) {
            0..38 => self.add_fault(),
            38..68 => self.add_repair(),
            68..74 => self.add_flapping(),
            74..76 => self.add_dark_rack(),
            76..81 => self.add_silence(),
            _ => self.add_interruption(),
        }
        // With no sweep between them, two changes come at once.
        let sweeps = match self.random.u8(..20) {
            0..5 => return,
            5..11 => 1,
            11..19 => self.random.u8(2..=3),
            _ => self.random.u8(5..=40),
        };
        self.steps.push(Step::Sweeps(sweeps));
    }

    fn add_fault(&mut self) {
        let cable = self.cable();
        let machine = self.machine();
        let manager = self.random.usize(..CAST.managers.len());
        let fault = match self.random.u8(..25) {
            20..22 => Change::Congested { cable, is_so: true },
            22 => Change::Refused { cable, is_so: true },
            23 => Change::Dim { cable, is_so: true },
            24 => Change::Replaced { cable },
            0..4 => Change::Plugged {
                cable,
                is_so: false,
            },
            4..6 => Change::Bounce { cable },
            6..8 => Change::Narrow { cable, is_so: true },
            8..10 => Change::Noisy { cable, is_so: true },
            10..14 => Change::Powered {
                machine,
                is_so: false,
            },
            14 => Change::Health {
                machine,
                health: Health::Hung,
            },
            15 => Change::Health {
                machine,
                health: Health::Dropping,
            },
            16 => Change::Health {
                machine,
                health: Health::CountersSilent,
            },
            17 => Change::Manager {
                manager,
                process: Process::Stopped,
            },
            18 => Change::Manager {
                manager,
                process: Process::Busy,
            },
            _ => Change::Lossy { is_so: true },
        };
        self.repairs.extend(repair_of(fault));
        self.add_change(fault);
    }

    fn add_repair(&mut self) {
        if !self.repairs.is_empty() {
            let repair = self
                .repairs
                .swap_remove(self.random.usize(..self.repairs.len()));
            self.add_change(repair);
        }
    }

    fn add_change(&mut self, change: Change) {
        self.steps.push(match self.random.u8(..6) {
            0 => Step::DuringSweep {
                change,
                requests: self.random.u32(..REQUESTS_PER_SWEEP / 2),
            },
            _ => Step::Change(change),
        });
    }

    /// A cable that keeps failing, or a machine that keeps restarting.
    fn add_flapping(&mut self) {
        let fault = match self.random.u8(..4) {
            0 => Change::Powered {
                machine: self.machine(),
                is_so: false,
            },
            _ => Change::Plugged {
                cable: self.cable(),
                is_so: false,
            },
        };
        for _ in 0..self.random.u8(2..=5) {
            for change in [fault].into_iter().chain(repair_of(fault)) {
                self.steps.push(Step::Change(change));
                self.steps.push(Step::Sweeps(self.random.u8(0..=2)));
            }
        }
    }

    /// All the hosts with two adapters fail alike.
    fn add_dark_rack(&mut self) {
        let hangs = self.random.bool();
        for (machine, each) in CAST.machines.iter().enumerate() {
            if !each.is_switch && CAST.cables_of(machine).count() > 1 {
                let fault = match hangs {
                    true => Change::Health {
                        machine,
                        health: Health::Hung,
                    },
                    false => Change::Powered {
                        machine,
                        is_so: false,
                    },
                };
                self.repairs.extend(repair_of(fault));
                self.steps.push(Step::Change(fault));
            }
        }
    }

    /// It ends the newest silence, or begins another.
    fn add_silence(&mut self) {
        if self.random.u8(..3) == 0
            && let Some(silence) = self.silences.pop()
        {
            return self.steps.push(Step::Silence {
                silence,
                is_so: false,
            });
        }
        let cable = self.cable();
        let machine = if self.random.bool() {
            self.machine()
        } else {
            CAST.cables[cable][1].machine
        };
        let silence = if CAST.machines[machine].is_switch || self.random.bool() {
            let check = CHECKS_OF_CABLES[self.random.usize(..CHECKS_OF_CABLES.len())];
            Silence::Cable { cable, check }
        } else {
            Silence::Host { machine }
        };
        self.silences.push(silence);
        self.steps.push(Step::Silence {
            silence,
            is_so: true,
        });
    }

    fn add_interruption(&mut self) {
        let reboots = self.random.bool();
        let step = match self.random.u8(..14) {
            12..14 => Step::ClockSteps {
                hours: CLOCK_STEPS[self.random.usize(..CLOCK_STEPS.len())],
            },
            0..3 => Step::Restart,
            3..6 => Step::Kill {
                requests: self.random.u32(..REQUESTS_PER_SWEEP),
            },
            6 => Step::KillAtReset,
            7 => Step::Downtime {
                minutes: self.random.u64(1..90),
                reboots,
            },
            8 => Step::Downtime {
                minutes: self.random.u64(1440..10_000),
                reboots,
            },
            9 => Step::ClearCounters {
                machine: self.machine(),
            },
            _ => Step::RunCounters,
        };
        self.steps.push(step);
    }

    /// A story ends well, so that every finding must close.
    fn repair_all(&mut self) {
        self.steps.extend(self.repairs.drain(..).map(Step::Change));
        self.steps.push(Step::Sweeps(7));
        self.steps.push(Step::Downtime {
            minutes: 70,
            reboots: false,
        });
        self.steps.push(Step::Sweeps(2));
    }

    fn cable(&mut self) -> usize {
        self.cables[self.random.usize(..self.cables.len())]
    }

    fn machine(&mut self) -> usize {
        self.machines[self.random.usize(..self.machines.len())]
    }
}

fn repair_of(fault: Change) -> Option<Change> {
    Some(match fault {
        Change::Plugged { cable, .. } => Change::Plugged { cable, is_so: true },
        Change::Bounce { .. } | Change::Replaced { .. } => return None,
        Change::Congested { cable, .. } => Change::Congested {
            cable,
            is_so: false,
        },
        Change::Refused { cable, .. } => Change::Refused {
            cable,
            is_so: false,
        },
        Change::Dim { cable, .. } => Change::Dim {
            cable,
            is_so: false,
        },
        Change::Narrow { cable, .. } => Change::Narrow {
            cable,
            is_so: false,
        },
        Change::Noisy { cable, .. } => Change::Noisy {
            cable,
            is_so: false,
        },
        Change::Powered { machine, .. } => Change::Powered {
            machine,
            is_so: true,
        },
        Change::Health { machine, .. } => Change::Health {
            machine,
            health: Health::Sound,
        },
        Change::Manager { manager, .. } => Change::Manager {
            manager,
            process: Process::Running,
        },
        Change::Lossy { .. } => Change::Lossy { is_so: false },
    })
}
