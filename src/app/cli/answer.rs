//! Saying what limits an answer of `list` or `show`.

use super::{Outcome, options::GapOptions, source::warn_of_unknown};
use crate::model::{inventory::Answer, printable};

pub(super) fn outcome_of<T>(answer: &Answer<T>, gaps: &GapOptions) -> Outcome {
    warn_of_unknown(&answer.unknown);
    let jobs_gap = answer
        .jobs_gap
        .iter()
        .filter(|gap| !answer.warnings.contains(gap));
    for warning in answer.warnings.iter().chain(jobs_gap) {
        tracing::warn!("{}", printable(warning));
    }
    if answer.is_complete() || gaps.allow_gaps {
        Outcome::Complete
    } else {
        Outcome::HasGaps
    }
}
