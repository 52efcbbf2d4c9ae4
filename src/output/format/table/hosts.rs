//! The adapters on a fabric, and where each is cabled.

use std::io::{self, Write};

use super::{
    colour::Colour,
    columns::{Column, align_columns, or_dash},
    order::nodes_by_name,
};
use crate::model::{End, Fabric, PortReading};

const COLUMNS: [Column; 6] = [
    Column::text("NODE"),
    Column::text("GUID"),
    Column::number("PORT"),
    Column::number("LID"),
    Column::text("LINK"),
    Column::text("CABLED TO"),
];

pub(crate) fn write_hosts(fabric: &Fabric, out: &mut dyn Write) -> io::Result<()> {
    let ports = nodes_by_name(fabric).into_iter().flatten();
    let host_ports = ports.filter(|entry| entry.node.is_host());
    let rows = host_ports.map(|entry| row(fabric, entry));
    Colour::Off.table(out, &align_columns(&COLUMNS, rows))
}

fn row(fabric: &Fabric, entry: PortReading) -> Vec<String> {
    let PortReading { node, port, .. } = entry;
    let peer = port.remote.and_then(|id| fabric.topology.find_port(id));
    vec![
        node.name.clone(),
        node.guid.to_string(),
        port.number.to_string(),
        or_dash(port.lid),
        or_dash(port.link_label()),
        or_dash(peer.map(End::at)),
    ]
}
