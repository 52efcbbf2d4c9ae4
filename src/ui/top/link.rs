//! One link: its two ends side by side, each with its charts and its counters.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
    text::Line,
    widgets::{Paragraph, Sparkline},
};

use super::words::{bit_rate, count, or_dash, safe_span};
use crate::{
    state::history::Point,
    ui::view::{EndView, LinkView},
};

const GAP_BETWEEN_ENDS: u16 = 2;
const HEADING_HEIGHT: u16 = 2;
const CAPTION_HEIGHT: u16 = 1;
const SPARKLINE_HEIGHT: u16 = 2;
/// A sparkline takes whole numbers, so its values are scaled to this.
const TALLEST_BAR: u64 = 1000;
/// It fits `ExcessiveBufferOverrunErrors` and a space.
const COUNTER_NAME_WIDTH: usize = 29;
const WIDEST_COUNTER_LINE: usize = 52;

struct Chart {
    title: &'static str,
    value: fn(&Point) -> Option<f32>,
    format: fn(f64) -> String,
}

const CHARTS: [Chart; 3] = [
    Chart {
        title: "sent",
        value: |point| point.sent,
        format: bit_rate,
    },
    Chart {
        title: "wait ticks/s",
        value: |point| point.wait,
        format: count,
    },
    Chart {
        title: "errors/s",
        value: |point| point.errors,
        format: count,
    },
];

pub(super) fn draw_link(frame: &mut Frame, area: Rect, link: &LinkView) {
    let halves = Layout::horizontal([Constraint::Fill(1); 2])
        .spacing(GAP_BETWEEN_ENDS)
        .split(area);
    for (end, &half) in link.ends.iter().zip(halves.iter()) {
        draw_end(frame, half, end);
    }
}

fn draw_end(frame: &mut Frame, area: Rect, end: &EndView) {
    let mut heights = vec![Constraint::Length(HEADING_HEIGHT)];
    for _ in CHARTS {
        heights.push(Constraint::Length(CAPTION_HEIGHT));
        heights.push(Constraint::Length(SPARKLINE_HEIGHT));
    }
    heights.push(Constraint::Fill(1));
    let areas = Layout::vertical(heights).split(area);
    let [heading_area, chart_areas @ .., counters_area] = &areas[..] else {
        unreachable!("there is an area for each height");
    };

    frame.render_widget(heading(end), *heading_area);

    // One point for each column, up to the newest.
    let first_shown = end.recent.len().saturating_sub(area.width.into());
    let points = &end.recent[first_shown..];
    let (pairs, _) = chart_areas.as_chunks();
    for (chart, &[caption_area, sparkline_area]) in CHARTS.iter().zip(pairs) {
        let values: Vec<Option<f32>> = points.iter().map(chart.value).collect();
        frame.render_widget(safe_span(caption(chart, &values)), caption_area);
        frame.render_widget(sparkline(&values), sparkline_area);
    }

    frame.render_widget(nonzero_counters(end, area.width), *counters_area);
}

fn heading(end: &EndView) -> Paragraph<'static> {
    Paragraph::new(vec![
        Line::from(safe_span(&end.end).bold()),
        Line::from(safe_span(&end.facts).dim()),
    ])
}

fn greatest(values: &[Option<f32>]) -> Option<f32> {
    values.iter().flatten().copied().reduce(f32::max)
}

fn caption(chart: &Chart, values: &[Option<f32>]) -> String {
    let newest = values.last().copied().flatten();
    format!(
        "{} {}, at most {}",
        chart.title,
        or_dash(newest, chart.format),
        or_dash(greatest(values), chart.format)
    )
}

fn sparkline(values: &[Option<f32>]) -> Sparkline<'static> {
    // Never 0, which could not be divided by.
    let top = greatest(values).unwrap_or(0.0).max(f32::MIN_POSITIVE);
    let bar = |value: f32| (TALLEST_BAR as f32 * value / top) as u64;
    Sparkline::default()
        .data(values.iter().map(|value| value.map(bar)))
        .max(TALLEST_BAR)
        .absent_value_symbol("?")
        .cyan()
}

fn nonzero_counters(end: &EndView, width: u16) -> Paragraph<'static> {
    let line_width = usize::from(width).min(WIDEST_COUNTER_LINE);
    let total_width = line_width.saturating_sub(COUNTER_NAME_WIDTH);
    let mut lines = Vec::new();
    for total in &end.totals.counters {
        if total.count != "0" {
            let line = format!(
                "{:COUNTER_NAME_WIDTH$}{:>total_width$}",
                total.name, total.count
            );
            lines.push(Line::from(safe_span(line)));
        }
    }
    Paragraph::new(lines)
}
