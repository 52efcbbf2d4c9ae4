//! Kubernetes' nodes. A taint keeps new pods away, and a condition says why.
//!
//! The taint is set first and taken off last. A node with the condition alone has therefore been
//! given back by someone else.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use kube::api::{Object, Patch, PatchParams};
use serde::Deserialize;
use serde_json::{Value, json};

use super::scheduler::{Outcome, Scheduler};
use crate::{
    input::kubernetes::{Mirror, Mirrored},
    judge::drain::{Action, Step},
    model::{Mark, SchedulerNode, Standing},
};

const TAINT: &str = "ibmon/unfit";
const CONDITION: &str = "InfiniBandUnfit";

type Node = Object<NodeSpec, NodeStatus>;

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct NodeSpec {
    /// Whole, since they are written back.
    #[serde(default)]
    taints: Vec<Value>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct NodeStatus {
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Condition {
    r#type: String,
    status: String,
    #[serde(default)]
    message: String,
    last_transition_time: Option<Timestamp>,
}

fn is_own(taint: &Value) -> bool {
    taint["key"] == TAINT && taint["effect"] == "NoSchedule"
}

impl Mirrored for SchedulerNode {
    const KIND: &str = "Node";
    type Spec = NodeSpec;
    type Status = NodeStatus;

    fn of(node: &Node) -> Option<Self> {
        let mut conditions = node.status.iter().flat_map(|status| &status.conditions);
        let condition = conditions.find(|it| it.r#type == CONDITION && it.status == "True");
        let mark = condition.and_then(|it| Mark::parse(&it.message));
        let standing = match (node.spec.taints.iter().any(is_own), condition) {
            (true, _) => Standing::Marked {
                mark,
                since: condition.and_then(|it| it.last_transition_time),
            },
            (false, Some(_)) => Standing::ReturnedByHand { mark },
            (false, None) => Standing::InService,
        };
        Some(Self {
            name: node.metadata.name.clone()?,
            standing,
            is_off: false,
        })
    }
}

pub(crate) struct KubernetesNodes {
    timeout: Duration,
    /// It is started by the first question that finds a config.
    mirror: Option<Mirror<SchedulerNode>>,
}

impl KubernetesNodes {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            mirror: None,
        }
    }

    fn mirror(&mut self) -> Result<&Mirror<SchedulerNode>> {
        let mirror = match self.mirror.take() {
            Some(mirror) => mirror,
            None => Mirror::start(self.timeout)?,
        };
        Ok(self.mirror.insert(mirror))
    }
}

impl Scheduler for KubernetesNodes {
    fn nodes(&mut self) -> Result<Vec<SchedulerNode>> {
        self.mirror()?.read(|nodes| nodes.cloned().collect())
    }

    fn carry_out(&mut self, Action { node: name, step }: &Action) -> Result<Outcome> {
        let mirror = self.mirror()?;
        let node = mirror.cluster.wait_for(mirror.api.get(name))?;
        mirror.note(&node);
        if !SchedulerNode::of(&node).is_some_and(|it| step.fits(&it.standing)) {
            return Ok(Outcome::Overtaken);
        }
        let editor = Editor { mirror, name };
        match step {
            Step::Drain { mark, .. } => {
                editor.set_taint(&node, true)?;
                editor.set_condition(Some(mark))?
            }
            Step::Return { .. } => editor.set_taint(&editor.set_condition(None)?, false)?,
            Step::Reword(mark) => editor.set_condition(Some(mark))?,
            Step::EraseWords => editor.set_condition(None)?,
        };
        Ok(Outcome::Done)
    }
}

/// Each change returns the node as it is afterwards.
struct Editor<'a> {
    mirror: &'a Mirror<SchedulerNode>,
    name: &'a str,
}

impl Editor<'_> {
    /// Taints are written as one list, so the version makes this fail if another has changed it.
    fn set_taint(&self, node: &Node, is_set: bool) -> Result<Node> {
        let mut taints = node.spec.taints.clone();
        taints.retain(|taint| !is_own(taint));
        taints.extend(is_set.then(|| json!({"key": TAINT, "effect": "NoSchedule"})));
        let patch = Patch::Merge(json!({
            "metadata": {"resourceVersion": node.metadata.resource_version},
            "spec": {"taints": taints},
        }));
        let parameters = PatchParams::default();
        self.noted(self.mirror.api.patch(self.name, &parameters, &patch))
    }

    /// Conditions are merged by their type, so no other is touched.
    fn set_condition(&self, mark: Option<&Mark>) -> Result<Node> {
        let now = format!("{:.0}", Timestamp::now());
        let mut condition = match mark {
            Some(mark) => json!({"status": "True", "reason": "Unfit", "message": mark.to_string()}),
            None => {
                json!({"status": "False", "reason": "NotHeld", "message": "ibmon does not hold it"})
            }
        };
        condition["type"] = CONDITION.into();
        condition["lastTransitionTime"] = now.clone().into();
        condition["lastHeartbeatTime"] = now.into();
        let patch = Patch::Strategic(json!({"status": {"conditions": [condition]}}));
        let parameters = PatchParams::default();
        self.noted(self.mirror.api.patch_status(self.name, &parameters, &patch))
    }

    fn noted(&self, request: impl Future<Output = kube::Result<Node>>) -> Result<Node> {
        let node = self.mirror.cluster.wait_for(request)?;
        self.mirror.note(&node);
        Ok(node)
    }
}
