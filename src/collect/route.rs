//! Following the switches' forwarding tables.

use super::{Interrupt, Session, survey::Site};
use crate::{
    mad::{SmpQuery, SwitchInfo, forwarding_port},
    model::{End, Lid, Link, PortId, Topology, spelt_enum},
};

spelt_enum! {
    pub(crate) enum Ending { Arrived = "arrived", Loop = "loop", DeadEnd = "dead_end", Unknown = "unknown" }
}

#[derive(Debug)]
pub(crate) struct Path {
    /// Each port that the packet leaves by.
    pub exits: Vec<PortId>,
    pub ending: Ending,
    /// Why it did not arrive.
    pub error: Option<String>,
}

impl Path {
    /// Each with its sender first.
    pub fn links<'a>(&self, topology: &'a Topology) -> impl Iterator<Item = Link<'a>> + Clone {
        self.exits.iter().filter_map(|&exit| topology.link(exit))
    }
}

/// `start` is an end node's port, or any port of a switch.
pub(super) fn follow(
    session: &mut Session,
    sites: &[Site],
    topology: &Topology,
    start: PortId,
    lid: Lid,
) -> Result<Path, Interrupt> {
    let (mut exits, mut at) = (Vec::<PortId>::new(), start);
    let (ending, error) = loop {
        let Some((node, port)) = topology.port(at) else {
            break (Ending::Unknown, "the node was not found".to_owned());
        };
        let (name, is_goal) = (End::node(node), port.owns_lid(lid));
        if exits
            .iter()
            .any(|exit| exit.guid == at.guid && node.is_switch())
        {
            break (Ending::Loop, format!("the route comes back to {name}"));
        }
        let exit = match sites
            .iter()
            .find(|site| site.id == PortId { port: 0, ..at })
        {
            _ if is_goal => {
                return Ok(Path {
                    exits,
                    ending: Ending::Arrived,
                    error: None,
                });
            }
            None if exits.is_empty() => at.port,
            None => {
                break (
                    Ending::DeadEnd,
                    format!("the route leads to {name}, which does not have LID {lid}"),
                );
            }
            Some(site) => match session
                .ask(site.ask(0, SmpQuery::SwitchInfo))?
                .map(|reply| SwitchInfo::decode(&reply).top_lid)
            {
                Ok(top) if top < lid.get() => {
                    break (Ending::DeadEnd, format!("{name} routes no LID above {top}"));
                }
                _ => match session
                    .ask(site.ask(0, SmpQuery::Forwarding(lid)))?
                    .map(|reply| forwarding_port(&reply, lid))
                {
                    Ok(Some(exit @ 1..)) => exit,
                    Ok(_) => break (Ending::DeadEnd, format!("{name} has no route to LID {lid}")),
                    Err(failure) => {
                        break (
                            Ending::Unknown,
                            format!("cannot read the table of {name}: {failure}"),
                        );
                    }
                },
            },
        };
        match node.port(exit).map(|port| {
            (
                port.remote,
                port.is_active(),
                port.is_up() || port.state.is_none(),
            )
        }) {
            Some((Some(peer), true, _)) => exits.push(PortId {
                port: exit,
                ..std::mem::replace(&mut at, peer)
            }),
            Some((None, _, true)) => {
                break (
                    Ending::Unknown,
                    format!("nothing answers beyond {name} port {exit}"),
                );
            }
            _ => {
                break (
                    Ending::DeadEnd,
                    format!("the route leaves {name} by port {exit}, which is not active"),
                );
            }
        }
    };
    Ok(Path {
        exits,
        ending,
        error: Some(error),
    })
}
