//! The verdict on a fabric: its findings, how much of it was seen, and the status that follows.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Census, CheckKind, Coverage, Finding, Fitness, Severity, Silences, plant::Plant};
use crate::model::WatchedPeriod;

/// The version of schemas/check.json.
const SCHEMA: u32 = 1;

/// A verdict in one word. In rising order: a critical fault that was seen outranks what could not
/// be.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Status {
    Ok,
    Warning,
    Unknown,
    Critical,
}

impl Status {
    /// The exit code of a Nagios plugin.
    pub fn nagios_code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Warning => 1,
            Self::Critical => 2,
            Self::Unknown => 3,
        }
    }

    /// `worst` is the severity of the worst finding that is not silenced.
    pub fn of(worst: Option<Severity>, has_error: bool, coverage: Coverage) -> Self {
        if worst == Some(Severity::Critical) {
            Self::Critical
        } else if has_error {
            Self::Unknown
        } else if worst == Some(Severity::Warning) || coverage.falls_short() {
            Self::Warning
        } else {
            Self::Ok
        }
    }
}

/// What `ibmon check --json` prints, for one fabric or for several together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub schema: u32,
    pub status: Status,
    /// What could not be looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The hosts or switches that it is about, as they were asked for. Empty for a whole fabric.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    /// Why the scheduler's list is missing, old or incomplete. It does not change the status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs_gap: Option<String>,
    /// Only a verdict on the past has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<WatchedPeriod>,
    pub coverage: Coverage,
    /// Those that are not silenced, the worst first.
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Finding>,
    /// Only the verdict on one whole fabric has these three.
    #[serde(skip)]
    pub silences: Arc<Silences>,
    #[serde(skip)]
    pub census: Arc<Census>,
    #[serde(skip)]
    pub fitness: Arc<Fitness>,
}

impl Verdict {
    /// The silenced ones are last.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().chain(&self.silenced)
    }

    /// Sets the silenced findings apart, and works out the status from the rest.
    pub fn new(coverage: Coverage, findings: Vec<Finding>, error: Option<String>) -> Self {
        let (silenced, mut findings): (Vec<_>, Vec<_>) = findings
            .into_iter()
            .partition(|finding| finding.silence.is_some());
        findings.sort_by_key(|finding| Reverse(finding.severity));
        let worst = findings.first().map(|finding| finding.severity);
        let status = Status::of(worst, error.is_some(), coverage);
        Self {
            schema: SCHEMA,
            about: Vec::new(),
            jobs_gap: None,
            period: None,
            status,
            error,
            coverage,
            findings,
            silenced,
            silences: Arc::default(),
            census: Arc::default(),
            fitness: Arc::default(),
        }
    }

    /// For when nothing could be looked at.
    pub fn unknown(error: String) -> Self {
        Self::new(Coverage::default(), Vec::new(), Some(error))
    }

    /// One verdict on several fabrics. `error` is trouble that none of the parts knows of. Without
    /// one, the first of the parts' errors is kept.
    pub fn merge<'a>(parts: impl Iterator<Item = &'a Self>, mut error: Option<String>) -> Self {
        let mut coverage = Coverage::default();
        let mut findings = Vec::new();
        for part in parts {
            coverage += part.coverage;
            findings.extend_from_slice(&part.findings);
            findings.extend_from_slice(&part.silenced);
            if error.is_none() {
                error.clone_from(&part.error);
            }
        }
        Self::new(coverage, findings, error)
    }

    /// The verdict under `--allow-gaps`: whatever could not be read is only information. An unknown
    /// verdict stays as it is.
    pub fn allowing_gaps(self) -> Self {
        if self.status == Status::Unknown {
            return self;
        }
        let mut findings = self.findings;
        for finding in &mut findings {
            if finding.check == CheckKind::NodeSilent {
                finding.severity = Severity::Info;
            }
        }
        // The coverage still reports the gaps, but has no part in the status.
        let without_gaps = Self::new(Coverage::default(), findings, self.error.clone());
        Self {
            status: without_gaps.status,
            findings: without_gaps.findings,
            ..self
        }
    }

    /// The hosts that a plan has, and that the fabric has never had.
    pub(crate) fn absent_hosts<'a>(&'a self, plant: &Plant) -> BTreeSet<&'a str> {
        let all = self.all_findings();
        let of_plan = all.filter(|finding| finding.check == CheckKind::Miscabled);
        let hosts = of_plan.flat_map(|finding| &finding.impact.hosts);
        let absent = hosts.filter(|host| plant.host_named(host).is_none());
        absent.map(String::as_str).collect()
    }

    /// How many findings have that severity, not counting the silenced ones.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Cause, Group};

    const WITH_A_GAP: Coverage = Coverage {
        expected: 2,
        excused: 0,
        ports: 2,
        read: 1,
        compared: 1,
        gaps: 1,
    };

    fn finding(check: CheckKind, severity: Severity) -> Finding {
        let group = Group::Named("compute".to_owned());
        Finding::new(
            check,
            group,
            severity,
            "compute",
            Cause::new("broken", "mend it"),
        )
    }

    #[test]
    fn allowing_gaps_excuses_silent_nodes_and_nothing_else() {
        let silent = finding(CheckKind::NodeSilent, Severity::Critical);
        let lost = finding(CheckKind::LinkLost, Severity::Warning);

        let verdict = Verdict::new(WITH_A_GAP, vec![silent.clone()], None).allowing_gaps();
        assert_eq!(verdict.status, Status::Ok);
        assert_eq!(verdict.coverage, WITH_A_GAP);

        let verdict = Verdict::new(WITH_A_GAP, vec![silent, lost.clone()], None).allowing_gaps();
        assert_eq!(verdict.status, Status::Warning);
        assert_eq!(verdict.findings[0], lost);
    }

    #[test]
    fn allowing_gaps_leaves_an_unknown_verdict_alone() {
        let silent = finding(CheckKind::NodeSilent, Severity::Warning);
        let unknown = Verdict::new(WITH_A_GAP, vec![silent], Some("stale".to_owned()));
        assert_eq!(unknown.clone().allowing_gaps(), unknown);
    }
}
