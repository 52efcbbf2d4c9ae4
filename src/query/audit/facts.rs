//! How one fabric is set up, in words, and what of that is unknown.

use std::collections::BTreeMap;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::{
    Comparison, Setup,
    alike::{Role, Setting, Value},
    comparisons,
};
use crate::model::{
    PortId, SmState, SubnetManager,
    audit::{Fact, KeyKind},
    count_of, first_few,
};

pub(super) fn facts(setup: Setup) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut tell = |topic: &str, parts: Vec<String>| {
        if !parts.is_empty() {
            facts.push(Fact {
                fabric: setup.fabric.name.clone(),
                topic: topic.to_owned(),
                summary: shortened(parts).join("; "),
            });
        }
    };
    tell("Subnet managers", managers(setup));
    tell("M_Key", keys(setup));
    tell("Wrong keys so far", violations(setup));
    tell("Enforcement", enforcement(setup));
    for alike in comparisons(setup).chunk_by(|a, b| a.class.setting == b.class.setting) {
        tell(alike[0].class.setting.title(), values(alike));
    }
    facts
}

fn shortened(mut parts: Vec<String>) -> Vec<String> {
    const MAX_PARTS: usize = 6;
    if parts.len() > MAX_PARTS {
        let more = parts.drain(MAX_PARTS..).count();
        parts.push(format!("and {more} more"));
    }
    parts
}

fn managers(setup: Setup) -> Vec<String> {
    let managers = setup.fabric.subnet_managers.iter();
    let by_role = managers.sorted_by_key(|it| std::cmp::Reverse(it.state));
    let in_words = |manager: &SubnetManager| {
        let role = manager.state.map_or("one", SmState::as_str);
        let node = setup.nodes_in_words(&[PortId::whole_node(manager.guid)]);
        format!("{role} on {node}, with priority {}", manager.priority)
    };
    by_role.map(in_words).collect()
}

fn keys(setup: Setup) -> Vec<String> {
    let groups = setup.by_protection().into_iter();
    groups
        .map(|(protection, ports)| format!("{protection} on {}", count_of(ports.len(), "port")))
        .collect()
}

fn violations(setup: Setup) -> Vec<String> {
    let of_kind = |kind: KeyKind| {
        let read = setup.fabric.measurements.settings.as_ref()?.iter();
        let counted = read.filter(|(_, it)| it.violations.of(kind) > 0);
        let ports: Vec<PortId> = counted.map(|(id, _)| id).collect();
        (!ports.is_empty()).then(|| format!("{kind} at {}", setup.nodes_in_words(&ports)))
    };
    KeyKind::iter().filter_map(of_kind).collect()
}

fn enforcement(setup: Setup) -> Vec<String> {
    let ports = setup.adapter_ports().filter_map(|it| it.switch_port);
    let counts = ports.filter_map(|id| setup.is_enforcing(id)).counts();
    let in_words = |(is_on, count)| {
        let state = if is_on { "in force" } else { "off" };
        format!("{state} on {}", Role::TowardsHosts.counted(count))
    };
    counts.into_iter().sorted().map(in_words).collect()
}

fn values(of_one_setting: &[Comparison]) -> Vec<String> {
    let mut counts = BTreeMap::<Value, BTreeMap<Role, usize>>::new();
    for Comparison { class, variants } in of_one_setting {
        for variant in variants {
            let by_role = counts.entry(variant.value).or_default();
            *by_role.entry(class.role).or_default() += variant.ports.len();
        }
    }
    let in_words = |(value, by_role): (Value, BTreeMap<Role, usize>)| {
        let mut places = by_role.into_iter().map(|(role, count)| role.counted(count));
        format!("{value} on {}", places.join(", "))
    };
    let most_first = counts
        .into_iter()
        .sorted_by_key(|(_, it)| std::cmp::Reverse(it.values().sum::<usize>()));
    most_first.map(in_words).collect()
}

/// `facts` are that fabric's.
pub(super) fn not_checked(setup: Setup, facts: &[Fact]) -> Vec<String> {
    let fabric = setup.fabric;
    let mut unknown = Vec::new();
    if !fabric.knows_its_managers() {
        unknown.push("the subnet managers, which the file does not list".to_owned());
    }
    let has_no_memory = fabric.past.as_ref().is_none_or(|past| past.is_first_look);
    if has_no_memory && fabric.knows_its_managers() {
        unknown.push(
            "whether a subnet manager is new, which takes a daemon or --state-dir".to_owned(),
        );
    }
    if setup.by_protection().is_empty() {
        unknown.push("M_Keys, which the file does not tell".to_owned());
    }
    let lacks = |setting: Setting| facts.iter().all(|it| it.topic != setting.title());
    let unread = setup.adapter_ports().filter(|it| it.partitions.is_none());
    let hosts: Vec<&str> = unread.map(|it| it.host).unique().collect();
    if fabric.measurements.tables.is_none() {
        unknown.push("partitions, which a snapshot has only from `ibmon discover --audit`, and a daemon only under [policy]".to_owned());
    } else if !hosts.is_empty() {
        unknown.push(format!(
            "the partitions of {}, whose tables were not read",
            first_few(&hosts)
        ));
    }
    if lacks(Setting::Sl2vl) {
        unknown.push("SL2VL, whose tables were not read".to_owned());
    }
    if lacks(Setting::AdaptiveRouting) {
        let why = match fabric.measurements.has_phy {
            true => "no switch has told",
            false => "only NVIDIA's switches tell, and only with --phy",
        };
        unknown.push(format!("adaptive routing, which {why}"));
    }
    unknown
}
