// OLD

use std::collections::BTreeSet;

use super::{
    Graph, NamedTopology, Structure, graph::Edge, hosts_with_factory_names, name_proposals,
    select_ports, slow_link_groups,
};
use crate::{
    input::parse::NameMap,
    model::{End, Guid, LinkRate, Node, Port, PortId, Topology},
};

// OLD: select_ports
pub(crate) fn choose_ports(
    topologies: &[(&str, &Topology)],
    words: &[String],
) -> Result<Vec<BTreeSet<PortId>>, String> {
    let fabrics: Vec<_> = topologies
        .iter()
        .map(|&(name, topology)| NamedTopology { name, topology })
        .collect();
    select_ports(&fabrics, words).map_err(|error| error.to_string())
}

// OLD: name_proposals
pub(crate) fn propose_names(structure: &Structure, map: &NameMap) -> Vec<(Guid, String)> {
    let proposals = name_proposals(structure, map).into_iter();
    proposals.map(|it| (it.guid, it.name)).collect()
}

// OLD: hosts_with_factory_names
pub(crate) fn factory_named_hosts(topology: &Topology) -> Vec<[End; 2]> {
    let hosts = hosts_with_factory_names(topology).into_iter();
    hosts.map(|it| [it.host, it.peer]).collect()
}

// OLD: SlowLinkGroup
pub(crate) struct SlowLinks<'a> {
    pub links: Vec<[(&'a Node, &'a Port); 2]>,
    pub rate: LinkRate,
    pub usual: LinkRate,
    pub usual_count: usize,
    pub is_design: bool,
}

// OLD: slow_link_groups
pub(crate) fn slow_links<'a>(structure: &Structure<'a>) -> Vec<SlowLinks<'a>> {
    let groups = slow_link_groups(structure).into_iter();
    groups
        .map(|group| SlowLinks {
            links: group
                .links
                .iter()
                .map(|link| link.ends().map(|end| (end.node, end.port)))
                .collect(),
            rate: group.rate,
            usual: group.usual,
            usual_count: group.usual_count,
            is_design: group.is_design,
        })
        .collect()
}

impl Graph<'_> {
    // OLD: shortest_path
    pub fn path(&self, from: usize, to: usize) -> Option<Vec<(usize, Edge)>> {
        let hops = self.shortest_path(from, to)?.into_iter();
        Some(hops.map(|hop| (hop.from, hop.edge)).collect())
    }
}
