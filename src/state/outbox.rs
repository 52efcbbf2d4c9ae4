//! What one notification target has been told, and what it is still owed.
//!
//! It compares each verdict with the findings that it has announced. So a restart announces nothing
//! twice, and whatever changed while ibmon or the receiver was away is announced once.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    io::ErrorKind,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::overlap::Places;
use crate::{
    input::files::write_atomically,
    model::{Finding, Severity, Verdict},
};

const SCHEMA: u32 = 1;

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
    /// By id, each as it was announced.
    open: BTreeMap<String, Announced>,
    /// What has been tried at least once, and so must stay as it is.
    sending: Option<Message>,
    waiting: Message,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Announced {
    finding: Finding,
    is_silenced: bool,
}

impl Default for Outbox {
    fn default() -> Self {
        Self {
            schema: SCHEMA,
            open: BTreeMap::new(),
            sending: None,
            waiting: Message::default(),
        }
    }
}

impl Outbox {
    pub fn load(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let outbox: Self = serde_json::from_slice(&bytes)
            .with_context(|| format!("{} is damaged", path.display()))?;
        ensure!(
            outbox.schema == SCHEMA,
            "{} has format {}",
            path.display(),
            outbox.schema
        );
        Ok(outbox)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let saved = write_atomically(path, |out| Ok(serde_json::to_writer(out, self)?));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Follows one fabric's verdict, and returns whether anything changed.
    pub fn follow(&mut self, fabric: &str, verdict: &Verdict, lowest: Severity) -> bool {
        let current = verdict.findings.iter().chain(&verdict.silenced);
        let current: Vec<&Finding> = current
            .filter(|finding| finding.severity >= lowest)
            .collect();
        let current_ids: BTreeSet<&str> =
            current.iter().map(|finding| finding.id.as_str()).collect();
        let places = Places::of(current.iter().copied());

        // A finding whose fault goes on under another id has not ended.
        let mut ended = BTreeSet::new();
        let mut regrouped = Vec::new();
        for Announced {
            finding,
            is_silenced,
        } in self.open.values()
        {
            if finding.fabric != fabric || current_ids.contains(finding.id.as_str()) {
                continue;
            }
            let successors = places.successors_of(finding);
            let unsilenced_first = successors
                .iter()
                .min_by_key(|other| other.silence.is_some());
            match unsilenced_first {
                None => {
                    ended.insert(finding.id.clone());
                }
                Some(_) if *is_silenced => {}
                Some(successor) => regrouped.push(Finding {
                    silence: successor.silence.clone(),
                    ..finding.clone()
                }),
            }
        }
        let mut has_changed = self.close(|finding| ended.contains(&finding.id));
        for finding in regrouped.iter().filter(|finding| finding.silence.is_some()) {
            has_changed |= self.announce(finding);
        }

        let told = Places::of(regrouped.iter().filter(|finding| finding.silence.is_none()));
        for finding in current {
            if self.open.contains_key(&finding.id) || !told.cover(finding) {
                has_changed |= self.announce(finding);
            }
        }
        has_changed
    }

    /// For a target that shows what is open: from now on it hears each finding as the verdict has it.
    /// Returns whether a severity has fallen, which to such a target is another alert.
    pub fn bring_up_to_date(&mut self, verdict: &Verdict) -> bool {
        let mut has_changed = false;
        for finding in &verdict.findings {
            if let Some(known) = self.open.get_mut(&finding.id) {
                let earlier = std::mem::replace(&mut known.finding, finding.clone());
                if earlier.severity != finding.severity {
                    self.waiting.withdrawn.push(earlier);
                    has_changed = true;
                }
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

    /// Returns whether that is news.
    pub fn announce(&mut self, finding: &Finding) -> bool {
        let is_silenced = finding.silence.is_some();
        match self.open.get_mut(&finding.id) {
            Some(known) if is_silenced && !known.is_silenced => {
                known.is_silenced = true;
                self.waiting.withdrawn.push(known.finding.clone());
                return true;
            }
            _ if is_silenced => return false,
            Some(known) if !known.is_silenced && finding.severity <= known.finding.severity => {
                return false;
            }
            Some(known) if !known.is_silenced => self.waiting.withdrawn.push(known.finding.clone()),
            _ => {}
        }

        // A receiver that was never told of the end need not hear of a new start.
        let is_same = |other: &mut Finding| other.id == finding.id;
        let untold_end = self.waiting.closed.extract_if(.., is_same).last();
        let announced = match untold_end {
            Some(earlier) if finding.severity <= earlier.severity => earlier,
            milder => {
                self.waiting.withdrawn.extend(milder);
                self.waiting.opened.retain(|other| other.id != finding.id);
                self.waiting.opened.push(finding.clone());
                finding.clone()
            }
        };
        let announced = Announced {
            finding: announced,
            is_silenced: false,
        };
        self.open.insert(finding.id.clone(), announced);
        true
    }

    /// Returns whether any was open.
    pub fn close(&mut self, has_ended: impl Fn(&Finding) -> bool) -> bool {
        let ended = self
            .open
            .extract_if(.., |_, known| has_ended(&known.finding));
        let before = self.waiting.closed.len();
        self.waiting
            .closed
            .extend(ended.map(|(_, known)| known.finding));
        self.waiting.closed.len() > before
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
        let unsilenced = self.open.values().filter(|known| !known.is_silenced);
        unsilenced.map(|known| &known.finding)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Coverage, Silence};

    fn finding(id: &str, severity: &str) -> Finding {
        let json = serde_json::json!({
            "id": id, "check": "link_lost", "severity": severity, "fabric": "f", "ends": [],
            "summary": "down", "advice": "plug it in",
        });
        serde_json::from_value(json).unwrap()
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
