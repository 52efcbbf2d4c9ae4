//! The words for what to do about each cause.

use std::{borrow::Cow, slice};

use super::{
    cause::{Cause, Unreadable},
    port_errors::{ErrorPattern, PortErrors},
    saturation::{KEEP_CLEAR, how_to_clear},
};

use crate::model::{Doubt, HardwareFault, LinkChange};

const SAVE_AGAIN: &str = "save the fabric again, whole";

impl Cause {
    /// What the operator should do.
    pub fn advice(&self) -> Cow<'_, str> {
        let words = match self {
            Self::NoMaster => "start OpenSM or UFM, or restart the one that hangs",
            Self::SeveralMasters { .. } => "give them the same SM_Key, or stop all but one",
            Self::SmSilent { .. } | Self::MasterIdle { .. } => "read its log, then restart it",
            Self::NoStandby => "run a second one on another host",

            Self::DuplicateGuid => "unplug one of them, and give it its own GUID",
            Self::DuplicateLid { .. } => {
                "look for a second subnet manager; then restart OpenSM with --reassign_lids"
            }

            Self::PortDisabled { .. } => "enable it with `ibportstate` when it is mended",
            Self::TrunkDown { .. } | Self::HostLinkDown { .. } | Self::SlowLink { .. } => {
                "reseat the cable, then replace it"
            }
            Self::SwitchGone { .. } => "check its power",
            Self::CutOff { .. } => "check these cables, and the power of the switches beyond them",
            Self::SwitchFlapping { .. } => {
                "see whether the switch keeps restarting; check its power"
            }
            Self::HostAway { .. } => "if the host is running, reseat the cable",
            Self::HostsAway { .. } => "check the rack's power",

            Self::Unreadable {
                is_in_file: true, ..
            } => SAVE_AGAIN,
            Self::Unreadable { what, .. } => advice_on_unreadable(what),

            Self::LinkErrors {
                is_harmless: true, ..
            } => "nothing yet; a longer --window or the daemon judges more finely",
            Self::LinkErrors {
                ports, saturated, ..
            } if !saturated.is_empty() => {
                let repair = advice_on_errors(ports);
                return format!("{repair}; afterwards {}", how_to_clear(saturated)).into();
            }
            Self::LinkErrors { ports, .. } => advice_on_errors(ports),
            Self::MoreHarmlessErrors { .. } => "`ibmon counters` lists them",
            Self::ErrorsUpstream { .. } => "their own cables are fine; the source is upstream",

            Self::Flapping { .. } => {
                "unless a device is rebooting, reseat the cable, then replace it; \
                 `ibportstate` can disable the port meanwhile"
            }

            Self::SlowByDesign { .. } => {
                "nothing, if they are older adapters, or older or split cables"
            }

            Self::LinkNotActive { .. } | Self::LinksNotActive { .. } => {
                "if it lasts, read the subnet manager's log; \
                 the port may have another M_Key or a duplicate GUID"
            }

            Self::Miscabled { .. } => "recable it, or bring the expected file up to date",
            Self::UnusableBaseline { .. } => "correct the file",

            Self::Congested {
                leads_to_switch: true,
                ..
            } => "see which jobs share this link, and whether the routing spreads them",
            Self::Congested { .. } => {
                "the host gets more than it can take; \
                 look at its job, and at its adapter's PCIe link"
            }
            Self::BusyPorts { .. } => "nothing; a full link is no fault",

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

            Self::FewUplinks { .. } => "look for uplink cables that are missing or down",
            Self::UnevenUplinks { .. } => "if it lasts, look at the routing engine",

            Self::FactoryNames { .. } => "run rdma-ndd on each; `ibmon names --lint` lists them",

            Self::StateTrouble(trouble) if trouble.is_in_side_file => "mend or remove that file",
            Self::UnexplainedPort(_) => {
                "check its cable, or name its fabric under [fabrics] in the config"
            }
            Self::StateTrouble(_) => {
                "mend the state directory; until then ibmon may miss what is gone"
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
            Self::GoneSinceBaseline { .. } => {
                "see whether it has power, before touching its cables"
            }
            Self::BurnInDoubt { doubt, .. } => match doubt {
                Doubt::Unread => "run the check again; `ibmon check` says why they were not read",
                Doubt::NotInBaseline => {
                    "save a baseline of the whole fabric, or name the hosts that this one covers"
                }
                Doubt::Cleared => "stop whatever clears counters, and save a new baseline",
                Doubt::Saturated => {
                    "clear them with `ibmon counters --reset-threshold 100`, and save a new baseline"
                }
            },
            Self::Signal { symptoms } => symptoms.first().map_or("", |worst| worst.sign.advice()),
            Self::OnCable { cause, .. } | Self::WithSymptom { cause, .. } => return cause.advice(),
            Self::Hardware { faults }
                if faults
                    .iter()
                    .any(|fault| matches!(fault, HardwareFault::SlowFan { .. })) =>
            {
                "replace the fan, and keep the airflow free until then"
            }
            Self::Hardware { .. } => "check the airflow, the fans and the room's cooling",
            Self::MixedFirmware { .. } => "bring them to one version at the next maintenance",
            Self::PhyUnread { is_all: true, .. } => {
                "if the subnet manager sets a VS_Key, give it with --vs-key-file; else leave out --phy"
            }
            Self::PhyUnread { .. } => {
                "newer firmware may offer more; a silent device is asked again within an hour"
            }
            Self::Route(fault) => fault.advice(),
            Self::Local(fault) => return fault.advice(),
            Self::OffPattern(miscabling) => return miscabling.cure().into(),
            Self::SlowTogether { .. } => {
                "so many cables seldom fail alike: compare the port settings, the firmware and the \
                 type of cable with those of the others"
            }
            Self::NoLinks => "check its cable and its switch, or look from another port",
            Self::NoLid { .. } => {
                "read the subnet manager's log for these ports; if it has stopped sweeping, \
                 restart it"
            }
            Self::Recorded { advice, .. } => advice,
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
fn advice_on_errors(ports: &[PortErrors]) -> &'static str {
    match ports.first().map(|worst| &worst.pattern) {
        Some(ErrorPattern::OverThreshold { .. }) => {
            "find out what raised it, and clear it with `perfquery -R`"
        }
        Some(ErrorPattern::SinceBoot { .. }) => {
            "unless it has been mended since, reseat the cable and clean its ends; \
             if the errors go on, replace it"
        }
        _ => "reseat the cable and clean its ends; if the errors go on, replace it",
    }
}
