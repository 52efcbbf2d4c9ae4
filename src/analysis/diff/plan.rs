//! A cabling plan, turned into the fabric that it asks for.

use std::{collections::BTreeMap, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Comparison};
use crate::{
    analysis::Structure,
    input::parse::{PlannedEnd, PlannedLink, Problem},
    model::{Fabric, Guid, Node, NodeKind, Port, PortId, Topology},
};

/// Every node under each name that it goes by, in lower case.
struct Directory<'a>(FxHashMap<String, Vec<&'a Node>>);

impl<'a> Directory<'a> {
    fn new(topology: &'a Topology) -> Self {
        let mut names = FxHashMap::<_, Vec<&Node>>::default();
        for node in topology.nodes() {
            let (guid, short_host) = (
                node.guid.to_string(),
                node.host_name().and_then(|name| name.split('.').next()),
            );
            let aliases = [
                Some(node.name.as_str()),
                Some(&guid),
                node.description.as_deref(),
                node.switch_name(),
                node.host_name(),
                short_host,
            ];
            let port_guids: Vec<_> = node
                .ports
                .iter()
                .take(if node.is_switch() { 0 } else { usize::MAX })
                .filter_map(|port| Some(port.guid?.to_string()))
                .collect();
            for alias in aliases
                .into_iter()
                .flatten()
                .chain(port_guids.iter().map(String::as_str))
            {
                let nodes = names.entry(alias.trim().to_lowercase()).or_default();
                nodes.extend(
                    nodes
                        .last()
                        .is_none_or(|last| last.guid != node.guid)
                        .then_some(node),
                );
            }
        }
        Self(names)
    }

    fn candidates(&self, end: &PlannedEnd) -> &[&'a Node] {
        let by_guid = |guid: Option<Guid>| self.0.get(&guid?.to_string());
        let typed = Guid::from_hex(&end.name).filter(|_| end.name.starts_with("0x"));
        // A GUID column only tells apart nodes of one name, or finds one that was renamed.
        match (
            self.0
                .get(&end.name.to_lowercase())
                .or_else(|| by_guid(typed)),
            by_guid(end.guid),
        ) {
            (Some(named), Some(one)) if !named.iter().any(|node| node.guid == one[0].guid) => named,
            (named, one) => one.or(named).map_or(&[], Vec::as_slice),
        }
    }
}

/// The node that each end means, if the fabric has it. A host name means whichever adapter fits.
fn resolve<'a>(
    plan: &[PlannedLink],
    topology: &'a Topology,
) -> Result<Vec<[Option<&'a Node>; 2]>, Problem> {
    let (directory, mut used) = (Directory::new(topology), FxHashSet::default());
    let fitting = |end: &PlannedEnd, other: &PlannedEnd| {
        let is_planned = |id: PortId| {
            id.port == other.port
                && directory
                    .candidates(other)
                    .iter()
                    .any(|node| node.guid == id.guid)
        };
        directory.candidates(end).iter().copied().find(|node| {
            node.port(end.port)
                .and_then(|port| port.remote)
                .is_some_and(is_planned)
        })
    };
    for link in plan {
        for (end, candidates) in link.ends.iter().map(|end| (end, directory.candidates(end))) {
            if candidates.len() > 1 && candidates.iter().any(|node| node.host_name().is_none()) {
                let message = format!(
                    "\"{}\" could be any of {} nodes; give its full name or its GUID",
                    end.name,
                    candidates.len()
                );
                return Err(Problem::new(link.line, message));
            }
        }
    }
    let mut resolved: Vec<_> = plan
        .iter()
        .map(|PlannedLink { ends: [a, b], .. }| [fitting(a, b), fitting(b, a)])
        .collect();
    let ends = || plan.iter().flat_map(|link| &link.ends);
    used.extend(
        resolved
            .iter()
            .flatten()
            .zip(ends())
            .filter_map(|(node, end)| Some(((*node)?.guid, end.port))),
    );
    for (node, end) in resolved
        .iter_mut()
        .flatten()
        .zip(ends())
        .filter(|(node, _)| node.is_none())
    {
        *node = match directory.candidates(end) {
            [only] if only.is_switch() || only.name.trim().eq_ignore_ascii_case(&end.name) => {
                Some(only)
            }
            adapters => adapters
                .iter()
                .copied()
                .find(|node| used.insert((node.guid, end.port))),
        };
    }
    Ok(resolved)
}

/// The rows that name a switch of this fabric.
pub(super) fn rows_about(plan: &[PlannedLink], topology: &Topology) -> Vec<PlannedLink> {
    let directory = Directory::new(topology);
    plan.iter()
        .filter(|link| {
            link.ends
                .iter()
                .flat_map(|end| directory.candidates(end))
                .any(|node| node.is_switch())
        })
        .cloned()
        .collect()
}

/// Each link goes to the fabric that has its nodes. Nothing is said of nodes far from those in the plan.
pub(crate) fn diff_with_plan(
    plan: &[PlannedLink],
    fabrics: &[&Fabric],
) -> Result<Vec<Change>, Problem> {
    let fabrics: Vec<_> = fabrics
        .iter()
        .filter(|fabric| !fabric.is_unreachable())
        .collect();
    let directories: Vec<_> = fabrics
        .iter()
        .map(|fabric| Directory::new(&fabric.topology))
        .collect();
    let home = |link: &PlannedLink| {
        let weight = |directory: &Directory, end| {
            directory
                .candidates(end)
                .first()
                .map_or(0, |node| 1 + 2 * u8::from(node.is_switch()))
        };
        (0..fabrics.len()).max_by_key(|&index| {
            link.ends
                .iter()
                .map(|end| weight(&directories[index], end))
                .sum::<u8>()
        })
    };
    let mut changes = Vec::new();
    for (index, fabric) in fabrics.iter().enumerate() {
        let links: Vec<_> = plan
            .iter()
            .filter(|link| home(link) == Some(index))
            .cloned()
            .collect();
        let old = Fabric::new(String::new(), Arc::new(expected(&links, &fabric.topology)?));
        let structure = Structure::new(&fabric.topology);
        let chassis =
            |guid: Option<Guid>| structure.chassis_of[fabric.topology.node_index(guid?)?];
        let is_of_interest = |change: &Change| {
            let is_backplane = matches!(&change.after[..], [a, rest @ ..] if chassis(a.guid).is_some() && rest.iter().all(|b| chassis(a.guid) == chassis(b.guid)));
            !change.before.is_empty()
                || !is_backplane
                    && change.after.iter().any(|end| {
                        end.guid
                            .is_some_and(|guid| old.topology.node(guid).is_some())
                    })
        };
        changes.extend(
            Comparison {
                old: &old,
                new: fabric,
                is_plan: true,
                changes: Vec::new(),
            }
            .run()
            .into_iter()
            .filter(is_of_interest),
        );
    }
    Ok(changes)
}

fn expected(plan: &[PlannedLink], topology: &Topology) -> Result<Topology, Problem> {
    let (mut nodes, mut made_up) = (BTreeMap::<Guid, Node>::new(), FxHashMap::default());
    let mut spare_guids = (1..)
        .map(Guid)
        .filter(|&guid| topology.node(guid).is_none());
    for (link, found) in plan.iter().zip(resolve(plan, topology)?) {
        let ids = [0, 1].map(|side| {
            let (end, is_taken) = (&link.ends[side], |node: &Node| {
                node.port(link.ends[side].port).is_some()
            });
            let known = made_up
                .get(&end.name)
                .copied()
                .filter(|guid| !is_taken(&nodes[guid]));
            let guid = found[side]
                .map(|node| node.guid)
                .or(known)
                .or_else(|| spare_guids.next())
                .unwrap_or(Guid(0));
            nodes.entry(guid).or_insert_with(|| match found[side] {
                Some(node) => Node {
                    ports: Vec::new(),
                    ..node.clone()
                },
                None => Node {
                    name: end.name.clone(),
                    ..Node::new(guid, NodeKind::Ca)
                },
            });
            made_up.extend(found[side].is_none().then(|| (end.name.clone(), guid)));
            PortId {
                guid,
                port: end.port,
            }
        });
        for (near, far) in [(ids[0], ids[1]), (ids[1], ids[0])] {
            let Some(node) = nodes.get_mut(&near.guid) else {
                continue;
            };
            match node.port(near.port) {
                Some(port)
                    if port.remote != Some(far)
                        || near == far
                        || (port.width, port.speed) != (link.width, link.speed) =>
                {
                    return Err(Problem::new(
                        link.line,
                        format!(
                            "{} port {} already has another cable or rate in the plan",
                            node.name, near.port
                        ),
                    ));
                }
                Some(_) => {}
                None => {
                    let port = Port {
                        number: near.port,
                        remote: Some(far),
                        width: link.width,
                        speed: link.speed,
                        ..Port::default()
                    };
                    node.ports.insert(
                        node.ports.partition_point(|port| port.number < near.port),
                        port,
                    );
                }
            }
        }
    }
    Ok(Topology::new(nodes.into_values().collect()))
}
