//! The files of a plan: their names, and writing them.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};

use crate::{
    app::config::TABLE_LIMIT_MIB,
    input::files::{read_text, write_atomically},
    model::{count_of, plant::Structure},
    output::format::ldms,
    tools::plan::{Plan, PlanFile, Sampler},
};

/// Writes a file that appears whole.
pub(super) fn save(path: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    tracing::debug!("writing {path}");
    write_atomically(Path::new(path), fill).with_context(|| format!("cannot write {path}"))
}

pub(super) struct PlanFiles<'a> {
    /// What each path starts with. It may include directories.
    pub prefix: &'a str,
}

impl PlanFiles<'_> {
    /// The file that tells LDMS which ports that sampler reads.
    pub fn port_list_path(&self, sampler: &Sampler) -> String {
        format!("{}{}.conf", self.port_list_prefix(), sampler.label)
    }

    fn port_list_prefix(&self) -> String {
        format!("{}.hostorder.sampler.", self.prefix)
    }

    /// The file that `ibmon daemon --plan` reads.
    fn plan_file_path(&self) -> String {
        format!("{}.plan.json", self.prefix)
    }

    /// The fabric's name in the plan that this one replaces, if there is one.
    pub fn earlier_fabric_name(&self) -> Option<String> {
        let text = read_text(Path::new(&self.plan_file_path()), TABLE_LIMIT_MIB).ok()?;
        PlanFile::fabric_name(&text)
    }

    pub fn write_pods(&self, structure: &Structure) -> Result<()> {
        for (index, pod) in structure.pods.iter().enumerate() {
            let path = format!("{}.subtier11.c{index}.samp", self.prefix);
            save(&path, |out| ldms::write_pod(structure, pod, out))?;
        }
        Ok(())
    }

    pub fn write_plan_file(&self, fabric_name: &str, plan: &Plan) -> Result<()> {
        save(&self.plan_file_path(), |out| {
            serde_json::to_writer_pretty(&mut *out, &PlanFile::new(fabric_name, plan))?;
            writeln!(out)
        })
    }

    /// Warns of the port lists of samplers that `plan` lacks: LDMS would sample their ports twice.
    pub fn warn_of_leftovers(&self, plan: &Plan) {
        let current: Vec<String> = plan
            .samplers
            .iter()
            .map(|sampler| self.port_list_path(sampler))
            .collect();
        let port_list_prefix = self.port_list_prefix();
        let directory = match self.prefix.rfind('/') {
            Some(slash) => &self.prefix[..=slash],
            None => "",
        };
        let Ok(entries) = fs::read_dir(Path::new(".").join(directory)) else {
            return;
        };
        for entry in entries.flatten() {
            let path = format!("{directory}{}", entry.file_name().display());
            if path.starts_with(&port_list_prefix) && !current.contains(&path) {
                tracing::warn!("{path} is left from an earlier plan; remove it");
            }
        }
    }

    /// LDMS's port lists go by LID, so they cannot hold a port that has none.
    pub fn warn_of_ports_without_lid(&self, plan: &Plan) {
        let without_lid: usize = plan
            .devices
            .iter()
            .filter(|device| device.ports[0].lid.is_none())
            .map(|device| device.ports.len())
            .sum();
        if without_lid > 0 {
            tracing::warn!(
                "the LDMS files leave out {} with no LID; {} has them",
                count_of(without_lid, "port"),
                self.plan_file_path()
            );
        }
    }
}
