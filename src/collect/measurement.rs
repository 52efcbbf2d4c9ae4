//! Collectors that the sweep runs by their cadence, and whose values it only passes on.
//!
//! Discovery, the counters and a few others steer the sweep, so the `Sweeper` calls them by name.
//! Every other collector is a `Measurement`, listed in `collectors::measurements`.

use std::sync::Arc;

use super::{
    collector::{Collected, Collector, Health, Spec},
    collectors::counters::{KnownCapabilities, Target},
    comparison::NotablePort,
    end_port::EndPort,
    keys::MKeys,
    round::{InProgress, Round},
};
use crate::{
    mad::engine::Engine,
    model::{Lid, Measurements, Topology},
};

/// What a measurement can go by when it begins a round.
pub(super) struct SweepView<'a> {
    pub topology: &'a Topology,
    /// Where to send SMPs and PMA requests. An index into it means nothing in a later sweep's list.
    pub end_ports: &'a Arc<[EndPort]>,
    /// The end ports to measure, each with its LID and its ports that are up. These are what this
    /// sweep was asked to read, on a shard only its own, less any whose LID cannot be trusted.
    pub targets: &'a [Target],
    /// Rises with each whole discovery.
    pub discovery: u64,
    /// What each performance agent can do.
    pub pma_capabilities: &'a KnownCapabilities,
    /// The ports whose counters in this sweep call for a closer look.
    pub notable_ports: &'a [NotablePort],
    pub keys: &'a MKeys,
    /// Where the master subnet manager is.
    pub master: Option<Lid>,
}

/// A collector whose result goes into `model::Measurements`.
///
/// One with foreground priority runs after the counters, and the sweep waits for it. One with
/// background priority starts then too, but its result shows from the next sweep on.
pub(super) trait Measurement: Collector<Output: Send> + Send + Sized + 'static {
    /// Makes the collector for one round. `last` is the result of the round before.
    fn new(sweep: &SweepView, last: Option<&Self::Output>) -> Self;

    /// Copies a round's values to where the outputs find them. Every sweep reports the newest
    /// finished round, so a value that could not be read again disappears.
    fn report(output: &Self::Output, measurements: &mut Measurements);
}

/// A measurement from round to round, with its type hidden so that they all fit in one list.
pub(super) trait Scheduled: Send {
    fn spec(&self) -> Spec;

    /// Starts a round, if its cadence says so and none is running.
    fn start_if_due(&mut self, sweep: &SweepView, sender: u16, engine: &mut Engine);

    fn round(&self) -> Option<&dyn InProgress>;

    fn round_mut(&mut self) -> Option<&mut dyn InProgress>;

    /// Ends the round if all its orders have completed, and returns how it went.
    fn finish_if_done(&mut self, engine: &Engine) -> Option<Health>;

    /// Reports the newest finished round, if there is one.
    fn report(&self, measurements: &mut Measurements);
}

/// Makes a measurement ready for the session's list.
pub(super) fn schedule<M: Measurement>() -> Box<dyn Scheduled> {
    Box::new(Rounds::<M> {
        running: None,
        last: None,
    })
}

struct Rounds<M: Measurement> {
    running: Option<Round<M>>,
    last: Option<Collected<M::Output>>,
}

impl<M: Measurement> Scheduled for Rounds<M> {
    fn spec(&self) -> Spec {
        M::SPEC
    }

    fn start_if_due(&mut self, sweep: &SweepView, sender: u16, engine: &mut Engine) {
        let last = self.last.as_ref();
        let last_started_at = last.map(|last| last.health.started_at);
        if self.running.is_none() && M::SPEC.cadence.is_due(last_started_at, engine.now()) {
            let collector = M::new(sweep, last.map(|last| &last.value));
            self.running = Some(Round::start(collector, sender, engine));
        }
    }

    fn round(&self) -> Option<&dyn InProgress> {
        Some(self.running.as_ref()?)
    }

    fn round_mut(&mut self) -> Option<&mut dyn InProgress> {
        Some(self.running.as_mut()?)
    }

    fn finish_if_done(&mut self, engine: &Engine) -> Option<Health> {
        let round = self.running.take_if(|round| round.is_done())?;
        let collected = self.last.insert(round.finish(engine.now()));
        Some(collected.health)
    }

    fn report(&self, measurements: &mut Measurements) {
        if let Some(last) = &self.last {
            M::report(&last.value, measurements);
        }
    }
}
