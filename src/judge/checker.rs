//! The stages of judging one sweep, and what is carried from each sweep to the next.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    cable_notes::with_cable_notes,
    coverage::{census_of, coverage_of, is_first_reading},
    draft::Draft,
    evidence::Evidence,
    fault::Fault,
    fitness::Strikes,
    grouping::group,
    impact::{impact_of, named_hosts},
    implied_past::implied_past,
    inhibition::inhibit,
    rules::{find_faults, rule_for},
    settings::{Input, Settings},
    shards::own_faults,
    tracking::{Phase, Sweeps, Tracked, Tracker},
};
use crate::{
    model::{
        Cause, Change, CheckKind, Coverage, End, Fabric, FaultKey, Finding, Member, Past, Severity,
        Silence, Silences, Verdict,
    },
    state::{Announcements, News},
};

/// What the checks make of one sweep.
pub(crate) struct Judgement {
    pub verdict: Verdict,
    /// The findings that have opened or closed.
    pub changes: Vec<Change>,
    /// Whether a restart from the checker as it was before would change a verdict or an event.
    pub has_changed: bool,
}

/// One fabric's checks, from sweep to sweep. The state database holds it as JSON, so a restart
/// changes nothing.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Checker {
    /// In the order of their keys.
    faults: Vec<Tracked>,
    /// What the event log has been told.
    logged: Announcements,
    #[serde(default)]
    strikes: Strikes,
}

impl Checker {
    /// Carries on from what an earlier run has stored.
    pub fn resume(json: &str) -> serde_json::Result<Self> {
        let mut checker: Self = serde_json::from_str(json)?;
        checker.faults.sort_by_cached_key(Tracked::key);
        checker.faults.dedup_by_key(|tracked| tracked.key());
        Ok(checker)
    }

    /// For a single reading, which can confirm no fault, but must not call an unfit host fit.
    pub fn with_only_strikes(self) -> Self {
        Self {
            strikes: self.strikes,
            ..Self::default()
        }
    }

    /// For one of many sweeps. What may be noise must show in the next one too.
    pub fn judge(&mut self, fabric: &Fabric, settings: &Settings) -> Judgement {
        self.judge_by(fabric, settings, Sweeps::Many, find_faults)
    }

    /// For the only sweep that there will be, which is taken at face value.
    pub fn judge_once(&mut self, fabric: &Fabric, settings: &Settings) -> Judgement {
        self.judge_by(fabric, settings, Sweeps::Single, find_faults)
    }

    pub(super) fn judge_by(
        &mut self,
        fabric: &Fabric,
        settings: &Settings,
        sweeps: Sweeps,
        find: impl FnOnce(&Evidence) -> BTreeMap<FaultKey, Fault>,
    ) -> Judgement {
        if fabric.is_unreachable() {
            return Judgement {
                verdict: Verdict::unchecked(fabric),
                changes: Vec::new(),
                has_changed: false,
            };
        }
        let past = match fabric.past.as_deref() {
            Some(past) => Cow::Borrowed(past),
            None => Cow::Owned(implied_past(fabric)),
        };
        let evidence = Evidence::new(fabric, &past, settings);
        let before: Vec<_> = self.faults.iter().map(Tracked::standing).collect();
        let tracker = Tracker {
            evidence: &evidence,
            sweeps,
            is_slow_to_close: |check| rule_for(check).is_slow_to_close,
        };
        self.faults = tracker.track(std::mem::take(&mut self.faults), find(&evidence));
        self.note_silenced_ids(&evidence);

        let mut strikes = self.strikes.clone();
        let verdict = self.verdict(&evidence, &mut strikes);
        let have_strikes_changed = strikes != self.strikes;
        self.strikes = strikes;
        let update = self
            .logged
            .follow(&fabric.name, &verdict, Severity::Warning);
        Judgement {
            verdict,
            changes: update.news.into_iter().filter_map(change_of).collect(),
            has_changed: update.has_changed
                || have_strikes_changed
                || !self.faults.iter().map(Tracked::standing).eq(before),
        }
    }

    fn open_faults(&self) -> impl Iterator<Item = &Tracked> {
        self.faults.iter().filter(|it| it.phase != Phase::Pending)
    }

    /// One draft for each finding, the worst first.
    fn drafts(
        &self,
        evidence: &Evidence,
        silence_of: impl Fn(&Tracked) -> Option<Silence>,
    ) -> Vec<Draft<'_>> {
        let faults = own_faults(evidence, self.open_faults().collect());
        let draft_of = |tracked| as_far_as_seen(evidence, Draft::of(tracked, silence_of(tracked)));
        group(
            evidence,
            inhibit(faults.into_iter().map(draft_of).collect()),
        )
    }

    /// A `[[check.silence]]` names a finding, and so all the faults that the finding is about.
    fn note_silenced_ids(&mut self, evidence: &Evidence) {
        if evidence.settings.silences.is_empty() {
            return;
        }
        let mut ids = BTreeMap::new();
        for draft in self.drafts(evidence, |_| None) {
            let id = draft.id();
            if evidence.silence_of_id(&id).is_some() {
                ids.extend(draft.leading.iter().map(|it| (it.key(), id.clone())));
            }
        }
        for tracked in &mut self.faults {
            if let Some(id) = ids.remove(&tracked.key()) {
                tracked.silenced_as = Some(id);
            }
        }
    }

    fn verdict(&self, evidence: &Evidence, strikes: &mut Strikes) -> Verdict {
        let silence_of = |tracked: &Tracked| {
            let by_id = tracked.silenced_as.as_deref();
            let by_id = by_id.and_then(|id| evidence.silence_of_id(id));
            by_id.or_else(|| evidence.silence_of(&tracked.check, &tracked.fault))
        };

        let harmless = self.open_faults().filter(|tracked| {
            matches!(tracked.check, CheckKind::LinkLost | CheckKind::NodeSilent)
                && (tracked.fault.severity == Severity::Info || silence_of(tracked).is_some())
        });
        let census = census_of(evidence, harmless.map(|tracked| &tracked.fault));
        let coverage = coverage_of(evidence.fabric, &census);
        let error = why_unknown(evidence.past, coverage, evidence.settings);

        let drafts = self.drafts(evidence, silence_of);
        let fitness = strikes.follow(evidence, &drafts, error.is_none());
        let finding_of = |draft| finding_of(evidence, draft);
        let mut findings: Vec<_> = drafts.into_iter().map(finding_of).collect();
        if !findings.iter().any(Finding::is_alarm) {
            findings.extend(census.unread.clone());
        }
        Verdict {
            silences: Arc::new(Silences {
                planned_work: evidence.past.planned_work.to_vec(),
                by_id: evidence.settings.silences.clone(),
            }),
            census: Arc::new(census),
            fitness: Arc::new(fitness),
            ..Verdict::new(coverage, findings, error)
        }
    }
}

/// A counter that cannot rise has seen nothing end, which the words must say.
fn as_far_as_seen<'a>(evidence: &Evidence, mut draft: Draft<'a>) -> Draft<'a> {
    if let Phase::Unseen { .. } = draft.tracked().phase {
        let bases = draft.fault().rests_on.iter();
        let ports: Box<[_]> = bases
            .filter_map(|it| it.if_saturated(evidence.fabric))
            .collect();
        if !ports.is_empty() {
            let last_seen = Box::new(draft.cause);
            draft.cause = Cause::BeyondCounters { last_seen, ports };
        }
    }
    draft
}

fn finding_of(evidence: &Evidence, draft: Draft) -> Finding {
    let leading = || draft.leading.iter().map(|tracked| &tracked.fault);
    let all = || draft.leading.iter().chain(&draft.inhibited);
    let impact = impact_of(evidence, all().map(|tracked| &tracked.fault));
    let member = |(position, tracked): (usize, &&Tracked)| Member {
        key: tracked.key(),
        severity: tracked.fault.severity,
        repairs: tracked.fault.cause.repairs().into(),
        is_inhibited: position >= draft.leading.len(),
    };
    let as_severe = all().filter(|tracked| tracked.fault.severity == draft.severity);
    let hosts = named_hosts(evidence, leading(), &impact);
    let with_notes = with_cable_notes(evidence, &draft);
    let ports = draft.ends.iter().filter_map(End::port_id);
    let cable_ids = ports.filter_map(|id| evidence.fabric.planned_cable(id)?.id.clone());
    Finding {
        cable_ids: cable_ids.unique().collect(),
        host_exposure: impact
            .exposure_of_named_hosts()
            .filter(|_| !hosts.is_empty()),
        hosts,
        since: as_severe.map(|tracked| tracked.since).min(),
        members: all().enumerate().map(member).collect(),
        impact: Arc::new(impact),
        ..Finding::new(
            draft.tracked().check.clone(),
            draft.group,
            draft.severity,
            &evidence.fabric.name,
            with_notes.unwrap_or(draft.cause),
        )
        .at(draft
            .ends
            .into_iter()
            .map(|end| evidence.fabric.located(end))
            .collect())
        .under(draft.silence)
    }
}

fn change_of(news: News) -> Option<Change> {
    match news {
        News::Opened { finding, .. } => Some(Change::FindingOpened(Box::new(finding))),
        News::Closed(finding) => Some(Change::FindingClosed(Box::new(finding))),
        News::Silenced(_) => None,
    }
}

fn why_unknown(past: &Past, coverage: Coverage, settings: &Settings) -> Option<String> {
    if let Some(trouble) = &past.trouble
        && trouble.is_unreadable
    {
        return Some(trouble.error.clone());
    }
    if settings.input == Input::Live && is_first_reading(coverage) {
        return Some("the counters have been read only once so far".to_owned());
    }
    None
}
