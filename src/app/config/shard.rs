//! The `[shard]` section, for a fabric whose ports are shared out among several hosts.

use std::path::PathBuf;

use serde::Deserialize;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShardConfig {
    /// A file that `ibmon plan` has written.
    pub plan: Option<PathBuf>,
    /// Which of the plan's samplers this host is.
    pub sampler: Option<String>,
}
