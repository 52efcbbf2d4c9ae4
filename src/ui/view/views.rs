//! Answers each view from the latest sweeps.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::{Value, to_value};

use super::{
    details, links, map,
    query::{Query, ViewName},
    search,
    status::{FabricStatus, Status},
    sweep::Sweep,
    wiring::Wiring,
};
use crate::{
    model::Fabric,
    output::{
        format::host_name,
        writer::{LatestReader, Staleness, verdict_of},
    },
    state::history::History,
};

/// The status is asked for each second, so it must stay small on a fabric full of faults.
const MAX_FINDINGS: usize = 200;

/// The source of all views. It only reads what the sweeps have published.
pub(crate) struct Views {
    latest: LatestReader,
    history: Arc<History>,
    /// The time between sweeps.
    interval: Duration,
    /// By fabric name. Made when first asked for, so a daemon that nobody looks at has none.
    wirings: Mutex<BTreeMap<String, Arc<Wiring>>>,
}

impl Views {
    pub fn new(latest: LatestReader, history: Arc<History>, interval: Duration) -> Self {
        Self {
            latest,
            history,
            interval,
            wirings: Mutex::default(),
        }
    }

    /// `view` spells a `ViewName`. `None` if there is no such view, fabric, node or port.
    pub fn answer(&self, view: &str, query: &Query) -> Option<Value> {
        let sweep = || self.sweep_of(query);
        let answer = match view.parse().ok()? {
            ViewName::Status => to_value(self.status()),
            ViewName::Links => to_value(links::rows(&sweep()?, query)),
            ViewName::Node => to_value(details::node(&sweep()?, query.guid?)?),
            ViewName::Link => to_value(details::link(&sweep()?, &self.history, query.port_id()?)?),
            ViewName::Search => to_value(search::hits(&sweep()?, &query.filter)),
            ViewName::Map => Ok(map::shapes(&sweep()?, &query.toggle)),
            ViewName::Paint => to_value(map::paint(&sweep()?, &query.toggle)),
        };
        answer.ok()
    }

    /// The latest sweep of the fabric that the query is about.
    fn sweep_of(&self, query: &Query) -> Option<Sweep> {
        // A copy, so that no sweep has to wait to publish while a view is worked out.
        let latest = self.latest.borrow().clone();
        let published = match &query.fabric {
            Some(name) => latest.get(name)?,
            None => latest.values().next()?,
        };
        Some(Sweep {
            fabric: published.fabric.clone(),
            verdict: published.verdict.clone(),
            wiring: self.wiring_of(&published.fabric),
        })
    }

    /// The cached wiring, or a new one if the topology has changed.
    fn wiring_of(&self, fabric: &Fabric) -> Arc<Wiring> {
        let mut wirings = self.wirings.lock();
        let wiring = match wirings.remove(&fabric.name) {
            Some(cached) if cached.is_of(fabric) => cached,
            previous => Arc::new(Wiring::new(fabric, previous.as_deref())),
        };
        wirings.insert(fabric.name.clone(), wiring.clone());
        wiring
    }

    fn status(&self) -> Status {
        let latest = self.latest.borrow().clone();
        // Forget the fabrics that have been renamed, merged or configured away.
        self.wirings
            .lock()
            .retain(|name, _| latest.contains_key(name));

        let mut verdict = verdict_of(&latest, self.interval);
        let findings_left_out = verdict.findings.len().saturating_sub(MAX_FINDINGS);
        verdict.findings.truncate(MAX_FINDINGS);
        let stale = Staleness::of(&latest, self.interval).map(|reason| reason.to_string());

        let mut fabrics = Vec::new();
        for published in latest.values() {
            let wiring = self.wiring_of(&published.fabric);
            fabrics.push(FabricStatus::new(
                &published.fabric,
                &wiring,
                published.sequence,
                published.at.elapsed(),
            ));
        }
        Status {
            host: host_name(),
            interval: self.interval.as_secs_f64(),
            stale,
            fabrics,
            verdict,
            findings_left_out,
        }
    }
}
