//! Opening a local port, and its first discovery.

use std::sync::{Arc, atomic::AtomicBool};

use super::Context;
use crate::{
    app::config::CounterScope,
    collect::{Discovered, Interrupt, Progress, Session},
    input::values::Threshold,
    mad::{engine::PortLost, host::LocalPort},
    model::Topology,
};

/// A local port that has been opened and discovered from, but whose fabric may be a known one.
pub(crate) struct Connection {
    pub(super) session: Session,
    pub(super) discovered: Discovered,
}

impl Connection {
    /// Setting `stop` interrupts the discovery.
    pub fn open(
        context: &Context,
        local: LocalPort,
        stop: Arc<AtomicBool>,
        on_progress: impl FnMut(Progress) + Send + 'static,
    ) -> Result<Self, Interrupt> {
        let mut session = Session::open(&*context.host, local, &context.session_options(), stop)?;
        session.report_progress(on_progress);
        let discovered = if may_prefetch(context) {
            session.discover_with_prefetch()?
        } else {
            session.discover()?
        };
        if let Some(shard) = &context.shard
            && !shard.is_for(&discovered.topology)
        {
            return Err(PortLost("its fabric is not the plan's".to_owned()).into());
        }
        Ok(Self {
            session,
            discovered,
        })
    }

    pub fn topology(&self) -> &Topology {
        &self.discovered.topology
    }
}

fn may_prefetch(context: &Context) -> bool {
    let settings = &context.config.sweep;
    let reads_every_port = context.will_read_every_port
        && context.shard.is_none()
        && settings.counters == CounterScope::All;
    // What is counted between a reading and its reset is lost, so those readings must come late.
    reads_every_port && settings.reset_threshold == Threshold::Off
}
