//! Turning what the tables show into findings.

use std::{cmp::Reverse, collections::BTreeMap};

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::{balance::Overload, dead_ends::Loss, network::Network, tree::Fate};
use crate::{
    model::{
        Cause, CheckKind, DeadEnd, End, Exposure, Finding, Group, LostRoutes, MAX_ENDS, RouteFault,
        Severity, TouchedJobs, compare_names, hosts_in_words,
    },
    query::jobs::Placement,
};

pub(super) struct Findings<'a> {
    pub network: &'a Network<'a>,
    pub placement: Option<&'a Placement<'a>>,
}

/// Switches that lose the same LIDs in the same way have one cause, such as a host left unrouted.
struct Hole {
    how: DeadEnd,
    switches: Vec<usize>,
    loss: Loss,
}

impl Findings<'_> {
    /// Those that cut the most pairs are first.
    pub fn of_losses(&self, losses: BTreeMap<Fate, Loss>) -> Vec<Finding> {
        let mut holes = BTreeMap::<(DeadEnd, FixedBitSet), Hole>::new();
        let mut loops = Vec::new();
        for (fate, loss) in losses {
            let Fate::Dropped { switch, how } = fate else {
                loops.push(loss);
                continue;
            };
            let key = (how, loss.lids.clone());
            if let Some(hole) = holes.get_mut(&key) {
                hole.switches.push(switch);
                hole.loss.absorb(loss);
            } else {
                holes.insert(
                    key,
                    Hole {
                        how,
                        switches: vec![switch],
                        loss,
                    },
                );
            }
        }
        let holes = holes
            .values()
            .sorted_by_key(|hole| (Reverse(hole.loss.pairs), hole.switches[0]));
        let loops = loops.iter().sorted_by_key(|loss| Reverse(loss.pairs));
        let holes = holes.map(|hole| self.of_hole(hole));
        holes.chain(loops.map(|loss| self.of_loop(loss))).collect()
    }

    fn of_hole(&self, hole: &Hole) -> Finding {
        let port = match hole.how {
            DeadEnd::NoEntry => None,
            DeadEnd::InactivePort(port) | DeadEnd::WrongDevice(port) => Some(port),
        };
        let nodes = hole
            .switches
            .iter()
            .map(|&switch| self.network.switches[switch].node);
        let ends = nodes.take(MAX_ENDS).map(End::node).collect();
        let fault = RouteFault::Hole {
            how: hole.how,
            switches: hole.switches.len(),
            lost: self.lost_routes(&hole.loss),
        };
        let mut finding = self.of_loss(CheckKind::RouteMissing, ends, fault, &hole.loss);
        if let Some(port) = port {
            finding.id += &format!("/port{port}");
        }
        finding
    }

    fn of_loop(&self, loss: &Loss) -> Finding {
        let cycle = self.ends_of(&loss.cycle);
        let fault = RouteFault::Loop {
            cycle: cycle.clone(),
            lost: self.lost_routes(loss),
        };
        self.of_loss(CheckKind::RouteLoop, cycle, fault, loss)
    }

    fn of_loss(&self, check: CheckKind, ends: Vec<End>, fault: RouteFault, loss: &Loss) -> Finding {
        let network = self.network;
        let senders = loss
            .leaves
            .ones()
            .flat_map(|leaf| network.switches[leaf].terminals.iter().copied());
        let jobs = self.placement.map(|placement| {
            let mut touched = TouchedJobs::default();
            for &job in &loss.jobs {
                touched.add(&placement.jobs[job].job.id, Exposure::Own);
            }
            touched
        });
        Finding {
            hosts: network
                .hosts_of(senders.chain(loss.destinations.ones()))
                .into(),
            jobs,
            ..self.finding(check, Severity::Critical, ends, Cause::Route(fault.into()))
        }
    }

    fn lost_routes(&self, loss: &Loss) -> LostRoutes {
        let hosts = self.network.hosts_of(loss.destinations.ones());
        LostRoutes {
            pairs: loss.pairs,
            lids: loss.lids.ones().map(|lid| lid as u16).collect(),
            destinations: hosts_in_words(&hosts),
        }
    }

    pub fn of_credit_loop(&self, channels: &[usize], severity: Severity) -> Finding {
        let cycle = self.ends_of(channels);
        let fault = RouteFault::CreditLoop {
            cycle: cycle.clone(),
        };
        let mut finding = self.finding(
            CheckKind::CreditLoop,
            severity,
            cycle,
            Cause::Route(fault.into()),
        );
        finding.id += &format!("/port{}", self.network.channels[channels[0]].port);
        finding.jobs = self
            .placement
            .map(|placement| placement.touched_by(&finding));
        finding
    }

    pub fn of_overload(&self, overload: &Overload) -> Finding {
        let fabric = self.network.fabric;
        let near = self.network.port_of(overload.channel);
        let far = fabric.topology.link_at(near).map(|link| link.far.id());
        let ends = [near]
            .into_iter()
            .chain(far)
            .map(|id| fabric.plant().end_at(id))
            .collect();
        let fault = RouteFault::Imbalance {
            pairs: overload.routes,
            siblings: overload.siblings,
            siblings_pairs: overload.siblings_mean,
        };
        let mut finding = Finding {
            id: format!("{}/{near}", CheckKind::RouteImbalance),
            group: Group::Cable(near),
            ..self.finding(
                CheckKind::RouteImbalance,
                Severity::Warning,
                ends,
                Cause::Route(fault.into()),
            )
        };
        finding.jobs = self
            .placement
            .map(|placement| placement.touched_by(&finding));
        finding
    }

    /// Adapter ports with no LID are in no pair, and must not pass for reachable.
    pub fn of_unaddressed(&self) -> Option<Finding> {
        let ports = &self.network.unaddressed;
        if ports.is_empty() {
            return None;
        }
        let ends = ports
            .iter()
            .take(MAX_ENDS)
            .map(|&end| End::at(end))
            .collect();
        let hosts = ports
            .iter()
            .filter_map(|end| self.network.fabric.plant().host_of(end.node.guid))
            .map(str::to_owned);
        let cause = Cause::NoLid { ports: ports.len() };
        let mut finding = Finding {
            id: format!(
                "{}/{}/no_lid",
                CheckKind::RouteMissing,
                self.network.fabric.name.replace(':', "-")
            ),
            hosts: hosts
                .sorted_by(|a, b| compare_names(a, b))
                .dedup()
                .collect(),
            ..self.finding(CheckKind::RouteMissing, Severity::Warning, ends, cause)
        };
        finding.jobs = self
            .placement
            .map(|placement| placement.touched_by(&finding));
        Some(finding)
    }

    fn ends_of(&self, channels: &[usize]) -> Vec<End> {
        channels
            .iter()
            .map(|&channel| self.network.end_of(channel))
            .collect()
    }

    /// One that is named after the node of its first end.
    fn finding(
        &self,
        check: CheckKind,
        severity: Severity,
        ends: Vec<End>,
        cause: Cause,
    ) -> Finding {
        let guid = ends.iter().filter_map(|end| end.guid).take(1).join("");
        let fabric = &self.network.fabric.name;
        Finding::new(check, Group::Named(guid), severity, fabric, cause).at(ends)
    }
}
