//! Makes a fabric from what the lines of a text format say, with a warning where they disagree.
//!
//! A parser calls `define` for each line that is a node's own, and `link` for each link. A file
//! lists a link at both of its ends, so the ends are joined only in `finish`, once all are known.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    contents::{Dialect, Saved},
    mention::{LinkMention, Mention, StatedRate},
};
use crate::{
    input::parse::Problem,
    model::{
        Fabric, FileFlaw, Gap, GapKind, Guid, Lid, LinkModes, Node, NodeKind, Port, PortId,
        Topology, printable, sorted_gaps,
    },
};

// These bound the memory that a wrong file can take. A real subnet has at most 49,151 LIDs.
const MAX_NODES: usize = 1 << 18;
const MAX_PORTS: usize = 1 << 22;

/// A node, as far as the lines so far describe it.
struct Draft {
    node: Node,
    /// The first line that mentions it.
    first_line: usize,
    /// Its place among the nodes that have lines of their own. `None` if only its peers name it.
    rank: Option<usize>,
    /// If it is a switch, the LID and LMC that all its ports share.
    lid: Option<Lid>,
    lmc: u8,
}

impl Draft {
    /// Adds what is new. Of two values for one thing, the first counts.
    fn merge(&mut self, mention: &Mention) {
        if self.node.description.is_none() {
            self.node.description = mention.description.map(printable);
        }
        self.lid = self.lid.or(mention.lid);
        self.lmc = self.lmc.max(mention.lmc);
        if mention.id.port == 0 {
            return;
        }
        let port = self.port_or_new(mention.id.port);
        port.guid = port.guid.or(mention.port_guid);
        port.lid = port.lid.or(mention.lid);
        port.lmc = port.lmc.max(mention.lmc);
        port.width = port.width.or(mention.rate.width);
        port.speed = port.speed.or(mention.rate.speed);
        let supported = mention
            .could_be
            .map(|it| LinkModes::new([it.width], [it.speed]));
        port.supported = port.supported.or(supported);
        port.state = port.state.or(mention.state);
        port.phys_state = port.phys_state.or(mention.phys_state);
    }

    fn port_or_new(&mut self, number: u8) -> &mut Port {
        let ports = &mut self.node.ports;
        let position = match ports.binary_search_by_key(&number, |port| port.number) {
            Ok(position) => position,
            Err(position) => {
                ports.insert(position, unknown_port(number));
                position
            }
        };
        &mut ports[position]
    }

    /// The most ports that its node can end up with.
    fn port_count(&self) -> usize {
        let stated = self.node.port_count.unwrap_or(0);
        self.node.ports.len().max(stated.into())
    }

    fn into_node(self) -> Node {
        let mut node = self.node;
        node.rename(None);
        if !node.is_switch() {
            // An adapter without a link has no line for a port, and most outputs go by ports.
            if node.ports.is_empty() {
                node.ports.push(unknown_port(1));
            }
            return node;
        }
        // A file leaves out the ports that have no link, but a switch has them all.
        let unlisted: Vec<Port> = (1..=node.port_count.unwrap_or(0))
            .filter(|&number| node.port(number).is_none())
            .map(unknown_port)
            .collect();
        node.ports.extend(unlisted);
        for port in &mut node.ports {
            port.guid = Some(node.guid);
            port.lid = self.lid;
            port.lmc = self.lmc;
        }
        node
    }
}

fn unknown_port(number: u8) -> Port {
    Port {
        number,
        ..Port::default()
    }
}

/// A line's claim that its own port, `near`, is cabled to `far`.
struct Claim<'a> {
    line: usize,
    near: PortId,
    far: Mention<'a>,
}

pub(super) struct Builder<'a> {
    dialect: Dialect,
    drafts: FxHashMap<Guid, Draft>,
    claims: Vec<Claim<'a>>,
    /// How often `define` has been called.
    definitions: usize,
    problems: Vec<Problem>,
    gaps: Vec<Gap>,
    /// The switch whose record the file ends in. If the file is cut off, that record may be too.
    pub last_switch: Option<Guid>,
    /// The node that the file was made on.
    pub origin: Option<Guid>,
    /// The directed routes from `origin` that got no answer, each as the ports that it leaves by.
    pub unanswered_routes: Vec<Vec<u8>>,
}

impl<'a> Builder<'a> {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            drafts: FxHashMap::default(),
            claims: Vec::new(),
            definitions: 0,
            problems: Vec::new(),
            gaps: Vec::new(),
            last_switch: None,
            origin: None,
            unanswered_routes: Vec::new(),
        }
    }

    pub fn warn(&mut self, line: usize, message: impl AsRef<str>) {
        let message = printable(message.as_ref());
        self.problems.push(Problem::new(line, message));
    }

    pub fn add_gap(&mut self, id: PortId, what: GapKind, flaw: FileFlaw) {
        self.gaps.push(Gap::at(id, what, flaw));
    }

    pub fn add_node_gap(&mut self, guid: Guid, flaw: FileFlaw) {
        self.add_gap(PortId::whole_node(guid), GapKind::Node, flaw);
    }

    pub fn node(&self, guid: Guid) -> Option<&Node> {
        self.drafts.get(&guid).map(|draft| &draft.node)
    }

    /// Whether the node is known, and no line has given it a port.
    pub fn has_no_ports(&self, guid: Guid) -> bool {
        self.node(guid).is_some_and(|node| node.ports.is_empty())
    }

    /// Takes in a line of the node's own. `None` if the line cannot be used.
    pub fn define(&mut self, line: usize, mention: Mention) -> Option<&mut Node> {
        self.definitions += 1;
        let rank = self.definitions;
        let draft = self.merge(line, &mention)?;
        draft.rank.get_or_insert(rank);
        Some(&mut draft.node)
    }

    /// Takes in a line of the near end's own.
    pub fn link(&mut self, line: usize, link: LinkMention<'a>) {
        if link.near.id == link.far.id {
            self.warn(line, "skipped; it cables a port to itself");
        } else if self.define(line, link.near).is_some() {
            self.claims.push(Claim {
                line,
                near: link.near.id,
                far: link.far,
            });
        }
    }

    /// `name` becomes the fabric's.
    pub fn finish(mut self, name: &str) -> Result<Saved, Problem> {
        self.join_links();
        self.add_gaps_for_unanswered_routes();
        if self.last_switch.is_some_and(|guid| self.has_no_ports(guid)) {
            self.suspect_cut();
        }
        self.check_size()?;

        let drafts = self.take_drafts_in_file_order();
        self.report_nodes_without_records(&drafts);
        let order = drafts.iter().map(|draft| draft.node.guid).collect();
        let topology = Topology::new(drafts.into_iter().map(Draft::into_node).collect());
        self.gaps.retain(|gap| topology.node(gap.guid).is_some());
        self.problems.sort_by_key(|problem| problem.line);
        let fabric = Fabric {
            gaps: sorted_gaps(self.gaps),
            ..Fabric::new(name.to_owned(), Arc::new(topology))
        };
        Ok(Saved {
            dialect: self.dialect,
            host: String::new(),
            fabrics: vec![fabric],
            order,
            problems: self.problems,
        })
    }

    /// Adds a mention to its node's draft. `None` if they disagree, or there are too many nodes.
    fn merge(&mut self, line: usize, mention: &Mention) -> Option<&mut Draft> {
        let guid = mention.id.guid;
        let kind = mention.kind;
        if self.node(guid).is_some_and(|node| node.kind != kind) {
            let message = format!("skipped; another line gives {guid} another type");
            self.warn(line, message);
            return None;
        }
        if self.drafts.len() > MAX_NODES {
            return None;
        }
        let has_node_guids = matches!(
            self.dialect,
            Dialect::Dump | Dialect::SubnetList | Dialect::DbCsv
        );
        let draft = self.drafts.entry(guid).or_insert_with(|| Draft {
            node: Node {
                guid_is_port: !has_node_guids && kind != NodeKind::Switch,
                ..Node::new(guid, kind)
            },
            first_line: line,
            rank: None,
            lid: None,
            lmc: 0,
        });
        draft.merge(mention);
        Some(draft)
    }

    fn port(&self, id: PortId) -> Option<&Port> {
        self.node(id.guid)?.port(id.port)
    }

    fn port_mut(&mut self, id: PortId) -> Option<&mut Port> {
        let node = &mut self.drafts.get_mut(&id.guid)?.node;
        let position = node.port_position(id.port)?;
        Some(&mut node.ports[position])
    }

    /// A port's own line counts first, and its peer's fills in the rest.
    fn join_links(&mut self) {
        let mut claims = std::mem::take(&mut self.claims);
        claims.retain(|claim| self.join_near_end(claim));
        for claim in &claims {
            self.join_far_end(claim);
        }
    }

    /// Returns whether the claim stands, which it does unless an earlier one gave another peer.
    fn join_near_end(&mut self, claim: &Claim) -> bool {
        let Some(port) = self.port_mut(claim.near) else {
            return true;
        };
        let peer = *port.remote.get_or_insert(claim.far.id);
        let stands = peer == claim.far.id;
        if !stands {
            self.report_other_peer(claim.line, claim.near, peer);
        }
        stands
    }

    fn join_far_end(&mut self, claim: &Claim) {
        let Claim { line, near, far } = *claim;
        let Some(draft) = self.merge(line, &far) else {
            if let Some(port) = self.port_mut(near) {
                port.remote = None;
            }
            self.add_gap(near, GapKind::Peer, FileFlaw::Contradiction);
            return;
        };
        let has_own_record = draft.rank.is_some();
        let port = draft.port_or_new(far.id.port);
        match port.remote {
            None => {
                port.remote = Some(near);
                if has_own_record {
                    self.report_missing_line(line, far.id);
                }
            }
            Some(other) if other != near => self.report_other_peer(line, far.id, other),
            Some(_) => {
                let own_rate = StatedRate {
                    width: port.width,
                    speed: port.speed,
                };
                // Both ends' lines come here, and one warning is enough.
                if near < far.id && far.rate != own_rate {
                    self.warn(
                        line,
                        "the line of the other end gives this link another rate; the slower counts",
                    );
                }
            }
        }
    }

    fn report_other_peer(&mut self, line: usize, id: PortId, peer: PortId) {
        let message = format!(
            "another line cables {} port {} to {} port {}",
            id.guid, id.port, peer.guid, peer.port
        );
        self.warn(line, message);
        self.add_gap(id, GapKind::Peer, FileFlaw::Contradiction);
    }

    fn report_missing_line(&mut self, line: usize, id: PortId) {
        let message = format!(
            "{} port {} has no line for this link; is the file cut off?",
            id.guid, id.port
        );
        self.warn(line, message);
        self.add_gap(id, GapKind::Port, FileFlaw::NoLine);
        self.suspect_cut();
    }

    fn report_nodes_without_records(&mut self, drafts: &[Draft]) {
        for draft in drafts.iter().filter(|draft| draft.rank.is_none()) {
            let guid = draft.node.guid;
            let message = format!("{guid} is named here, but has no record of its own");
            self.warn(draft.first_line, message);
            self.add_node_gap(guid, FileFlaw::NoRecord);
            self.suspect_cut();
        }
    }

    /// Something is missing, so the last switch's unlisted ports may have links after all.
    fn suspect_cut(&mut self) {
        if let Some(guid) = self.last_switch.take() {
            self.add_node_gap(guid, FileFlaw::MaybeCutOff);
        }
    }

    fn add_gaps_for_unanswered_routes(&mut self) {
        for route in std::mem::take(&mut self.unanswered_routes) {
            let Some(exit) = self.last_exit_of(&route) else {
                continue;
            };
            let has_peer = self.port(exit).is_some_and(|port| port.remote.is_some());
            if !has_peer {
                self.add_gap(exit, GapKind::Peer, FileFlaw::NoAnswer);
            }
        }
    }

    /// The last port that a directed route leaves by, if the file's links lead that far.
    fn last_exit_of(&self, route: &[u8]) -> Option<PortId> {
        let (&last_port, earlier_ports) = route.split_last()?;
        let mut guid = self.origin?;
        for &port in earlier_ports {
            guid = self.port(PortId { guid, port })?.remote?.guid;
        }
        Some(PortId {
            guid,
            port: last_port,
        })
    }

    /// Refuses a file with too many nodes or ports, or with none.
    fn check_size(&self) -> Result<(), Problem> {
        let port_count: usize = self.drafts.values().map(Draft::port_count).sum();
        if self.drafts.len() > MAX_NODES || port_count > MAX_PORTS {
            let message = format!("it is over the limit of {MAX_NODES} nodes or {MAX_PORTS} ports");
            return Err(Problem::new(1, message));
        }
        if self.drafts.is_empty() {
            let first_problem = self.problems.first().cloned();
            return Err(first_problem.unwrap_or_else(|| Problem::new(1, "it holds no node")));
        }
        Ok(())
    }

    /// The nodes that have no record of their own come last.
    fn take_drafts_in_file_order(&mut self) -> Vec<Draft> {
        let mut drafts: Vec<Draft> = std::mem::take(&mut self.drafts).into_values().collect();
        drafts.sort_by_key(|draft| {
            let rank = draft.rank.unwrap_or(usize::MAX);
            (rank, draft.first_line, draft.node.guid)
        });
        drafts
    }
}
