//! The trait that every writer implements, a library user's own included.

use std::{error::Error, sync::Arc};

use crate::model::Fabric;

/// What a writer's methods return. An error is counted, and logged when it starts and ends.
pub type WriteResult = Result<(), Box<dyn Error + Send + Sync>>;

/// A destination for the daemon's snapshots. Hand it to
/// [`main_with_writers`](crate::main_with_writers).
///
/// Its methods are called on a thread of its own, and may block. A writer that falls behind gets
/// each fabric's newest snapshot and misses those in between, whose counts are in the totals.
pub trait Writer: Send + 'static {
    /// A short name for logs and metrics.
    fn name(&self) -> String;

    /// Called after each sweep of each fabric. While no local port reaches a fabric, its last
    /// snapshot has no nodes and one gap.
    fn write(&mut self, fabric: &Arc<Fabric>) -> WriteResult;

    /// Called when the fabric of that name has been renamed, merged or configured away.
    fn forget(&mut self, _name: &str) -> WriteResult {
        Ok(())
    }

    /// Called once, last. The daemon waits ten seconds for it.
    fn finish(&mut self) -> WriteResult {
        Ok(())
    }
}
