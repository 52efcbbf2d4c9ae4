//! The result of one sweep of one subnet.

use std::{
    collections::BTreeSet,
    fmt,
    sync::{Arc, OnceLock},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{
    Gap, GapCause, GapGroup, GapKind, Guid, Measurements, MissingNode, Node, Past, Port, PortId,
    PortRef, Reading, SmState, SubnetManager, Topology, count_of, implied_missing, plant::Plant,
    ranges,
};
use crate::model::{
    DrainRecord, End, LabelledPort, PlanNotes, PlannedCable, Time, plant::Capacity,
};

/// A port of this host that is on the fabric.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The device's name, such as `mlx5_0`.
    pub ca: String,
    /// The port's number on that device.
    pub port: u8,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.ca, self.port)
    }
}

/// The work done on a fabric: the last sweep's durations, and counts since the program started.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Effort {
    pub sweep_time: Duration,
    pub discovery_time: Duration,
    pub sweeps: u64,
    pub discoveries: u64,
    pub smps: u64,
    pub pmas: u64,
    pub timeouts: u64,
    pub resets: u64,
    pub failed_resets: u64,
}

/// A port with its node, and its counters if they were read.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct PortReading<'a> {
    /// The node that the port is on.
    pub node: &'a Node,
    /// The port.
    pub port: &'a Port,
    /// `None` if the port is down, was not asked, or did not answer. The last is also a gap.
    pub reading: Option<&'a Reading>,
}

/// A port whose counters were read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ReadPort<'a> {
    pub node: &'a Node,
    pub port: &'a Port,
    pub reading: &'a Reading,
}

impl<'a> ReadPort<'a> {
    pub fn id(self) -> PortId {
        self.node.port_id(self.port)
    }

    pub fn port_ref(self) -> PortRef<'a> {
        PortRef {
            node: self.node,
            port: self.port,
        }
    }
}

/// One subnet, as one sweep saw it.
#[derive(Debug, Clone)]
pub struct Fabric {
    pub(crate) name: String,
    pub(crate) sources: Vec<Source>,
    /// The adapter that it was swept from. A file does not tell.
    pub(crate) own_node: Option<Guid>,
    /// Unknown for a saved fabric whose format has no time.
    pub(crate) time: Option<SystemTime>,
    /// When the topology was last walked.
    pub(crate) discovered: Option<SystemTime>,
    pub(crate) topology: Arc<Topology>,
    pub(crate) subnet_managers: Vec<SubnetManager>,
    /// As `sorted_gaps` leaves them.
    pub(crate) gaps: Vec<Gap>,
    /// By `Topology::port_index`. Empty if no counters were asked for.
    pub(crate) readings: Vec<Option<Reading>>,
    /// What the collectors other than the counters' have read.
    pub(crate) measurements: Arc<Measurements>,
    /// `None` where no state is kept, and in a file that does not have it.
    pub(crate) past: Option<Arc<Past>>,
    /// It follows from `topology` and `past`. Sweeps share one until those change.
    pub(crate) plant: OnceLock<Arc<Plant>>,
    /// What its cabling plan adds. It is empty without one.
    pub(crate) plan: Arc<PlanNotes>,
    /// Trouble on this host, such as state that cannot be stored.
    pub(crate) faults: Vec<String>,
    /// This host's ports through which nothing answers, and which may lead to another fabric.
    pub(crate) unexplained_ports: Vec<Source>,
    /// What has been done at the scheduler, about the hosts of all fabrics.
    pub(crate) drain: Arc<DrainRecord>,
    /// The hosts that run a job, each with the start of its oldest.
    pub(crate) busy_since: Arc<rustc_hash::FxHashMap<String, jiff::Timestamp>>,
    /// The ports that the user asked about or that this shard has, if not all.
    pub(crate) chosen: Option<Arc<BTreeSet<PortId>>>,
    pub(crate) effort: Effort,
    /// Set on the one shard, or only process, that speaks for the whole fabric.
    pub(crate) is_leader: bool,
}

impl Fabric {
    /// One line on what could not be read of the physical layer.
    pub(crate) fn words_on_phy_gaps(&self) -> Option<String> {
        let gaps = &self.measurements.phy_gaps;
        let first = gaps.first()?;
        let name = self.topology.name_of(first.guid);
        let others = match gaps.chunk_by(|a, b| a.guid == b.guid).count() - 1 {
            0 => String::new(),
            others => format!(", and of {}", count_of(others, "other device")),
        };
        Some(format!(
            "could not read all the physical layer of {name} ({}){others}",
            first.error
        ))
    }

    /// Its hosts, switches and cables, present and remembered.
    pub(crate) fn plant(&self) -> &Arc<Plant> {
        self.plant.get_or_init(|| {
            let missing = match &self.past {
                Some(past) => past.missing.clone(),
                None => implied_missing(&self.topology).into(),
            };
            Arc::new(Plant::new(self.topology.clone(), missing))
        })
    }

    /// With what helps to find it: its rack, and whether its name is another's too.
    pub(crate) fn located(&self, mut end: End) -> End {
        let plant = self.plant();
        if let Some(index) = end.guid.and_then(|guid| plant.whole().node_index(guid)) {
            end.shares_name = plant.structure().shares_name(index);
        }
        self.plan.with_site(end)
    }

    /// The plan's row for the cable in that port. One that is in the wrong place goes by its host's
    /// end, or its lower switch's, since that is less often the wrong one.
    pub(crate) fn planned_cable(&self, id: PortId) -> Option<&PlannedCable> {
        if self.plan.cables.is_empty() {
            return None;
        }
        let plant = self.plant();
        let ends = plant.cable_at(id).map_or([id; 2], |cable| cable.ends);
        let mut ends = ends.map(|end| plant.lead_of(end));
        if plant.lower_switch(ends) == Some(ends[1].guid) {
            ends.reverse();
        }
        ends.iter()
            .find_map(|end| Some(&**self.plan.cables.get(end)?))
    }

    /// What that switch has left of its uplinks. One that could not be read is not known to be lost.
    pub(crate) fn capacity_of(&self, switch: Guid) -> Capacity {
        let plant = self.plant();
        let uplinks = plant.uplinks_of(switch);
        let planned = self.plan.uplinks.get(&switch).copied();
        Capacity {
            left: uplinks.load.uplinks - plant.uplinks_down(switch).len(),
            by_design: planned
                .unwrap_or(uplinks.by_design())
                .max(uplinks.load.uplinks),
        }
    }

    /// Only what is there now, for what must not pass a remembered link for a live one.
    pub(crate) fn plant_in_sight(&self) -> Arc<Plant> {
        if self.plant().is_all_in_sight() {
            return self.plant().clone();
        }
        Arc::new(Plant::as_seen(self.topology.clone()))
    }

    /// The sweep's time on a clock that never steps, where state is kept.
    pub(crate) fn steady_time(&self) -> Time {
        let past = self.past.as_ref();
        past.map(|past| past.steady_time()).unwrap_or_default()
    }

    /// The time that retention is counted back from, where state is kept.
    pub(crate) fn horizon(&self) -> Option<SystemTime> {
        self.past.as_ref()?.horizon.get()
    }

    /// The nodes that were on it earlier, and are gone.
    pub(crate) fn missing_nodes(&self) -> &[MissingNode] {
        self.past.as_ref().map_or(&[], |past| &past.missing)
    }

    /// A fabric of which only the topology is known.
    pub(crate) fn new(name: String, topology: Arc<Topology>) -> Self {
        Self {
            name,
            sources: Vec::new(),
            own_node: None,
            time: None,
            discovered: None,
            topology,
            subnet_managers: Vec::new(),
            gaps: Vec::new(),
            readings: Vec::new(),
            measurements: Arc::default(),
            past: None,
            plant: OnceLock::new(),
            plan: Arc::default(),
            faults: Vec::new(),
            unexplained_ports: Vec::new(),
            drain: Arc::default(),
            busy_since: Arc::default(),
            chosen: None,
            effort: Effort::default(),
            is_leader: true,
        }
    }

    /// A fabric of which nothing could be read, because none of its `sources` can be used. `id` is
    /// that of the first, and `error` names each with its reason.
    pub(crate) fn unreachable(name: String, sources: Vec<Source>, id: PortId, error: &str) -> Self {
        let cause = GapCause::LocalPortUnusable(error.to_owned());
        Self {
            sources,
            time: Some(SystemTime::now()),
            gaps: vec![Gap::at(id, GapKind::Node, cause)],
            ..Self::new(name, Arc::default())
        }
    }

    pub(crate) fn is_unreachable(&self) -> bool {
        self.topology.nodes().is_empty()
    }

    /// Whether it was searched for subnet managers. Only ibmon's own sweeps have a source port, and a
    /// file that lists no manager may not have looked.
    pub(crate) fn knows_its_managers(&self) -> bool {
        !self.sources.is_empty() || !self.subnet_managers.is_empty()
    }

    /// The local ports and what is wrong with each, if that is why nothing could be read.
    pub(crate) fn why_unreachable(&self) -> Option<&str> {
        let gap = self.gaps.first().filter(|_| self.is_unreachable())?;
        Some(&gap.error)
    }

    /// Whether totals are kept but cannot be read. The devices' own values are no stand-in for them
    /// in a time series, where their fall and later rise would pass for a reset and a burst.
    pub(crate) fn are_totals_unknown(&self) -> bool {
        let trouble = self.past.as_ref().and_then(|past| past.trouble.as_ref());
        trouble.is_some_and(|trouble| trouble.is_unreadable)
    }

    /// The name from the config, else that of the local port that it was first swept from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// This host's ports on the fabric. The first is the one that was swept from.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// When the sweep began. Only a fabric read from another tool's file has no time.
    pub fn time(&self) -> Option<SystemTime> {
        self.time
    }

    /// The nodes and links. Sweeps share one `Arc` until something changes.
    pub fn topology(&self) -> &Arc<Topology> {
        &self.topology
    }

    /// The subnet managers that answered.
    pub fn subnet_managers(&self) -> &[SubnetManager] {
        &self.subnet_managers
    }

    /// The subnet managers that take themselves for the master.
    pub(crate) fn masters(&self) -> impl Iterator<Item = &SubnetManager> {
        let managers = self.subnet_managers.iter();
        managers.filter(|manager| manager.state == Some(SmState::Master))
    }

    /// What could not be read.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The gaps as people are told of them. The ports of one node that share a gap share a group.
    pub(crate) fn gap_groups(&self) -> Vec<GapGroup<'_>> {
        let mut gaps: Vec<&Gap> = self.gaps.iter().collect();
        gaps.sort_by_key(|gap| (gap.what, gap.guid, &gap.error, gap.port));
        let are_alike =
            |a: &&Gap, b: &&Gap| a.what == b.what && a.guid == b.guid && a.cause == b.cause;
        gaps.chunk_by(are_alike)
            .map(|group| GapGroup {
                what: group[0].what,
                subject: self.subject_of(group),
                error: &group[0].error,
            })
            .collect()
    }

    /// Such as `the counters of leaf1 (0x…) ports 1-4`, for gaps of one kind on one node.
    fn subject_of(&self, group: &[&Gap]) -> String {
        if self.is_unreachable() && !self.sources.is_empty() {
            return format!("the fabric {}", self.name);
        }
        let what = group[0].what.subject();
        let guid = group[0].guid;
        let node = match self.topology.node(guid) {
            Some(node) => format!("{} ({guid})", node.name),
            None => guid.to_string(),
        };
        let ports: Vec<u8> = group.iter().filter_map(|gap| gap.port).collect();
        match ports.len() {
            0 => format!("{what} {node}"),
            1 => {
                let port = self.topology.end_at(group[0].place()).labelled_port();
                let port = port.map(LabelledPort::in_words).unwrap_or_default();
                format!("{what} {node} {port}")
            }
            _ => format!("{what} {node} ports {}", ranges(&ports)),
        }
    }

    /// Whether this shard is the one to report on that port. Port 0 stands for its node, and `None`
    /// for the whole fabric. Without shards it is always so.
    pub(crate) fn owns(&self, id: Option<PortId>) -> bool {
        let Some(chosen) = &self.chosen else {
            return self.is_leader;
        };
        match id.and_then(|id| self.port_or_first_of_node(id)) {
            Some(id) => chosen.contains(&id),
            None => self.is_leader,
        }
    }

    fn port_or_first_of_node(&self, id: PortId) -> Option<PortId> {
        let node = self.topology.node(id.guid)?;
        let port = node.port(id.port).or(node.ports.first())?;
        Some(node.port_id(port))
    }

    /// The gaps that this shard reports. Every shard discovers the whole fabric, but asks only for
    /// its own counters.
    pub(crate) fn own_gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps
            .iter()
            .filter(|gap| gap.what == GapKind::Counters || self.owns(Some(gap.place())))
    }

    /// The gaps of one node.
    pub(crate) fn gaps_of(&self, guid: Guid) -> &[Gap] {
        let rest = &self.gaps[self.gaps.partition_point(|gap| gap.guid < guid)..];
        &rest[..rest.partition_point(|gap| gap.guid == guid)]
    }

    /// Whether a gap leaves open what, if anything, that port is cabled to.
    pub(crate) fn hides_peer_of(&self, id: PortId) -> bool {
        let is_here = |gap: &Gap| gap.port.is_none_or(|port| port == id.port);
        let mut gaps = self.gaps_of(id.guid).iter();
        let is_hiding =
            |gap: &Gap| matches!(gap.what, GapKind::Peer | GapKind::Port | GapKind::Node);
        // A file may leave out the adapters on purpose, which is no gap.
        let port = self.topology.find_port(id).map(|end| end.port);
        let is_left_out = port.is_some_and(|port| port.is_up() && port.remote.is_none());
        is_left_out || gaps.any(|gap| is_here(gap) && is_hiding(gap))
    }

    /// Whether there are no gaps.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Every port, or on a shard its own, by node GUID and port number.
    pub fn ports(&self) -> impl Iterator<Item = PortReading<'_>> + Clone {
        let is_chosen = |id: PortId| self.chosen.as_ref().is_none_or(|ids| ids.contains(&id));
        self.topology
            .all_ports()
            .enumerate()
            .filter(move |(_, end)| is_chosen(end.id()))
            .map(|(index, PortRef { node, port })| PortReading {
                node,
                port,
                reading: self.reading_at(index),
            })
    }

    /// That port's counters, if they were read.
    pub fn reading(&self, id: PortId) -> Option<&Reading> {
        self.reading_at(self.topology.port_index(id)?)
    }

    fn reading_at(&self, index: usize) -> Option<&Reading> {
        self.readings.get(index)?.as_ref()
    }

    /// Every port whose counters were read.
    pub(crate) fn ports_read(&self) -> impl Iterator<Item = ReadPort<'_>> + Clone {
        self.ports().filter_map(|entry| {
            Some(ReadPort {
                node: entry.node,
                port: entry.port,
                reading: entry.reading?,
            })
        })
    }
}
