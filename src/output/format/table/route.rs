//! A route, hop by hop.

use std::io::{self, Write};

use super::{Colour, Tone, align, counters::error_words, or_dash};
use crate::{
    collect::Path,
    model::{End, Fabric},
};

pub(crate) fn write_route(
    fabric: &Fabric,
    [from, to]: &[End; 2],
    path: &Path,
    colour: Colour,
    out: &mut dyn Write,
) -> io::Result<()> {
    colour.line(out, Tone::Heading, &format!("From {from} to {to}"))?;
    let rows = (1..)
        .zip(
            path.links(&fabric.topology)
                .map(|l| l.ends().map(|e| (e.node, e.port))),
        )
        .map(|(hop, link): (u8, _)| {
            let errors = ["sender", "receiver"]
                .into_iter()
                .zip(link)
                .filter(|_| !fabric.readings.is_empty());
            let errors = errors.map(|(role, (node, port))| {
                (role, error_words(fabric.reading(node.port_id(port))))
            });
            let errors: Vec<_> = errors
                .filter(|(_, words)| !words.is_empty())
                .map(|(role, words)| format!("{role}: {words}"))
                .collect();
            let errors = if errors.is_empty() {
                or_dash((!fabric.readings.is_empty()).then_some("none"))
            } else {
                errors.join("; ")
            };
            vec![
                hop.to_string(),
                End::port(link[0]).to_string(),
                End::port(link[1]).to_string(),
                or_dash(link[0].1.link_label()),
                errors,
            ]
        });
    colour.table(out, &align(&[">HOP", "FROM", "TO", "LINK", "ERRORS"], rows))?;
    path.error().iter().try_for_each(|error| {
        colour.line(out, Tone::Warning, &format!("It does not arrive: {error}"))
    })
}
