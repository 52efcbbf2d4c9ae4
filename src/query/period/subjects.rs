//! The hosts, switches or cables that a question about the past names.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use crate::{
    model::{
        Alterations, Focus, Guid, Impact, KnownFabric, KnownPlant, Period, PortId, plant::Selection,
    },
    query::scope::Scope,
};

pub(crate) struct Subjects<'a> {
    /// For each fabric on which anything is named.
    pub(super) of_fabric: Vec<Subject<'a>>,
    pub(super) unknown: Vec<String>,
    /// The ports that this monitor reads, if it is a shard.
    pub sampled: Option<FxHashSet<PortId>>,
}

pub(super) struct Subject<'a> {
    pub known: &'a KnownFabric,
    pub scope: Scope<'a>,
    /// Those that were named, whole or in part.
    pub nodes: BTreeSet<Guid>,
    /// Those of its own cables, and of the trunks that its traffic may cross.
    pub ports: FxHashSet<PortId>,
}

impl<'a> Subjects<'a> {
    /// `selection` is from a directory of those fabrics.
    pub fn new(plants: &[&'a KnownPlant], selection: Selection, alterations: &Alterations) -> Self {
        let mut of_fabric = Vec::new();
        for (known, chosen) in plants.iter().zip(&selection.of_fabric) {
            let nodes = chosen.nodes();
            if !nodes.is_empty() {
                let scope = Scope::of_chosen(&known.plant, chosen).in_hindsight(alterations);
                of_fabric.push(Subject {
                    known: &known.fabric,
                    ports: scope.all_ports(),
                    scope,
                    nodes,
                });
            }
        }
        Self {
            of_fabric,
            unknown: selection.unknown,
            sampled: None,
        }
    }

    fn on(&self, fabric: &str) -> Option<&Subject<'a>> {
        self.of_fabric.iter().find(|it| it.known.name == fabric)
    }
}

impl Focus for Subjects<'_> {
    fn is_touched_by(&self, fabric: &str, impact: &Impact) -> bool {
        let ever = Period {
            since: Timestamp::MIN,
            until: Timestamp::MAX,
        };
        let is_touched = |Subject { scope, .. }: &Subject| {
            impact.is_everywhere
                || scope.exposure(impact).is_some()
                || scope.is_at_neighbour(impact, ever)
        };
        self.on(fabric).is_some_and(is_touched)
    }

    fn nodes(&self, fabric: &str) -> Option<BTreeSet<Guid>> {
        let mut nodes = BTreeSet::new();
        if let Some(subject) = self.on(fabric) {
            nodes.extend(&subject.nodes);
            nodes.extend(subject.ports.iter().map(|id| id.guid));
        }
        Some(nodes)
    }
}
