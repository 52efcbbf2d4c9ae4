//! `PREFIX.plan.json`, which `ibmon plan` writes and each sampler's daemon reads.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::model::{Guid, printable};

const SCHEMA: u32 = 1;

/// A `Plan` as the file holds it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlanFile {
    schema: u32,
    pub(super) fabric: String,
    pub(super) samplers: Vec<PlannedSampler>,
    /// The name of each device's sampler, by port GUID.
    pub(super) devices: BTreeMap<Guid, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct PlannedSampler {
    pub name: String,
    pub port_guid: Guid,
}

/// Why a text is no sound plan. It may hold anything, so what is quoted from it is made printable.
#[derive(Debug, thiserror::Error)]
pub(super) enum PlanFileError {
    #[error("this is no plan of `ibmon plan`: {}", printable(&.0.to_string()))]
    Malformed(serde_json::Error),
    #[error("it has schema {0}; upgrade ibmon to read it")]
    OtherSchema(u32),
    #[error("{}", printable(&format!(
        "it gives {} to \"{}\", which is not among its samplers", .device, .sampler
    )))]
    UnknownSampler { device: Guid, sampler: String },
}

impl PlanFile {
    pub fn new(fabric: &str, plan: &Plan) -> Self {
        let samplers = plan.samplers.iter().map(|sampler| PlannedSampler {
            name: sampler.name.clone(),
            port_guid: sampler.port_guid,
        });
        let mut devices = BTreeMap::new();
        for (device, &owner) in plan.devices.iter().zip(&plan.owners) {
            devices.insert(device.guid(), plan.samplers[owner].name.clone());
        }
        Self {
            schema: SCHEMA,
            fabric: fabric.to_owned(),
            samplers: samplers.collect(),
            devices,
        }
    }

    /// The fabric that the plan in `text` is for, even if the plan is not sound.
    pub fn fabric_name(text: &str) -> Option<String> {
        let plan: Self = serde_json::from_str(text).ok()?;
        Some(printable(&plan.fabric))
    }

    /// Reads a plan, and checks that it is sound.
    pub(super) fn parse(text: &str) -> Result<Self, PlanFileError> {
        let mut plan: Self = serde_json::from_str(text).map_err(PlanFileError::Malformed)?;
        if plan.schema != SCHEMA {
            return Err(PlanFileError::OtherSchema(plan.schema));
        }
        for (&device, name) in &plan.devices {
            if !plan.samplers.iter().any(|sampler| sampler.name == *name) {
                return Err(PlanFileError::UnknownSampler {
                    device,
                    sampler: name.clone(),
                });
            }
        }
        plan.fabric = printable(&plan.fabric);
        Ok(plan)
    }
}
