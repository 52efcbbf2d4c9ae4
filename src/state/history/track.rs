//! One fabric's history in memory: its last sweeps, and the step that is being averaged.

use std::{collections::VecDeque, sync::Arc};

use half::bf16;

use super::point::{CHARTED, PackedRates, Point, PortAverage, UNREAD};
use crate::model::{Fabric, PortId, Rates};

const FEWEST_FRAMES: usize = 20;
const MAX_FRAMES: usize = 180;
/// Between those bounds, all frames together hold this many `PackedRates`: 6 MiB for a fabric.
const MAX_PACKED_RATES: usize = 800_000;

#[derive(Default)]
pub(super) struct Track {
    /// What the archive's retention is counted back from, in milliseconds since 1970.
    pub horizon: i64,
    pub sweeps: LastSweeps,
    pub step: Step,
}

/// A port that has rates, which it has from its second reading on.
struct Measured<'a> {
    id: PortId,
    rates: &'a Rates,
}

/// In the order of their ids.
fn measured_ports(fabric: &Fabric) -> impl Iterator<Item = Measured<'_>> {
    fabric.ports_read().filter_map(|entry| {
        Some(Measured {
            id: entry.id(),
            rates: entry.reading.rates.as_deref()?,
        })
    })
}

/// A ring buffer with a frame for each sweep, the oldest first.
#[derive(Default)]
pub(super) struct LastSweeps {
    frames: VecDeque<Frame>,
}

/// The rates of one sweep.
struct Frame {
    /// In milliseconds since 1970.
    time: i64,
    /// Sorted, and shared among frames for as long as they stay the same.
    ids: Arc<[PortId]>,
    /// In the order of `ids`.
    rates: Box<[PackedRates]>,
}

impl LastSweeps {
    pub fn add(&mut self, time: i64, fabric: &Fabric) {
        let frame = Frame {
            time,
            ids: self.ids_for(fabric),
            rates: measured_ports(fabric)
                .map(|port| pack(port.rates))
                .collect(),
        };
        let ports = frame.ids.len().max(1);
        let capacity = (MAX_PACKED_RATES / ports).clamp(FEWEST_FRAMES, MAX_FRAMES);
        while self.frames.len() >= capacity {
            self.frames.pop_front();
        }
        self.frames.push_back(frame);
    }

    fn ids_for(&self, fabric: &Fabric) -> Arc<[PortId]> {
        let ids = || measured_ports(fabric).map(|port| port.id);
        match self.frames.back() {
            Some(last) if last.ids.iter().copied().eq(ids()) => Arc::clone(&last.ids),
            _ => ids().collect(),
        }
    }

    /// A point for each sweep.
    pub fn points(&self, id: PortId) -> Vec<Point> {
        let point_of = |frame: &Frame| match frame.ids.binary_search(&id) {
            Ok(index) => Point::new(frame.time, frame.rates[index]),
            Err(_) => Point::new(frame.time, UNREAD),
        };
        self.frames.iter().map(point_of).collect()
    }
}

fn pack(rates: &Rates) -> PackedRates {
    CHARTED.map(|rate| rates.get(rate).map_or(bf16::NAN, bf16::from_f64))
}

/// The time-weighted averages of the rates since the step began.
#[derive(Default)]
pub(super) struct Step {
    /// In milliseconds since 1970.
    pub start: i64,
    /// Sorted by id.
    ports: Vec<PortSums>,
}

struct PortSums {
    id: PortId,
    /// One for each of the `CHARTED` rates.
    sums: [Sum; CHARTED.len()],
}

/// How much was counted, in how many seconds.
#[derive(Clone, Copy, Default)]
struct Sum {
    amount: f32,
    seconds: f32,
}

impl Step {
    pub fn add(&mut self, fabric: &Fabric) {
        // New ports go after the sorted ones, and are sorted in at the end.
        let sorted = self.ports.len();
        for port in measured_ports(fabric) {
            match self.ports[..sorted].binary_search_by_key(&port.id, |known| known.id) {
                Ok(index) => self.ports[index].add(port.rates),
                Err(_) => self.ports.push(PortSums::new(port)),
            }
        }
        self.ports.sort_by_key(|port| port.id);
    }

    /// The averages so far, as a point at the start of the step.
    pub fn point(&self, id: PortId) -> Point {
        match self.ports.binary_search_by_key(&id, |port| port.id) {
            Ok(index) => Point::new(self.start, self.ports[index].averages()),
            Err(_) => Point::new(self.start, UNREAD),
        }
    }

    /// Returns every port's averages, and starts again from nothing.
    pub fn take_averages(&mut self) -> Vec<PortAverage> {
        let averages = self.ports.drain(..).map(|port| PortAverage {
            id: port.id,
            rates: port.averages(),
        });
        averages.collect()
    }
}

impl PortSums {
    fn new(port: Measured) -> Self {
        let mut sums = Self {
            id: port.id,
            sums: Default::default(),
        };
        sums.add(port.rates);
        sums
    }

    fn add(&mut self, rates: &Rates) {
        for (sum, rate) in self.sums.iter_mut().zip(CHARTED) {
            if let Some(per_second) = rates.get(rate) {
                sum.amount += (per_second * rates.seconds) as f32;
                sum.seconds += rates.seconds as f32;
            }
        }
    }

    /// A rate that was never read comes out as 0 / 0, which is NaN.
    fn averages(&self) -> PackedRates {
        self.sums
            .map(|sum| bf16::from_f32(sum.amount / sum.seconds))
    }
}
