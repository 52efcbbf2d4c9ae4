//! A second chance for a node that fell silent on one path.

use super::{Visit, Walk};
use crate::mad::{
    Route,
    engine::{Failure, Order},
};

/// Each costs a full timeout, and with a wrong M_Key each try sends the SM a trap.
const MAX_ROUTES: usize = 3;

impl Visit {
    fn is_silent(&self) -> bool {
        self.failed
            .iter()
            .any(|(_, failure)| *failure == Failure::TimedOut)
    }

    fn routes(&self) -> impl Iterator<Item = &Route> {
        self.abandoned_routes.iter().chain([&self.site.route])
    }
}

impl Walk {
    /// Called when nothing is pending, by when every other way in is known.
    pub fn try_other_routes(&mut self, next: &mut Vec<Order>) {
        let silent = (0..self.visits.len()).filter(|&visit| self.visits[visit].is_silent());
        let detours: Vec<_> = silent
            .filter_map(|visit| Some((visit, self.other_route(visit)?)))
            .collect();
        for (index, route) in detours {
            let visit = &mut self.visits[index];
            visit
                .abandoned_routes
                .push(std::mem::replace(&mut visit.site.route, route));
            next.extend(
                visit
                    .failed
                    .drain(..)
                    .map(|(query, _)| visit.site.ask(index, query)),
            );
            self.probe_again(index, next);
        }
    }

    fn other_route(&self, index: usize) -> Option<Route> {
        let visit = &self.visits[index];
        let found = &self.found[visit.node];
        if found.has_twin || visit.routes().count() >= MAX_ROUTES {
            return None;
        }
        let ports = found
            .node
            .ports
            .iter()
            .filter(|port| found.node.is_switch() || port.number == visit.site.id.port);
        ports
            .filter_map(|port| {
                let remote = port.remote?;
                let neighbor = &self.found[*self.by_guid.get(&remote.guid)?];
                let way_in = &self.visits[neighbor.first_visit];
                (neighbor.node.is_switch() && !way_in.is_silent())
                    .then(|| way_in.site.route.then(remote.port))?
            })
            .filter(|route| !visit.routes().any(|tried| route.starts_with(tried)))
            .min_by_key(|route| route.hops().len())
    }
}
