//! Adding the running jobs to the answers about hosts.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    JobId, JobState, JobTable,
    inventory::{Answer, Details, HostRecord, Rows},
};

impl Answer<Rows> {
    /// `table` is `None` where no scheduler is asked.
    pub fn with_jobs(mut self, table: Option<JobTable>) -> Self {
        if let (Some(table), Rows::Hosts(hosts)) = (table, &mut self.body) {
            name_jobs(hosts, &table);
            self.jobs_gap = table.gap;
        }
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
    if !table.is_known() {
        return;
    }
    let mut by_host = FxHashMap::<&str, Vec<JobId>>::default();
    for record in table
        .records
        .iter()
        .filter(|record| record.state != JobState::Ended)
    {
        for host in &record.fabric_hosts {
            by_host.entry(host).or_default().push(record.job.id.clone());
        }
    }
    for host in hosts {
        host.jobs = Some(by_host.remove(&*host.name).unwrap_or_default());
    }
}
