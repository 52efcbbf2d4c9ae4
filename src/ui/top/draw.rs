//! The header, the table, one link, and the line of keys.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
    text::{Line, Span},
    widgets::{self, Paragraph, Sparkline, Table},
};

use super::screen::{Content, Screen};
use crate::{
    model::{End, Severity, Status, count_of, printable},
    output::{format::table::scaled, layout::shorten},
    state::history::Point,
    ui::view::{Health, LinkView, Row, Sort},
};

const FINDINGS_SHOWN: usize = 3;

/// A daemon's text is from outside too.
fn text(text: impl ToString) -> Span<'static> {
    printable(&text.to_string()).into()
}

fn known(value: Option<impl Into<f64>>, show: impl Fn(f64) -> String) -> String {
    value.map_or("-".to_owned(), |value| show(value.into()))
}

fn bit_rate(bytes: f64) -> String {
    scaled((8.0 * bytes).round(), "b/s")
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn count(value: f64) -> String {
    scaled(value, "")
}

fn header(screen: &Screen) -> Vec<Line<'static>> {
    let trouble = screen.trouble().map(|trouble| {
        Line::from(text(format!(" NOT CURRENT: {trouble} ")))
            .white()
            .on_red()
            .bold()
    });
    let Some(status) = &screen.status else {
        return vec![trouble.unwrap_or_else(|| "Looking…".into())];
    };
    let verdict = &status.verdict;
    let colour = match verdict.status {
        Status::Ok => Color::Green,
        Status::Warning => Color::Yellow,
        Status::Critical => Color::Red,
        Status::Unknown => Color::Magenta,
    };
    let fabric = status
        .fabrics
        .iter()
        .find(|fabric| Some(&fabric.name) == screen.query.fabric.as_ref())
        .or(status.fabrics.first());
    let facts = fabric.map(|fabric| {
        let (traffic, coverage) = (known(fabric.traffic, bit_rate), verdict.coverage);
        format!(
            " {}  {traffic}  read {} of {} ports {:.0} s ago, {}  {}",
            fabric.name,
            coverage.read,
            coverage.ports,
            fabric.age + screen.seconds_since_answer(),
            count_of(coverage.gaps, "gap"),
            fabric.shape
        )
    });
    let first = Line::from(vec![
        text(format!(" {} ", verdict.status.as_str().to_uppercase()))
            .black()
            .bg(colour)
            .bold(),
        text(facts.unwrap_or_default()),
    ]);
    let faults: Vec<_> = verdict
        .findings
        .iter()
        .filter(|finding| finding.severity > Severity::Info)
        .collect();
    let findings = faults.iter().take(FINDINGS_SHOWN).map(|finding| {
        let colour = if finding.severity == Severity::Critical {
            Color::Red
        } else {
            Color::Yellow
        };
        Line::from(vec![
            text(format!("{} ", finding.check)).fg(colour).bold(),
            text(format!("{}: {}", finding.place(), finding.summary)),
        ])
    });
    let more = faults
        .len()
        .checked_sub(FINDINGS_SHOWN + 1)
        .map(|more| Line::from(format!("and {} more; `ibmon check` lists them", more + 1)).dim());
    trouble
        .into_iter()
        .chain([first])
        .chain(findings)
        .chain(more)
        .chain([Line::default()])
        .collect()
}

fn table(rows: &[Row], width: u16) -> Table<'static> {
    const COLUMNS: [(&str, u16); 7] = [
        ("LINK", 8),
        ("BUSY", 4),
        ("STALL", 5),
        ("ERR/S", 6),
        ("HEALTH", 8),
        ("SENT", 9),
        ("RECEIVED", 9),
    ];
    let columns = &COLUMNS[..if width < 110 { 5 } else { 7 }];
    let room = width.saturating_sub(columns.iter().map(|column| column.1 + 1).sum::<u16>() + 1) / 2;
    let place = |end: &End| {
        let place = format!(
            "{}:{}",
            end.name.trim().trim_start_matches("MF0;"),
            end.port.unwrap_or(0)
        );
        // With less room, a port number could be cut into another.
        Line::from(text(if room < 6 {
            "…".to_owned()
        } else {
            shorten(&place, room.into())
        }))
    };
    let rows = rows.iter().map(|row| {
        let (measure, (health, style)) = (
            row.measure,
            match row.measure.health {
                Health::Ok if !row.is_up => ("-", Style::new().dim()),
                Health::Ok => ("ok", Style::new()),
                Health::Unread => ("unread", Style::new().magenta()),
                Health::Warning => ("warning", Style::new().yellow()),
                Health::Critical => ("critical", Style::new().red().bold()),
            },
        );
        let [sent, received] = [row.sent, row.received].map(|bytes| known(bytes, bit_rate));
        let cells = [
            row.link.clone(),
            known(measure.utilization, percent),
            known(measure.stalled, percent),
            known(measure.errors, count),
            health.to_owned(),
            sent,
            received,
        ];
        let cells = cells
            .into_iter()
            .take(columns.len())
            .map(|cell| Line::from(text(cell)).right_aligned());
        widgets::Row::new(
            [
                place(&row.near),
                row.far.as_ref().map(place).unwrap_or_default(),
            ]
            .into_iter()
            .chain(cells),
        )
        .style(style)
    });
    let titles = ["FROM", "TO"].map(Line::from).into_iter().chain(
        columns
            .iter()
            .map(|column| Line::from(column.0).right_aligned()),
    );
    let widths = [Constraint::Fill(1); 2]
        .into_iter()
        .chain(columns.iter().map(|column| Constraint::Length(column.1)));
    Table::new(rows, widths)
        .header(widgets::Row::new(titles).bold())
        .row_highlight_style(Style::new().reversed())
}

fn link(frame: &mut Frame, area: Rect, view: &LinkView) {
    type Chart = (&'static str, fn(&Point) -> Option<f32>, fn(f64) -> String);
    const CHARTS: [Chart; 3] = [
        ("sent", |point| point.sent, bit_rate),
        ("wait ticks/s", |point| point.wait, count),
        ("errors/s", |point| point.errors, count),
    ];
    for (end, &column) in view.ends.iter().zip(
        Layout::horizontal([Constraint::Fill(1); 2])
            .spacing(2)
            .split(area)
            .iter(),
    ) {
        let heights = [2]
            .into_iter()
            .chain([1, 2].repeat(CHARTS.len()))
            .map(Constraint::Length);
        let parts = Layout::vertical(heights.chain([Constraint::Fill(1)])).split(column);
        frame.render_widget(
            Paragraph::new(vec![
                text(&end.end).bold().into(),
                text(&end.facts).dim().into(),
            ]),
            parts[0],
        );
        for ((title, pick, show), parts) in CHARTS.into_iter().zip(parts[1..].chunks(2)) {
            let values: Vec<_> = end.recent[end.recent.len().saturating_sub(column.width.into())..]
                .iter()
                .map(pick)
                .collect();
            let most = values.iter().flatten().copied().reduce(f32::max);
            frame.render_widget(
                text(format!(
                    "{title} {}, at most {}",
                    known(values.last().copied().flatten(), show),
                    known(most, show)
                )),
                parts[0],
            );
            let bars = values
                .iter()
                .map(|value| Some((1000.0 * (*value)? / most?.max(f32::MIN_POSITIVE)) as u64));
            frame.render_widget(
                Sparkline::default()
                    .data(bars)
                    .max(1000)
                    .absent_value_symbol("?")
                    .cyan(),
                parts[1],
            );
        }
        let counted = end.counters.iter().filter(|(_, total)| total != "0");
        let room = usize::from(column.width).min(52).saturating_sub(29);
        frame.render_widget(
            Paragraph::new(
                counted
                    .map(|(name, total)| text(format!("{name:29}{total:>room$}")).into())
                    .collect::<Vec<Line>>(),
            ),
            parts[parts.len() - 1],
        );
    }
}

pub(super) fn draw(frame: &mut Frame, screen: &mut Screen) {
    let order = match screen.query.sort {
        Sort::Busiest => "busiest first",
        Sort::Congested => "most congested first",
        Sort::Worst => "worst first",
        Sort::Name => "by name",
    };
    let mut lines = header(screen);
    lines.push(
        Line::from(text(match &screen.content {
            Some(Content::Links(links)) => {
                let filter = Some(&screen.query.filter)
                    .filter(|filter| !filter.is_empty())
                    .map(|filter| format!(" that match \"{filter}\""));
                format!(
                    "{} links{}, {order}{}",
                    links.total,
                    filter.unwrap_or_default(),
                    if screen.query.reverse {
                        ", reversed"
                    } else {
                        ""
                    }
                )
            }
            Some(Content::Node(node)) => format!("{}  {}", node.name, node.facts),
            Some(Content::Link(view)) => {
                let lost = view
                    .row
                    .far
                    .as_ref()
                    .filter(|_| view.ends.len() < 2)
                    .map(|far| format!(", last to {far}"));
                format!(
                    "{} link{}, {} busy",
                    view.row.link,
                    lost.unwrap_or_default(),
                    known(view.row.measure.utilization, percent)
                )
            }
            None => String::new(),
        }))
        .cyan()
        .bold(),
    );
    if let Some(Content::Link(view)) = &screen.content {
        let findings = view.findings.iter().take(FINDINGS_SHOWN);
        lines.extend(
            findings
                .map(|finding| Line::from(text(format!("{}: {}", finding.check, finding.advice)))),
        );
    }
    let [top, body, bottom] = Layout::vertical([
        Constraint::Length(lines.len() as u16),
        Constraint::Fill(1),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    frame.render_widget(Paragraph::new(lines), top);
    match &screen.content {
        Some(Content::Link(view)) => link(frame, body, view),
        Some(_) => {
            frame.render_stateful_widget(table(screen.rows(), body.width), body, &mut screen.table)
        }
        None => {}
    }
    let keys = "q quit  ⏎ open  esc back  / filter  b busy  c congested  w worst  n name  r reverse  ⇥ fabric";
    frame.render_widget(
        if screen.is_typing {
            text(format!("Filter: {}▏", screen.query.filter))
        } else {
            keys.dim()
        },
        bottom,
    );
}
