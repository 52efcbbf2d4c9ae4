//! `drain.json`, which keeps a restart from telling of the drained hosts again. The scheduler has the
//! truth, so to lose it strands nothing.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::json_file;
use crate::model::DrainRecord;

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
    let Some(Stored { schema, record }) = json_file::load(&path)? else {
        return Ok(DrainRecord::default());
    };
    ensure!(schema <= SCHEMA, "{} has format {schema}", path.display());
    Ok(record)
}

pub(crate) fn save(directory: &Path, record: &DrainRecord) -> Result<()> {
    let path = directory.join(FILE);
    let stored = Stored {
        schema: SCHEMA,
        record: record.clone(),
    };
    json_file::save(&path, &stored)
}
