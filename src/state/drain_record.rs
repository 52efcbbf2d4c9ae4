//! `drain.json`, which keeps a restart from telling of the drained hosts again. The scheduler has the
//! truth, so to lose it strands nothing.

use std::{io::ErrorKind, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{input::files::write_atomically, model::DrainRecord};

const FILE: &str = "drain.json";
const SCHEMA: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    schema: u32,
    #[serde(flatten)]
    record: DrainRecord,
}

pub(crate) fn load(directory: &Path) -> Result<DrainRecord> {
    let path = directory.join(FILE);
    let bytes = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(DrainRecord::default()),
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let Stored { schema, record } =
        serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", path.display()))?;
    ensure!(schema <= SCHEMA, "{} has format {schema}", path.display());
    Ok(record)
}

pub(crate) fn save(directory: &Path, record: &DrainRecord) -> Result<()> {
    let path = directory.join(FILE);
    let stored = Stored {
        schema: SCHEMA,
        record: record.clone(),
    };
    let saved = write_atomically(&path, |out| Ok(serde_json::to_writer(out, &stored)?));
    saved.with_context(|| format!("cannot write {}", path.display()))
}
