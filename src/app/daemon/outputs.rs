//! All that takes the daemon's results: the writers and the HTTP server.
//!
//! A new config is taken in two steps. `prepare` reads its files and changes nothing, so that a bad
//! config does no harm. Then only what differs is stopped or started.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use parking_lot::Mutex;

use super::{
    http_server::HttpServer,
    local_server::LocalServer,
    notifiers::Notifiers,
    writers::{WriterChanges, Writers},
};
use crate::{
    app::config::Config,
    output::{
        notify::Notifier,
        writer::{HistoryWriter, Publisher, Writer},
    },
    state::{State, history::History, jobs::JobBook},
    ui::web::{Feed, Site},
};

/// Reads every file that the outputs need, and starts nothing.
pub(crate) fn check_outputs(config: &Config) -> Result<()> {
    let outputs = Outputs::new(
        &Publisher::default(),
        History::default(),
        Arc::default(),
        Arc::new(Mutex::new(State::unkept())),
    );
    outputs.prepare(config)?;
    Ok(())
}

pub(super) struct Outputs {
    publisher: Publisher,
    /// A writer adds to it, and the HTTP server reads it.
    history: Arc<History>,
    jobs: Arc<JobBook>,
    writers: Writers,
    notifiers: Notifiers,
    server: HttpServer,
    /// `None` if its sockets could not be made.
    local_server: Option<LocalServer>,
    state: Arc<Mutex<State>>,
}

/// What a config asks for, made but not yet in use.
struct Prepared {
    writer_changes: WriterChanges,
    new_notifiers: Vec<Notifier>,
    site: Site,
}

impl Outputs {
    fn new(
        publisher: &Publisher,
        history: History,
        jobs: Arc<JobBook>,
        state: Arc<Mutex<State>>,
    ) -> Self {
        Self {
            state,
            local_server: None,
            jobs,
            publisher: publisher.clone(),
            history: Arc::new(history),
            writers: Writers::new(publisher.clone()),
            notifiers: Notifiers::default(),
            server: HttpServer::default(),
        }
    }

    /// `custom` are the writers of a program that embeds ibmon.
    pub async fn start(
        config: &Config,
        state: Arc<Mutex<State>>,
        jobs: Arc<JobBook>,
        publisher: &Publisher,
        custom: Vec<Box<dyn Writer>>,
    ) -> Result<Self> {
        let state_dir = state.lock().directory().map(PathBuf::from);
        let mut outputs = Self::new(publisher, History::new(state_dir), jobs, state);
        let history_writer = HistoryWriter(outputs.history.clone());
        outputs.writers.start_permanent(Box::new(history_writer))?;
        for writer in custom {
            outputs.writers.start_permanent(writer)?;
        }
        outputs.reconfigure(config).await?;
        Ok(outputs)
    }

    fn prepare(&self, config: &Config) -> Result<Prepared> {
        let writer_changes = self.writers.prepare(config)?;
        let mut healths = writer_changes.healths();
        let new_notifiers = self.notifiers.prepare(config, &mut healths)?;
        let site = Site::new(Feed {
            latest: self.publisher.subscribe(),
            writers: healths,
            http: config.http.clone(),
            prometheus: config.prometheus.clone(),
            sweep_interval: config.sweep.interval.get(),
            history: self.history.clone(),
            jobs: self.jobs.clone(),
            state: self.state.clone(),
        })?;
        Ok(Prepared {
            writer_changes,
            new_notifiers,
            site,
        })
    }

    /// After an error, everything runs as before.
    pub async fn reconfigure(&mut self, config: &Config) -> Result<()> {
        let prepared = self.prepare(config)?;
        let address = config.http.listen.get();
        let site = Arc::new(prepared.site);
        self.server.serve(address, site.clone()).await?;
        self.serve_this_host(site, config.shard.plan.is_some());
        *self.history.config.lock() = config.history.clone();
        let state_dir = self.history.directory.as_deref();
        self.notifiers
            .apply(config, prepared.new_notifiers, state_dir, &self.publisher)
            .await;
        self.writers.apply(prepared.writer_changes)
    }

    fn serve_this_host(&mut self, site: Arc<Site>, is_shard: bool) {
        if let Some(server) = &self.local_server {
            return server.serve(site);
        }
        let Some(state_dir) = self.history.directory.clone() else {
            return;
        };
        match LocalServer::start(state_dir, site, is_shard) {
            Ok(server) => self.local_server = Some(server),
            Err(error) => tracing::warn!("the commands on this host will need --url: {error:#}"),
        }
    }

    /// Lets the writers finish. The HTTP server ends with the runtime.
    pub async fn stop(self) {
        tokio::join!(self.writers.stop(), self.notifiers.stop());
    }
}
