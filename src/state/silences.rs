//! `silences.json` in the state directory, which `ibmon silence` writes and every check reads.
//!
//! It is a file of its own because a running daemon holds `state.db`.

use std::{fs::File, io::ErrorKind, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    input::files::{Watched, write_atomically},
    model::PlannedWork,
};

const FILE: &str = "silences.json";
const SCHEMA: u32 = 1;
/// The falls that a silence has covered stay covered after its end.
const KEPT_AFTER_END: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize, Deserialize)]
pub(crate) struct Silences {
    schema: u32,
    /// An id is never used again, so that a script cannot remove someone else's silence.
    pub last_id: u64,
    pub silences: Vec<PlannedWork>,
    /// The last few that someone has ended early.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    removed: Vec<Removal>,
}

#[derive(Serialize, Deserialize)]
struct Removal {
    silence: PlannedWork,
    by: String,
    time: Timestamp,
}

impl Silences {
    /// Without those that have run out, as `silence list --json` has them.
    pub fn current(mut self, now: Timestamp) -> Self {
        self.silences.retain(|work| work.until > now);
        self.removed.clear();
        self
    }

    /// It keeps its own id if that is still free.
    pub fn add(&mut self, work: PlannedWork) -> PlannedWork {
        self.last_id = work.id.min(u32::MAX.into()).max(self.last_id + 1);
        let id = self.last_id;
        self.silences.push_mut(PlannedWork { id, ..work }).clone()
    }

    pub fn remove(&mut self, id: u64, by: String, time: Timestamp) -> Option<PlannedWork> {
        const REMOVALS_KEPT: usize = 100;
        let silence = self.silences.extract_if(.., |work| work.id == id).next()?;
        self.removed
            .drain(..self.removed.len().saturating_sub(REMOVALS_KEPT - 1));
        Some(
            self.removed
                .push_mut(Removal { silence, by, time })
                .silence
                .clone(),
        )
    }
}

/// With those that have run out, which only an edit drops.
pub(crate) fn read(directory: &Path) -> Result<Silences> {
    let path = directory.join(FILE);
    let bytes = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Silences {
                schema: SCHEMA,
                last_id: 0,
                silences: Vec::new(),
                removed: Vec::new(),
            });
        }
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let file: Silences = serde_json::from_slice(&bytes).with_context(|| {
        format!(
            "{} is damaged; remove it, and add the silences again",
            path.display()
        )
    })?;
    ensure!(
        file.schema == SCHEMA,
        "{} has format {}; upgrade ibmon",
        path.display(),
        file.schema
    );
    Ok(file)
}

/// Two administrators may do this at once, so it holds a lock on the directory.
pub(crate) fn edit<T>(directory: &Path, change: impl FnOnce(&mut Silences) -> T) -> Result<T> {
    let cannot_write = || format!("cannot write to {}; run as its owner", directory.display());
    std::fs::create_dir_all(directory).with_context(cannot_write)?;
    let lock = File::open(directory).with_context(cannot_write)?;
    lock.lock().with_context(cannot_write)?;
    let mut file = read(directory)?;
    file.silences
        .retain(|silence| Timestamp::now().duration_since(silence.until) < KEPT_AFTER_END);
    let result = change(&mut file);
    write_atomically(&directory.join(FILE), |out| {
        Ok(serde_json::to_writer_pretty(out, &file)?)
    })
    .with_context(cannot_write)?;
    Ok(result)
}

/// What the file held when it was last read.
#[derive(Default)]
pub(super) struct Loaded {
    pub silences: Arc<Vec<PlannedWork>>,
    /// Why it could not be read. It then silences nothing.
    pub error: Option<String>,
}

pub(super) fn watch(directory: &Path) -> Option<Watched<Loaded>> {
    let directory = directory.to_owned();
    let paths = vec![directory.join(FILE)];
    let load = move || {
        Ok(match read(&directory) {
            Ok(file) => Loaded {
                silences: Arc::new(file.silences),
                error: None,
            },
            Err(error) => Loaded {
                silences: Arc::default(),
                error: Some(format!("{error:#}")),
            },
        })
    };
    Watched::new(paths, load).ok()
}
