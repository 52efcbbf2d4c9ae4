//! Everything that a check can find, with the numbers that go with it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    RouteFault,
    local_fault::LocalFault,
    miscabling::Miscabling,
    physical::{CableNotes, HardwareFault, Symptom},
    port_errors::PortErrors,
    saturation::SaturatedPort,
};
use crate::model::{
    BurnInCable, End, ErrorDetail, GapCause, LabelledPort, LinkRate, PortId, PortState, Repair,
    plant::Capacity,
};

/// A cause's numbers by name, as a finding's `evidence` has them in JSON.
pub(crate) type Figures = serde_json::Map<String, Value>;

/// A cause as JSON has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Words {
    pub summary: String,
    pub advice: String,
    #[serde(default)]
    pub evidence: Figures,
}

/// Anything but an object has no figures.
pub(super) fn object(value: Value) -> Figures {
    match value {
        Value::Object(figures) => figures,
        _ => Figures::new(),
    }
}

/// What a check has found. It prints as its finding's summary.
///
/// A rule words its own cause with `Cause::new`. A cause has a variant only if other code looks at it,
/// or if a bad day brings thousands, whose words are then made only when they are shown.
///
/// Lists are boxed slices, which keep no spare room: a daemon may hold thousands of findings.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cause {
    /// In the rule's words, or as it was read back from the state directory or from a daemon.
    Worded(Box<Words>),

    // link_lost. `down_for` is zero if the loss is new, or its time is unknown.
    PortDisabled {
        down_for: Duration,
        /// The command for each of the ports.
        enable: Box<[String]>,
    },
    /// A link between two switches that are both still there.
    TrunkDown {
        down_for: Duration,
    },
    /// Several uplinks of one switch, at these of its ports.
    UplinksDown {
        capacity: Capacity,
        ports: Box<[LabelledPort]>,
    },
    /// Any cause that leaves a switch with too few uplinks.
    Starved {
        capacity: Capacity,
        cause: Box<Cause>,
    },
    SwitchGone {
        down_for: Duration,
        links: usize,
        behind: Hidden,
    },
    /// Every link to several switches is down, and nothing beyond them can be reached.
    CutOff {
        down_for: Duration,
        links: usize,
        behind: Hidden,
    },
    /// A host's link, while others of its links are up.
    HostLinkDown {
        down_for: Duration,
        links_up: usize,
    },
    HostAway {
        down_for: Duration,
    },
    /// Several hosts of one switch, or of the switches that they share.
    HostsAway {
        hosts: usize,
        down_for: Duration,
    },

    // node_silent
    Unreadable {
        what: Unreadable,
        /// The gap is in a saved file, so nothing on the fabric may need mending.
        is_in_file: bool,
    },

    // link_errors
    LinkErrors {
        /// The ends that are worth a mention, the worst first.
        ports: Box<[PortErrors]>,
        /// The errors are old or few.
        is_harmless: bool,
        /// How many other ports got packets that this link is taken to have spoilt.
        ports_downstream: usize,
        /// The ends at which the errors have filled a counter.
        saturated: Box<[SaturatedPort]>,
    },

    // link_flapping
    Flapping {
        failures: u64,
        seconds: f64,
        /// As a command takes it.
        cable: Box<str>,
    },

    // link_bounced
    Bounced {
        falls: u32,
        /// They all happened in this.
        period: crate::model::Period,
    },

    // link_degraded
    SlowLink {
        rate: LinkRate,
        faster: Box<[FasterRate]>,
    },
    /// Several links of `place`, a switch or a host list, are all as slow as `each` says.
    SlowTogether {
        place: String,
        links: usize,
        each: Box<Cause>,
    },

    // link_not_active
    LinkNotActive {
        state: PortState,
    },
    /// Adapter ports that have a link but no address, so that nothing can reach them.
    NoLid {
        ports: usize,
    },

    // link_signal
    /// The worst is first.
    Signal {
        symptoms: Vec<Symptom>,
    },
    /// Any cause on a cable, with what the physical layer adds.
    OnCable {
        cause: Box<Cause>,
        notes: Box<CableNotes>,
    },

    // hardware
    Hardware {
        faults: Vec<HardwareFault>,
    },

    // route_missing, route_loop, credit_loop and route_imbalance
    Route(Box<RouteFault>),

    // local_adapter
    Local(LocalFault),

    // burn_in
    FailedBurnIn(Box<BurnInCable>),

    // miscabled
    /// The cabling departs from the fabric's own pattern.
    OffPattern(Box<Miscabling>),
    Miscabled {
        /// As `ibmon diff` words it.
        difference: String,
        cure: String,
        repairs: Box<[Repair]>,
    },

    // congestion
    Congested {
        ports: Box<[CongestedPort]>,
        /// Whether the link's far end is a switch, rather than a host.
        leads_to_switch: bool,
    },

    // counter_saturated
    ErrorCountersSaturated {
        ports: Box<[SaturatedPort]>,
    },
    /// Only counters that fill up in normal running.
    RoutineCountersSaturated {
        ports: usize,
        first: Box<SaturatedPort>,
    },
    /// Any cause that was seen in counters which have filled up since.
    BeyondCounters {
        last_seen: Box<Cause>,
        ports: Box<[SaturatedPort]>,
    },

    /// A cause, with what another check has found on the same cable.
    WithSymptom {
        cause: Box<Cause>,
        symptom: Box<Cause>,
    },
    /// One fault on several links of a host, or of several hosts that share a switch.
    OnHostLinks {
        worst: Box<Cause>,
        links: usize,
        hosts: usize,
    },
}

impl Cause {
    /// One that tells of both.
    pub fn with_symptom(self, symptom: Self) -> Self {
        match (self, symptom) {
            // The symptom has all the full counters, and the cause only those that showed it.
            (Self::BeyondCounters { last_seen, .. }, Self::ErrorCountersSaturated { ports }) => {
                Self::BeyondCounters { last_seen, ports }
            }
            (cause, symptom) => Self::WithSymptom {
                cause: Box::new(cause),
                symptom: Box::new(symptom),
            },
        }
    }

    /// What is wrong, and what to do about it.
    pub fn new(summary: impl Into<String>, advice: impl Into<String>) -> Self {
        Self::with_evidence(summary, advice, Value::Null)
    }

    /// `evidence` is an object with the numbers, for scripts.
    pub fn with_evidence(
        summary: impl Into<String>,
        advice: impl Into<String>,
        evidence: Value,
    ) -> Self {
        Self::Worded(Box::new(Words {
            summary: summary.into(),
            advice: advice.into(),
            evidence: object(evidence),
        }))
    }

    /// What the physical layer shows, whether that is the cause or goes with it.
    pub fn symptoms(&self) -> Vec<&Symptom> {
        match self {
            Self::Signal { symptoms } => symptoms.iter().collect(),
            Self::WithSymptom { cause, symptom } => [cause.symptoms(), symptom.symptoms()].concat(),
            Self::OnCable { cause, .. } | Self::Starved { cause, .. } => cause.symptoms(),
            _ => Vec::new(),
        }
    }

    /// Without what has been added to it.
    pub fn core(&self) -> &Self {
        match self {
            Self::WithSymptom { cause, .. }
            | Self::OnCable { cause, .. }
            | Self::Starved { cause, .. } => cause.core(),
            Self::BeyondCounters { last_seen, .. } => last_seen.core(),
            _ => self,
        }
    }

    pub fn repairs(&self) -> &[Repair] {
        match self.core() {
            Self::OffPattern(miscabling) => &miscabling.repairs,
            Self::Miscabled { repairs, .. } => repairs,
            _ => &[],
        }
    }

    pub fn congested_ports(&self) -> &[CongestedPort] {
        match self.core() {
            Self::Congested { ports, .. } => ports,
            _ => &[],
        }
    }
}

/// What is out of reach because of a missing switch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Hidden {
    /// With the switch itself.
    pub switches: usize,
    /// Those with a cable to them.
    pub hosts: usize,
    /// Those of the hosts that still have a link to another switch.
    pub hosts_in_reach: usize,
}

/// What could not be read.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Unreadable {
    /// Whatever is at the far end of one link that is up.
    Peer { why: GapCause },
    /// All but this host's own adapter.
    BeyondOwnPort { own: Box<End> },
    /// A switch that is known from earlier sweeps, at the far end of this many links.
    KnownSwitch { links: usize, behind: Hidden },
    /// Several such switches, which together hide more.
    KnownSwitches { links: usize, behind: Hidden },
    /// Something unknown above the leaves, at the far end of this many links.
    ProbableSwitch { links: usize },
    /// Part of what a switch should tell.
    Switch {
        only_counters: bool,
        why: GapCause,
        /// None of its counters can be read, and its hosts have gaps too.
        with_its_hosts: bool,
    },
    /// Part of what an adapter should tell.
    Adapter {
        node: Box<End>,
        only_counters: bool,
        why: GapCause,
    },
    /// So many adapters that they are not listed one by one.
    ManyAdapters { adapters: usize },
    /// Whatever a saved file had after the place where it is cut off.
    RestOfFile,
    /// Ports or devices that no other finding accounts for.
    Places { count: usize },
}

/// A reason to think that a link could be faster, with the rate that it could have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FasterRate {
    /// That of the links between the same tiers and kinds of device.
    OfSiblings { links: usize, rate: LinkRate },
    /// One that the link itself has had.
    Earlier(LinkRate),
    /// The best that both ends enable.
    Enabled(LinkRate),
    /// The best that both support, where a file tells no more.
    Supported(LinkRate),
}

/// A port where back-pressure starts, or that drops packets, or both.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CongestedPort {
    pub end: End,
    pub back_pressure: Option<BackPressure>,
    /// The ports that are stalled because of it.
    pub held_up: Box<[PortId]>,
    pub discards: Option<Discards>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct BackPressure {
    /// The share of the time for which the port sent.
    pub sending: f64,
    /// The share of the time for which it waited for credit.
    pub stalled: f64,
    /// How many other ports are stalled because of it.
    pub ports_held_up: usize,
}

/// The rise of PortXmitDiscards.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Discards {
    pub packets: u64,
    pub seconds: f64,
    pub details: Box<[ErrorDetail]>,
}
