//! A message in each receiver's format.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::config::Format;
use crate::{
    model::{Finding, count_of, first_few, fold_host_list, printable},
    state::outbox::Message,
};

const FINDINGS_IN_SLACK: usize = 10;
const LONGEST_TEXT: usize = 600;
/// An alert that is not sent again lapses. This carries it through a restart of ibmon's host.
const ALERT_LIFETIME: SignedDuration = SignedDuration::from_hours(4);
/// Alertmanager tells nobody of an alert that has not fired for its `group_wait`.
pub(super) const TIME_TO_NOTIFY: SignedDuration = SignedDuration::from_mins(2);

/// `firing` is all that is open. None if there is nothing to say.
pub(super) fn body(
    format: Format,
    host: &str,
    message: &Message,
    firing: &[Finding],
) -> Option<Value> {
    let has_news = !message.opened.is_empty() || !message.closed.is_empty();
    match format {
        Format::Json => has_news.then(|| json!({"schema": 1, "host": host, "opened": message.opened, "closed": message.closed})),
        Format::Slack => has_news.then(|| slack(host, message)),
        Format::Alertmanager => {
            let alerts = alerts(host, message, firing, Timestamp::now());
            (!alerts.is_empty()).then(|| alerts.into())
        }
    }
}

/// Without markup, and with the three characters escaped that make links and mentions.
fn slack(host: &str, message: &Message) -> Value {
    let mut lines = Vec::new();
    for (findings, verb) in [(&message.opened, "opened"), (&message.closed, "closed")] {
        if findings.is_empty() {
            continue;
        }
        lines.push(format!(
            "ibmon on {host}: {} {verb}",
            count_of(findings.len(), "finding")
        ));
        for finding in findings.iter().take(FINDINGS_IN_SLACK) {
            lines.extend(slack_lines(finding, verb == "opened"));
        }
        if findings.len() > FINDINGS_IN_SLACK {
            lines.push(format!("and {} more", findings.len() - FINDINGS_IN_SLACK));
        }
    }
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

fn slack_lines(finding: &Finding, is_open: bool) -> Vec<String> {
    let what = format!("{}: {}", finding.check, finding.place());
    if !is_open {
        return vec![format!("RESOLVED {what}")];
    }
    let severity = finding.severity.to_string().to_uppercase();
    let mut lines = vec![
        format!("{severity} {what}"),
        format!("    {}", finding.summary()),
    ];
    if !finding.hosts.is_empty() {
        lines.push(format!("    hosts: {}", host_list(finding)));
    }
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
fn alerts(host: &str, message: &Message, firing: &[Finding], now: Timestamp) -> Vec<Value> {
    let severities: BTreeMap<_, _> = firing
        .iter()
        .map(|open| (&open.id, open.severity))
        .collect();
    let is_firing = |finding: &&Finding| severities.get(&finding.id) == Some(&finding.severity);
    let opened: BTreeSet<_> = message
        .opened
        .iter()
        .map(|finding| finding.id.as_str())
        .collect();
    let closed: BTreeSet<_> = message
        .closed
        .iter()
        .map(|finding| finding.id.as_str())
        .collect();
    let ended = message.closed.iter().chain(&message.withdrawn);
    let ended = ended.filter(|finding| !is_firing(finding));
    let lapses_at = now.saturating_add(ALERT_LIFETIME).unwrap_or(now);
    let resolved = ended.map(|finding| {
        let never_fired =
            opened.contains(finding.id.as_str()) && closed.contains(finding.id.as_str());
        let ends_at = if never_fired {
            now.saturating_add(TIME_TO_NOTIFY).unwrap_or(now)
        } else {
            now
        };
        alert(host, finding, now, ends_at)
    });
    resolved
        .chain(
            firing
                .iter()
                .map(|finding| alert(host, finding, now, lapses_at)),
        )
        .collect()
}

fn alert(host: &str, finding: &Finding, now: Timestamp, ends_at: Timestamp) -> Value {
    json!({
        "labels": {
            "alertname": "InfinibandFinding",
            "instance": host,
            "fabric": finding.fabric,
            "id": finding.id,
            "check": finding.check,
            "severity": finding.severity,
        },
        "annotations": {
            "summary": format!("{} at {}", finding.check, finding.place()),
            "description": finding.summary(),
            "hosts": host_list(finding),
            "advice": finding.advice(),
        },
        "startsAt": finding.since.unwrap_or(now).min(now),
        "endsAt": ends_at,
    })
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
        let body = body(Format::Slack, "admin1", &message, &[]).unwrap();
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
