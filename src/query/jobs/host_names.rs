//! Matching a scheduler's host names to those in the node descriptions.

use itertools::Itertools;
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, de};

use crate::model::without_network;

/// A rule of the config that turns a scheduler's name into the fabric's.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RenameRule {
    /// It must match the whole name.
    #[serde(deserialize_with = "whole_name_pattern")]
    from: Regex,
    to: String,
}

impl PartialEq for RenameRule {
    fn eq(&self, other: &Self) -> bool {
        self.from.as_str() == other.from.as_str() && self.to == other.to
    }
}

fn whole_name_pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let pattern = String::deserialize(deserializer)?;
    Regex::new(&format!("^(?:{pattern})$")).map_err(|error| {
        de::Error::custom(format!(
            "{error}; give a regular expression such as 'nid0*(\\d+)'"
        ))
    })
}

/// A name in lower case, taken apart.
struct Parts {
    short: String,
    domain: Option<String>,
}

impl Parts {
    fn of(name: &str) -> Self {
        let name = name.to_lowercase();
        match name.split_once('.') {
            // The first part of an IP address is no name.
            Some((short, domain)) if short.parse::<u8>().is_err() => Self {
                short: short.to_owned(),
                domain: Some(domain.to_owned()),
            },
            _ => Self {
                short: name,
                domain: None,
            },
        }
    }

    fn stem(&self) -> &str {
        without_network(&self.short)
    }
}

/// The hosts of one fabric, by what is left of their names without case, domain and suffix.
pub(crate) struct HostNames<'a> {
    by_stem: FxHashMap<String, Vec<Candidate<'a>>>,
    rules: &'a [RenameRule],
}

struct Candidate<'a> {
    name: &'a str,
    parts: Parts,
}

impl<'a> HostNames<'a> {
    pub fn new(hosts: impl Iterator<Item = &'a str>, rules: &'a [RenameRule]) -> Self {
        let mut by_stem = FxHashMap::<String, Vec<Candidate>>::default();
        for name in hosts {
            let parts = Parts::of(name);
            by_stem
                .entry(parts.stem().to_owned())
                .or_default()
                .push(Candidate { name, parts });
        }
        Self { by_stem, rules }
    }

    /// The fabric's names for a scheduler's host. There are several if each adapter has a suffix of
    /// its own, and none if the name is unknown or could mean hosts in different domains.
    pub fn find(&self, scheduler_name: &str) -> Vec<&'a str> {
        let wanted = match self
            .rules
            .iter()
            .find(|rule| rule.from.is_match(scheduler_name))
        {
            Some(rule) => Parts::of(&rule.from.replace(scheduler_name, rule.to.as_str())),
            None => Parts::of(scheduler_name),
        };
        let mut candidates: Vec<&Candidate> = self
            .by_stem
            .get(wanted.stem())
            .into_iter()
            .flatten()
            .collect();
        prefer(&mut candidates, |candidate| {
            candidate.parts.short == wanted.short
        });
        prefer(&mut candidates, |candidate| {
            candidate.parts.domain == wanted.domain
        });
        if !candidates
            .iter()
            .map(|candidate| &candidate.parts.domain)
            .all_equal()
        {
            return Vec::new();
        }
        candidates.iter().map(|candidate| candidate.name).collect()
    }
}

/// Keeps the better candidates, if there are any.
fn prefer(candidates: &mut Vec<&Candidate>, is_better: impl Fn(&Candidate) -> bool) {
    if candidates.iter().any(|candidate| is_better(candidate)) {
        candidates.retain(|candidate| is_better(candidate));
    }
}
