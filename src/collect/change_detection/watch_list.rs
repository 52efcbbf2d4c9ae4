//! The ports whose next change would show in no counter, and that each sweep therefore asks.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Survey;
use crate::model::{Counter, PortId, PortRef};

/// The most that one sweep asks while the subnet manager is calm. Longer lists take turns.
const MAX_PER_SWEEP: usize = 1024;
/// A link that has changed is likely to change again.
const TIME_TO_WATCH_AFTER_CHANGE: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct WatchList {
    changed_at: FxHashMap<PortId, Duration>,
    /// Where the next turn of a long list begins.
    next: usize,
}

impl WatchList {
    pub fn on_change(&mut self, id: PortId, now: Duration) {
        self.changed_at.insert(id, now);
    }

    pub fn ports(&mut self, survey: &Survey, is_sm_at_work: bool) -> Vec<PortId> {
        self.changed_at
            .retain(|_, &mut at| survey.now < at + TIME_TO_WATCH_AFTER_CHANGE);
        let topology = survey.comparison.topology;
        let mut ports = Vec::new();
        for (end, sample) in topology.all_ports().zip(survey.comparison.samples) {
            let counts_falls = sample
                .as_ref()
                .is_some_and(|it| !it.is_saturated(Counter::LinkDowned));
            if end.node.is_switch()
                && self.needs_watching(survey, end, counts_falls)
                && (survey.is_chosen)(end)
            {
                ports.push(end.id());
            }
        }
        ports.extend(unread_nodes(survey));

        if ports.len() > MAX_PER_SWEEP && !is_sm_at_work {
            let start = self.next % ports.len();
            self.next = start + MAX_PER_SWEEP;
            ports.rotate_left(start);
            ports.truncate(MAX_PER_SWEEP);
        }
        ports
    }

    fn needs_watching(&self, survey: &Survey, end: PortRef, counts_falls: bool) -> bool {
        let port = end.port;
        if !port.is_up() {
            return port.last_remote.is_some();
        }
        let Some(far) = port.remote else {
            return true;
        };
        if !port.is_active() || self.changed_at.contains_key(&end.id()) {
            return true;
        }
        !counts_falls && !far_end_would_tell(survey, far)
    }
}

/// An adapter tells by falling silent, and a switch by counting.
fn far_end_would_tell(survey: &Survey, far: PortId) -> bool {
    let comparison = survey.comparison;
    let is_switch = comparison
        .topology
        .node(far.guid)
        .is_some_and(|node| node.is_switch());
    let sample = comparison.sample(far);
    sample.is_some_and(|sample| !is_switch || !sample.is_saturated(Counter::LinkDowned))
}

/// One port of each node whose counters could not be read, to see that it still answers SMPs.
fn unread_nodes(survey: &Survey) -> impl Iterator<Item = PortId> {
    let comparison = survey.comparison;
    comparison.topology.nodes().iter().filter_map(move |node| {
        let first_up = node.port_refs().find(|end| end.port.is_up())?;
        let is_unread = comparison.sample(first_up.id()).is_none();
        (is_unread && (survey.is_chosen)(first_up)).then(|| first_up.id())
    })
}
