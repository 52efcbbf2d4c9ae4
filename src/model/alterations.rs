//! The hosts that have been renamed and the cables that have been moved. The record of a time
//! before that has the names and the neighbours of then, and a question has those of now.

use std::collections::BTreeSet;

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{Guid, LoggedEvent, Period, PortId, host_in};

/// What was so until that time.
pub(crate) struct Former<T> {
    pub value: T,
    pub until: Timestamp,
}

/// What was so after a period's start, and up to its end.
#[derive(Debug, Clone)]
pub(crate) struct During<T> {
    pub value: T,
    pub period: Period,
}

/// `earlier` are in the order of their times.
fn in_turn<T>(earlier: Vec<Former<T>>, present: Option<T>) -> impl Iterator<Item = During<T>> {
    let present = present.map(|value| Former {
        value,
        until: Timestamp::MAX,
    });
    let mut since = Timestamp::MIN;
    earlier
        .into_iter()
        .chain(present)
        .map(move |former| During {
            value: former.value,
            period: Period {
                since: std::mem::replace(&mut since, former.until),
                until: former.until,
            },
        })
}

#[derive(Debug)]
struct Bearer {
    adapter: Guid,
    host_now: String,
}

#[derive(Debug, Default)]
pub(crate) struct Alterations {
    /// For each name that a host has given up, which adapters had it when.
    bearers: FxHashMap<String, Vec<During<Bearer>>>,
    /// For each port whose peer has changed.
    peers: FxHashMap<PortId, Vec<During<PortId>>>,
}

impl Alterations {
    /// `earlier` are the names that it had before.
    pub fn add_renamed(&mut self, adapter: Guid, earlier: Vec<Former<String>>, name: &str) {
        for During { value, period } in in_turn(earlier, Some(name.to_owned())) {
            self.add_bearer(adapter, &value, period, name);
        }
    }

    /// For one that has always had a name which another has given up.
    pub fn add_namesake(&mut self, adapter: Guid, name: &str, first_seen: Option<Timestamp>) {
        let period = Period {
            since: first_seen.unwrap_or(Timestamp::MIN),
            until: Timestamp::MAX,
        };
        self.add_bearer(adapter, name, period, name);
    }

    fn add_bearer(&mut self, adapter: Guid, name_then: &str, period: Period, name_now: &str) {
        // A host goes by a GUID while its name is a factory's, or another machine's too.
        let by_guid = adapter.to_string();
        for host_then in host_in(name_then).into_iter().chain([by_guid.as_str()]) {
            let host_now = host_in(name_now).unwrap_or(&by_guid).to_owned();
            let value = Bearer { adapter, host_now };
            let bearers = self.bearers.entry(host_then.to_owned()).or_default();
            bearers.push(During { value, period });
        }
    }

    pub fn add_port(&mut self, id: PortId, earlier: Vec<Former<PortId>>, peer: Option<PortId>) {
        self.peers.insert(id, in_turn(earlier, peer).collect());
    }

    /// The present names of what was called so at that time, or else last before it. Its adapters
    /// may have gone to several hosts, so those among `involved` count alone if there are any.
    pub fn hosts_now(&self, name: &str, time: Timestamp, involved: &BTreeSet<Guid>) -> Vec<String> {
        let bearers = self.bearers.get(name).into_iter().flatten();
        let begun = bearers.filter(|it| it.period.since < time);
        let mut latest = begun.max_set_by_key(|it| it.period.until.min(time));
        if latest.is_empty() {
            return vec![name.to_owned()];
        }
        let is_involved = |it: &&During<Bearer>| involved.contains(&it.value.adapter);
        if latest.iter().any(is_involved) {
            latest.retain(is_involved);
        }
        let names = latest.into_iter().map(|it| it.value.host_now.clone());
        names.unique().collect()
    }

    pub fn all_hosts_now<'a, Names: FromIterator<String>>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
        time: Timestamp,
        involved: &BTreeSet<Guid>,
    ) -> Names {
        let names = names.into_iter();
        let present = names.flat_map(|name| self.hosts_now(name, time, involved));
        present.unique().collect()
    }

    /// Under their present names.
    pub fn hosts_of(&self, event: &LoggedEvent) -> Vec<String> {
        let involved = BTreeSet::from_iter(event.ends.iter().filter_map(|end| end.guid));
        self.all_hosts_now(&event.hosts, event.time, &involved)
    }

    pub fn has_renames(&self) -> bool {
        !self.bearers.is_empty()
    }

    /// For a search of the event log: those hosts' names, and all that they may have had before.
    pub fn mentions_of(&self, hosts: &[String]) -> Vec<String> {
        let mut names: BTreeSet<&String> = hosts.iter().collect();
        let present = names.clone();
        for (name, bearers) in &self.bearers {
            if bearers
                .iter()
                .any(|it| present.contains(&it.value.host_now))
            {
                names.insert(name);
            }
        }
        names
            .into_iter()
            .map(|it| LoggedEvent::mention_of(it))
            .collect()
    }

    /// `None` if it has always had the same.
    pub fn peers_of(&self, id: PortId) -> Option<&[During<PortId>]> {
        self.peers.get(&id).map(Vec::as_slice)
    }
}
