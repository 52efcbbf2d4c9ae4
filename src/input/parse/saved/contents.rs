//! What reading a saved fabric gives, whatever its format.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::{
    input::parse::Problem,
    model::{Fabric, Guid},
};

/// The format of a saved fabric.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// ibmon's own JSON.
    Snapshot,
    /// The topology file of `ibnetdiscover`.
    Dump,
    /// The port listing of `ibnetdiscover -p`.
    Listing,
    /// The output of `opaextractlids` and `opaextractlink`.
    OmniPath,
    /// The output of `iblinkinfo`, with or without `-l`.
    LinkInfo,
    /// OpenSM's or ibdiagnet's `.lst`.
    SubnetList,
    /// `ibdiagnet2.db_csv`.
    DbCsv,
}

/// The contents of one file.
#[derive(Debug)]
pub(crate) struct Saved {
    pub dialect: Dialect,
    /// The host that made the file. Empty if the file does not say.
    pub host: String,
    pub fabrics: Vec<Fabric>,
    /// The nodes of a text format, in the order that the file has them.
    pub order: Vec<Guid>,
    /// What is wrong with the file, though not so wrong that it could not be read.
    pub problems: Vec<Problem>,
}

impl Saved {
    /// Refuses a partial snapshot, for work that would take the nodes that it leaves out for lost.
    pub fn whole(self, path: &Path) -> Result<Self> {
        ensure!(
            self.fabrics.iter().all(|fabric| fabric.chosen.is_none()),
            "{} holds only a shard's ports, or chosen nodes', and only `ibmon counters` reads \
             that; save the whole fabric with `ibmon discover --json`",
            path.display()
        );
        Ok(self)
    }
}
