//! `latest.json`: the newest snapshot of every fabric.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{WriteResult, Writer};
use crate::{
    input::files::write_atomically,
    model::Fabric,
    output::format::{Snapshot, host_name, json},
};

/// The newest snapshot of every fabric, by name.
#[derive(Default)]
pub(super) struct Newest(pub BTreeMap<String, Arc<Fabric>>);

impl Newest {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        json::write(
            &Snapshot::new(&host_name(), self.0.values().map(Arc::as_ref)),
            out,
        )
    }
}

pub(super) fn write_into(
    directory: &Path,
    name: &str,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> WriteResult {
    let path = directory.join(name);
    let written = fs::create_dir_all(directory).and_then(|()| write_atomically(&path, fill));
    Ok(written.map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}

pub(crate) struct LatestWriter {
    directory: PathBuf,
    newest: Newest,
}

impl LatestWriter {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            newest: Newest::default(),
        }
    }

    fn save(&self) -> WriteResult {
        write_into(&self.directory, "latest.json", |out| {
            self.newest.write_json(out)
        })
    }
}

impl Writer for LatestWriter {
    fn name(&self) -> String {
        "snapshot".to_owned()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        self.newest.0.insert(fabric.name.clone(), fabric.clone());
        self.save()
    }

    fn forget(&mut self, name: &str) -> WriteResult {
        self.newest.0.remove(name);
        self.save()
    }
}
