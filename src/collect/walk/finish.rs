//! From the walk's notes to a topology and its gaps.

use std::time::Duration;

use super::Walk;
use crate::{
    collect::{Survey, causes::twin_error},
    mad::{
        SmpQuery,
        engine::{Failure, PortLost},
    },
    model::{Gap, GapKind, PhysState, PortId, Topology},
};

impl Walk {
    pub fn finish(mut self, duration: Duration) -> Result<Survey, PortLost> {
        if let Some(failure) = self.start_failure {
            let hint = if failure == Failure::TimedOut {
                "; if the fabric has an M_Key, give --m-key-file"
            } else {
                ""
            };
            return Err(PortLost(format!(
                "the local port does not answer SMPs ({failure}){hint}"
            )));
        }
        self.drop_links_to_down_ports();
        let mut gaps = self.gaps();
        gaps.sort();
        gaps.dedup_by_key(|gap| (gap.guid, gap.port, gap.what));

        let sites = self.visits.into_iter().map(|mut visit| {
            visit.site.has_twin = self.found[visit.node].has_twin;
            visit.site
        });
        let sites = sites.collect();
        let mut nodes: Vec<_> = self.found.into_iter().map(|found| found.node).collect();
        nodes.iter_mut().for_each(|node| node.rename(None));
        Ok(Survey {
            topology: Topology::new(nodes),
            sites,
            gaps,
            duration,
            head_start: None,
        })
    }

    /// A probe and a PortInfo are answered at different moments, or by different twins.
    fn drop_links_to_down_ports(&mut self) {
        let ports = self
            .found
            .iter()
            .flat_map(|found| found.node.ports.iter().map(|port| (&found.node, port)));
        let contradicted: Vec<_> = ports
            .filter(|(_, port)| {
                port.phys_state
                    .is_some_and(|state| state != PhysState::LinkUp)
            })
            .filter_map(|(node, port)| Some((node.port_id(port), port.remote?)))
            .collect();
        for (down, peer) in contradicted {
            self.set_remote(down, None);
            self.set_remote(peer, None);
            self.unlinked.insert(peer, twin_error(down.guid));
        }
    }

    fn gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for visit in &self.visits {
            let guid = visit.site.id.guid;
            gaps.extend(visit.failed.iter().map(|(query, failure)| match *query {
                SmpQuery::PortInfo { port, .. } => {
                    Gap::at(PortId { guid, port }, GapKind::Port, failure.clone())
                }
                _ => Gap::at(PortId { guid, port: 0 }, GapKind::Node, failure.clone()),
            }));
        }
        for node in self.found.iter().map(|found| &found.node) {
            for id in node
                .ports
                .iter()
                .filter(|port| port.is_up() && port.remote.is_none())
                .map(|port| node.port_id(port))
            {
                let error = self
                    .unlinked
                    .get(&id)
                    .map_or("changed during discovery", String::as_str);
                gaps.push(Gap::at(id, GapKind::Peer, error));
            }
        }
        gaps
    }
}
