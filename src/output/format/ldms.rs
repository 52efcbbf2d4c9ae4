//! The files of LDMS's ibnet sampler, and of its generator.

use std::io::{self, Write};

use crate::{
    analysis::{Structure, plan::Plan},
    model::{Guid, Lid, Node, NodeKind, Port},
};

fn list(numbers: impl Iterator<Item = u8>) -> String {
    numbers
        .map(|number| number.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// The sampler refuses a blank line, and misreads a comment that shares a line.
pub(crate) fn write_port_list(
    plan: &Plan,
    sampler: usize,
    is_annotated: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (title, is_switch) in [("switches", true), ("HCAs", false)] {
        writeln!(out, "# sampled {title} for {}", plan.samplers[sampler].name)?;
        let mut devices: Vec<_> = plan
            .share(sampler)
            .filter(|device| device.node.is_switch() == is_switch)
            .collect();
        devices.sort_by(|a, b| natord::compare(&a.node.name, &b.node.name));
        for (device, lid) in devices
            .into_iter()
            .filter_map(|device| Some((device, device.ports[0].lid?)))
        {
            let highest = device
                .node
                .ports
                .last()
                .filter(|_| is_switch)
                .map_or(0, |port| port.number);
            let empty = list(
                (1..=highest).filter(|&number| !device.node.port(number).is_some_and(Port::is_up)),
            );
            if is_annotated {
                writeln!(out, "# {}", device.node.name)?;
                Some(&empty)
                    .filter(|ports| !ports.is_empty())
                    .map_or(Ok(()), |ports| writeln!(out, "# empty ports: {ports}"))?;
            }
            let ports = if is_switch && empty.is_empty() && highest > 1 {
                "*".to_owned()
            } else {
                list(device.ports.iter().map(|port| port.number))
            };
            writeln!(
                out,
                "{lid} {} {} {ports}",
                device.guid(),
                device.ports.len()
            )?;
        }
    }
    Ok(())
}

/// Each LID of a node.
fn lids(node: &Node) -> impl Iterator<Item = Lid> {
    node.ports
        .iter()
        .take(if node.is_switch() { 1 } else { usize::MAX })
        .filter_map(|port| port.lid)
}

fn first_word(node: &Node) -> &str {
    node.name.split_whitespace().next().unwrap_or_default()
}

/// `order` is that of the input, if it has one.
pub(crate) fn lid_names<'a>(structure: &Structure<'a>, order: &[Guid]) -> Vec<(Lid, &'a str)> {
    let topology = structure.topology;
    let mut nodes: Vec<_> = if order.is_empty() {
        topology.nodes().iter().collect()
    } else {
        order
            .iter()
            .filter_map(|&guid| topology.node(guid))
            .collect()
    };
    nodes.sort_by_key(|node| node.is_switch());
    nodes
        .into_iter()
        .flat_map(|node| {
            lids(node).map(move |lid| {
                (
                    lid,
                    if node.is_switch() {
                        &node.name
                    } else {
                        first_word(node)
                    },
                )
            })
        })
        .collect()
}

fn kind(node: &Node) -> &'static str {
    match node.kind {
        NodeKind::Switch => "SW",
        NodeKind::Ca => "CA",
        NodeKind::Router => "RT",
    }
}

/// The nodes that `is_wanted` accepts.
pub(crate) fn write_lids(
    structure: &Structure,
    is_wanted: fn(&Node) -> bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "#lid,name,host,type,tier")?;
    for (node, tier) in structure
        .graph
        .nodes
        .iter()
        .zip(&structure.tiers)
        .filter(|(node, _)| is_wanted(node))
    {
        let [name, host] =
            [node.name.as_str(), first_word(node)].map(|text| text.replace('\'', "''"));
        lids(node)
            .try_for_each(|lid| writeln!(out, "{lid},'{name}','{host}',{},{tier}", kind(node)))?;
    }
    Ok(())
}

fn end((node, port): (&Node, &Port)) -> Option<String> {
    Some(format!("{},{},{}", port.lid?, port.number, kind(node)))
}

pub(crate) fn write_links(structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "#src-lid,src-port,src-type,dest-lid,dest-port,dest-type"
    )?;
    structure
        .topology
        .links()
        .filter_map(|[near, far]| end(near).zip(end(far)))
        .try_for_each(|(near, far)| writeln!(out, "{near},{far}"))
}

pub(crate) fn write_ports(structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "#lid,port,type,remotetype")?;
    let links = structure
        .topology
        .ports()
        .filter_map(|(node, port)| structure.topology.link(node.port_id(port)));
    links
        .filter_map(|[near, far]| Some((end(near)?, kind(far.0))))
        .try_for_each(|(near, far)| writeln!(out, "{near},{far}"))
}

pub(crate) fn write_pod(
    structure: &Structure,
    pod: &[usize],
    out: &mut dyn Write,
) -> io::Result<()> {
    pod.iter()
        .try_for_each(|&switch| writeln!(out, "{}", structure.graph.nodes[switch].name))
}
