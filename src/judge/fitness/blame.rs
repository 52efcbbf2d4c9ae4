//! Which open faults are one host's own, and which only show at a host because a switch, a rack or
//! the subnet manager has failed.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;

use crate::{
    judge::{
        draft::Draft,
        evidence::Evidence,
        fault::{Extent, Fault},
        tracking::Tracked,
    },
    model::{
        Cause, CheckKind, End, Fall, FaultKey, Group, Guid, HOSTS_OF_ONE_CAUSE, PortId, Severity,
        Subject, adapter_name,
    },
};

/// A switch that has come back brings its hosts' links up within this time.
const TIME_TO_START: Duration = Duration::from_mins(2);

/// An open fault on a host's cable or adapter.
pub(super) struct HostFault<'a> {
    pub tracked: &'a Tracked,
    pub host: &'a str,
    pub adapter: Guid,
    /// That of its finding.
    pub position: usize,
    pub is_silenced: bool,
    pub is_own: bool,
}

/// `drafts` are the worst first.
pub(super) fn host_faults<'a>(
    evidence: &Evidence<'a>,
    drafts: &[Draft<'a>],
) -> BTreeMap<FaultKey, HostFault<'a>> {
    let mut all = drafts.iter().filter(|it| it.severity > Severity::Info);
    let is_manager_at_fault = all.any(|it| it.tracked().check.is_of_subnet_manager());
    let mut faults = BTreeMap::new();
    for (position, draft) in drafts.iter().enumerate() {
        let is_shared = is_shared(evidence, draft);
        for &tracked in draft.leading.iter().chain(&draft.inhibited) {
            let Some((host, adapter)) = victim_of(evidence, tracked) else {
                continue;
            };
            let is_explained = match tracked.check {
                CheckKind::LinkNotActive if is_manager_at_fault => true,
                CheckKind::LinkNotActive | CheckKind::LinkLost => {
                    let mut nodes = tracked.fault.places().map(|place| place.guid);
                    nodes.any(|guid| has_just_started(evidence, guid))
                }
                CheckKind::LinkBounced | CheckKind::LinkFlapping => {
                    has_only_fallen_with_its_switch(evidence, &tracked.fault)
                }
                _ => false,
            };
            let fault = HostFault {
                tracked,
                host,
                adapter,
                position,
                is_silenced: draft.silence.is_some(),
                is_own: !is_shared && !is_explained,
            };
            faults.insert(tracked.key(), fault);
        }
    }
    faults
}

/// The host that it would make unfit, with the adapter. What could not be read counts against nobody,
/// and a cable in the wrong port still carries a job.
fn victim_of<'a>(evidence: &Evidence<'a>, tracked: &Tracked) -> Option<(&'a str, Guid)> {
    use CheckKind::*;
    let (plant, fault) = (evidence.plant, &tracked.fault);
    match (&tracked.check, &fault.extent) {
        _ if fault.severity == Severity::Info => None,
        // A critical one is of a whole leaf.
        (Miscabled, Extent::Absent(hosts)) if fault.severity == Severity::Warning => {
            let host = plant.host_named(hosts.iter().exactly_one().ok()?)?;
            Some((&host.name, plant.adapters_of(host).next()?.guid))
        }
        (
            LinkErrors | LinkFlapping | LinkBounced | LinkDegraded | LinkSignal | LinkLost
            | LinkNotActive | Hardware,
            Extent::Ends,
        ) => {
            let mut nodes = fault.places().map(|place| place.guid);
            nodes.find_map(|guid| Some((plant.host_of(guid)?, guid)))
        }
        _ => None,
    }
}

/// Whether the finding gives many hosts' faults one cause. A slow link is slow whatever the cause.
fn is_shared(evidence: &Evidence, draft: &Draft) -> bool {
    let is_of_switch = match draft.group {
        Group::HostsOf(_) | Group::UplinksOf(_) | Group::Beyond(_) => true,
        Group::Node(guid) => evidence.plant.is_switch(guid),
        Group::Cable(_) | Group::Named(_) => false,
    };
    let victims = draft
        .leading
        .iter()
        .filter_map(|it| victim_of(evidence, it));
    let is_of_many = victims.unique_by(|&(host, _)| host).count() >= HOSTS_OF_ONE_CAUSE;
    (is_of_switch || is_of_many) && draft.tracked().check != CheckKind::LinkDegraded
}

/// Whether it is a switch, all of whose trunks have only just come up.
fn has_just_started(evidence: &Evidence, guid: Guid) -> bool {
    let has_just_ended = |fall: &Fall| {
        fall.returned
            .is_some_and(|time| evidence.age_of(time) < TIME_TO_START)
    };
    has_every_trunk_fallen(evidence, guid, has_just_ended)
}

/// A switch that restarts between two sweeps shows only in the falls of its links.
fn has_only_fallen_with_its_switch(evidence: &Evidence, fault: &Fault) -> bool {
    let Subject::Cable(port) = fault.subject else {
        return false;
    };
    let is_of_switch = |fall: &Fall| {
        let overlaps = |other: &Fall| other.lasted_past(fall.from) && fall.lasted_past(other.from);
        (fall.with_restart && !fall.with_host_restart)
            || has_every_trunk_fallen(evidence, port.guid, overlaps)
    };
    let falls = evidence.past.falls_at(port).iter();
    let mut counted = falls
        .filter(|fall| fall.count > 0 && !fall.with_host_restart)
        .peekable();
    counted.peek().is_some() && counted.all(is_of_switch)
}

fn has_every_trunk_fallen(
    evidence: &Evidence,
    switch: Guid,
    is_meant: impl Fn(&Fall) -> bool,
) -> bool {
    let is_missing = evidence.is_missing_switch(switch);
    let links = evidence.plant.whole().links_of(switch);
    // One that has been down all along tells nothing.
    let in_use = links.filter(|link| is_missing || !link.near.port.is_restored());
    let mut trunks = in_use.filter(|link| link.far.node.is_switch()).peekable();
    evidence.plant.is_switch(switch)
        && trunks.peek().is_some()
        && trunks.all(|link| evidence.past.falls_at(link.far.id()).iter().any(&is_meant))
}

impl HostFault<'_> {
    /// The host has no link at all.
    pub fn is_absence(&self) -> bool {
        matches!(self.tracked.fault.cause.core(), Cause::HostAway { .. })
    }

    /// Those at which a repair counts.
    pub fn ports(&self, evidence: &Evidence) -> Vec<PortId> {
        let plant = evidence.plant;
        let named = self.tracked.fault.ends.iter().filter_map(End::port_id);
        let mut ports: Vec<PortId> = named.flat_map(|id| plant.lanes_at(id)).collect();
        if ports.is_empty() {
            ports.extend(plant.cables_of(self.adapter).flat_map(|cable| cable.ends));
        }
        ports
    }

    /// Such as `link_errors on mlx5_3, at leaf2 port 3`.
    pub fn in_words(&self, evidence: &Evidence) -> String {
        let ends = self.tracked.fault.ends.iter();
        let is_on_switch = |end: &&End| end.guid.is_some_and(|it| evidence.plant.is_switch(it));
        let (on_switch, on_host): (Vec<&End>, Vec<&End>) = ends.partition(is_on_switch);
        let name = on_host.first().map(|end| end.name.as_str());
        let adapter = match name
            .filter(|it| it.starts_with(self.host))
            .map(adapter_name)
        {
            None | Some("") => "an adapter",
            Some(adapter) => adapter,
        };
        let mut words = match &self.tracked.check {
            CheckKind::Miscabled => format!("no link on {adapter}"),
            check => format!("{check} on {adapter}"),
        };
        if let Some(&end) = on_switch.first() {
            words += &format!(", at {}", evidence.fabric.located(end.clone()));
        }
        words
    }
}
