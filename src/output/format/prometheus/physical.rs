//! The physical layer and the hardware, in both schemas. What was not read has no series.

use std::io;

use strum::IntoEnumIterator;

use super::{
    encoder::{Encoder, Kind},
    labels::{Labelled, Labels},
    ports::FabricPort,
};
use crate::model::{ErrorStage, Fabric, Fan, Hardware, LanePowers, Module, Phy};

fn phy_of<'a>(entry: &FabricPort<'a>) -> Option<&'a Phy> {
    entry
        .fabric
        .measurements
        .phy(entry.node.port_id(entry.port))
}

fn module_of<'a>(entry: &FabricPort<'a>) -> Option<&'a Module> {
    entry
        .fabric
        .measurements
        .module(entry.node.port_id(entry.port))
}

pub(super) fn write_ports(ports: &[Labelled<FabricPort>], encoder: &mut Encoder) -> io::Result<()> {
    for stage in ErrorStage::iter() {
        let name = format!("ibmon_port_{stage}_ber");
        let help =
            format!("The {stage} bit error rate, as the device's average since its last clear");
        encoder.gauge(&name, &help, ports, |entry| phy_of(entry)?.average(stage))?;
        let name = format!("ibmon_port_interval_{stage}_ber");
        let help = format!("The {stage} bit error rate between the last two readings");
        encoder.gauge(&name, &help, ports, |entry| {
            phy_of(entry)?.interval?.rate(stage)
        })?;
    }
    let help = "NVIDIA's code for why the link last went down";
    encoder.gauge("ibmon_port_last_down_reason", help, ports, |entry| {
        Some(phy_of(entry)?.last_down.as_ref()?.code)
    })?;
    write_modules(ports, encoder)
}

fn write_modules(ports: &[Labelled<FabricPort>], encoder: &mut Encoder) -> io::Result<()> {
    let modules = || {
        ports
            .iter()
            .filter_map(|port| Some((&port.labels, module_of(&port.item)?)))
    };
    let mut family = encoder.family(
        Kind::Gauge,
        "ibmon_module_info",
        "What is plugged into a port",
    );
    for (labels, module) in modules() {
        let labels = labels
            .clone()
            .text_if_known("vendor", module.vendor.as_deref())
            .text_if_known("part", module.part.as_deref())
            .text_if_known("serial", module.serial.as_deref())
            .plain_if_known("length_m", module.length_m);
        family.add_info(&labels)?;
    }
    encoder.gauge(
        "ibmon_module_temperature_celsius",
        "A module's temperature",
        ports,
        |entry| module_of(entry)?.temperature_c,
    )?;

    let mut write_light = |name, help, powers_of: fn(&Module) -> &Option<LanePowers>| {
        let mut family = encoder.family(Kind::Gauge, name, help);
        for (labels, module) in modules() {
            for (lane, &dbm) in powers_of(module).iter().flatten().enumerate() {
                family.add(&labels.clone().plain("lane", lane), dbm)?;
            }
        }
        io::Result::Ok(())
    };
    write_light(
        "ibmon_module_rx_power_dbm",
        "The light that a lane receives",
        |module| &module.rx_power_dbm,
    )?;
    write_light(
        "ibmon_module_tx_power_dbm",
        "The light that a lane sends",
        |module| &module.tx_power_dbm,
    )
}

pub(super) fn write_nodes(nodes: &[Labelled<&Hardware>], encoder: &mut Encoder) -> io::Result<()> {
    let mut family = encoder.family(
        Kind::Gauge,
        "ibmon_node_hardware_info",
        "A device's firmware and make",
    );
    for Labelled { labels, item } in nodes {
        let labels = labels
            .clone()
            .text_if_known("firmware", item.firmware.as_deref())
            .text_if_known("psid", item.psid.as_deref())
            .text_if_known("serial", item.serial.as_deref())
            .text_if_known("part", item.part.as_deref());
        family.add_info(&labels)?;
    }
    encoder.gauge(
        "ibmon_node_temperature_celsius",
        "The temperature of its chip",
        nodes,
        |hardware| hardware.temperature_c,
    )?;
    let fans = labelled_fans(nodes);
    encoder.gauge("ibmon_node_fan_rpm", "A fan's speed", &fans, |fan| {
        fan.rpm.map(u32::from)
    })?;
    encoder.gauge(
        "ibmon_node_fan_ok",
        "0 if the switch finds the fan too slow",
        &fans,
        |fan| fan.ok.map(u8::from),
    )
}

/// The series of infiniband_exporter's `ibswinfo` collector, but for those of the power supplies.
pub(super) fn write_ibswinfo(fabrics: &[&Fabric], encoder: &mut Encoder) -> io::Result<()> {
    let mut switches = Vec::new();
    let help = "A switch's firmware and make";
    let mut family = encoder.family(Kind::Gauge, "infiniband_switch_hardware_info", help);
    for fabric in fabrics {
        for node in fabric
            .topology
            .nodes()
            .iter()
            .filter(|node| node.is_switch())
        {
            let Some(item) = fabric.measurements.hardware(node.guid) else {
                continue;
            };
            let labels = Labels::new().plain("guid", node.guid);
            let info = labels
                .clone()
                .text_if_known("firmware_version", item.firmware.as_deref())
                .text_if_known("part_number", item.part.as_deref())
                .text_if_known("psid", item.psid.as_deref())
                .text_if_known("serial_number", item.serial.as_deref())
                .text("switch", node.label());
            family.add_info(&info)?;
            switches.push(Labelled { labels, item });
        }
    }

    encoder.gauge(
        "infiniband_switch_uptime_seconds",
        "A switch's uptime",
        &switches,
        |hardware| hardware.uptime_seconds,
    )?;
    encoder.gauge(
        "infiniband_switch_temperature_celsius",
        "The temperature of its chip",
        &switches,
        |hardware| hardware.temperature_c,
    )?;
    encoder.gauge(
        "infiniband_switch_fan_rpm",
        "A fan's speed",
        &labelled_fans(&switches),
        |fan| fan.rpm.map(u32::from),
    )?;
    let mut family = encoder.family(
        Kind::Gauge,
        "infiniband_switch_fan_status_info",
        "ERROR if a fan is too slow",
    );
    for Labelled { labels, item } in &switches {
        if item.fans.iter().any(|fan| fan.ok.is_some()) {
            let status = if item.slow_fans().next().is_some() {
                "ERROR"
            } else {
                "OK"
            };
            family.add_info(&labels.clone().plain("status", status))?;
        }
    }
    Ok(())
}

fn labelled_fans(nodes: &[Labelled<&Hardware>]) -> Vec<Labelled<Fan>> {
    let mut fans = Vec::new();
    for node in nodes {
        fans.extend(node.item.fans.iter().map(|&item| Labelled {
            labels: node.labels.clone().plain("fan", item.index),
            item,
        }));
    }
    fans
}
