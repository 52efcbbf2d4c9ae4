//! A message in each receiver's format.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::config::Format;
use crate::{
    model::{Cause, CheckKind, Finding, Group, count_of, first_few, fold_host_list, printable},
    state::outbox::Message,
};

const FINDINGS_IN_SLACK: usize = 10;
const LONGEST_TEXT: usize = 600;
/// An alert that is not sent again lapses. This carries it through a restart of ibmon's host.
const ALERT_LIFETIME: SignedDuration = SignedDuration::from_hours(4);
/// Alertmanager tells nobody of an alert that has not fired for its `group_wait`.
const TIME_TO_NOTIFY: SignedDuration = SignedDuration::from_mins(2);

/// Alertmanager takes an alert for resolved only if its end has passed by its own clock.
pub(super) const CLOCK_MARGIN: SignedDuration = SignedDuration::from_secs(5);
/// Of a shortened finding, this many places and this many hosts are kept.
const FEW: usize = 4;

/// What a message says of one finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum News {
    /// For Alertmanager, also that it is still open.
    Opened,
    Closed,
    /// Alertmanager has not heard of it at all, and must still pass it on.
    CameAndWent,
}

pub(super) struct Item {
    pub news: News,
    pub finding: Finding,
}

impl Item {
    /// Without all that grows with the size of the fault.
    pub fn shortened(&self) -> Self {
        let finding = &self.finding;
        let finding = Finding {
            ends: finding.ends.iter().take(FEW).cloned().collect(),
            hosts: finding.hosts.iter().take(FEW).cloned().collect(),
            jobs: None,
            cause: Cause::new(
                format!(
                    "{} (shortened; see `ibmon check`)",
                    shortened(&finding.summary())
                ),
                shortened(&finding.advice()),
            ),
            ..finding.clone()
        };
        Self {
            news: self.news,
            finding,
        }
    }
}

/// What a receiver of that format is to hear, in order. `firing` is all that is open.
pub(super) fn items(format: Format, message: Message, firing: Vec<Finding>) -> Vec<Item> {
    match format {
        Format::Json | Format::Slack => {
            let opened = with_news(News::Opened, message.opened);
            opened
                .chain(with_news(News::Closed, message.closed))
                .collect()
        }
        Format::Alertmanager => alert_items(&message, firing),
    }
}

fn with_news(news: News, findings: Vec<Finding>) -> impl Iterator<Item = Item> {
    findings
        .into_iter()
        .map(move |finding| Item { news, finding })
}

pub(super) fn body(format: Format, host: &str, items: &[Item], now: Timestamp) -> Value {
    let findings_with = |news: News| -> Vec<&Finding> {
        let chosen = items.iter().filter(|item| item.news == news);
        chosen.map(|item| &item.finding).collect()
    };
    let (opened, closed) = (findings_with(News::Opened), findings_with(News::Closed));
    match format {
        Format::Json => json!({"schema": 1, "host": host, "opened": opened, "closed": closed}),
        Format::Slack => slack(host, &opened, &closed),
        Format::Alertmanager => items.iter().map(|item| alert(host, item, now)).collect(),
    }
}

/// Without markup, and with the three characters escaped that make links and mentions.
fn slack(host: &str, opened: &[&Finding], closed: &[&Finding]) -> Value {
    let mut lines = slack_section(host, "opened", opened, opened_lines);
    lines.extend(slack_section(host, "closed", closed, closed_lines));
    let text = lines
        .iter()
        .map(|line| shortened(&printable(line)))
        .join("\n");
    json!({
        "text": html_escape::encode_text(&text),
        "mrkdwn": false,
        "parse": "none",
        "unfurl_links": false,
    })
}

fn slack_section(
    host: &str,
    verb: &str,
    findings: &[&Finding],
    lines_of: fn(&Finding) -> Vec<String>,
) -> Vec<String> {
    if findings.is_empty() {
        return Vec::new();
    }
    let count = count_of(findings.len(), "finding");
    let mut lines = vec![format!("ibmon on {host}: {count} {verb}")];
    lines.extend(
        findings
            .iter()
            .take(FINDINGS_IN_SLACK)
            .copied()
            .flat_map(lines_of),
    );
    if findings.len() > FINDINGS_IN_SLACK {
        lines.push(format!("and {} more", findings.len() - FINDINGS_IN_SLACK));
    }
    lines
}

fn closed_lines(finding: &Finding) -> Vec<String> {
    vec![format!("RESOLVED {}: {}", finding.check, finding.place())]
}

fn opened_lines(finding: &Finding) -> Vec<String> {
    let severity = finding.severity.to_string().to_uppercase();
    let mut lines = vec![
        format!("{severity} {}: {}", finding.check, finding.place()),
        format!("    {}", finding.summary()),
    ];
    if !finding.hosts.is_empty() {
        lines.push(format!("    hosts: {}", host_list(finding)));
    }
    lines.extend(
        finding
            .lines_on_jobs()
            .iter()
            .map(|line| format!("    {line}")),
    );
    lines.push(format!("    to do: {}", finding.advice()));
    lines
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

fn host_list(finding: &Finding) -> String {
    let list = fold_host_list(finding.hosts.iter().map(String::as_str));
    if list.len() <= LONGEST_TEXT {
        list
    } else {
        first_few(&finding.hosts)
    }
}

/// Alertmanager keeps the state itself, and wants to hear of every open alert again and again.
fn alert_items(message: &Message, firing: Vec<Finding>) -> Vec<Item> {
    let severities: BTreeMap<_, _> = firing
        .iter()
        .map(|open| (&open.id, open.severity))
        .collect();
    let is_firing = |finding: &&Finding| severities.get(&finding.id) == Some(&finding.severity);
    let opened = ids_of(&message.opened);
    let closed = ids_of(&message.closed);

    let mut items = Vec::new();
    let ended = message.closed.iter().chain(&message.withdrawn);
    for finding in ended.filter(|finding| !is_firing(finding)) {
        let never_fired = opened.contains(&finding.id) && closed.contains(&finding.id);
        items.push(Item {
            news: if never_fired {
                News::CameAndWent
            } else {
                News::Closed
            },
            finding: finding.clone(),
        });
    }
    items.extend(with_news(News::Opened, firing));
    items
}

fn ids_of(findings: &[Finding]) -> BTreeSet<&String> {
    findings.iter().map(|finding| &finding.id).collect()
}

/// Alerts with equal labels are one alert, so only these name their sender. A fabric that is named
/// after a local port may share that name with another cluster's, and then so does an id without a GUID.
fn is_of_one_monitor(finding: &Finding) -> bool {
    let may_be_ambiguous = matches!(finding.group, Group::Named(_)) && finding.fabric.contains(':');
    finding.check == CheckKind::MonitorState || may_be_ambiguous
}

fn alert(host: &str, Item { news, finding }: &Item, now: Timestamp) -> Value {
    let lifetime = match news {
        News::Opened => ALERT_LIFETIME,
        News::CameAndWent => TIME_TO_NOTIFY,
        News::Closed => -CLOCK_MARGIN,
    };
    let ends_at = now.saturating_add(lifetime).unwrap_or(now);
    let mut alert = json!({
        "labels": {
            "alertname": "InfinibandFinding",
            "fabric": finding.fabric,
            "id": finding.id,
            "check": finding.check,
            "severity": finding.severity,
        },
        "annotations": {
            "monitor": host,
            "summary": format!("{} at {}", finding.check, finding.place()),
            "description": finding.summary(),
            "hosts": host_list(finding),
            "advice": finding.advice(),
        },
        "startsAt": finding.since.unwrap_or(now).min(now).min(ends_at),
        "endsAt": ends_at,
    });
    if is_of_one_monitor(finding) {
        alert["labels"]["instance"] = host.into();
    }
    if let Some(words) = finding.words_on_jobs() {
        alert["annotations"]["jobs"] = words.into();
    }
    alert
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_storm_is_one_slack_message_in_which_names_stay_text() {
        let finding: Finding = serde_json::from_value(json!({
            "id": "a", "check": "link_lost", "severity": "warning", "fabric": "f",
            "ends": [{"name": "<!channel> <http://x|y> &\nCRITICAL"}], "hosts": ["gpu1", "gpu2"],
            "summary": "down", "advice": "plug it in",
        }))
        .unwrap();
        let message = Message {
            opened: vec![finding; 300],
            ..Message::default()
        };
        let items = items(Format::Slack, message, Vec::new());
        let body = body(Format::Slack, "admin1", &items, Timestamp::now());
        let lines: Vec<_> = body["text"].as_str().unwrap().lines().collect();
        assert_eq!(
            lines[..5],
            [
                "ibmon on admin1: 300 findings opened",
                "WARNING link_lost: &lt;!channel&gt; &lt;http://x|y&gt; &amp; CRITICAL",
                "    down",
                "    hosts: gpu[1-2]",
                "    to do: plug it in",
            ]
        );
        assert_eq!(lines.last(), Some(&"and 290 more"));
        assert_eq!(body["mrkdwn"], false);
    }
}
