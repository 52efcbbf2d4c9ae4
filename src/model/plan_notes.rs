//! What a cabling plan tells that the fabric cannot: where things stand, and what cables are called.

use std::{collections::BTreeMap, sync::Arc};

use rustc_hash::FxHashMap;

use super::{End, Guid, PortId, host_in};

/// The ID of the cable that belongs in each port.
pub(crate) type CableIds = BTreeMap<PortId, Arc<str>>;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct PlanNotes {
    pub sites: FxHashMap<Guid, Site>,
    /// For the nodes that the fabric lacks, and for each host, by name in lower case.
    pub sites_by_name: FxHashMap<String, Site>,
    /// Under each of its ends that the fabric has or remembers.
    pub cables: FxHashMap<PortId, Arc<PlannedCable>>,
    /// Those of the cables that have one.
    pub ids: CableIds,
    /// For each switch that it gives any, how many uplinks.
    pub uplinks: FxHashMap<Guid, usize>,
}

/// Where a host or a switch stands.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Site {
    pub rack: Option<Arc<str>>,
    pub u: Option<Arc<str>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct PlannedCable {
    pub id: Option<Arc<str>>,
    pub length_m: Option<f64>,
}

impl PlanNotes {
    pub fn with_site(&self, end: End) -> End {
        let by_name = |name: &str| self.sites_by_name.get(&name.trim().to_lowercase());
        let by_guid = end.guid.and_then(|guid| self.sites.get(&guid));
        let site = by_guid.or_else(|| by_name(&end.name).or_else(|| by_name(host_in(&end.name)?)));
        let Site { rack, u } = site.cloned().unwrap_or_default();
        End { rack, u, ..end }
    }
}
