//! Adding the running jobs to the answers about hosts.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    JobId, JobState, JobTable, RepairRecord,
    inventory::{Answer, Details, HostRecord, Rows},
};

impl Answer<Rows> {
    /// `table` is `None` where no scheduler is asked.
    pub fn with_jobs(mut self, table: Option<JobTable>) -> Self {
        let Some(table) = table else {
            return self;
        };
        match &mut self.body {
            Rows::Hosts(hosts) => name_jobs(hosts, &table),
            Rows::Repairs(repairs) => name_jobs_at_risk(repairs, &table),
            Rows::Switches(_) | Rows::Cables(_) | Rows::Jobs(_) => return self,
        }
        self.jobs_gap = table.gap;
        self
    }
}

impl Answer<Details> {
    /// `table` is `None` where no scheduler is asked.
    pub fn with_jobs(mut self, table: Option<JobTable>) -> Self {
        let Some(mut table) = table else {
            return self;
        };
        let details = &mut self.body;
        name_jobs(&mut details.hosts, &table);
        if table.is_known() {
            let ends = details.cables.iter().flat_map(|cable| &cable.ends);
            let hosts: FxHashSet<&String> = ends.filter_map(|end| end.host.as_ref()).collect();
            table
                .records
                .retain(|record| record.fabric_hosts.iter().any(|host| hosts.contains(host)));
            details.jobs = Some(table.records);
        }
        self.jobs_gap = table.gap;
        self
    }
}

fn name_jobs(hosts: &mut [HostRecord], table: &JobTable) {
    let Some(mut by_host) = jobs_by_host(table) else {
        return;
    };
    for host in hosts {
        host.jobs = Some(by_host.remove(&*host.name).unwrap_or_default());
    }
}

fn name_jobs_at_risk(repairs: &mut [RepairRecord], table: &JobTable) {
    let Some(by_host) = jobs_by_host(table) else {
        return;
    };
    for repair in repairs {
        let hosts = repair.hosts.iter().chain(&repair.also_takes_down);
        let jobs = hosts.filter_map(|host| by_host.get(&**host)).flatten();
        repair.jobs = Some(jobs.unique().cloned().collect());
    }
}

/// `None` unless the jobs are known.
fn jobs_by_host(table: &JobTable) -> Option<FxHashMap<&str, Vec<JobId>>> {
    let mut by_host = FxHashMap::<&str, Vec<JobId>>::default();
    for record in table
        .records
        .iter()
        .filter(|record| record.state != JobState::Ended)
    {
        for host in record.fabric_hosts.iter() {
            by_host.entry(host).or_default().push(record.job.id.clone());
        }
    }
    table.is_known().then_some(by_host)
}
