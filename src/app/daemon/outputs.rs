//! The writers and the HTTP server that the config asks for. A reload changes only what differs.

use std::{net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use tokio::{
    sync::watch,
    task::{JoinHandle, JoinSet},
};

use crate::{
    app::config::{Config, SnapshotsConfig},
    output::writer::{
        ArchiveWriter, Buffer, ForcegraphWriter, HistoryWriter, InfluxConfig, InfluxWriter,
        LatestWriter, Publisher, RunningWriter, Writer, WriterHealth,
    },
    state::history::History,
    ui::web::{self, Feed, Site},
};

const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Everything that makes one writer what it is.
#[derive(Debug, Clone, PartialEq)]
enum Recipe {
    Latest(PathBuf),
    Archive {
        directory: PathBuf,
        every: Duration,
        keep: Duration,
        compress: bool,
    },
    Forcegraph(PathBuf),
    Influx(Box<InfluxConfig>),
}

fn recipes(config: &Config) -> Vec<Recipe> {
    let SnapshotsConfig {
        dir,
        keep,
        every,
        compress,
    } = config.snapshots.clone();
    let archive = dir
        .clone()
        .zip(keep)
        .map(|(directory, keep)| Recipe::Archive {
            directory,
            every: every.0,
            keep: keep.0,
            compress,
        });
    let files = [
        dir.map(Recipe::Latest),
        archive,
        config.forcegraph.dir.clone().map(Recipe::Forcegraph),
    ];
    files
        .into_iter()
        .flatten()
        .chain(
            config
                .influxdb
                .iter()
                .cloned()
                .map(Box::new)
                .map(Recipe::Influx),
        )
        .collect()
}

/// Whether the points that wait for one InfluxDB target are meant for the other.
fn is_correction(old: &Option<Recipe>, new: &Option<Recipe>) -> bool {
    let (Some(Recipe::Influx(old)), Some(Recipe::Influx(new))) = (old, new) else {
        return false;
    };
    old.schema == new.schema
        && (old.url == new.url || (&old.database, &old.bucket) == (&new.database, &new.bucket))
}

/// A writer that has been made but not started.
struct Prepared {
    /// `None` for a writer that the program supplied.
    recipe: Option<Recipe>,
    writer: Box<dyn Writer>,
    health: Arc<WriterHealth>,
    buffer: Option<Arc<Buffer>>,
}

/// `taken` gains the new writer's name, which labels its series and so must be unique.
fn new_health(name: String, taken: &mut Vec<Arc<WriterHealth>>) -> Arc<WriterHealth> {
    let mut names = (1..).map(|n| {
        if n == 1 {
            name.clone()
        } else {
            format!("{name}#{n}")
        }
    });
    let health = Arc::new(WriterHealth::new(
        names
            .find(|name| taken.iter().all(|other| other.name() != *name))
            .unwrap_or_default(),
    ));
    taken.push(health.clone());
    health
}

fn prepare(recipe: Recipe, taken: &mut Vec<Arc<WriterHealth>>) -> Result<Prepared> {
    let writer: Box<dyn Writer> = match recipe.clone() {
        Recipe::Latest(directory) => Box::new(LatestWriter::new(directory)),
        Recipe::Archive {
            directory,
            every,
            keep,
            compress,
        } => Box::new(ArchiveWriter::new(directory, every, keep, compress)),
        Recipe::Forcegraph(directory) => Box::new(ForcegraphWriter { directory }),
        Recipe::Influx(target) => {
            let health = new_health(InfluxWriter::name_of(&target), taken);
            let writer = InfluxWriter::new(&target, health.clone())?;
            return Ok(Prepared {
                recipe: Some(recipe),
                buffer: Some(writer.buffer.clone()),
                writer: Box::new(writer),
                health,
            });
        }
    };
    Ok(Prepared {
        recipe: Some(recipe),
        health: new_health(writer.name(), taken),
        writer,
        buffer: None,
    })
}

/// Reads every file that the outputs need, and starts nothing.
pub(crate) fn check_outputs(config: &Config) -> Result<()> {
    Outputs::new(&Publisher::default())
        .plan(&Arc::new(config.clone()))
        .map(drop)
}

struct Server {
    address: SocketAddr,
    sites: watch::Sender<Arc<Site>>,
    task: JoinHandle<()>,
}

impl Server {
    async fn start(address: SocketAddr, site: Arc<Site>) -> Result<Self> {
        let (listener, sites) = (web::bind(address).await?, watch::Sender::new(site));
        tracing::info!("listening on {}", listener.local_addr()?);
        Ok(Self {
            address,
            task: tokio::spawn(web::serve(listener, sites.subscribe())),
            sites,
        })
    }

    /// Returns what it would take to start it again.
    async fn stop(self) -> (SocketAddr, Arc<Site>) {
        self.task.abort();
        self.task.await.ok();
        (self.address, self.sites.borrow().clone())
    }
}

struct Plan {
    /// For each running writer.
    keeps: Vec<bool>,
    additions: Vec<Prepared>,
    site: Site,
}

pub(super) struct Outputs {
    publisher: Publisher,
    writers: Vec<(Option<Recipe>, RunningWriter, Option<Arc<Buffer>>)>,
    finishing: JoinSet<()>,
    server: Option<Server>,
    history: Arc<History>,
}

impl Outputs {
    fn new(publisher: &Publisher) -> Self {
        Self {
            publisher: publisher.clone(),
            writers: Vec::new(),
            finishing: JoinSet::new(),
            server: None,
            history: Arc::default(),
        }
    }

    pub async fn start(
        config: &Arc<Config>,
        state_dir: Option<PathBuf>,
        publisher: &Publisher,
        custom: Vec<Box<dyn Writer>>,
    ) -> Result<Self> {
        let (mut outputs, mut taken) = (
            Self {
                history: Arc::new(History::new(state_dir)),
                ..Self::new(publisher)
            },
            Vec::new(),
        );
        for writer in [Box::new(HistoryWriter(outputs.history.clone())) as Box<dyn Writer>]
            .into_iter()
            .chain(custom)
        {
            outputs.launch(Prepared {
                recipe: None,
                health: new_health(writer.name(), &mut taken),
                writer,
                buffer: None,
            })?;
        }
        outputs.reconfigure(config).await?;
        Ok(outputs)
    }

    fn launch(
        &mut self,
        Prepared {
            recipe,
            writer,
            health,
            buffer,
        }: Prepared,
    ) -> Result<()> {
        self.writers.push((
            recipe,
            RunningWriter::start(writer, health, buffer.is_none(), self.publisher.subscribe())?,
            buffer,
        ));
        Ok(())
    }

    fn plan(&self, config: &Arc<Config>) -> Result<Plan> {
        let (mut wanted, mut taken, mut keeps) = (recipes(config), Vec::new(), Vec::new());
        for (recipe, running, _) in &self.writers {
            let is_kept = recipe.as_ref().is_none_or(|recipe| {
                wanted
                    .extract_if(.., |other| other == recipe)
                    .next()
                    .is_some()
            });
            taken.extend(is_kept.then(|| running.health.clone()));
            keeps.push(is_kept);
        }
        let additions = wanted
            .into_iter()
            .map(|recipe| prepare(recipe, &mut taken))
            .collect::<Result<_>>()?;
        Ok(Plan {
            keeps,
            additions,
            site: Site::new(Feed {
                board: self.publisher.subscribe(),
                writers: taken,
                http: config.http.clone(),
                prometheus: config.prometheus.clone(),
                sweep_interval: config.sweep.interval.0,
                history: self.history.clone(),
            })?,
        })
    }

    /// After an error, everything runs as before.
    pub async fn reconfigure(&mut self, config: &Arc<Config>) -> Result<()> {
        let Plan {
            keeps,
            additions,
            site,
        } = self.plan(config)?;
        self.serve(config.http.listen.0, Arc::new(site)).await?;
        *self.history.config.lock() = config.history.clone();
        while self.finishing.try_join_next().is_some() {}
        for (entry, is_kept) in std::mem::take(&mut self.writers).into_iter().zip(keeps) {
            if is_kept {
                self.writers.push(entry);
                continue;
            }
            let heir = additions
                .iter()
                .find(|addition| is_correction(&entry.0, &addition.recipe));
            if let Some((buffer, heir)) = entry.2.zip(heir.and_then(|heir| heir.buffer.clone())) {
                buffer.bequeath_to(heir);
            }
            self.finishing.spawn(entry.1.stop());
        }
        additions
            .into_iter()
            .try_for_each(|prepared| self.launch(prepared))
    }

    async fn serve(&mut self, address: Option<SocketAddr>, site: Arc<Site>) -> Result<()> {
        if let Some(server) = self
            .server
            .as_ref()
            .filter(|server| Some(server.address) == address)
        {
            server.sites.send_replace(site);
            return Ok(());
        }
        // The old address may overlap the new one, so it is given up first.
        let old = match self.server.take() {
            Some(server) => Some(server.stop().await),
            None => None,
        };
        let Some(address) = address else {
            return Ok(());
        };
        match Server::start(address, site).await {
            Ok(server) => self.server = Some(server),
            Err(error) => {
                if let Some((address, site)) = old {
                    self.server = Some(Server::start(address, site).await?);
                }
                return Err(error);
            }
        }
        Ok(())
    }

    pub async fn stop(mut self) {
        self.writers
            .into_iter()
            .for_each(|(_, writer, _)| drop(self.finishing.spawn(writer.stop())));
        if tokio::time::timeout(DRAIN_TIMEOUT, self.finishing.join_all())
            .await
            .is_err()
        {
            tracing::warn!("a writer did not finish in time, so its last snapshots may be missing");
        }
    }
}
