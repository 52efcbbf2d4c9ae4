//! A link below its siblings, below its own past, or below what its ends enable.
//!
//! Links that are slow in a pattern are taken for design, and share one note. Any other slow link is
//! a warning, which gives every reason to think that it could be faster.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::lanes;
use crate::{
    judge::{
        evidence::Evidence, fault::Fault, siblings::slow_link_groups, slow_by_design::SlowLinks,
    },
    model::{Cause, End, FasterRate, LinkRate, LinkRef, PortId, Severity, count_of},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut slow = Slow::default();
    slow.compare_with_siblings(evidence);
    slow.compare_with_past(evidence);
    slow.compare_with_enabled(evidence);
    let mut faults = slow.warnings();
    faults.extend(lanes::degraded(evidence));
    faults.extend(slow.notes_on_design(evidence));
    faults
}

/// The rate that links have, and the higher one that was expected of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shortfall {
    rate: LinkRate,
    expected: LinkRate,
}

/// A link that is slow by accident.
struct Degraded<'a> {
    link: LinkRef<'a>,
    faster: Vec<FasterRate>,
}

/// The slow links that have been found so far.
#[derive(Default)]
struct Slow<'a> {
    /// By near end.
    degraded: BTreeMap<PortId, Degraded<'a>>,
    by_design: BTreeMap<Shortfall, Vec<LinkRef<'a>>>,
}

impl<'a> Slow<'a> {
    fn blame(&mut self, link: LinkRef<'a>, faster: FasterRate) {
        let degraded = self.degraded.entry(link.near.id()).or_insert(Degraded {
            link,
            faster: Vec::new(),
        });
        degraded.faster.push(faster);
    }

    fn compare_with_siblings(&mut self, evidence: &Evidence<'a>) {
        for group in slow_link_groups(evidence.plant.structure()) {
            let links = group.links;
            if group.is_design {
                let shortfall = Shortfall {
                    rate: group.rate,
                    expected: group.usual,
                };
                self.by_design.entry(shortfall).or_default().extend(links);
            } else {
                let faster = FasterRate::OfSiblings {
                    links: group.usual_count,
                    rate: group.usual,
                };
                for link in links {
                    self.blame(link, faster);
                }
            }
        }
    }

    fn compare_with_past(&mut self, evidence: &Evidence<'a>) {
        for &link in &evidence.cables {
            let Some(rate) = link.rate() else {
                continue;
            };
            let mut earlier = link.ends().into_iter().filter_map(|end| end.port.best_rate);
            if let Some(best) = earlier.find(|best| best.bps() > rate.bps()) {
                self.blame(link, FasterRate::Earlier(best));
            }
        }
    }

    /// A cable does not tell its limits, so many links that fall short alike are taken for older or
    /// split cables.
    fn compare_with_enabled(&mut self, evidence: &Evidence<'a>) {
        let known_designs = self.by_design.values().flatten();
        let explained: BTreeSet<PortId> = known_designs.map(|link| link.near.id()).collect();
        let mut groups = BTreeMap::<Shortfall, Vec<LinkRef>>::new();
        for &link in &evidence.cables {
            if let Some(shortfall) = shortfall_from_enabled(link)
                && !explained.contains(&link.near.id())
            {
                groups.entry(shortfall).or_default().push(link);
            }
        }
        for (shortfall, links) in groups {
            let cables = evidence.cables.iter().copied();
            let others: Vec<_> = cables
                .filter(|&link| shortfall_from_enabled(link) != Some(shortfall))
                .collect();
            let slow = SlowLinks::sort(evidence.plant.structure(), shortfall.rate, links, &others);
            let by_design = self.by_design.entry(shortfall).or_default();
            by_design.extend(slow.by_design);
            for link in slow.odd {
                let faster = match link.near.port.enabled {
                    Some(_) => FasterRate::Enabled(shortfall.expected),
                    None => FasterRate::Supported(shortfall.expected),
                };
                self.blame(link, faster);
            }
        }
    }

    fn warnings(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for degraded in self.degraded.values() {
            if let Some(rate) = degraded.link.rate() {
                let faster = degraded.faster.as_slice().into();
                let cause = Cause::SlowLink { rate, faster };
                let fault = Fault::on_link(degraded.link, Severity::Warning, cause);
                faults.push(fault.seen_by_every_shard());
            }
        }
        faults
    }

    /// A link that has a warning is left out of its group.
    fn notes_on_design(self, evidence: &Evidence) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (shortfall, mut links) in self.by_design {
            links.retain(|link| !self.degraded.contains_key(&link.near.id()));
            if !links.is_empty() {
                faults.push(note_on_design(evidence, shortfall, &links));
            }
        }
        faults
    }
}

/// `None` unless the link is slower than the best that both its ends enable.
fn shortfall_from_enabled(link: LinkRef) -> Option<Shortfall> {
    let rate = link.rate()?;
    // iblinkinfo tells only what they support.
    let [near, far] = link
        .ends()
        .map(|end| end.port.enabled.or(end.port.supported));
    let expected = near?.best_with(far?)?;
    (rate.bps() < expected.bps()).then_some(Shortfall { rate, expected })
}

fn note_on_design(evidence: &Evidence, shortfall: Shortfall, links: &[LinkRef]) -> Fault {
    let rate = shortfall.rate;
    let usual = shortfall.expected;
    let count = count_of(links.len(), "link");
    let cause = Cause::with_evidence(
        format!("{count} at {rate} and not {usual}, which looks like design"),
        "nothing, if they are older adapters, or older or split cables",
        json!({"links": links.len(), "data_rate_bps": rate.bps(), "expected_bps": usual.bps()}),
    );
    let ends = links.iter().map(|link| End::at(link.far));
    let topic = evidence.topic(&format!("{rate}-{usual}").replace(' ', ""));
    Fault::on_fabric(topic, ends, Severity::Info, cause)
}
