//! Jobs from a real slurmctld and from a file, joined to a simulated fabric.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    harness::{Prometheus, Run, Sim, Slurm, Webhook, eventually, items, wait_until},
    schemas::assert_fits,
};

const HOSTILE_NAME: &str = "=a|b\n99|99|root|1|node00009|<i>\u{1b}[2J";

fn job<'a>(list: &'a Value, id: &str) -> &'a Value {
    items(&list["jobs"])
        .iter()
        .find(|job| job["id"] == id)
        .unwrap_or(&Value::Null)
}

#[test]
fn slurms_jobs_are_judged_remembered_and_survive_its_outage() {
    let sim = Sim::small();
    let slurm = Slurm::start("node[00001-00012]", &[]);
    let hit = slurm.allocate(HOSTILE_NAME, "node[00001-00002]");
    let crossing = slurm.allocate("wide", "node[00003,00005]");
    let apart = slurm.allocate("apart", "node[00005-00006]");

    let mut list = sim.ibmon("list jobs --jobs slurm --json");
    let ran = list
        .env("PATH", slurm.path())
        .env("SQUEUE_USERS", "nobody")
        .ok();
    assert_fits("list", &ran.out);
    let list = ran.json();
    assert_eq!(items(&list["jobs"]).len(), 3);
    assert_eq!(job(&list, &hit)["hosts"], json!(["node00001", "node00002"]));
    assert_eq!(
        job(&list, &hit)["name"],
        "=a|b 99|99|root|1|node00009|<i> [2J"
    );
    assert_eq!(job(&list, &apart)["shared_hosts"], json!(["node00005"]));

    let webhook = Webhook::start();
    sim.write(
        "ibmon.toml",
        format!(
            "[jobs]\ninterval = '200ms'\ntimeout = '2s'\n[[notify]]\nurl = '{}'",
            webhook.url
        ),
    );
    let line = "daemon --listen 127.0.0.1:0 --interval 200ms --jobs slurm --config ibmon.toml --state-dir state";
    let start = || sim.daemon_from(sim.ibmon(line).env("PATH", slurm.path()));
    let mut daemon = start();
    daemon.json_until("/api/v1/jobs", |list| job(list, &hit)["status"] == "ok");

    sim.set("leaf0001", 2, "SymbolErrorCounter", 60_000);
    sim.unlink("leaf0001", 6);
    let verdict = daemon.json_until("/api/v1/findings", |verdict| {
        items(&verdict["findings"])
            .iter()
            .filter(|finding| !items(&finding["jobs"]).is_empty())
            .count()
            == 2
    });
    assert_fits("check", &verdict.to_string());
    let exposures: Vec<_> = items(&verdict["findings"])
        .iter()
        .map(|finding| &finding["job_exposure"])
        .collect();
    assert!(exposures.contains(&&json!({"own": [hit]})), "{exposures:?}");
    assert!(
        exposures.contains(&&json!({"may_cross": [crossing]})),
        "{exposures:?}"
    );
    wait_until("a notification", || {
        format!("{:?}", webhook.bodies()).contains("may_cross")
    });
    let url = daemon.url();
    sim.ibmon(&format!("check --job {apart} --url {url}"))
        .ok()
        .says("it shares node00005");
    let ran = sim
        .ibmon(&format!("check --job {crossing} --url {url} --json"))
        .run()
        .exits(1);
    assert_fits("check", &ran.out);

    slurm.process.signal(Signal::STOP);
    daemon.json_until("/api/v1/jobs", |list| job(list, &hit)["state"] == "unknown");
    daemon.wait_for_sweeps(2);
    sim.ibmon(&format!("list jobs --url {url}"))
        .run()
        .exits(3)
        .says("the list of jobs is from");
    sim.ibmon(&format!("check node00007 --url {url}"))
        .ok()
        .says("GAP the list of jobs is from");
    slurm.process.signal(Signal::CONT);
    daemon.json_until("/api/v1/jobs", |list| job(list, &hit)["state"] == "running");

    // With no slurmd to answer, a job completes only when its nodes are down.
    daemon.process.terminate();
    slurm.tool("scancel").arg(&crossing).ok();
    slurm
        .tool("scontrol")
        .args([
            "update",
            "nodename=node[00003,00005]",
            "state=down",
            "reason=test",
        ])
        .ok();
    let daemon = start();
    daemon.json_until("/api/v1/jobs?since=1h", |list| {
        job(list, &crossing)["state"] == "ended"
    });
    sim.ibmon(&format!("check --job {crossing} --state-dir state"))
        .run()
        .exits(1)
        .says("link_lost");
    sim.ibmon(&format!("events --job {crossing} --url {}", daemon.url()))
        .ok()
        .says("link_down");
}

#[test]
fn host_lists_expand_as_in_slurm() {
    let sim = Sim::small();
    sim.ibmon("discover -o fabric.json").ok();
    let slurm = Slurm::start("n1", &[]);
    for list in [
        "n[001-3]",
        "n[8-11]",
        "n[08-11,7],m1",
        "r[1-2]n[01-02]",
        "a[099-101],a99",
        "x-[0-1],y.z[5]",
    ] {
        let oracle = slurm
            .tool("scontrol")
            .args(["show", "hostnames", list])
            .ok()
            .out;
        sim.write(
            "jobs.csv",
            format!("id,user,name,start,hosts\n1,u,n,0,\"{list}\""),
        );
        let own = sim
            .ibmon("list jobs --from fabric.json --jobs jobs.csv --json")
            .run()
            .exits(3)
            .json();
        assert_eq!(
            own["jobs"][0]["hosts"],
            json!(Vec::from_iter(oracle.lines())),
            "{list}"
        );
    }
}

#[test]
fn slurm_loads_the_exported_topology() {
    let topology = Sim::small().ibmon("discover --format slurm").ok().out;
    let files = [
        ("topology.conf", &*topology),
        ("extra.conf", "TopologyPlugin=topology/tree\n"),
    ];
    let slurm = Slurm::start("node[00001-00012]", &files);
    slurm
        .tool("scontrol")
        .args(["show", "topology"])
        .ok()
        .says("Nodes=node[00005-00008]");
}

#[test]
fn a_scheduler_that_is_absent_or_hangs_is_a_gap_in_the_jobs_alone() {
    let sim = Sim::small();
    sim.tool("mkfifo stuck.csv").ok();
    sim.write(
        "ibmon.toml",
        "[check]\nwindow = '100ms'\n[jobs]\ntimeout = '100ms'\nsqueue = '/absent/squeue'",
    );
    for (source, why) in [
        ("slurm", "cannot run /absent/squeue"),
        ("stuck.csv", "not answered in time"),
        ("absent.csv", "cannot read"),
    ] {
        let flags = format!("--config ibmon.toml --jobs {source}");
        let verdict = sim
            .ibmon(&format!("check --json {flags}"))
            .ok()
            .says(why)
            .json();
        assert!(
            items(&verdict["findings"])
                .iter()
                .all(|finding| finding["jobs"].is_null())
        );
        sim.ibmon(&format!("list hosts {flags}")).ok().says(why);
        sim.ibmon(&format!("list jobs {flags}"))
            .run()
            .exits(3)
            .says(why);
        sim.ibmon(&format!("check --job 1 {flags}"))
            .run()
            .exits(3)
            .says(why);
    }
}

#[test]
fn prometheus_joins_jobs_to_ports_with_the_manuals_query() {
    let sim = Sim::small();
    sim.write(
        "jobs.csv",
        "id,user,name,start,hosts\n7,\"a\"\"b\",n\\,0,nid[2-3]\n8,u,n,0,nid3",
    );
    sim.write(
        "ibmon.toml",
        "[jobs]\nsource = 'jobs.csv'\nrename = [{from = 'nid(\\d)', to = 'node0000$1'}]",
    );
    sim.set("node00002", 1, "SymbolErrorCounter", 5);
    sim.set("node00003", 1, "SymbolErrorCounter", 2);
    let daemon = sim.daemon("--config ibmon.toml");
    let prometheus = Prometheus::scraping(&[&daemon.address]);
    let query = "sum by (job_id) (ibmon_job_host_info * on (host) group_left () sum by (host) (\
        ibmon_port_symbol_error_total * on (fabric, guid) group_left (host) ibmon_host_adapter_info))";
    let total = |id| {
        prometheus.query(&format!(
            "{query} and on (job_id) ibmon_job_info{{job_id='{id}'}}"
        ))[0]["value"][1]
            .clone()
    };
    assert_eq!([total(7), total(8)], ["7", "2"]);
}

#[test]
fn a_requeued_job_has_one_record_for_each_run_and_a_suspended_one_has_not_ended() {
    let sim = Sim::small();
    let slurm = Slurm::start("node[00001-00012]", &[]);
    let _node = slurm.start_node("node00002", sim.root());
    let mut submit = slurm.tool("sbatch");
    submit.args(["--parsable", "-w", "node00002", "-o", "/dev/null", "--wrap"]);
    // It outlasts its signal, and so is completing for many polls.
    submit.arg("trap '' TERM; for i in $(seq 100); do sleep 1; done");
    let id = submit.current_dir(sim.root()).ok().out.trim().to_owned();
    sim.write("ibmon.toml", "[jobs]\ninterval = '200ms'\nsource = 'slurm'");
    let mut command = sim.ibmon("daemon --listen 127.0.0.1:0 --interval 200ms --config ibmon.toml");
    let daemon = sim.daemon_from(command.env("PATH", slurm.path()));
    let until_jobs = |is_so: &dyn Fn(&[Value]) -> bool| {
        daemon.json_until("/api/v1/jobs?since=1h", |list| is_so(items(&list["jobs"])))
    };
    until_jobs(&|jobs| jobs.iter().any(|job| job["status"] == "ok"));

    slurm.tool("scontrol").args(["suspend", &id]).ok();
    until_jobs(&|jobs| jobs[0]["state"] == "suspended");
    slurm.tool("scontrol").args(["resume", &id]).ok();
    until_jobs(&|jobs| jobs[0]["state"] == "running");

    sim.set("leaf0001", 2, "LinkDownedCounter", 1);
    until_jobs(&|jobs| jobs[0]["status"] == "warning");
    slurm.tool("scontrol").args(["requeue", &id]).ok();
    until_jobs(&|jobs| jobs[0]["ended_by"].is_string());
    daemon.wait_for_sweeps(15);
    assert_eq!(items(&until_jobs(&|_| true)["jobs"]).len(), 1);

    eventually("the second run", || {
        let job = format!("jobid={id}");
        slurm
            .tool("scontrol")
            .args(["update", &job, "starttime=now"])
            .run();
        let list: Value = serde_json::from_str(&daemon.fetch("/api/v1/jobs?since=1h").body).ok()?;
        items(&list["jobs"])
            .iter()
            .find(|job| job["status"] == "ok")
            .cloned()
    });
    let second = sim.ibmon(&format!("check --job {id} --json")).ok();
    assert_fits("check", &second.out);
    let runs = &second.json()["runs"];
    assert_eq!(
        Vec::from_iter(items(runs).iter().map(|run| &run["status"])),
        ["warning", "ok"]
    );
    sim.ibmon(&format!("check --job {id} --run 1"))
        .run()
        .exits(1)
        .says("link_bounced");
    sim.ibmon(&format!("check --job {id} --since 1h"))
        .run()
        .exits(1)
        .says("link_bounced");
    slurm.tool("scancel").args(["--signal=KILL", &id]).ok();
    // Its slurmstepd would wait for ever for a slurmd that had gone first.
    wait_until("the job's end", || {
        slurm.tool("squeue").arg("--noheader").ok().out.is_empty()
    });
}
