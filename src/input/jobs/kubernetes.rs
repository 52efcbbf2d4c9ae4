//! The jobs of a Kubernetes cluster, each of which is the pods that one workload has on nodes.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use kube::api::{Object, ObjectMeta};
use serde::Deserialize;

use super::listed::{Fields, ListBuilder, Listed};
use crate::{
    input::kubernetes::{Mirror, Mirrored},
    model::JobPhase,
};

/// Where a pod names its job. The widest grouping is first.
const NAMES_OF_JOB: [Tag; 6] = [
    Tag::Label("jobset.sigs.k8s.io/jobset-name"),
    Tag::Label("training.kubeflow.org/job-name"),
    Tag::Label("leaderworkerset.sigs.k8s.io/name"),
    Tag::Annotation("scheduling.k8s.io/group-name"),
    Tag::Annotation("pod-group-name"),
    Tag::Label("batch.kubernetes.io/job-name"),
];
/// Their pods belong to the node, and are nobody's work.
const OWNERS_OF_AGENTS: [&str; 2] = ["DaemonSet", "Node"];

enum Tag {
    Label(&'static str),
    Annotation(&'static str),
}

pub(crate) struct PodJobs {
    pods: Mirror<Pod>,
    /// Of the jobs in the last list, by id.
    starts: BTreeMap<String, Starts>,
}

struct Pod {
    /// `NAMESPACE/NAME`
    job: Box<str>,
    node: Box<str>,
    start: Timestamp,
    phase: JobPhase,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PodSpec {
    node_name: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PodStatus {
    phase: Option<String>,
    start_time: Option<Timestamp>,
}

/// Of a job's oldest and newest pod.
#[derive(Clone, Copy)]
struct Starts {
    first: Timestamp,
    last: Timestamp,
}

/// What a job's pods add up to.
struct Gathered {
    nodes: Vec<Box<str>>,
    starts: Starts,
    phase: JobPhase,
}

impl Mirrored for Pod {
    const KIND: &str = "Pod";
    const FIELD_SELECTOR: &str = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";
    type Spec = PodSpec;
    type Status = PodStatus;

    fn of(pod: &Object<PodSpec, PodStatus>) -> Option<Self> {
        let (metadata, status) = (&pod.metadata, pod.status.as_ref());
        let created = metadata.creation_timestamp.as_ref();
        let created = created.and_then(|time| Timestamp::from_second(time.0.as_second()).ok());
        let phase = match status.and_then(|it| it.phase.as_deref()) {
            _ if metadata.deletion_timestamp.is_some() => JobPhase::Completing,
            None | Some("Pending") => JobPhase::Starting,
            Some(_) => JobPhase::Running,
        };
        Some(Self {
            job: format!("{}/{}", metadata.namespace.as_ref()?, job_of(metadata)?).into(),
            node: pod.spec.node_name.as_deref()?.into(),
            start: status.and_then(|it| it.start_time).or(created)?,
            phase,
        })
    }
}

fn job_of(pod: &ObjectMeta) -> Option<&String> {
    let owner = pod.owner_references.iter().flatten().next();
    if owner.is_some_and(|it| OWNERS_OF_AGENTS.contains(&it.kind.as_str())) {
        return None;
    }
    let tagged = NAMES_OF_JOB.iter().find_map(|tag| match *tag {
        Tag::Label(key) => pod.labels.as_ref()?.get(key),
        Tag::Annotation(key) => pod.annotations.as_ref()?.get(key),
    });
    tagged.or(owner.map(|it| &it.name)).or(pod.name.as_ref())
}

impl PodJobs {
    pub fn start(timeout: Duration) -> Result<Self> {
        Ok(Self {
            pods: Mirror::start(timeout)?,
            starts: BTreeMap::new(),
        })
    }

    pub fn list(&mut self) -> Result<Listed> {
        let jobs = self.pods.read(gather)?;
        let mut earlier = std::mem::take(&mut self.starts);
        let mut list = ListBuilder::default();
        for (line, (id, mut job)) in (1..).zip(jobs) {
            // A new start would be a new run, which it is only once all its pods are new.
            if let Some(known) = earlier.remove(&id).filter(|it| job.starts.first <= it.last) {
                job.starts.first = known.first;
            }
            let (namespace, name) = id.split_once('/').unwrap_or_default();
            list.add(
                line,
                &Fields {
                    id: &id,
                    alias: "",
                    user: namespace,
                    name,
                    start: &job.starts.first.to_string(),
                    hosts: &job.nodes.iter().sorted().join(","),
                    phase: job.phase,
                },
            )?;
            if job.phase != JobPhase::Starting {
                self.starts.insert(id, job.starts);
            }
        }
        Ok(list.finish("the list of pods"))
    }
}

fn gather(pods: &mut dyn Iterator<Item = &Pod>) -> BTreeMap<String, Gathered> {
    let mut jobs = BTreeMap::new();
    for pod in pods {
        let job = jobs.entry(pod.job.to_string()).or_insert(Gathered {
            nodes: Vec::new(),
            starts: Starts {
                first: pod.start,
                last: pod.start,
            },
            phase: pod.phase,
        });
        job.nodes.push(pod.node.clone());
        job.starts.first = job.starts.first.min(pod.start);
        job.starts.last = job.starts.last.max(pod.start);
        if job.phase != pod.phase {
            job.phase = JobPhase::Running;
        }
    }
    jobs
}
