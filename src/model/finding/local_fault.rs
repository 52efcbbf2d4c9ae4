//! What can be wrong with this host's own adapters, in words short enough for a drain reason.

use std::{borrow::Cow, fmt};

use itertools::Itertools;
use serde::Serialize;

use super::{CounterValue, ExceededLimit, SaturatedPort};
use crate::model::{PhysState, PortState, Time, time_span};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct PcieRate {
    pub gt_per_second: f64,
    pub lanes: u64,
}

impl PcieRate {
    /// In GT/s over all lanes, which is good enough to compare two links by.
    pub fn throughput(self) -> f64 {
        self.gt_per_second * self.lanes as f64
    }
}

/// A link between a PCIe switch and the processor that holds an adapter back.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct SlowPcieHop {
    /// That of the device at its lower end, such as `0000:11:00.0`.
    pub address: String,
    pub current: PcieRate,
    /// What both its ends could do.
    pub ability: PcieRate,
}

#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum LocalFault {
    NoAdapter,
    OnlyOtherPorts {
        /// Such as `RoCE`.
        technology: &'static str,
    },
    TooFewPorts {
        good: usize,
        expected: usize,
    },
    Unreadable,
    Unresponsive,
    Down {
        phys_state: Option<PhysState>,
    },
    NotActive {
        state: PortState,
    },
    /// The rates are in Gb/s.
    Slow {
        rate: f64,
        expected: f64,
    },
    Pcie {
        current: PcieRate,
        ability: PcieRate,
    },
    PcieHop(SlowPcieHop),
    /// The limit is from the threshold file.
    OverLimit(ExceededLimit),
    /// Since the last check, which was `seconds` ago.
    NewErrors {
        rises: Box<[CounterValue]>,
        seconds: f64,
    },
    Flapping {
        falls: u64,
    },
    /// Errors that failed an earlier check have filled a counter, which has shown nothing since.
    FilledUp(SaturatedPort),
    /// Counts since boot, none of which has risen since the last check.
    OldErrors {
        counts: Box<[CounterValue]>,
        /// Those among them that cannot rise.
        saturated: Option<SaturatedPort>,
        is_first_check: bool,
        /// When a check last found a rise.
        last_rise: Option<Time>,
    },
}

/// The fabric's checks give the same advice.
pub(super) const RESEAT: &str = "reseat the cable; if that does not help, replace it";

impl LocalFault {
    pub(super) fn advice(&self) -> Cow<'static, str> {
        let words = match self {
            Self::NoAdapter => "see whether lspci lists it, and load its driver (such as mlx5_ib)",
            Self::OnlyOtherPorts { .. } => {
                "see whether lspci lists its InfiniBand adapter, and mlxconfig gives its LINK_TYPE as IB"
            }
            Self::Unresponsive => "see `dmesg`, and reset the adapter",
            Self::TooFewPorts { .. } => "compare `ibmon ports` and lspci with those of a good host",
            Self::Unreadable => "read the kernel's log for the adapter's driver",
            Self::Down { .. } => {
                "check its cable and its switch port; if it is unused, --exclude it"
            }
            Self::NotActive { .. } => "see whether a subnet manager runs on its fabric",
            Self::Slow { .. } => RESEAT,
            Self::Pcie { .. } => "reseat the adapter, and check its slot's settings in the BIOS",
            Self::PcieHop(_) => {
                "find it with `lspci -t`, reseat its board or riser, and check the BIOS"
            }
            Self::OverLimit(_) => "clean or replace the cable, then clear the port's counters",
            Self::NewErrors { .. } | Self::Flapping { .. } => {
                "if it goes on, reseat the cable and clean its ends; if that does not help, replace it"
            }
            Self::FilledUp(port) => {
                let command = port.command();
                return format!("reseat or replace the cable, then clear it with {command}").into();
            }
            Self::OldErrors {
                saturated: Some(port),
                ..
            } => {
                let command = port.command();
                return format!("{command} clears what is full, so that it can rise again").into();
            }
            Self::OldErrors { .. } => "nothing, unless they rise from one check to the next",
        };
        words.into()
    }
}

impl fmt::Display for LocalFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoAdapter => f.write_str("no InfiniBand port"),
            Self::OnlyOtherPorts { technology } => {
                write!(f, "no InfiniBand port, only {technology}")
            }
            Self::Unresponsive => f.write_str("does not answer: its firmware hangs"),
            Self::TooFewPorts { good, expected } => {
                write!(f, "{good} of {expected} ports are good")
            }
            Self::Unreadable => f.write_str("cannot be read"),
            Self::Down {
                phys_state: Some(state),
            } => write!(f, "is down ({state})"),
            Self::Down { phys_state: None } => f.write_str("is down"),
            Self::NotActive { state } => write!(f, "is in state {state}"),
            Self::Slow { rate, expected } => write!(f, "runs at {rate} of {expected} Gb/s"),
            Self::Pcie { current, ability } => write!(f, "has PCIe {current} of {ability}"),
            Self::PcieHop(hop) => write!(f, "is behind {hop}"),
            Self::OverLimit(ExceededLimit { counter, value, .. }) => {
                write!(f, "has {counter} {value}")
            }
            Self::NewErrors { rises, seconds } => {
                let rises = rises.iter().format(", ");
                let time = time_span(*seconds);
                write!(f, "counted {rises} in the {time} since the last check")
            }
            Self::Flapping { falls } => write!(f, "has gone down {falls} times in an hour"),
            Self::FilledUp(port) => {
                let counters = port.counters.iter().format(" and ");
                write!(
                    f,
                    "has filled {counters}, so whether its errors go on is unknown"
                )
            }
            Self::OldErrors {
                counts,
                saturated,
                is_first_check,
                last_rise,
            } => {
                let with_mark = |count: &CounterValue| {
                    let is_full = saturated
                        .iter()
                        .any(|port| port.counters.contains(count.counter));
                    format!("{count}{}", if is_full { " (full)" } else { "" })
                };
                let counts = counts.iter().map(with_mark).format(", ");
                write!(f, "has counted {counts} since boot")?;
                match last_rise {
                    Some(time) => write!(f, "; the last rise was found at {:.0}", time.timestamp()),
                    None if *is_first_check => {
                        f.write_str(", with no earlier check to compare with")
                    }
                    None => Ok(()),
                }
            }
        }
    }
}

impl fmt::Display for PcieRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} GT/s x{}", self.gt_per_second, self.lanes)
    }
}

impl fmt::Display for SlowPcieHop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            address,
            current,
            ability,
        } = self;
        write!(f, "PCIe {current} of {ability} at {address}")
    }
}
