//! The work list as one page of HTML, to be printed in black and white. It loads nothing.

use std::io::{self, Write};

use jiff::Timestamp;

use super::work_words::{
    END_TITLES, cable_lines, cautions, closing_lines, command_lines, end_rows,
};
use crate::model::{RepairRecord, count_of, local_time, printable};

const STYLE: &str = include_str!("work_sheet.css");

/// `warnings` say what could not be read.
pub(crate) fn write(
    repairs: &[RepairRecord],
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let title = format!(
        "InfiniBand work list: {}",
        count_of(repairs.len(), "repair")
    );
    writeln!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">"
    )?;
    writeln!(
        out,
        "<title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>"
    )?;
    let made = format!("Made by ibmon at {}.", local_time(Timestamp::now()));
    paragraph(out, "", &made)?;
    for line in closing_lines(repairs) {
        paragraph(out, "", line)?;
    }
    for warning in warnings {
        paragraph(out, "caution", warning)?;
    }
    for (repair, number) in repairs.iter().zip(1..) {
        write_repair(repair, number, out)?;
    }
    writeln!(out, "</html>")
}

fn write_repair(repair: &RepairRecord, number: usize, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "<section>\n<h2>{number}. {}</h2>\n<table>",
        escaped(&repair.to_do)
    )?;
    table_row(out, "th", END_TITLES)?;
    for cells in end_rows(repair) {
        table_row(out, "td", cells.each_ref().map(String::as_str))?;
    }
    writeln!(out, "</table>")?;
    for line in cable_lines(repair) {
        paragraph(out, "", &line)?;
    }
    for caution in cautions(repair) {
        let class = if caution.is_grave { "caution" } else { "" };
        paragraph(out, class, &caution.words)?;
    }
    for line in repair.take_out.iter().flat_map(command_lines) {
        paragraph(out, "command", &line)?;
    }
    paragraph(
        out,
        "why",
        &format!("Why ({}): {}", repair.severity, repair.why),
    )?;
    let blank = "_".repeat(22);
    paragraph(
        out,
        "done",
        &format!("☐ Done by {blank} at {blank} New serial {blank}"),
    )?;
    writeln!(out, "</section>")
}

fn table_row(out: &mut dyn Write, tag: &str, cells: [&str; 6]) -> io::Result<()> {
    let cells = cells.map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell)));
    writeln!(out, "<tr>{}</tr>", cells.concat())
}

fn paragraph(out: &mut dyn Write, class: &str, text: &str) -> io::Result<()> {
    writeln!(out, "<p class=\"{class}\">{}</p>", escaped(text))
}

fn escaped(text: &str) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}
