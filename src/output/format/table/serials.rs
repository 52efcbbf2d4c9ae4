//! The record of a cable, for `ibmon show SERIAL`.

use std::io::{self, Write};

use itertools::Itertools;

use super::{
    Colour, Column,
    colour::Tone,
    columns::{lines_of, or_dash},
};
use crate::model::{CableLife, Stay, local_time, printable};

const COLUMNS: [Column; 8] = [
    Column::text("PLUGGED INTO"),
    Column::text("FACING"),
    Column::text("FROM"),
    Column::text("UNTIL"),
    Column::number("ERRORS"),
    Column::number("FALLS"),
    Column::text("LIGHT IN dBm"),
    Column::number("WORST BER"),
];

pub(super) fn write_life(life: &CableLife, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    colour.line(out, Tone::Heading, &printable(&life_title(life)))?;
    writeln!(out)?;
    colour.table(out, &lines_of(&COLUMNS, life.stays.iter().map(row)))?;
    for line in repair_lines(life) {
        writeln!(out, "{}", printable(&line))?;
    }
    Ok(())
}

pub(crate) fn repair_lines(life: &CableLife) -> Vec<String> {
    let repairs = life.stays.iter().flat_map(|stay| &stay.repairs);
    let mut lines = Vec::new();
    for repair in repairs.unique_by(|repair| repair.time) {
        let note = repair.note.as_ref().map(|note| format!(": {note}"));
        lines.push(format!(
            "Repaired at {}, says {}{}",
            local_time(repair.time),
            repair.by,
            note.unwrap_or_default()
        ));
    }
    lines
}

pub(crate) fn life_title(life: &CableLife) -> String {
    let mut parts = Vec::new();
    if let Some(last) = life.stays.last() {
        let make = last.vendor.iter().chain(&last.part).join(" ");
        parts.extend(Some(make).filter(|make| !make.is_empty()));
        parts.extend(last.length_m.map(|length| format!("{length} m")));
        parts.push(match (&last.replaced_by, last.until, last.down_since) {
            (Some(serial), ..) => format!("replaced by {serial}"),
            (_, Some(_), _) => "taken out".to_owned(),
            (.., Some(_)) => "its link is down, so it may have been pulled".to_owned(),
            _ => "in place when its port was last read".to_owned(),
        });
    }
    format!("Cable {}: {}", life.serial, parts.join(", "))
}

fn row(stay: &Stay) -> Vec<String> {
    let down = stay
        .down_since
        .map(|time| format!("down since {}", local_time(time)));
    let light = stay.rx_power_dbm.map(|it| {
        format!(
            "first {:.1}, lowest {:.1}, last {:.1}",
            it.first, it.lowest, it.last
        )
    });
    vec![
        stay.end.to_string(),
        or_dash(stay.peer.as_ref()),
        or_dash(stay.since.map(local_time)),
        or_dash(stay.until.map(local_time).or(down)),
        stay.errors.to_string(),
        stay.falls.to_string(),
        or_dash(light),
        super::physical::ber_cell(stay.worst_effective_ber),
    ]
}
