//! The status view: the verdict on all fabrics, and a summary of each.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};

use super::{cables::HostLink, finding::FindingView, structure::StructureCounts, wiring::Wiring};
use crate::model::{Fabric, JobTable, Rate, Severity, Verdict, fold_host_list};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Status {
    /// The host that sweeps.
    pub host: String,
    /// Seconds between sweeps.
    pub interval: f64,
    /// Why the sweeps do not show the present, if they do not.
    pub stale: Option<String>,
    pub fabrics: Vec<FabricStatus>,
    pub verdict: VerdictView,
    pub missing: MissingHosts,
    /// `None` unless a scheduler is asked.
    pub jobs: Option<JobCounts>,
    /// What is wrong with ibmon itself, in words.
    pub troubles: Vec<String>,
    pub zone: Zone,
}

/// The daemon's time zone. Its sentences have times in it, so the page writes all times so.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Zone {
    /// Such as `Europe/Berlin`, if it has one.
    name: Option<String>,
    offset_seconds: i32,
}

impl Zone {
    pub(super) fn of_system() -> Self {
        let zone = jiff::tz::TimeZone::system();
        Self {
            name: zone.iana_name().map(str::to_owned),
            offset_seconds: zone.to_offset(jiff::Timestamp::now()).seconds(),
        }
    }
}

/// The numbers of the first line of `ibmon check`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct VerdictView {
    pub status: crate::model::Status,
    pub error: Option<String>,
    pub critical: usize,
    pub warnings: usize,
    pub ports_read: usize,
    pub ports_to_read: usize,
    pub gaps: usize,
    /// The first few alarms.
    pub worst: Vec<FindingView>,
}

/// The hosts that are remembered, and on no fabric now.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct MissingHosts {
    pub count: usize,
    pub names: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct JobCounts {
    pub running: usize,
    /// Those with a warning or worse.
    pub touched: usize,
    pub is_known: bool,
}

impl VerdictView {
    pub(super) fn new(verdict: &Verdict) -> Self {
        const WORST_SHOWN: usize = 3;

        let alarms = verdict.findings.iter().filter(|finding| finding.is_alarm());
        Self {
            status: verdict.status,
            error: verdict.error.clone(),
            critical: verdict.count(Severity::Critical),
            warnings: verdict.count(Severity::Warning),
            ports_read: verdict.coverage.read,
            ports_to_read: verdict.coverage.to_read(),
            gaps: verdict.coverage.gaps,
            worst: alarms.take(WORST_SHOWN).map(FindingView::new).collect(),
        }
    }
}

impl MissingHosts {
    pub(super) fn on(fabrics: &[&Fabric]) -> Self {
        let mut missing = BTreeSet::new();
        for fabric in fabrics {
            let remembered = fabric.missing_nodes().iter();
            missing.extend(remembered.filter_map(|node| fabric.plant().host_of(node.guid)));
        }
        missing.retain(|name| !fabrics.iter().any(|fabric| has_host(fabric, name)));
        Self {
            count: missing.len(),
            names: fold_host_list(missing.iter().copied()),
        }
    }
}

fn has_host(fabric: &Fabric, name: &str) -> bool {
    let plant = fabric.plant();
    let mut adapters = plant
        .host_named(name)
        .into_iter()
        .flat_map(|it| plant.adapters_of(it));
    adapters.any(|adapter| fabric.topology.node(adapter.guid).is_some())
}

impl JobCounts {
    pub(super) fn new(table: &JobTable) -> Self {
        Self {
            running: table.records.len(),
            touched: table
                .records
                .iter()
                .filter(|record| record.alarms > 0)
                .count(),
            is_known: table.is_known(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FabricStatus {
    pub name: String,
    /// Rises by one with each sweep.
    pub sequence: u64,
    /// `Wiring::id`, which changes with the topology.
    pub wiring: String,
    /// Seconds since the sweep was published.
    pub age: f64,
    /// The structure in words, such as `96 hosts, 8 switches (5 leaf, 3 spine)`.
    pub shape: String,
    /// The same in numbers. `None` while the fabric is unreachable.
    pub structure: Option<StructureCounts>,
    /// Those that are remembered and gone. The structure does not count them.
    pub missing_switches: usize,
    /// How many links have both ends in sight.
    pub links: usize,
    /// Bytes per second that the hosts send.
    pub traffic: Option<f64>,
}

impl FabricStatus {
    pub(super) fn new(fabric: &Fabric, wiring: &Wiring, sequence: u64, age: Duration) -> Self {
        let whole_links = wiring.cables.iter().filter(|cable| cable.far.is_some());
        let missing_switches = fabric.missing_nodes().iter().filter(|node| node.is_switch);
        Self {
            name: fabric.name.clone(),
            sequence,
            wiring: wiring.id.clone(),
            age: age.as_secs_f64(),
            shape: wiring.shape.clone(),
            structure: wiring.structure.clone(),
            missing_switches: missing_switches.count(),
            links: whole_links.count(),
            traffic: sent_by_hosts(fabric, &wiring.host_links),
        }
    }
}

/// Bytes per second, over the links whose rate is known at either end. `None` if there is none.
fn sent_by_hosts(fabric: &Fabric, host_links: &[HostLink]) -> Option<f64> {
    host_links
        .iter()
        .filter_map(|link| {
            rate_at(fabric, link.switch_port, Rate::ReceiveBytes)
                .or_else(|| rate_at(fabric, link.host_port, Rate::TransmitBytes))
        })
        .reduce(|sum, rate| sum + rate)
}

fn rate_at(fabric: &Fabric, port_index: usize, rate: Rate) -> Option<f64> {
    let reading = fabric.readings.get(port_index)?.as_ref()?;
    reading.rates.as_ref()?.get(rate)
}
