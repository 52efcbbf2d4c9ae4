//! Turning the answer to a probe into a link, unless two devices claim one GUID.

use super::Walk;
use crate::{
    collect::causes::twin_error,
    mad::{
        NodeInfo, Route,
        engine::{Failure, Order},
    },
    model::{Guid, PortId},
};

impl Walk {
    pub(super) fn on_probe(
        &mut self,
        near: PortId,
        route: Route,
        answer: Result<NodeInfo, Failure>,
        next: &mut Vec<Order>,
    ) {
        let linked = match answer {
            Err(Failure::Withdrawn) => Ok(()),
            Err(failure) => Err(failure.to_string()),
            Ok(info) if info.arrival_port == 0 => Err(Failure::Malformed.to_string()),
            Ok(info) => self.link(near, route, info, next),
        };
        if let Err(error) = linked {
            self.unlinked.insert(near, error);
        }
    }

    fn link(
        &mut self,
        near: PortId,
        route: Route,
        info: NodeInfo,
        next: &mut Vec<Order>,
    ) -> Result<(), String> {
        let far = PortId {
            guid: info.guid,
            port: info.arrival_port,
        };
        if self.remote(near) == Some(far) {
            return Ok(());
        }
        if self.remote(near).is_some() {
            // Some port's probe named this one as its far end, but had reached another device.
            self.suspect_twin(near.guid, next);
        }
        if self.remote(near).is_some() {
            return Err(twin_error(near.guid));
        }
        match self.by_guid.get(&info.guid).copied() {
            None if self.is_full() => {
                return Err("the fabric has more nodes than a subnet can hold".to_owned());
            }
            None => self.add_node(info, route, next),
            Some(index) => {
                let known = &self.found[index];
                let identity = |info: NodeInfo| (info.kind, info.port_count, info.device_id);
                if known.has_twin
                    || identity(known.info) != identity(info)
                    || far == near
                    || self.remote(far).is_some()
                {
                    self.suspect_twin(info.guid, next);
                    return Err(twin_error(info.guid));
                }
                if self.port(far).is_none() {
                    self.add_visit(index, info, route, next);
                }
            }
        }
        self.set_remote(near, Some(far));
        self.set_remote(far, Some(near));
        Ok(())
    }

    fn remote(&self, id: PortId) -> Option<PortId> {
        self.port(id)?.remote
    }

    pub(super) fn set_remote(&mut self, id: PortId, remote: Option<PortId>) {
        if let Some(port) = self.port_mut(id) {
            port.remote = remote;
        }
    }

    /// A probe that arrives at this GUID may have reached either twin. So a switch keeps only the
    /// link that it was found by, and finds the others itself.
    fn suspect_twin(&mut self, guid: Guid, next: &mut Vec<Order>) {
        let Some(found) = self.by_guid.get(&guid).map(|&index| &mut self.found[index]) else {
            return;
        };
        if std::mem::replace(&mut found.has_twin, true) || !found.node.is_switch() {
            return;
        }
        let visit = found.first_visit;
        let doubtful = found
            .node
            .ports
            .iter_mut()
            .filter(|port| port.number != found.info.arrival_port);
        for far in doubtful
            .filter_map(|port| port.remote.take())
            .collect::<Vec<_>>()
        {
            self.set_remote(far, None);
            self.unlinked.insert(far, twin_error(guid));
        }
        self.probe_again(visit, next);
    }
}
