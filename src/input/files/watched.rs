//! A value that is loaded again when the files behind it change.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use parking_lot::Mutex;

/// A value that is made from files. Each `get` looks whether they have changed.
pub(crate) struct Watched<T> {
    paths: Vec<PathBuf>,
    load: Box<dyn Fn() -> Result<T> + Send + Sync>,
    loaded: Mutex<Loaded<T>>,
}

struct Loaded<T> {
    /// Of each path, when loading was last tried.
    versions: Vec<Option<FileVersion>>,
    value: Arc<T>,
}

/// What differs once a file has been edited or replaced.
#[derive(PartialEq)]
struct FileVersion {
    inode: u64,
    size: u64,
    ctime_seconds: i64,
    ctime_nanoseconds: i64,
}

impl FileVersion {
    /// `None` for all but a plain file. A pipe can be read only once, so it must never look new.
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        if !metadata.is_file() {
            return None;
        }
        Some(Self {
            inode: metadata.ino(),
            size: metadata.size(),
            ctime_seconds: metadata.ctime(),
            ctime_nanoseconds: metadata.ctime_nsec(),
        })
    }
}

fn versions_of(paths: &[PathBuf]) -> Vec<Option<FileVersion>> {
    paths.iter().map(|path| FileVersion::of(path)).collect()
}

impl<T> Watched<T> {
    /// Fails if the first load does.
    pub fn new(
        paths: Vec<PathBuf>,
        load: impl Fn() -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        // Taken first, so that an edit during the load is noticed later.
        let versions = versions_of(&paths);
        let value = Arc::new(load()?);
        Ok(Self {
            paths,
            load: Box::new(load),
            loaded: Mutex::new(Loaded { versions, value }),
        })
    }

    /// The same `Arc` until a file changes. A change that cannot be loaded is logged once.
    pub fn get(&self) -> Arc<T> {
        let mut loaded = self.loaded.lock();
        let versions = versions_of(&self.paths);
        if loaded.versions != versions {
            loaded.versions = versions;
            match (self.load)() {
                Ok(value) => loaded.value = Arc::new(value),
                Err(error) => tracing::warn!("{error:#}; keeping what was read before"),
            }
        }
        Arc::clone(&loaded.value)
    }
}
