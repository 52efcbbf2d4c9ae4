//! A small copy of all objects of one kind. They are listed once, in pages, and then watched.

use std::{
    fmt::Debug,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail};
use kube::{
    Api,
    api::{ListParams, Object},
    runtime::watcher::{self, Event, watcher},
};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use tokio_stream::StreamExt;

use super::cluster::{Cluster, in_words};

const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(3);
/// A watch that works again says nothing until something changes, so an error is over once it is not repeated.
const LIFETIME_OF_ERROR: Duration = Duration::from_secs(7);

/// What is kept of one object.
pub(crate) trait Mirrored: Sized + Send + 'static {
    const KIND: &str;
    /// The server leaves out the objects that do not match it.
    const FIELD_SELECTOR: &str = "";
    type Spec: Clone + Debug + DeserializeOwned + Send + 'static;
    type Status: Clone + Debug + Default + DeserializeOwned + Send + 'static;

    /// `None` for one that is of no interest.
    fn of(object: &Object<Self::Spec, Self::Status>) -> Option<Self>;
}

/// The watch ends when the cluster is dropped.
pub(crate) struct Mirror<T: Mirrored> {
    pub cluster: Cluster,
    pub api: Api<Object<T::Spec, T::Status>>,
    shared: Arc<Shared<T>>,
}

struct Shared<T> {
    contents: Mutex<Contents<T>>,
    has_changed: Condvar,
}

struct Contents<T> {
    /// By namespace and name.
    entries: FxHashMap<Box<str>, Entry<T>>,
    is_whole: bool,
    trouble: Option<Trouble>,
}

struct Entry<T> {
    version: u64,
    kept: T,
}

struct Trouble {
    words: String,
    at: Instant,
}

impl<T: Mirrored> Mirror<T> {
    pub fn start(timeout: Duration) -> Result<Self> {
        let cluster = Cluster::connect(timeout)?;
        let api = cluster.api(T::KIND);
        let shared = Arc::new(Shared {
            contents: Mutex::new(Contents {
                entries: FxHashMap::default(),
                is_whole: false,
                trouble: None,
            }),
            has_changed: Condvar::new(),
        });
        cluster.runtime.spawn(follow(api.clone(), shared.clone()));
        Ok(Self {
            cluster,
            api,
            shared,
        })
    }

    /// Fails unless the copy shows the present.
    pub fn read<R>(&self, reader: impl FnOnce(&mut dyn Iterator<Item = &T>) -> R) -> Result<R> {
        let deadline = Instant::now() + self.cluster.timeout;
        // A watch on a server that hangs is as quiet as one on which nothing happens.
        let probe = ListParams::default().limit(1);
        self.cluster.wait_for(self.api.list(&probe))?;

        let mut contents = self.shared.contents.lock();
        loop {
            let trouble = contents.trouble.as_ref();
            if let Some(trouble) = trouble.filter(|it| it.at.elapsed() < LIFETIME_OF_ERROR) {
                bail!("{}", trouble.words);
            }
            if contents.is_whole {
                return Ok(reader(
                    &mut contents.entries.values().map(|entry| &entry.kept),
                ));
            }
            if self
                .shared
                .has_changed
                .wait_until(&mut contents, deadline)
                .timed_out()
            {
                bail!(
                    "Kubernetes has not listed every {} in time; if this lasts, raise `timeout` under [jobs]",
                    T::KIND.to_lowercase()
                );
            }
        }
    }

    /// For the answer to a change, so that the next reading has it although the watch lags.
    pub fn note(&self, object: &Object<T::Spec, T::Status>) {
        self.shared.contents.lock().put(object);
    }
}

impl<T: Mirrored> Contents<T> {
    fn put(&mut self, object: &Object<T::Spec, T::Status>) {
        let key = key_of(object);
        let version = object.metadata.resource_version.as_deref();
        let version = version.and_then(|it| it.parse().ok()).unwrap_or(u64::MAX);
        if self
            .entries
            .get(&key)
            .is_some_and(|known| known.version > version)
        {
            return;
        }
        match T::of(object) {
            Some(kept) => self.entries.insert(key, Entry { version, kept }),
            None => self.entries.remove(&key),
        };
    }

    fn apply(&mut self, event: Event<Object<T::Spec, T::Status>>) {
        match event {
            Event::Init => {
                self.entries.clear();
                self.is_whole = false;
                return;
            }
            Event::InitApply(object) | Event::Apply(object) => self.put(&object),
            Event::Delete(object) => drop(self.entries.remove(&key_of(&object))),
            Event::InitDone => self.is_whole = true,
        }
        self.trouble = None;
    }
}

fn key_of<Spec: Clone, Status: Clone>(object: &Object<Spec, Status>) -> Box<str> {
    let metadata = &object.metadata;
    let [namespace, name] =
        [&metadata.namespace, &metadata.name].map(|it| it.as_deref().unwrap_or_default());
    format!("{namespace}/{name}").into()
}

async fn follow<T: Mirrored>(api: Api<Object<T::Spec, T::Status>>, shared: Arc<Shared<T>>) {
    const GONE: u16 = 410;
    let config = watcher::Config::default().fields(T::FIELD_SELECTOR);
    let mut events = pin!(watcher(api, config));
    while let Some(event) = events.next().await {
        let error = match event {
            Ok(event) => {
                let is_done = matches!(event, Event::InitDone);
                shared.contents.lock().apply(event);
                if is_done {
                    shared.has_changed.notify_all();
                }
                continue;
            }
            // The watch was too far behind, and the list that follows mends that.
            Err(watcher::Error::WatchError(status)) if status.code == GONE => continue,
            Err(
                watcher::Error::InitialListFailed(error)
                | watcher::Error::WatchStartFailed(error)
                | watcher::Error::WatchFailed(error),
            ) => in_words(error),
            Err(other) => anyhow!("cannot watch Kubernetes: {other}"),
        };
        shared.contents.lock().trouble = Some(Trouble {
            words: error.to_string(),
            at: Instant::now(),
        });
        shared.has_changed.notify_all();
        tokio::time::sleep(PAUSE_AFTER_ERROR).await;
    }
}
