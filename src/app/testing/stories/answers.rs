//! Every way of asking about a host must give one answer, and nothing may change its place.

use std::{slice, sync::Arc, time::Duration};

use super::{
    cast::CAST,
    monitor::WIDE_JOB,
    promises::{Kept, require},
};
use crate::{
    model::{
        Finding, Judged, Severity, Status, Verdict,
        inventory::{HostRecord, Rows},
        plant::{Directory, Selection},
    },
    output::{
        format::prometheus::{self, JudgedFabric},
        writer::Publisher,
    },
    query::{
        inventory::{self, Listing},
        verdict_about,
    },
    state::{history::History, jobs::JobBook},
    ui::view::{Query, Sources, Views},
};

/// `turn` chooses the host that the slow questions are about. Some turns ask none.
pub(super) fn check_answers(judged: &Judged, jobs: &Arc<JobBook>, turn: usize) -> Kept {
    const TURNS_PER_QUESTION: usize = 4;

    let Rows::Hosts(hosts) = inventory::list(slice::from_ref(judged), Listing::Hosts, None).body
    else {
        return Err("the list has no hosts".to_owned());
    };
    check_places(&hosts)?;
    check_reason("the fabric", &judged.verdict)?;
    if judged.verdict.error.is_some() {
        return Ok(());
    }
    for host in &hosts {
        let status = check_job(judged, jobs, &host.name)?.status;
        require(host.status == Some(status), || {
            format!(
                "{} is {status} in check, and {:?} in list",
                host.name, host.status
            )
        })?;
    }
    check_job(judged, jobs, WIDE_JOB)?;
    let mut unwell = hosts.iter().filter(|host| host.status != Some(Status::Ok));
    if turn.is_multiple_of(TURNS_PER_QUESTION) {
        let host = unwell.nth(turn % 3).unwrap_or(&hosts[turn % hosts.len()]);
        check_show_and_page(judged, jobs, host)?;
        check_metrics(judged, &hosts)?;
    }
    Ok(())
}

/// The hosts with two adapters are one unit, and have each on the rail of its number.
fn check_places(hosts: &[HostRecord]) -> Kept {
    let machines = CAST.machines.iter().filter(|machine| !machine.is_switch);
    require(hosts.len() == machines.count(), || {
        "a host is not listed".to_owned()
    })?;
    for host in hosts.iter().filter(|host| host.name.starts_with("gpu")) {
        let rails: Vec<_> = host.links.iter().map(|link| link.link.rail).collect();
        require(host.unit == Some(1) && rails == [Some(0), Some(1)], || {
            format!(
                "{} is in unit {:?}, on the rails {rails:?}",
                host.name, host.unit
            )
        })?;
    }
    Ok(())
}

fn check_reason(about: &str, verdict: &Verdict) -> Kept {
    let worst = verdict
        .findings
        .iter()
        .map(|finding| finding.severity)
        .max();
    let is_explained = match verdict.status {
        Status::Ok => worst <= Some(Severity::Info),
        Status::Warning => worst == Some(Severity::Warning),
        Status::Critical => worst == Some(Severity::Critical),
        Status::Unknown => verdict.error.is_some(),
    };
    require(is_explained, || {
        format!("{about} is {}, for no finding", verdict.status)
    })
}

fn select(judged: &Judged, word: &str) -> Result<Selection, String> {
    let selection = Directory::of([&*judged.fabric]).select(&[word.to_owned()]);
    selection.map_err(|error| error.to_string())
}

fn alarm_ids(findings: &[Finding]) -> Vec<&str> {
    let alarms = findings.iter().filter(|finding| finding.is_alarm());
    let mut ids: Vec<&str> = alarms.map(|finding| finding.id.as_str()).collect();
    ids.sort_unstable();
    ids
}

/// Returns the verdict on those hosts, which must be that on the job of the same name.
fn check_job(judged: &Judged, jobs: &JobBook, hosts: &str) -> Result<Verdict, String> {
    let verdict = verdict_about(slice::from_ref(judged), &select(judged, hosts)?, &[]);
    check_reason(hosts, &verdict)?;
    let report = jobs
        .report(hosts, None)
        .ok()
        .flatten()
        .ok_or("no such job")?;
    let [of_hosts, of_job] =
        [&verdict, &report.verdict].map(|it| (it.status, alarm_ids(&it.findings)));
    require(of_hosts == of_job, || {
        format!("{hosts} has {of_hosts:?}, and its job {of_job:?}")
    })?;
    Ok(verdict)
}

fn check_show_and_page(judged: &Judged, jobs: &Arc<JobBook>, host: &HostRecord) -> Kept {
    let name = &host.name;
    let verdict = check_job(judged, jobs, name)?;
    let details = inventory::show(slice::from_ref(judged), &select(judged, name)?, None).body;
    let is_same = details.hosts[0].status == host.status
        && alarm_ids(&details.findings) == alarm_ids(&verdict.findings);
    require(is_same, || format!("show and check disagree on {name}"))?;

    let publisher = Publisher::default();
    publisher.publish(judged.clone());
    let views = Views::new(Sources {
        latest: publisher.subscribe(),
        history: Arc::new(History::new(None)),
        jobs: Arc::default(),
        writers: Vec::new(),
        interval: Duration::from_hours(1),
    });
    let query = Query {
        host: Some(name.clone()),
        filter: name.clone(),
        ..Query::default()
    };
    let panel = views.answer("host", &query).unwrap_or_default();
    let filtered = views.answer("findings", &query).unwrap_or_default();
    let is_same = panel["status"] == verdict.status.to_string()
        && filtered["total"] == verdict.findings.len() + verdict.silenced.len();
    require(is_same, || format!("the page and check disagree on {name}"))
}

fn check_metrics(judged: &Judged, hosts: &[HostRecord]) -> Kept {
    let fabric = JudgedFabric {
        fabric: &judged.fabric,
        verdict: &judged.verdict,
    };
    let mut scrape = Vec::new();
    prometheus::write_scrape(&[fabric], &[], None, &Default::default(), &mut scrape)
        .map_err(|error| error.to_string())?;
    let scrape = String::from_utf8_lossy(&scrape);
    let series: Vec<&str> = scrape
        .lines()
        .filter(|it| it.starts_with("ibmon_host_severity"))
        .collect();
    for host in hosts {
        let label = format!("host=\"{}\"}} ", host.name);
        let value = series
            .iter()
            .find_map(|line| Some(line.split_once(&label)?.1));
        let code = host.status.map(|status| status.nagios_code().to_string());
        require(value.or(Some("0")) == code.as_deref(), || {
            format!(
                "{} is {:?} in list, and {value:?} in the metrics",
                host.name, host.status
            )
        })?;
    }
    Ok(())
}
