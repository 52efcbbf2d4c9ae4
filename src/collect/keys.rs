//! Which M_Key to send to which port.

use rustc_hash::FxHashMap;

use crate::{
    input::parse::OpenSmPort,
    mad::{MKey, vendor::VsKey},
    model::Guid,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct MKeys {
    /// For every port that has no key of its own.
    pub common: MKey,
    pub by_port_guid: FxHashMap<Guid, MKey>,
    /// The port GUID at the far end, by the near end.
    pub neighbors: FxHashMap<OpenSmPort, Guid>,
    /// The same for NVIDIA's vendor class, which has keys of its own.
    pub common_vs_key: VsKey,
    pub vs_keys: FxHashMap<Guid, VsKey>,
}

impl MKeys {
    pub(super) fn vs_key_of(&self, port_guid: Option<Guid>) -> VsKey {
        let own = port_guid.and_then(|guid| self.vs_keys.get(&guid));
        own.copied().unwrap_or(self.common_vs_key)
    }

    pub(super) fn of(&self, port_guid: Option<Guid>) -> MKey {
        let own = port_guid.and_then(|guid| self.by_port_guid.get(&guid));
        own.copied().unwrap_or(self.common)
    }

    /// The key of whoever is cabled to that port. It is needed before the peer will say who it is.
    pub(super) fn beyond(&self, port_guid: Option<Guid>, number: u8) -> MKey {
        let peer =
            port_guid.and_then(|port_guid| self.neighbors.get(&OpenSmPort { port_guid, number }));
        self.of(peer.copied())
    }
}
