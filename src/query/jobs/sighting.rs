//! What one sweep shows of each job: its findings, its coverage and its traffic.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::placement::{PlacedJob, Placement};
use crate::{
    model::{
        Finding, JobCondition, JobSighting, JobTraffic, Period, PortId, Rate, Rates, Severity,
        Verdict, plant::Cable,
    },
    query::{scope::coverage_at, verdict::touching},
};

impl Placement<'_> {
    /// The same verdict, with the jobs that each finding touches.
    pub fn name_jobs(&self, mut verdict: Verdict) -> Verdict {
        for finding in verdict.findings.iter_mut().chain(&mut verdict.silenced) {
            finding.jobs = Some(self.touched_by(finding));
        }
        verdict
    }

    /// `verdict` is one from `name_jobs`.
    pub fn sightings(&self, verdict: &Verdict) -> impl Iterator<Item = JobSighting> {
        // A finding that many jobs have is shared by them.
        let mut shared = FxHashMap::<(&str, Severity), Arc<Finding>>::default();
        let mut by_job = FxHashMap::<&str, Vec<&Finding>>::default();
        let mut of_every_job = Vec::new();
        for finding in verdict.all_findings() {
            for id in finding.jobs.iter().flat_map(|jobs| jobs.ids()) {
                by_job.entry(id).or_default().push(finding);
            }
            of_every_job.extend(finding.impact.is_everywhere.then_some(finding));
        }

        let sighting_of = move |placed: &PlacedJob| {
            let mut candidates = by_job.get(&*placed.job.id).cloned().unwrap_or_default();
            candidates.retain(|it| !it.impact.is_everywhere && placed.was_there_for(&it.impact));
            candidates.extend(
                of_every_job
                    .iter()
                    .filter(|_| !placed.site.hosts.is_empty()),
            );
            let touches = touching(candidates, &verdict.census, &placed.site.scope);
            let findings = touches.into_iter().map(|touch| {
                let key = (touch.finding.id.as_str(), touch.severity);
                shared
                    .entry(key)
                    .or_insert_with(|| touch.into_finding().into())
                    .clone()
            });
            self.sighting(placed, findings.collect(), verdict)
        };
        self.jobs.iter().map(sighting_of)
    }

    fn sighting(
        &self,
        placed: &PlacedJob,
        findings: Vec<Arc<Finding>>,
        verdict: &Verdict,
    ) -> JobSighting {
        let site = &placed.site;
        let ports = site.scope.own_ports();
        let periods = ports
            .iter()
            .filter_map(|&id| self.rates_at(id))
            .map(|it| it.seconds);
        let traffic = site
            .scope
            .cables()
            .iter()
            .map(|cable| self.traffic_on(cable));
        let past = self.fabric.past.as_deref();
        let has_restarted = |id: &PortId| {
            let last_fall = past.and_then(|past| past.falls_at(*id).last());
            last_fall.is_some_and(|fall| fall.with_host_restart)
        };
        let is_shared = |host: &&String| self.jobs_on(host).len() > 1;
        let shared_hosts = if site.hosts.iter().all(|host| is_shared(&host)) {
            site.hosts.clone()
        } else {
            site.hosts.iter().filter(is_shared).cloned().collect()
        };
        let condition = JobCondition {
            fabric_hosts: site.hosts.clone(),
            shared_hosts,
            coverage: coverage_at(self.fabric, &verdict.census, &ports),
            error: verdict
                .error
                .clone()
                .or_else(|| site.scope.why_unknown(self.fabric)),
            traffic: traffic.fold(JobTraffic::default(), JobTraffic::plus),
            findings,
            has_fall_in_doubt: ports.iter().any(|&id| {
                let fall = past.and_then(|past| past.fall_awaiting_reading(id));
                fall.is_some_and(|fall| fall.returned.is_some())
            }),
        };
        JobSighting {
            id: placed.job.id.clone(),
            start: placed.job.start,
            condition,
            unmatched: site.unmatched.clone(),
            // The rates of a port that is back span its whole absence, which others have counted.
            seconds: periods.reduce(f64::min).unwrap_or(0.0),
            restarted: ports.iter().copied().filter(has_restarted).collect(),
            unwatched: past.and_then(|past| {
                Some(Period {
                    since: past.unwatched_since?.timestamp(),
                    until: past.time.timestamp(),
                })
            }),
        }
    }

    fn traffic_on(&self, cable: &Cable) -> JobTraffic {
        let [adapter, switch] = cable.ends;
        let rate = |id: PortId, rate: Rate| self.rates_at(id)?.get(rate);
        // The first plane of an XDR port counts for all of them.
        let end = self.fabric.topology.find_port(adapter);
        let is_counted = end.is_some_and(|end| {
            end.node.is_further_plane(end.port)
                || (end.node.planes_of(end.port).count() > 1 && self.rates_at(adapter).is_none())
        });
        if is_counted || end.is_none_or(|end| end.port.remote != Some(switch)) {
            return JobTraffic::default();
        }
        JobTraffic {
            transmit_bytes_per_second: rate(adapter, Rate::TransmitBytes)
                .or(rate(switch, Rate::ReceiveBytes)),
            receive_bytes_per_second: rate(adapter, Rate::ReceiveBytes)
                .or(rate(switch, Rate::TransmitBytes)),
            stalled: rate(switch, Rate::Stalled),
            wait_ticks_per_second: rate(adapter, Rate::WaitTicks),
        }
    }

    fn rates_at(&self, id: PortId) -> Option<&Rates> {
        self.fabric.reading(id)?.rates.as_deref()
    }
}
