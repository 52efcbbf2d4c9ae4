//! A local port's first discovery.

use std::sync::{Arc, atomic::AtomicBool};

use super::Context;
use crate::{
    app::config::CounterScope,
    collect::{Interrupt, Progress, Session, Survey},
    input::values::Threshold,
    mad::{engine::PortLost, host::LocalPort},
    model::Topology,
};

/// A local port that has been opened and discovered from, but whose fabric may be a known one.
pub(crate) struct Connection {
    pub(super) session: Session,
    pub(super) survey: Survey,
}

impl Connection {
    pub fn open(
        context: &Context,
        local: LocalPort,
        stop: Arc<AtomicBool>,
        on_progress: impl FnMut(Progress) + Send + 'static,
    ) -> Result<Self, Interrupt> {
        let mut session = Session::open(&*context.host, local, &context.session_options(), stop)?;
        session.report_progress(on_progress);
        // What is counted between a reading and its reset is lost, so those readings must come late.
        let settings = &context.config.sweep;
        let may_read_early = context.will_read_every_port
            && context.shard.is_none()
            && (settings.reset_threshold, settings.counters) == (Threshold::Off, CounterScope::All);
        let survey = if may_read_early {
            session.discover_and_read()
        } else {
            session.discover()
        }?;
        if context
            .shard
            .as_ref()
            .is_some_and(|shard| !shard.is_for(&survey.topology))
        {
            return Err(PortLost("its fabric is not the plan's".to_owned()).into());
        }
        Ok(Self { session, survey })
    }

    pub fn topology(&self) -> &Topology {
        &self.survey.topology
    }
}
