//! The words for what to do about each cause.

use std::{borrow::Cow, slice};

use super::{
    cause::{Cause, Unreadable},
    local_fault::RESEAT,
    port_errors::{ErrorPattern, PortErrors},
    saturation::{KEEP_CLEAR, how_to_clear},
};
use crate::model::{FileFlaw, GapCause, HardwareFault, LinkChange, first_few};

const SAVE_AGAIN: &str = "save the fabric again, whole";

impl Cause {
    /// What the operator should do.
    pub fn advice(&self) -> Cow<'_, str> {
        let words = match self {
            Self::PortDisabled { enable, .. } => {
                return format!("when it is mended, enable it with {}", first_few(enable)).into();
            }
            Self::TrunkDown { .. } | Self::HostLinkDown { .. } | Self::SlowLink { .. } => RESEAT,
            Self::UplinksDown { .. } => {
                "look for what these cables share, such as a tray or a patch panel; \
                 `ibmon list repairs` has each of them"
            }
            Self::Starved { cause, .. } => return cause.advice(),
            Self::SwitchGone { .. } => "check its power",
            Self::CutOff { .. } => "check these cables, and the power of the switches beyond them",
            Self::HostAway { .. } => "if the host is running, reseat the cable",
            Self::HostsAway { .. } => "check the rack's power",

            Self::Unreadable {
                what:
                    what @ Unreadable::Peer {
                        why: GapCause::InFile(FileFlaw::NoAnswer | FileFlaw::SilentPeer),
                    },
                ..
            } => advice_on_unreadable(what),
            Self::Unreadable {
                is_in_file: true, ..
            } => SAVE_AGAIN,
            Self::Unreadable { what, .. } => advice_on_unreadable(what),

            Self::LinkErrors {
                is_harmless: true, ..
            } => "nothing, unless the errors go on",
            Self::LinkErrors {
                ports, saturated, ..
            } if !saturated.is_empty() => {
                let repair = advice_on_errors(ports);
                return format!("{repair}; afterwards {}", how_to_clear(saturated)).into();
            }
            Self::LinkErrors { ports, .. } => return advice_on_errors(ports),

            Self::Flapping { cable, .. } => {
                let meanwhile = format!("`ibmon show {cable}` says how to disable it meanwhile");
                return format!("unless a device is rebooting, {RESEAT}; {meanwhile}").into();
            }

            Self::LinkNotActive { .. } => {
                "if it lasts, read the subnet manager's log; \
                 the port may have another M_Key or a duplicate GUID"
            }

            Self::Miscabled { cure, .. } => cure,

            Self::Congested {
                leads_to_switch: true,
                ..
            } => "see which jobs share this link, and whether the routing spreads them",
            Self::Congested { .. } => {
                "the host gets more than it can take; \
                 look at its job, and at its adapter's PCIe link"
            }

            Self::ErrorCountersSaturated { ports } => return how_to_clear(ports).into(),
            Self::RoutineCountersSaturated { ports: 1, first } => {
                return how_to_clear(slice::from_ref(first)).into();
            }
            Self::RoutineCountersSaturated { .. } => {
                let once = "`ibmon counters --reset-threshold 100` clears every full counter once";
                return format!("{once}; {KEEP_CLEAR}").into();
            }
            Self::BeyondCounters { ports, .. } => {
                return format!("to see whether it is over, {}", how_to_clear(ports)).into();
            }

            Self::OnHostLinks { worst, .. } => match worst.core() {
                Self::Flapping { .. } => {
                    "see whether the hosts keep restarting, and check their power"
                }
                _ => return worst.advice(),
            },
            Self::FailedBurnIn(cable) if cable.link == LinkChange::Gone => {
                "see whether both ends have power, then reseat or replace the cable"
            }
            Self::FailedBurnIn(cable) if cable.errors() == 0 && cable.discards() > 0 => {
                "a discard follows a fall or congestion: see to the other cables first, then test \
                 this one again"
            }
            Self::FailedBurnIn(_) => {
                "clean and reseat the cable, or replace it; then save a new baseline"
            }
            Self::Signal { symptoms } => symptoms.first().map_or("", |worst| worst.sign.advice()),
            Self::WithSymptom { cause, symptom }
                if let Self::ErrorCountersSaturated { ports } = &**symptom =>
            {
                return format!("{}; afterwards {}", cause.advice(), how_to_clear(ports)).into();
            }
            Self::Bounced { .. } => {
                "one fall can kill a job; reseat the cable between jobs, and replace it if it falls again"
            }
            Self::OnCable { notes, .. } if notes.failed_repair.is_some() => {
                "the port or the adapter is next: move the cable to a spare port to tell which"
            }
            Self::OnCable { cause, .. } | Self::WithSymptom { cause, .. } => return cause.advice(),
            Self::Hardware { faults }
                if faults
                    .iter()
                    .any(|fault| matches!(fault, HardwareFault::SlowFan { .. })) =>
            {
                "replace the fan, and keep the airflow free until then"
            }
            Self::Hardware { .. } => "check the airflow, the fans and the room's cooling",
            Self::Route(fault) => fault.advice(),
            Self::Local(fault) => return fault.advice(),
            Self::OffPattern(miscabling) => return miscabling.cure().into(),
            Self::SlowTogether { .. } => {
                "so many cables seldom fail alike: compare the port settings, the firmware and the \
                 type of cable with those of the others"
            }
            Self::NoLid { .. } => {
                "read the subnet manager's log for these ports; if it has stopped sweeping, \
                 restart it"
            }
            Self::Worded(words) => &words.advice,
        };
        Cow::Borrowed(words)
    }
}

fn advice_on_unreadable(what: &Unreadable) -> &'static str {
    match what {
        Unreadable::Peer { .. } | Unreadable::Adapter { .. } => {
            "see whether the host hangs or has another M_Key or partition; \
             if not, reseat the cable"
        }
        Unreadable::Switch {
            only_counters: true,
            ..
        } => {
            "it answers SMPs, so see first whether the subnet manager has routed it; \
             if it has, restart the switch's agent"
        }
        Unreadable::KnownSwitch { .. }
        | Unreadable::KnownSwitches { .. }
        | Unreadable::ProbableSwitch { .. }
        | Unreadable::Switch { .. } => {
            "see whether the switch hangs or has another M_Key; restart it if so"
        }
        Unreadable::Places { .. } => {
            "look again after the next sweep; if it lasts, `ibmon counters` says why"
        }
        Unreadable::BeyondOwnPort { .. } => {
            "check this host's cable and M_Key first; then see from another host whether its switch answers"
        }
        Unreadable::RestOfFile => SAVE_AGAIN,
        Unreadable::ManyAdapters { .. } => {
            "make sure that this host is a full member of the default partition, \
             and that no switch on the way hangs"
        }
    }
}

/// The worst end, which comes first, decides.
fn advice_on_errors(ports: &[PortErrors]) -> Cow<'static, str> {
    let words = match ports.first().map(|worst| &worst.pattern) {
        Some(ErrorPattern::OverThreshold { clear, .. }) => {
            return format!("find out what raised it, and clear it with {clear}").into();
        }
        Some(ErrorPattern::SinceBoot { .. }) => {
            "unless it has been mended since, reseat the cable and clean its ends; \
             if the errors go on, replace it"
        }
        _ => "reseat the cable and clean its ends; if the errors go on, replace it",
    };
    Cow::Borrowed(words)
}
