//! This host's ports, each with the fabric that it leads to and whether it can be used.
//!
//! A fabric is known through its ports: from a sweep, from the plan or the config, or from the
//! state. One whose ports are all of no use is unreachable, and must not pass for one that is fine.

use std::{collections::BTreeMap, sync::Arc, time::SystemTime};

use itertools::Itertools;

use super::{Context, sight::has_silent_peer};
use crate::{
    collect::Interrupt,
    mad::host::{Inventory, OwnPort, SkipReason},
    model::{Fabric, Guid, PortId, Source, Topology, printable},
    state::PortReport,
};

/// A fabric that is being swept.
pub(crate) struct SweptFabric {
    pub name: String,
    pub topology: Arc<Topology>,
}

enum Condition {
    /// It is on a fabric that is being swept.
    Works,
    /// It looks usable, and has yet to be tried.
    Untried,
    Unusable(SkipReason),
}

struct Entry {
    port: OwnPort,
    /// `None` if nothing tells where it leads.
    fabric: Option<String>,
    condition: Condition,
}

pub(crate) struct Roster<'a> {
    context: &'a Context,
    inventory: &'a Inventory,
    swept: &'a [SweptFabric],
    entries: Vec<Entry>,
}

impl<'a> Roster<'a> {
    /// The ports that were tried in vain must be among those that `inventory` skips. `lost_fabrics`
    /// are the fabrics that this process was sweeping from each port when the port failed.
    pub fn new(
        context: &'a Context,
        inventory: &'a Inventory,
        swept: &'a [SweptFabric],
        lost_fabrics: &BTreeMap<Source, String>,
    ) -> Self {
        let mut entries = Vec::new();
        for port in every_port(context, inventory) {
            let Some(condition) = condition_of(&port, context, inventory, swept) else {
                continue;
            };
            let fabric = swept_fabric_of(&port, context, swept)
                .or_else(|| lost_fabrics.get(&port.source).cloned())
                .or_else(|| known_fabric_of(&port, context));
            entries.push(Entry {
                port,
                fabric,
                condition,
            });
        }
        Self {
            context,
            inventory,
            swept,
            entries,
        }
    }

    /// Whether a port leads to the fabric of that name.
    pub fn knows(&self, name: &str) -> bool {
        let mut entries = self.entries.iter();
        entries.any(|entry| entry.fabric.as_deref() == Some(name))
    }

    /// A stand-in for each fabric that should be swept and cannot be.
    pub fn unreachable(&self) -> Vec<Fabric> {
        let mut by_fabric = BTreeMap::<String, Vec<&Entry>>::new();
        for entry in &self.entries {
            let name = entry.fabric.clone().or_else(|| self.supposed_fabric(entry));
            if let Some(name) = name {
                by_fabric.entry(name).or_default().push(entry);
            }
        }
        by_fabric.retain(|name, _| {
            self.context.config.is_about(name) && self.swept.iter().all(|swept| swept.name != *name)
        });
        by_fabric
            .into_iter()
            .filter_map(|(name, entries)| stand_in(name, &entries))
            .collect()
    }

    /// With nothing else to go by, a fabric is supposed behind each port that should work and does
    /// not. A virtual function is expected to fail.
    fn supposed_fabric(&self, entry: &Entry) -> Option<String> {
        let source = &entry.port.source;
        let has_failed = matches!(
            entry.condition,
            Condition::Unusable(SkipReason::Failed(_) | SkipReason::Unresponsive)
        );
        let is_virtual = self.inventory.virtual_devices.contains(&source.ca);
        (has_failed && !is_virtual).then(|| source.to_string())
    }

    /// Stores the ports of the known fabrics, and logs those that are newly lost or back.
    pub fn record(&self) {
        let reports: Vec<_> = self.entries.iter().filter_map(Entry::report).collect();
        let is_unexplained = |entry: &&Entry| {
            entry.fabric.is_none()
                && matches!(
                    entry.condition,
                    Condition::Unusable(SkipReason::LinkPassesNothing)
                )
        };
        let unexplained = self.entries.iter().filter(is_unexplained);
        *self.context.unexplained_ports.lock() =
            unexplained.map(|it| it.port.source.clone()).collect();
        let mut state = self.context.state.lock();
        state.follow_local_ports(&reports, SystemTime::now());
    }
}

impl Entry {
    fn problem(&self) -> Option<String> {
        match &self.condition {
            Condition::Unusable(reason) => Some(printable(&reason.to_string())),
            Condition::Works | Condition::Untried => None,
        }
    }

    fn report(&self) -> Option<PortReport<'_>> {
        if matches!(self.condition, Condition::Untried) {
            return None;
        }
        Some(PortReport {
            fabric: self.fabric.as_deref()?,
            source: &self.port.source,
            id: self.port.id,
            problem: self.problem(),
        })
    }
}

/// `None` while any of its ports may yet work.
fn stand_in(name: String, entries: &[&Entry]) -> Option<Fabric> {
    let describe = |entry: &&Entry| Some(format!("{} {}", entry.port.source, entry.problem()?));
    let problems: Vec<String> = entries.iter().map(describe).collect::<Option<_>>()?;
    let sources = entries.iter().map(|entry| entry.port.source.clone());
    let id = entries.first()?.port.id;
    Some(Fabric::unreachable(
        name,
        sources.collect(),
        id,
        &problems.join("; "),
    ))
}

/// Those that the host has, and then those that only the state or the config knows of.
fn every_port(context: &Context, inventory: &Inventory) -> Vec<OwnPort> {
    let unknown = Guid::from(0);
    let mut ports = inventory.all_ports.clone();
    ports.retain(|port| !inventory.planes.contains(&port.source));

    let state = context.state.lock();
    for (source, id) in state.local_ports() {
        match ports.iter().position(|port| port.source == source) {
            // A new adapter in the place of an old one is meant for the same fabric.
            Some(index) => {
                let port = &mut ports[index];
                let is_up = inventory.usable_port(&source).is_some();
                if !is_up && state.last_cable(port.id).is_none() {
                    port.id = id;
                }
            }
            // The adapter has only been renamed.
            None if ports.iter().any(|port| port.id == id) => {}
            None => ports.push(OwnPort {
                source,
                id,
                guid: unknown,
            }),
        }
    }
    for pattern in context.config.fabrics.values().flat_map(|it| &it.ports) {
        if let Some(ca) = pattern.ca.clone()
            && !inventory.planes.iter().any(|plane| pattern.matches(plane))
            && !ports.iter().any(|port| pattern.matches(&port.source))
        {
            let port = pattern.port.unwrap_or(1);
            ports.push(OwnPort {
                source: Source { ca, port },
                id: PortId {
                    guid: unknown,
                    port,
                },
                guid: unknown,
            });
        }
    }
    // The planes of an adapter that could not be read are not known for what they are.
    let identity = |port: &OwnPort| match Guid::non_zero(port.guid.get()) {
        Some(guid) => Ok(guid),
        None => Err(port.source.clone()),
    };
    ports.into_iter().unique_by(identity).collect()
}

/// `None` for a port that this process is not meant to use.
fn condition_of(
    port: &OwnPort,
    context: &Context,
    inventory: &Inventory,
    swept: &[SweptFabric],
) -> Option<Condition> {
    if inventory.usable_port(&port.source).is_some() {
        let mut topologies = swept.iter().map(|fabric| &fabric.topology);
        return Some(if topologies.any(|seen| seen.has_port_guid(port.guid)) {
            Condition::Works
        } else {
            Condition::Untried
        });
    }
    match inventory.why_skipped(&port.source) {
        Some(SkipReason::NvlinkBridge | SkipReason::NotInPlan | SkipReason::OnOtherFabric) => None,
        _ if !context.config.port_filter().admits(&[&port.source]) => None,
        reason => Some(Condition::Unusable(
            reason.cloned().unwrap_or(SkipReason::Absent),
        )),
    }
}

/// The swept fabric that the port is on, or that has the switch which it was last cabled to.
fn swept_fabric_of(port: &OwnPort, context: &Context, swept: &[SweptFabric]) -> Option<String> {
    let has_port = |fabric: &&SweptFabric| fabric.topology.has_port_guid(port.guid);
    let fabric = swept.iter().find(has_port).or_else(|| {
        let peer = context.state.lock().last_cable(port.id)?.peer;
        let has_peer = |fabric: &&SweptFabric| fabric.topology.node(peer.guid).is_some();
        swept.iter().find(has_peer)
    })?;
    Some(fabric.name.clone())
}

/// The fabric that the plan, else the config, else the state has behind that port.
pub(super) fn known_fabric_of(port: &OwnPort, context: &Context) -> Option<String> {
    let remembered = || context.state.lock().last_cable(port.id)?.fabric;
    if let Some(shard) = &context.shard {
        let is_planned = shard.knows(port.guid) || remembered()? == shard.fabric();
        return is_planned.then(|| shard.fabric().to_owned());
    }
    let configured = context
        .config
        .fabric_name(std::slice::from_ref(&port.source));
    configured.or_else(remembered)
}

/// Whether a port through which nothing answers is on a fabric that another port shows. That view
/// tells a dead cable from a dead switch, so it is the one to go by.
pub(crate) fn is_shown_by_another(
    port: &OwnPort,
    context: &Context,
    swept: &[SweptFabric],
) -> bool {
    let name = swept_fabric_of(port, context, swept).or_else(|| known_fabric_of(port, context));
    swept.iter().any(|fabric| match &name {
        Some(name) => fabric.name == *name,
        None => has_silent_peer(&fabric.topology),
    })
}

/// What an interrupted try says of its port.
pub(crate) fn skip_reason(interrupt: &Interrupt) -> SkipReason {
    match interrupt {
        Interrupt::LocalLinkPassesNothing => SkipReason::LinkPassesNothing,
        other => SkipReason::Failed(other.to_string()),
    }
}
