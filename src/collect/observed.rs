//! What one sweep read from the fabric, before it is remembered or judged.

use std::time::{Duration, SystemTime};

use crate::model::{Counts, Effort, Gap, Measurements, PortId, Sample, SubnetManager, Topology};

/// The result of observing. `state::Recorder` turns it into a `Fabric`.
#[derive(Debug)]
pub(crate) struct Observed {
    /// When the sweep began. No sample is older.
    pub time: SystemTime,
    /// When it ended. Nothing that it saw is newer.
    pub finished: SystemTime,
    /// When the topology was last discovered.
    pub discovered: SystemTime,
    /// The topology as it is now, if the sweep has read any of it again.
    pub changed_topology: Option<Topology>,
    pub subnet_managers: Vec<SubnetManager>,
    /// By `Topology::port_index`. Empty if no counters were asked for.
    pub samples: Vec<Option<Sample>>,
    /// The counters that have reached the reset threshold.
    pub full_counters: Vec<FullCounters>,
    pub measurements: Measurements,
    /// As `sorted_gaps` leaves them.
    pub gaps: Vec<Gap>,
    pub effort: Effort,
}

/// Those of one port's counters that are due for a reset.
#[derive(Debug, Clone)]
pub(crate) struct FullCounters {
    pub port: PortId,
    /// The end port that answers for it.
    pub(super) end_port: PortId,
    /// With the values that the sweep read.
    pub values: Counts,
    /// When it read them, since boot.
    pub(super) read_at: Duration,
}
