//! One daemon's part of a plan.

use super::{
    affinity::affinity,
    device::device_guid,
    file::{PlanFile, PlannedSampler},
};
use crate::model::{Guid, Node, Port, Topology, printable};

/// A plan, and which of its samplers this daemon is.
#[derive(Debug, PartialEq)]
pub(crate) struct Shard {
    plan: PlanFile,
    /// Its place among the samplers, which take turns to discover the fabric.
    pub turn: usize,
}

/// The plan is sound, and gives this sampler nothing.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(&format!(
    "\"{}\" is not one of its samplers; choose among \"{}\"", .wanted, .samplers.join("\", \"")
)))]
pub(crate) struct NoShare {
    wanted: String,
    samplers: Vec<String>,
}

impl Shard {
    /// `sampler` is a name in the plan, or the host name in just one. If it is neither, the error
    /// is a `NoShare`.
    pub fn parse(text: &str, sampler: &str) -> anyhow::Result<Self> {
        let plan = PlanFile::parse(text)?;
        let turn = find_sampler(&plan.samplers, sampler).ok_or_else(|| NoShare {
            wanted: sampler.to_owned(),
            samplers: plan
                .samplers
                .iter()
                .map(|known| known.name.clone())
                .collect(),
        })?;
        Ok(Self { plan, turn })
    }

    /// The name of the fabric that the plan is for.
    pub fn fabric(&self) -> &str {
        &self.plan.fabric
    }

    /// How many samplers there are.
    pub fn turns(&self) -> usize {
        self.plan.samplers.len()
    }

    fn sampler(&self) -> &PlannedSampler {
        &self.plan.samplers[self.turn]
    }

    /// The port that the plan has this sampler on.
    pub fn port_guid(&self) -> Guid {
        self.sampler().port_guid
    }

    /// Whether that port was on the plan's fabric, whichever sampler it went to.
    pub fn knows(&self, port_guid: Guid) -> bool {
        self.plan.devices.contains_key(&port_guid)
    }

    /// Whether the plan has any device of that topology.
    pub fn is_for(&self, topology: &Topology) -> bool {
        let mut ports = topology.all_ports();
        ports.any(|end| self.knows(device_guid(end.node, end.port)))
    }

    /// Whether this sampler reads that port.
    pub fn owns(&self, node: &Node, port: &Port) -> bool {
        self.owner_of(device_guid(node, port)) == Some(&self.sampler().name)
    }

    /// A device that the plan lacks goes by rendezvous hashing, so all shards agree on its sampler.
    fn owner_of(&self, device: Guid) -> Option<&String> {
        if let Some(name) = self.plan.devices.get(&device) {
            return Some(name);
        }
        let samplers = self.plan.samplers.iter();
        let owner = samplers.max_by_key(|sampler| affinity(device, sampler.port_guid))?;
        Some(&owner.name)
    }
}

fn find_sampler(samplers: &[PlannedSampler], wanted: &str) -> Option<usize> {
    let has_name = |sampler: &PlannedSampler| sampler.name.eq_ignore_ascii_case(wanted);
    if let Some(index) = samplers.iter().position(has_name) {
        return Some(index);
    }
    // With a space it names one adapter, and another of the same host will not do.
    if wanted.contains(' ') {
        return None;
    }
    let on_same_host: Vec<_> = (0..samplers.len())
        .filter(|&index| host_of(&samplers[index].name).eq_ignore_ascii_case(host_of(wanted)))
        .collect();
    match on_same_host[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// `gpu1` in `gpu1.example.org mlx5_0`.
fn host_of(name: &str) -> &str {
    name.split([' ', '.']).next().unwrap_or_default()
}
