//! What a listener has been told of, and so what is news to it. The event log is one listener, and
//! each notification target is another.
//!
//! It goes by the keys of the faults, since a finding's id changes as its faults come and go. A
//! finding is news if it has a fault that was not told of, and is over when all those told of are.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::{CheckKind, FaultKey, Finding, Severity, Verdict};

/// By the id under which each was announced.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Announcements(BTreeMap<String, Announced>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Announced {
    finding: Finding,
    /// Those of its faults that are not over. A stored one that names none stands for those that
    /// its id has next.
    #[serde(default)]
    faults: BTreeSet<FaultKey>,
    is_silenced: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum News {
    /// It is new, has spread or is worse. `earlier` is what was announced under its id before.
    Opened {
        finding: Finding,
        earlier: Option<Box<Finding>>,
    },
    /// These two are as they were announced.
    Silenced(Finding),
    Closed(Finding),
}

#[derive(Default)]
pub(crate) struct Update {
    pub news: Vec<News>,
    /// It may have without any news, as when one of several faults ends.
    pub has_changed: bool,
}

impl Announcements {
    /// Follows one fabric's verdict, for a listener who wants nothing milder than `lowest`.
    pub fn follow(&mut self, fabric: &str, verdict: &Verdict, lowest: Severity) -> Update {
        let current = verdict.all_findings();
        let current: Vec<&Finding> = current.filter(|it| it.severity >= lowest).collect();
        let mut update = Update::default();
        for finding in &current {
            if let Some(known) = self
                .0
                .get_mut(&finding.id)
                .filter(|it| it.faults.is_empty())
            {
                known.faults.extend(finding.leading_faults().cloned());
                update.has_changed |= !known.faults.is_empty();
            }
        }
        self.follow_sequels(fabric, &current, &mut update);
        self.follow_ends(fabric, &current, lowest, &mut update);

        let mut told = BTreeMap::<&FaultKey, Severity>::new();
        for known in self.0.values().filter(|known| !known.is_silenced) {
            for key in &known.faults {
                let severity = told.entry(key).or_insert(known.finding.severity);
                *severity = known.finding.severity.max(*severity);
            }
        }
        let is_news = |finding: &&Finding| {
            let is_untold = |key| told.get(key).is_none_or(|&told| told < finding.severity);
            finding.silence.is_none() && finding.leading_faults().any(is_untold)
        };
        let untold: Vec<&Finding> = current.into_iter().filter(is_news).collect();
        for finding in untold {
            update.news.push(self.announce(finding));
        }
        update.has_changed |= !update.news.is_empty();
        update
    }

    /// A cable that goes on falling is one alarm, so its flapping counts as told with its first bounce.
    fn follow_sequels(&mut self, fabric: &str, current: &[&Finding], update: &mut Update) {
        let unsilenced = current.iter().filter(|it| it.silence.is_none());
        let leading = unsilenced.flat_map(|it| it.leading_faults());
        let sequels: BTreeMap<FaultKey, &FaultKey> = leading
            .filter_map(|key| Some((key.forerunner()?, key)))
            .collect();
        let firing = self
            .0
            .values_mut()
            .filter(|it| it.finding.fabric == fabric && !it.is_silenced);
        for known in firing.filter(|_| !sequels.is_empty()) {
            let own: Vec<&FaultKey> = known
                .faults
                .iter()
                .filter_map(|key| sequels.get(key).copied())
                .collect();
            for key in own {
                update.has_changed |= known.faults.insert(key.clone());
            }
        }
    }

    /// Notes which of the announced faults are over, and which are silenced.
    fn follow_ends(
        &mut self,
        fabric: &str,
        current: &[&Finding],
        lowest: Severity,
        update: &mut Update,
    ) {
        let mut finding_with = BTreeMap::<&FaultKey, &Finding>::new();
        for &finding in current {
            let members = finding.members.iter();
            let counted = members.filter(|it| it.severity >= lowest.min(Severity::Warning));
            finding_with.extend(counted.map(|member| (&member.key, finding)));
        }
        self.0.retain(|_, known| {
            if known.finding.fabric != fabric {
                return true;
            }
            let count_before = known.faults.len();
            known.faults.retain(|key| finding_with.contains_key(key));
            update.has_changed |= known.faults.len() < count_before;
            if known.faults.is_empty() {
                update.news.push(News::Closed(known.finding.clone()));
                return false;
            }
            let is_silenced = |key| finding_with[key].silence.is_some();
            if !known.is_silenced && known.faults.iter().all(is_silenced) {
                known.is_silenced = true;
                update.news.push(News::Silenced(known.finding.clone()));
            }
            true
        });
    }

    /// Whether or not it is news.
    pub fn announce(&mut self, finding: &Finding) -> News {
        // A bounce outlasts the flapping that hides it, and must not be news then.
        let members = finding.members.iter().map(|member| &member.key);
        let bounces = members.filter(|key| key.check == CheckKind::LinkBounced);
        let mut announced = Announced {
            finding: finding.clone(),
            faults: finding.leading_faults().chain(bounces).cloned().collect(),
            is_silenced: false,
        };
        let mut earlier = None;
        if let Some(known) = self.0.remove(&finding.id) {
            announced.faults.extend(known.faults);
            earlier = (!known.is_silenced).then(|| Box::new(known.finding));
        }
        self.0.insert(finding.id.clone(), announced);
        News::Opened {
            finding: finding.clone(),
            earlier,
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    /// Keeps a finding's present words in place of those that were announced, and returns those.
    pub fn reword(&mut self, finding: &Finding) -> Option<Finding> {
        let known = self.0.get_mut(&finding.id)?;
        Some(std::mem::replace(&mut known.finding, finding.clone()))
    }

    pub fn close(&mut self, has_ended: impl Fn(&Finding) -> bool) -> Vec<News> {
        let ended = self.0.extract_if(.., |_, known| has_ended(&known.finding));
        ended
            .map(|(_, known)| News::Closed(known.finding))
            .collect()
    }

    /// Those that are neither closed nor silenced.
    pub fn firing(&self) -> impl Iterator<Item = &Finding> {
        let unsilenced = self.0.values().filter(|known| !known.is_silenced);
        unsilenced.map(|known| &known.finding)
    }
}
