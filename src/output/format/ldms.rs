//! The files of LDMS's ibnet sampler, and the listings of the generator that comes with it.

use std::io::{self, Write};

use super::spelling::kind_abbreviation;
use crate::{
    model::{Guid, Lid, Node, Port, PortRef, Topology, plant::Structure},
    tools::plan::Plan,
};

/// Whether a port list has comments that name each device and its empty ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PortListStyle {
    Bare,
    Annotated,
}

/// The ports that one sampler reads, as a line for each device: `LID GUID COUNT PORTS`.
///
/// The sampler refuses a blank line, and misreads a comment that shares a line.
pub(crate) fn write_sampler_ports(
    plan: &Plan,
    sampler: usize,
    style: PortListStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    let sampler_name = &plan.samplers[sampler].name;
    let mut devices: Vec<_> = plan.share(sampler).collect();
    devices.sort_by(|a, b| natord::compare(&a.node.name, &b.node.name));

    writeln!(out, "# sampled switches for {sampler_name}")?;
    for device in devices.iter().filter(|device| device.node.is_switch()) {
        write_device(device.node, device.guid(), &device.ports, style, out)?;
    }
    writeln!(out, "# sampled HCAs for {sampler_name}")?;
    for device in devices.iter().filter(|device| !device.node.is_switch()) {
        write_device(device.node, device.guid(), &device.ports, style, out)?;
    }
    Ok(())
}

/// `ports` are the ones to sample. A device without a LID cannot be sampled, and is left out.
fn write_device(
    node: &Node,
    guid: Guid,
    ports: &[&Port],
    style: PortListStyle,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(lid) = ports[0].lid else {
        return Ok(());
    };
    let empty_ports = empty_switch_ports(node);
    if style == PortListStyle::Annotated {
        writeln!(out, "# {}", node.name)?;
        if !empty_ports.is_empty() {
            writeln!(out, "# empty ports: {}", number_list(&empty_ports))?;
        }
    }

    let is_full_switch = node.is_switch() && empty_ports.is_empty() && highest_port(node) > 1;
    let port_list = if is_full_switch {
        "*".to_owned()
    } else {
        let numbers: Vec<u8> = ports.iter().map(|port| port.number).collect();
        number_list(&numbers)
    };
    writeln!(out, "{lid} {guid} {} {port_list}", ports.len())
}

fn highest_port(node: &Node) -> u8 {
    node.ports.last().map_or(0, |port| port.number)
}

/// The numbers of a switch's ports that have no link. Other nodes have none.
fn empty_switch_ports(node: &Node) -> Vec<u8> {
    if !node.is_switch() {
        return Vec::new();
    }
    (1..=highest_port(node))
        .filter(|&number| !node.port(number).is_some_and(Port::is_up))
        .collect()
}

fn number_list(numbers: &[u8]) -> String {
    let numbers: Vec<String> = numbers.iter().map(u8::to_string).collect();
    numbers.join(", ")
}

/// A switch has one LID, and any other node one for each port.
fn lids_of(node: &Node) -> impl Iterator<Item = Lid> {
    let port_count = if node.is_switch() {
        1
    } else {
        node.ports.len()
    };
    let ports = node.ports.iter().take(port_count);
    ports.filter_map(|port| port.lid)
}

fn first_word_of_name(node: &Node) -> &str {
    node.name.split_whitespace().next().unwrap_or_default()
}

/// A LID, with the name of the switch or host that has it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NamedLid<'a> {
    pub lid: Lid,
    pub name: &'a str,
}

/// Every LID, with those of switches last. `order` is that of the nodes in the input file, and is
/// empty if there is no such order.
pub(crate) fn named_lids<'a>(topology: &'a Topology, order: &[Guid]) -> Vec<NamedLid<'a>> {
    let mut nodes: Vec<&Node> = if order.is_empty() {
        topology.nodes().iter().collect()
    } else {
        order
            .iter()
            .filter_map(|&guid| topology.node(guid))
            .collect()
    };
    nodes.sort_by_key(|node| node.is_switch());

    let mut named = Vec::new();
    for node in nodes {
        let name = if node.is_switch() {
            &node.name
        } else {
            first_word_of_name(node)
        };
        named.extend(lids_of(node).map(|lid| NamedLid { lid, name }));
    }
    named
}

/// A line for each LID of the nodes that `is_wanted` accepts.
pub(crate) fn write_lids(
    structure: &Structure,
    is_wanted: fn(&Node) -> bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "#lid,name,host,type,tier")?;
    for (node, tier) in structure.graph.nodes().iter().zip(&structure.tiers) {
        if !is_wanted(node) {
            continue;
        }
        let name = single_quoted(&node.name);
        let host = single_quoted(first_word_of_name(node));
        let kind = kind_abbreviation(node.kind);
        for lid in lids_of(node) {
            writeln!(out, "{lid},{name},{host},{kind},{tier}")?;
        }
    }
    Ok(())
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// `LID,PORT,TYPE`, or `None` for a port without a LID.
fn end_cells(end: PortRef) -> Option<String> {
    let lid = end.port.lid?;
    let kind = kind_abbreviation(end.node.kind);
    Some(format!("{lid},{},{kind}", end.port.number))
}

/// A line for each link.
pub(crate) fn write_links(structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "#src-lid,src-port,src-type,dest-lid,dest-port,dest-type"
    )?;
    for link in structure.topology().all_links() {
        if let Some(near) = end_cells(link.near)
            && let Some(far) = end_cells(link.far)
        {
            writeln!(out, "{near},{far}")?;
        }
    }
    Ok(())
}

/// A line for each port that has a link.
pub(crate) fn write_ports(structure: &Structure, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "#lid,port,type,remotetype")?;
    let topology = structure.topology();
    for end in topology.all_ports() {
        if let Some(link) = topology.link_at(end.id())
            && let Some(near) = end_cells(link.near)
        {
            writeln!(out, "{near},{}", kind_abbreviation(link.far.node.kind))?;
        }
    }
    Ok(())
}

/// The names of a pod's switches. `pod` has their indexes in the graph.
pub(crate) fn write_pod(
    structure: &Structure,
    pod: &[usize],
    out: &mut dyn Write,
) -> io::Result<()> {
    for &switch in pod {
        writeln!(out, "{}", structure.graph.nodes()[switch].name)?;
    }
    Ok(())
}
