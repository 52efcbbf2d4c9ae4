//! Lays out the screen: the header, then a table or one link, then the line of keys.

use ratatui::{
    Frame,
    layout::{Constraint, Layout},
    style::Stylize,
    text::Span,
    widgets::Paragraph,
};

use super::{
    header::header, link::draw_link, screen::Screen, source::Content, table::link_table,
    words::safe_span,
};

const KEYS: &str = "q quit  1 links 2 hosts 3 jobs  ⏎ open  esc back  / filter  \
                    b busy c congested w worst n name r reverse  ⇥ fabric";

pub(super) fn draw(frame: &mut Frame, screen: &mut Screen) {
    let header = header(screen);
    let layout = Layout::vertical([
        Constraint::Length(header.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]);
    let [header_area, body_area, footer_area] = layout.areas(frame.area());

    frame.render_widget(Paragraph::new(header), header_area);
    match &screen.content {
        Some(Content::Link(link)) => draw_link(frame, body_area, link),
        Some(Content::Links(_) | Content::Node(_)) => {
            let table = link_table(screen.rows(), body_area.width);
            frame.render_stateful_widget(table, body_area, &mut screen.table);
        }
        Some(Content::List(list)) => {
            let table = super::list::list_table(list, body_area.width);
            frame.render_stateful_widget(table, body_area, &mut screen.table);
        }
        None => {}
    }
    frame.render_widget(footer(screen), footer_area);
}

fn footer(screen: &Screen) -> Span<'static> {
    if screen.is_typing {
        safe_span(format!("Filter: {}▏", screen.query.filter))
    } else {
        KEYS.dim()
    }
}
