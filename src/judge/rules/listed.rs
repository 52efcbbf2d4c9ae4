//! One kind of fault on a list of ports, which may be thousands long.
//!
//! It is one finding, which must be news again when it spreads, and stay open while one of its hosts
//! is away. So each of its first nodes has a fault of its own, and so has each doubling beyond them.

use itertools::Itertools;

use crate::{
    judge::{
        basis::Basis,
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Extent, Fault},
        tracking::Phase,
    },
    model::{Cause, End, MAX_ENDS, PortId, Severity, compare_names},
};

const NODES_FOLLOWED: usize = 32;

pub(super) struct Listed<'a> {
    pub topic: &'a str,
    pub ports: &'a [PortId],
    pub severity: Severity,
    pub cause: Cause,
    /// Whether it harms the hosts' traffic, and so counts in their status.
    pub harms_hosts: bool,
    pub basis: Option<Basis>,
}

impl Listed<'_> {
    /// There are none without ports. What is only information may hold for all, and lists none.
    pub fn faults(self, evidence: &Evidence) -> Vec<Fault> {
        if self.ports.is_empty() {
            return Vec::new();
        }
        if self.severity == Severity::Info {
            return vec![self.fault(evidence, "", &[])];
        }
        let nodes = self.ends_by_node(evidence);
        let followed = nodes.iter().take(NODES_FOLLOWED);
        let mut faults: Vec<Fault> = followed
            .map(|it| self.fault(evidence, &it.name, &it.ends))
            .collect();
        let all: Vec<End> = nodes.iter().flat_map(|it| it.ends.clone()).collect();
        let doublings = std::iter::successors(Some(NODES_FOLLOWED), |count| Some(2 * count));
        for count in doublings.take_while(|&count| count < nodes.len()) {
            faults.push(self.fault(evidence, &format!("over {count}"), &all));
        }
        faults
    }

    /// A switch port that faces a host goes with that host, and brings its adapter along.
    fn ends_by_node(&self, evidence: &Evidence) -> Vec<NodeEnds> {
        let plant = evidence.plant;
        let with_node = |&id: &PortId| {
            let adapter = plant
                .peer_of(id)
                .filter(|it| plant.host_of(it.guid).is_some());
            let node = adapter.unwrap_or(id).guid;
            let name = plant.host_of(node).map_or(node.to_string(), str::to_owned);
            [id].into_iter()
                .chain(adapter)
                .map(move |id| (name.clone(), id))
        };
        let by_node = self
            .ports
            .iter()
            .flat_map(with_node)
            .unique()
            .into_group_map();
        let nodes = by_node.into_iter().map(|(name, ports)| NodeEnds {
            name,
            ends: ports.into_iter().map(|id| plant.end_at(id)).collect(),
        });
        nodes
            .sorted_by(|a, b| compare_names(&a.name, &b.name))
            .collect()
    }

    fn fault(&self, evidence: &Evidence, part: &str, ends: &[End]) -> Fault {
        let subject = evidence.topic(&format!("{}/{part}", self.topic));
        let fault = Fault::on_fabric(
            subject,
            ends.iter().cloned(),
            self.severity,
            self.cause.clone(),
        );
        Fault {
            topic: Some(evidence.topic(self.topic)),
            extent: if self.harms_hosts {
                Extent::Examples
            } else {
                Extent::Nowhere
            },
            ..fault.resting_on(self.basis.clone())
        }
    }
}

struct NodeEnds {
    name: String,
    ends: Vec<End>,
}

pub(super) fn by_topic(_: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let topic_of = |index: &usize| drafts[*index].fault().topic.clone();
    let indexes: Vec<usize> = (0..drafts.len()).sorted_by_key(topic_of).collect();
    let merger_of = |parts: &[usize]| {
        let of_topic = parts.iter().map(|&index| &drafts[index]);
        let freshest = of_topic
            .clone()
            .find_or_first(|it| it.tracked().phase == Phase::Firing)?;
        let ends = of_topic
            .flat_map(|it| &it.ends)
            .unique_by(|end| end.place());
        let ends = ends.sorted_by(|a, b| compare_names(&a.name, &b.name));
        Some(Merger {
            parts: parts.to_vec(),
            group: topic_of(&parts[0])?.into(),
            cause: freshest.cause.clone(),
            ends: ends.take(MAX_ENDS).cloned().collect(),
            weight: 0.0,
        })
    };
    indexes
        .chunk_by(|a, b| topic_of(a) == topic_of(b))
        .filter_map(merger_of)
        .collect()
}
