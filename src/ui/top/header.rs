//! The top of the screen: the verdict, the worst findings, and the title of what is below.

use ratatui::{
    style::{Color, Stylize},
    text::Line,
};

use super::{
    screen::Screen,
    source::{Content, Subject},
    words::{bit_rate, or_dash, percent, safe_span},
};
use crate::{
    model::{self, Severity, count_of},
    ui::view::{FabricStatus, FindingView, LinkView, Query, Sort, Status, VerdictView},
};

const FINDINGS_SHOWN: usize = 3;

pub(super) fn header(screen: &Screen) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(reason) = screen.staleness() {
        let warning = safe_span(format!(" NOT CURRENT: {reason} "));
        lines.push(Line::from(warning).white().on_red().bold());
    }
    match &screen.status {
        Some(status) => {
            lines.push(verdict_line(screen, status));
            lines.extend(trouble_lines(status));
            lines.extend(fault_lines(&status.verdict));
            lines.push(Line::default());
        }
        None if lines.is_empty() => lines.push(Line::from("Looking…")),
        None => {}
    }

    lines.push(Line::from(safe_span(title(screen))).cyan().bold());
    if let Some(Content::Link(link)) = &screen.content {
        lines.extend(
            link.findings
                .shown
                .iter()
                .take(FINDINGS_SHOWN)
                .map(advice_line),
        );
    }
    lines
}

fn verdict_line(screen: &Screen, status: &Status) -> Line<'static> {
    let verdict = &status.verdict;
    let colour = match verdict.status {
        model::Status::Ok => Color::Green,
        model::Status::Warning => Color::Yellow,
        model::Status::Critical => Color::Red,
        model::Status::Unknown => Color::Magenta,
    };
    let word = verdict.status.to_string().to_uppercase();
    let badge = safe_span(format!(" {word} ")).black().bg(colour).bold();

    let chosen = status
        .fabrics
        .iter()
        .find(|fabric| Some(&fabric.name) == screen.query.fabric.as_ref());
    let summary = match chosen.or(status.fabrics.first()) {
        Some(fabric) => fabric_summary(screen, fabric, verdict),
        None => String::new(),
    };
    Line::from(vec![badge, safe_span(summary)])
}

fn fabric_summary(screen: &Screen, fabric: &FabricStatus, verdict: &VerdictView) -> String {
    format!(
        " {critical} critical, {warnings}  {name}  {traffic}  read {read} of {ports} ports {age:.0} s ago, {gaps}  {shape}",
        critical = verdict.critical,
        warnings = count_of(verdict.warnings, "warning"),
        name = fabric.name,
        traffic = or_dash(fabric.traffic, bit_rate),
        read = verdict.ports_read,
        ports = verdict.ports_to_read,
        age = fabric.age + screen.seconds_since_answer(),
        gaps = count_of(verdict.gaps, "gap"),
        shape = fabric.shape,
    )
}

/// The worst findings, without those that are only for information.
fn fault_lines(verdict: &VerdictView) -> Vec<Line<'static>> {
    let mut lines: Vec<Line> = verdict.worst.iter().map(fault_line).collect();
    let more = verdict.critical + verdict.warnings - lines.len();
    if more > 0 {
        lines.push(Line::from(format!("and {more} more; `ibmon check` lists them")).dim());
    }
    lines
}

fn fault_line(finding: &FindingView) -> Line<'static> {
    let colour = match finding.severity {
        Severity::Critical => Color::Red,
        Severity::Warning | Severity::Info => Color::Yellow,
    };
    Line::from(vec![
        safe_span(format!("{} ", finding.check)).fg(colour).bold(),
        safe_span(format!("{}: {}", finding.place, finding.summary)),
    ])
}

fn advice_line(finding: &FindingView) -> Line<'static> {
    Line::from(safe_span(format!("{}: {}", finding.check, finding.advice)))
}

fn title(screen: &Screen) -> String {
    match &screen.content {
        Some(Content::Links(links)) => title_of_table(links.total, "link", &screen.query),
        Some(Content::List(list)) => {
            let noun = if screen.subject == Subject::Jobs {
                "job"
            } else {
                "host"
            };
            let title = title_of_table(list.total, noun, &screen.query);
            [&[title], &list.notes[..]].concat().join("; ")
        }
        Some(Content::Node(node)) => format!("{}  {}", node.name, node.facts),
        Some(Content::Link(link)) => title_of_link(link),
        None => String::new(),
    }
}

/// Such as `3 links that match "leaf1", worst first`.
fn title_of_table(total: usize, noun: &str, query: &Query) -> String {
    let mut title = count_of(total, noun);
    if !query.filter.is_empty() {
        title += &format!(" matching \"{}\"", query.filter);
    }
    title += match query.sort {
        Sort::Busiest => ", busiest first",
        Sort::Congested => ", most congested first",
        Sort::Worst => ", worst first",
        Sort::Signal => ", worst signal first",
        Sort::Errors => ", most errors first",
        Sort::Name => ", by name",
    };
    if query.reverse {
        title += ", reversed";
    }
    title
}

/// Such as `4X HDR link, 12% busy`.
fn title_of_link(link: &LinkView) -> String {
    let row = &link.row;
    let mut title = format!("{} link", row.link);
    let is_far_in_sight = link.ends.get(1).is_some_and(|end| end.is_in_sight);
    if !is_far_in_sight && let Some(far) = &row.far {
        title += &format!(", last to {far}");
    }
    title += &format!(", {} busy", or_dash(row.measure.utilization, percent));
    title
}

/// The hosts that are gone, and what is wrong with ibmon itself.
fn trouble_lines(status: &Status) -> Vec<Line<'static>> {
    let mut texts = status.troubles.clone();
    if status.missing.count > 0 {
        texts.push(format!(
            "{} missing: {}",
            count_of(status.missing.count, "host"),
            status.missing.names
        ));
    }
    texts
        .into_iter()
        .map(|text| Line::from(safe_span(text)).magenta())
        .collect()
}
