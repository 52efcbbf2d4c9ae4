//! Opening a local port, and its first discovery.

use std::sync::{Arc, atomic::AtomicBool};

use super::{Context, Sight, is_alone, roster::known_fabric_of};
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
        // The keys are needed before any device can tell which fabric this is.
        let context = &context.of_fabric(known_fabric_of(&local.identity(), context).as_deref());
        let mut session = Session::open(&*context.host, local, &context.session_options(), stop)?;
        session.report_progress(on_progress);
        let mut discovered = if may_prefetch(context) {
            session.discover_with_prefetch()?
        } else {
            session.discover()?
        };
        if session.was_cut_off(&discovered)? {
            discovered = session.discover()?;
        }
        let own_port = discovered.topology.find_port(session.local().id());
        if is_alone(&discovered.topology) && own_port.is_some_and(|end| end.port.is_down()) {
            return Err(Interrupt::LocalLinkDown);
        }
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

    pub fn port(&self) -> &LocalPort {
        self.session.local()
    }

    pub fn sight(&self) -> Sight {
        Sight::of(self.topology(), self.port())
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
