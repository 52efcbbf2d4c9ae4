//! A route, hop by hop.

use std::io::{self, Write};

use super::{
    colour::{Colour, Tone},
    columns::{Column, align_columns, or_dash},
    counters::errors_cell,
};
use crate::{
    collect::NamedPath,
    model::{End, Fabric, LinkRef},
};

const COLUMNS: [Column; 5] = [
    Column::number("HOP"),
    Column::text("FROM"),
    Column::text("TO"),
    Column::text("LINK"),
    Column::text("ERRORS"),
];

pub(crate) fn write_route(
    fabric: &Fabric,
    route: &NamedPath,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    let NamedPath { from, to, path } = route;
    colour.line(out, Tone::Heading, &format!("From {from} to {to}"))?;

    let links = path.links(&fabric.topology);
    let rows = (1..).zip(links).map(|(hop, link)| row(fabric, hop, link));
    colour.table(out, &align_columns(&COLUMNS, rows))?;

    if let Some(error) = &path.failure {
        colour.line(out, Tone::Warning, &format!("It does not arrive: {error}"))?;
    }
    Ok(())
}

/// The link's near end is the sender.
fn row(fabric: &Fabric, hop: usize, link: LinkRef) -> Vec<String> {
    vec![
        hop.to_string(),
        End::at(link.near).to_string(),
        End::at(link.far).to_string(),
        or_dash(link.near.port.link_label()),
        or_dash(errors_of_both_ends(fabric, link)),
    ]
}

/// `None` if no counters were asked for.
fn errors_of_both_ends(fabric: &Fabric, link: LinkRef) -> Option<String> {
    if fabric.readings.is_empty() {
        return None;
    }
    let mut parts = Vec::new();
    for (role, end) in [("sender", link.near), ("receiver", link.far)] {
        let errors = errors_cell(fabric.reading(end.id()));
        if !errors.is_empty() {
            parts.push(format!("{role}: {errors}"));
        }
    }
    if parts.is_empty() {
        return Some("none".to_owned());
    }
    Some(parts.join("; "))
}
