//! What is absent for a known reason, and so says nothing about the cabling.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Guid, PortId};

/// Other checks report these. Without them a lost cable would be reported twice, and an unread port
/// would be reported as empty.
#[derive(Default)]
pub(crate) struct Absences {
    /// For each port that has lost its link, where the link led.
    pub lost_links: FxHashMap<PortId, PortId>,
    /// The names of adapters that were on the fabric earlier.
    pub lost_adapters: FxHashSet<String>,
    /// The nodes with a port whose far end could not be read.
    pub partly_read: FxHashSet<Guid>,
    /// Whether a switch that was on the fabric earlier is gone.
    pub is_switch_lost: bool,
}
