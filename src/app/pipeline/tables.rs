//! Reading an audit's tables, and the forwarding tables until what they show can be believed.
//!
//! While a subnet manager reroutes, some switches have the old routes and some the new, and the
//! cables may no longer be those that were discovered. So a fault counts only when two readings in a
//! row agree, each with a discovery of its own.

use std::sync::Arc;
use std::time::Duration;

use super::Pipeline;
use crate::collect::TableScope;
use crate::{
    collect::Interrupt,
    model::{Fabric, ForwardingTable, ForwardingTables},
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
            let fabric = self.with_port_tables(self.outline(), false)?;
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
        let fabric = self.describe()?;
        self.with_port_tables(fabric, true)
    }

    /// Each switch's way of routing is read if the config allows NVIDIA's attributes.
    fn with_port_tables(
        &mut self,
        mut fabric: Fabric,
        of_ports: bool,
    ) -> Result<Fabric, Interrupt> {
        let routing = self.context.config.phy.enabled;
        let scope = TableScope { of_ports, routing };
        let tables = self.sweeper.read_port_tables(&fabric.topology, scope)?;
        Arc::make_mut(&mut fabric.measurements).tables = Some(Arc::new(tables));
        Ok(fabric)
    }

    fn rediscover_after(&mut self, pause: Duration) -> Result<(), Interrupt> {
        let until = self.now() + pause;
        self.sweeper.session.wait(until)?;
        self.start_discovery();
        let discovered = self.sweeper.session.discover()?;
        self.adopt(discovered)
    }
}
