//! The hosts that have been renamed and the cables that have been moved. The record of a time
//! before that has the names and the neighbours of then, and a question has those of now.

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{Guid, Period, PortId, host_in};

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

#[derive(Debug, Default)]
pub(crate) struct Alterations {
    /// For each name that a host has given up, who had it when, under their present names.
    bearers: FxHashMap<String, Vec<During<String>>>,
    /// For each port whose peer has changed.
    peers: FxHashMap<PortId, Vec<During<PortId>>>,
}

impl Alterations {
    /// Besides each renamed adapter, it must be given those whose host has a name that was given up.
    pub fn add_adapter(&mut self, guid: Guid, earlier: Vec<Former<String>>, name: &str) {
        // A host goes by a GUID while its name is a factory's, or another machine's too.
        let by_guid = guid.to_string();
        let host_now = host_in(name).unwrap_or(&by_guid);
        for During { value, period } in in_turn(earlier, Some(name.to_owned())) {
            for host_then in host_in(&value).into_iter().chain([by_guid.as_str()]) {
                let value = host_now.to_owned();
                let bearers = self.bearers.entry(host_then.to_owned()).or_default();
                bearers.push(During { value, period });
            }
        }
    }

    pub fn add_port(&mut self, id: PortId, earlier: Vec<Former<PortId>>, peer: Option<PortId>) {
        self.peers.insert(id, in_turn(earlier, peer).collect());
    }

    /// The present names of what was called so at that time, or else last before it.
    pub fn hosts_now(&self, name: &str, time: Timestamp) -> Vec<String> {
        let bearers = self.bearers.get(name).into_iter().flatten();
        let begun = bearers.filter(|it| it.period.since < time);
        let latest = begun.max_set_by_key(|it| it.period.until.min(time));
        if latest.is_empty() {
            return vec![name.to_owned()];
        }
        let names = latest.into_iter().map(|it| it.value.clone());
        names.unique().collect()
    }

    pub fn all_hosts_now<'a, Names: FromIterator<String>>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
        time: Timestamp,
    ) -> Names {
        let present = names.into_iter().flat_map(|it| self.hosts_now(it, time));
        present.unique().collect()
    }

    pub fn has_renames(&self) -> bool {
        !self.bearers.is_empty()
    }

    /// Every name that any of those hosts may be on record under, beside its own.
    pub fn former_names(&self, hosts: &[String]) -> impl Iterator<Item = &String> {
        let is_theirs = |it: &During<String>| hosts.contains(&it.value);
        let names = self.bearers.iter();
        names.filter_map(move |(name, bearers)| bearers.iter().any(is_theirs).then_some(name))
    }

    /// `None` if it has always had the same.
    pub fn peers_of(&self, id: PortId) -> Option<&[During<PortId>]> {
        self.peers.get(&id).map(Vec::as_slice)
    }
}
