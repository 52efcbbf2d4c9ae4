//! `PREFIX.plan.json`, and one daemon's part of it.

use std::collections::BTreeMap;

use anyhow::{anyhow, bail};
use serde::{Deserialize, Serialize};

use super::{Plan, affinity, device_guid};
use crate::model::{Guid, Node, Port, Topology, printable};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanFile {
    schema: u32,
    fabric: String,
    samplers: Vec<PlannedSampler>,
    /// The name of each device's sampler, by port GUID.
    devices: BTreeMap<Guid, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct PlannedSampler {
    name: String,
    port_guid: Guid,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Shard {
    plan: PlanFile,
    /// Its place among the samplers.
    pub turn: usize,
}

/// The plan is sound, and gives this sampler nothing.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NoShare(String);

impl PlanFile {
    pub fn fabric_name(text: &str) -> Option<String> {
        Some(printable(&serde_json::from_str::<Self>(text).ok()?.fabric))
    }

    pub fn new(fabric: &str, plan: &Plan) -> Self {
        Self {
            schema: 1,
            fabric: fabric.to_owned(),
            samplers: plan
                .samplers
                .iter()
                .map(|sampler| PlannedSampler {
                    name: sampler.name.clone(),
                    port_guid: sampler.port_guid,
                })
                .collect(),
            devices: plan
                .devices
                .iter()
                .zip(&plan.owners)
                .map(|(device, &owner)| (device.guid(), plan.samplers[owner].name.clone()))
                .collect(),
        }
    }
}

impl Shard {
    /// `sampler` is a name in the plan, or the first word of just one.
    pub fn parse(text: &str, sampler: &str) -> anyhow::Result<Self> {
        let mut plan: PlanFile = serde_json::from_str(text).map_err(|error| {
            anyhow!(printable(&format!(
                "this is no plan of `ibmon plan`: {error}"
            )))
        })?;
        plan.fabric = printable(&plan.fabric);
        let names: Vec<_> = plan
            .samplers
            .iter()
            .map(|sampler| sampler.name.as_str())
            .collect();
        if plan.schema != 1 {
            bail!("it has schema {}; upgrade ibmon to read it", plan.schema);
        }
        if let Some((guid, name)) = plan
            .devices
            .iter()
            .find(|(_, name)| !names.contains(&name.as_str()))
        {
            bail!(printable(&format!(
                "it gives {guid} to \"{name}\", which is not among its samplers"
            )));
        }
        let host = |name: &str| {
            name.split([' ', '.'])
                .next()
                .unwrap_or_default()
                .to_ascii_lowercase()
        };
        let by_host: Vec<_> = (0..names.len())
            .filter(|&turn| !sampler.contains(' ') && host(names[turn]) == host(sampler))
            .collect();
        let turn = names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(sampler))
            .or(by_host.first().copied().filter(|_| by_host.len() == 1));
        let turn = turn.ok_or_else(|| {
            NoShare(printable(&format!(
                "\"{sampler}\" is not one of its samplers; choose among \"{}\"",
                names.join("\", \"")
            )))
        })?;
        Ok(Self { plan, turn })
    }

    pub fn fabric(&self) -> &str {
        &self.plan.fabric
    }

    pub fn turns(&self) -> usize {
        self.plan.samplers.len()
    }

    pub fn port_guid(&self) -> Guid {
        self.plan.samplers[self.turn].port_guid
    }

    pub fn knows(&self, port_guid: Guid) -> bool {
        self.plan.devices.contains_key(&port_guid)
    }

    pub fn is_for(&self, topology: &Topology) -> bool {
        topology
            .ports()
            .any(|(node, port)| self.knows(device_guid(node, port)))
    }

    /// Every shard gives a device that the plan lacks to the same sampler.
    pub fn owns(&self, node: &Node, port: &Port) -> bool {
        let (guid, own) = (device_guid(node, port), &self.plan.samplers[self.turn]);
        let by_rule = || {
            self.plan
                .samplers
                .iter()
                .max_by_key(|sampler| affinity(guid, sampler.port_guid))
                .map(|sampler| &sampler.name)
        };
        self.plan.devices.get(&guid).or_else(by_rule) == Some(&own.name)
    }
}
