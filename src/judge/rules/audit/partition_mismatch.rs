//! P_Key tables that should be the same and are not: those of one host, and of a cable's two ends.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use crate::{
    judge::{basis::Basis, evidence::Evidence, fault::Fault, rules::listed::Listed},
    model::{
        Cause, PortId, Severity, adapter_name, audit::PartitionTable, compare_names, count_of,
        first_few,
    },
    query::audit::{AdapterPort, Setup},
};

pub(in crate::judge::rules) fn check(evidence: &Evidence) -> Vec<Fault> {
    if evidence.settings.policy.is_none() {
        return Vec::new();
    }
    let faults = [on_hosts(evidence), on_cables(evidence)];
    faults.into_iter().flatten().flatten().collect()
}

/// A host's ports, by their tables. The largest group is first.
struct Split<'a> {
    host: &'a str,
    groups: Vec<Group<'a>>,
}

struct Group<'a> {
    table: &'a PartitionTable,
    ports: Vec<AdapterPort<'a>>,
}

impl<'a> Split<'a> {
    fn new(host: &'a str, ports: Vec<AdapterPort<'a>>) -> Self {
        let mut by_table = BTreeMap::<&PartitionTable, Vec<AdapterPort>>::new();
        for port in ports {
            if let Some(table) = port.partitions {
                by_table.entry(table).or_default().push(port);
            }
        }
        let groups = by_table
            .into_iter()
            .map(|(table, ports)| Group { table, ports });
        let groups = groups
            .sorted_by_key(|it| std::cmp::Reverse(it.ports.len()))
            .collect();
        Self { host, groups }
    }

    /// All of them, unless one is the largest.
    fn odd_groups(&self) -> &[Group<'a>] {
        match &self.groups[..] {
            [largest, others @ ..]
                if others.iter().all(|it| it.ports.len() < largest.ports.len()) =>
            {
                others
            }
            all => all,
        }
    }

    /// Which adapters go together, whatever their partitions are.
    fn shape(&self) -> Vec<Vec<&'a str>> {
        self.groups.iter().map(Group::adapters).sorted().collect()
    }

    fn in_words(&self) -> String {
        let in_words =
            |group: &Group| format!("{} on {}", group.table, first_few(&group.adapters()));
        format!(
            "{} has {}",
            self.host,
            self.groups.iter().take(2).map(in_words).join(", but ")
        )
    }
}

impl<'a> Group<'a> {
    fn adapters(&self) -> Vec<&'a str> {
        let names = self.ports.iter().map(|it| adapter_name(&it.end.node.name));
        names.sorted().dedup().collect()
    }
}

/// Where most hosts keep the same adapters apart, as for storage, that is by design.
fn on_hosts(evidence: &Evidence) -> Option<Vec<Fault>> {
    let setup = Setup::of(evidence.fabric);
    let by_host = setup.adapter_ports().into_group_map_by(|it| it.host);
    let with_several = by_host.into_iter().filter(|(_, ports)| ports.len() > 1);
    let mut splits: Vec<Split> = with_several
        .map(|(host, ports)| Split::new(host, ports))
        .collect();
    let host_count = splits.len();
    splits.retain(|it| it.groups.len() > 1);
    let shapes = splits.iter().map(Split::shape).counts();
    let design = shapes
        .iter()
        .find(|&(_, &count)| count > 1 && 2 * count > host_count);
    splits.retain(|it| design.is_none_or(|(design, _)| !keeps_to(&it.shape(), design)));
    splits.sort_by(|a, b| compare_names(a.host, b.host));

    let odd_groups = splits.iter().flat_map(Split::odd_groups);
    let ports: Vec<PortId> = odd_groups
        .flat_map(|it| &it.ports)
        .map(|it| it.end.id())
        .collect();
    let cause = Cause::with_evidence(
        format!(
            "the adapters of {} are in different partitions; {}",
            setup.nodes_in_words(&ports),
            splits.first()?.in_words()
        ),
        "find out which partitions the host belongs in, and correct its port GUIDs in partitions.conf; a replaced adapter has new ones",
        json!({"host_count": splits.len()}),
    );
    let listed = Listed {
        topic: "adapters",
        ports: &ports,
        severity: Severity::Warning,
        cause,
        harms_hosts: true,
        basis: Some(Basis::Tables),
    };
    Some(listed.faults(evidence))
}

/// A host may lack some of the adapters.
fn keeps_to(shape: &[Vec<&str>], design: &[Vec<&str>]) -> bool {
    let place_of = |adapters: &Vec<&str>| {
        design
            .iter()
            .position(|group| adapters.iter().all(|it| group.contains(it)))
    };
    let places: Option<Vec<usize>> = shape.iter().map(place_of).collect();
    places.is_some_and(|it| it.iter().all_unique())
}

fn on_cables(evidence: &Evidence) -> Option<Vec<Fault>> {
    let setup = Setup::of(evidence.fabric);
    let differs = |port: &AdapterPort| {
        let tables = port.partitions.zip(setup.filter_for(*port));
        tables.is_some_and(|(own, filter)| own != filter)
    };
    let odd: Vec<AdapterPort> = setup.adapter_ports().filter(differs).collect();
    let adapters: Vec<PortId> = odd.iter().map(|it| it.end.id()).collect();
    let switch_ports: Vec<PortId> = odd.iter().filter_map(|it| it.switch_port).collect();
    let first = *odd.first()?;
    let cause = Cause::with_evidence(
        format!(
            "{} with other partitions than the host beyond: {}; {} has {}, but its switch port has {}",
            count_of(odd.len(), "switch port"),
            setup.nodes_in_words(&adapters),
            first.end.node.name,
            first.partitions?,
            setup.filter_for(first)?
        ),
        "have the subnet manager sweep again (for OpenSM, `pkill -HUP opensm`), and read its log if that does not help",
        json!({"ports": odd.len()}),
    );
    let listed = Listed {
        topic: "switch_ports",
        ports: &switch_ports,
        severity: Severity::Warning,
        cause,
        harms_hosts: true,
        basis: Some(Basis::Tables),
    };
    Some(listed.faults(evidence))
}
