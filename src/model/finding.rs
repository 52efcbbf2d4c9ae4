//! What is wrong with a fabric.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{End, PortId, spelt_enum};

spelt_enum! {
    pub(crate) enum Severity { Info = "info", Warning = "warning", Critical = "critical" }
}

spelt_enum! {
    /// In rising order: a critical fault that was seen outranks what could not be.
    pub(crate) enum Status { Ok = "ok", Warning = "warning", Unknown = "unknown", Critical = "critical" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    /// The same from run to run.
    pub id: String,
    pub check: String,
    pub severity: Severity,
    pub fabric: String,
    pub ends: Vec<End>,
    pub summary: String,
    pub advice: String,
    /// When it was first seen, where that is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silence: Option<Silence>,
    /// Ranks findings of one check and severity.
    #[serde(skip)]
    pub weight: f64,
    /// Among shards, the one that has this port reports it. `None` is for the whole fabric.
    #[serde(skip)]
    pub owner: Option<PortId>,
}

impl Finding {
    /// Its ends in words.
    pub fn place(&self) -> String {
        const SHOWN: usize = 3;
        let ends: Vec<_> = self.ends.iter().take(SHOWN).map(End::to_string).collect();
        match self.ends.len() {
            0 => format!("fabric {}", self.fabric),
            2 if self.id.contains(':') && self.ends.iter().all(|end| end.port.is_some()) => {
                ends.join(" to ")
            }
            count if count > SHOWN => format!("{} and {} more", ends.join(", "), count - SHOWN),
            _ => ends.join(", "),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Silence {
    pub reason: String,
    pub until: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Coverage {
    /// Those whose links are up.
    pub ports: usize,
    pub read: usize,
    /// Read twice, so that it is known whether their errors rise.
    pub compared: usize,
    pub gaps: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub schema: u32,
    pub status: Status,
    /// What could not be looked at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub coverage: Coverage,
    /// The worst first.
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Finding>,
}

impl Verdict {
    pub fn new(coverage: Coverage, findings: Vec<Finding>, error: Option<String>) -> Self {
        let (silenced, mut findings): (Vec<_>, Vec<_>) = findings
            .into_iter()
            .partition(|finding| finding.silence.is_some());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let status = match findings.first().map(|worst| worst.severity) {
            Some(Severity::Critical) => Status::Critical,
            _ if error.is_some() => Status::Unknown,
            worst if worst == Some(Severity::Warning) || coverage.gaps > 0 => Status::Warning,
            _ => Status::Ok,
        };
        Self {
            schema: 1,
            status,
            error,
            coverage,
            findings,
            silenced,
        }
    }

    pub fn unknown(error: String) -> Self {
        Self::new(Coverage::default(), Vec::new(), Some(error))
    }

    /// `error` is trouble that none of the parts knows of.
    pub fn merge<'a>(parts: impl Iterator<Item = &'a Self>, mut error: Option<String>) -> Self {
        let (mut sum, mut findings) = (Coverage::default(), Vec::new());
        for Self {
            coverage:
                Coverage {
                    ports,
                    read,
                    compared,
                    gaps,
                },
            findings: open,
            silenced,
            error: own,
            ..
        } in parts
        {
            sum = Coverage {
                ports: sum.ports + ports,
                read: sum.read + read,
                compared: sum.compared + compared,
                gaps: sum.gaps + gaps,
            };
            findings.extend(open.iter().chain(silenced).cloned());
            error = error.or(own.clone());
        }
        Self::new(sum, findings, error)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }
}

impl Verdict {
    pub fn allowing_gaps(mut self) -> Self {
        if self.status == Status::Unknown {
            return self;
        }
        self.findings
            .iter_mut()
            .filter(|finding| finding.check == "node_silent")
            .for_each(|finding| finding.severity = Severity::Info);
        let tolerant = Verdict::new(Default::default(), self.findings, self.error.clone());
        Verdict {
            status: tolerant.status,
            findings: tolerant.findings,
            ..self
        }
    }
}
