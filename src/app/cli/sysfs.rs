//! The flags of the commands that read this host's adapters from sysfs.

use std::path::PathBuf;

use super::Failure;
use crate::{
    app::config::Config,
    input::sysfs::Sysfs,
    mad::host::{PortFilter, PortPattern},
};

#[derive(Debug, clap::Args)]
pub(super) struct SysfsOptions {
    /// Where sysfs is mounted
    #[arg(long, global = true, value_name = "DIR", default_value = "/sys")]
    sysfs_root: PathBuf,
    /// Never read this device or port
    #[arg(
        long,
        global = true,
        value_name = "DEVICE[:PORT]",
        value_delimiter = ','
    )]
    exclude: Vec<PortPattern>,
}

impl SysfsOptions {
    pub fn sysfs(&self) -> Sysfs {
        Sysfs {
            root: self.sysfs_root.clone(),
        }
    }

    /// Admits every port that neither `--exclude` nor the config excludes.
    pub fn filter(&self, config: &Config) -> Result<PortFilter, Failure> {
        let mut exclude = self.exclude.clone();
        exclude.extend_from_slice(&config.sweep.exclude);
        let include = config.ports_of_only_fabric().map_err(Failure::Usage)?;
        Ok(PortFilter { include, exclude })
    }
}
