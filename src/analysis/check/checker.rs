//! The steps of judging one sweep, and what is carried from each sweep to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    coverage::{coverage_of, is_first_reading},
    evidence::Evidence,
    hysteresis::Hysteresis,
    master::{Master, follow_master},
    recent::{LinkFailures, Recent},
    rules,
    settings::Settings,
};
use crate::model::{Event, Fabric, Finding, Verdict};

/// What a check leaves for the next run. The state database holds it as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memo {
    master: Option<Master>,
    /// The open findings, by id.
    open: BTreeMap<String, Finding>,
    failures: Vec<LinkFailures>,
}

/// What the checks make of one sweep.
pub(crate) struct Judgement {
    pub verdict: Verdict,
    /// A change of master, and the findings that have opened or closed.
    pub events: Vec<Event>,
}

/// One fabric's checks, from sweep to sweep.
#[derive(Default)]
pub(crate) struct Checker {
    memo: Memo,
    recent: Recent,
    hysteresis: Hysteresis,
}

impl Checker {
    /// Carries on from an earlier run.
    pub fn resume(memo: Memo) -> Self {
        Self {
            recent: Recent::resume(&memo.failures),
            memo,
            hysteresis: Hysteresis::default(),
        }
    }

    /// What a later run needs in order to `resume`.
    pub fn memo(&self) -> &Memo {
        &self.memo
    }

    /// The first call takes the fabric at face value. Later ones keep findings from flickering.
    pub fn judge(&mut self, fabric: &Fabric, settings: &Settings) -> Judgement {
        if fabric.is_unreachable() {
            return Judgement {
                verdict: Verdict::unchecked(fabric),
                events: Vec::new(),
            };
        }
        let elapsed_seconds = self.recent.add(fabric, settings);
        self.memo.failures = self.recent.link_failures();
        let failover = follow_master(&mut self.memo.master, fabric, elapsed_seconds);

        let evidence = Evidence::new(fabric, settings, &self.recent, self.memo.master);
        let found = rules::run_all(&evidence);

        let were_open = std::mem::take(&mut self.memo.open);
        let settled = self.hysteresis.settle(fabric, were_open, found);
        self.memo.open = by_id(&settled.open);

        Judgement {
            verdict: verdict_on(fabric, settings, settled.open),
            events: failover.into_iter().chain(settled.events).collect(),
        }
    }
}

fn by_id(findings: &[Finding]) -> BTreeMap<String, Finding> {
    findings
        .iter()
        .map(|finding| (finding.id.clone(), finding.clone()))
        .collect()
}

fn verdict_on(fabric: &Fabric, settings: &Settings, findings: Vec<Finding>) -> Verdict {
    let coverage = coverage_of(fabric);
    let error = if settings.is_live && is_first_reading(coverage) {
        Some("the counters have been read only once so far".to_owned())
    } else {
        None
    };
    Verdict::new(coverage, findings, error)
}
