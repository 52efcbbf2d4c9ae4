//! The subnet managers, master first.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use super::{
    colour::{Colour, Tone},
    columns::{Column, align_columns, or_dash},
    summary::{master_count, write_gaps},
};
use crate::model::{Fabric, SubnetManager};

const COLUMNS: [Column; 7] = [
    Column::text("FABRIC"),
    Column::text("STATE"),
    Column::text("NODE"),
    Column::number("PRIORITY"),
    Column::number("LID"),
    Column::text("PORT GUID"),
    Column::number("ACTIVITY"),
];

pub(crate) fn write_managers(
    fabrics: &[Fabric],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut rows = Vec::new();
    for fabric in fabrics {
        let mut managers: Vec<_> = fabric.subnet_managers.iter().collect();
        managers.sort_by_key(|manager| Reverse((manager.state, manager.priority)));
        for manager in managers {
            rows.push(row(fabric, manager));
        }
    }
    colour.table(out, &align_columns(&COLUMNS, rows))?;

    for fabric in fabrics {
        if let Some(warning) = master_warning(fabric) {
            colour.line(out, Tone::Warning, &warning)?;
        }
        write_gaps(fabric, colour, out)?;
    }
    Ok(())
}

fn row(fabric: &Fabric, manager: &SubnetManager) -> Vec<String> {
    vec![
        fabric.name.clone(),
        or_dash(manager.state),
        fabric.topology.name_of(manager.guid),
        manager.priority.to_string(),
        or_dash(manager.lid),
        or_dash(manager.port_guid),
        manager.activity.to_string(),
    ]
}

/// A subnet should have exactly one master.
fn master_warning(fabric: &Fabric) -> Option<String> {
    match master_count(fabric) {
        0 => Some(format!("No master answered on {}", fabric.name)),
        1 => None,
        count => Some(format!("{count} masters answered on {}", fabric.name)),
    }
}
