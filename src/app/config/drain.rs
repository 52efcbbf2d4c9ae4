//! The `[drain]` section: when a host is fit again, and whether the scheduler is told.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

use crate::{
    input::values::{Bounded, Retention},
    model::SchedulerKind,
};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DrainConfig {
    pub scheduler: Option<SchedulerKind>,
    pub act: bool,
    pub max_hosts: Option<Bounded<0, 100_000>>,
    pub clean_for: Retention,
    pub scontrol: PathBuf,
}

impl Default for DrainConfig {
    fn default() -> Self {
        Self {
            scheduler: None,
            act: false,
            max_hosts: None,
            clean_for: Retention(Duration::from_hours(2)),
            scontrol: "scontrol".into(),
        }
    }
}
