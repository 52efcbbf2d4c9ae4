//! The result of one sweep of one subnet.

use std::{
    collections::BTreeSet,
    fmt,
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{Guid, Lid, Node, Port, PortId, Reading, Topology, Verdict, ranges, spelt_enum};

/// A port of this host that is on the fabric.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

spelt_enum! {
    /// What could not be read. `peer` is a link that is up, with no answer beyond it.
    pub enum GapKind {
        Peer = "peer",
        Node = "node",
        Port = "port",
        Counters = "counters",
        SubnetManager = "subnet_manager",
    }
}

/// Something that could not be read. It is neither zero nor down.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// The node GUID.
    pub guid: Guid,
    /// The port, unless the gap concerns the whole node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u8>,
    /// What is missing.
    pub what: GapKind,
    /// Why, for people. The wording can change between releases.
    pub error: String,
}

impl Gap {
    pub(crate) fn at(id: PortId, what: GapKind, error: impl ToString) -> Self {
        // Port 0 is the switch itself.
        Self {
            guid: id.guid,
            port: (id.port != 0).then_some(id.port),
            what,
            error: error.to_string(),
        }
    }

    pub(crate) fn port_id(&self) -> Option<PortId> {
        Some(PortId {
            guid: self.guid,
            port: self.port?,
        })
    }
}

impl GapKind {
    fn subject(self) -> &'static str {
        match self {
            Self::Peer => "the peer of",
            Self::Node => "the details of",
            Self::Port => "the state of",
            Self::Counters => "the counters of",
            Self::SubnetManager => "the subnet manager on",
        }
    }
}

spelt_enum! {
    /// A subnet manager's role.
    pub enum SmState {
        NotActive = "not_active",
        Discovering = "discovering",
        Standby = "standby",
        Master = "master",
    }
}

/// A subnet manager that answered.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubnetManager {
    /// The GUID of the node that it runs on.
    pub guid: Guid,
    /// The GUID of the port that it runs on.
    pub port_guid: Option<Guid>,
    /// That port's LID.
    pub lid: Option<Lid>,
    /// Its role, if it is one that ibmon knows.
    pub state: Option<SmState>,
    /// From 0 to 15. The highest becomes master.
    pub priority: u8,
    /// Its ActCount, which wraps.
    pub activity: u32,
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

/// One subnet, as one sweep saw it.
#[derive(Debug, Clone)]
pub struct Fabric {
    pub(crate) name: String,
    pub(crate) sources: Vec<Source>,
    /// Unknown for a saved fabric whose format has no time.
    pub(crate) time: Option<SystemTime>,
    /// When the topology was last walked.
    pub(crate) discovered: Option<SystemTime>,
    pub(crate) topology: Arc<Topology>,
    pub(crate) subnet_managers: Vec<SubnetManager>,
    /// Sorted.
    pub(crate) gaps: Vec<Gap>,
    /// By `Topology::port_index`. Empty if no counters were asked for.
    pub(crate) readings: Vec<Option<Reading>>,
    /// Trouble on this host, such as state that cannot be stored.
    pub(crate) faults: Vec<String>,
    /// The ports that the user asked about or that this shard has, if not all.
    pub(crate) chosen: Option<Arc<BTreeSet<PortId>>>,
    pub(crate) effort: Effort,
    /// Set on the one shard, or only process, that speaks for the whole fabric.
    pub(crate) is_leader: bool,
    pub(crate) verdict: Option<Arc<Verdict>>,
}

impl Fabric {
    pub(crate) fn new(name: String, topology: Arc<Topology>) -> Self {
        Self {
            name,
            sources: Vec::new(),
            time: None,
            discovered: None,
            topology,
            subnet_managers: Vec::new(),
            gaps: Vec::new(),
            readings: Vec::new(),
            faults: Vec::new(),
            chosen: None,
            effort: Effort::default(),
            is_leader: true,
            verdict: None,
        }
    }

    /// A fabric of which nothing could be read, because the local port `id` cannot be used.
    pub(crate) fn unreachable(name: String, source: Source, id: PortId, error: &str) -> Self {
        Self {
            sources: vec![source],
            time: Some(SystemTime::now()),
            gaps: vec![Gap::at(id, GapKind::Node, error)],
            ..Self::new(name, Arc::default())
        }
    }

    pub(crate) fn is_unreachable(&self) -> bool {
        self.topology.nodes().is_empty()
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

    /// What could not be read.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// What could not be read and why, in words. Ports of one node that share a gap share an entry.
    pub(crate) fn describe_gaps(&self) -> Vec<(String, &str)> {
        let mut gaps: Vec<_> = self.gaps.iter().collect();
        gaps.sort_by_key(|gap| (gap.what, gap.guid, &gap.error, gap.port));
        let groups = gaps.chunk_by(|a, b| (a.what, a.guid, &a.error) == (b.what, b.guid, &b.error));
        let groups = groups.map(|group| {
            let Gap {
                guid, what, error, ..
            } = group[0];
            let subject = match (self.topology.node(*guid), self.sources.first()) {
                (None, Some(source)) if self.is_unreachable() => {
                    format!("anything through {source}")
                }
                (node, _) => {
                    let node = node.map_or_else(
                        || guid.to_string(),
                        |node| format!("{} ({guid})", node.name),
                    );
                    let ports: Vec<_> = group.iter().filter_map(|gap| gap.port).collect();
                    let word = ["", " port "].get(ports.len()).unwrap_or(&" ports ");
                    format!("{} {node}{word}{}", what.subject(), ranges(&ports))
                }
            };
            (subject, error.as_str())
        });
        groups.collect()
    }

    /// Whether it is for this shard to speak of that port, of that node (as port 0), or of the whole fabric.
    pub(crate) fn owns(&self, id: Option<PortId>) -> bool {
        let port = id.and_then(|id| {
            let node = self.topology.node(id.guid)?;
            Some(node.port_id(node.port(id.port).or(node.ports.first())?))
        });
        port.zip(self.chosen.as_ref())
            .map_or(self.is_leader, |(id, chosen)| chosen.contains(&id))
    }

    pub(crate) fn own_gaps(&self) -> impl Iterator<Item = &Gap> {
        self.gaps.iter().filter(|gap| {
            gap.what == GapKind::Counters
                || self.owns(Some(PortId {
                    guid: gap.guid,
                    port: gap.port.unwrap_or(0),
                }))
        })
    }

    /// A fabric that was not checked has none but "unknown".
    pub(crate) fn verdict(&self) -> Arc<Verdict> {
        self.verdict.clone().unwrap_or_else(|| {
            let cause = self
                .describe_gaps()
                .first()
                .map(|(subject, error)| format!("could not read {subject}: {error}"));
            Arc::new(Verdict::unknown(cause.unwrap_or_else(|| {
                format!("{} has not been checked", self.name)
            })))
        })
    }

    pub(crate) fn gaps_of(&self, guid: Guid) -> &[Gap] {
        let rest = &self.gaps[self.gaps.partition_point(|gap| gap.guid < guid)..];
        &rest[..rest.partition_point(|gap| gap.guid == guid)]
    }

    /// Whether a gap leaves open what, if anything, that port is cabled to.
    pub(crate) fn hides_peer_of(&self, id: PortId) -> bool {
        let is_here = |gap: &Gap| gap.port.is_none_or(|port| port == id.port);
        let mut gaps = self.gaps_of(id.guid).iter();
        gaps.any(|gap| {
            is_here(gap) && matches!(gap.what, GapKind::Peer | GapKind::Port | GapKind::Node)
        })
    }

    pub(crate) fn set_gaps(&mut self, mut gaps: Vec<Gap>) {
        gaps.sort();
        gaps.dedup_by_key(|gap| (gap.guid, gap.port, gap.what));
        self.gaps = gaps;
    }

    /// Whether there are no gaps.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Every port, or on a shard its own, by node GUID and port number.
    pub fn ports(&self) -> impl Iterator<Item = PortReading<'_>> + Clone {
        self.topology
            .ports()
            .enumerate()
            .filter(|(_, (node, port))| {
                self.chosen
                    .as_ref()
                    .is_none_or(|ids| ids.contains(&node.port_id(port)))
            })
            .map(|(index, (node, port))| PortReading {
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

    /// Every port that was read.
    pub(crate) fn read_ports(&self) -> impl Iterator<Item = (&Node, &Port, &Reading)> + Clone {
        self.ports()
            .filter_map(|entry| Some((entry.node, entry.port, entry.reading?)))
    }
}
