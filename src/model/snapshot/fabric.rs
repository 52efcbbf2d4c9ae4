//! The top of a snapshot: the file, and each fabric in it.
//!
//! A fabric can have 300,000 ports, so the records of all its nodes are never held at once. The
//! type parameter `Nodes` is any list of `SavedNode`s: the writer's makes each as it is written,
//! and the reader's converts each as it is read.

use std::{borrow::Cow, ops::Not, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{gap::SavedGap, manager::SavedManager, past::SavedPast};
use crate::model::{
    Fabric, Gap, Source, Time, Topology,
    audit::{ByPort, PortSettings, PortTables},
    printable, value_schemas,
};

/// It rises only with a change that earlier releases could not read.
pub(crate) const SCHEMA_VERSION: u32 = 1;

/// The fabrics that one host sees.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(title = "discover --json, counters --json, latest.json and /api/v1/fabrics")]
pub(crate) struct SavedSnapshot<'a, Nodes> {
    /// The version of the format.
    #[schemars(extend("const" = SCHEMA_VERSION))]
    pub schema: u32,
    /// The host that swept.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub host: Cow<'a, str>,
    pub fabrics: Vec<SavedFabric<'a, Nodes>>,
}

/// One subnet, as one sweep saw it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "fabric")]
pub(crate) struct SavedFabric<'a, Nodes> {
    /// From the config, else its first local port.
    name: Cow<'a, str>,
    /// The host's ports on the fabric. The first is the one that was swept from.
    #[serde(default)]
    sources: Vec<SavedSource<'a>>,
    /// When the sweep began.
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Time>,
    /// When the topology was last walked.
    #[serde(skip_serializing_if = "Option::is_none")]
    discovered: Option<Time>,
    /// It lists only a shard's ports, or those of chosen nodes.
    #[serde(default, skip_serializing_if = "Not::not")]
    #[schemars(extend("const" = true))]
    pub partial: bool,
    /// Whether there are no gaps.
    #[serde(skip_deserializing)]
    complete: bool,
    /// What could not be read.
    #[serde(default)]
    #[schemars(with = "Vec<SavedGap>")]
    gaps: Cow<'a, [Gap]>,
    /// Trouble on the host, such as state that cannot be stored.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    faults: Cow<'a, [String]>,
    /// The subnet managers that answered.
    #[serde(default)]
    subnet_managers: Vec<SavedManager<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    past: Option<SavedPast<'a>>,
    /// How each active port is set up. A partial snapshot has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Arc<ByPort<PortSettings>>>,
    /// What an audit has read, if one has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tables: Option<Arc<ByPort<PortTables>>>,
    /// By GUID. Empty, with one gap, if no local port reaches the fabric.
    pub nodes: Nodes,
}

impl<'a, Nodes> SavedFabric<'a, Nodes> {
    pub fn new(fabric: &'a Fabric, nodes: Nodes) -> Self {
        let is_whole = fabric.chosen.is_none();
        let is_listed = |id| {
            fabric
                .chosen
                .as_ref()
                .is_none_or(|chosen| chosen.contains(&id))
        };
        Self {
            name: Cow::Borrowed(&fabric.name),
            sources: fabric.sources.iter().map(SavedSource::new).collect(),
            time: fabric.time.map(Time::new),
            discovered: fabric.discovered.map(Time::new),
            partial: !is_whole,
            complete: fabric.is_complete() && fabric.measurements.phy_gaps.is_empty(),
            gaps: [&fabric.gaps[..], &fabric.measurements.phy_gaps]
                .concat()
                .into(),
            faults: Cow::Borrowed(&fabric.faults),
            subnet_managers: SavedManager::all_of(fabric),
            past: fabric
                .past
                .as_ref()
                .map(|past| SavedPast::new(past, is_listed)),
            settings: fabric.measurements.settings.clone().filter(|_| is_whole),
            tables: fabric.measurements.tables.clone().filter(|_| is_whole),
            nodes,
        }
    }

    /// The gaps that the file lists.
    pub fn gaps(&self) -> Vec<Gap> {
        self.gaps.iter().map(Gap::to_printable).collect()
    }

    /// The fabric without its gaps, and without what the nodes' records hold besides `topology`.
    pub fn to_fabric(&self, topology: Topology) -> Fabric {
        let managers = self.subnet_managers.iter();
        Fabric {
            sources: self.sources.iter().map(SavedSource::to_source).collect(),
            time: self.time.and_then(Time::get),
            discovered: self.discovered.and_then(Time::get),
            subnet_managers: managers.map(SavedManager::to_manager).collect(),
            faults: self.faults.iter().map(|fault| printable(fault)).collect(),
            past: self.past.as_ref().map(|past| Arc::new(past.to_past())),
            is_leader: !self.partial,
            ..Fabric::new(printable(&self.name), Arc::new(topology))
        }
    }
}

/// A port of the host that swept.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "struct Source")]
#[schemars(rename = "source")]
struct SavedSource<'a> {
    /// The device's name, such as `mlx5_0`.
    ca: Cow<'a, str>,
    #[schemars(schema_with = "value_schemas::port_number")]
    port: u8,
}

impl<'a> SavedSource<'a> {
    fn new(source: &'a Source) -> Self {
        Self {
            ca: Cow::Borrowed(&source.ca),
            port: source.port,
        }
    }

    fn to_source(&self) -> Source {
        Source {
            ca: printable(&self.ca),
            port: self.port,
        }
    }
}
