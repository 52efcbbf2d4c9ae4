//! The open connections. At their limit, the one that has been idle the longest makes room, so that
//! clients which send nothing hold up nobody.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    task::{AbortHandle, JoinSet},
    time::{Instant, timeout},
};

/// A client that has just connected gets this long for its request.
const SHORTEST_IDLENESS: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Connections {
    tasks: JoinSet<()>,
    open: Vec<Open>,
}

struct Open {
    task: AbortHandle,
    activity: Activity,
}

/// Since when a connection has been idle, unless it is being answered.
#[derive(Clone)]
pub(super) struct Activity(Arc<Mutex<Option<Instant>>>);

/// Its connection is being answered for as long as this lives.
pub(super) struct Answering(Activity);

impl Activity {
    pub fn answer(&self) -> Answering {
        *self.0.lock() = None;
        Answering(self.clone())
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        *self.0.0.lock() = Some(Instant::now());
    }
}

impl Connections {
    /// It waits while `limit` others are being answered.
    pub async fn add<Task>(&mut self, limit: usize, serve: impl FnOnce(Activity) -> Task)
    where
        Task: Future<Output = ()> + Send + 'static,
    {
        while self.count() >= limit {
            self.close_idlest();
            timeout(SHORTEST_IDLENESS, self.tasks.join_next())
                .await
                .ok();
        }
        let activity = Activity(Arc::new(Mutex::new(Some(Instant::now()))));
        let task = self.tasks.spawn(serve(activity.clone()));
        self.open.push(Open { task, activity });
    }

    fn count(&mut self) -> usize {
        while self.tasks.try_join_next().is_some() {}
        self.open.retain(|it| !it.task.is_finished());
        self.tasks.len()
    }

    fn close_idlest(&self) {
        let idle = self
            .open
            .iter()
            .filter_map(|it| Some((it, (*it.activity.0.lock())?)));
        if let Some((open, since)) = idle.min_by_key(|&(_, since)| since)
            && since.elapsed() >= SHORTEST_IDLENESS
        {
            open.task.abort();
        }
    }
}
