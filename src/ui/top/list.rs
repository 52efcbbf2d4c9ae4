//! The table of hosts or of jobs.

use ratatui::{
    layout::Constraint,
    style::{Style, Stylize},
    text::Line,
    widgets::{Row, Table},
};
use unicode_width::UnicodeWidthStr;

use super::words::{safe_span, style_of};
use crate::{output::layout::shorten_apart, ui::view::List};

const WIDEST_COLUMN: usize = 28;

/// It has as many of the columns as fit, from the left.
pub(super) fn list_table(list: &List, width: u16) -> Table<'static> {
    let mut lines: Vec<Vec<Line>> = vec![Vec::new(); list.rows.len()];
    let mut titles = Vec::new();
    let mut widths = Vec::new();
    let mut room = usize::from(width);
    for (index, heading) in list.headings.iter().enumerate() {
        let cells: Vec<String> = list
            .rows
            .iter()
            .map(|row| row.cells[index].clone())
            .collect();
        let widest = cells
            .iter()
            .chain([&heading.title])
            .map(|text| text.width())
            .max();
        let needed = widest.unwrap_or(0).min(WIDEST_COLUMN);
        if needed > room && index > 0 {
            break;
        }
        room = room.saturating_sub(needed + 2);
        let line_of = |text: String| {
            let line = Line::from(safe_span(text));
            if heading.is_number {
                line.right_aligned()
            } else {
                line
            }
        };
        titles.push(line_of(heading.title.to_uppercase()));
        widths.push(Constraint::Length(needed as u16));
        for (line, text) in lines.iter_mut().zip(shorten_apart(&cells, needed)) {
            line.push(line_of(text));
        }
    }
    let rows = lines
        .into_iter()
        .zip(&list.rows)
        .map(|(cells, row)| Row::new(cells).style(style_of(row.health)));
    Table::new(rows, widths)
        .column_spacing(2)
        .header(Row::new(titles).bold())
        .row_highlight_style(Style::new().reversed())
}
