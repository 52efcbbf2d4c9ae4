//! The writer of FabricMon's topology files, one for each local port.

use std::{path::PathBuf, sync::Arc};

use super::{
    files::write_file,
    interface::{WriteResult, Writer},
};
use crate::{
    model::{Fabric, Source},
    output::format::{forcegraph, host_name},
};

pub(crate) struct ForcegraphWriter {
    pub directory: PathBuf,
}

impl Writer for ForcegraphWriter {
    fn name(&self) -> String {
        "forcegraph".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        for source in &fabric.sources {
            write_file(&self.directory, &file_name(source), |out| {
                forcegraph::write(&[fabric], out)
            })?;
        }
        Ok(())
    }
}

/// Such as `admin1-mlx5_0-p1.json`.
fn file_name(source: &Source) -> String {
    let name = format!("{}-{}-p{}.json", host_name(), source.ca, source.port);
    name.replace('/', "_")
}
