//! What one sweep shows of each job: its findings, its coverage and its traffic.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::placement::{PlacedJob, Placement};
use crate::model::{
    Cable, CheckKind, Coverage, Finding, JobSighting, JobTraffic, PortId, Rate, Rates, Severity,
    Verdict,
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
    pub fn sightings(&self, verdict: &Verdict) -> Vec<JobSighting> {
        let mut of_every_job = Vec::new();
        let mut by_job = FxHashMap::<&str, Vec<Arc<Finding>>>::default();
        for finding in verdict.findings.iter().chain(&verdict.silenced) {
            if finding.is_about_whole_fabric() {
                if finding.counts_for_every_host() {
                    of_every_job.push(Arc::new(finding.clone()));
                }
                continue;
            }
            let mut shared = None;
            for id in finding.jobs.iter().flat_map(|jobs| jobs.ids()) {
                let shared = shared.get_or_insert_with(|| Arc::new(as_a_job_sees(finding)));
                by_job.entry(id).or_default().push(shared.clone());
            }
        }

        let sighting_of = |placed: &PlacedJob| {
            let mut findings = by_job.remove(&*placed.job.id).unwrap_or_default();
            if !placed.hosts.is_empty() {
                findings.extend(of_every_job.iter().cloned());
            }
            self.sighting(placed, findings, verdict.error.clone())
        };
        self.jobs.iter().map(sighting_of).collect()
    }

    fn sighting(
        &self,
        placed: &PlacedJob,
        findings: Vec<Arc<Finding>>,
        error: Option<String>,
    ) -> JobSighting {
        let shared = placed
            .hosts
            .iter()
            .filter(|host| self.jobs_on(host).len() > 1);
        let mut sighting = JobSighting {
            id: placed.job.id.clone(),
            fabric_hosts: placed.hosts.clone(),
            unmatched: placed.unmatched.clone(),
            shared_hosts: shared.cloned().collect(),
            coverage: Coverage::default(),
            error,
            traffic: JobTraffic::default(),
            seconds: 0.0,
            findings,
        };
        let mut periods = Vec::new();
        for cable in placed
            .hosts
            .iter()
            .flat_map(|host| &self.hosts[host].cables)
        {
            for end in cable.ends {
                sighting.coverage += self.coverage_at(end);
                periods.extend(self.rates_at(end).map(|rates| rates.seconds));
            }
            sighting.traffic = sighting.traffic.plus(self.traffic_on(cable));
        }
        // The rates of a port that is back span its whole absence, which others have counted.
        sighting.seconds = periods.into_iter().reduce(f64::min).unwrap_or(0.0);
        sighting
    }

    fn coverage_at(&self, id: PortId) -> Coverage {
        let fabric = self.fabric;
        let end = fabric.topology.find_port(id);
        if end.is_some_and(|end| end.node.is_further_plane(end.port)) {
            return Coverage::default();
        }
        let is_up = end.is_some_and(|end| end.port.is_up());
        let reading = fabric.reading(id).filter(|_| is_up);
        let gaps = fabric.gaps_of(id.guid).iter();
        Coverage {
            expected: 1,
            excused: 0,
            ports: is_up.into(),
            read: reading.is_some().into(),
            compared: reading
                .is_some_and(|reading| reading.rates.is_some())
                .into(),
            gaps: gaps
                .filter(|gap| gap.port.is_none_or(|port| port == id.port))
                .count(),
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

/// A host that restarts is no fault of the fabric, but it is one for the job that runs on it.
fn as_a_job_sees(finding: &Finding) -> Finding {
    let mut finding = finding.clone();
    if finding.check == CheckKind::LinkLost {
        finding.severity = finding.severity.max(Severity::Warning);
    }
    finding
}
