//! The physical layer and the hardware in tables. They have these columns only where it was read.

use std::io::{self, Write};

use itertools::Itertools;

use super::{Colour, Column, align_columns, columns::or_dash};
use crate::model::{End, ErrorStage, Fabric, Hardware, Module, Phy, printable};

pub(super) const PORT_COLUMNS: [Column; 8] = [
    Column::number("RAW BER"),
    Column::number("EFFECTIVE"),
    Column::number("LATELY"),
    Column::number("SYMBOL"),
    Column::text("MODULE"),
    Column::number("°C"),
    Column::text("RX dBm"),
    Column::text("LAST DOWN"),
];

pub(super) const HARDWARE_COLUMNS: [Column; 5] = [
    Column::text("FIRMWARE"),
    Column::text("PART"),
    Column::text("SERIAL"),
    Column::number("°C"),
    Column::text("FANS"),
];

pub(super) fn ber_cell(rate: Option<f64>) -> String {
    or_dash(rate.map(|rate| {
        if rate == 0.0 {
            "0".to_owned()
        } else {
            format!("{rate:.0e}")
        }
    }))
}

fn degrees_cell(celsius: Option<f64>) -> String {
    or_dash(celsius.map(|celsius| format!("{celsius:.0}")))
}

pub(super) fn port_cells(phy: Option<&Phy>, module: Option<&Module>) -> Vec<String> {
    let light = module.and_then(|module| module.rx_power_dbm.as_ref());
    vec![
        ber_cell(phy.and_then(|phy| phy.raw_ber)),
        ber_cell(phy.and_then(|phy| phy.effective_ber)),
        ber_cell(phy.and_then(|phy| phy.interval?.rate(ErrorStage::Effective))),
        ber_cell(phy.and_then(|phy| phy.symbol_ber)),
        or_dash(module.and_then(Module::label)),
        degrees_cell(module.and_then(|module| module.temperature_c)),
        or_dash(light.map(|lanes| lanes.iter().map(|dbm| format!("{dbm:.1}")).join(" "))),
        or_dash(phy.and_then(|phy| phy.last_down.as_ref())),
    ]
}

pub(super) fn hardware_cells(hardware: Option<&Hardware>) -> Vec<String> {
    let unknown = Hardware::default();
    let hardware = hardware.unwrap_or(&unknown);
    let judged = hardware.fans.iter().filter(|fan| fan.ok.is_some()).count();
    let good = judged - hardware.slow_fans().count();
    vec![
        or_dash(hardware.firmware.as_ref()),
        or_dash(hardware.part.as_ref()),
        or_dash(hardware.serial.as_ref()),
        degrees_cell(hardware.temperature_c),
        or_dash((judged > 0).then(|| format!("{good}/{judged} ok"))),
    ]
}

/// What follows the counters: a row for each port and each device that was read.
pub(super) fn write_physical(
    fabric: &Fabric,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let measurements = &fabric.measurements;
    let mut ports = Vec::new();
    let mut devices = Vec::new();
    for entry in fabric.ports() {
        let id = entry.node.port_id(entry.port);
        let (phy, module) = (measurements.phy(id), measurements.module(id));
        if phy.is_some() || module.is_some() {
            ports.push(
                [
                    vec![fabric.plant().end_at(id).to_string()],
                    port_cells(phy, module),
                ]
                .concat(),
            );
        }
    }
    for node in fabric
        .ports()
        .map(|entry| entry.node)
        .dedup_by(|a, b| a.guid == b.guid)
    {
        if let Some(hardware) = measurements.hardware(node.guid) {
            devices.push(
                [
                    vec![End::node(node).to_string()],
                    hardware_cells(Some(hardware)),
                ]
                .concat(),
            );
        }
    }
    write_table("RECEIVED AT", &PORT_COLUMNS, ports, colour, out)?;
    write_table("DEVICE", &HARDWARE_COLUMNS, devices, colour, out)
}

/// Each row starts with a name, under `title`. A table without rows is left out.
pub(super) fn write_table(
    title: &str,
    columns: &[Column],
    rows: Vec<Vec<String>>,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let columns = [&[Column::text(title)], columns].concat();
    let safe = |row: Vec<String>| row.iter().map(|cell| printable(cell)).collect();
    writeln!(out)?;
    colour.table(out, &align_columns(&columns, rows.into_iter().map(safe)))
}
