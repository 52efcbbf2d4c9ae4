//! The charts' data: the last sweeps in memory, and averages over longer steps on disk.
//!
//! Time is cut into steps of equal length, counted from 1970. When a sweep falls into a new step,
//! the averages of the one before go to the archive. A run's first step starts with its first sweep
//! instead, so that it does not replace what the last run stored of the same step.

mod archive;
mod config;
mod point;
#[cfg(test)]
mod tests;
mod track;

use std::{collections::BTreeMap, path::PathBuf, time::SystemTime};

use anyhow::Result;
pub(crate) use config::HistoryConfig;
use parking_lot::Mutex;
pub(crate) use point::Point;
use track::Track;

use crate::model::{Fabric, PortId};

/// The history of every fabric. One thread adds to it while others read.
#[derive(Default)]
pub(crate) struct History {
    /// The state directory. Without one, only the last sweeps are kept.
    pub directory: Option<PathBuf>,
    pub config: Mutex<HistoryConfig>,
    /// By the fabric's name.
    tracks: Mutex<BTreeMap<String, Track>>,
}

impl History {
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self {
            directory,
            ..Self::default()
        }
    }

    /// Takes in a sweep. An error is about the archive: the sweep is in memory even so.
    pub fn add(&self, fabric: &Fabric) -> Result<()> {
        let time = fabric.time.map_or(0, milliseconds_since_1970);
        let step_length = self.config.lock().step.get().as_millis() as i64;
        let step_of = |time: i64| time - time % step_length;
        let mut stored = Ok(());
        let step_start = match self.start_of_step(&fabric.name) {
            None => time,
            Some(start) if step_of(start) == step_of(time) => start,
            Some(_) => {
                stored = self.end_step(&fabric.name);
                step_of(time)
            }
        };

        let mut tracks = self.tracks.lock();
        let track = tracks.entry(fabric.name.clone()).or_default();
        track.sweeps.add(time, fabric);
        track.step.start = step_start;
        track.horizon = fabric.horizon().map_or(time, milliseconds_since_1970);
        track.step.add(fabric);
        stored
    }

    fn start_of_step(&self, fabric: &str) -> Option<i64> {
        Some(self.tracks.lock().get(fabric)?.step.start)
    }

    /// Moves the averages of the fabric's current step to the archive, if there is one.
    fn end_step(&self, fabric: &str) -> Result<()> {
        let mut tracks = self.tracks.lock();
        let Some(track) = tracks.get_mut(fabric) else {
            return Ok(());
        };
        let start = track.step.start;
        let horizon = track.horizon.min(start);
        let averages = track.step.take_averages();
        // Readers must not wait for the disk.
        drop(tracks);

        let config = self.config.lock().clone();
        if let Some(directory) = &self.directory
            && config.max_mib.get() > 0
            && !averages.is_empty()
        {
            archive::save(directory, fabric, start, horizon, averages, &config)?;
        }
        Ok(())
    }

    /// Stores the steps that have begun, so that a restart does not lose them.
    pub fn store_all(&self) -> Result<()> {
        let fabrics: Vec<String> = self.tracks.lock().keys().cloned().collect();
        for fabric in &fabrics {
            self.end_step(fabric)?;
        }
        Ok(())
    }

    /// Drops what is in memory of that fabric.
    pub fn forget(&self, fabric: &str) {
        self.tracks.lock().remove(fabric);
    }

    /// A point for each of the last sweeps.
    pub fn recent(&self, fabric: &str, id: PortId) -> Vec<Point> {
        match self.tracks.lock().get(fabric) {
            Some(track) => track.sweeps.points(id),
            None => Vec::new(),
        }
    }

    /// A point for each step, ending with the one that has begun.
    pub fn steps(&self, fabric: &str, id: PortId) -> Vec<Point> {
        let mut points = match &self.directory {
            // An archive that cannot be used is reported when it is written.
            Some(directory) => archive::load(directory, fabric, id).unwrap_or_default(),
            None => Vec::new(),
        };
        if let Some(track) = self.tracks.lock().get(fabric) {
            points.retain(|point| point.time < track.step.start);
            points.push(track.step.point(id));
        }
        points
    }
}

fn milliseconds_since_1970(time: SystemTime) -> i64 {
    let elapsed = time.duration_since(SystemTime::UNIX_EPOCH);
    elapsed.unwrap_or_default().as_millis() as i64
}
