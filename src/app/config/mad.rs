//! The `[mad]` section: how management datagrams are sent.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{
    input::values::{Bounded, PmaWindow, Retries, SmpWindow, Timeout},
    mad::{MKey, engine::EngineOptions, host::PmaAddressing},
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MadConfig {
    pub timeout: Timeout,
    pub retries: Retries,
    /// The most subnet management packets in flight.
    pub smp_window: SmpWindow,
    /// The most requests for counters in flight.
    pub pma_window: PmaWindow,
    /// Holds the one M_Key of the whole fabric.
    pub m_key_file: Option<PathBuf>,
    /// Only FabricMon's file holds the key itself.
    #[serde(skip)]
    pub m_key: MKey,
    /// OpenSM's file of each port's own M_Key.
    pub guid2mkey: Option<PathBuf>,
    /// OpenSM's file of which port is cabled to which.
    pub neighbors: Option<PathBuf>,
    /// The partition in which counters are asked for.
    pub pkey: Option<Bounded<1, 0xFFFF>>,
    /// The service level on which they are.
    pub sl: Bounded<0, 15>,
}

impl Default for MadConfig {
    fn default() -> Self {
        let engine = EngineOptions::default();
        Self {
            timeout: Timeout(engine.timeout),
            retries: Bounded(engine.retries),
            smp_window: Bounded(engine.smp_window as u32),
            pma_window: Bounded(engine.pma_window as u32),
            m_key_file: None,
            m_key: MKey::default(),
            guid2mkey: None,
            neighbors: None,
            pkey: None,
            sl: Bounded(0),
        }
    }
}

impl MadConfig {
    pub fn engine(&self) -> EngineOptions {
        EngineOptions {
            timeout: self.timeout.get(),
            retries: self.retries.get(),
            smp_window: self.smp_window.get() as usize,
            pma_window: self.pma_window.get() as usize,
        }
    }

    pub fn addressing(&self) -> PmaAddressing {
        PmaAddressing {
            pkey: self.pkey.map(|pkey| pkey.get() as u16),
            sl: self.sl.get() as u8,
        }
    }
}
