//! FabricMon's topology files, one for each local port.

use std::{path::PathBuf, sync::Arc};

use super::{WriteResult, Writer, latest::write_into};
use crate::{
    model::Fabric,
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
        fabric.sources.iter().try_for_each(|source| {
            let name =
                format!("{}-{}-p{}.json", host_name(), source.ca, source.port).replace('/', "_");
            write_into(&self.directory, &name, |out| {
                forcegraph::write(&[fabric], out)
            })
        })
    }
}
