//! A value that is loaded again when the files behind it change.

use std::{fs, os::unix::fs::MetadataExt, path::PathBuf, sync::Arc};

use anyhow::Result;
use parking_lot::Mutex;

/// For each file: its inode, size and time of last change.
type Stamps = Vec<Option<(u64, u64, i64, i64)>>;

pub(crate) struct Watched<T> {
    paths: Vec<PathBuf>,
    load: Box<dyn Fn() -> Result<T> + Send + Sync>,
    loaded: Mutex<(Stamps, Arc<T>)>,
}

fn stamps(paths: &[PathBuf]) -> Stamps {
    let stamp = |file: fs::Metadata| (file.ino(), file.size(), file.ctime(), file.ctime_nsec());
    // A pipe can be read only once.
    paths
        .iter()
        .map(|path| {
            fs::metadata(path)
                .ok()
                .filter(fs::Metadata::is_file)
                .map(stamp)
        })
        .collect()
}

impl<T> Watched<T> {
    pub fn new(
        paths: Vec<PathBuf>,
        load: impl Fn() -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let loaded = Mutex::new((stamps(&paths), Arc::new(load()?)));
        Ok(Self {
            paths,
            load: Box::new(load),
            loaded,
        })
    }

    /// The same `Arc` until a file changes. A change that cannot be loaded is logged once.
    pub fn get(&self) -> Arc<T> {
        let mut loaded = self.loaded.lock();
        let stamps = stamps(&self.paths);
        if loaded.0 != stamps {
            loaded.0 = stamps;
            match (self.load)() {
                Ok(value) => loaded.1 = Arc::new(value),
                Err(error) => tracing::warn!("{error:#}; keeping what was read before"),
            }
        }
        loaded.1.clone()
    }
}
