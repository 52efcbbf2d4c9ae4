//! A cabling plan, turned into the topology that it asks for.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::plan_names::Directory;
use crate::{
    input::parse::{PlannedEnd, PlannedLink, Problem},
    model::{Guid, Node, NodeKind, Port, PortId, Topology},
};

/// The nodes of the plan, with only its cables. A node that `actual` has keeps its GUID and name.
/// One that it lacks gets a made-up GUID. `directory` must be that of `actual`.
pub(super) fn planned_topology(
    plan: &[PlannedLink],
    actual: &Topology,
    directory: &Directory,
) -> Result<Topology, Problem> {
    let mut builder = Builder {
        actual,
        nodes: BTreeMap::new(),
        made_up_guids: FxHashMap::default(),
        last_made_up_guid: 0,
    };
    for (link, found) in plan.iter().zip(directory.resolve(plan)?) {
        let near = builder.add_node(&link.ends[0], found[0]);
        let far = builder.add_node(&link.ends[1], found[1]);
        builder.add_port(near, far, link)?;
        builder.add_port(far, near, link)?;
    }
    for node in builder.nodes.values_mut() {
        if actual.node(node.guid).is_none()
            && directory.seems_to_be_switch(&node.name, node.ports.len())
        {
            node.kind = NodeKind::Switch;
        }
    }
    Ok(Topology::new(builder.nodes.into_values().collect()))
}

struct Builder<'a> {
    actual: &'a Topology,
    nodes: BTreeMap<Guid, Node>,
    /// The latest node that was made up for each name.
    made_up_guids: FxHashMap<String, Guid>,
    last_made_up_guid: u64,
}

impl Builder<'_> {
    /// Adds the node of that end unless it is there, and returns the end's port. `found` is the
    /// actual node that the end means.
    fn add_node(&mut self, end: &PlannedEnd, found: Option<&Node>) -> PortId {
        let guid = match found {
            Some(node) => {
                self.nodes.entry(node.guid).or_insert_with(|| Node {
                    ports: Vec::new(),
                    remembered_panel: node.panel(),
                    ..node.clone()
                });
                node.guid
            }
            None => self.add_missing_node(end),
        };
        PortId {
            guid,
            port: end.port,
        }
    }

    /// A name that comes again with the same port number means another adapter of that host.
    fn add_missing_node(&mut self, end: &PlannedEnd) -> Guid {
        if let Some(&guid) = self.made_up_guids.get(&end.name)
            && self.nodes[&guid].port(end.port).is_none()
        {
            return guid;
        }
        let guid = self.unused_guid();
        let node = Node {
            name: end.name.clone(),
            ..Node::new(guid, NodeKind::Ca)
        };
        self.nodes.insert(guid, node);
        self.made_up_guids.insert(end.name.clone(), guid);
        guid
    }

    fn unused_guid(&mut self) -> Guid {
        loop {
            self.last_made_up_guid += 1;
            let guid = Guid::from(self.last_made_up_guid);
            if self.actual.node(guid).is_none() {
                return guid;
            }
        }
    }

    /// Adds the port `near`, cabled to `far`. A plan may repeat a link, but not contradict itself.
    fn add_port(&mut self, near: PortId, far: PortId, link: &PlannedLink) -> Result<(), Problem> {
        let node = self
            .nodes
            .get_mut(&near.guid)
            .expect("`add_node` has added it");
        let port = Port {
            number: near.port,
            remote: Some(far),
            width: link.width,
            speed: link.speed,
            ..Port::default()
        };
        match node.port(near.port) {
            None => {
                let position = node.ports.partition_point(|port| port.number < near.port);
                node.ports.insert(position, port);
                Ok(())
            }
            Some(earlier) if *earlier == port && near != far => Ok(()),
            Some(_) => {
                let message = format!(
                    "{} port {} already has another cable or rate in the plan",
                    node.name, near.port
                );
                Err(Problem::new(link.line, message))
            }
        }
    }
}
