//! Everything that a check can find, with the numbers that go with it.

use std::time::Duration;

use super::{
    RouteFault,
    local_fault::LocalFault,
    miscabling::Miscabling,
    physical::{CableNotes, FirmwareCount, HardwareFault, Symptom},
    port_errors::PortErrors,
    saturation::SaturatedPort,
};
use crate::model::{
    BurnInCable, Doubt, End, ErrorDetail, GapCause, LinkRate, PortId, PortState, Source,
    StateTrouble,
};

/// A cause's numbers by name, as a finding's `evidence` has them in JSON.
pub(crate) type Figures = serde_json::Map<String, serde_json::Value>;

/// What a check has found. Code looks at this, and people at its `Display` and its `advice`.
///
/// Lists are boxed slices, which keep no spare room: a daemon may hold thousands of findings.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Cause {
    // The checks of the subnet managers.
    NoMaster,
    SeveralMasters {
        masters: usize,
    },
    SmSilent {
        why: GapCause,
    },
    /// The master's activity count has stood still for this long.
    MasterIdle {
        seconds: f64,
    },
    NoStandby,

    // duplicate_guid and duplicate_lid
    DuplicateGuid,
    DuplicateLid {
        lid: u16,
        ports: usize,
    },

    // link_lost. `down_for` is zero if the loss is new, or its time is unknown.
    PortDisabled {
        down_for: Duration,
    },
    /// A link between two switches that are both still there.
    TrunkDown {
        down_for: Duration,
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
    /// Links with old or few errors, beyond those that have findings of their own.
    MoreHarmlessErrors {
        links: usize,
    },
    /// Ports got packets that were already marked as bad, and no link can be blamed.
    ErrorsUpstream {
        ports: usize,
    },

    // link_flapping
    Flapping {
        failures: u64,
        seconds: f64,
    },
    SwitchFlapping {
        links: usize,
        failures: u64,
        seconds: f64,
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
    SlowByDesign {
        links: usize,
        rate: LinkRate,
        usual: LinkRate,
    },

    // link_not_active
    LinkNotActive {
        state: PortState,
    },
    LinksNotActive {
        links: usize,
    },
    /// The fabric has not one link.
    NoLinks,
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

    // firmware_mixed
    /// Devices with one PSID. `versions` has the commonest first.
    MixedFirmware {
        psid: String,
        versions: Vec<FirmwareCount>,
    },

    // phy_unread
    PhyUnread {
        devices: usize,
        why: GapCause,
        is_all: bool,
    },

    // route_missing, route_loop, credit_loop and route_imbalance
    Route(Box<RouteFault>),

    // local_adapter
    Local(LocalFault),

    // burn_in
    FailedBurnIn(Box<BurnInCable>),
    GoneSinceBaseline {
        name: String,
        cables: usize,
    },
    /// Cables on which nothing went wrong as far as their counters tell.
    BurnInDoubt {
        doubt: Doubt,
        cables: usize,
    },

    // miscabled
    /// The cabling departs from the fabric's own pattern.
    OffPattern(Box<Miscabling>),
    Miscabled {
        /// As `ibmon diff` words it.
        difference: String,
    },
    /// The plan or saved fabric cannot be compared with this fabric.
    UnusableBaseline {
        error: String,
    },

    // congestion
    Congested {
        ports: Box<[CongestedPort]>,
        /// Whether the link's far end is a switch, rather than a host.
        leads_to_switch: bool,
    },
    BusyPorts {
        ports: usize,
        /// The share of the data rate that they have reached.
        utilization: f64,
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

    // uplink_imbalance
    FewUplinks {
        uplinks: usize,
        usual: usize,
    },
    UnevenUplinks {
        busiest_percent: f64,
        /// The mean of the others.
        others_percent: f64,
    },

    // generic_name
    FactoryNames {
        adapters: usize,
    },

    // monitor_state
    StateTrouble(StateTrouble),
    UnexplainedPort(Source),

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

    /// A finding that was read back from the state directory or from a daemon.
    Recorded {
        summary: String,
        advice: String,
        evidence: Box<Figures>,
    },
}

impl Cause {
    /// Without what has been added to it.
    pub fn core(&self) -> &Self {
        match self {
            Self::WithSymptom { cause, .. } | Self::OnCable { cause, .. } => cause.core(),
            Self::BeyondCounters { last_seen, .. } => last_seen.core(),
            _ => self,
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
