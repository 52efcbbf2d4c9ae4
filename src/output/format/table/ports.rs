//! This host's ports, a paragraph for each.

use std::{
    fmt::Display,
    io::{self, Write},
};

use super::{
    colour::{Colour, Tone},
    units::scaled,
};
use crate::{input::sysfs::HostPort, model::PortState};

/// Drivers add counters of their own, so those of errors are known by a part of their file's name.
const ERROR_NAME_PARTS: [&str; 5] = ["err", "discard", "drop", "down", "out_of"];

pub(crate) fn write_ports(
    ports: &[HostPort],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    for port in ports {
        let heading = format!("{}  {}", port.source, link(port));
        colour.line(out, Tone::Heading, &heading)?;
        write_detail("adapter", &adapter(port), out)?;
        write_detail("address", &address(port), out)?;
        write_detail("traffic", &traffic(port), out)?;
        write_detail("errors", &errors(port), out)?;
        write_detail("sweep", &can_sweep(port), out)?;
    }
    Ok(())
}

/// A detail of which nothing is known has no line.
fn write_detail(title: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    writeln!(out, "  {title:8} {text}")
}

/// A list that leaves out whatever is unknown.
#[derive(Default)]
struct Facts {
    known: Vec<String>,
}

impl Facts {
    fn add(&mut self, value: Option<impl Display>) {
        if let Some(value) = value {
            self.known.push(value.to_string());
        }
    }

    fn add_named(&mut self, name: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.known.push(format!("{name} {value}"));
        }
    }

    fn join(self) -> String {
        self.known.join(", ")
    }
}

fn link(port: &HostPort) -> String {
    let mut facts = Facts::default();
    if port.nvlink_bridge {
        facts.add(Some("NVLink bridge"));
    } else if port.technology.is_some() {
        facts.add(port.technology);
    } else {
        facts.add(port.link_layer.as_ref());
    }
    facts.add(port.state);
    facts.add(port.phys_state);
    // The kernel gives a rate even for a port that is down.
    if port.state != Some(PortState::Down) {
        facts.add(port.rate.as_ref());
    }
    facts.join()
}

fn adapter(port: &HostPort) -> String {
    let mut facts = Facts::default();
    facts.add(port.hca_type.as_ref());
    facts.add_named("firmware", port.firmware.as_ref());
    facts.add_named("called", port.description.as_ref());
    facts.add_named(
        "PCIe",
        port.pcie.map(|link| {
            if link.is_below_ability() {
                format!("{} of {}", link.current, link.ability())
            } else {
                link.current.to_string()
            }
        }),
    );
    facts.add_named("behind", port.slow_pcie_hop.as_ref());
    facts.join()
}

fn address(port: &HostPort) -> String {
    let mut facts = Facts::default();
    facts.add_named("LID", port.lid);
    facts.add_named("SM LID", port.sm_lid);
    facts.add_named("port", port.guid);
    facts.add_named("node", port.node_guid);
    facts.join()
}

fn traffic(port: &HostPort) -> String {
    let amount = |file| {
        let amount = scaled(port.bytes(file)?, "B");
        if port.are_bytes_stuck(file) {
            Some(format!("over {amount} (the counter is stuck)"))
        } else {
            Some(amount)
        }
    };
    let mut facts = Facts::default();
    facts.add_named("sent", amount("port_xmit_data"));
    facts.add_named("received", amount("port_rcv_data"));
    facts.join()
}

/// The error counters that are not zero.
fn errors(port: &HostPort) -> String {
    let mut has_error_counters = false;
    let mut words = Vec::new();
    for (file, &count) in port.counters.iter().chain(&port.hw_counters) {
        if !ERROR_NAME_PARTS.iter().any(|part| file.contains(part)) {
            continue;
        }
        has_error_counters = true;
        if port.saturated.contains(file) {
            words.push(format!("{file}={count} (stuck)"));
        } else if count > 0 {
            words.push(format!("{file}={count}"));
        }
    }
    if !has_error_counters {
        "-".to_owned()
    } else if words.is_empty() {
        "none".to_owned()
    } else {
        words.join(" ")
    }
}

fn can_sweep(port: &HostPort) -> String {
    match &port.why_not {
        Some(reason) => format!("no: {reason}"),
        None => "yes, as root".to_owned(),
    }
}
