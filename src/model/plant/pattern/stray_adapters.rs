//! Adapters that are on another switch than the same adapter of their neighbours.

use super::{
    host_ports::HostPort,
    rails::{Cohort, HostCabling},
    strays::{Certainty, Owner, Stray},
    vote::{FEWEST_TO_AGREE, Vote},
};
use crate::model::{
    Agreement, Peers,
    plant::{Structure, tiers::LEAF_TIER},
};

pub(super) fn find(structure: &Structure, cabling: &HostCabling) -> Vec<Stray> {
    let mut strays = Vec::new();
    for cohort in &cabling.cohorts {
        for (index, &slot) in cabling.kind_of(cohort).slots.iter().enumerate() {
            let Some(vote) = convincing_vote(cabling, cohort, index) else {
                continue;
            };
            for host in cohort.hosts.iter().map(|&host| &cabling.hosts[host]) {
                let Some(port) = host.port_in(slot) else {
                    continue;
                };
                if port.switch.node == vote.winner {
                    continue;
                }
                strays.push(Stray {
                    owner: Owner::Host(host.host),
                    from: port.adapter,
                    plugged_into: port.switch,
                    belongs_on: vote.winner,
                    usual_port: host.usual_leaf_port(),
                    certainty: certainty(structure, cabling, cohort, port),
                    agreement: Agreement {
                        agreeing: vote.agreeing,
                        compared: vote.voters,
                        among: Peers::HostsOfUnit,
                    },
                });
            }
        }
    }
    strays
}

/// A bare majority will do if the other units show that hosts of this kind are cabled alike.
fn convincing_vote(cabling: &HostCabling, cohort: &Cohort, slot: usize) -> Option<Vote<usize>> {
    let vote = cohort.votes[slot]?;
    if vote.is_clear() {
        return Some(vote);
    }
    let of_kind = cabling
        .cohorts
        .iter()
        .filter(|other| other.kind == cohort.kind);
    let votes: Vec<_> = of_kind.filter_map(|other| other.votes[slot]).collect();
    let clear = votes.iter().filter(|vote| vote.is_clear()).count();
    let is_majority = vote.agreeing >= FEWEST_TO_AGREE && 2 * vote.agreeing > vote.voters;
    (is_majority && 2 * clear >= votes.len()).then_some(vote)
}

/// Without rails, the last host on a full leaf spills over to the next one by design. Beside the
/// hosts that the rails were built for, storage hosts take whatever ports are free.
fn certainty(
    structure: &Structure,
    cabling: &HostCabling,
    cohort: &Cohort,
    port: &HostPort,
) -> Certainty {
    let leaves = cohort
        .unit
        .map_or(0, |unit| cabling.rails.units[unit].leaves.len());
    let has_rails = leaves > 1 && cabling.kind_of(cohort).slots.len() >= leaves;
    let is_on_leaf = structure.tiers[port.switch.node] == LEAF_TIER;
    if has_rails || !is_on_leaf {
        Certainty::Sure
    } else {
        Certainty::OnlyIfSwapped
    }
}
