//! Adapters that are on another switch than the same adapter of their neighbours.

use super::host_ports::HostPort;
use super::rails::{Cohort, Rails};
use super::strays::{Certainty, Owner, Stray};
use crate::analysis::Structure;
use crate::analysis::tiers::LEAF_TIER;
use crate::model::{Agreement, Peers};

pub(super) fn find(structure: &Structure, rails: &Rails) -> Vec<Stray> {
    let mut strays = Vec::new();
    for cohort in &rails.cohorts {
        for (index, &slot) in rails.kind_of(cohort).slots.iter().enumerate() {
            let Some(vote) = cohort.votes[index].filter(|vote| vote.is_clear()) else {
                continue;
            };
            for host in cohort.hosts.iter().map(|&host| &rails.hosts[host]) {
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
                    certainty: certainty(structure, rails, cohort, port),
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

/// Without rails, the last host on a full leaf spills over to the next one by design.
fn certainty(structure: &Structure, rails: &Rails, cohort: &Cohort, port: &HostPort) -> Certainty {
    let has_rails = cohort
        .unit
        .is_some_and(|unit| rails.units[unit].leaves.len() > 1);
    let is_on_leaf = structure.tiers[port.switch.node] == LEAF_TIER;
    if has_rails || !is_on_leaf {
        Certainty::Sure
    } else {
        Certainty::OnlyIfSwapped
    }
}
