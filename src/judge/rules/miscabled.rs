//! Cabling that differs from a plan or a saved fabric, or from its own pattern where they say nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::{off_pattern, uplinks_left};
use crate::{
    judge::{
        draft::{Draft, Merger},
        evidence::Evidence,
        fault::{Extent, Fault},
    },
    model::{Cause, End, Group, Node, Severity, Subject, Topology, host_in, plant::Plant},
    tools::{Change, ChangeKind},
};

pub(super) fn check(evidence: &Evidence) -> Vec<Fault> {
    let mut faults = off_pattern::miscabled(evidence);
    let Some(baseline) = &evidence.settings.expected else {
        return faults;
    };
    let changes = match baseline.compare_one(evidence.fabric) {
        Ok(changes) => changes,
        Err(error) => {
            let cause = Cause::new(format!("cannot compare: {error}"), "correct the file");
            let fault = Fault::on_fabric(evidence.topic(""), [], Severity::Warning, cause);
            faults.push(fault);
            return faults;
        }
    };
    let topology = &evidence.fabric.topology;
    // What hung on a missing switch is missing for that reason.
    let (hidden, changes): (Vec<Change>, Vec<Change>) = changes.into_iter().partition(|change| {
        change.kind == ChangeKind::NodeLost && !any_is_present(topology, &change.before)
    });
    let mut used_ports = BTreeSet::new();
    for change in changes {
        let severity = match change.kind {
            ChangeKind::CableReplaced | ChangeKind::FirmwareChanged => continue,
            ChangeKind::NodeRenamed | ChangeKind::NodeReplaced => Severity::Info,
            ChangeKind::NodeLost if is_known_outage(evidence, &change) => continue,
            ChangeKind::NodeLost if change.is_lost_switch => Severity::Critical,
            _ => Severity::Warning,
        };
        let extent = extent_of(evidence.plant, &change, &hidden);
        let is_loss = matches!(
            change.kind,
            ChangeKind::NodeLost | ChangeKind::LinkLost | ChangeKind::LinkChanged
        );
        let is_lost_link = change.kind == ChangeKind::LinkLost;
        let cause = Cause::Miscabled {
            cure: change.cure(),
            repairs: change.repairs().into(),
            difference: change.summary,
        };
        let mut ends = if change.after.is_empty() {
            change.before
        } else {
            change.after
        };
        put_switch_ports_first(topology, &mut ends);
        let mut fault = Fault {
            stands_alone: !is_loss,
            extent,
            ..Fault::on_ends(ends, severity, cause).seen_by_every_shard()
        };
        // One port may both lack its own cable and hold another's, which are two faults.
        let mut ports = fault.ends.iter().filter_map(End::port_id);
        if let Subject::Cable(_) = fault.subject
            && let Some(unused) = ports.find(|&id| used_ports.insert(id))
        {
            fault.subject = Subject::Cable(unused);
        }
        faults.push(if is_lost_link {
            uplinks_left::weighed(evidence, fault)
        } else {
            fault
        });
    }
    faults
}

/// A switch that was seen to go has its `link_lost` or `node_silent`.
fn is_known_outage(evidence: &Evidence, loss: &Change) -> bool {
    let ports = loss.before.iter().filter_map(End::port_id);
    let mut peers = ports.filter_map(|id| evidence.plant.peer_of(id));
    loss.is_lost_switch && peers.any(|peer| evidence.is_missing_switch(peer.guid))
}

/// What is absent has no place on the fabric, so its names must tell whom it touches.
fn extent_of(plant: &Plant, change: &Change, hidden: &[Change]) -> Extent {
    if !matches!(change.kind, ChangeKind::NodeLost | ChangeKind::LinkLost) {
        return Extent::Ends;
    }
    let mut hosts = hosts_of(plant, change);
    if change.is_lost_switch {
        let behind = hidden_behind(change, hidden).into_iter();
        hosts.extend(behind.flat_map(|lost| hosts_of(plant, lost)));
    }
    if hosts.is_empty() && !is_lost_adapter(change) {
        Extent::Trunks
    } else {
        Extent::Absent(hosts.into_iter().collect())
    }
}

fn is_lost_adapter(change: &Change) -> bool {
    change.kind == ChangeKind::NodeLost && !change.is_lost_switch
}

/// Under the fabric's names, or else as the plan has a lost adapter's.
fn hosts_of(plant: &Plant, loss: &Change) -> BTreeSet<String> {
    let known_host = |end: &End| {
        let by_guid = end.guid.and_then(|guid| plant.host_of(guid));
        by_guid.or_else(|| Some(&plant.host_spelt(host_in(&end.name)?)?.name))
    };
    let mut hosts: BTreeSet<&str> = loss.before.iter().filter_map(known_host).collect();
    if hosts.is_empty() && is_lost_adapter(loss) {
        hosts.extend(loss.before.first().and_then(|end| host_in(&end.name)));
    }
    hosts.into_iter().map(str::to_owned).collect()
}

/// Those of the `hidden` nodes that hung on a lost switch, or on others of them that did.
fn hidden_behind<'a>(switch: &'a Change, hidden: &'a [Change]) -> Vec<&'a Change> {
    // A plan may have no GUIDs.
    let node_of = |end: &'a End| (end.guid, end.name.as_str());
    let mut lost: BTreeSet<_> = switch.before.first().map(node_of).into_iter().collect();
    let mut others: Vec<&Change> = hidden.iter().collect();
    let mut behind = Vec::new();
    loop {
        let hangs_on_lost = |change: &mut &'a Change| {
            let mut ends = change.before.iter();
            ends.any(|end| lost.contains(&node_of(end)))
        };
        let next: Vec<&Change> = others.extract_if(.., hangs_on_lost).collect();
        if next.is_empty() {
            return behind;
        }
        lost.extend(next.iter().filter_map(|it| it.before.first().map(node_of)));
        behind.extend(next);
    }
}

/// The cables that one host should have and lacks.
pub(super) fn by_absent_host(_: &Evidence, drafts: &[Draft]) -> Vec<Merger> {
    let mut by_host = BTreeMap::<&str, Vec<usize>>::new();
    for (index, draft) in drafts.iter().enumerate() {
        if let Extent::Absent(hosts) = &draft.fault().extent
            && let [host] = &hosts[..]
            && draft.severity < Severity::Critical
        {
            by_host.entry(host).or_default().push(index);
        }
    }
    by_host.retain(|_, parts| parts.len() > 1);
    let merge = |(host, parts): (&str, Vec<usize>)| Merger {
        group: Group::of_host(host),
        cause: Cause::OnHostLinks {
            worst: Box::new(drafts[parts[0]].cause.clone()),
            links: parts.len(),
            hosts: 1,
        },
        ends: parts
            .iter()
            .flat_map(|&index| drafts[index].ends.clone())
            .collect(),
        weight: 0.0,
        parts,
    };
    by_host.into_iter().map(merge).collect()
}

fn node_at<'a>(topology: &'a Topology, end: &End) -> Option<&'a Node> {
    topology.node(end.guid?)
}

fn any_is_present(topology: &Topology, ends: &[End]) -> bool {
    ends.iter().any(|end| node_at(topology, end).is_some())
}

/// The first end gives the finding its id. A port names the cable, and the switch's end is the one
/// that stays.
fn put_switch_ports_first(topology: &Topology, ends: &mut [End]) {
    ends.sort_by_key(|end| {
        let is_on_switch = node_at(topology, end).is_some_and(Node::is_switch);
        (end.port.is_none(), !is_on_switch)
    });
}
