//! The steps of judging one sweep, and what is carried from each sweep to the next.

use std::borrow::Cow;

use super::{
    coverage::{coverage_of, is_first_reading},
    evidence::Evidence,
    hysteresis::{Memo, Patience, settle},
    implied_past::implied_past,
    rules,
    settings::{Input, Settings},
};
use crate::model::{Change, Coverage, Fabric, Past, Verdict};

/// What the checks make of one sweep.
pub(crate) struct Judgement {
    pub verdict: Verdict,
    /// The findings that have opened or closed.
    pub changes: Vec<Change>,
    /// Whether a restart from the memo as it was before would change a verdict.
    pub has_memo_changed: bool,
}

/// One fabric's checks, from sweep to sweep.
#[derive(Default)]
pub(crate) struct Checker {
    memo: Memo,
}

impl Checker {
    /// Carries on from an earlier run.
    pub fn resume(memo: Memo) -> Self {
        Self { memo }
    }

    /// What a later run needs in order to `resume`.
    pub fn memo(&self) -> &Memo {
        &self.memo
    }

    /// For one of many sweeps. What may be noise must show in the next one too.
    pub fn judge(&mut self, fabric: &Fabric, settings: &Settings) -> Judgement {
        self.judge_with(fabric, settings, Patience::AwaitNextSweep)
    }

    /// For the only sweep that there will be, which is taken at face value.
    pub fn judge_once(&mut self, fabric: &Fabric, settings: &Settings) -> Judgement {
        self.judge_with(fabric, settings, Patience::FaceValue)
    }

    fn judge_with(
        &mut self,
        fabric: &Fabric,
        settings: &Settings,
        patience: Patience,
    ) -> Judgement {
        if fabric.is_unreachable() {
            return Judgement {
                verdict: Verdict::unchecked(fabric),
                changes: Vec::new(),
                has_memo_changed: false,
            };
        }
        let past = match fabric.past.as_deref() {
            Some(past) => Cow::Borrowed(past),
            None => Cow::Owned(implied_past(fabric)),
        };
        let evidence = Evidence::new(fabric, &past, settings);
        let found = rules::run_all(&evidence);
        let coverage = coverage_of(&evidence, &found);
        let settled = settle(&mut self.memo, &evidence, found, patience);
        Judgement {
            verdict: Verdict::new(
                coverage,
                settled.open,
                why_unknown(&past, coverage, settings),
            ),
            changes: settled.changes,
            has_memo_changed: settled.has_memo_changed,
        }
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
