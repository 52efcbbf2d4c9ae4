//! A story: how ibmon is run, and what happens, step by step. Any step may follow any other.

use std::fmt;

use super::cast::CAST;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Story {
    pub runner: Runner,
    pub resets_counters: bool,
    pub reads_phy: bool,
    /// The cables whose LinkDownedCounters start one short of their maximum.
    pub worn_cables: Vec<usize>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Runner {
    Daemon,
    /// `ibmon check`, that many seconds apart.
    Cron {
        seconds: u64,
    },
}

/// Cables, machines and managers are indexes into the lists of the `Cast`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Step {
    Sweeps(u8),
    Change(Change),
    /// The change comes in the midst of a sweep, after that many requests.
    DuringSweep {
        change: Change,
        requests: u32,
    },
    /// Someone clears all of that machine's counters, between two sweeps.
    ClearCounters {
        machine: usize,
    },
    /// ibmon stops and starts again at once.
    Restart,
    /// ibmon is killed in a sweep, after that many requests, and is started again.
    Kill {
        requests: u32,
    },
    /// A counter fills, ibmon is killed as it resets it, and the counter then fills further.
    KillAtReset,
    /// ibmon does not run for that long, while the fabric makes its usual few errors.
    Downtime {
        minutes: u64,
        reboots: bool,
    },
    /// `ibmon counters` runs on the same state directory. Under a daemon, nothing happens.
    RunCounters,
    /// The wall clock steps by that much.
    ClockSteps {
        hours: i64,
    },
    Silence {
        silence: Silence,
        is_so: bool,
    },
}

/// What `ibmon silence add` is told.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Silence {
    Host { machine: usize },
    Cable { cable: usize, check: &'static str },
}

pub(super) const CHECKS_OF_CABLES: [&str; 4] =
    ["link_degraded", "link_errors", "link_flapping", "link_lost"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Change {
    Plugged {
        cable: usize,
        is_so: bool,
    },
    /// It goes down and returns at once.
    Bounce {
        cable: usize,
    },
    /// It trains again, on one lane or on all.
    Narrow {
        cable: usize,
        is_so: bool,
    },
    /// Its leaf's end counts an error every few seconds.
    Noisy {
        cable: usize,
        is_so: bool,
    },
    /// Its leaf's end drops a packet every few seconds.
    Congested {
        cable: usize,
        is_so: bool,
    },
    /// No subnet manager makes it active the next time that it comes up. Only for a host's cable.
    Refused {
        cable: usize,
        is_so: bool,
    },
    /// Its leaf's end receives too little light.
    Dim {
        cable: usize,
        is_so: bool,
    },
    /// A sound cable with another serial takes its place.
    Replaced {
        cable: usize,
    },
    Powered {
        machine: usize,
        is_so: bool,
    },
    Health {
        machine: usize,
        health: Health,
    },
    Manager {
        manager: usize,
        process: Process,
    },
    /// Many MADs are lost or late, but no request loses all its tries.
    Lossy {
        is_so: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Health {
    Sound,
    /// It answers SMPs, and no counter query.
    CountersSilent,
    /// It answers nothing, though its links stay up.
    Hung,
    /// It hangs, and passes on no SMP either.
    Dropping,
}

/// What a subnet manager's process is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Process {
    Running,
    /// It neither answers nor sweeps.
    Busy,
    Stopped,
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resets = if self.resets_counters { "on" } else { "off" };
        let phy = if self.reads_phy { ", and --phy" } else { "" };
        writeln!(f, "{:?}, with resets {resets}{phy}", self.runner)?;
        for &cable in &self.worn_cables {
            writeln!(f, "  {} has gone down 254 times", CAST.cable_name(cable))?;
        }
        self.steps
            .iter()
            .try_for_each(|step| writeln!(f, "  {step}"))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sweeps(count) => write!(f, "sweeps: {count}"),
            Self::Change(change) => change.fmt(f),
            Self::DuringSweep { change, requests } => {
                write!(f, "{requests} requests into a sweep, {change}")
            }
            Self::ClearCounters { machine } => write!(
                f,
                "{} is cleared between two sweeps",
                CAST.machines[machine].name
            ),
            Self::Silence { silence, is_so } => {
                match silence {
                    Silence::Host { machine } => f.write_str(&CAST.machines[machine].name)?,
                    Silence::Cable { cable, check } => {
                        write!(f, "{check} of {}", CAST.cable_name(cable))?
                    }
                }
                f.write_str(if is_so {
                    " is silenced"
                } else {
                    " is no longer silenced"
                })
            }
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let either = |is_so, yes, no| if is_so { yes } else { no };
        let cable_name = |cable| CAST.cable_name(cable);
        let name = |machine: usize| &CAST.machines[machine].name;
        match *self {
            Self::Plugged { cable, is_so } => write!(
                f,
                "{} is {}",
                cable_name(cable),
                either(is_so, "plugged in", "unplugged")
            ),
            Self::Bounce { cable } => write!(f, "{} bounces", cable_name(cable)),
            Self::Narrow { cable, is_so } => write!(
                f,
                "{} trains at {}",
                cable_name(cable),
                either(is_so, "1X", "4X")
            ),
            Self::Noisy { cable, is_so } => write!(
                f,
                "{} gets {}",
                cable_name(cable),
                either(is_so, "noisy", "quiet")
            ),
            Self::Congested { cable, is_so } => write!(
                f,
                "{} {} packets",
                cable_name(cable),
                either(is_so, "drops", "drops no more")
            ),
            Self::Refused { cable, is_so } => write!(
                f,
                "the managers {} {}",
                either(is_so, "refuse", "accept"),
                cable_name(cable)
            ),
            Self::Dim { cable, is_so } => write!(
                f,
                "{} gets {}",
                cable_name(cable),
                either(is_so, "dim", "bright")
            ),
            Self::Replaced { cable } => write!(f, "{} is replaced", cable_name(cable)),
            Self::Powered { machine, is_so } => write!(
                f,
                "{} is switched {}",
                name(machine),
                either(is_so, "on", "off")
            ),
            Self::Health { machine, health } => write!(f, "{} is {health:?}", name(machine)),
            Self::Manager { manager, process } => write!(
                f,
                "the manager on {} is {process:?}",
                name(CAST.managers[manager].machine)
            ),
            Self::Lossy { is_so } => write!(f, "MADs {}", either(is_so, "get lost", "get through")),
        }
    }
}
