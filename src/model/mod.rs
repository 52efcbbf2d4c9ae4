//! What a fabric is: nodes, ports, links, counters, what could not be read, and what is wrong.
//!
//! Every other folder speaks in these types. Nothing here does I/O.

mod account;
mod alterations;
pub(crate) mod audit;
mod burn_in;
mod cable_log;
mod census;
mod chronicle;
mod command_line;
mod counter;
mod counts;
mod drain;
mod end;
mod event;
mod fabric;
mod failure;
mod finding;
mod fitness;
mod forwarding;
mod gap;
mod grouping;
mod host;
mod host_list;
mod id;
mod instruction;
pub(crate) mod inventory;
mod job;
mod job_record;
mod judged;
mod link;
mod link_state;
mod measurements;
mod names;
mod node;
mod panel;
mod past;
mod period;
mod physical;
mod plan_notes;
mod planned_work;
pub(crate) mod plant;
mod port;
mod public_enum;
mod rail;
mod rates;
mod reading;
mod routes;
mod sample;
mod secret;
pub(crate) mod snapshot;
mod subnet_manager;
mod switch_model;
mod text;
mod time;
mod topology;
mod value_schemas;
mod verdict;
mod work;

pub(crate) use account::{Account, FormAccount, Rise};
pub(crate) use alterations::{Alterations, During, Former};
pub(crate) use burn_in::{BurnInCable, BurnInEnd, CounterRise, Doubt, LinkChange};
pub(crate) use cable_log::{
    CableLife, KnownFabric, KnownPlant, Light, RankedCable, RepairNote, Stay, Tenure,
};
pub(crate) use census::{Census, Coverage};
pub(crate) use chronicle::{
    Chronicle, Episode, FabricChronicle, FallCause, Focus, LoggedFall, Stretch, Watcher,
    WholeFabrics,
};
pub(crate) use command_line::{host_as_argument, options_for};
pub use counter::Counter;
pub(crate) use counter::{Capability, CounterGroup, CounterSet, counter_select};
pub use counts::Counts;
pub(crate) use drain::{DrainRecord, Hold, HoldKind, Mark, SchedulerKind, SchedulerNode, Standing};
pub(crate) use end::End;
pub(crate) use event::{Change, Event, EventKind, LinkEnds, LoggedEvent};
pub(crate) use fabric::{Effort, ReadPort};
pub use fabric::{Fabric, PortReading, Source};
pub(crate) use failure::Failure;
pub(crate) use finding::{
    Agreement, BackPressure, BitErrorRate, CableNotes, Cause, CheckKind, CongestedPort,
    CounterValue, DeadEnd, Deviation, Direction, Discards, ErrorPattern, ExceededLimit, FasterRate,
    FaultKey, Finding, Group, HardwareFault, Hidden, Impact, LocalFault, LostRoutes, MAX_ENDS,
    Member, Miscabling, PcieRate, Peers, PortErrors, RecordedFall, Repair, RouteFault,
    SaturatedPort, Severity, Sign, Silence, SlowPcieHop, StrayCable, Subject, Symptom, Trend,
    Unreadable,
};
pub(crate) use fitness::{Badness, Fitness, Proof, Unfit, WayBack};
pub(crate) use forwarding::{ForwardingTable, ForwardingTables, LIDS_PER_BLOCK, TableEntry};
pub(crate) use gap::{FileFlaw, GapCause, GapGroup, sorted_gaps};
pub use gap::{Gap, GapKind};
pub(crate) use grouping::{HOSTS_OF_ONE_CAUSE, group_by_shared_keys};
pub(crate) use host::{
    Host, Hosts, adapter_name, host_in, role_in, without_domain, without_network,
};
pub(crate) use host_list::{
    HostListError, compare_names, expand_host_list, fold_host_list, hosts_in_words,
};
pub use id::{Guid, Lid, PortId};
pub(crate) use instruction::{Action, BadInstruction, Instruction, Receipt};
pub(crate) use job::{Exposure, Job, JobId, JobPhase, TouchedJobs};
pub(crate) use job_record::{
    HostRestarts, JobCondition, JobHosts, JobRecord, JobReport, JobSighting, JobState, JobTable,
    JobTraffic, RunSummary,
};
pub(crate) use judged::Judged;
pub(crate) use link::LinkRef;
pub(crate) use link_state::{LinkModes, LinkRate};
pub use link_state::{PhysState, PortState, Speed, Width};
pub(crate) use measurements::{
    ErrorDetail, ErrorDetailKind, Measurements, NodeMeasurements, PortMeasurements, RawReply,
};
pub(crate) use names::{host_label, is_factory_name, short_name_in};
pub use node::{Node, NodeKind};
pub(crate) use node::{PortRef, switch_name_in};
pub(crate) use panel::{LabelledPort, Panel, PortLabel, XDR_DATA_PORTS};
pub(crate) use past::{
    ERRORS_OF_TRAINING, ErrorCounts, FLAP_WINDOW, Fall, ManagerPast, MissingLink, MissingNode,
    Past, PortPast, SilentEnd, StateTrouble, Tally, ViolationPast, ViolationRise, implied_missing,
    outages,
};
pub(crate) use period::{Period, WatchedPeriod, words_on_unwatched};
pub(crate) use physical::{
    BitCounts, Blame, ErrorStage, Fan, Hardware, LanePowers, LastDown, Module, ModuleKind,
    ModuleLimits, Phy, firmware_version,
};
pub(crate) use plan_notes::{CableIds, PlanNotes, PlannedCable, Site};
pub(crate) use planned_work::{PlannedWork, SilenceRule, Silences};
pub(crate) use port::LastRemote;
pub use port::Port;
use public_enum::public_enum;
pub(crate) use rail::{Rail, Unit};
pub(crate) use rates::{Rate, Rates, per_hour};
pub use reading::Reading;
pub(crate) use routes::{Crossing, Pairs, RoutesReport, RoutingMode, TableCount};
pub(crate) use sample::{Form, Sample};
pub(crate) use secret::Secret;
pub use subnet_manager::{SmState, SubnetManager};
pub(crate) use text::{
    count_of, first_few, local_time, printable, ranges, time_span, zone_at, zoned_time,
};
pub(crate) use time::Time;
pub use topology::Topology;
pub(crate) use verdict::{Status, Verdict};
pub(crate) use work::{CableMarks, Hazard, RepairRecord, TakeOut, WorkEnd, WorkKind};
