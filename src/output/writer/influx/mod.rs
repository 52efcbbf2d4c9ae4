//! InfluxDB 1.x and 2.x. Snapshots become batches in a buffer, which a second thread sends.

mod buffer;
mod client;
mod config;
mod sender;
#[cfg(test)]
mod tests;

use std::{
    sync::Arc,
    thread::{self, JoinHandle},
};

use buffer::BatchBuilder;
pub(crate) use buffer::Buffer;
use client::Client;

use super::{WriteResult, Writer, WriterHealth};
use crate::{
    model::Fabric,
    output::format::{InfluxSchema, host_name, influx},
};
pub(crate) use config::InfluxConfig;

pub(crate) struct InfluxWriter {
    name: String,
    schema: InfluxSchema,
    batch_points: u64,
    pub buffer: Arc<Buffer>,
    /// Until the first write starts the sender with it.
    client: Option<Client>,
    sender: Option<JoinHandle<()>>,
}

impl InfluxWriter {
    pub fn name_of(config: &InfluxConfig) -> String {
        let url = config.url.as_ref().map(|url| &url.0);
        let server = url.map_or("", |url| url.authority());
        format!(
            "influxdb:{server}/{}",
            config
                .database
                .as_ref()
                .or(config.bucket.as_ref())
                .map_or("", String::as_str)
        )
    }

    /// Reads the files that `config` names, and sends nothing.
    pub fn new(config: &InfluxConfig, health: Arc<WriterHealth>) -> anyhow::Result<Self> {
        Ok(Self {
            name: Self::name_of(config),
            schema: config.schema,
            batch_points: config.batch_points.0.into(),
            buffer: Arc::new(Buffer::new((config.buffer_mib.0 as usize) << 20, health)),
            client: Some(Client::new(config)?),
            sender: None,
        })
    }
}

impl Writer for InfluxWriter {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        if let Some(client) = self.client.take() {
            let buffer = self.buffer.clone();
            self.sender = Some(
                thread::Builder::new()
                    .name("influxdb".to_owned())
                    .spawn(move || sender::run(&client, &buffer))?,
            );
        }
        let mut batch = BatchBuilder::new();
        influx::each_point(self.schema, &host_name(), fabric, &mut |point| {
            batch.add(point)?;
            if batch.points() == self.batch_points {
                self.buffer
                    .push(std::mem::replace(&mut batch, BatchBuilder::new()).finish()?);
            }
            Ok(())
        })?;
        if batch.points() > 0 {
            self.buffer.push(batch.finish()?);
        }
        Ok(())
    }

    fn finish(&mut self) -> WriteResult {
        self.buffer.close();
        self.sender.take().map_or(Ok(()), |sender| {
            sender.join().map_err(|_| "its sender panicked".into())
        })
    }
}
