//! A finding as a box shows it: in words, and without its long lists.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::target::{Place, Target};
use crate::model::{
    End, Finding, Group, JobId, Severity, Silence, Verdict, count_of, fold_host_list,
};

const JOBS_NAMED: usize = 8;
const LONGEST_HOST_LIST: usize = 120;
/// The most that a node's, a host's or a job's panel shows. The findings' filter reaches the rest.
const MOST_IN_A_PANEL: usize = 50;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FindingView {
    pub id: String,
    pub check: String,
    pub severity: Severity,
    pub fabric: String,
    pub place: String,
    pub summary: String,
    pub advice: String,
    /// Only if there are several.
    pub hosts: Option<String>,
    pub jobs: Vec<JobList>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub silence: Option<Silence>,
    pub target: Target,
}

/// The jobs with one exposure.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct JobList {
    pub label: String,
    pub ids: Vec<JobId>,
    pub more: usize,
}

/// The first of some findings.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FindingList {
    pub shown: Vec<FindingView>,
    pub more: usize,
}

/// One finding with all that it names.
#[derive(Debug, Serialize)]
pub(super) struct WholeFinding {
    finding: FindingView,
    places: Vec<Place>,
    hosts: Vec<String>,
}

impl FindingView {
    pub(super) fn new(finding: &Finding) -> Self {
        Self::naming(finding, JOBS_NAMED)
    }

    fn naming(finding: &Finding, most_jobs: usize) -> Self {
        let lists = finding.jobs.iter().flat_map(|jobs| jobs.by_exposure());
        let jobs = lists.map(|(exposure, ids)| JobList {
            label: exposure.label().to_owned(),
            ids: ids.iter().take(most_jobs).cloned().collect(),
            more: ids.len().saturating_sub(most_jobs),
        });
        let of_several = || Target {
            fabric: Some(finding.fabric.clone()),
            finding: Some(finding.id.clone()),
            ..Target::default()
        };
        Self {
            id: finding.id.clone(),
            check: finding.check.to_string(),
            severity: finding.severity,
            fabric: finding.fabric.clone(),
            place: match (&finding.group, finding.ends.first()) {
                (Group::Node(_), Some(node)) if node.port.is_none() => node.to_string(),
                _ => finding.place(),
            },
            summary: finding.summary(),
            advice: finding.advice().into_owned(),
            hosts: (finding.hosts.len() > 1).then(|| hosts_in_short(&finding.hosts)),
            jobs: jobs.collect(),
            since: finding.since,
            until: finding.until,
            silence: finding.silence.clone(),
            target: Target::of_fault(&finding.fabric, &finding.group, &finding.ends)
                .unwrap_or_else(of_several),
        }
    }
}

pub(super) fn hosts_in_short(hosts: &[String]) -> String {
    let list = fold_host_list(hosts.iter().map(String::as_str));
    if list.len() <= LONGEST_HOST_LIST {
        list
    } else {
        count_of(hosts.len(), "host")
    }
}

impl FindingList {
    pub(super) fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let mut findings = findings.into_iter();
        Self {
            shown: findings
                .by_ref()
                .take(MOST_IN_A_PANEL)
                .map(FindingView::new)
                .collect(),
            more: findings.count(),
        }
    }

    /// Those that have such an end, the silenced ones last.
    pub(super) fn at(verdict: &Verdict, is_here: impl Fn(&End) -> bool) -> Self {
        let all = verdict.all_findings();
        Self::of(all.filter(|finding| finding.ends.iter().any(&is_here)))
    }
}

impl WholeFinding {
    pub fn new(finding: &Finding) -> Self {
        Self {
            finding: FindingView::naming(finding, usize::MAX),
            places: finding
                .ends
                .iter()
                .map(|end| Place::at(&finding.fabric, end))
                .collect(),
            hosts: finding.hosts.to_vec(),
        }
    }
}
