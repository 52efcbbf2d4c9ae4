//! Following the switches' linear forwarding tables from one port to a LID, as `ibtracert` does.

use super::{Interrupt, Path, PathFailure, Session, end_port::EndPort};
use crate::{
    mad::{SmpQuery, SwitchInfo, forwarding_port},
    model::{End, Lid, Node, PortId, PortRef, Topology},
};

/// Why following stops before the packet has arrived.
#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(transparent)]
    Failed(#[from] PathFailure),
    #[error(transparent)]
    Interrupted(#[from] Interrupt),
}

struct Follower<'a> {
    session: &'a mut Session,
    end_ports: &'a [EndPort],
    topology: &'a Topology,
    destination: Lid,
    exits: Vec<PortId>,
}

/// `start` is an end node's port, or any port of a switch.
pub(super) fn follow(
    session: &mut Session,
    end_ports: &[EndPort],
    topology: &Topology,
    start: PortId,
    destination: Lid,
) -> Result<Path, Interrupt> {
    let mut follower = Follower {
        session,
        end_ports,
        topology,
        destination,
        exits: Vec::new(),
    };
    let failure = match follower.go_from(start) {
        Ok(()) => None,
        Err(Stop::Failed(failure)) => Some(failure),
        Err(Stop::Interrupted(interrupt)) => return Err(interrupt),
    };
    Ok(Path {
        exits: follower.exits,
        failure,
    })
}

impl Follower<'_> {
    fn go_from(&mut self, start: PortId) -> Result<(), Stop> {
        let mut next = start;
        loop {
            let found = self.topology.find_port(next);
            let here = found.ok_or(PathFailure::NodeNotFound)?;
            let guid = here.node.guid;
            if here.node.is_switch() && self.exits.iter().any(|exit| exit.guid == guid) {
                return Err(PathFailure::Loop(End::node(here.node)).into());
            }
            if here.port.owns_lid(self.destination) {
                return Ok(());
            }
            let port = self.exit_from(here)?;
            next = peer_beyond(here.node, port)?;
            self.exits.push(PortId { guid, port });
        }
    }

    /// The port by which the packet leaves the node that it is at.
    fn exit_from(&mut self, here: PortRef) -> Result<u8, Stop> {
        let port_0 = PortId::whole_node(here.node.guid);
        match self.end_ports.iter().find(|end_port| end_port.id == port_0) {
            Some(switch) => self.look_up(switch, here.node),
            // An end node sends the packet, but forwards none.
            None if self.exits.is_empty() => Ok(here.port.number),
            None => Err(Stop::Failed(PathFailure::WrongNode {
                node: End::node(here.node),
                lid: self.destination,
            })),
        }
    }

    /// Reads the destination's entry in a switch's table.
    fn look_up(&mut self, end_port: &EndPort, node: &Node) -> Result<u8, Stop> {
        let lid = self.destination;
        let switch = End::node(node);
        // Entries above the top of the table can be read, but the switch does not use them.
        if let Ok(reply) = self.session.ask(end_port.ask(0, SmpQuery::SwitchInfo))? {
            let top_lid = SwitchInfo::decode(&reply).top_lid;
            if top_lid < lid.get() {
                return Err(PathFailure::AboveTable { switch, top_lid }.into());
            }
        }
        let order = end_port.ask(0, SmpQuery::Forwarding(lid));
        match self.session.ask(order)? {
            Ok(reply) => match forwarding_port(&reply, lid) {
                // Port 0 is the switch itself, which does not have that LID.
                None | Some(0) => Err(PathFailure::NoRoute { switch, lid }.into()),
                Some(port) => Ok(port),
            },
            Err(failure) => Err(PathFailure::TableUnread { switch, failure }.into()),
        }
    }
}

fn peer_beyond(node: &Node, port: u8) -> Result<PortId, PathFailure> {
    let exit = node.port(port);
    let node = End::node(node);
    let Some(exit) = exit else {
        return Err(PathFailure::InactivePort { node, port });
    };
    let may_be_up = exit.is_up() || exit.state.is_none();
    match exit.remote {
        Some(peer) if exit.is_active() => Ok(peer),
        None if may_be_up => Err(PathFailure::SilentPeer { node, port }),
        _ => Err(PathFailure::InactivePort { node, port }),
    }
}
