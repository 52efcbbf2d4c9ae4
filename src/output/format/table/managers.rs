//! The subnet managers, master first.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use super::{Colour, Tone, align, or_dash, write_gaps};
use crate::model::{Fabric, SmState};

pub(crate) fn write_managers(
    fabrics: &[Fabric],
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = fabrics.iter().flat_map(|fabric| {
        let mut managers: Vec<_> = fabric.subnet_managers.iter().collect();
        managers.sort_by_key(|manager| Reverse((manager.state, manager.priority)));
        managers.into_iter().map(|manager| {
            let (node, [priority, activity]) = (
                fabric.topology.name_of(manager.guid),
                [manager.priority.into(), manager.activity].map(|n: u32| n.to_string()),
            );
            vec![
                fabric.name.clone(),
                or_dash(manager.state),
                node,
                priority,
                or_dash(manager.lid),
                or_dash(manager.port_guid),
                activity,
            ]
        })
    });
    colour.table(
        out,
        &align(
            &[
                "FABRIC",
                "STATE",
                "NODE",
                ">PRIORITY",
                ">LID",
                "PORT GUID",
                ">ACTIVITY",
            ],
            rows,
        ),
    )?;
    for fabric in fabrics {
        match fabric
            .subnet_managers
            .iter()
            .filter(|manager| manager.state == Some(SmState::Master))
            .count()
        {
            1 => {}
            0 => colour.line(
                out,
                Tone::Warning,
                &format!("No master answered on {}", fabric.name),
            )?,
            count => colour.line(
                out,
                Tone::Warning,
                &format!("{count} masters answered on {}", fabric.name),
            )?,
        }
        write_gaps(fabric, colour, out)?;
    }
    Ok(())
}
