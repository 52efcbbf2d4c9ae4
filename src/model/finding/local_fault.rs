//! What can be wrong with this host's own adapters, in words short enough for a drain reason.

use std::fmt;

use serde::Serialize;

use crate::model::{Counter, PhysState, PortState};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct PcieRate {
    pub gt_per_second: f64,
    pub lanes: u64,
}

#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum LocalFault {
    NoAdapter,
    TooFewPorts {
        good: usize,
        expected: usize,
    },
    Unreadable,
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
        max: PcieRate,
    },
    Errors {
        counter: Counter,
        value: u64,
        limit: u64,
    },
}

impl LocalFault {
    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::NoAdapter => "see whether lspci lists it, and load its driver (such as mlx5_ib)",
            Self::TooFewPorts { .. } => "compare `ibmon ports` and lspci with those of a good host",
            Self::Unreadable => "read the kernel's log for the adapter's driver",
            Self::Down { .. } => {
                "check its cable and its switch port; if it is unused, --exclude it"
            }
            Self::NotActive { .. } => "see whether a subnet manager runs on its fabric",
            Self::Slow { .. } => "reseat the cable, then replace it",
            Self::Pcie { .. } => "reseat the adapter, and check its slot's settings in the BIOS",
            Self::Errors { .. } => "clean or replace the cable, then clear the port's counters",
        }
    }
}

impl fmt::Display for LocalFault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoAdapter => f.write_str("no InfiniBand port"),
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
            Self::Pcie { current, max } => write!(f, "has PCIe {current} of {max}"),
            Self::Errors { counter, value, .. } => write!(f, "has {} {value}", counter.name()),
        }
    }
}

impl fmt::Display for PcieRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} GT/s x{}", self.gt_per_second, self.lanes)
    }
}
