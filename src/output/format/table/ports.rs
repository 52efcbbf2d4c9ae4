//! This host's ports, a paragraph for each.

use std::io::{self, Write};

use super::{Colour, Tone, or_dash, scaled};
use crate::{input::sysfs::HostPort, model::PortState};

fn known(parts: &[(&str, Option<String>)]) -> String {
    parts
        .iter()
        .filter_map(|(title, value)| Some(format!("{title}{}", value.as_ref()?)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn shown(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

pub(crate) fn write_ports(
    ports: &[HostPort],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    for port in ports {
        // A port that is down still shows a rate.
        let rate = port
            .rate
            .clone()
            .filter(|_| port.state != Some(PortState::Down));
        let kind = shown(port.technology).or(port.link_layer.clone());
        let link = known(&[
            ("", kind),
            ("", shown(port.state)),
            ("", shown(port.phys_state)),
            ("", rate),
        ]);
        colour.line(out, Tone::Heading, &format!("{}  {link}", port.source))?;
        let is_error = |name: &str| {
            ["err", "discard", "drop", "down", "out_of"]
                .iter()
                .any(|word| name.contains(word))
        };
        let errors = port
            .counters
            .iter()
            .chain(&port.hw_counters)
            .filter(|(name, _)| is_error(name));
        let counted: Vec<_> = errors
            .clone()
            .filter(|entry| *entry.1 > 0)
            .map(|(name, count)| format!("{name}={count}"))
            .collect();
        let bytes = |name| port.bytes(name).map(|bytes| scaled(bytes, "B"));
        let lines = [
            (
                "adapter",
                known(&[
                    ("", port.hca_type.clone()),
                    ("firmware ", port.firmware.clone()),
                    ("called ", port.description.clone()),
                ]),
            ),
            (
                "address",
                known(&[
                    ("LID ", shown(port.lid)),
                    ("SM LID ", shown(port.sm_lid)),
                    ("port ", shown(port.guid)),
                    ("node ", shown(port.node_guid)),
                ]),
            ),
            (
                "traffic",
                known(&[
                    ("sent ", bytes("port_xmit_data")),
                    ("received ", bytes("port_rcv_data")),
                ]),
            ),
            (
                "errors",
                if counted.is_empty() {
                    or_dash(errors.clone().next().map(|_| "none"))
                } else {
                    counted.join(" ")
                },
            ),
            (
                "sweep",
                port.why_not
                    .as_ref()
                    .map_or("yes, as root".to_owned(), |reason| format!("no: {reason}")),
            ),
        ];
        lines
            .iter()
            .filter(|line| !line.1.is_empty())
            .try_for_each(|(title, text)| writeln!(out, "  {title:8} {text}"))?;
    }
    Ok(())
}
