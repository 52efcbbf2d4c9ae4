//! The writer for InfluxDB 1.x and 2.x.
//!
//! Each snapshot becomes compressed batches of points in a buffer, which a second thread sends. So
//! points outlast a server that is away for a while.

mod batch;
mod buffer;
mod client;
mod config;
mod credentials;
mod sender;
#[cfg(test)]
mod tests;

use std::{
    mem,
    sync::Arc,
    thread::{self, JoinHandle},
};

use batch::BatchBuilder;
pub(crate) use buffer::Buffer;
use client::Client;
pub(crate) use config::InfluxConfig;

use super::{
    health::WriterHealth,
    interface::{WriteResult, Writer},
};
use crate::{
    model::Fabric,
    output::format::{InfluxSchema, host_name, influx},
};

const MIB: usize = 1 << 20;

pub(crate) struct InfluxWriter {
    name: String,
    schema: InfluxSchema,
    batch_points: u64,
    pub buffer: Arc<Buffer>,
    /// Kept here until the first write starts the sender with it.
    client: Option<Client>,
    sender: Option<JoinHandle<()>>,
}

impl InfluxWriter {
    /// Such as `influxdb:db1:8086/ib`.
    pub fn name_of(config: &InfluxConfig) -> String {
        let server = match &config.url {
            Some(url) => url.get().authority(),
            None => "",
        };
        let target = config.database.as_deref().or(config.bucket.as_deref());
        format!("influxdb:{server}/{}", target.unwrap_or_default())
    }

    /// Reads the files that `config` names, and sends nothing.
    pub fn new(config: &InfluxConfig, health: Arc<WriterHealth>) -> anyhow::Result<Self> {
        let buffer_bytes = config.buffer_mib.get() as usize * MIB;
        Ok(Self {
            name: Self::name_of(config),
            schema: config.schema,
            batch_points: config.batch_points.get().into(),
            buffer: Arc::new(Buffer::new(buffer_bytes, health)),
            client: Some(Client::new(config)?),
            sender: None,
        })
    }

    fn start_sender(&mut self, client: Client) -> WriteResult {
        let buffer = self.buffer.clone();
        let builder = thread::Builder::new().name("influxdb".to_owned());
        let sender = builder.spawn(move || sender::run(&client, &buffer))?;
        self.sender = Some(sender);
        Ok(())
    }
}

impl Writer for InfluxWriter {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult {
        if let Some(client) = self.client.take() {
            self.start_sender(client)?;
        }
        let mut batch = BatchBuilder::new();
        influx::each_point(self.schema, &host_name(), fabric, &mut |point| {
            batch.add(point)?;
            if batch.points() == self.batch_points {
                let full = mem::replace(&mut batch, BatchBuilder::new());
                self.buffer.push(full.finish()?);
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
        if let Some(sender) = self.sender.take() {
            sender.join().map_err(|_| "its sender panicked")?;
        }
        Ok(())
    }
}
