//! The adapters on a fabric, and where each is cabled.

use std::io::{self, Write};

use super::{Colour, align, nodes_by_name, or_dash};
use crate::model::{End, Fabric, PortReading};

pub(crate) fn write_hosts(fabric: &Fabric, out: &mut dyn Write) -> io::Result<()> {
    let ports = nodes_by_name(fabric)
        .into_iter()
        .flatten()
        .filter(|entry| entry.node.is_host());
    let rows = ports.map(|PortReading { node, port, .. }| {
        let peer = port
            .remote
            .and_then(|id| fabric.topology.port(id))
            .map(End::port);
        vec![
            node.name.clone(),
            node.guid.to_string(),
            port.number.to_string(),
            or_dash(port.lid),
            or_dash(port.link_label()),
            or_dash(peer),
        ]
    });
    Colour(false).table(
        out,
        &align(
            &["NODE", "GUID", ">PORT", ">LID", "LINK", "CABLED TO"],
            rows,
        ),
    )
}
