//! A second chance, over another path, for a node that fell silent during discovery.

use super::notes::{Notes, Visit};
use crate::{
    mad::{Route, engine::Order},
    model::{Failure, PortId},
};

/// Each costs a full timeout, and with a wrong M_Key each try sends the subnet manager a trap.
const MAX_ROUTES: usize = 3;

struct Detour {
    visit: usize,
    route: Route,
}

/// Asks each silent end port again what it failed to answer, if another route leads to it.
pub(super) fn try_other_routes(notes: &mut Notes, orders: &mut Vec<Order>) {
    // All are chosen first, since a visit stops counting as silent once it is asked again.
    let mut detours = Vec::new();
    for (index, visit) in notes.visits.iter().enumerate() {
        if is_silent(visit)
            && let Some(route) = shortest_untried_route(notes, visit)
        {
            detours.push(Detour {
                visit: index,
                route,
            });
        }
    }

    for detour in detours {
        let visit = &mut notes.visits[detour.visit];
        let abandoned = std::mem::replace(&mut visit.end_port.route, detour.route);
        visit.abandoned_routes.push(abandoned);
        for failed in visit.failed.drain(..) {
            orders.push(visit.end_port.ask(detour.visit, failed.query));
        }
        notes.probe_unlinked_ports(detour.visit, orders);
    }
}

fn is_silent(visit: &Visit) -> bool {
    let mut failed = visit.failed.iter();
    failed.any(|failed| failed.failure == Failure::TimedOut)
}

fn tried_routes(visit: &Visit) -> impl Iterator<Item = &Route> {
    visit.abandoned_routes.iter().chain([&visit.end_port.route])
}

fn shortest_untried_route(notes: &Notes, visit: &Visit) -> Option<Route> {
    let found = &notes.nodes[visit.node];
    if found.has_duplicate_guid || tried_routes(visit).count() >= MAX_ROUTES {
        return None;
    }
    let ports = found.node.ports.iter();
    ports
        // Any port leads to a switch, but only its own to a port of an adapter.
        .filter(|port| found.node.is_switch() || port.number == visit.end_port.id.port)
        .filter_map(|port| route_through(notes, port.remote?))
        .filter(|route| !tried_routes(visit).any(|tried| route.starts_with(tried)))
        .min_by_key(|route| route.hops().len())
}

/// The route that leaves a neighbour by that port, if the neighbour is a switch that answers.
fn route_through(notes: &Notes, exit: PortId) -> Option<Route> {
    let neighbor = &notes.nodes[notes.node_index(exit.guid)?];
    let way_in = &notes.visits[neighbor.first_visit];
    if !neighbor.node.is_switch() || is_silent(way_in) {
        return None;
    }
    way_in.end_port.route.then(exit.port)
}
