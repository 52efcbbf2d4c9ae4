//! Bit error rates, modules and hardware, from NVIDIA's registers.
//!
//! Unlike other measurements it has no rounds. Each device has a list of what is due, every sweep
//! adds to the lists, and each device is asked one thing at a time in the background. So a suspect
//! port need not wait for a pass over the whole fabric to end.

mod device;
mod port;
mod port_numbers;
mod reader;
mod task;

use std::time::Duration;

use reader::Reader;

use crate::{
    collect::{
        collector::{Collector, Health, Spec},
        collectors::counters::Moment,
        measurement::{Scheduled, SweepView},
        round::{InProgress, Round},
    },
    mad::engine::Engine,
    model::Measurements,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PhyOptions {
    /// Between two readings of a device.
    pub interval: Duration,
    /// For a command that sweeps twice: read the error rates in both, whatever the interval.
    pub reads_signal_every_sweep: bool,
    pub keeps_replies: bool,
}

pub(super) fn schedule(options: PhyOptions) -> Box<dyn Scheduled> {
    Box::new(Watch {
        options,
        round: None,
    })
}

struct Watch {
    options: PhyOptions,
    /// One round that never ends.
    round: Option<Round<Reader>>,
}

impl Scheduled for Watch {
    fn spec(&self) -> Spec {
        Reader::SPEC
    }

    fn start_if_due(&mut self, sweep: &SweepView, sender: u16, engine: &mut Engine) {
        let options = self.options;
        let reader = || {
            Reader::new(
                options.interval,
                options.reads_signal_every_sweep,
                options.keeps_replies,
            )
        };
        let round = self
            .round
            .get_or_insert_with(|| Round::start(reader(), sender, engine));
        let now = Moment {
            time: engine.time(),
            uptime: engine.now(),
        };
        round.act(engine, |reader, orders| reader.follow(sweep, now, orders));
    }

    fn round(&self) -> Option<&dyn InProgress> {
        Some(self.round.as_ref().filter(|round| !round.is_done())?)
    }

    fn round_mut(&mut self) -> Option<&mut dyn InProgress> {
        Some(self.round.as_mut()?)
    }

    fn finish_if_done(&mut self, _engine: &Engine) -> Option<Health> {
        None
    }

    fn report(&self, measurements: &mut Measurements) {
        measurements.has_phy = true;
        if let Some(round) = &self.round {
            round.collector.report(measurements);
        }
    }
}
