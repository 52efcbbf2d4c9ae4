//! What is remembered of the fabrics, and which parts of it have not been stored yet.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, SystemTime},
};

use compact_str::CompactString;
use jiff::SignedDuration;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{chronicler::Chronicler, clock::Clock, entry::Entry};
use crate::model::{
    Account, BitCounts, CableIds, Counter, End, Fall, Guid, LinkRate, LoggedEvent, ManagerPast,
    MissingNode, Panel, PortId, PortPast, Reading, Source, Time, Topology, ViolationPast,
};

/// A node, as it was when it was last seen.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct NodeRecord {
    /// The last name that was no factory name, if it ever had one.
    pub name: String,
    /// The fabric that it was on, if it is of the kind that a fabric is recognised by.
    pub fabric: Option<String>,
    pub seen: SystemTime,
    pub is_switch: bool,
    pub system_guid: Option<Guid>,
    pub device_id: Option<u16>,
    pub panel: Option<Panel>,
    /// It has left the fabric, and that has been logged.
    pub is_lost: bool,
    /// `None` if a release that did not record this has seen it.
    pub first_seen: Option<Time>,
}

impl NodeRecord {
    /// Without its links.
    pub fn as_missing(&self, guid: Guid) -> MissingNode {
        MissingNode {
            guid,
            name: self.name.clone(),
            is_switch: self.is_switch,
            system_guid: self.system_guid,
            device_id: self.device_id,
            panel: self.panel,
            links: Vec::new(),
        }
    }
}

/// A port's link, as it was when the port last had one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct LinkRecord {
    pub peer: PortId,
    /// `None` while it is down.
    pub rate: Option<LinkRate>,
    pub best_rate: Option<LinkRate>,
    pub is_down: bool,
    /// When it went down, or fell below its best rate.
    pub since: Option<SystemTime>,
    /// The addresses that the port last had.
    pub lid: Option<u16>,
    pub port_guid: Option<Guid>,
}

/// A fabric as a whole.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FabricRecord {
    /// When its last sweep began. All that the sweep saw was so at that time or later.
    pub swept_at: Option<Time>,
    /// Since when there has been no long pause between sweeps.
    pub watched_since: Option<Time>,
    /// The checks have seen all that was counted until then. `None` if they have never run.
    pub judged_at: Option<Time>,
    /// When they first ran, or the last sweep until they do. `None` if that is not recorded.
    pub first_judged_at: Option<Time>,
    /// The switches that are missing, as `outages` groups them.
    pub outages: Vec<Vec<Guid>>,
    /// It stays while there is no master, or several, so that a slow failover is noticed too.
    pub last_master: Option<Guid>,
    pub managers: Vec<ManagerPast>,
    pub violations: Vec<ViolationPast>,
    pub local_ports: Vec<LocalPortRecord>,
}

impl FabricRecord {
    fn times_mut(&mut self) -> impl Iterator<Item = &mut Time> {
        let own = [
            &mut self.swept_at,
            &mut self.watched_since,
            &mut self.judged_at,
            &mut self.first_judged_at,
        ];
        let managers = self.managers.iter_mut();
        let of_managers = managers.flat_map(|it| {
            [
                &mut it.idle_since,
                &mut it.silent_since,
                &mut it.appeared_at,
            ]
        });
        let rises = self.violations.iter_mut().flat_map(|it| &mut it.rise);
        let of_rises = rises.map(|it| &mut it.seen_at);
        own.into_iter().chain(of_managers).flatten().chain(of_rises)
    }
}

/// A port of this host on a fabric. It is how an adapter that has vanished is missed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct LocalPortRecord {
    pub source: Source,
    pub node_guid: Guid,
    /// It cannot be used, and that has been logged.
    pub is_lost: bool,
}

impl LocalPortRecord {
    pub fn id(&self) -> PortId {
        PortId {
            guid: self.node_guid,
            port: self.source.port,
        }
    }
}

/// The keys whose entries were changed or removed, and the events that are new.
#[derive(Debug, Default)]
pub(super) struct Unsaved {
    pub accounts: FxHashSet<PortId>,
    pub nodes: FxHashSet<Guid>,
    pub links: FxHashSet<PortId>,
    pub pasts: FxHashSet<PortId>,
    pub modules: FxHashSet<PortId>,
    pub memos: FxHashSet<String>,
    pub cable_ids: FxHashSet<String>,
    pub events: Vec<LoggedEvent>,
    pub entries: Vec<Entry>,
    pub link_errors: FxHashMap<PortHour, u64>,
    /// Whether a fabric's record has changed in more than its times.
    pub has_fabrics: bool,
}

/// What was last plugged into a port.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct ModuleRecord {
    pub serial: CompactString,
    /// When it was seen to have taken another's place.
    pub replaced: Option<Time>,
    /// The port's counts just after that, since a swap need not clear them.
    pub first_counts: Option<Box<BitCounts>>,
    /// What this process last added to its stay.
    pub noted: Option<Noted>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Noted {
    pub time: Time,
    pub rx_power_dbm: Option<f64>,
    pub effective_ber: Option<f64>,
}

/// An hour, counted from 1970, at one port.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PortHour {
    pub port: PortId,
    pub hour: i64,
}

impl Unsaved {
    /// Adds the errors that blame the port's own link, for the ranking of cables.
    pub fn add_link_errors(&mut self, port: PortId, reading: &Reading) {
        const OF_OWN_LINK: [Counter; 4] = [
            Counter::SymbolErrors,
            Counter::RcvErrors,
            Counter::LinkErrorRecovery,
            Counter::LocalLinkIntegrityErrors,
        ];

        let rises = reading
            .rates
            .iter()
            .flat_map(|rates| OF_OWN_LINK.map(|counter| rates.rise(counter)));
        let errors = rises.fold(0, u64::saturating_add);
        if errors > 0 {
            let hour = Time::new(reading.time).timestamp().as_second() / SECONDS_PER_HOUR;
            let sum = self.link_errors.entry(PortHour { port, hour }).or_default();
            *sum = sum.saturating_add(errors);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.accounts.is_empty()
            && self.nodes.is_empty()
            && self.links.is_empty()
            && self.pasts.is_empty()
            && self.modules.is_empty()
            && self.memos.is_empty()
            && self.cable_ids.is_empty()
            && self.events.is_empty()
            && self.entries.is_empty()
            && self.link_errors.is_empty()
            && !self.has_fabrics
    }
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    /// Each is in an `Arc`, so that a sweep can compare with it without holding the state's lock.
    pub accounts: FxHashMap<PortId, Arc<Account>>,
    pub nodes: FxHashMap<Guid, NodeRecord>,
    pub links: FxHashMap<PortId, LinkRecord>,
    pub pasts: FxHashMap<PortId, Arc<PortPast>>,
    pub modules: FxHashMap<PortId, ModuleRecord>,
    /// By name.
    pub fabrics: FxHashMap<String, FabricRecord>,
    /// Each fabric's open faults, as JSON, by the fabric's name.
    pub memos: FxHashMap<String, String>,
    /// By the fabric's name.
    pub chroniclers: FxHashMap<String, Chronicler>,
    /// The sweep under way has yet to log them.
    pub new_falls: Vec<NewFall>,
    pub clock: Clock,
    /// By fabric, as the plan had them at the last check.
    pub cable_ids: BTreeMap<String, CableIds>,
    pub unsaved: Unsaved,
}

/// Zero for a time in the future, which a clock that was set back leaves behind.
pub(super) fn age(time: SystemTime, now: SystemTime) -> Duration {
    now.duration_since(time).unwrap_or_default()
}

impl Memory {
    pub fn mark_all_unsaved(&mut self) {
        self.unsaved.accounts.extend(self.accounts.keys());
        self.unsaved.nodes.extend(self.nodes.keys());
        self.unsaved.links.extend(self.links.keys());
        self.unsaved.pasts.extend(self.pasts.keys());
        self.unsaved.modules.extend(self.modules.keys());
        self.unsaved.memos.extend(self.memos.keys().cloned());
        self.unsaved
            .cable_ids
            .extend(self.cable_ids.keys().cloned());
        self.unsaved.has_fabrics = true;
    }

    /// Moves every date by the step that the wall clock has taken.
    pub fn follow_step(&mut self, step: SignedDuration) {
        let shift = |time: &mut Time| *time = time.shifted(step);
        let shift_system = |time: &mut SystemTime| {
            *time = Time::new(*time).shifted(step).get().unwrap_or(*time);
        };
        for account in self.accounts.values_mut() {
            shift_system(&mut Arc::make_mut(account).time);
        }
        self.nodes
            .values_mut()
            .for_each(|node| shift_system(&mut node.seen));
        self.links
            .values_mut()
            .flat_map(|link| &mut link.since)
            .for_each(shift_system);
        self.modules
            .values_mut()
            .flat_map(|it| &mut it.replaced)
            .for_each(shift);
        for past in self.pasts.values_mut() {
            Arc::make_mut(past).times_mut().for_each(shift);
        }
        self.fabrics
            .values_mut()
            .flat_map(FabricRecord::times_mut)
            .for_each(shift);
        self.mark_all_unsaved();
    }

    pub fn is_switch(&self, guid: Guid) -> bool {
        self.nodes.get(&guid).is_some_and(|node| node.is_switch)
    }

    /// Port 0 stands for the whole node, which need not be on the fabric any more.
    pub fn end_at(&self, id: PortId) -> End {
        let node = self.nodes.get(&id.guid);
        let name = node.map_or_else(|| id.guid.to_string(), |node| node.name.clone());
        End::named(Some(id.guid), name).on_port(id.port, node.and_then(|node| node.panel))
    }

    /// The chronicle has lost something, so no stretch may go on across that.
    pub fn break_chronicle(&mut self) {
        self.chroniclers.clear();
        self.modules.values_mut().for_each(|it| it.noted = None);
    }

    /// That port's past, to be changed and then stored.
    pub fn past_mut(&mut self, id: PortId) -> &mut PortPast {
        self.unsaved.pasts.insert(id);
        Arc::make_mut(self.pasts.entry(id).or_default())
    }

    /// Drops what was last seen before `cutoff`, unless `present` holds it.
    pub fn forget(&mut self, cutoff: SystemTime, present: &Topology) {
        let is_up = |id| present.find_port(id).is_some_and(|end| end.port.is_up());
        let accounts = self
            .accounts
            .extract_if(|&id, account| account.time < cutoff && !is_up(id));
        self.unsaved.accounts.extend(accounts.map(|(id, _)| id));

        let nodes = self
            .nodes
            .extract_if(|&guid, node| node.seen < cutoff && present.node(guid).is_none());
        self.unsaved.nodes.extend(nodes.map(|(guid, _)| guid));

        let links = self.links.extract_if(|near, link| {
            let is_long_down = link.is_down && link.since.is_some_and(|since| since < cutoff);
            let has_both_nodes =
                self.nodes.contains_key(&near.guid) && self.nodes.contains_key(&link.peer.guid);
            is_long_down || !has_both_nodes
        });
        self.unsaved.links.extend(links.map(|(id, _)| id));

        let pasts = self
            .pasts
            .extract_if(|id, _| !self.links.contains_key(id) && !self.accounts.contains_key(id));
        self.unsaved.pasts.extend(pasts.map(|(id, _)| id));
        let modules = self
            .modules
            .extract_if(|id, _| !self.nodes.contains_key(&id.guid));
        self.unsaved.modules.extend(modules.map(|(id, _)| id));
    }
}

pub(super) const SECONDS_PER_HOUR: i64 = 3600;

/// A fall that the sweep under way has noticed.
#[derive(Debug, Clone, Copy)]
pub(super) struct NewFall {
    pub ends: [PortId; 2],
    pub fall: Fall,
}
