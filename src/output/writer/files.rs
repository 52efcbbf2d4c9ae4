//! What the writers of files share.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

use super::interface::WriteResult;
use crate::{
    input::files::write_atomically,
    model::Fabric,
    output::format::{Snapshot, host_name, json},
};

/// The last snapshot that a writer was given of each fabric. Fabrics arrive one at a time, but a
/// snapshot file holds them all.
#[derive(Default)]
pub(super) struct KnownFabrics {
    by_name: BTreeMap<String, Arc<Fabric>>,
}

impl KnownFabrics {
    pub fn update(&mut self, fabric: &Arc<Fabric>) {
        self.by_name.insert(fabric.name.clone(), fabric.clone());
    }

    pub fn remove(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let host = host_name();
        let fabrics = self.by_name.values().map(Arc::as_ref);
        json::write(&Snapshot::new(&host, fabrics), out)
    }
}

/// Replaces a file atomically with what `fill` writes, and creates its directory if need be.
pub(super) fn write_file(
    directory: &Path,
    name: &str,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> WriteResult {
    let path = directory.join(name);
    let describe = |error: io::Error| format!("cannot write {}: {error}", path.display());
    fs::create_dir_all(directory).map_err(describe)?;
    write_atomically(&path, fill).map_err(describe)?;
    Ok(())
}
