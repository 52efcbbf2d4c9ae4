//! The work list for a terminal: a numbered paragraph for each thing to do.

use std::io::{self, Write};

use super::{
    Colour, Column,
    colour::Tone,
    columns::{lines_of, or_dash},
};
use crate::{
    model::{RepairRecord, printable},
    output::format::work_words::{
        END_TITLES, cable_lines, cautions, closing_lines, command_lines, end_rows,
    },
};

pub(super) fn write_repairs(
    repairs: &[RepairRecord],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    if repairs.is_empty() {
        return writeln!(out, "No finding needs a repair by hand.");
    }
    for (repair, number) in repairs.iter().zip(1..) {
        if number > 1 {
            writeln!(out)?;
        }
        write_repair(repair, number, colour, out)?;
    }
    for line in closing_lines(repairs) {
        writeln!(out, "\n{line}")?;
    }
    Ok(())
}

fn write_repair(
    repair: &RepairRecord,
    number: usize,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let severity = repair.severity.to_string().to_uppercase();
    colour.line(
        out,
        Tone::Heading,
        &printable(&format!("{number}. {severity}: {}", repair.to_do)),
    )?;
    let in_cell = |text: String| or_dash(Some(text).filter(|it| !it.is_empty()));
    let rows = end_rows(repair).map(|row| row.map(in_cell).to_vec());
    let mut lines = lines_of(&END_TITLES.map(Column::text), rows);
    lines.extend(cable_lines(repair));
    lines.extend(cautions(repair).into_iter().map(|it| it.words));
    lines.extend(repair.take_out.iter().flat_map(command_lines));
    lines.push(format!("Why: {}", repair.why));
    for line in lines {
        writeln!(out, "   {}", printable(line.trim_end()))?;
    }
    Ok(())
}
