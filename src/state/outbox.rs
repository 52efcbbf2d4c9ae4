//! What one notification target has been told, and what it is still owed.
//!
//! It compares each verdict with the findings that it has announced. So a restart announces nothing
//! twice, and whatever changed while ibmon or the receiver was away is announced once.

use std::{cmp::Reverse, collections::BTreeSet, path::Path};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    announced::{Announcements, News},
    json_file,
};
use crate::model::{Finding, Severity, Verdict};

/// Format 1 lacks the keys of the announced faults, which `Announcements` then learns.
const SCHEMA: u32 = 2;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Message {
    /// New, or worse than they were. The worst is first, as in `closed`.
    pub opened: Vec<Finding>,
    pub closed: Vec<Finding>,
    /// As they were announced before they got worse or were silenced.
    pub withdrawn: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outbox {
    schema: u32,
    open: Announcements,
    /// What has been tried at least once, and so must stay as it is.
    sending: Option<Message>,
    waiting: Message,
    /// The ids of those in `open` that the target would not take.
    #[serde(default)]
    refused: BTreeSet<String>,
}

impl Default for Outbox {
    fn default() -> Self {
        Self {
            schema: SCHEMA,
            open: Announcements::default(),
            sending: None,
            waiting: Message::default(),
            refused: BTreeSet::new(),
        }
    }
}

impl Outbox {
    pub fn load(path: &Path) -> Result<Self> {
        let Some(mut outbox) = json_file::load::<Self>(path)? else {
            return Ok(Self::default());
        };
        ensure!(
            outbox.schema <= SCHEMA,
            "{} has format {}",
            path.display(),
            outbox.schema
        );
        let refused = std::mem::take(&mut outbox.refused);
        outbox.open.close(|finding| refused.contains(&finding.id));
        Ok(Self {
            schema: SCHEMA,
            ..outbox
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        json_file::save(path, self)
    }

    /// Follows one fabric's verdict, and returns whether anything changed.
    pub fn follow(&mut self, fabric: &str, verdict: &Verdict, lowest: Severity) -> bool {
        let update = self.open.follow(fabric, verdict, lowest);
        for news in update.news {
            self.owe(news);
        }
        update.has_changed
    }

    /// For a target that shows what is open: from now on it hears each finding as the verdict has it.
    /// Returns whether a severity has fallen, which to such a target is another alert.
    pub fn bring_up_to_date(&mut self, verdict: &Verdict) -> bool {
        let mut has_changed = false;
        for finding in &verdict.findings {
            if let Some(earlier) = self.open.reword(finding)
                && earlier.severity != finding.severity
            {
                self.waiting.withdrawn.push(earlier);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Makes one message of the one that failed and the news since. Only for a target that may safely
    /// hear a thing twice.
    pub fn merge_messages(&mut self) {
        if let Some(failed) = self.sending.take() {
            self.waiting.opened.splice(..0, failed.opened);
            self.waiting.closed.splice(..0, failed.closed);
            self.waiting.withdrawn.splice(..0, failed.withdrawn);
        }
    }

    /// For a finding that stands for no fault, and so lasts until its fabric's next verdict. Returns
    /// whether that is news.
    pub fn announce(&mut self, finding: &Finding) -> bool {
        let is_news = !self.open.has(&finding.id);
        if is_news {
            let news = self.open.announce(finding);
            self.owe(news);
        }
        is_news
    }

    /// Returns whether any was open.
    pub fn close(&mut self, has_ended: impl Fn(&Finding) -> bool) -> bool {
        let news = self.open.close(has_ended);
        let has_news = !news.is_empty();
        news.into_iter().for_each(|news| self.owe(news));
        has_news
    }

    /// The target has refused to hear of it, so it is not told of its end either. While it stays
    /// open, it is news again to an outbox that is loaded anew.
    pub fn note_refusal(&mut self, id: &str) {
        if self.open.has(id) {
            self.refused.insert(id.to_owned());
        }
    }

    fn owe(&mut self, news: News) {
        let waiting = &mut self.waiting;
        match news {
            News::Closed(finding) if self.refused.remove(&finding.id) => {}
            News::Closed(finding) => waiting.closed.push(finding),
            News::Silenced(finding) => waiting.withdrawn.push(finding),
            News::Opened { finding, earlier } => {
                self.refused.remove(&finding.id);
                // A receiver that was never told of the end need not hear of a new start.
                let is_same = |other: &mut Finding| other.id == finding.id;
                let untold_end = waiting.closed.extract_if(.., is_same).last();
                let says_it_all = |old: &Finding| {
                    old.severity >= finding.severity
                        && finding.ends.iter().all(|end| old.ends.contains(end))
                };
                if untold_end.as_ref().is_some_and(says_it_all) {
                    return;
                }
                let replaced = untold_end.into_iter().chain(earlier.map(|it| *it));
                waiting
                    .withdrawn
                    .extend(replaced.filter(|old| old.severity != finding.severity));
                waiting.opened.retain(|other| other.id != finding.id);
                waiting.opened.push(finding);
            }
        }
    }

    pub fn owes_anything(&self) -> bool {
        self.sending.is_some() || self.waiting != Message::default()
    }

    /// The same message, until it has been delivered.
    pub fn next_message(&mut self) -> &Message {
        self.sending.get_or_insert_with(|| {
            let mut message = std::mem::take(&mut self.waiting);
            let worst_first = |finding: &Finding| Reverse((finding.severity, finding.hosts.len()));
            message.opened.sort_by_key(worst_first);
            message.closed.sort_by_key(worst_first);
            message
        })
    }

    /// That many of the message's findings have been, counting those that opened first.
    pub fn delivered_in_part(&mut self, count: usize) {
        if let Some(message) = &mut self.sending {
            let opened = count.min(message.opened.len());
            let closed = (count - opened).min(message.closed.len());
            message.opened.drain(..opened);
            message.closed.drain(..closed);
        }
    }

    /// Returns whether the message had anything in it.
    pub fn delivered(&mut self) -> bool {
        self.sending
            .take()
            .is_some_and(|message| message != Message::default())
    }

    /// The findings that have been announced, and are neither closed nor silenced.
    pub fn firing(&self) -> impl Iterator<Item = &Finding> {
        self.open.firing()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Coverage, FaultKey, Member, Silence, Subject};

    fn finding(id: &str, severity: &str) -> Finding {
        let json = serde_json::json!({
            "id": id, "check": "link_lost", "severity": severity, "fabric": "f", "ends": [],
            "summary": "down", "advice": "plug it in",
        });
        let finding: Finding = serde_json::from_value(json).unwrap();
        let member = Member {
            repairs: Box::default(),
            key: FaultKey {
                check: finding.check.clone(),
                subject: Subject::Named(id.to_owned()),
            },
            severity: finding.severity,
            is_inhibited: false,
        };
        Finding {
            members: [member].into(),
            ..finding
        }
    }

    fn follow(outbox: &mut Outbox, findings: &[Finding]) {
        let verdict = Verdict::new(Coverage::default(), findings.to_vec(), None);
        outbox.follow("f", &verdict, Severity::Warning);
    }

    /// Delivers the next message, as `+opened` and `-closed`.
    fn deliver(outbox: &mut Outbox) -> Vec<String> {
        let message = outbox.next_message().clone();
        outbox.delivered();
        let opened = message
            .opened
            .iter()
            .map(|finding| format!("+{}", finding.id));
        opened
            .chain(
                message
                    .closed
                    .iter()
                    .map(|finding| format!("-{}", finding.id)),
            )
            .collect()
    }

    #[test]
    fn a_cause_is_told_when_it_opens_worsens_and_closes() {
        let mut outbox = Outbox::default();
        follow(
            &mut outbox,
            &[
                finding("a", "warning"),
                finding("b", "critical"),
                finding("c", "info"),
            ],
        );
        assert_eq!(deliver(&mut outbox), ["+b", "+a"]);
        follow(
            &mut outbox,
            &[finding("a", "critical"), finding("b", "warning")],
        );
        assert_eq!(deliver(&mut outbox), ["+a"]);
        follow(
            &mut outbox,
            &[finding("a", "critical"), finding("b", "critical")],
        );
        assert!(!outbox.owes_anything());
        follow(&mut outbox, &[]);
        assert_eq!(deliver(&mut outbox), ["-a", "-b"]);
    }

    #[test]
    fn a_receiver_that_was_away_hears_of_each_cause_once() {
        let mut outbox = Outbox::default();
        for _ in 0..50 {
            follow(&mut outbox, &[finding("a", "warning")]);
            follow(&mut outbox, &[]);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        outbox.save(file.path()).unwrap();
        assert_eq!(
            deliver(&mut Outbox::load(file.path()).unwrap()),
            ["+a", "-a"]
        );
    }

    #[test]
    fn what_fires_is_as_the_last_verdict_has_it() {
        let mut outbox = Outbox::default();
        follow(&mut outbox, &[finding("a", "critical")]);
        deliver(&mut outbox);
        let milder = Verdict::new(Coverage::default(), vec![finding("a", "warning")], None);
        assert!(outbox.bring_up_to_date(&milder));
        assert!(!outbox.bring_up_to_date(&milder));
        assert!(outbox.firing().eq(&milder.findings));
        assert_eq!(outbox.next_message().withdrawn, [finding("a", "critical")]);
    }

    #[test]
    fn what_was_refused_is_offered_again_after_a_restart_and_its_end_never() {
        let open = [finding("a", "warning"), finding("b", "warning")];
        let mut outbox = Outbox::default();
        follow(&mut outbox, &open);
        deliver(&mut outbox);
        outbox.note_refusal("a");
        follow(&mut outbox, &open);
        assert!(!outbox.owes_anything());

        let file = tempfile::NamedTempFile::new().unwrap();
        outbox.save(file.path()).unwrap();
        let mut restarted = Outbox::load(file.path()).unwrap();
        follow(&mut restarted, &open);
        assert_eq!(deliver(&mut restarted), ["+a"]);

        follow(&mut outbox, &[]);
        assert_eq!(deliver(&mut outbox), ["-b"]);
    }

    #[test]
    fn only_the_rest_of_a_message_is_sent_again() {
        let mut outbox = Outbox::default();
        follow(
            &mut outbox,
            &[finding("a", "warning"), finding("b", "warning")],
        );
        follow(&mut outbox, &[]);
        outbox.next_message();
        outbox.delivered_in_part(3);
        assert_eq!(deliver(&mut outbox), ["-b"]);
    }

    #[test]
    fn a_finding_that_outlasts_its_silence_is_announced() {
        let mut outbox = Outbox::default();
        let silenced = Finding {
            silence: Some(Silence {
                reason: "work".to_owned(),
                until: jiff::Timestamp::MAX,
            }),
            ..finding("a", "warning")
        };
        for _ in 0..2 {
            follow(&mut outbox, std::slice::from_ref(&silenced));
            assert!(deliver(&mut outbox).is_empty());
            follow(&mut outbox, &[finding("a", "warning")]);
            assert_eq!(deliver(&mut outbox), ["+a"]);
        }
    }
}
