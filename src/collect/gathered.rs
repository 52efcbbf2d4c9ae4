//! The counters that one sweep has gathered so far, on a topology that may change under it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::collectors::counters::Target;
use crate::model::{Failure, Gap, GapCause, GapKind, Port, PortId, Sample, Topology};

pub(super) struct Gathered {
    pub topology: Arc<Topology>,
    /// By `Topology::port_index`.
    pub samples: Vec<Option<Sample>>,
    /// Why a port that was asked has no sample, or only part of one.
    failures: FxHashMap<PortId, GapCause>,
}

/// How a new topology differs from the one before it.
#[derive(Default)]
pub(super) struct Differences {
    /// The ports whose links came, went, or lead elsewhere.
    pub links: Vec<PortId>,
    pub has_lid_moved: bool,
}

impl Gathered {
    pub fn new(topology: Arc<Topology>) -> Self {
        Self {
            samples: vec![None; topology.port_count()],
            failures: FxHashMap::default(),
            topology,
        }
    }

    /// Leaves only the ports that have not been asked yet.
    pub fn keep_unasked(&self, targets: &mut Vec<Target>) {
        targets.retain_mut(|target| {
            target.ports.retain(|port| {
                self.samples[port.slot].is_none() && !self.failures.contains_key(&port.id)
            });
            !target.ports.is_empty()
        });
    }

    /// Takes the gaps of a poll. A port whose requests were withdrawn counts as not asked. Returns
    /// whether there is any such.
    pub fn add_failures(&mut self, gaps: Vec<Gap>) -> bool {
        let mut is_any_unasked = false;
        for gap in gaps {
            if gap.cause == GapCause::Request(Failure::Withdrawn) {
                self.drop_sample(gap.place());
                is_any_unasked = true;
            } else {
                self.failures.entry(gap.place()).or_insert(gap.cause);
            }
        }
        is_any_unasked
    }

    /// Returns whether there was one.
    pub fn drop_sample(&mut self, id: PortId) -> bool {
        let index = self.topology.port_index(id);
        index.is_some_and(|index| self.samples[index].take().is_some())
    }

    /// For a sample that may be another device's, and would be counted into this one's totals for
    /// good.
    pub fn distrust(&mut self, id: PortId, cause: GapCause) {
        if self.drop_sample(id) {
            self.failures.insert(id, cause);
        }
    }

    pub fn has_failure(&self, id: PortId) -> bool {
        self.failures.contains_key(&id)
    }

    pub fn is_distrusted(&self, id: PortId) -> bool {
        self.failures.get(&id).is_some_and(is_distrust)
    }

    /// Lets the distrusted ports be asked again, where `is_confirmed` holds.
    pub fn trust_again(&mut self, is_confirmed: impl Fn(PortId) -> bool) {
        self.failures
            .retain(|&id, cause| !(is_distrust(cause) && is_confirmed(id)));
    }

    /// Goes on with a new topology. What is known of a port stays if it is still up and has the
    /// same LID.
    pub fn move_to(&mut self, topology: Topology) -> Differences {
        let mut differences = Differences::default();
        let mut new_indexes = Vec::with_capacity(self.samples.len());
        for old in self.topology.all_ports() {
            let new = topology.find_port(old.id()).map(|new| new.port);
            if new
                .is_some_and(|new| new.remote != old.port.remote || new.is_up() != old.port.is_up())
            {
                differences.links.push(old.id());
            }
            if new.is_some_and(|new| has_another_lid(old.port, new)) {
                differences.has_lid_moved = true;
            }
            if new.is_some_and(|new| new.is_up() && new.lid == old.port.lid) {
                new_indexes.push(topology.port_index(old.id()));
            } else {
                new_indexes.push(None);
                self.failures.remove(&old.id());
            }
        }
        move_samples(&mut self.samples, &new_indexes, topology.port_count());
        self.topology = Arc::new(topology);
        differences
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        let failures = self.failures.iter();
        failures.map(|(&id, cause)| Gap::at(id, GapKind::Counters, cause.clone()))
    }
}

fn is_distrust(cause: &GapCause) -> bool {
    matches!(cause, GapCause::LidChanged | GapCause::LidUnconfirmed)
}

fn has_another_lid(old: &Port, new: &Port) -> bool {
    old.is_active() && new.lid.is_some() && old.lid.is_some() && new.lid != old.lid
}

/// In place, since a large fabric has no memory for two lists. Both topologies are sorted, so the
/// samples keep their order.
fn move_samples(
    samples: &mut Vec<Option<Sample>>,
    new_indexes: &[Option<usize>],
    new_length: usize,
) {
    let mut kept = new_indexes.iter();
    samples.retain(|_| kept.next().is_some_and(Option::is_some));
    let packed = samples.len();
    samples.reserve_exact(new_length - packed);
    samples.resize(new_length, None);
    let destinations = new_indexes.iter().rev().flatten();
    for (from, &to) in (0..packed).rev().zip(destinations) {
        samples.swap(from, to);
    }
}
