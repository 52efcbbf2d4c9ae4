//! A finding in JSON, as schemas/check.json describes it. The state database keeps the same form.
//!
//! JSON has the words and the numbers of a cause but not its type, so a finding that is read back
//! has a `Cause::Worded`.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::IgnoredAny};

use super::{Cause, CheckKind, Finding, Group, Severity, Silence, cause::Words};
use crate::model::{End, Exposure, TouchedJobs};

/// The form that is written. It borrows, so that thousands of findings need no copies.
#[derive(Serialize)]
struct Written<'a> {
    id: &'a str,
    check: &'a str,
    severity: Severity,
    fabric: &'a str,
    ends: &'a [End],
    hosts: &'a [String],
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    host_exposure: BTreeMap<Exposure, &'a [String]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    cable_ids: &'a [Arc<str>],
    #[serde(flatten)]
    jobs: Option<&'a TouchedJobs>,
    #[serde(flatten)]
    cause: &'a Cause,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    silence: Option<&'a Silence>,
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let words = Words {
            summary: self.to_string(),
            advice: self.advice().into_owned(),
            evidence: self.evidence(),
        };
        words.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Cause {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Words::deserialize(deserializer).map(|words| Self::Worded(words.into()))
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let exposure = self.host_exposure.filter(|_| !self.hosts.is_empty());
        let written = Written {
            id: &self.id,
            check: self.check.as_ref(),
            severity: self.severity,
            fabric: &self.fabric,
            ends: &self.ends,
            hosts: &self.hosts,
            host_exposure: BTreeMap::from_iter(exposure.map(|it| (it, &*self.hosts))),
            cable_ids: &self.cable_ids,
            cause: &self.cause,
            since: self.since,
            until: self.until,
            jobs: self.jobs.as_ref(),
            silence: self.silence.as_ref(),
        };
        written.serialize(serializer)
    }
}

/// The form that is read.
#[derive(Deserialize)]
#[serde(rename = "Finding", expecting = "struct Finding")]
struct Recorded {
    id: String,
    check: String,
    severity: Severity,
    fabric: String,
    ends: Vec<End>,
    #[serde(default)]
    hosts: Box<[String]>,
    #[serde(default)]
    host_exposure: BTreeMap<Exposure, IgnoredAny>,
    #[serde(default)]
    cable_ids: Box<[Arc<str>]>,
    #[serde(flatten)]
    jobs: Option<TouchedJobs>,
    until: Option<Timestamp>,
    #[serde(flatten)]
    cause: Cause,
    since: Option<Timestamp>,
    silence: Option<Silence>,
}

impl<'de> Deserialize<'de> for Finding {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let recorded = Recorded::deserialize(deserializer)?;
        Ok(Self {
            group: Group::in_id(&recorded.id),
            id: recorded.id,
            check: CheckKind::from(recorded.check.as_str()),
            severity: recorded.severity,
            fabric: recorded.fabric,
            ends: recorded.ends,
            hosts: recorded.hosts,
            host_exposure: recorded.host_exposure.into_keys().next(),
            cable_ids: recorded.cable_ids,
            members: Box::default(),
            impact: Default::default(),
            cause: recorded.cause,
            since: recorded.since,
            until: recorded.until,
            jobs: recorded.jobs,
            silence: recorded.silence,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json_of(check: &str, subject: &str) -> String {
        let ends = r#"[{"port":5,"name":"leaf1"},{"port":1,"name":"node7"}]"#;
        format!(
            concat!(
                r#"{{"id":"{check}/{subject}","check":"{check}","severity":"warning","#,
                r#""fabric":"compute","ends":{ends},"hosts":["node7"],"summary":"\"hot\"","#,
                r#""advice":"cool it","evidence":{{"temperature_c":81.5}}}}"#
            ),
            check = check,
            subject = subject,
            ends = ends
        )
    }

    #[test]
    fn a_finding_of_a_newer_daemon_passes_through_unchanged() {
        let json = json_of("cable_hot", "0x0000000000000001:5");
        let finding: Finding = serde_json::from_str(&json).unwrap();
        assert_eq!(finding.check, CheckKind::Other("cable_hot".to_owned()));
        assert_eq!(finding.check.to_string(), "cable_hot");
        assert_eq!(finding.place(), "leaf1 port 5 to node7 port 1");
        assert_eq!(serde_json::to_string(&finding).unwrap(), json);
    }

    #[test]
    fn two_ports_in_a_finding_about_the_fabric_are_not_read_back_as_a_link() {
        let json = json_of("congestion", "compute/busy");
        let finding: Finding = serde_json::from_str(&json).unwrap();
        assert_eq!(finding.check, CheckKind::Congestion);
        assert_eq!(finding.place(), "leaf1 port 5, node7 port 1");
    }
}
