//! From what the lines of a text format claim to a fabric, with a warning where they disagree.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Dialect, Saved};
use crate::{
    input::parse::Problem,
    model::{
        Fabric, Gap, GapKind, Guid, Lid, Node, NodeKind, Port, PortId, Speed, Topology, Width,
        printable,
    },
};

/// A subnet has 49,151 LIDs.
const MAX_NODES: usize = 1 << 18;
const MAX_PORTS: usize = 1 << 22;

/// What one line says of one port.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mention<'a> {
    pub id: PortId,
    pub kind: NodeKind,
    pub description: Option<&'a str>,
    pub port_guid: Option<Guid>,
    pub lid: Option<Lid>,
    pub lmc: u8,
    pub rate: (Option<Width>, Option<Speed>),
}

impl Mention<'_> {
    pub fn new(guid: Guid, port: u8, kind: NodeKind) -> Self {
        Self {
            id: PortId { guid, port },
            kind,
            description: None,
            port_guid: None,
            lid: None,
            lmc: 0,
            rate: (None, None),
        }
    }
}

struct Draft {
    node: Node,
    first_line: usize,
    /// Among the nodes that have lines of their own.
    rank: Option<usize>,
    /// A switch's LID and LMC.
    address: (Option<Lid>, u8),
}

#[derive(Default)]
pub(super) struct Builder<'a> {
    drafts: FxHashMap<Guid, Draft>,
    /// Each link as a port's own line has it.
    claims: Vec<(usize, PortId, Mention<'a>)>,
    defined: usize,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
    /// The switch whose record the file ends in.
    pub last_switch: Option<Guid>,
    pub has_port_guids_only: bool,
    /// The node that the file was made on, and the routes from it that got no answer.
    pub start: Option<Guid>,
    pub dead_routes: Vec<Vec<u8>>,
}

/// The number of an external port.
pub(super) fn port_number(text: &str) -> Option<u8> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| (1..=254).contains(number))
}

impl<'a> Builder<'a> {
    pub fn warn(&mut self, line: usize, message: impl AsRef<str>) {
        self.problems
            .push(Problem::new(line, printable(message.as_ref())));
    }

    pub fn node(&mut self, guid: Guid) -> Option<&mut Node> {
        self.drafts.get_mut(&guid).map(|draft| &mut draft.node)
    }

    /// Adds what is new. Port 0 stands for the node alone.
    fn note(&mut self, line: usize, mention: Mention) -> Option<&mut Draft> {
        let Mention { id, kind, .. } = mention;
        if self
            .drafts
            .get(&id.guid)
            .is_some_and(|draft| draft.node.kind != kind)
        {
            self.warn(
                line,
                format!("skipped; another line gives {} another type", id.guid),
            );
            return None;
        }
        if self.drafts.len() > MAX_NODES {
            return None;
        }
        let guid_is_port = self.has_port_guids_only && kind != NodeKind::Switch;
        let draft = self.drafts.entry(id.guid).or_insert_with(|| Draft {
            node: Node {
                guid_is_port,
                ..Node::new(id.guid, kind)
            },
            first_line: line,
            rank: None,
            address: (None, 0),
        });
        let node = &mut draft.node;
        node.description = node
            .description
            .take()
            .or_else(|| mention.description.map(printable));
        draft.address = (
            draft.address.0.or(mention.lid),
            draft.address.1.max(mention.lmc),
        );
        if id.port != 0 {
            let position = node.ports.partition_point(|port| port.number < id.port);
            if node.port(id.port).is_none() {
                node.ports.insert(
                    position,
                    Port {
                        number: id.port,
                        ..Port::default()
                    },
                );
            }
            let port = &mut node.ports[position];
            port.guid = port.guid.or(mention.port_guid);
            (port.lid, port.lmc) = (port.lid.or(mention.lid), port.lmc.max(mention.lmc));
            (port.width, port.speed) =
                (port.width.or(mention.rate.0), port.speed.or(mention.rate.1));
        }
        Some(draft)
    }

    /// For a line of the node's own.
    pub fn define(&mut self, line: usize, mention: Mention) -> Option<&mut Node> {
        self.defined += 1;
        let rank = self.defined;
        let draft = self.note(line, mention)?;
        draft.rank.get_or_insert(rank);
        Some(&mut draft.node)
    }

    pub fn link(&mut self, line: usize, near: Mention, far: Mention<'a>) {
        if near.id == far.id {
            return self.warn(line, "skipped; it cables a port to itself");
        }
        if self.define(line, near).is_some() {
            self.claims.push((line, near.id, far));
        }
    }

    fn port(&mut self, id: PortId) -> Option<&mut Port> {
        let node = self.node(id.guid)?;
        node.port_position(id.port)
            .map(|position| &mut node.ports[position])
    }

    /// A port's own line counts first, and its peer's fills in the rest.
    fn connect(&mut self) {
        let mut claims = std::mem::take(&mut self.claims);
        claims.retain(|&(line, near, far)| {
            match self
                .port(near)
                .map(|port| *port.remote.get_or_insert(far.id))
            {
                Some(first) if first != far.id => {
                    self.contradict(line, near, first);
                    false
                }
                _ => true,
            }
        });
        for (line, near, far) in claims {
            let Some(is_defined) = self.note(line, far).map(|draft| draft.rank.is_some()) else {
                self.port(near)
                    .into_iter()
                    .for_each(|port| port.remote = None);
                self.gaps.push(Gap::at(near, GapKind::Peer, CONTRADICTION));
                continue;
            };
            match self
                .port(far.id)
                .map(|port| (port.remote, *port.remote.get_or_insert(near)))
            {
                Some((_, other)) if other != near => self.contradict(line, far.id, other),
                Some((None, _)) if is_defined => {
                    self.warn(
                        line,
                        format!(
                            "{} port {} has no line for this link; is the file cut off?",
                            far.id.guid, far.id.port
                        ),
                    );
                    self.gaps.push(Gap::at(
                        far.id,
                        GapKind::Port,
                        "the file has no line for it",
                    ));
                    self.suspect_cut();
                }
                Some((Some(_), _))
                    if near < far.id
                        && self
                            .port(far.id)
                            .is_some_and(|port| far.rate != (port.width, port.speed)) =>
                {
                    self.warn(
                        line,
                        "the line of the other end gives this link another rate; the slower counts",
                    );
                }
                _ => {}
            }
        }
    }

    fn suspect_cut(&mut self) {
        self.gaps.extend(self.last_switch.take().map(|guid| {
            Gap::at(
                PortId { guid, port: 0 },
                GapKind::Node,
                "its record may be cut off",
            )
        }));
    }

    fn dead_end(&mut self, route: &[u8]) -> Option<PortId> {
        let (&port, way) = route.split_last()?;
        let guid = way.iter().try_fold(self.start?, |guid, &port| {
            Some(self.port(PortId { guid, port })?.remote?.guid)
        })?;
        Some(PortId { guid, port })
            .filter(|&id| self.port(id).is_none_or(|port| port.remote.is_none()))
    }

    fn contradict(&mut self, line: usize, port: PortId, other: PortId) {
        self.warn(
            line,
            format!(
                "another line cables {} port {} to {} port {}",
                port.guid, port.port, other.guid, other.port
            ),
        );
        self.gaps.push(Gap::at(port, GapKind::Peer, CONTRADICTION));
    }

    pub fn finish(mut self, name: &str, dialect: Dialect) -> Result<Saved, Problem> {
        self.connect();
        for route in std::mem::take(&mut self.dead_routes) {
            let end = self.dead_end(&route);
            self.gaps
                .extend(end.map(|id| Gap::at(id, GapKind::Peer, "ibnetdiscover got no answer")));
        }
        if self
            .last_switch
            .and_then(|guid| self.node(guid))
            .is_some_and(|node| node.ports.is_empty())
        {
            self.suspect_cut();
        }
        let size = |draft: &Draft| {
            draft
                .node
                .ports
                .len()
                .max(draft.node.port_count.unwrap_or(0).into())
        };
        if self.drafts.len() > MAX_NODES
            || self.drafts.values().map(size).sum::<usize>() > MAX_PORTS
        {
            return Err(Problem::new(
                1,
                format!("it is over the limit of {MAX_NODES} nodes or {MAX_PORTS} ports"),
            ));
        }
        if self.drafts.is_empty() {
            return Err(self
                .problems
                .into_iter()
                .next()
                .unwrap_or_else(|| Problem::new(1, "it holds no node")));
        }
        let mut drafts: Vec<_> = std::mem::take(&mut self.drafts).into_values().collect();
        drafts.sort_by_key(|draft| {
            (
                draft.rank.unwrap_or(usize::MAX),
                draft.first_line,
                draft.node.guid,
            )
        });
        for Draft {
            node, first_line, ..
        } in drafts.iter().filter(|draft| draft.rank.is_none())
        {
            self.warn(
                *first_line,
                format!("{} is named here, but has no record of its own", node.guid),
            );
            let whole = |guid| PortId { guid, port: 0 };
            self.gaps.push(Gap::at(
                whole(node.guid),
                GapKind::Node,
                "the file has no record of it",
            ));
            self.suspect_cut();
        }
        let order = drafts.iter().map(|draft| draft.node.guid).collect();
        let mut fabric = Fabric::new(
            name.to_owned(),
            Arc::new(Topology::new(drafts.into_iter().map(complete).collect())),
        );
        self.gaps
            .retain(|gap| fabric.topology.node(gap.guid).is_some());
        fabric.set_gaps(self.gaps);
        self.problems.sort_by_key(|problem| problem.line);
        Ok(Saved {
            dialect,
            host: String::new(),
            fabrics: vec![fabric],
            order,
            problems: self.problems,
        })
    }
}

const CONTRADICTION: &str = "the file contradicts itself";

fn complete(
    Draft {
        mut node, address, ..
    }: Draft,
) -> Node {
    node.rename(None);
    if node.is_switch() {
        let unlisted =
            (1..=node.port_count.unwrap_or(0)).filter(|&number| node.port(number).is_none());
        let unlisted: Vec<_> = unlisted
            .map(|number| Port {
                number,
                ..Port::default()
            })
            .collect();
        node.ports.extend(unlisted);
        node.ports.iter_mut().for_each(|port| {
            (port.guid, port.lid, port.lmc) = (Some(node.guid), address.0, address.1)
        });
    }
    node
}
