//! The writers that a config can ask for, and how each is made.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;

use crate::{
    app::config::Config,
    output::writer::{
        ArchiveOptions, ArchiveWriter, Buffer, ForcegraphWriter, InfluxConfig, InfluxWriter,
        LatestJsonWriter, Writer, WriterHealth,
    },
};

/// All the settings of one writer. A reload leaves a writer running if they are still the same.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum WriterSpec {
    Latest { directory: PathBuf },
    Archive(ArchiveOptions),
    Forcegraph { directory: PathBuf },
    Influx(Box<InfluxConfig>),
}

impl WriterSpec {
    /// The writers that `config` asks for.
    pub fn all_in(config: &Config) -> Vec<Self> {
        let mut specs = Vec::new();
        let snapshots = &config.snapshots;
        if let Some(directory) = &snapshots.dir {
            specs.push(Self::Latest {
                directory: directory.clone(),
            });
            if let Some(keep) = snapshots.keep {
                specs.push(Self::Archive(ArchiveOptions {
                    directory: directory.clone(),
                    every: snapshots.every.get(),
                    keep: keep.get(),
                    compress: snapshots.compress,
                }));
            }
        }
        if let Some(directory) = &config.forcegraph.dir {
            specs.push(Self::Forcegraph {
                directory: directory.clone(),
            });
        }
        for target in &config.influxdb {
            specs.push(Self::Influx(Box::new(target.clone())));
        }
        specs
    }

    /// Makes the writer, under a name that none of `others` has.
    pub fn build(self, others: &[Arc<WriterHealth>]) -> Result<NewWriter> {
        let mut new = match self.clone() {
            Self::Latest { directory } => {
                NewWriter::new(Box::new(LatestJsonWriter::new(directory)), others)
            }
            Self::Archive(options) => NewWriter::new(Box::new(ArchiveWriter::new(options)), others),
            Self::Forcegraph { directory } => {
                NewWriter::new(Box::new(ForcegraphWriter { directory }), others)
            }
            Self::Influx(target) => NewWriter::for_influx(&target, others)?,
        };
        new.spec = Some(self);
        Ok(new)
    }

    /// Whether both are InfluxDB targets, and the points that wait for `old` are meant for this
    /// one. That is so if the server or the database is the same: the user has corrected the other.
    pub fn is_correction_of(&self, old: &Self) -> bool {
        let Self::Influx(new) = self else {
            return false;
        };
        let Self::Influx(old) = old else {
            return false;
        };
        let is_same_database = old.database == new.database && old.bucket == new.bucket;
        old.schema == new.schema && (old.url == new.url || is_same_database)
    }
}

/// A writer that has been made but not started.
pub(super) struct NewWriter {
    /// `None` for a writer that does not come from the config.
    pub spec: Option<WriterSpec>,
    pub writer: Box<dyn Writer>,
    pub health: Arc<WriterHealth>,
    /// The points that an InfluxDB writer has yet to send.
    pub buffer: Option<Arc<Buffer>>,
}

impl NewWriter {
    /// It gets a name that none of `others` has.
    pub fn new(writer: Box<dyn Writer>, others: &[Arc<WriterHealth>]) -> Self {
        Self {
            spec: None,
            health: uniquely_named_health(&writer.name(), others),
            writer,
            buffer: None,
        }
    }

    fn for_influx(target: &InfluxConfig, others: &[Arc<WriterHealth>]) -> Result<Self> {
        let health = uniquely_named_health(&InfluxWriter::name_of(target), others);
        let writer = InfluxWriter::new(target, health.clone())?;
        Ok(Self {
            spec: None,
            buffer: Some(writer.buffer.clone()),
            writer: Box::new(writer),
            health,
        })
    }
}

/// A writer's name labels its series, so a second `name` becomes `name#2`, and so on.
pub(super) fn uniquely_named_health(name: &str, others: &[Arc<WriterHealth>]) -> Arc<WriterHealth> {
    let is_taken = |name: &str| others.iter().any(|other| other.name() == name);
    Arc::new(WriterHealth::new(WriterHealth::unique_name(name, is_taken)))
}
