//! The charts' data: the last sweeps in memory, and averages over longer steps on disk.

mod archive;
mod config;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    sync::Arc,
    time::SystemTime,
};

use anyhow::Result;
pub(crate) use config::HistoryConfig;
use half::bf16;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::model::{Fabric, PortId, Rate};

const KEPT: [Rate; 4] = [
    Rate::TransmitBytes,
    Rate::ReceiveBytes,
    Rate::WaitTicks,
    Rate::Errors,
];
const MOST_FRAMES: usize = 180;
/// Of one port each: 6 MiB for a fabric.
const MOST_SAMPLES: usize = 800_000;

/// Two digits are plenty for a chart. NaN is a rate that was not read.
type Sample = [bf16; KEPT.len()];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point {
    /// In milliseconds since 1970.
    pub time: i64,
    pub sent: Option<f32>,
    pub received: Option<f32>,
    pub wait: Option<f32>,
    pub errors: Option<f32>,
}

impl Point {
    fn new(time: i64, sample: Option<Sample>) -> Self {
        let [sent, received, wait, errors] = sample
            .unwrap_or([bf16::NAN; 4])
            .map(|value| Some(value.to_f32()).filter(|value| !value.is_nan()));
        Self {
            time,
            sent,
            received,
            wait,
            errors,
        }
    }
}

struct Frame {
    time: i64,
    /// Sorted, and shared for as long as they stay the same.
    ids: Arc<[PortId]>,
    samples: Box<[Sample]>,
}

#[derive(Default)]
struct Track {
    frames: VecDeque<Frame>,
    /// The start of the step that is being averaged, and each rate's sum and seconds in it, by port.
    step: i64,
    sums: Vec<(PortId, [(f32, f32); KEPT.len()])>,
}

impl Track {
    fn averages(&self) -> impl Iterator<Item = (PortId, Sample)> {
        self.sums.iter().map(|(id, sums)| {
            (
                *id,
                sums.map(|(sum, seconds)| bf16::from_f32(sum / seconds)),
            )
        })
    }

    fn add(&mut self, time: i64, fabric: &Fabric) {
        let measured = || {
            fabric.read_ports().filter_map(|(node, port, reading)| {
                Some((node.port_id(port), reading.rates.as_deref()?))
            })
        };
        let known = self
            .frames
            .back()
            .map(|last| last.ids.clone())
            .filter(|ids| ids.iter().copied().eq(measured().map(|entry| entry.0)));
        let ids = known.unwrap_or_else(|| measured().map(|entry| entry.0).collect());
        let samples = measured()
            .map(|(_, rates)| KEPT.map(|rate| rates.get(rate).map_or(bf16::NAN, bf16::from_f64)))
            .collect();
        let room = (MOST_SAMPLES / ids.len().max(1)).clamp(20, MOST_FRAMES);
        self.frames
            .drain(..(self.frames.len() + 1).saturating_sub(room));
        self.frames.push_back(Frame { time, ids, samples });

        let sorted = self.sums.len();
        for (id, rates) in measured() {
            let index = self.sums[..sorted]
                .binary_search_by_key(&id, |entry| entry.0)
                .unwrap_or_else(|_| {
                    self.sums.push((id, Default::default()));
                    self.sums.len() - 1
                });
            for ((sum, seconds), value) in self.sums[index]
                .1
                .iter_mut()
                .zip(KEPT)
                .filter_map(|(slot, rate)| Some((slot, rates.get(rate)?)))
            {
                (*sum, *seconds) = (
                    *sum + (value * rates.seconds) as f32,
                    *seconds + rates.seconds as f32,
                );
            }
        }
        self.sums.sort_by_key(|entry| entry.0);
    }
}

#[derive(Default)]
pub(crate) struct History {
    /// The state directory. Without one, only the last sweeps are kept.
    pub directory: Option<PathBuf>,
    pub config: Mutex<HistoryConfig>,
    tracks: Mutex<BTreeMap<String, Track>>,
}

impl History {
    pub fn new(directory: Option<PathBuf>) -> Self {
        Self {
            directory,
            ..Self::default()
        }
    }

    pub fn add(&self, fabric: &Fabric) -> Result<()> {
        let time = fabric
            .time
            .and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
            .unwrap_or_default()
            .as_millis() as i64;
        let step = time - time % self.config.lock().step.0.as_millis() as i64;
        let is_new_step = self
            .tracks
            .lock()
            .get(&fabric.name)
            .is_some_and(|track| track.step != step);
        let stored = if is_new_step {
            self.store(&fabric.name)
        } else {
            Ok(())
        };
        let mut tracks = self.tracks.lock();
        let track = tracks.entry(fabric.name.clone()).or_default();
        track.step = step;
        track.add(time, fabric);
        stored
    }

    /// Ends the fabric's current step.
    fn store(&self, fabric: &str) -> Result<()> {
        let take = |track: &mut Track| {
            (
                track.step,
                (track.averages().collect::<Vec<_>>(), track.sums.clear()).0,
            )
        };
        let (taken, config) = (
            self.tracks.lock().get_mut(fabric).map(take),
            self.config.lock().clone(),
        );
        match self
            .directory
            .as_deref()
            .zip(taken)
            .filter(|_| config.max_mib.0 > 0)
        {
            Some((directory, (step, averages))) if !averages.is_empty() => {
                archive::save(directory, fabric, step, averages, &config)
            }
            _ => Ok(()),
        }
    }

    pub fn store_all(&self) -> Result<()> {
        let names: Vec<_> = self.tracks.lock().keys().cloned().collect();
        names.iter().try_for_each(|name| self.store(name))
    }

    pub fn forget(&self, fabric: &str) {
        self.tracks.lock().remove(fabric);
    }

    /// A point for each of the last sweeps.
    pub fn recent(&self, fabric: &str, id: PortId) -> Vec<Point> {
        let point = |frame: &Frame| {
            Point::new(
                frame.time,
                frame
                    .ids
                    .binary_search(&id)
                    .ok()
                    .map(|index| frame.samples[index]),
            )
        };
        self.tracks
            .lock()
            .get(fabric)
            .map_or(Vec::new(), |track| track.frames.iter().map(point).collect())
    }

    /// A point for each step, ending with the one that has begun.
    pub fn steps(&self, fabric: &str, id: PortId) -> Vec<Point> {
        // Its writer reports an archive that cannot be used.
        let mut points = self
            .directory
            .as_deref()
            .and_then(|directory| archive::load(directory, fabric, id).ok())
            .unwrap_or_default();
        if let Some(track) = self.tracks.lock().get(fabric) {
            points.retain(|point| point.time < track.step);
            points.push(Point::new(
                track.step,
                track
                    .averages()
                    .find(|entry| entry.0 == id)
                    .map(|entry| entry.1),
            ));
        }
        points
    }
}
