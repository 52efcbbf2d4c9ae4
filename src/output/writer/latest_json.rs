//! The writer of `latest.json`, which holds the newest snapshot of every fabric.

use std::{path::PathBuf, sync::Arc};

use super::{
    files::{KnownFabrics, write_file},
    interface::{WriteResult, Writer},
};
use crate::model::Fabric;

pub(crate) struct LatestJsonWriter {
    directory: PathBuf,
    fabrics: KnownFabrics,
}

impl LatestJsonWriter {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            fabrics: KnownFabrics::default(),
        }
    }

    fn save(&self) -> WriteResult {
        write_file(&self.directory, "latest.json", |out| {
            self.fabrics.write_json(out)
        })
    }
}

impl Writer for LatestJsonWriter {
    fn name(&self) -> String {
        "snapshot".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        self.fabrics.update(fabric);
        self.save()
    }

    fn forget(&mut self, name: &str) -> WriteResult {
        self.fabrics.remove(name);
        self.save()
    }
}
