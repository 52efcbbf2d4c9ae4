//! Reading an audit's tables, and the forwarding tables until what they show can be believed.
//!
//! While a subnet manager reroutes, some switches have the old routes and some the new, and the
//! cables may no longer be those that were discovered. So a fault counts only when two readings in a
//! row agree, each with a discovery of its own.

use std::{sync::Arc, time::Duration};

use super::Pipeline;
use crate::{
    collect::{Interrupt, TableScope},
    model::{
        Fabric, ForwardingTable, ForwardingTables,
        audit::{ByPort, PortTables},
    },
};

const MAX_READINGS: u32 = 4;
const PAUSE: Duration = Duration::from_secs(1);

/// What was made of the tables.
pub(crate) enum Tables<T> {
    Settled(T),
    /// No two readings agreed.
    Changing,
}

/// The result of looking at one reading.
pub(crate) struct Look<T> {
    pub value: T,
    /// Whether it shows something that a reroute could have caused.
    pub is_suspect: bool,
}

impl Pipeline {
    pub fn read_routes<T>(
        &mut self,
        look: impl Fn(&Fabric, &ForwardingTables) -> Look<T>,
    ) -> Result<Tables<T>, Interrupt> {
        let mut last = None;
        for reading in 1..=MAX_READINGS {
            if reading > 1 {
                self.rediscover_after(PAUSE)?;
            }
            let mut fabric = self.outline();
            Arc::make_mut(&mut fabric.measurements).tables = Some(self.read_port_tables(false)?);
            let tables = self.sweeper.read_tables(&fabric.topology)?;
            let digests: Vec<u64> = tables.values().map(ForwardingTable::digest).collect();
            let this = Some((fabric.topology.clone(), digests));
            let Look { value, is_suspect } = look(&fabric, &tables);
            if !is_suspect || this == last {
                return Ok(Tables::Settled(value));
            }
            last = this;
        }
        Ok(Tables::Changing)
    }

    /// The topology and the subnet managers, with all that an audit needs.
    pub fn audit(&mut self) -> Result<Fabric, Interrupt> {
        let mut fabric = self.describe()?;
        Arc::make_mut(&mut fabric.measurements).tables = Some(self.read_port_tables(true)?);
        Ok(fabric)
    }

    /// Each switch's way of routing is read if the config allows NVIDIA's attributes.
    pub(super) fn read_port_tables(
        &mut self,
        of_ports: bool,
    ) -> Result<Arc<ByPort<PortTables>>, Interrupt> {
        let routing = self.context.config.phy.enabled;
        let topology = self.topology().clone();
        let tables = self
            .sweeper
            .read_port_tables(&topology, TableScope { of_ports, routing })?;
        Ok(Arc::new(tables))
    }

    fn rediscover_after(&mut self, pause: Duration) -> Result<(), Interrupt> {
        let until = self.now() + pause;
        self.sweeper.session.wait(until)?;
        self.start_discovery();
        let discovered = self.sweeper.session.discover()?;
        self.adopt(discovered)
    }
}
