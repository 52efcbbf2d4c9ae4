//! Where each job runs on one fabric.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::host_names::{HostNames, RenameRule};
use crate::{
    analysis::switch_graph::SwitchGraph,
    model::{Cable, Fabric, Job, PortId},
};

/// A job is an index into `jobs`.
pub(crate) struct Placement<'a> {
    pub(super) fabric: &'a Fabric,
    pub jobs: Vec<PlacedJob>,
    /// With every cable that is remembered.
    pub(super) graph: SwitchGraph,
    pub(super) detours: Option<SwitchGraph>,
    /// Every host that is on the fabric or remembered, by its name there.
    pub(super) hosts: FxHashMap<String, HostPlace>,
    /// The far end of each end of a cable, whether that is up or down.
    pub(super) peers: FxHashMap<PortId, PortId>,
}

pub(crate) struct PlacedJob {
    pub job: Arc<Job>,
    pub(super) hosts: Vec<String>,
    pub(super) unmatched: Vec<String>,
    /// The switches of its hosts, as sorted indexes of the graph.
    pub(super) leaves: Vec<usize>,
    /// Whether it has traffic of its own between switches.
    pub(super) spans_switches: bool,
}

#[derive(Default)]
pub(super) struct HostPlace {
    /// Each has the adapter's end first.
    pub cables: Vec<Cable>,
    pub jobs: Vec<usize>,
}

impl<'a> Placement<'a> {
    pub fn new(fabric: &'a Fabric, jobs: &[Arc<Job>], rules: &[RenameRule]) -> Self {
        let cables = fabric.cables();
        let graph = SwitchGraph::new(fabric, &cables);
        let mut hosts = FxHashMap::<String, HostPlace>::default();
        let mut peers = FxHashMap::default();
        for cable in &cables {
            let [near, far] = cable.ends;
            for ends @ [end, peer] in [[near, far], [far, near]] {
                // A linked cable comes first, and counts over one that the port once had.
                peers.entry(end).or_insert(peer);
                if graph.index_of(end.guid).is_none()
                    && let Some(host) = fabric.host_of(end.guid)
                {
                    hosts
                        .entry(host)
                        .or_default()
                        .cables
                        .push(Cable { ends, ..*cable });
                }
            }
        }

        let names = HostNames::new(hosts.keys().map(String::as_str), rules);
        let jobs: Vec<_> = jobs
            .iter()
            .map(|job| place(job, &names, &hosts, &graph))
            .collect();
        for (index, placed) in jobs.iter().enumerate() {
            for name in &placed.hosts {
                if let Some(host) = hosts.get_mut(name) {
                    host.jobs.push(index);
                }
            }
        }
        Self {
            fabric,
            jobs,
            graph,
            detours: SwitchGraph::of_detours(fabric, &cables),
            hosts,
            peers,
        }
    }

    pub fn jobs_on(&self, host: &str) -> &[usize] {
        self.hosts.get(host).map_or(&[], |host| &host.jobs)
    }
}

fn place(
    job: &Arc<Job>,
    names: &HostNames,
    hosts: &FxHashMap<String, HostPlace>,
    graph: &SwitchGraph,
) -> PlacedJob {
    let mut matched = Vec::new();
    let mut unmatched = Vec::new();
    for name in &job.hosts {
        match names.find(name) {
            found if found.is_empty() => unmatched.push(name.clone()),
            found => matched.extend(found),
        }
    }
    let cables = matched.iter().flat_map(|&name| &hosts[name].cables);
    let leaves: Vec<usize> = cables
        .filter_map(|cable| graph.index_of(cable.ends[1].guid))
        .sorted()
        .dedup()
        .collect();
    PlacedJob {
        job: job.clone(),
        hosts: matched.into_iter().unique().map(str::to_owned).collect(),
        spans_switches: job.hosts.len() - unmatched.len() > 1 && leaves.len() > 1,
        unmatched,
        leaves,
    }
}
