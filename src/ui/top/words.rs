//! How text and numbers are put on the screen.

use ratatui::{style::Style, text::Span};

pub(super) use crate::output::format::table::{bit_rate, percent};
use crate::{model::printable, output::format::table::scaled, ui::view::Health};

/// Text with no control characters. Even a daemon's text is from outside, and could hold escapes.
pub(super) fn safe_span(text: impl ToString) -> Span<'static> {
    printable(&text.to_string()).into()
}

/// What was not read is a dash, and never 0.
pub(super) fn or_dash(value: Option<impl Into<f64>>, format: fn(f64) -> String) -> String {
    match value {
        Some(value) => format(value.into()),
        None => "-".to_owned(),
    }
}

pub(super) fn count(value: f64) -> String {
    scaled(value, "")
}

pub(super) fn style_of(health: Health) -> Style {
    match health {
        Health::Ok => Style::new(),
        Health::Unread => Style::new().magenta(),
        Health::Warning => Style::new().yellow(),
        Health::Critical => Style::new().red().bold(),
    }
}
