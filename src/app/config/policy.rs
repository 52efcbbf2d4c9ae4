//! The `[policy]` section: what the audit holds a fabric to.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};

use crate::{
    input::values::Interval,
    model::{audit::Policy, plant::refuse_huge_list},
};

const DEFAULT_INTERVAL: Duration = Duration::from_mins(15);

/// There is a policy as soon as any key is set.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PolicyConfig {
    #[serde(deserialize_with = "names")]
    pub subnet_managers: Vec<String>,
    pub isolated: Option<bool>,
    #[serde(deserialize_with = "names")]
    pub trusted: Vec<String>,
    pub m_key: Option<bool>,
    pub interval: Option<Interval>,
}

impl PolicyConfig {
    pub fn policy(&self) -> Option<Policy> {
        (*self != Self::default()).then(|| Policy {
            subnet_managers: self.subnet_managers.clone(),
            isolated: self.isolated,
            trusted: self.trusted.clone(),
            needs_m_key: self.m_key == Some(true),
        })
    }

    /// How often the daemon audits, if it does.
    pub fn audit_interval(&self) -> Option<Duration> {
        let interval = self.interval.map_or(DEFAULT_INTERVAL, Interval::get);
        self.policy().map(|_| interval)
    }

    /// For `ibmon audit`, which also looks where nothing is demanded.
    pub fn audit_anyway(&mut self) {
        self.m_key.get_or_insert(false);
    }
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words = Vec::<String>::deserialize(deserializer)?;
    let checked = words.iter().map(|word| refuse_huge_list(word.trim()));
    checked.collect::<Result<_, _>>().map_err(de::Error::custom)
}
