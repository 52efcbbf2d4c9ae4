//! Whether the partitions let two hosts talk, and why.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{AdapterPort, Setup};
use crate::model::{
    PortId, adapter_name,
    audit::{Membership, Partition, PartitionTable, Reach},
    first_few,
};

/// What some ports of one host may send and receive.
struct Side<'a> {
    host: &'a str,
    ports: Vec<Usable<'a>>,
    has_unread_port: bool,
}

struct Usable<'a> {
    port: AdapterPort<'a>,
    /// Its own table, less what its switch port drops.
    partitions: PartitionTable,
    is_enforced: bool,
}

pub(super) struct Pair {
    pub hosts: [String; 2],
    /// Those of their ports that were asked about.
    pub ports: BTreeSet<PortId>,
}

pub(super) fn reach(setups: &[Setup], Pair { hosts, ports }: &Pair) -> Reach {
    let mut pkeys = BTreeSet::new();
    let mut reasons = Vec::new();
    let mut is_all_known = true;
    for &setup in setups {
        let plant = setup.fabric.plant();
        is_all_known &= !setup.fabric.is_unreachable();
        if !hosts.iter().all(|host| plant.host_named(host).is_some()) {
            continue;
        }
        let sides = hosts.each_ref().map(|host| Side::of(setup, host, ports));
        is_all_known &= sides.iter().all(Side::is_known);
        let shared = shared_by(&sides);
        let on_fabric = |reason| match setups.len() {
            1 => reason,
            _ => format!("{}: {reason}", setup.fabric.name),
        };
        reasons.extend(reasons_of(&sides, &shared).into_iter().map(on_fabric));
        pkeys.extend(shared);
    }
    if reasons.is_empty() {
        reasons.push("no fabric that was read has both".to_owned());
    }
    let can_talk = !pkeys.is_empty();
    Reach {
        hosts: hosts.clone(),
        can_talk: (can_talk || is_all_known).then_some(can_talk),
        pkeys: pkeys.into_iter().collect(),
        reasons,
    }
}

impl<'a> Side<'a> {
    fn of(setup: Setup<'a>, host: &'a str, asked: &BTreeSet<PortId>) -> Self {
        let own: Vec<_> = setup
            .adapter_ports()
            .filter(|it| it.host == host && asked.contains(&it.end.id()))
            .collect();
        let usable = |&port: &AdapterPort<'a>| {
            let own = port.partitions?;
            let is_enforced = port.switch_port.and_then(|id| setup.is_enforcing(id)) == Some(true);
            let filter = setup.filter_for(port).filter(|_| is_enforced);
            let partitions = filter.map_or(own.clone(), |it| own.through(it));
            Some(Usable {
                port,
                partitions,
                is_enforced,
            })
        };
        Self {
            host,
            ports: own.iter().filter_map(usable).collect(),
            has_unread_port: own.iter().any(|it| it.partitions.is_none()),
        }
    }

    fn is_known(&self) -> bool {
        !self.ports.is_empty() && !self.has_unread_port
    }

    /// The best of all its ports.
    fn partitions(&self) -> PartitionTable {
        self.ports
            .iter()
            .flat_map(|it| it.partitions.iter())
            .collect()
    }

    /// Such as `gpu1 is a full member`, with the adapters if only some are.
    fn membership_in_words(&self, partition: Partition) -> String {
        let best = self.partitions().membership_of(partition);
        let members = self
            .ports
            .iter()
            .filter(|it| it.partitions.membership_of(partition) == best);
        let names: Vec<&str> = members
            .map(|it| adapter_name(&it.port.end.node.name))
            .collect();
        let words = format!(
            "{} is a {} member",
            self.host,
            best.unwrap_or(Membership::Limited)
        );
        match names.len() == self.ports.len() {
            true => words,
            false => format!("{words} on {} only", first_few(&names)),
        }
    }
}

fn shared_by([first, second]: &[Side; 2]) -> Vec<Partition> {
    first
        .partitions()
        .shared_with(&second.partitions())
        .collect()
}

fn reasons_of(sides: &[Side; 2], shared: &[Partition]) -> Vec<String> {
    let mut reasons = Vec::new();
    for &partition in shared {
        let [first, second] = sides.each_ref().map(|it| it.membership_in_words(partition));
        reasons.push(format!("in {partition}, {first}, and {second}"));
    }
    if !shared.is_empty() {
        return reasons;
    }
    for side in sides {
        let host = side.host;
        if side.has_unread_port {
            reasons.push(format!("a P_Key table of {host} was not read"));
        } else if side.ports.is_empty() {
            reasons.push(format!("{host} has no active port"));
        } else {
            reasons.push(format!("{host} is in {}", side.partitions()));
        }
        let filtered = side
            .ports
            .iter()
            .filter(|it| it.port.partitions != Some(&it.partitions));
        for own in filtered.filter_map(|it| it.port.partitions).unique() {
            reasons.push(format!(
                "{host} has {own} itself, but its switch port does not let all that pass"
            ));
        }
    }
    if sides
        .iter()
        .all(|side| side.ports.iter().any(|it| !it.is_enforced))
    {
        reasons.push(
            "neither's switch port enforces partitions, so only their own adapters keep them apart"
                .to_owned(),
        );
    }
    let [first, second] = sides.each_ref().map(Side::partitions);
    if first
        .iter()
        .any(|it| second.membership_of(it.partition()).is_some())
    {
        reasons.push("two limited members of a partition cannot talk to each other".to_owned());
    }
    reasons
}
